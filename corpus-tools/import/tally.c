#include "corpus-tools/import/tally.h"

#include "proto/text.h"

enum {
    EXAMPLES_MAX = 3
};

struct causes {
    guint64 total, counts[CG_REASONS];
    char *examples[CG_REASONS][EXAMPLES_MAX];
};

struct cg_tally {
    guint64 modules[CG_PACK_KNOWN + 1];
    struct causes flawed, left_out;
};

cg_tally_t *cg_tally_new(void)
{
    return g_new0(cg_tally_t, 1);
}

void cg_tally_free(cg_tally_t *tally)
{
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        for (size_t i = 0; i < EXAMPLES_MAX; i++) {
            g_free(tally->flawed.examples[reason][i]);
            g_free(tally->left_out.examples[reason][i]);
        }
    }
    g_free(tally);
}

static void count(struct causes *causes, cg_reason_t reason, const cg_entry_t *entry)
{
    causes->total++;
    guint64 earlier = causes->counts[reason]++;
    if (earlier >= EXAMPLES_MAX)
        return;
    gboolean says_more = *entry->detail && !g_str_equal(entry->detail, cg_reason_name(reason));
    g_autofree char *example =
        g_strconcat(entry->name, says_more ? ": " : NULL, entry->detail, NULL);
    causes->examples[reason][earlier] = cg_text_line(example);
}

void cg_tally_add(cg_tally_t *tally, const cg_entry_t *entry, cg_pack_added_t added,
                  cg_reason_t flaw)
{
    if (entry->reason)
        count(&tally->left_out, entry->reason, entry);
    else
        tally->modules[added]++;
    if (flaw)
        count(&tally->flawed, flaw, entry);
}

guint64 cg_tally_modules(const cg_tally_t *tally)
{
    return tally->modules[CG_PACK_NEW] + tally->modules[CG_PACK_DUPLICATE] +
           tally->modules[CG_PACK_KNOWN];
}

static void print_count(FILE *out, guint64 count, const char *what)
{
    g_autofree char *number = cg_text_count(count);
    fprintf(out, "%9s  %s\n", number, what);
}

static void print_causes(FILE *out, const char *heading, const struct causes *causes)
{
    if (causes->total)
        fprintf(out, "%s:\n", heading);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            print_count(out, causes->counts[reason], cg_reason_name(reason));
        for (size_t i = 0; i < MIN(causes->counts[reason], EXAMPLES_MAX); i++)
            fprintf(out, "%13s%s\n", "", causes->examples[reason][i]);
    }
}

void cg_tally_print(const cg_tally_t *tally, FILE *out)
{
    fputs("Modules:\n", out);
    print_count(out, tally->modules[CG_PACK_NEW], "added");
    if (tally->modules[CG_PACK_DUPLICATE])
        print_count(out, tally->modules[CG_PACK_DUPLICATE], "duplicate, kept by name only");
    if (tally->modules[CG_PACK_KNOWN])
        print_count(out, tally->modules[CG_PACK_KNOWN], "already in the pack");
    print_causes(out, "Kept, but a sweep will not compile them", &tally->flawed);
    cg_tally_print_left_out(tally, out);
}

void cg_tally_print_left_out(const cg_tally_t *tally, FILE *out)
{
    print_causes(out, "Left out", &tally->left_out);
}

static json_t *causes_to_json(const struct causes *causes)
{
    json_t *object = json_object();
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            json_object_set_new(object, cg_reason_name(reason),
                                json_integer((json_int_t)causes->counts[reason]));
    }
    return object;
}

json_t *cg_tally_to_json(const cg_tally_t *tally)
{
    return json_pack("{sI sI sI so so}", "added", (json_int_t)tally->modules[CG_PACK_NEW],
                     "duplicates", (json_int_t)tally->modules[CG_PACK_DUPLICATE], "known",
                     (json_int_t)tally->modules[CG_PACK_KNOWN], "flawed",
                     causes_to_json(&tally->flawed), "left_out", causes_to_json(&tally->left_out));
}
