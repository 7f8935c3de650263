/* grow.c - makes the functions that a request asks for: new ones, changed copies of its parents',
 * and those that are cut out of a module. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/runner/compile.h"
#include "worker/runner/grow/intrinsics.h"
#include "worker/runner/grow/operations.h"
#include "worker/runner/guard.h"

enum {
    ARMS_MAX = 6,
    WHOLE_MAX = 40, /* instructions */
    LISTED_MAX = 512,
    RUN_MAX = 10,
    SMALL_MAX = 60,
    NAMES_BYTES = 4 << 20,
};

/* --- The modules that a request brings along --- */

static values_t *parents; /* the functions of each part */

static void append(values_t *values, LLVMValueRef value)
{
    values->items = reallocarray(values->items, values->count + 1, sizeof(LLVMValueRef));
    values->items[values->count++] = value;
}

static values_t definitions_in(LLVMModuleRef module)
{
    values_t functions = {0};
    for (LLVMValueRef at = module ? llvm.GetFirstFunction(module) : NULL; at;
         at = llvm.GetNextFunction(at)) {
        if (llvm.GetFirstBasicBlock(at))
            append(&functions, at);
    }
    return functions;
}

/* The first MOST of them. */
static values_t instructions_in(LLVMValueRef function, unsigned most)
{
    values_t instructions = {calloc(most, sizeof(LLVMValueRef)), 0};
    for (LLVMBasicBlockRef block = llvm.GetFirstBasicBlock(function); block;
         block = llvm.GetNextBasicBlock(block)) {
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at && instructions.count < most;
             at = llvm.GetNextInstruction(at))
            instructions.items[instructions.count++] = at;
    }
    return instructions;
}

static void load_parents(const string_ref_t *parts)
{
    parents = calloc(request.parts + 1, sizeof *parents);
    plain_calls = (values_t){0};
    for (unsigned i = 0; i < request.parts; i++) {
        parents[i] = definitions_in(parse_part(parts[i]));
        for (unsigned k = 0; i + request.call_parts >= request.parts && k < parents[i].count; k++) {
            LLVMValueRef call =
                llvm.GetFirstInstruction(llvm.GetFirstBasicBlock(parents[i].items[k]));
            if (intrinsic_of(call) &&
                (request.has_own_calls || intrinsic_is_portable(intrinsic_of(call))))
                append(&plain_calls, call);
        }
    }
}

/* A function of a random parent, or NULL. *PART is that parent's number, from 1. */
static LLVMValueRef random_parent(unsigned *part)
{
    unsigned count = request.has_own_calls ? request.parts : request.parts - request.call_parts;
    unsigned chosen = below(count);
    /* A cut of many functions gets more turns than a module of one. */
    unsigned rival = below(count);
    chosen = parents[rival].count > parents[chosen].count ? rival : chosen;
    if (!count || !parents[chosen].count)
        return NULL;
    *part = chosen + 1;
    return parents[chosen].items[below(parents[chosen].count)];
}

/* --- New operations, and the branches and loops around them --- */

static void generate_operations(unsigned count)
{
    while (count--)
        draft_offer(build_operation(&(step_t){.opcode = random_opcode(), .type = draft_type()}));
}

/* A few operations that end in a value of TYPE. Later code may not use the others. */
static LLVMValueRef generate_arm(LLVMTypeRef type, unsigned count)
{
    unsigned outside = draft.value_count;
    generate_operations(count);
    LLVMValueRef result = draft.value_count > outside
                              ? convert(draft.values[draft.value_count - 1], type)
                              : draft_value(type);
    draft.value_count = outside;
    return result;
}

static void branch_to(LLVMBasicBlockRef *arms, unsigned count)
{
    if (count == 2) {
        LLVMValueRef condition =
            build_operation(&(step_t){.opcode = OP_ICMP, .type = draft_type()});
        llvm.BuildCondBr(builder, convert(condition, integer_type(1)), arms[0], arms[1]);
    } else if (percent(10)) {
        LLVMValueRef jump = llvm.BuildIndirectBr(builder, draft_input(pointer_type()), count);
        for (unsigned i = 0; i < count; i++)
            llvm.AddDestination(jump, arms[i]);
    } else {
        LLVMTypeRef type = random_element(CLASS_INTEGER, false);
        unsigned bits = bits_of(type) < 8 ? 8 : bits_of(type);
        unsigned stride = percent(60) ? 1 : 1 + below(16);
        LLVMValueRef choice =
            llvm.BuildSwitch(builder, draft_variable(integer_type(bits)), arms[0], count);
        for (unsigned i = 1; i < 2 * count; i++)
            llvm.AddCase(choice, small_constant(bits, (uint64_t)i * stride), arms[i % count]);
    }
}

