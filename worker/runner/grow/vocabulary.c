#include "worker/runner/grow/vocabulary.h"

#include <stdio.h>

#include "worker/runner/guard.h"

enum {
    NUMBERS_MAX = 256,
    TEXT_BYTES = 256,
    /* Earlier parsers know operations for which their C API has no number. */
    FIRST_WITH_WRAPPING_UPDATES = 19
};

LLVMContextRef context;
LLVMModuleRef grown;
struct vocabulary vocabulary;

static opcode_t opcodes_by_number[NUMBERS_MAX];
static kind_t kinds_by_number[NUMBERS_MAX];

opcode_t opcode_of(LLVMValueRef instruction)
{
    return opcodes_by_number[llvm.GetInstructionOpcode(instruction) % NUMBERS_MAX];
}

kind_t kind_of(LLVMTypeRef type)
{
    return kinds_by_number[llvm.GetTypeKind(type) % NUMBERS_MAX];
}

LLVMModuleRef parse_part(string_ref_t part)
{
    LLVMMemoryBufferRef buffer =
        llvm.CreateMemoryBufferWithMemoryRange(part.text, part.size, "", 1);
    LLVMModuleRef module;
    char *message;
    return llvm.parse_ir(context, buffer, &module, &message) ? NULL : module;
}

LLVMValueRef parse_instruction(const char *text)
{
    char *function;
    int size = asprintf(&function,
                        "define void @f(i1 %%c, i8 %%i, float %%f, ptr %%p, <2 x i8> %%v, {i8} %%s)"
                        " {\n%s\nunreachable\nl:\nunreachable\n}",
                        text);
    LLVMModuleRef module = size > 0 ? parse_part((string_ref_t){function, (size_t)size}) : NULL;
    return module ? llvm.GetFirstInstruction(llvm.GetFirstBasicBlock(llvm.GetFirstFunction(module)))
                  : NULL;
}

static LLVMValueRef sample(const char *text)
{
    LLVMValueRef instruction = parse_instruction(text);
    if (!instruction)
        guard_decline("it no longer reads one of the basic instructions");
    return instruction;
}

/* What GET says of the instruction BEFORE WORD AFTER, for each of WORDS that LLVM knows. */
static choices_t learn(const char *before, const char *words, const char *after,
                       unsigned (*get)(LLVMValueRef))
{
    choices_t choices = {0};
    for (int size; (size = (int)strcspn(words, " ")); words += size + (words[size] == ' ')) {
        char text[TEXT_BYTES];
        snprintf(text, sizeof text, "%s %.*s %s", before, size, words, after);
        LLVMValueRef instruction = parse_instruction(text);
        if (instruction && choices.count < COUNT_OF(choices.values))
            choices.values[choices.count++] = get(instruction);
    }
    return choices;
}

static void learn_kinds(void)
{
    LLVMTypeRef byte = llvm.IntTypeInContext(context, 8);
    const LLVMTypeRef samples[KINDS] = {[KIND_VOID] = llvm.VoidTypeInContext(context),
                                        [KIND_METADATA] = llvm.MetadataTypeInContext(context),
                                        [KIND_INTEGER] = byte,
                                        [KIND_POINTER] = llvm.PointerTypeInContext(context, 0),
                                        [KIND_HALF] = llvm.HalfTypeInContext(context),
                                        [KIND_BFLOAT] = llvm.BFloatTypeInContext(context),
                                        [KIND_FLOAT] = llvm.FloatTypeInContext(context),
                                        [KIND_DOUBLE] = llvm.DoubleTypeInContext(context),
                                        [KIND_X86_FP80] = llvm.X86FP80TypeInContext(context),
                                        [KIND_FP128] = llvm.FP128TypeInContext(context),
                                        [KIND_PPC_FP128] = llvm.PPCFP128TypeInContext(context),
                                        [KIND_VECTOR] = llvm.VectorType(byte, 2),
                                        [KIND_SCALABLE_VECTOR] = llvm.ScalableVectorType(byte, 2),
                                        [KIND_ARRAY] = llvm.ArrayType(byte, 2),
                                        [KIND_STRUCT] =
                                            llvm.StructTypeInContext(context, &byte, 1, false)};
    for (kind_t kind = KIND_OTHER + 1; kind < KINDS; kind++)
        kinds_by_number[llvm.GetTypeKind(samples[kind]) % NUMBERS_MAX] = kind;
}

static void learn_opcodes(void)
{
#define OPCODE_SAMPLE(opcode, sample) [opcode] = (sample),
    static const char *const samples[OPCODES] = {OPCODES_WITH_SAMPLES(OPCODE_SAMPLE)};
    for (opcode_t opcode = OP_OTHER + 1; opcode < OPCODES; opcode++) {
        vocabulary.opcodes[opcode] = llvm.GetInstructionOpcode(sample(samples[opcode]));
        opcodes_by_number[vocabulary.opcodes[opcode] % NUMBERS_MAX] = opcode;
    }
}

static void learn_atomics(void)
{
    char updates[TEXT_BYTES];
    snprintf(updates, sizeof updates, "xchg add sub and nand or xor max min umax umin%s",
             llvm.major >= FIRST_WITH_WRAPPING_UPDATES ? " uinc_wrap udec_wrap usub_cond usub_sat"
                                                       : "");
    vocabulary.integer_updates =
        learn("atomicrmw", updates, "ptr %p, i8 %i seq_cst", llvm.GetAtomicRMWBinOp);
    vocabulary.float_updates = learn("atomicrmw", "xchg fadd fsub fmax fmin fmaximum fminimum",
                                     "ptr %p, float %f seq_cst", llvm.GetAtomicRMWBinOp);
    choices_t orderings = learn("atomicrmw add ptr %p, i8 %i",
                                "monotonic acquire release acq_rel seq_cst", "", llvm.GetOrdering);
    vocabulary.monotonic = orderings.values[0];
    vocabulary.acquire = orderings.values[1];
    vocabulary.release = orderings.values[2];
    vocabulary.acquire_release = orderings.values[3];
    vocabulary.sequential = orderings.values[4];
    vocabulary.not_atomic = llvm.GetOrdering(sample("load i8, ptr %p"));
}

void vocabulary_learn(void)
{
    static bool has_learnt;
    if (has_learnt)
        return;
    learn_kinds();
    learn_opcodes();
    learn_atomics();
    vocabulary.integer_predicates =
        learn("icmp", "ne eq ugt uge ult ule sgt sge slt sle", "i8 %i, %i", llvm.GetICmpPredicate);
    vocabulary.not_equal = vocabulary.integer_predicates.values[0];
    vocabulary.float_predicates =
        learn("fcmp", "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true",
              "float %f, %f", llvm.GetFCmpPredicate);
    vocabulary.rare_conventions =
        learn("call", "fastcc fastcc coldcc preserve_mostcc preserve_allcc swiftcc", "void %p()",
              llvm.GetInstructionCallConv);
    LLVMValueRef call = sample("call void %p()");
    vocabulary.c_convention = llvm.GetInstructionCallConv(call);
    vocabulary.external_linkage =
        llvm.GetLinkage(llvm.GetBasicBlockParent(llvm.GetInstructionParent(call)));
    has_learnt = true;
}

LLVMBuilderRef new_builder(void)
{
    return llvm.builder_for_module ? llvm.builder_for_module(grown)
                                   : llvm.builder_in_context(context);
}
