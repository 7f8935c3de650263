#include "worker/lib/ir/platform.h"

#include <sys/utsname.h>

#include "proto/model/backend.h"

/* The lists are as cg_span_in() reads them. */

static const struct {
    const char *name, *spellings;
} architectures[] = {
    {"x86_64", "x86_64* amd64"}, {"i686", "x86 i386 i486 i586 i686 i786"},
    {"aarch64", "arm64 arm64e"}, {"aarch64_32", "arm64_32"},
    {"amdgcn", "amdgpu*"},       {"armv7a", "armv7 armv7l"},
    {"thumbv7a", "thumbv7"},     {"armv8a", "armv8 armv8l"},
    {"thumbv8a", "thumbv8"},     {"bpfel", "bpf"},
    {"powerpc", "ppc ppc32"},    {"powerpc64", "ppc64"},
    {"powerpc64le", "ppc64le"},  {"s390x", "systemz"},
    {"sparcv9", "sparc64"},
};

/* By any part of the triple; the first row that matches counts. */
static const struct {
    cg_format_t format;
    const char *parts;
} formats[] = {
    {CG_FORMAT_ELF, "elf"},
    {CG_FORMAT_MACHO, "macho darwin* macos* ios* tvos* watchos* xros* driverkit* bridgeos*"},
    {CG_FORMAT_COFF, "coff windows* win32 mingw* cygwin uefi"},
    {CG_FORMAT_XCOFF, "aix*"},
    {CG_FORMAT_GOFF, "zos*"},
    {CG_FORMAT_WASM, "wasm32 wasm64"},
};

/* Names that only one backend has. Those shared by ARM and AArch64 are left out. A backend's first
 * row has its usual triple. */
static const struct {
    const char *triple, *cpus, *features;
} homes[] = {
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

static cg_format_t format_of(char **parts)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        for (char **part = parts; *part; part++) {
            if (cg_span_in(cg_span_of(*part), formats[i].parts))
                return formats[i].format;
        }
    }
    return CG_FORMAT_ELF;
}

static const char *architecture_of(const char *spelling)
{
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (cg_span_in(cg_span_of(spelling), architectures[i].spellings))
            return architectures[i].name;
    }
    return spelling;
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
    g_auto(GStrv) parts = g_strsplit(triple, "-", -1);
    const char *first = parts[0] ? parts[0] : "";
    const char *backend = cg_span_in(cg_span_of(first), "unknown none") ? ""
                          : g_str_equal(first, "r600")                  ? first
                                                                        : cg_backend_of(first);
    return (cg_platform_t){
        .backend = g_intern_string(backend),
        .architecture = g_intern_string(architecture_of(first)),
        .format = format_of(parts),
        .pointer_bits = pointer_bits_of(architecture_of(first), triple),
    };
}

const char *cg_platform_host(void)
{
    struct utsname host;
    return cg_platform_of(uname(&host) == 0 ? host.machine : "").backend;
}

gboolean cg_platform_in(const cg_platform_t *platform, const char *backends)
{
    return cg_span_in(cg_span_of(platform->backend), backends);
}

const char *cg_platform_scalable_feature(const cg_platform_t *platform)
{
    if (cg_platform_in(platform, "aarch64"))
        return "+sve";
    return cg_platform_in(platform, "riscv") ? "+v" : NULL;
}

const char *cg_platform_usual_triple(const char *backend)
{
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        if (g_str_equal(cg_backend_of(homes[i].triple), backend))
            return homes[i].triple;
    }
    return backend;
}

const char *cg_platform_of_cpu(cg_span_t cpu)
{
    for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
        if (cg_span_in(cpu, homes[i].cpus))
            return homes[i].triple;
    }
    return NULL;
}

const char *cg_platform_of_features(cg_span_t features)
{
    for (cg_token_t token; (token = cg_lex(&features)).kind;) {
        token.text.start += *token.text.start == '-';
        for (size_t i = 0; token.kind == CG_TOKEN_WORD && i < G_N_ELEMENTS(homes); i++) {
            if (cg_span_in(token.text, homes[i].features))
                return homes[i].triple;
        }
    }
    return NULL;
}
