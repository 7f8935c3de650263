#include "corpus-tools/report/phrase.h"

#include "coordinator/lib/listing/lines.h"
#include "proto/model/backend.h"

enum {
    TARGETS_MAX = 4, /* beyond this, only their backends are named */
    FACT_ITEMS_MAX = 8
};

const char *cg_phrase_take(char *text)
{
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

const char *cg_phrase_line(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return cg_phrase_take(cg_text_line(valid));
}

const char *cg_phrase_count(guint64 count, const char *noun)
{
    return cg_phrase("%s %s%s", cg_phrase_number(count), noun, cg_plural(count));
}

const char *cg_phrase_list(const GPtrArray *texts, guint most)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(texts->len, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)texts->pdata[i]);
    if (texts->len > most)
        g_string_append_printf(out, " and %u more", texts->len - most);
    return cg_phrase_take(g_string_free(out, FALSE));
}

const char *cg_phrase_backends(const GPtrArray *backends, guint most)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    CG_EACH_POINTER (const char, backend, backends)
        g_ptr_array_add(titles, (char *)cg_backend_title(backend));
    return cg_phrase_list(titles, most);
}

const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < llvms->versions->len; i++) {
        const char *revision = i < llvms->revisions->len ? llvms->revisions->pdata[i] : "";
        g_ptr_array_add(labels,
                        (char *)cg_llvm_label((cg_llvm_t){llvms->versions->pdata[i], revision}));
    }
    return cg_phrase_list(labels, most);
}

const char *cg_phrase_date(gint64 seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);
    return date ? cg_phrase_take(g_date_time_format(date, "%Y-%m-%d %H:%M %Z")) : "";
}

static const char *phrase_status(const cg_bug_t *bug)
{
    GString *out = g_string_new(cg_status_name(bug->status));
    if (bug->ignored)
        g_string_append(out, ", ignored");
    if (bug->first_sweep)
        g_string_append_printf(out, "; first seen in sweep %u", bug->first_sweep);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    CG_EACH (const cg_llvm_t, llvm, bug->llvms)
        g_ptr_array_add(labels, (char *)cg_llvm_label(*llvm));
    if (labels->len)
        g_string_append_printf(out, "; fails on LLVM %s", cg_phrase_list(labels, FACT_ITEMS_MAX));
    if (*bug->fixed.version)
        g_string_append_printf(out, "; passed on %s", cg_llvm_label(bug->fixed));
    return cg_phrase_take(g_string_free(out, FALSE));
}

static const char *phrase_reach(const cg_bug_t *bug)
{
    if (!bug->sweep_jobs)
        return "not in this sweep";
    return cg_phrase("%s of %s%s %s", cg_phrase_count(bug->sweep_jobs, "job"),
                     cg_phrase_count(bug->sweep_modules, "module"),
                     bug->examples->len >= bug->sweep_modules ? ":" : ", such as",
                     cg_phrase_list(bug->examples, FACT_ITEMS_MAX));
}

static const char *phrase_history(const GArray *history)
{
    const char *counts = "";
    CG_EACH (const guint32, jobs, history)
        counts = cg_phrase("%s%s%s", counts, *counts ? " → " : "", cg_phrase_number(*jobs));
    return history->len > 1 ? cg_phrase("%s jobs in the last %u sweeps", counts, history->len) : "";
}

static const char *phrase_twins(const GPtrArray *bugs, const char *with)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = 0; i < bugs->len; i++)
        g_ptr_array_add(ids, ((cg_bug_t *)bugs->pdata[i])->id);
    return ids->len ? cg_phrase("%s %s the verifier", cg_phrase_list(ids, FACT_ITEMS_MAX), with)
                    : "";
}

const char *cg_phrase_verifier_twins(const cg_bug_t *bug)
{
    const char *with = phrase_twins(bug->with_verifier, "with");
    const char *without = phrase_twins(bug->without_verifier, "without");
    return cg_phrase("%s%s%s", with, *with && *without ? ", " : "", without);
}

GArray *cg_bug_facts(const cg_report_bug_t *entry)
{
    const cg_bug_t *bug = entry->bug;
    gboolean has_many = bug->targets->len > TARGETS_MAX;
    cg_fact_t all[] = {
        {"Verdict", CG_FACT_ESSENTIAL,
         cg_phrase("%s: %s", cg_verdict_name(bug->verdict), bug->reason)},
        {"Status", CG_FACT_DETAIL, phrase_status(bug)},
        {"Evidence", CG_FACT_DETAIL, cg_confirmation_meaning(bug->confirmation)},
        {"Pass", CG_FACT_ESSENTIAL, bug->best->signature->pass},
        {"Function", CG_FACT_DETAIL, entry->function},
        {has_many ? "Backends" : "Targets", CG_FACT_DETAIL,
         has_many ? cg_phrase_backends(bug->backends, G_MAXUINT)
                  : cg_phrase_list(bug->targets, G_MAXUINT)},
        {"Seen", CG_FACT_DETAIL, phrase_reach(bug)},
        {"History", CG_FACT_DETAIL, phrase_history(entry->history)},
        {"Was", CG_FACT_BUGS, bug->was ? bug->was->id : NULL},
        {"Became", CG_FACT_BUGS, bug->became ? bug->became->id : NULL},
        {"Shows as", CG_FACT_BUGS, cg_phrase_verifier_twins(bug)},
        {"Upstream", CG_FACT_URL, bug->url},
        {"Note", CG_FACT_DETAIL, bug->note},
    };
    GArray *facts = CG_ROWS(cg_fact_t);
    for (cg_fact_t *fact = all; fact < all + G_N_ELEMENTS(all); fact++)
        if (fact->text && *fact->text)
            CG_ADD_ROW(facts, cg_fact_t, fact->label, fact->kind, cg_phrase_line(fact->text));
    return facts;
}