static void generate_choice(void)
{
    unsigned count = percent(75) ? 2 : 3 + below(ARMS_MAX - 2);
    LLVMTypeRef type = draft_type();
    LLVMBasicBlockRef arms[ARMS_MAX];
    LLVMValueRef results[ARMS_MAX];
    for (unsigned i = 0; i < count; i++)
        arms[i] = draft_block();
    branch_to(arms, count);
    LLVMBasicBlockRef join = draft_block();
    for (unsigned i = 0; i < count; i++) {
        llvm.PositionBuilderAtEnd(builder, arms[i]);
        results[i] = generate_arm(type, below(count == 2 ? 3 : 2));
        llvm.BuildBr(builder, join);
    }
    llvm.PositionBuilderAtEnd(builder, join);
    llvm.AddIncoming(draft_offer(llvm.BuildPhi(builder, type, "")), results, arms, count);
}

/* It counts, reads an array and accumulates, as the loop passes and the vectorizer expect. */
static void generate_loop(void)
{
    LLVMTypeRef type = draft_type();
    LLVMTypeRef counter_type = random_element(CLASS_INTEGER, percent(85));
    LLVMValueRef limit = draft_value(counter_type);
    LLVMValueRef counts[2] = {llvm.ConstNull(counter_type)};
    LLVMValueRef sums[2] = {draft_value(type)};
    LLVMBasicBlockRef blocks[2] = {llvm.GetInsertBlock(builder), draft_block()};
    llvm.BuildBr(builder, blocks[1]);
    llvm.PositionBuilderAtEnd(builder, blocks[1]);
    LLVMValueRef counter = llvm.BuildPhi(builder, counter_type, "");
    LLVMValueRef sum = draft_offer(llvm.BuildPhi(builder, type, ""));
    LLVMValueRef place =
        llvm.BuildGEP2(builder, element_of(type), draft_input(pointer_type()), &counter, 1, "");
    draft_offer(llvm.BuildLoad2(builder, type, place, ""));
    sums[1] = generate_arm(type, 1 + below(3));
    if (percent(40))
        llvm.BuildStore(builder, sums[1], place);
    counts[1] = llvm.BuildBinOp(builder, vocabulary.opcodes[OP_ADD], counter,
                                small_constant(bits_of(counter_type), 1), "");
    LLVMBasicBlockRef after = draft_block();
    llvm.BuildCondBr(builder, llvm.BuildICmp(builder, vocabulary.not_equal, counts[1], limit, ""),
                     blocks[1], after);
    llvm.AddIncoming(counter, counts, blocks, 2);
    llvm.AddIncoming(sum, sums, blocks, 2);
    llvm.PositionBuilderAtEnd(builder, after);
    draft_offer(sums[1]);
}

static void generate_invoke(void)
{
    static const char name[] = "__gxx_personality_v0";
    draft.personality = llvm.GetNamedFunction(grown, name);
    if (!draft.personality)
        draft.personality =
            llvm.AddFunction(grown, name, llvm.FunctionType(integer_type(32), NULL, 0, true));
    LLVMTypeRef parameter = draft_type();
    LLVMValueRef argument = draft_value(parameter);
    LLVMTypeRef type = llvm.FunctionType(draft_type(), &parameter, 1, false);
    LLVMBasicBlockRef pad = draft_block();
    LLVMBasicBlockRef after = draft_block();
    LLVMValueRef result =
        llvm.BuildInvoke2(builder, type, draft_callee(type), &argument, 1, after, pad, "");
    llvm.PositionBuilderAtEnd(builder, pad);
    LLVMTypeRef members[] = {pointer_type(), integer_type(32)};
    LLVMValueRef exception = llvm.BuildLandingPad(
        builder, llvm.StructTypeInContext(context, members, 2, false), NULL, 0, "");
    llvm.SetCleanup(exception, true);
    generate_arm(parameter, 1);
    if (percent(80))
        llvm.BuildResume(builder, exception);
    else
        llvm.BuildUnreachable(builder);
    llvm.PositionBuilderAtEnd(builder, after);
    draft_offer(result);
}

