#include "proto/model/backend.h"

#include <sys/utsname.h>

#define GPU (CG_ADDRESS_SPACES | CG_GPU_MEMORY)

/* The first row that has an architecture serves it. A new prefix or intrinsic can change bug ids,
 * and then CG_SIGNATURE_VERSION must be raised. */
/* clang-format off */
const cg_backend_t cg_backends[] = {
    {"aarch64", "aarch64* arm64*", {"AArch64"}, CG_USAGE_HIGHEST, CG_SCALABLE_VECTORS, "+sve",
     .triple = "aarch64-unknown-linux-gnu",
     .owns = {"llvm.aarch64.*", "llvm.ptrauth.*", [CG_TYPES] = "aarch64.*",
              [CG_BUNDLES] = "ptrauth", [CG_MODULE_FLAGS] = "aarch64-*",
              [CG_CONVENTIONS] = ("aarch64_vector_pcs aarch64_sve_vector_pcs "
                  "aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x1 "
                  "aarch64_sme_preservemost_from_x2")}},
    {"amdgpu", "amdgcn* amdgpu*", {"AMDGPU", "R600", "GCN", "SI"}, CG_USAGE_HIGH,
     GPU | CG_STACK_IN_SPACE_5 | CG_NEEDS_CPU | CG_NO_TLS | CG_NO_VA_ARG | CG_NO_LIBCALLS,
     .triple = "amdgcn-amd-amdhsa",
     .owns = {"llvm.amdgcn.*", [CG_TYPES] = "amdgcn.*", [CG_MODULE_FLAGS] = "amdgpu* amdhsa*",
              [CG_CONVENTIONS] = ("amdgpu_kernel amdgpu_vs amdgpu_ls amdgpu_hs amdgpu_es amdgpu_gs "
                  "amdgpu_ps amdgpu_cs amdgpu_gfx amdgpu_gfx_whole_wave amdgpu_cs_chain "
                  "amdgpu_cs_chain_preserve")}},
    /* R600's bugs are AMDGPU's, but a module for one does not suit the other. */
    {"amdgpu", "r600*", {"AMDGPU"}, CG_USAGE_HIGH,
     CG_ADDRESS_SPACES | CG_NEEDS_CPU | CG_BORROWS_CONVENTIONS, .triple = "r600",
     .owns = {"llvm.r600.*"}},
    {"arc", "", .usage = CG_USAGE_RARE},
    {"arm", "arm* thumb* xscale*", {"ARM", "Thumb", "MVE"}, CG_USAGE_VERY_HIGH,
     .triple = "armv7a-unknown-linux-gnueabihf",
     .owns = {"llvm.arm.*", [CG_CONVENTIONS] = "arm_apcscc arm_aapcscc arm_aapcs_vfpcc"}},
    {"avr", "", {"AVR"}, CG_USAGE_LOW, CG_ADDRESS_SPACES | CG_CODE_IN_SPACE_1 | CG_NO_TLS,
     .triple = "avr-unknown-unknown",
     .owns = {"llvm.avr.*", [CG_CONVENTIONS] = "avr_intrcc avr_signalcc"}},
    {"bpf", "bpf*", {"BPF"}, CG_USAGE_MEDIUM, CG_NO_TLS | CG_NO_VA_ARG | CG_ONE_RETURN_REGISTER,
     .triple = "bpfel-unknown-none", .owns = {"llvm.bpf.*", "llvm.preserve.*"}},
    {"csky", "", {"CSKY"}, .usage = CG_USAGE_RARE},
    {"directx", "dxil*", {"DirectX", "DXIL"}, CG_USAGE_RARE, CG_ADDRESS_SPACES | CG_NO_FUNCTION_LABELS,
     .triple = "dxil-unknown-shadermodel6.3-library", .owns = {"llvm.dx.*", [CG_TYPES] = "dx.*"}},
    {"hexagon", "", {"Hexagon"}, CG_USAGE_LOW, CG_CRASHES_ON_UNKNOWN_CPU,
     .triple = "hexagon-unknown-linux-musl", .owns = {"llvm.hexagon.*"}},
    {"lanai", "", {"Lanai"}, CG_USAGE_RARE, .traits = CG_NO_TLS},
    {"loongarch", "loongarch*", {"LoongArch"}, CG_USAGE_MEDIUM,
     .triple = "loongarch64-unknown-linux-gnu", .owns = {"llvm.loongarch.*"}},
    {"m68k", "", {"M68k"}, CG_USAGE_RARE, .owns = {[CG_CONVENTIONS] = "m68k_rtdcc"}},
    {"mips", "mips*", {"MIPS"}, CG_USAGE_MEDIUM, .triple = "mipsel-unknown-linux-gnu",
     .owns = {"llvm.mips.*"}},
    {"msp430", "", {"MSP430"}, CG_USAGE_LOW, CG_NO_TLS, .triple = "msp430-unknown-elf",
     .owns = {[CG_CONVENTIONS] = "msp430_intrcc"}},
    {"nvptx", "nvptx*", {"NVPTX", "NVVM"}, CG_USAGE_HIGH, GPU | CG_NO_TLS | CG_NO_LIBCALLS | CG_NO_FUNCTION_LABELS,
     .triple = "nvptx64-nvidia-cuda",
     .owns = {"llvm.nvvm.*", [CG_CONVENTIONS] = "ptx_kernel ptx_device",
              [CG_MODULE_FLAGS] = "nvvm*"}},
    {"powerpc", "powerpc* ppc* ppu*", {"PowerPC", "PPC", "Linux PPC", "AIX PPC"}, CG_USAGE_HIGH,
     .triple = "powerpc64le-unknown-linux-gnu", .owns = {"llvm.ppc.*", [CG_TYPES] = "ppc_fp128"}},
    {"riscv", "riscv*", {"RISC-V", "RISCV"}, CG_USAGE_VERY_HIGH, CG_SCALABLE_VECTORS, "+v",
     .triple = "riscv64-unknown-linux-gnu",
     .owns = {"llvm.riscv.*", [CG_TYPES] = "riscv.*", [CG_MODULE_FLAGS] = "riscv-isa",
              [CG_CONVENTIONS] = "riscv_vector_cc riscv_vls_cc"}},
    {"sparc", "sparc*", {"SPARC", "SPISD"}, .usage = CG_USAGE_LOW,
     .triple = "sparcv9-unknown-linux-gnu"},
    {"spir", "", .usage = CG_USAGE_LOW, CG_ADDRESS_SPACES},
    {"spir64", "", .usage = CG_USAGE_LOW, CG_ADDRESS_SPACES},
    {"spirv", "spirv*", {"SPIR-V", "SPIRV"}, CG_USAGE_RARE, GPU | CG_NO_FUNCTION_LABELS,
     .triple = "spirv64-unknown-unknown",
     .owns = {"llvm.spv.*", [CG_TYPES] = "spirv.*", [CG_CONVENTIONS] = "spir_func spir_kernel"}},
    {"systemz", "s390x*", {"SystemZ"}, CG_USAGE_MEDIUM, CG_NO_VA_ARG,
     .triple = "s390x-unknown-linux-gnu", .owns = {"llvm.s390.*"}},
    {"ve", "", {"VE"}, CG_USAGE_RARE, .owns = {"llvm.ve.*"}},
    {"webassembly", "wasm*", {"WebAssembly"}, CG_USAGE_HIGH, CG_ADDRESS_SPACES,
     .triple = "wasm32-unknown-unknown",
     .owns = {"llvm.wasm.*", [CG_PERSONALITIES] = "__gxx_wasm_personality_v0",
              [CG_TYPES] = "wasm.*", [CG_CONVENTIONS] = "wasm_emscripten_invokecc",
              [CG_MODULE_FLAGS] = "wasm-feature-*"}},
    {"x86", "x86* amd64* i386* i486* i586* i686* i786*", {"X86"}, CG_USAGE_HIGHEST,
     CG_COMMON_FEATURES, .triple = "x86_64-unknown-linux-gnu",
     .owns = {"llvm.x86.*", "llvm.call.preallocated.* llvm.icall.branch.funnel llvm.asan.check.*",
              [CG_TYPES] = "x86_fp80", [CG_EXTENSION_TYPES] = "x86_mmx x86_amx",
              [CG_CONVENTIONS] = ("x86_stdcallcc x86_fastcallcc x86_thiscallcc x86_vectorcallcc "
                  "x86_regcallcc x86_intrcc x86_64_sysvcc intel_ocl_bicc hhvmcc hhvm_ccc "
                  "inalloca preallocated")}},
    {"xcore", "", {"XCore"}, CG_USAGE_RARE, .owns = {"llvm.xcore.*"}},
    {"xtensa", "", {"Xtensa"}, CG_USAGE_RARE, .traits = CG_NO_TLS | CG_NO_VA_ARG},
    {0},
};
/* clang-format on */

