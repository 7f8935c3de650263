#include "worker/runner/llc_flags.h"

#include "proto/runner/protocol.h"

enum {
    EABI_DEFAULT = 1
};

static const string_ref_t nothing = {"", 0};
static bool has_flags;

bool llc_flags_parse(int count, const char **words)
{
    int mark = 0;
    while (mark < count && strcmp(words[mark], CG_RUNNER_FLAGS) != 0)
        mark++;
    has_flags = mark < count;
    if (!has_flags) {
        llvm.ParseCommandLineOptions(count, words, "");
        return true;
    }
    memmove(words + mark, words + mark + 1, (size_t)(count - mark - 1) * sizeof *words);
    /* The C API's parser passes over an unknown flag in silence. */
    return llvm_has_flag_functions() &&
           llvm.parse_options(count - 1, words, nothing, NULL, NULL, NULL, false);
}

void llc_flags_set_attributes(LLVMModuleRef module)
{
    if (has_flags)
        llvm.set_function_attributes(nothing, nothing, module);
}

library_flags_t llc_flags_for_libraries(void)
{
    if (!has_flags || !llvm.make_runtime_info)
        return (library_flags_t){.eabi = EABI_DEFAULT, .abi = nothing};
    return (library_flags_t){llvm.exception_model(), llvm.float_abi(), llvm.eabi_version(),
                             llvm.vector_library(), llvm.abi_name()};
}
