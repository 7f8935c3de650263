#include "worker/lib/ir/front_end.h"

#include "proto/base/pattern.h"
#include "proto/base/text.h"

#define IMPORT "run 'cgcorpus import FILE -o PACK', and sweep the pack"

static const struct kind {
    const char *extensions, *language, *recipe;
} kinds[] = {
    {"c", "c", "C source; " IMPORT},
    {"i", "cpp-output", "C source; " IMPORT},
    {"cc cpp cxx c++ cp C CPP", "c++", "C++ source; " IMPORT},
    {"ii", "c++-cpp-output", "C++ source; " IMPORT},
    {"m", "objective-c", "Objective-C source; " IMPORT},
    {"mm", "objective-c++", "Objective-C++ source; " IMPORT},
    {"cl", "cl", "OpenCL source; " IMPORT},
    {"cu hip", NULL, "GPU source; get IR with 'clang++ --cuda-device-only -emit-llvm -c FILE'"},
    {"rs", NULL, "Rust source; get IR with 'RUSTFLAGS=--emit=llvm-bc cargo build --release'"},
    {"swift", NULL, "Swift source; get IR with 'swiftc -emit-bc FILE'"},
    {"zig", NULL, "Zig source; get IR with 'zig build-obj -femit-llvm-bc FILE'"},
    {"f f90 f95 f03 f08 F F90", NULL, "Fortran source; get IR with 'flang -emit-llvm -c FILE'"},
    {"jl", NULL, "Julia source; get IR with 'code_llvm(f, types; raw=true, dump_module=true)'"},
    {"mlir", NULL, "MLIR; get IR with 'mlir-translate --mlir-to-llvmir FILE'"},
};

static struct kind kind_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < G_N_ELEMENTS(kinds); i++) {
        if (cg_span_in(cg_span_of(dot + 1), kinds[i].extensions))
            return kinds[i];
    }
    return (struct kind){0};
}

const char *cg_source_language(const char *name)
{
    return kind_of(name).language;
}

gboolean cg_is_compilation_database(const char *name)
{
    static cg_pattern_t database = CG_PATTERN("(?i)compile_commands[^/]*\\.json$");
    return cg_pattern_matches(&database, name);
}

const char *cg_source_recipe(const char *name)
{
    if (cg_is_compilation_database(name))
        return "a compilation database; " IMPORT;
    return kind_of(name).recipe;
}

void cg_compiled_refuse(cg_compiled_t *compiled, cg_reason_t reason, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *compiled = (cg_compiled_t){.reason = reason, .detail = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
}

void cg_compiled_clear(cg_compiled_t *compiled)
{
    g_bytes_unref(compiled->module);
    g_free(compiled->detail);
    *compiled = (cg_compiled_t){0};
}