static const cg_backend_t *unknown_backend(const char *name)
{
    static GData *made;
    G_LOCK_DEFINE_STATIC(made);
    G_LOCK(made);
    cg_backend_t *backend = g_datalist_get_data(&made, name);
    if (!backend) {
        backend = g_new(cg_backend_t, 1);
        *backend = (cg_backend_t){g_intern_string(name), "", .usage = CG_USAGE_LOW};
        g_datalist_set_data(&made, name, backend);
    }
    G_UNLOCK(made);
    return backend;
}

const cg_backend_t *cg_backend(const char *triple)
{
    g_autofree char *name = g_ascii_strdown(triple, (gssize)strcspn(triple, "-"));
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        if (g_str_equal(name, backend->name) ||
            cg_span_in(cg_span_of(name), backend->architectures))
            return backend;
    }
    return unknown_backend(name);
}

const char *cg_backend_of(const char *triple)
{
    return cg_backend(triple)->name;
}

const char *cg_backend_title(const char *triple)
{
    const cg_backend_t *backend = cg_backend(triple);
    return backend->prefixes[0] ? backend->prefixes[0] : backend->name;
}

const cg_backend_t *cg_backend_owning(cg_name_kind_t kind, cg_span_t name)
{
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        if (backend->owns[kind] && cg_span_in(name, backend->owns[kind]))
            return backend;
    }
    return NULL;
}

