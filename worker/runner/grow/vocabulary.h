/* vocabulary.h - the numbers by which the library at hand knows opcodes, types, predicates and the
 * like. Releases add and retire them, so they are learnt by having it parse samples, and are not
 * taken from the headers that the runner was built with. */
#pragma once

#include "worker/runner/llvm.h"

#define COUNT_OF(array) (unsigned)(sizeof(array) / sizeof((array)[0]))

extern LLVMContextRef context;
extern LLVMModuleRef grown;

LLVMBuilderRef new_builder(void);

/* X(opcode, sample) */
// clang-format off
#define OPCODES_WITH_SAMPLES(X) \
    X(OP_ADD, "add i8 %i, %i") X(OP_SUB, "sub i8 %i, %i") X(OP_MUL, "mul i8 %i, %i") \
    X(OP_UDIV, "udiv i8 %i, %i") X(OP_SDIV, "sdiv i8 %i, %i") X(OP_UREM, "urem i8 %i, %i") \
    X(OP_SREM, "srem i8 %i, %i") X(OP_SHL, "shl i8 %i, %i") X(OP_LSHR, "lshr i8 %i, %i") \
    X(OP_ASHR, "ashr i8 %i, %i") X(OP_AND, "and i8 %i, %i") X(OP_OR, "or i8 %i, %i") \
    X(OP_XOR, "xor i8 %i, %i") X(OP_FNEG, "fneg float %f") X(OP_FADD, "fadd float %f, %f") \
    X(OP_FSUB, "fsub float %f, %f") X(OP_FMUL, "fmul float %f, %f") \
    X(OP_FDIV, "fdiv float %f, %f") X(OP_FREM, "frem float %f, %f") \
    X(OP_ICMP, "icmp eq i8 %i, %i") X(OP_FCMP, "fcmp oeq float %f, %f") \
    X(OP_SELECT, "select i1 %c, i8 %i, i8 %i") X(OP_TRUNC, "trunc i8 %i to i1") \
    X(OP_ZEXT, "zext i1 %c to i8") X(OP_SEXT, "sext i1 %c to i8") \
    X(OP_FPTOUI, "fptoui float %f to i8") X(OP_FPTOSI, "fptosi float %f to i8") \
    X(OP_UITOFP, "uitofp i8 %i to float") X(OP_SITOFP, "sitofp i8 %i to float") \
    X(OP_FPTRUNC, "fptrunc float %f to half") X(OP_FPEXT, "fpext float %f to double") \
    X(OP_PTRTOINT, "ptrtoint ptr %p to i8") X(OP_INTTOPTR, "inttoptr i8 %i to ptr") \
    X(OP_BITCAST, "bitcast float %f to i32") X(OP_FREEZE, "freeze i8 %i") \
    X(OP_EXTRACTELEMENT, "extractelement <2 x i8> %v, i8 0") \
    X(OP_INSERTELEMENT, "insertelement <2 x i8> %v, i8 %i, i8 0") \
    X(OP_SHUFFLEVECTOR, "shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> zeroinitializer") \
    X(OP_EXTRACTVALUE, "extractvalue {i8} %s, 0") \
    X(OP_INSERTVALUE, "insertvalue {i8} %s, i8 %i, 0") X(OP_CALL, "call void %p()") \
    X(OP_LOAD, "load i8, ptr %p") X(OP_STORE, "store i8 %i, ptr %p") X(OP_ALLOCA, "alloca i8") \
    X(OP_GEP, "getelementptr i8, ptr %p, i8 %i") \
    X(OP_ATOMICRMW, "atomicrmw add ptr %p, i8 %i seq_cst") \
    X(OP_CMPXCHG, "cmpxchg ptr %p, i8 %i, i8 %i seq_cst seq_cst") X(OP_FENCE, "fence seq_cst") \
    X(OP_VA_ARG, "va_arg ptr %p, i8") X(OP_RET, "ret void") X(OP_BR, "br label %l") \
    X(OP_COND_BR, "br i1 %c, label %l, label %l") X(OP_SWITCH, "switch i8 %i, label %l []") \
    X(OP_UNREACHABLE, "unreachable")
// clang-format on

#define OPCODE_NAME(opcode, sample) opcode,
typedef enum {
    OP_OTHER,
    OPCODES_WITH_SAMPLES(OPCODE_NAME) OPCODES
} opcode_t;

typedef enum {
    KIND_OTHER,
    KIND_VOID,
    KIND_METADATA,
    KIND_INTEGER,
    KIND_POINTER,
    KIND_HALF,
    KIND_BFLOAT,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_X86_FP80,
    KIND_FP128,
    KIND_PPC_FP128,
    KIND_VECTOR,
    KIND_SCALABLE_VECTOR,
    KIND_ARRAY,
    KIND_STRUCT,
    KINDS
} kind_t;

typedef struct {
    unsigned values[20], count;
} choices_t;

extern struct vocabulary {
    LLVMOpcode opcodes[OPCODES];
    choices_t integer_predicates, float_predicates;
    choices_t integer_updates, float_updates; /* of atomicrmw */
    choices_t rare_conventions;
    unsigned not_equal, c_convention, external_linkage;
    unsigned not_atomic, monotonic, acquire, release, acquire_release, sequential;
} vocabulary;

/* Call for each request, once there is a context. */
void vocabulary_learn(void);

opcode_t opcode_of(LLVMValueRef instruction);
kind_t kind_of(LLVMTypeRef type);

/* NULL if LLVM cannot read PART. */
LLVMModuleRef parse_part(string_ref_t part);

/* The instruction TEXT, which may use the values of the samples above; or NULL likewise. */
LLVMValueRef parse_instruction(const char *text);
