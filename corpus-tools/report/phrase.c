#include "corpus-tools/report/phrase.h"

#include "coordinator/lib/listing/lines.h"
#include "proto/base/text.h"

enum {
    TARGETS_MAX = 4, /* beyond this, only their backends are named */
    FACT_ITEMS_MAX = 8
};

char *cg_phrase_count(guint64 count, const char *noun)
{
    GString *out = g_string_new(NULL);
    cg_append_count(out, count, noun);
    return g_string_free(out, FALSE);
}

char *cg_phrase_list(const GPtrArray *texts, guint most)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(texts->len, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)texts->pdata[i]);
    if (texts->len > most)
        g_string_append_printf(out, " and %u more", texts->len - most);
    return g_string_free(out, FALSE);
}

char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < llvms->versions->len; i++) {
        const char *revision = i < llvms->revisions->len ? llvms->revisions->pdata[i] : "";
        g_ptr_array_add(labels,
                        (char *)cg_llvm_label((cg_llvm_t){llvms->versions->pdata[i], revision}));
    }
    return cg_phrase_list(labels, most);
}

char *cg_phrase_date(gint64 seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);
    return date ? g_date_time_format(date, "%Y-%m-%d %H:%M %Z") : g_strdup("");
}

static char *phrase_status(const cg_bug_t *bug)
{
    GString *out = g_string_new(cg_status_name(bug->status));
    if (bug->ignored)
        g_string_append(out, ", ignored");
    if (bug->first_sweep)
        g_string_append_printf(out, "; first seen in sweep %u", bug->first_sweep);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    CG_EACH (const cg_llvm_t, llvm, bug->llvms)
        g_ptr_array_add(labels, (char *)cg_llvm_label(*llvm));
    g_autofree char *versions = cg_phrase_list(labels, FACT_ITEMS_MAX);
    if (*versions)
        g_string_append_printf(out, "; fails on LLVM %s", versions);
    if (*bug->fixed.version)
        g_string_append_printf(out, "; passed on %s", cg_llvm_label(bug->fixed));
    return g_string_free(out, FALSE);
}

static char *phrase_reach(const cg_bug_t *bug)
{
    if (!bug->sweep_jobs)
        return g_strdup("not in this sweep");
    g_autofree char *jobs = cg_phrase_count(bug->sweep_jobs, "job");
    g_autofree char *modules = cg_phrase_count(bug->sweep_modules, "module");
    g_autofree char *examples = cg_phrase_list(bug->examples, FACT_ITEMS_MAX);
    gboolean has_all = bug->examples->len >= bug->sweep_modules;
    return g_strdup_printf("%s of %s%s %s", jobs, modules, has_all ? ":" : ", such as", examples);
}

static char *phrase_history(const GArray *history)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; history->len > 1 && i < history->len; i++) {
        g_autofree char *jobs = cg_text_count(g_array_index(history, guint32, i));
        g_string_append_printf(out, "%s%s", i ? " → " : "", jobs);
    }
    if (out->len)
        g_string_append_printf(out, " jobs in the last %u sweeps", history->len);
    return g_string_free(out, FALSE);
}

static void append_twins(GString *out, const GPtrArray *bugs, const char *with)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < bugs->len; i++)
        g_ptr_array_add(ids, ((cg_bug_t *)bugs->pdata[i])->id);
    g_autofree char *list = cg_phrase_list(ids, FACT_ITEMS_MAX);
    if (*list)
        g_string_append_printf(out, "%s%s %s the verifier", out->len ? ", " : "", list, with);
}

char *cg_phrase_verifier_twins(const cg_bug_t *bug)
{
    GString *out = g_string_new(NULL);
    append_twins(out, bug->with_verifier, "with");
    append_twins(out, bug->without_verifier, "without");
    return g_string_free(out, FALSE);
}

static void clear_fact(gpointer fact)
{
    g_free(((cg_fact_t *)fact)->text);
}

GArray *cg_bug_facts(const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    gboolean has_many = bug->targets->len > TARGETS_MAX;
    cg_fact_t all[] = {
        {"Verdict", CG_FACT_ESSENTIAL,
         g_strjoin(": ", cg_verdict_name(bug->verdict), bug->reason, NULL)},
        {"Status", CG_FACT_DETAIL, phrase_status(bug)},
        {"Evidence", CG_FACT_DETAIL, g_strdup(cg_confirmation_meaning(bug->confirmation))},
        {"Pass", CG_FACT_ESSENTIAL, g_strdup(bug->best->signature->pass)},
        {"Function", CG_FACT_DETAIL, g_strdup(entry->function)},
        {has_many ? "Backends" : "Targets", CG_FACT_DETAIL,
         cg_phrase_list(has_many ? bug->backends : bug->targets, G_MAXUINT)},
        {"Seen", CG_FACT_DETAIL, phrase_reach(bug)},
        {"History", CG_FACT_DETAIL, phrase_history(entry->history)},
        {"Was", CG_FACT_BUGS, g_strdup(bug->was ? bug->was->id : NULL)},
        {"Became", CG_FACT_BUGS, g_strdup(bug->became ? bug->became->id : NULL)},
        {"Shows as", CG_FACT_BUGS, cg_phrase_verifier_twins(bug)},
        {"Upstream", CG_FACT_URL, g_strdup(bug->url)},
        {"Note", CG_FACT_DETAIL, g_strdup(bug->note)},
    };
    GArray *facts = CG_ROWS(cg_fact_t);
    g_array_set_clear_func(facts, clear_fact);
    for (cg_fact_t *fact = all; fact < all + G_N_ELEMENTS(all); fact++) {
        if (fact->text && *fact->text)
            CG_ADD_ROW(facts, cg_fact_t, fact->label, fact->kind,
                       g_utf8_make_valid(fact->text, -1));
        clear_fact(fact);
    }
    return facts;
}
