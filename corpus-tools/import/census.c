#include "corpus-tools/import/census.h"

#include "proto/base/record.h"
#include "proto/base/text.h"

static void count(struct cg_causes *causes, cg_reason_t reason, const cg_entry_t *entry)
{
    causes->total++;
    guint64 earlier = causes->counts[reason]++;
    if (earlier >= CG_CENSUS_EXAMPLES)
        return;
    gboolean says_more = *entry->detail && !g_str_equal(entry->detail, cg_reason_name(reason));
    g_autofree char *example =
        g_strconcat(entry->name, says_more ? ": " : NULL, entry->detail, NULL);
    g_autofree char *line = cg_text_line(example);
    causes->examples[reason][earlier] = g_intern_string(line);
}

void cg_census_add(cg_census_t *census, const cg_entry_t *entry, cg_pack_added_t added,
                   cg_reason_t flaw)
{
    census->found += !entry->reason;
    if (entry->reason)
        count(&census->left_out, entry->reason, entry);
    else
        census->modules[added]++;
    if (flaw)
        count(&census->flawed, flaw, entry);
}

static void print_count(FILE *out, guint64 count, const char *what)
{
    g_autofree char *number = cg_text_count(count);
    fprintf(out, "%9s  %s\n", number, what);
}

static void print_causes(FILE *out, const char *heading, const struct cg_causes *causes)
{
    if (causes->total)
        fprintf(out, "%s:\n", heading);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            print_count(out, causes->counts[reason], cg_reason_name(reason));
        for (size_t i = 0; i < MIN(causes->counts[reason], CG_CENSUS_EXAMPLES); i++)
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

static json_t *causes_to_json(const struct cg_causes *causes)
{
    json_t *object = json_object();
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            json_object_set_new(object, cg_reason_name(reason),
                                json_integer((json_int_t)causes->counts[reason]));
    }
    return object;
}

void cg_census_print_json(const cg_census_t *census, FILE *out)
{
    g_autoptr(json_t) object =
        json_pack("{sI sI sI so so}", "added", (json_int_t)census->modules[CG_PACK_NEW],
                  "duplicates", (json_int_t)census->modules[CG_PACK_DUPLICATE], "known",
                  (json_int_t)census->modules[CG_PACK_KNOWN], "flawed",
                  causes_to_json(&census->flawed), "left_out", causes_to_json(&census->left_out));
    g_autofree char *text = cg_json_dump(object);
    fprintf(out, "%s\n", text);
}
