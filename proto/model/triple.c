#include "proto/model/triple.h"

#include <sys/utsname.h>

/* The lists are as cg_span_in() reads them. */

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
    cg_format_t format;
    const char *components;
} formats[] = {
    {CG_FORMAT_ELF, "elf"},
    {CG_FORMAT_MACHO, "macho darwin* macos* ios* tvos* watchos* xros* driverkit* bridgeos*"},
    {CG_FORMAT_COFF, "coff windows* win32 mingw* cygwin uefi"},
    {CG_FORMAT_XCOFF, "aix*"},
    {CG_FORMAT_GOFF, "zos*"},
    {CG_FORMAT_WASM, "wasm32 wasm64"},
};

/* CPUs and features that one backend has. Those shared by ARM and AArch64 are left out. A backend's
 * first row has its usual triple. */
static const struct {
    const char *triple, *cpus, *features;
} cpu_families[] = {
    {"x86_64-unknown-linux-gnu",
     "x86-64* core* nocona penryn nehalem westmere sandybridge ivybridge haswell broadwell "
     "skylake* skx cascadelake cooperlake cannonlake icelake* tigerlake rocketlake alderlake "
     "raptorlake meteorlake sapphirerapids graniterapids knl knm atom bonnell slm silvermont "
     "goldmont* tremont k8* opteron* athlon64* amdfam10 barcelona btver* bdver* znver*",
     "sse* ssse3 avx* mmx x87 cx8 cx16 fxsr bmi bmi2 amx-* retpoline*"},
    {"i686-unknown-linux-gnu", "i386 i486 i586 i686 pentium* prescott yonah lakemont geode athlon*",
     ""},
    {"aarch64-unknown-linux-gnu", "apple-* a64fx thunderx* falkor tsv110 ampere* neoverse-v*",
     "sve* sme* lse outline-atomics mte pauth"},
    {"armv7a-unknown-linux-gnueabihf",
     "arm7* arm9* arm10* arm11* cortex-a5 cortex-a7 cortex-a8 cortex-a9 cortex-a12 cortex-a15 "
     "cortex-a17 cortex-r4* cortex-r5 swift",
     "vfp* thumb-mode armv*"},
    {"thumbv8.1m.main-unknown-none-eabi", "cortex-m*", "mve*"},
    {"amdgcn-amd-amdhsa", "gfx* tahiti verde bonaire kaveri hawaii tonga fiji carrizo",
     "wavefrontsize* gfx* xnack"},
    {"r600", "", ""},
    {"avr-unknown-unknown", "atmega* attiny* atxmega* avr*", ""},
    {"bpfel-unknown-none", "", "alu32"},
    {"dxil-unknown-shadermodel6.3-library", "", ""},
    {"hexagon-unknown-linux-musl", "hexagonv*", "hvx*"},
    {"loongarch64-unknown-linux-gnu", "la464 la664 loongarch64 generic-la64", "lsx lasx"},
    {"mipsel-unknown-linux-gnu", "mips32* p5600", "mips32* mips16 micromips msa"},
    {"mips64el-unknown-linux-gnuabi64", "mips64* octeon*", "mips64*"},
    {"msp430-unknown-elf", "msp430*", ""},
    {"nvptx64-nvidia-cuda", "sm_*", "ptx* sm_*"},
    {"powerpc64le-unknown-linux-gnu", "pwr* power* ppc64*", "altivec vsx power*"},
    {"riscv64-unknown-linux-gnu", "generic-rv64 rocket-rv64 sifive-u* sifive-p* sifive-x*",
     "v zb* zv* zf* zi*"},
    {"riscv32-unknown-elf", "generic-rv32 rocket-rv32 sifive-e*", ""},
    {"s390x-unknown-linux-gnu", "z10 z13 z14 z15 z16 z17 z196 zEC12", "vector-enhancements*"},
    {"sparcv9-unknown-linux-gnu", "niagara* ultrasparc*", ""},
    {"spirv64-unknown-unknown", "", ""},
    {"wasm32-unknown-unknown", "mvp bleeding-edge", "simd128 bulk-memory"},
};

static cg_format_t format_of(char **components)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        for (char **component = components; *component; component++) {
            if (cg_span_in(cg_span_of(*component), formats[i].components))
                return formats[i].format;
        }
    }
    return CG_FORMAT_ELF;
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
    for (size_t i = 0; i < G_N_ELEMENTS(cpu_families); i++) {
        if (cg_backend(cpu_families[i].triple) == backend)
            return cpu_families[i].triple;
    }
    return backend->name;
}

const char *cg_triple_of_cpu(cg_span_t cpu)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cpu_families); i++) {
        if (cg_span_in(cpu, cpu_families[i].cpus))
            return cpu_families[i].triple;
    }
    return NULL;
}

const char *cg_triple_of_feature(cg_span_t feature)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cpu_families); i++) {
        if (cg_span_in(feature, cpu_families[i].features))
            return cpu_families[i].triple;
    }
    return NULL;
}
