#include "proto/model/backend.h"

#include <glib.h>
#include <string.h>

/* The first matching prefix wins. */
static const struct {
    const char *prefix, *backend;
} architectures[] = {
    {"x86", "x86"},          {"amd64", "x86"},       {"i386", "x86"},
    {"i486", "x86"},         {"i586", "x86"},        {"i686", "x86"},
    {"i786", "x86"},         {"aarch64", "aarch64"}, {"arm64", "aarch64"},
    {"arm", "arm"},          {"thumb", "arm"},       {"xscale", "arm"},
    {"amdgcn", "amdgpu"},    {"amdgpu", "amdgpu"},   {"r600", "amdgpu"},
    {"bpf", "bpf"},          {"dxil", "directx"},    {"loongarch", "loongarch"},
    {"mips", "mips"},        {"nvptx", "nvptx"},     {"powerpc", "powerpc"},
    {"ppc", "powerpc"},      {"ppu", "powerpc"},     {"riscv", "riscv"},
    {"sparc", "sparc"},      {"spirv", "spirv"},     {"s390x", "systemz"},
    {"wasm", "webassembly"},
};

const char *cg_backend_of(const char *triple)
{
    g_autofree char *architecture = g_ascii_strdown(triple, (gssize)strcspn(triple, "-"));
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (g_str_has_prefix(architecture, architectures[i].prefix))
            return architectures[i].backend;
    }
    return g_intern_string(architecture);
}
