#include "worker/runner/grow/parents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worker/runner/grow/intrinsics.h"

enum {
    SMALL_MAX = 60 /* instructions */
};

typedef struct {
    LLVMValueRef *items;
    unsigned count;
} values_t;

static values_t *parents; /* the functions of each part */
static values_t calls;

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

void parents_load(const string_ref_t *parts)
{
    parents = calloc(request.parts + 1, sizeof *parents);
    calls = (values_t){0};
    for (unsigned i = 0; i < request.parts; i++) {
        parents[i] = definitions_in(parse_part(parts[i]));
        for (unsigned k = 0; i + request.call_parts >= request.parts && k < parents[i].count; k++) {
            LLVMValueRef call =
                llvm.GetFirstInstruction(llvm.GetFirstBasicBlock(parents[i].items[k]));
            if (intrinsic_of(call) &&
                (request.has_own_calls || intrinsic_is_portable(intrinsic_of(call))))
                append(&calls, call);
        }
    }
}

LLVMValueRef random_parent(unsigned *part)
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

static size_t rarity_of(LLVMValueRef call)
{
    return intrinsic_name(intrinsic_of(call)).size + 4UL * llvm.GetNumArgOperands(call);
}

/* The intrinsics that most code uses have short names and few operands, and get more turns. */
LLVMValueRef random_intrinsic_call(void)
{
    LLVMValueRef chosen = NULL;
    for (unsigned looks = calls.count ? 1 + below(4) : 0; looks > 0; looks--) {
        LLVMValueRef call = calls.items[below(calls.count)];
        chosen = !chosen || rarity_of(call) < rarity_of(chosen) ? call : chosen;
    }
    return chosen;
}

static bool is_small_and_portable(LLVMValueRef function)
{
    unsigned count = 0;
    for (LLVMBasicBlockRef block = llvm.GetFirstBasicBlock(function); block;
         block = llvm.GetNextBasicBlock(block)) {
        for (LLVMValueRef at = llvm.GetFirstInstruction(block); at;
             at = llvm.GetNextInstruction(at)) {
            if (++count > SMALL_MAX ||
                (intrinsic_of(at) && intrinsic_is_of_target(intrinsic_of(at))) ||
                (llvm.IsACallInst(at) && llvm.IsAInlineAsm(llvm.GetCalledValue(at))))
                return false;
        }
    }
    return count > 1;
}

/* Puts a declaration in its place, as the C API cannot delete a body. */
static void declare(LLVMModuleRef module, LLVMValueRef function)
{
    if (llvm.GetFirstUse(function)) {
        LLVMValueRef declaration =
            llvm.AddFunction(module, "callee", llvm.GlobalGetValueType(function));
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

void delete_unused(LLVMModuleRef module)
{
    for (LLVMValueRef at = llvm.GetFirstGlobal(module), next; at; at = next) {
        next = llvm.GetNextGlobal(at);
        if (is_used(at))
            continue;
        llvm.ReplaceAllUsesWith(at, llvm.GetPoison(llvm.TypeOf(at)));
        llvm.DeleteGlobal(at);
    }
    for (LLVMValueRef at = llvm.GetFirstFunction(module), next; at; at = next) {
        next = llvm.GetNextFunction(at);
        if (!llvm.GetFirstBasicBlock(at) && !llvm.GetFirstUse(at))
            llvm.DeleteFunction(at);
    }
}

void cut_small_functions(LLVMModuleRef module, unsigned count)
{
    llvm.StripModuleDebugInfo(module);
    llvm.SetModuleInlineAsm2(module, "", 0);
    values_t functions = definitions_in(module);
    for (unsigned kept = 0; functions.count;) {
        LLVMValueRef *chosen = &functions.items[below(functions.count)];
        if (kept < count && is_small_and_portable(*chosen)) {
            char name[sizeof "g4294967295_1"];
            llvm.SetValueName2(*chosen, name, (size_t)snprintf(name, sizeof name, "g%u_1", kept++));
            llvm.SetLinkage(*chosen, vocabulary.external_linkage);
            llvm.SetComdat(*chosen, NULL);
        } else {
            declare(module, *chosen);
        }
        *chosen = functions.items[--functions.count];
    }
    delete_unused(module);
}

void cut_function(LLVMModuleRef module, const char *name)
{
    LLVMValueRef wanted = llvm.GetNamedFunction(module, name);
    values_t functions = definitions_in(module);
    for (unsigned i = 0; i < functions.count; i++) {
        if (functions.items[i] != wanted)
            declare(module, functions.items[i]);
    }
    delete_unused(module);
    if (wanted)
        llvm.SetValueName2(wanted, "f", 1);
}