static gboolean begins_with_word(const char *name, const char *word)
{
    if (g_ascii_toupper(*name) != *word)
        return FALSE;
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(name, word, length) != 0 || g_ascii_islower(name[length]))
        return FALSE;
    /* Two letters also begin SIMD and VECTOR. */
    const char *rest = name + length;
    return length > 2 || !g_ascii_isupper(rest[0]) || !g_ascii_isupper(rest[1]) ||
           g_str_has_prefix(rest, "ISD") || g_str_has_prefix(rest, "ISel") ||
           g_str_has_prefix(rest, "DAG");
}

gboolean cg_has_backend(const char *architectures, const char *name)
{
    g_auto(GStrv) words = g_strsplit(architectures, " ", -1);
    char **word = words;
    while (*word && !g_str_equal(cg_backend_of(*word), name))
        word++;
    return *word != NULL;
}

const char *cg_backend_in_name(const char *name, size_t *length)
{
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        for (const char *const *word = backend->prefixes; *word; word++) {
            if (!begins_with_word(name, *word))
                continue;
            if (length)
                *length = strlen(*word);
            return backend->name;
        }
    }
    return NULL;
}

/* The lists of spellings and components below are as cg_span_in() reads them. */
typedef struct {
    const char *name, *spellings;
} alias_t;

static const alias_t march_names[] = {
    {"x86_64", "x86-64"},   {"i386", "x86"},          {"powerpc", "ppc32"},
    {"powerpc64", "ppc64"}, {"powerpcle", "ppc32le"}, {"powerpc64le", "ppc64le"},
    {"s390x", "systemz"},
};

static const alias_t architectures[] = {
    {"x86_64", "x86_64* amd64"}, {"i686", "x86 i386 i486 i586 i686 i786"},
    {"aarch64", "arm64 arm64e"}, {"aarch64_32", "arm64_32"},
    {"amdgcn", "amdgpu*"},       {"armv7a", "armv7 armv7l"},
    {"thumbv7a", "thumbv7"},     {"armv8a", "armv8 armv8l"},
    {"thumbv8a", "thumbv8"},     {"bpfel", "bpf"},
    {"powerpc", "ppc ppc32"},    {"powerpc64", "ppc64"},
    {"powerpc64le", "ppc64le"},  {"s390x", "systemz"},
    {"sparcv9", "sparc64"},
};

/* By any component of the triple; the first row that matches counts. */
static const struct {
    cg_object_format_t format;
    const char *components;
} formats[] = {
    {CG_OBJECT_ELF, "elf"},
    {CG_OBJECT_MACHO, "macho darwin* macos* ios* tvos* watchos* xros* driverkit* bridgeos*"},
    {CG_OBJECT_COFF, "coff windows* win32 mingw* cygwin uefi"},
    {CG_OBJECT_XCOFF, "aix*"},
    {CG_OBJECT_GOFF, "zos*"},
    {CG_OBJECT_WASM, "wasm32 wasm64"},
};

