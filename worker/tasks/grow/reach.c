#include "worker/tasks/grow/reach.h"

/* Keeping costs a parse of the batch. What is passed over is soon reached again. */
enum {
    KEPT_FROM_ONE_COMPILE = 2,
    KEPT_BYTES_MAX = 1200
};

static gboolean is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '%' || c == '$';
}

static cg_span_t word_at(const char *start, const char *end)
{
    cg_span_t word = {start, start};
    while (word.end < end && is_in_word(*word.end))
        word.end++;
    return word;
}

/* What is left of an operand without its register, number or label: such as a vector's arrangement,
 * a condition or a library function. */
static cg_span_t essence_of(cg_span_t word)
{
    const char *digit = word.start;
    while (digit < word.end && !g_ascii_isdigit(*digit))
        digit++;
    if (*word.start == '%')
        return (cg_span_t){word.start,
                           word.start + (cg_span_length(word) > 2 && word.start[2] == 'm' ? 2 : 1)};
    if (!g_ascii_islower(*word.start) && *word.start != '_')
        return (cg_span_t){word.start, word.start};
    if (cg_span_in(word, "global* callee* _global* _callee*"))
        return (cg_span_t){word.start, word.start};
    if (digit == word.end || digit - word.start > 2)
        return word;
    const char *dot = memchr(digit, '.', (size_t)(word.end - digit));
    return (cg_span_t){dot ? dot : word.end, word.end};
}

/* A hash of the mnemonic, the punctuation and the essence of the operands. */
static guint32 form_of(cg_span_t line)
{
    guint32 hash = 0;
    gboolean is_mnemonic = !memchr(line.start, '=', cg_span_length(line));
    for (const char *at = line.start; at < line.end;) {
        cg_span_t word = word_at(at, line.end);
        cg_span_t kept = {at, at + (strchr("[](){}!", *at) != NULL)};
        if (cg_span_length(word))
            kept = is_mnemonic ? word : essence_of(word);
        else if (!is_mnemonic && (*at == ';' || cg_span_in((cg_span_t){at, line.end}, "//*") ||
                                  (at + 1 < line.end && at[1] == ' ' && strchr("#@", *at))))
            break;
        for (const char *c = kept.start; c < kept.end; c++)
            hash = (hash ^ (guchar)*c) * 0x01000193;
        is_mnemonic &= !cg_span_length(word);
        at = MAX(word.end, at + 1);
    }
    return (hash ^ hash >> 16) % CG_REACH_BITS;
}

/* Every backend names a function in a label or a directive before its code. */
static guint member_named_in(const cg_batch_t *batch, cg_span_t line)
{
    for (const char *at = line.start; at + 1 < line.end; at++) {
        if (*at == 'g' && g_ascii_isdigit(at[1]))
            return cg_batch_find(batch, word_at(at, line.end));
    }
    return G_MAXUINT;
}

static gboolean keep(cg_grower_t *grower, const cg_batch_t *batch, guint place, GArray *forms,
                     GError **error)
{
    g_autoptr(GBytes) text = NULL;
    if (!cg_batch_isolate(grower, batch, place, &text, error))
        return FALSE;
    if (text) {
        cg_proposal_t offspring = {cg_span_dup(cg_span_of_bytes(text)),
                                   cg_batch_member(batch, place)->parent, g_array_ref(forms),
                                   .bug = ""};
        g_array_append_val(grower->harvest->proposals, offspring);
    }
    return TRUE;
}

gboolean cg_keep_reaching(cg_grower_t *grower, const cg_batch_t *batch, GBytes *assembly,
                          GError **error)
{
    cg_span_t rest = cg_span_of_bytes(assembly);
    g_autoptr(GArray) forms = NULL; /* the new ones of MEMBER, if it may be kept */
    guint member = G_MAXUINT;
    for (guint kept = 0; kept < KEPT_FROM_ONE_COMPILE;) {
        const char *end = memchr(rest.start, '\n', cg_span_length(rest));
        cg_span_t line = {rest.start, end ? end : rest.start};
        guint named = member_named_in(batch, line);
        if (!end || (named != G_MAXUINT && named != member)) {
            if (forms && forms->len && ++kept && !keep(grower, batch, member, forms, error))
                return FALSE;
            if (!end)
                break;
            member = named;
            g_clear_pointer(&forms, g_array_unref);
            if (cg_span_length(cg_ir_code(batch->module->ir,
                                          cg_batch_member(batch, member)->name)) <= KEPT_BYTES_MAX)
                forms = g_array_new(FALSE, FALSE, sizeof(guint32));
        } else if (forms && named == G_MAXUINT && *line.start == '\t' &&
                   g_ascii_isalpha(line.start[1 + (line.start[1] == '\t')])) {
            guint32 form = form_of(line);
            if (cg_reach_add(grower->reached, form))
                g_array_append_val(forms, form);
        }
        rest.start = end + 1;
    }
    return TRUE;
}
