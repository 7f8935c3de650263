#include "worker/runner/grow/flow.h"

enum {
    ARMS_MAX = 6
};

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

void generate(unsigned count)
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