/* Adds COUNT random pieces of code at the builder's place, which ends in an open block again. */
static void generate(unsigned count)
{
    while (count--) {
        unsigned roll = below(200);
        if (roll < 8)
            generate_choice();
        else if (roll < 13)
            generate_loop();
        else if (roll < 14)
            generate_invoke();
        else
            generate_operations(1);
    }
}

/* --- Code after the model of a parent's --- */

/* Makes about two changes to COUNT instructions, one of which is usually of a type. */
static copy_t *new_copy(LLVMValueRef *instructions, unsigned count)
{
    copy_t *copy = calloc(1, sizeof *copy);
    LLVMValueRef sample = instructions[below(count)];
    if (llvm.GetNumOperands(sample) &&
        (percent(50) || class_of(llvm.TypeOf(sample)) >= CLASS_POINTER))
        sample = llvm.GetOperand(sample, 0);
    LLVMTypeRef type = retype(&copy->retyping, llvm.TypeOf(sample));
    bool retypes = type && class_of(type) < CLASS_POINTER && percent(75);
    if (retypes)
        copy->retyping = random_retyping(type);
    copy->change_percent = (retypes ? below(30) : 30 + below(30)) / (count + 1);
    return copy;
}

static void copy_instruction(copy_t *copy, LLVMValueRef original)
{
    LLVMTypeRef type = retype(&copy->retyping, llvm.TypeOf(original));
    step_t step = {opcode_of(original), type, original, copy};
    if (!type || (class_of(type) == CLASS_OTHER && step.opcode != OP_CALL))
        step.type = draft_type();
    if (class_of(step.type) != CLASS_OTHER && percent(copy->change_percent))
        step.opcode = percent(60) ? related_opcode(step.opcode) : random_opcode();
    LLVMValueRef result = draft_offer(build_operation(&step));
    if (result && percent(copy->change_percent)) {
        unsigned before = draft.value_count;
        generate(1);
        result = draft.value_count > before ? draft.values[draft.value_count - 1] : result;
    }
    if (result && type)
        copy_remember(copy, original, result);
}

/* Adds a run of FUNCTION's instructions at the builder's place. What they take from outside the
 * run comes from the draft, so that two runs are spliced. */
static void copy_run(LLVMValueRef function)
{
    values_t listing = instructions_in(function, LISTED_MAX);
    unsigned count = 1 + below(RUN_MAX);
    count = count < listing.count ? count : listing.count;
    LLVMValueRef *run = listing.items + below(listing.count - count + 1);
    copy_t *copy = new_copy(run, count);
    for (unsigned i = 0; i < count; i++)
        copy_instruction(copy, run[i]);
}

static LLVMBasicBlockRef block_for(copy_t *copy, LLVMBasicBlockRef original)
{
    LLVMValueRef known = copy_find(copy, llvm.BasicBlockAsValue(original));
    LLVMBasicBlockRef block = known ? llvm.ValueAsBasicBlock(known) : draft_block();
    if (!known)
        copy_remember(copy, llvm.BasicBlockAsValue(original), llvm.BasicBlockAsValue(block));
    return block;
}

/* A phi is made when its block or a predecessor is first met. */
static LLVMValueRef phi_for(copy_t *copy, LLVMValueRef original)
{
    LLVMValueRef phi = copy_find(copy, original);
    LLVMTypeRef type = retype(&copy->retyping, llvm.TypeOf(original));
    if (phi || !type)
        return phi;
    LLVMBasicBlockRef block = block_for(copy, llvm.GetInstructionParent(original));
    phi = llvm.BuildPhi(builder_at_start(block), type, "");
    copy_remember(copy, original, phi);
    return phi;
}

/* Gives the phis of SUCCESSOR their values for every edge from ORIGIN. */
static void feed_phis(copy_t *copy, LLVMBasicBlockRef origin, LLVMBasicBlockRef successor)
{
    LLVMBasicBlockRef here = llvm.GetInsertBlock(builder);
    for (LLVMValueRef at = llvm.GetFirstInstruction(successor); llvm.IsAPHINode(at);
         at = llvm.GetNextInstruction(at)) {
        LLVMValueRef phi = phi_for(copy, at);
        LLVMValueRef value = NULL;
        for (unsigned i = 0; phi && i < llvm.CountIncoming(at); i++) {
            if (llvm.GetIncomingBlock(at, i) != origin)
                continue;
            value =
                value ? value : copy_value(copy, llvm.GetIncomingValue(at, i), llvm.TypeOf(phi));
            llvm.AddIncoming(phi, &value, &here, 1);
        }
    }
}

