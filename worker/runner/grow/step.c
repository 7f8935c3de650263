#include "worker/runner/grow/step.h"

LLVMValueRef copy_find(const copy_t *copy, LLVMValueRef original)
{
    for (unsigned i = copy->pair_count; i-- > 0;) {
        if (copy->pairs[i].original == original)
            return copy->pairs[i].copy;
    }
    return NULL;
}

void copy_remember(copy_t *copy, LLVMValueRef original, LLVMValueRef value)
{
    if (copy->pair_count < DRAFT_VALUES_MAX) {
        copy->pairs[copy->pair_count].original = original;
        copy->pairs[copy->pair_count++].copy = value;
    }
}

LLVMValueRef copy_value(copy_t *copy, LLVMValueRef original, LLVMTypeRef type)
{
    LLVMValueRef value =
        llvm.IsConstant(original) ? constant_like(original, type) : copy_find(copy, original);
    if (value)
        return convert(value, type);
    /* What comes from outside the copied code is an argument, or the result of other code. That
     * code may not dominate the next use, so only an argument is remembered. */
    if (llvm.IsConstant(original) || (draft.value_count && !copy->pair_count))
        return draft_variable(type);
    value = draft_input(type);
    copy_remember(copy, original, value);
    return value;
}

bool step_follows(const step_t *step)
{
    return step->model && opcode_of(step->model) == step->opcode && !percent(step->copy->drift);
}

LLVMValueRef step_original(const step_t *step, unsigned index)
{
    if (!step->model)
        return NULL;
    unsigned count = llvm.IsACallInst(step->model) ? llvm.GetNumArgOperands(step->model)
                                                   : (unsigned)llvm.GetNumOperands(step->model);
    LLVMValueRef original = index < count ? llvm.GetOperand(step->model, index) : NULL;
    return original && retype(&step->copy->retyping, llvm.TypeOf(original)) ? original : NULL;
}

LLVMTypeRef step_operand_type(const step_t *step, unsigned index)
{
    LLVMValueRef original = step_original(step, index);
    LLVMTypeRef type = original ? retype(&step->copy->retyping, llvm.TypeOf(original)) : NULL;
    return type && class_of(type) != CLASS_OTHER ? type : draft_type();
}

LLVMValueRef step_operand(const step_t *step, unsigned index, LLVMTypeRef type)
{
    LLVMValueRef original = step_original(step, index);
    if (original && !percent(step->copy->drift))
        return copy_value(step->copy, original, type);
    if (original && llvm.IsConstant(original) && class_of(type) < CLASS_POINTER)
        return boundary_constant(type);
    /* An operation on constants alone is folded before it reaches the module. */
    return index || percent(10) ? draft_value(type) : draft_variable(type);
}
