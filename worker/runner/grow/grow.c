#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/runner/compile.h"
#include "worker/runner/grow.h"
#include "worker/runner/grow/generate.h"
#include "worker/runner/grow/intrinsics.h"
#include "worker/runner/grow/parents.h"
#include "worker/runner/guard.h"

enum {
    NAMES_BYTES = 4 << 20
};

static string_ref_t *read_request(void)
{
    memcpy(&request, job.module, sizeof request);
    string_ref_t *parts = calloc(request.parts + 1, sizeof *parts);
    const char *at = job.module + sizeof request;
    for (unsigned i = 0; i < request.parts; i++) {
        uint32_t size;
        memcpy(&size, at, sizeof size);
        parts[i] = (string_ref_t){at + sizeof size, size};
        at += sizeof size + size + 1;
    }
    return parts;
}

/* Nothing tells how many there are, so this reads on until LLVM no longer knows a name, or crashes.
 * The output is complete either way. */
static void list_intrinsics(void)
{
    char *names = malloc(NAMES_BYTES);
    job.output = (string_ref_t){names, 0};
    job.is_output_final = true;
    for (unsigned id = 1;; id++) {
        string_ref_t name = intrinsic_name(id);
        if (name.size <= strlen("llvm.") || name.size + 3 > NAMES_BYTES - job.output.size ||
            strncmp(name.text, "llvm.", strlen("llvm.")) != 0 ||
            llvm.LookupIntrinsicID(name.text, name.size) != id)
            return;
        job.output.size +=
            (size_t)snprintf(names + job.output.size, NAMES_BYTES - job.output.size, "%s%.*s\n",
                             intrinsic_is_of_target(id) ? "+" : "", (int)name.size, name.text);
    }
}

static void finish(unsigned number, unsigned part)
{
    char name[sizeof "g4294967295_4294967295"];
    snprintf(name, sizeof name, "g%u_%u", number, part);
    draft_finish(name);
}

static void call_each(const string_ref_t *names)
{
    for (unsigned i = 0; i < request.parts; i++) {
        unsigned id = llvm.LookupIntrinsicID(names[i].text, names[i].size);
        draft_begin();
        if (id && build_plain_call(id))
            finish(i, i + 1);
        else
            llvm.DeleteFunction(draft.function);
    }
}

static LLVMModuleRef valid_part(string_ref_t part)
{
    LLVMModuleRef module = parse_part(part);
    if (!module || llvm.VerifyModule(module, LLVMReturnStatusAction, NULL))
        exit(1);
    return module;
}

void grow(void)
{
    job.phase = CG_PHASE_COMPILE;
    if (llvm_lacks_for_building())
        guard_decline(llvm_lacks_for_building());
    const string_ref_t *parts = read_request();
    random_state = request.seed;
    context = llvm.ContextCreate();
    /* LLVM 15 would go by the first module that it reads, and might choose typed pointers. */
    pointer_type();
    grown = llvm.ModuleCreateWithNameInContext("", context);
    builder = new_builder();
    vocabulary_learn();
    switch (request.kind) {
    case CG_GROW_LIST:
        list_intrinsics();
        return;
    case CG_GROW_CALL:
        call_each(parts);
        break;
    case CG_GROW_CUT:
        cut_small_functions(grown = valid_part(parts[0]), request.count);
        break;
    case CG_GROW_ISOLATE:
        cut_function(grown = valid_part(parts[0]), parts[1].text);
        break;
    default:
        operations_init();
        parents_load(parts);
        for (unsigned i = 0; i < request.count; i++) {
            draft_begin();
            finish(i, generate_body());
        }
    }
    delete_unused(grown);
    if (llvm.VerifyModule(grown, LLVMReturnStatusAction, NULL))
        exit(1);
    const char *text = llvm.PrintModuleToString(grown);
    job.output = (string_ref_t){text, strlen(text)};
}
