#include "worker/runner/llc_flags.h"

#include <stdio.h>

#include "proto/runner/protocol.h"
#include "worker/runner/capabilities.h"

static const string_ref_t nothing = {"", 0};
static bool has_flags, takes_module_last, verifies;

bool llc_flags_are_usable(void)
{
    bool are_usable = !has_flags || can_use(CG_LLC_FLAGS);
    if (!are_usable)
        fputs("it cannot take the flags of llc\n", stderr);
    return are_usable;
}

bool llc_flags_parse(int count, const char **words)
{
    for (int i = 0; i < count; i++)
        verifies |= strcmp(words[i], "-verify-machineinstrs") == 0;
    int mark = 0;
    while (mark < count && strcmp(words[mark], CG_RUNNER_FLAGS) != 0)
        mark++;
    has_flags = mark < count;
    if (!has_flags) {
        llvm.ParseCommandLineOptions(count, words, "");
        return true;
    }
    if (!llc_flags_are_usable())
        return false;
    takes_module_last = llvm_has(CG_SET_ATTRIBUTES_OF_MODULE_LAST);
    memmove(words + mark, words + mark + 1, (size_t)(count - mark - 1) * sizeof *words);
    /* The C API's parser passes over an unknown flag in silence. */
    return llvm.parse_options(count - 1, words, nothing, NULL, NULL, NULL, false);
}

bool llc_flags_verify_machine_code(void)
{
    return verifies;
}

/* The strings are a CPU, features and a CPU to tune for. */
void llc_flags_set_attributes(LLVMModuleRef module)
{
    typedef void (*before_23_t)(string_ref_t, string_ref_t, LLVMModuleRef);
    typedef void (*since_23_t)(LLVMModuleRef, string_ref_t, string_ref_t, string_ref_t);
    if (has_flags && takes_module_last)
        ((before_23_t)llvm.set_function_attributes)(nothing, nothing, module);
    else if (has_flags)
        ((since_23_t)llvm.set_function_attributes)(module, nothing, nothing, nothing);
}
