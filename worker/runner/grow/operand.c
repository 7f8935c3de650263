#include "worker/runner/grow/operand.h"

/* Recent values are likelier, so that operations form chains. */
static LLVMValueRef recent_value(void)
{
    unsigned back = percent(65) ? 0 : below(draft.value_count);
    return draft.value_count ? draft.values[draft.value_count - 1 - back] : NULL;
}

LLVMTypeRef draft_type(void)
{
    LLVMValueRef recent = recent_value();
    LLVMTypeRef type = recent ? llvm.TypeOf(recent) : NULL;
    if (!type || class_of(type) == CLASS_OTHER || percent(5))
        return sensible(random_element(CLASS_OTHER, false), random_shape());
    if (percent(class_of(type) == CLASS_POINTER ? 30 : 75))
        return type;
    if (percent(70))
        return sensible(random_element(CLASS_OTHER, false), shape_of(type));
    return sensible(element_of(type), random_shape());
}

static LLVMValueRef earlier_value(LLVMTypeRef type)
{
    unsigned first = below(draft.input_count);
    for (unsigned i = draft.value_count; i-- > 0;) {
        if (llvm.TypeOf(draft.values[i]) == type &&
            percent(llvm.GetFirstUse(draft.values[i]) ? 35 : 90))
            return draft.values[i];
    }
    for (unsigned i = first; i < draft.input_count; i++) {
        if (llvm.TypeOf(draft.inputs[i]) == type && percent(25))
            return draft.inputs[i];
    }
    return NULL;
}

LLVMValueRef draft_variable(LLVMTypeRef type)
{
    LLVMValueRef value = earlier_value(type);
    if (value)
        return value;
    value = recent_value();
    if (value && !llvm.GetFirstUse(value) && percent(50))
        return convert(value, type);
    bool holds_address = type == integer_type(32) || type == integer_type(64);
    if (percent(type == pointer_type() ? 35 : holds_address ? 15 : 1))
        return convert(draft_address(), type);
    if (class_of(type) != CLASS_OTHER && percent(15))
        return llvm.BuildLoad2(builder, type,
                               percent(30) ? draft_address() : draft_input(pointer_type()), "");
    return draft_input(type);
}

LLVMValueRef draft_value(LLVMTypeRef type)
{
    return class_of(type) < CLASS_POINTER && percent(35) ? boundary_constant(type)
                                                         : draft_variable(type);
}

void draft_return(LLVMValueRef value)
{
    if (!draft.return_type)
        draft.return_type = value ? llvm.TypeOf(value) : llvm.VoidTypeInContext(context);
    if (kind_of(draft.return_type) == KIND_VOID)
        llvm.BuildRetVoid(builder);
    else
        llvm.BuildRet(builder,
                      value ? convert(value, draft.return_type) : draft_value(draft.return_type));
}
