#include "worker/tasks/grow/feedback.h"

#include "proto/model/growth.h"

/* --- Steering away from known failures --- */

enum {
    TRIES_REMEMBERED = 200,
    DOUBT = 2, /* tries that are assumed to have passed */
    SKIP_PERCENT_MIN = 20,
    SKIP_PERCENT_MAX = 96
};

static guint32 mix(guint32 hash, guint32 more)
{
    hash = (hash ^ more) * 0x9e3779b1;
    return hash ^ hash >> 15;
}

static guint32 hash_of(cg_span_t word)
{
    guint32 hash = 1;
    for (const char *at = word.start; at < word.end; at++)
        hash = mix(hash, (guchar)*at);
    return hash;
}

static gboolean is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '%' || c == '@';
}

static cg_span_t next_word(cg_span_t *line)
{
    while (line->start < line->end && !is_in_word(*line->start))
        line->start++;
    cg_span_t word = {line->start, line->start};
    while (word.end < line->end && is_in_word(*word.end))
        word.end++;
    line->start = word.end;
    return word;
}

/* Odd widths behave alike, and so do odd lengths. */
static guint32 kind_of_number(guint64 number)
{
    return number & (number - 1) ? 3 + 2 * (number > 64) : (guint32)number;
}

/* 0 if WORD is no scalar type. */
static guint32 kind_of_type(cg_span_t word)
{
    if (cg_span_length(word) > 1 && *word.start == 'i' && g_ascii_isdigit(word.start[1]))
        return kind_of_number(g_ascii_strtoull(word.start + 1, NULL, 10));
    return cg_span_in(word, "ptr float double half bfloat fp128 x86_fp80 ppc_fp128") ? hash_of(word)
                                                                                     : 0;
}

/* The opcode, or the intrinsic without its types. */
static guint32 operation_in(cg_span_t line)
{
    const char *callee = memmem(line.start, cg_span_length(line), "@llvm.", strlen("@llvm."));
    line.start = callee ? callee : line.start;
    cg_span_t word = next_word(&line);
    if (cg_span_starts(word, "%"))
        word = next_word(&line);
    for (const char *at = word.start, *dot = word.end; callee && at < word.end; at++) {
        dot = *at == '.' ? at : dot;
        word.end = g_ascii_isdigit(*at) ? dot : word.end;
    }
    return hash_of(word);
}

static void add_trait(GArray *traits, guint32 hash)
{
    guint32 trait = hash % CG_STEERING_TRAITS;
    CG_EACH (const guint32, known, traits) {
        if (*known == trait)
            return;
    }
    g_array_append_val(traits, trait);
}

static void add_line(GArray *traits, cg_span_t line, guint selector)
{
    guint32 operation = mix(operation_in(line), selector);
    guint32 shape = 0;
    guint32 last_type = 0;
    add_trait(traits, operation);
    for (cg_span_t word, last = {line.start, line.start}; cg_span_length(word = next_word(&line));
         last = word) {
        guint32 type = kind_of_type(word);
        if (cg_span_is(word, "x"))
            shape = mix(shape, cg_span_is(last, "vscale")
                                   ? 0xffff
                                   : kind_of_number(g_ascii_strtoull(last.start, NULL, 10)));
        if (!type)
            continue;
        add_trait(traits, mix(mix(mix(selector, 1), type), shape));
        add_trait(traits, mix(mix(operation, type), shape != 0));
        add_trait(traits, mix(mix(mix(operation, 2), last_type), type = mix(type, shape)));
        last_type = type;
        shape = 0;
    }
}

GArray *cg_steering_traits(cg_span_t code, guint selector)
{
    GArray *traits = g_array_new(FALSE, FALSE, sizeof(guint32));
    for (const char *end; code.start < code.end; code.start = end + 1) {
        end = memchr(code.start, '\n', cg_span_length(code));
        if (!end)
            break;
        if (*code.start == ' ' || cg_span_starts(code, "define "))
            add_line(traits, (cg_span_t){code.start, end}, selector);
    }
    return traits;
}

void cg_steering_learn(cg_steering_t *steering, const GArray *traits, guint waste)
{
    CG_EACH (const guint32, trait, traits) {
        steering->traits[*trait].waste += (guint16)waste;
        if (++steering->traits[*trait].tries > TRIES_REMEMBERED) {
            steering->traits[*trait].tries /= 2;
            steering->traits[*trait].waste /= 2;
        }
    }
}

guint cg_steering_skip_percent(const cg_steering_t *steering, const GArray *traits)
{
    guint most = 0;
    CG_EACH (const guint32, trait, traits)
        most = MAX(most, 100U * steering->traits[*trait].waste /
                             (steering->traits[*trait].tries + DOUBT));
    return most < SKIP_PERCENT_MIN ? 0 : MIN(most, SKIP_PERCENT_MAX);
}

/* --- Forms of instructions --- */

static gboolean is_in_assembly_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '.' || c == '%' || c == '$';
}

cg_span_t cg_assembly_word(const char *start, const char *end)
{
    cg_span_t word = {start, start};
    while (word.end < end && is_in_assembly_word(*word.end))
        word.end++;
    return word;
}

/* What is left of an operand without its register, number or label: such as a vector's arrangement,
 * a condition or a library function. */
static cg_span_t operand_kind(cg_span_t word)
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

guint32 cg_instruction_form(cg_span_t line)
{
    guint32 hash = 0;
    gboolean is_mnemonic = !memchr(line.start, '=', cg_span_length(line));
    for (const char *at = line.start; at < line.end;) {
        cg_span_t word = cg_assembly_word(at, line.end);
        cg_span_t kept = {at, at + (strchr("[](){}!", *at) != NULL)};
        if (cg_span_length(word))
            kept = is_mnemonic ? word : operand_kind(word);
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
