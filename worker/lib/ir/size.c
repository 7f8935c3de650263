/* bulk.c - how much work a function stands for. */
#include "worker/lib/ir/index.h"

/* About the text of one instruction, which is what a vector's element or a wide integer's word
 * comes to. */
enum {
    BYTES_PER_ELEMENT = 40,
    BITS_PER_WORD = 8
};

/* Counts "<N x", "[N x", nested ones multiplied, and "iN". */
static double bulk_of(cg_span_t text)
{
    double bulk = (double)cg_span_length(text);
    double elements = 1;
    for (const char *at = text.start + 2; at < text.end; at++) {
        if (!g_ascii_isdigit(*at) || !strchr("<[i", at[-1]))
            continue;
        char *after;
        double number = (double)g_ascii_strtoull(at, &after, 10);
        if (at[-1] == 'i' && !g_ascii_isalnum(at[-2]) && !strchr("%@._", at[-2]))
            number /= BITS_PER_WORD;
        else if (strncmp(after, " x ", 3) != 0)
            continue;
        elements *= MAX(number, 1);
        if (at[-1] == 'i' || !strchr("<[", after[3])) {
            bulk += elements * BYTES_PER_ELEMENT;
            elements = 1;
        }
    }
    return bulk;
}

double cg_ir_expanded_size(const cg_ir_t *ir, const char *function)
{
    const cg_entity_t *entity = *function ? cg_ir_function(ir, function) : NULL;
    if (!entity)
        return bulk_of(ir->text);
    double bulk = bulk_of(entity->text);
    for (guint i = entity->uses.first; i < entity->uses.end; i++) {
        const cg_entity_t *used = ir->uses->pdata[i];
        bulk += used->kind == CG_ENTITY_TYPE ? bulk_of(used->text) : 0;
    }
    return bulk;
}
