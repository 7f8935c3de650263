#include "worker/lib/crash/backend_names.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"

static const struct {
    const char *backend;
    const char *names[6];      /* the first is for titles */
    const char *intrinsics[3]; /* what follows "llvm." */
} backends[] = {
    {"aarch64", {"AArch64"}, {"aarch64."}},
    {"amdgpu", {"AMDGPU", "R600", "GCN", "SI"}, {"amdgcn.", "r600."}},
    {"arm", {"ARM", "Thumb", "MVE"}, {"arm."}},
    {"avr", {"AVR"}, {NULL}},
    {"bpf", {"BPF"}, {"bpf."}},
    {"csky", {"CSKY"}, {NULL}},
    {"directx", {"DirectX", "DXIL"}, {"dx."}},
    {"hexagon", {"Hexagon"}, {"hexagon."}},
    {"lanai", {"Lanai"}, {NULL}},
    {"loongarch", {"LoongArch"}, {"loongarch."}},
    {"m68k", {"M68k"}, {NULL}},
    {"mips", {"MIPS"}, {"mips."}},
    {"msp430", {"MSP430"}, {NULL}},
    {"nvptx", {"NVPTX", "NVVM"}, {"nvvm."}},
    {"powerpc", {"PowerPC", "PPC", "Linux PPC", "AIX PPC"}, {"ppc."}},
    {"riscv", {"RISC-V", "RISCV"}, {"riscv."}},
    {"sparc", {"SPARC", "SPISD"}, {NULL}},
    {"spirv", {"SPIR-V", "SPIRV"}, {"spv."}},
    {"systemz", {"SystemZ"}, {"s390."}},
    {"ve", {"VE"}, {"ve."}},
    {"webassembly", {"WebAssembly"}, {"wasm."}},
    {"x86", {"X86"}, {"x86."}},
    {"xcore", {"XCore"}, {"xcore."}},
    {"xtensa", {"Xtensa"}, {NULL}},
};

const char *cg_backend_title(const char *backend)
{
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        if (g_str_equal(backend, backends[i].backend))
            return backends[i].names[0];
    }
    return backend;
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

const char *cg_backend_in_name(const char *name, size_t *length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        for (const char *const *word = backends[i].names; *word; word++) {
            if (!begins_with_word(name, *word))
                continue;
            if (length)
                *length = strlen(*word);
            return backends[i].backend;
        }
    }
    return NULL;
}

const char *cg_backend_of_intrinsic(const char *name)
{
    if (!g_str_has_prefix(name, "llvm."))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(backends); i++) {
        for (const char *const *prefix = backends[i].intrinsics; *prefix; prefix++) {
            if (g_str_has_prefix(name + strlen("llvm."), *prefix))
                return backends[i].backend;
        }
    }
    return NULL;
}

const char *cg_source_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

const char *cg_backend_of_source(const char *path)
{
    static cg_pattern_t folder = CG_PATTERN("\\blib[/\\\\]Target[/\\\\](\\w+)[/\\\\]");
    const char *backend = cg_backend_in_name(cg_source_name(path), NULL);
    g_autofree char *name = backend || !*path ? NULL : cg_pattern_find(&folder, path);
    return name ? cg_backend_of(name) : backend;
}
