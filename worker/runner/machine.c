#include "worker/runner/machine.h"

#include "worker/runner/capabilities.h"

/* llvm::Target::TargetMachineCtorTy */
typedef LLVMTargetMachineRef (*constructor_t)(LLVMTargetRef target, const object_t *triple,
                                              string_ref_t cpu, string_ref_t features,
                                              const object_t *options, optional_t relocation_model,
                                              optional_t code_model, int level, bool is_for_jit);

enum {
    MEMBERS_SEARCHED = 1024
};

void machine_init(void)
{
    static object_t flags;
    if (can_use(CG_TARGET_OPTIONS))
        llvm.register_flags(&flags);
}

/* The members of llvm::Target move between releases, so the constructor is found by showing one of
 * LLVM's getters a made-up object. */
static constructor_t constructor_of(LLVMTargetRef target)
{
    void *made_up[MEMBERS_SEARCHED] = {0};
    size_t place = 0;
    for (; place + 1 < MEMBERS_SEARCHED; place++) {
        made_up[place] = made_up;
        if (llvm.TargetHasTargetMachine((LLVMTargetRef)made_up))
            break;
    }
    return ((const constructor_t *)target)[place];
}

static optional_t model_of(uint32_t number)
{
    return (optional_t){number ? (int)number - 1 : 0, number != 0};
}

static LLVMTargetMachineRef construct_as_llc(LLVMTargetRef target, const char *triple,
                                             const char *cpu, const char *features,
                                             const cg_request_t *request)
{
    const object_t *parsed_triple = llvm_new_triple(triple);
    /* Initialized, not assigned: it holds pointers into itself, so it must not be copied. */
    object_t options = llvm.target_options(parsed_triple);
    return constructor_of(target)(target, parsed_triple, (string_ref_t){cpu, strlen(cpu)},
                                  (string_ref_t){features, strlen(features)}, &options,
                                  model_of(request->relocation_model),
                                  model_of(request->code_model), (int)request->level, false);
}

LLVMTargetMachineRef machine_new(const char *triple, const char *cpu, const char *features,
                                 const cg_request_t *request)
{
    LLVMTargetRef target;
    char *message;
    if (llvm.GetTargetFromTriple(triple, &target, &message) || !llvm.TargetHasTargetMachine(target))
        return NULL;
    /* The C API's code models begin with two defaults, and its relocation models with one. */
    LLVMTargetMachineRef machine =
        can_use(CG_TARGET_OPTIONS)
            ? construct_as_llc(target, triple, cpu, features, request)
            : llvm.CreateTargetMachine(target, triple, cpu, features, request->level,
                                       request->relocation_model,
                                       request->code_model ? request->code_model + 1 : 0);
    llvm.SetTargetMachineAsmVerbosity(machine, true);
    return machine;
}

/* A triple's defaults say how variables are laid out and reached. */
static bool depends_on_defaults(LLVMModuleRef module)
{
    static const char list_prefix[] = "llvm.global_";
    for (LLVMValueRef at = llvm.GetFirstGlobal(module); at; at = llvm.GetNextGlobal(at)) {
        size_t size;
        const char *name = llvm.GetValueName2(at, &size);
        const char *section = llvm.GetSection(at);
        if (llvm.IsThreadLocal(at) || (section && *section) ||
            (size >= sizeof list_prefix && !memcmp(name, list_prefix, sizeof list_prefix - 1)))
            return true;
    }
    return false;
}

const char *machine_obstacle(LLVMModuleRef module, const cg_request_t *request)
{
    static const char code_model[] = "Code Model";
    if (!request->code_model && llvm.GetModuleFlag(module, code_model, strlen(code_model)))
        return "the module sets a code model";
    if (has_lost(CG_TARGET_OPTIONS) && depends_on_defaults(module))
        return "the module has thread-local variables, sections or constructors";
    return NULL;
}
