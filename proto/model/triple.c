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

/* For a module or a report that shows only its backend. Any other backend's name is a triple. */
static const char *const usual_triples[] = {
    "aarch64-unknown-linux-gnu",
    "amdgcn-amd-amdhsa",
    "armv7a-unknown-linux-gnueabihf",
    "avr-unknown-unknown",
    "bpfel-unknown-none",
    "dxil-unknown-shadermodel6.3-library",
    "hexagon-unknown-linux-musl",
    "loongarch64-unknown-linux-gnu",
    "mipsel-unknown-linux-gnu",
    "msp430-unknown-elf",
    "nvptx64-nvidia-cuda",
    "powerpc64le-unknown-linux-gnu",
    "r600",
    "riscv64-unknown-linux-gnu",
    "s390x-unknown-linux-gnu",
    "sparcv9-unknown-linux-gnu",
    "spirv64-unknown-unknown",
    "wasm32-unknown-unknown",
    "x86_64-unknown-linux-gnu",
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
    for (size_t i = 0; i < G_N_ELEMENTS(usual_triples); i++) {
        if (cg_backend(usual_triples[i]) == backend)
            return usual_triples[i];
    }
    return backend->name;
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