static void copy_terminator(copy_t *copy, LLVMValueRef original)
{
    opcode_t opcode = opcode_of(original);
    unsigned count = llvm.GetNumSuccessors(original);
    LLVMBasicBlockRef *successors = calloc(count + 1, sizeof(LLVMBasicBlockRef));
    for (unsigned i = 0; i < count; i++) {
        successors[i] = block_for(copy, llvm.GetSuccessor(original, i));
        unsigned first = 0;
        while (successors[first] != successors[i])
            first++;
        if (first == i)
            feed_phis(copy, llvm.GetInstructionParent(original), llvm.GetSuccessor(original, i));
    }
    step_t step = {opcode, NULL, original, copy};
    LLVMValueRef operand = step_original(&step, 0);
    if (opcode == OP_RET) {
        draft_return(operand ? step_operand(&step, 0, retype(&copy->retyping, llvm.TypeOf(operand)))
                             : NULL);
    } else if (opcode == OP_SWITCH) {
        LLVMValueRef choice = llvm.BuildSwitch(builder, step_operand(&step, 0, integer_type(32)),
                                               successors[0], count);
        for (unsigned i = 1, number = 0; i < count; i++)
            llvm.AddCase(choice, small_constant(32, number += percent(80) ? 1 : 1 + below(99)),
                         successors[i]);
    } else if (count == 2) {
        llvm.BuildCondBr(builder, step_operand(&step, 0, integer_type(1)), successors[0],
                         successors[1]);
    } else if (count) {
        llvm.BuildBr(builder, successors[0]);
    } else {
        llvm.BuildUnreachable(builder);
    }
}

static bool is_copied_whole(values_t listing)
{
    for (unsigned i = 0; i < listing.count; i++) {
        LLVMValueRef at = listing.items[i];
        if (llvm.IsATerminatorInst(at) && opcode_of(at) == OP_OTHER)
            return false;
    }
    return listing.count <= WHOLE_MAX;
}

/* Fills the empty draft with all of FUNCTION. False, with nothing done, if it is too large or its
 * control flow is of a kind that is not copied. */
static bool copy_whole(LLVMValueRef function)
{
    values_t listing = instructions_in(function, LISTED_MAX);
    if (!is_copied_whole(listing))
        return false;
    copy_t *copy = new_copy(listing.items, listing.count);
    LLVMBasicBlockRef entry = llvm.GetFirstBasicBlock(function);
    copy_remember(copy, llvm.BasicBlockAsValue(entry),
                  llvm.BasicBlockAsValue(llvm.GetInsertBlock(builder)));
    unsigned in_entry = 0;
    for (unsigned i = 0; i < listing.count; i++) {
        LLVMValueRef at = listing.items[i];
        LLVMBasicBlockRef block = llvm.GetInstructionParent(at);
        if (at == llvm.GetFirstInstruction(block)) {
            llvm.PositionBuilderAtEnd(builder, block_for(copy, block));
            draft.value_count = in_entry;
        }
        if (llvm.IsAPHINode(at))
            draft_offer(phi_for(copy, at));
        else if (llvm.IsATerminatorInst(at))
            copy_terminator(copy, at);
        else
            copy_instruction(copy, at);
        in_entry = block == entry ? draft.value_count : in_entry;
    }
    return true;
}

/* Fills the empty draft. Returns the part that its parent came from, counting from 1, or 0. */
static unsigned generate_body(void)
{
    unsigned part = 0;
    unsigned other_part;
    LLVMValueRef parent = request.has_own_calls || percent(60) ? random_parent(&part) : NULL;
    if (parent && !request.has_own_calls && percent(55) && copy_whole(parent))
        return part;
    generate(parent ? below(2) : 1 + below(percent(70) ? 3 : 7));
    if (parent) {
        copy_run(parent);
        parent = percent(30) ? random_parent(&other_part) : NULL;
        if (parent)
            copy_run(parent);
        generate(below(2));
    }
    draft_return(draft.value_count && percent(85) ? draft.values[draft.value_count - 1] : NULL);
    return part;
}

/* --- Cutting functions out of the module --- */

