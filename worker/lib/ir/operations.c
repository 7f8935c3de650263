#include "worker/lib/ir/operations.h"

#include "proto/base/pattern.h"
#include "worker/lib/ir/index.h"
#include "worker/lib/ir/portability.h"

enum {
    /* Each element of a vector, and each word of a wide integer, may become an instruction. Few
     * passes are linear in their number, so in a short vector each costs less. */
    BYTES_PER_ELEMENT = 40,
    LONG_VECTOR = 640,
    BITS_PER_WORD = 8,
};

/* The operations left in a reduced module are part of the id of a bug that was split by cause. */
static const char common[] =
    "fneg add fadd sub fsub mul fmul udiv sdiv fdiv urem srem shl lshr ashr and or xor "
    "shufflevector trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr "
    "inttoptr addrspacecast icmp fcmp select bitinsert bitextract";
static const char rare[] =
    "frem atomicrmw cmpxchg fence va_arg indirectbr callbr invoke resume "
    "landingpad catchswitch catchpad catchret cleanuppad cleanupret musttail";
static const char hints[] =
    "llvm.dbg.* llvm.lifetime.* llvm.invariant.* llvm.assume llvm.expect* llvm.donothing "
    "llvm.sideeffect llvm.pseudoprobe llvm.experimental.noalias.*";

/* "llvm.maximum" for "llvm.maximum.f32". */
static char *without_types(cg_span_t intrinsic)
{
    static cg_rewrite_t types = {
        CG_PATTERN("\\.((nx)?v\\d+|a\\d+)*([ifb]\\d+|bf16|ppcf128|p\\d+.*|sl?_.*|f_.*)(\\..*)?$"),
        ""};
    g_autofree char *name = cg_span_dup(intrinsic);
    return cg_rewrite(&types, 1, name);
}

static void add_instruction(GHashTable *found, cg_span_t line, cg_operation_kind_t kinds)
{
    cg_token_t token = cg_lex(&line);
    if (token.kind == '%' && cg_lex(&line).kind == '=')
        token = cg_lex(&line);
    if (token.kind != CG_TOKEN_WORD)
        return;
    if (((kinds & CG_OPERATION_RARE) && cg_span_in(token.text, rare)) ||
        ((kinds & CG_OPERATION_COMMON) && cg_span_in(token.text, common)))
        g_hash_table_add(found, cg_span_dup(token.text));
    if (!cg_span_in(token.text, "call tail musttail invoke callbr"))
        return;
    cg_span_t callee = cg_span_bare(cg_lex_to(&line, '@').text);
    if (cg_span_starts(callee, "llvm.") &&
        (kinds & (cg_span_in(callee, hints) ? CG_OPERATION_HINT : CG_OPERATION_RARE)))
        g_hash_table_add(found, without_types(callee));
}

char **cg_operations(cg_span_t code, cg_operation_kind_t kinds)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (code.start < code.end)
        add_instruction(found, cg_lex_line(&code), kinds);
    guint count = 0;
    char **names = (char **)g_hash_table_get_keys_as_array(found, &count);
    g_hash_table_steal_all(found);
    qsort(names, count, sizeof *names, cg_compare_strings);
    return names;
}

char *cg_ir_rare_operations(const cg_ir_t *ir, const char *function)
{
    g_auto(GStrv) names =
        cg_operations(*function ? cg_ir_code(ir, function) : cg_span_of(""), CG_OPERATION_RARE);
    return g_strjoinv(" ", names);
}

gboolean cg_uses_extensions(cg_span_t code, const char *triple)
{
    const cg_backend_t *own = cg_backend(triple);
    for (cg_token_t token; (token = cg_lex(&code)).kind;) {
        if (cg_span_is(token.text, "declare"))
            cg_lex_line(&code);
        else if (cg_construct_is_extension(
                     token.kind == '@' ? cg_construct_of_symbol(cg_span_bare(token.text), own)
                                       : cg_construct_of_word(token.text)))
            return TRUE;
    }
    return FALSE;
}

gboolean cg_calls_constant(cg_span_t code)
{
    for (cg_token_t token; (token = cg_lex(&code)).kind;) {
        if (cg_span_starts(code, "(") && cg_span_in(token.text, "null undef poison"))
            return TRUE;
    }
    return FALSE;
}

#define UNDEFINED "(?:undef|poison)\\b"

void cg_add_undefined_behaviour(const char *code, GPtrArray *kinds)
{
    static struct {
        const char *kind;
        cg_pattern_t pattern;
    } rules[] = {
        {"branch on an undefined value", CG_PATTERN("(?m)^ +(?:br|switch) i\\d+ " UNDEFINED)},
        {"unreachable is reached", CG_PATTERN("(?m)^ +unreachable\\b")},
        {"false assumption", CG_PATTERN("@llvm\\.assume\\(i1 (?:false|" UNDEFINED ")")},
        {"atomic or intrinsic without an address",
         CG_PATTERN(
             "(?:= atomicrmw |= cmpxchg |@llvm\\.[\\w.]*(?:load|store|gather|scatter)).*?"
             "\\bptr(?: addrspace\\(\\d+\\))?>?(?: align \\d+)? (?:null|zeroinitializer|" UNDEFINED
             ")")},
        {"intrinsic divides by zero", CG_PATTERN("@llvm\\.[\\w.]*\\b[su](?:div|rem)\\b[^,\\n]*,[^,"
                                                 "\\n]* (?:0\\b|zeroinitializer|" UNDEFINED ")")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        if (cg_pattern_matches(&rules[i].pattern, code))
            g_ptr_array_add(kinds, (char *)rules[i].kind);
    }
}

guint cg_count_instructions(cg_span_t code)
{
    guint count = 0;
    while (code.start < code.end)
        count += cg_span_starts(cg_lex_line(&code), "  ");
    return count;
}

/* Counts the elements of "<N x" and "[N x", nested ones multiplied, and the words of "iN". */
static double expanded_size(cg_span_t text)
{
    double size = (double)cg_span_length(text);
    double elements = 1;
    char previous = 0;
    for (cg_token_t token; (token = cg_lex(&text)).kind; previous = token.kind) {
        const char *digits = token.text.start + cg_is_integer_type(token.text);
        gboolean is_count = (previous == '<' || previous == '[') && cg_span_starts(text, " x ");
        if (digits == token.text.end || !g_ascii_isdigit(*digits) ||
            (digits == token.text.start && !is_count))
            continue;
        elements *= MAX(g_ascii_strtod(digits, NULL) / (is_count ? 1 : BITS_PER_WORD), 1);
        if (!cg_span_starts(text, " x <") && !cg_span_starts(text, " x [")) {
            size += elements * BYTES_PER_ELEMENT * MIN(elements / LONG_VECTOR, 1);
            elements = 1;
        }
    }
    return size;
}

double cg_ir_expanded_size(const cg_ir_t *ir, const char *function)
{
    const cg_entity_t *entity = *function ? cg_ir_function(ir, function) : NULL;
    if (!entity)
        return expanded_size(ir->text);
    double size = expanded_size(entity->text);
    for (guint i = entity->uses.first; i < entity->uses.end; i++) {
        const cg_entity_t *used = ir->uses->pdata[i];
        size += used->kind == CG_ENTITY_TYPE ? expanded_size(used->text) : 0;
    }
    return size;
}
