/* memory.c - loads, stores, atomics and addresses. */
#include "worker/runner/grow/operations.h"

enum {
    ATOMIC_BITS_MAX = 128
};

static LLVMValueRef address(const step_t *step, unsigned index)
{
    bool has_one = step->model && opcode_of(step->model) == step->opcode;
    return has_one ? step_operand(step, index, pointer_type()) : draft_variable(pointer_type());
}

/* Atomics take scalars of whole bytes, in powers of two. */
static LLVMTypeRef atomic_type(LLVMTypeRef type)
{
    unsigned bits = bits_of(type);
    bool fits = class_of(type) == CLASS_POINTER ||
                (bits >= 8 && bits <= ATOMIC_BITS_MAX && !(bits & (bits - 1)));
    return fits ? element_of(type) : random_element(CLASS_INTEGER, true);
}

static LLVMAtomicOrdering random_ordering(bool acquires, bool releases)
{
    const LLVMAtomicOrdering orderings[] = {vocabulary.monotonic, vocabulary.sequential,
                                            acquires ? vocabulary.acquire : vocabulary.release,
                                            releases ? vocabulary.release : vocabulary.acquire,
                                            vocabulary.acquire_release};
    return orderings[below(COUNT_OF(orderings) - !(acquires && releases))];
}

static LLVMValueRef build_access(const step_t *step)
{
    bool is_load = step->opcode == OP_LOAD;
    bool follows = step_follows(step);
    bool is_atomic = follows ? llvm.GetOrdering(step->model) != vocabulary.not_atomic : percent(20);
    LLVMTypeRef type = is_load ? step->type : step_operand_type(step, 0);
    type = is_atomic ? atomic_type(type) : type;
    LLVMValueRef pointer = address(step, !is_load);
    LLVMValueRef access = is_load ? llvm.BuildLoad2(builder, type, pointer, "")
                                  : llvm.BuildStore(builder, step_operand(step, 0, type), pointer);
    llvm.SetVolatile(access, follows ? llvm.GetVolatile(step->model) : percent(10));
    if (is_atomic) {
        llvm.SetOrdering(access, random_ordering(is_load, !is_load));
        llvm.SetAlignment(access, bits_of(type) ? bits_of(type) / 8 : sizeof(uint64_t));
    } else if (follows || percent(50)) {
        llvm.SetAlignment(access, follows ? llvm.GetAlignment(step->model) : 1U << below(7));
    }
    return is_load ? access : NULL;
}

static LLVMValueRef build_read_modify_write(const step_t *step)
{
    /* Not on a pointer, which LLVM 15 prints in a form that it cannot read. */
    LLVMTypeRef type = atomic_type(
        class_of(step->type) == CLASS_FLOAT ? step->type : as_class(step->type, CLASS_INTEGER));
    unsigned operation = any_of(class_of(type) == CLASS_FLOAT ? &vocabulary.float_updates
                                                              : &vocabulary.integer_updates);
    LLVMValueRef pointer = address(step, 0);
    LLVMValueRef value = step_operand(step, 1, type);
    return llvm.BuildAtomicRMW(builder, operation, pointer, value, random_ordering(true, true),
                               percent(10));
}

static LLVMValueRef build_compare_exchange(const step_t *step)
{
    LLVMTypeRef type = atomic_type(as_class(step_operand_type(step, 1), CLASS_INTEGER));
    LLVMValueRef pointer = address(step, 0);
    LLVMValueRef expected = step_operand(step, 1, type);
    LLVMValueRef wanted = step_operand(step, 2, type);
    LLVMAtomicOrdering success = random_ordering(true, true);
    LLVMValueRef pair = llvm.BuildAtomicCmpXchg(builder, pointer, expected, wanted, success,
                                                random_ordering(true, false), false);
    llvm.SetWeak(pair, percent(30));
    return step->model ? pair : llvm.BuildExtractValue(builder, pair, below(2), "");
}

static LLVMValueRef build_offset(const step_t *step)
{
    unsigned last = step->model && llvm.GetNumOperands(step->model)
                        ? (unsigned)llvm.GetNumOperands(step->model) - 1
                        : 1;
    LLVMTypeRef type = step->model ? step_operand_type(step, last) : step->type;
    LLVMValueRef base = address(step, 0);
    LLVMValueRef index = step_operand(step, last, as_class(type, CLASS_INTEGER));
    return llvm.BuildGEP2(builder, random_element(CLASS_OTHER, false), base, &index, 1, "");
}

static LLVMValueRef build_allocation(const step_t *step)
{
    LLVMTypeRef type = step_follows(step)
                           ? retype(&step->copy->retyping, llvm.GetAllocatedType(step->model))
                           : NULL;
    if (type && class_of(type) != CLASS_OTHER)
        return llvm.BuildAlloca(builder, type, "");
    LLVMValueRef count = percent(25) ? draft_variable(random_element(CLASS_INTEGER, true))
                                     : small_constant(32, 1U << below(18));
    LLVMValueRef allocation =
        llvm.BuildArrayAlloca(builder, random_element(CLASS_OTHER, true), count, "");
    llvm.SetAlignment(allocation, 1U << below(9));
    return allocation;
}

LLVMValueRef build_memory_operation(const step_t *step)
{
    switch (step->opcode) {
    case OP_ATOMICRMW:
        return build_read_modify_write(step);
    case OP_CMPXCHG:
        return build_compare_exchange(step);
    case OP_GEP:
        return build_offset(step);
    case OP_ALLOCA:
        return build_allocation(step);
    case OP_VA_ARG:
        return llvm.BuildVAArg(builder, address(step, 0), random_element(CLASS_OTHER, true), "");
    case OP_FENCE:
        llvm.BuildFence(builder, percent(50) ? vocabulary.acquire_release : vocabulary.sequential,
                        percent(20), "");
        return NULL;
    default:
        return build_access(step);
    }
}
