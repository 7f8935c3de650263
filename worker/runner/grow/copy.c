#include "worker/runner/grow/copy.h"

#include <stdlib.h>

enum {
    WHOLE_MAX = 40, /* instructions */
    LISTED_MAX = 512,
    RUN_MAX = 10
};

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
    copy->drift = (retypes ? below(30) : 30 + below(30)) / (count + 1);
    return copy;
}

static void copy_instruction(copy_t *copy, LLVMValueRef original)
{
    LLVMTypeRef type = retype(&copy->retyping, llvm.TypeOf(original));
    step_t step = {opcode_of(original), type, original, copy};
    if (!type || (class_of(type) == CLASS_OTHER && step.opcode != OP_CALL))
        step.type = draft_type();
    if (class_of(step.type) != CLASS_OTHER && percent(copy->drift))
        step.opcode = percent(60) ? related_opcode(step.opcode) : random_opcode();
    LLVMValueRef result = draft_offer(build_operation(&step));
    if (result && percent(copy->drift)) {
        unsigned before = draft.value_count;
        generate(1);
        result = draft.value_count > before ? draft.values[draft.value_count - 1] : result;
    }
    if (result && type)
        copy_remember(copy, original, result);
}

void copy_run(LLVMValueRef function)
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

bool copy_whole(LLVMValueRef function)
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