static cg_object_format_t format_of(char **components)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        for (char **component = components; *component; component++) {
            if (cg_span_in(cg_span_of(*component), formats[i].components))
                return formats[i].format;
        }
    }
    return CG_OBJECT_ELF;
}

static const char *resolve(const alias_t *aliases, size_t count, const char *spelling)
{
    for (size_t i = 0; i < count; i++) {
        if (cg_span_in(cg_span_of(spelling), aliases[i].spellings))
            return aliases[i].name;
    }
    return spelling;
}

const char *cg_architecture_of_march(const char *name)
{
    return resolve(march_names, G_N_ELEMENTS(march_names), name);
}

static guint pointer_bits_of(const char *architecture, const char *triple)
{
    cg_span_t name = cg_span_of(architecture);
    if (cg_span_in(name, "avr msp430"))
        return 16;
    const char *environment = strrchr(triple, '-');
    if (g_str_has_suffix(architecture, "32") ||
        (environment &&
         cg_span_in(cg_span_of(environment), "-gnux32 -muslx32 -gnuabin32 -gnu_ilp32")))
        return 32;
    return strstr(architecture, "64") || cg_span_in(name, "amdgcn bpf* s390x sparcv9 ve") ? 64 : 32;
}

cg_platform_t cg_platform_of(const char *triple)
{
    g_auto(GStrv) components = g_strsplit(triple, "-", -1);
    const char *first = components[0] ? components[0] : "";
    const char *architecture = resolve(architectures, G_N_ELEMENTS(architectures), first);
    return (cg_platform_t){
        .backend = cg_backend(cg_span_in(cg_span_of(first), "unknown none") ? "" : first),
        .architecture = g_intern_string(architecture),
        .format = format_of(components),
        .pointer_bits = pointer_bits_of(architecture, triple),
    };
}

const cg_backend_t *cg_host_backend(void)
{
    struct utsname host;
    return cg_backend(uname(&host) == 0 ? host.machine : "");
}

const char *cg_usual_triple(const cg_backend_t *backend)
{
    return backend->triple ? backend->triple : backend->name;
}

/* Moves *REST past the components that say nothing, and takes the next one. */
static cg_span_t next_component(const char **rest)
{
    cg_span_t component;
    do {
        component = (cg_span_t){*rest, strchrnul(*rest, '-')};
        *rest = component.end + (*component.end == '-');
    } while (*component.start &&
             (!cg_span_length(component) || cg_span_in(component, "unknown pc")));
    return component;
}

gboolean cg_triples_are_alike(const char *one, const char *other)
{
    while (*one || *other) {
        cg_span_t a = next_component(&one);
        cg_span_t b = next_component(&other);
        if (cg_span_length(a) != cg_span_length(b) ||
            memcmp(a.start, b.start, cg_span_length(a)) != 0)
            return FALSE;
    }
    return TRUE;
}

/* What follows the longest of NAMES that begins TRIPLE: "v7a-none-eabi" after "arm". */
static const char *after_architecture(const char *triple, char **names)
{
    size_t longest = 0;
    for (; *names; names++) {
        const char *name = cg_architecture_of_march(*names);
        if (g_str_has_prefix(triple, name))
            longest = MAX(longest, strlen(name));
    }
    return triple + (longest ? longest : strcspn(triple, "-"));
}

GPtrArray *cg_sibling_triples(const char *triple, const char *registered)
{
    g_auto(GStrv) names = g_strsplit(registered, " ", -1);
    const char *rest = after_architecture(triple, names);
    GPtrArray *triples = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(triples, (char *)g_intern_string(triple));
    g_hash_table_add(seen, (char *)cg_platform_of(triple).architecture);
    for (char **name = names; *name; name++) {
        g_autofree char *sibling = g_strconcat(cg_architecture_of_march(*name), rest, NULL);
        cg_platform_t platform = cg_platform_of(sibling);
        if (platform.backend == cg_backend(triple) &&
            g_hash_table_add(seen, (char *)platform.architecture))
            g_ptr_array_add(triples, (char *)g_intern_string(sibling));
    }
    return triples;
}
