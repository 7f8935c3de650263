#include "worker/runner/grow/generate.h"

#include <stdlib.h>

#include "worker/runner/grow/parents.h"

enum {
    ARMS_MAX = 6,
    WHOLE_MAX = 40, /* instructions */
    LISTED_MAX = 512,
    RUN_MAX = 10,
};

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

typedef struct {
    LLVMValueRef instructions[LISTED_MAX];
    unsigned count;
} listing_t;

static listing_t *list(LLVMValueRef function)
{
    listing_t *listing = calloc(1, sizeof *listing);
    for (LLVMBasicBlockRef block = llvm.GetFirstBasicBlock(function); block;
         block = llvm.GetNextBasicBlock(block)) {
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at && listing->count < LISTED_MAX;
             at = llvm.GetNextInstruction(at))
            listing->instructions[listing->count++] = at;
    }
    return listing;
}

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
    listing_t *listing = list(function);
    unsigned count = 1 + below(RUN_MAX);
    count = count < listing->count ? count : listing->count;
    LLVMValueRef *run = listing->instructions + below(listing->count - count + 1);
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

static bool is_copied_whole(const listing_t *listing)
{
    for (unsigned i = 0; i < listing->count; i++) {
        LLVMValueRef at = listing->instructions[i];
        if (llvm.IsATerminatorInst(at) && opcode_of(at) == OP_OTHER)
            return false;
    }
    return listing->count <= WHOLE_MAX;
}

/* Fills the empty draft with all of FUNCTION. False, with nothing done, if it is too large or its
 * control flow is of a kind that is not copied. */
static bool copy_whole(LLVMValueRef function)
{
    listing_t *listing = list(function);
    if (!is_copied_whole(listing))
        return false;
    copy_t *copy = new_copy(listing->instructions, listing->count);
    LLVMBasicBlockRef entry = llvm.GetFirstBasicBlock(function);
    copy_remember(copy, llvm.BasicBlockAsValue(entry),
                  llvm.BasicBlockAsValue(llvm.GetInsertBlock(builder)));
    unsigned in_entry = 0;
    for (unsigned i = 0; i < listing->count; i++) {
        LLVMValueRef at = listing->instructions[i];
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

unsigned generate_body(void)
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
