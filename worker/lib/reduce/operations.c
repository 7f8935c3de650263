#include "worker/lib/reduce/operations.h"

#include "worker/lib/crash/backend_names.h"
#include "worker/lib/ir/lexer.h"

static const char plumbing[] =
    "ret br switch unreachable phi alloca load store call tail getelementptr bitcast freeze "
    "insertelement extractelement insertvalue extractvalue";
static const char common[] =
    "fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem shl lshr ashr and or xor "
    "shufflevector trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr "
    "inttoptr addrspacecast icmp fcmp select";
static const char rare[] =
    "frem atomicrmw cmpxchg fence va_arg indirectbr callbr invoke resume "
    "landingpad catchswitch catchpad catchret cleanuppad cleanupret musttail";

static cg_operation_kind_t kind_of(cg_span_t opcode)
{
    if (cg_span_in(opcode, plumbing))
        return CG_OPERATION_PLUMBING;
    if (cg_span_in(opcode, common))
        return CG_OPERATION_COMMON;
    return cg_span_in(opcode, rare) ? CG_OPERATION_RARE : 0;
}

static void add_instruction(GHashTable *found, cg_span_t line, cg_operation_kind_t kinds)
{
    cg_token_t token = cg_lex(&line);
    if (token.kind == '%' && cg_lex(&line).kind == '=')
        token = cg_lex(&line);
    cg_operation_kind_t kind = token.kind == CG_TOKEN_WORD ? kind_of(token.text) : 0;
    if (kind & kinds)
        g_hash_table_add(found, cg_span_dup(token.text));
    for (; kind && (kinds & CG_OPERATION_RARE) && token.kind; token = cg_lex(&line)) {
        if (cg_span_starts(token.text, "@llvm."))
            g_hash_table_add(found, cg_span_without_types(token.text));
    }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **cg_operations(const char *module, cg_operation_kind_t kinds)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;)
        add_instruction(found, cg_lex_line(&rest), kinds);
    guint count = 0;
    char **names = (char **)g_hash_table_get_keys_as_array(found, &count);
    g_hash_table_steal_all(found);
    qsort(names, count, sizeof *names, compare_names);
    return names;
}

gboolean cg_uses_extensions(const char *module)
{
    g_auto(GStrv) operations = cg_operations(module, CG_OPERATION_RARE);
    for (char **name = operations; *name; name++) {
        if (cg_backend_of_intrinsic(*name))
            return TRUE;
    }
    return strstr(module, "<vscale x ") != NULL;
}
