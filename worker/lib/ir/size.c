/* size.c - estimates how much code a function expands to. */
#include "worker/lib/ir/index.h"

/* Each element of a vector, and each word of a wide integer, may become an instruction. */
enum {
    BYTES_PER_ELEMENT = 40,
    BITS_PER_WORD = 8
};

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
            size += elements * BYTES_PER_ELEMENT;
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