static bool is_small_and_portable(LLVMValueRef function)
{
    values_t instructions = instructions_in(function, SMALL_MAX + 1);
    for (unsigned i = 0; i < instructions.count; i++) {
        LLVMValueRef at = instructions.items[i];
        if ((intrinsic_of(at) && intrinsic_is_of_target(intrinsic_of(at))) ||
            (llvm.IsACallInst(at) && llvm.IsAInlineAsm(llvm.GetCalledValue(at))))
            return false;
    }
    return instructions.count > 1 && instructions.count <= SMALL_MAX;
}

/* Puts a declaration in its place, as the C API cannot delete a body. */
static void declare(LLVMValueRef function)
{
    if (llvm.GetFirstUse(function)) {
        LLVMValueRef declaration =
            llvm.AddFunction(grown, "callee", llvm.GlobalGetValueType(function));
        if (llvm.TypeOf(declaration) != llvm.TypeOf(function))
            return;
        llvm.SetFunctionCallConv(declaration, llvm.GetFunctionCallConv(function));
        llvm.ReplaceAllUsesWith(function, declaration);
    }
    llvm.DeleteFunction(function);
}

/* A constant expression outlives the code that used it, and is no use by itself. */
static bool is_used(LLVMValueRef constant) // NOLINT(misc-no-recursion)
{
    for (LLVMUseRef use = llvm.GetFirstUse(constant); use; use = llvm.GetNextUse(use)) {
        LLVMValueRef user = llvm.GetUser(use);
        if (!llvm.IsConstant(user) || llvm.IsAGlobalValue(user) || is_used(user))
            return true;
    }
    return false;
}

/* Deletes the declarations and variables that nothing uses. */
static void delete_unused(void)
{
    for (LLVMValueRef at = llvm.GetFirstGlobal(grown), next; at; at = next) {
        next = llvm.GetNextGlobal(at);
        if (is_used(at))
            continue;
        llvm.ReplaceAllUsesWith(at, llvm.GetPoison(llvm.TypeOf(at)));
        llvm.DeleteGlobal(at);
    }
    for (LLVMValueRef at = llvm.GetFirstFunction(grown), next; at; at = next) {
        next = llvm.GetNextFunction(at);
        if (!llvm.GetFirstBasicBlock(at) && !llvm.GetFirstUse(at))
            llvm.DeleteFunction(at);
    }
}

/* Leaves up to COUNT small functions that suit any target, with what they need. */
static void cut_small_functions(unsigned count)
{
    llvm.StripModuleDebugInfo(grown);
    llvm.SetModuleInlineAsm2(grown, "", 0);
    values_t functions = definitions_in(grown);
    for (unsigned kept = 0; functions.count;) {
        LLVMValueRef *chosen = &functions.items[below(functions.count)];
        if (kept < count && is_small_and_portable(*chosen)) {
            char name[sizeof "g4294967295_1"];
            llvm.SetValueName2(*chosen, name, (size_t)snprintf(name, sizeof name, "g%u_1", kept++));
            llvm.SetLinkage(*chosen, vocabulary.external_linkage);
            llvm.SetComdat(*chosen, NULL);
        } else {
            declare(*chosen);
        }
        *chosen = functions.items[--functions.count];
    }
    delete_unused();
}

/* Leaves only the function NAME, with what it needs. */
static void cut_function(const char *name)
{
    LLVMValueRef wanted = llvm.GetNamedFunction(grown, name);
    values_t functions = definitions_in(grown);
    for (unsigned i = 0; i < functions.count; i++) {
        if (functions.items[i] != wanted)
            declare(functions.items[i]);
    }
    delete_unused();
    if (wanted)
        llvm.SetValueName2(wanted, "f", 1);
}

/* --- The request --- */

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
        grown = valid_part(parts[0]);
        cut_small_functions(request.count);
        break;
    case CG_GROW_ISOLATE:
        grown = valid_part(parts[0]);
        cut_function(parts[1].text);
        break;
    default:
        operations_init();
        load_parents(parts);
        for (unsigned i = 0; i < request.count; i++) {
            draft_begin();
            finish(i, generate_body());
        }
    }
    delete_unused();
    if (llvm.VerifyModule(grown, LLVMReturnStatusAction, NULL))
        exit(1);
    const char *text = llvm.PrintModuleToString(grown);
    job.output = (string_ref_t){text, strlen(text)};
}
