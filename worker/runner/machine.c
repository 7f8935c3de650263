#include "worker/runner/machine.h"

#include <stdio.h>

/* llvm::Target::TargetMachineCtorTy */
typedef LLVMTargetMachineRef (*constructor_t)(LLVMTargetRef target, const object_t *triple,
                                              string_ref_t cpu, string_ref_t features,
                                              const object_t *options, optional_t relocation_model,
                                              optional_t code_model, int level, bool is_for_jit);

/* Members move between releases, so each is found by showing one of LLVM's getters a made-up
 * object. */
enum {
    MEMBERS_SEARCHED = 1024
};
static size_t constructor_index; /* in llvm::Target, counted in pointers */
static size_t code_model_index;  /* in llvm::TargetMachine, counted in ints */

static bool find_constructor(void)
{
    void *target[MEMBERS_SEARCHED] = {0};
    for (constructor_index = 0; constructor_index < MEMBERS_SEARCHED; constructor_index++) {
        target[constructor_index] = target;
        if (llvm.TargetHasTargetMachine((LLVMTargetRef)target))
            return true;
    }
    return false;
}

/* The code model has no getter to call, but follows the relocation model. */
static bool find_code_model(void)
{
    int machine[MEMBERS_SEARCHED];
    for (int i = 0; i < MEMBERS_SEARCHED; i++)
        machine[i] = i;
    code_model_index = (size_t)llvm.relocation_model(machine) + 1;
    return code_model_index > 1 && code_model_index < MEMBERS_SEARCHED;
}

bool machine_init(void)
{
    static object_t flags;
    llvm.register_flags(&flags);
    if (find_constructor() && find_code_model())
        return true;
    fputs("its llvm::Target or llvm::TargetMachine has an unknown layout\n", stderr);
    return false;
}

static optional_t model_of(uint32_t number)
{
    return (optional_t){number ? (int)number - 1 : 0, number != 0};
}

LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request)
{
    LLVMTargetRef target;
    char *message;
    if (llvm.GetTargetFromTriple(triple, &target, &message) || !llvm.TargetHasTargetMachine(target))
        return NULL;
    const object_t *parsed_triple = llvm_new_triple(triple);
    /* Initialized, not assigned: the result holds pointers into itself, so it must not be copied.
     */
    object_t options = llvm.target_options(parsed_triple);
    constructor_t construct = ((const constructor_t *)target)[constructor_index];
    LLVMTargetMachineRef machine = construct(
        target, parsed_triple, (string_ref_t){cpu, strlen(cpu)},
        (string_ref_t){features, strlen(features)}, &options, model_of(request->relocation_model),
        model_of(request->code_model), (int)request->level, false);
    llvm.SetTargetMachineAsmVerbosity(machine, true);
    return machine;
}

void machine_take_code_model(LLVMTargetMachineRef machine, LLVMModuleRef module)
{
    optional_t model = llvm.module_code_model(module);
    if (model.is_set)
        ((int *)machine)[code_model_index] = model.value;
}
