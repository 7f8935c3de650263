#include "corpus-tools/import/census.h"

#include "proto/base/text.h"

enum {
    EXAMPLES_MAX = 3
};

struct causes {
    guint64 total, counts[CG_REASONS];
    char *examples[CG_REASONS][EXAMPLES_MAX];
};

struct cg_census {
    guint64 modules[CG_PACK_KNOWN + 1];
    struct causes flawed, left_out;
};

cg_census_t *cg_census_new(void)
{
    return g_new0(cg_census_t, 1);
}

void cg_census_free(cg_census_t *census)
{
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        for (size_t i = 0; i < EXAMPLES_MAX; i++) {
            g_free(census->flawed.examples[reason][i]);
            g_free(census->left_out.examples[reason][i]);
        }
    }
    g_free(census);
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

void cg_census_add(cg_census_t *census, const cg_entry_t *entry, cg_pack_added_t added,
                   cg_reason_t flaw)
{
    if (entry->reason)
        count(&census->left_out, entry->reason, entry);
    else
        census->modules[added]++;
    if (flaw)
        count(&census->flawed, flaw, entry);
}

guint64 cg_census_modules(const cg_census_t *census)
{
    return census->modules[CG_PACK_NEW] + census->modules[CG_PACK_DUPLICATE] +
           census->modules[CG_PACK_KNOWN];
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

void cg_census_print(const cg_census_t *census, FILE *out)
{
    fputs("Modules:\n", out);
    print_count(out, census->modules[CG_PACK_NEW], "added");
    if (census->modules[CG_PACK_DUPLICATE])
        print_count(out, census->modules[CG_PACK_DUPLICATE], "duplicate, kept by name only");
    if (census->modules[CG_PACK_KNOWN])
        print_count(out, census->modules[CG_PACK_KNOWN], "already in the pack");
    print_causes(out, "Kept, but a sweep will not compile them", &census->flawed);
    cg_census_print_left_out(census, out);
}

void cg_census_print_left_out(const cg_census_t *census, FILE *out)
{
    print_causes(out, "Left out", &census->left_out);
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

json_t *cg_census_to_json(const cg_census_t *census)
{
    return json_pack("{sI sI sI so so}", "added", (json_int_t)census->modules[CG_PACK_NEW],
                     "duplicates", (json_int_t)census->modules[CG_PACK_DUPLICATE], "known",
                     (json_int_t)census->modules[CG_PACK_KNOWN], "flawed",
                     causes_to_json(&census->flawed), "left_out",
                     causes_to_json(&census->left_out));
}
