#include "worker/lib/ir/front_end.h"

#include "proto/base/pattern.h"
#include "proto/base/text.h"

#define IMPORT "run 'cgcorpus import FILE -o PACK', and sweep the pack"

static const struct {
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

/* G_N_ELEMENTS(kinds) if there is none. */
static size_t kind_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    size_t i = 0;
    while (i < G_N_ELEMENTS(kinds) &&
           !(dot && cg_span_in(cg_span_of(dot + 1), kinds[i].extensions)))
        i++;
    return i;
}

const char *cg_source_language(const char *name)
{
    size_t kind = kind_of(name);
    return kind < G_N_ELEMENTS(kinds) ? kinds[kind].language : NULL;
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
    size_t kind = kind_of(name);
    return kind < G_N_ELEMENTS(kinds) ? kinds[kind].recipe : NULL;
}
