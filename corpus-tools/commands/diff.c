/* diff.c - cgcorpus diff: the bugs of two sweeps or two LLVMs, compared by replaying them. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/regressions.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/diff_jobs.h"
#include "corpus-tools/commands/query.h"

static const char usage[] = "diff A B [--all] [--json | --jobs] [--fail-on new|regression]";

struct end {
    cg_history_t *record; /* of a sweep; a reference, since it outlives its catalog */
    cg_diff_end_t at;
    GError *unusable; /* why its toolchain cannot replay here */
};

typedef struct {
    cg_query_t query;
    struct end ends[2];
    gboolean all;
    cg_fail_on_t fail_on;
    cg_job_diff_t jobs;
} diff_t;

static void clear_diff(diff_t *diff)
{
    for (size_t i = 0; i < G_N_ELEMENTS(diff->ends); i++) {
        cg_record_unref(diff->ends[i].record);
        g_clear_error(&diff->ends[i].unusable);
    }
    cg_job_diff_clear(&diff->jobs);
    cg_query_clear(&diff->query);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(diff_t, clear_diff)

static guint32 number_in(const char *word)
{
    guint64 number = 0;
    g_ascii_string_to_unsigned(word, 10, 1, G_MAXINT32, &number, NULL);
    return (guint32)number;
}

static gboolean is_swept_version(const cg_catalog_t *catalog, const char *word)
{
    const cg_toolchain_t *swept = NULL;
    return cg_find_swept(catalog, word, NULL, &swept, NULL) && swept;
}

static gboolean take_sweep(const cg_query_t *query, struct end *end, const char *word,
                           GError **error)
{
    guint32 number = number_in(word);
    if (!number)
        return cg_fail(error, CG_ERROR_USAGE, "'%s' is no sweep number", word);
    end->record = cg_record_ref(cg_catalog_record_of(query->catalog, number));
    if (!end->record) {
        g_autoptr(cg_catalog_t) own =
            cg_catalog_load(query->store, number, CG_CATALOG_PLAIN, error);
        if (!own)
            return FALSE;
        end->record = cg_record_ref(cg_catalog_record_of(own, number));
    }
    end->at = cg_diff_end_of(query, cg_side_of_record(end->record), &end->unusable);
    if (!end->record->complete)
        cg_note("sweep %u has not finished", number);
    return TRUE;
}

static gboolean take_llvm(const cg_query_t *query, struct end *end, const char *word,
                          GError **error)
{
    cg_toolchain_t toolchain;
    if (!cg_find_llvm(query->catalog, word, NULL, &toolchain, error))
        return FALSE;
    end->at = (cg_diff_end_t){{NULL, toolchain.build, toolchain.version}, toolchain};
    if (cg_catalog_toolchain(query->catalog, toolchain.build))
        end->at = cg_diff_end_of(query, end->at.side, &end->unusable);
    return TRUE;
}

/* Two bare numbers are sweeps if both are, unless both are high, and swept versions too. */
static gboolean are_sweeps(const cg_catalog_t *catalog, const char *const *words)
{
    if (!cg_catalog_record_of(catalog, number_in(words[0])) ||
        !cg_catalog_record_of(catalog, number_in(words[1])))
        return FALSE;
    gboolean versions = is_swept_version(catalog, words[0]) && is_swept_version(catalog, words[1]);
    gboolean are_high = MIN(number_in(words[0]), number_in(words[1])) > CG_LAST_BARE_SWEEP;
    if (are_high || versions)
        cg_note("taking %s and %s as %s; write %sN or %sX to choose", words[0], words[1],
                versions && are_high ? "LLVM versions" : "sweeps", CG_SWEEP_PREFIX, CG_LLVM_PREFIX);
    return !versions || !are_high;
}

static gboolean take_end(const cg_query_t *query, struct end *end, const char *word, gboolean sweep,
                         GError **error)
{
    if (g_str_has_prefix(word, CG_SWEEP_PREFIX))
        return take_sweep(query, end, word + strlen(CG_SWEEP_PREFIX), error);
    if (g_str_has_prefix(word, CG_LLVM_PREFIX))
        return take_llvm(query, end, word + strlen(CG_LLVM_PREFIX), error);
    guint32 number = number_in(word);
    if (sweep)
        return take_sweep(query, end, word, error);
    if (number && number <= CG_LAST_BARE_SWEEP && take_sweep(query, end, word, NULL)) {
        if (is_swept_version(query->catalog, word))
            cg_note("taking %s as a sweep; write %s%s for the LLVM", word, CG_LLVM_PREFIX, word);
        return TRUE;
    }
    g_autoptr(GError) problem = NULL;
    if (take_llvm(query, end, word, &problem))
        return TRUE;
    if (cg_catalog_record_of(query->catalog, number))
        return take_sweep(query, end, word, error);
    return cg_fail(error, CG_ERROR_USAGE, "'%s' is neither a sweep nor an LLVM: %s", word,
                   problem->message);
}

static gboolean replay_missing(diff_t *diff, GError **error)
{
    struct end *ends = diff->ends;
    if (!cg_replay_missing(&diff->query, &ends[0].at, &ends[1].at, diff->all, error))
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(diff->ends); i++) {
        if (ends[i].unusable && (!i || ends[0].at.side.build != ends[1].at.side.build))
            cg_note("%s; only stored replays count for it", ends[i].unusable->message);
    }
    return TRUE;
}

static GArray *find_changes(const diff_t *diff)
{
    GArray *changes =
        cg_changes(diff->query.catalog, &diff->ends[0].at.side, &diff->ends[1].at.side);
    for (guint i = changes->len; !diff->all && i-- > 0;) {
        if (!cg_change_is_listed(&g_array_index(changes, cg_change_t, i)))
            g_array_remove_index(changes, i);
    }
    return changes;
}

static void print_json(const GArray *changes)
{
    g_autoptr(json_t) lists = json_object();
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++)
        json_object_set_new(lists, cg_change_name(kind), json_array());
    CG_EACH (const cg_change_t, change, changes) {
        json_t *bug = cg_bug_to_json(change->bug);
        json_object_set_new(bug, "was", cg_json_text(change->was ? change->was->id : NULL));
        json_object_set_new(bug, "cause", cg_json_text(*change->cause ? change->cause : NULL));
        json_object_set_new(bug, "remark", cg_json_text(change->remark));
        json_array_append_new(json_object_get(lists, cg_change_name(change->kind)), bug);
    }
    cg_print_json(lists);
}

static void append_side(GString *out, const char *word, const diff_t *diff, size_t end)
{
    const cg_diff_end_t *at = &diff->ends[end].at;
    const cg_side_t *side = &at->side;
    /* An LLVM that was never swept is known to its toolchain only. */
    const char *revision = at->toolchain.build
                               ? at->toolchain.revision
                               : cg_catalog_revision(diff->query.catalog, side->build);
    g_string_append(out, word);
    if (side->record)
        g_string_append_printf(out, "sweep %u on ", side->record->sweep);
    g_string_append(out, "LLVM ");
    cg_append_text(out, cg_llvm_label((cg_llvm_t){side->version, revision}), G_MAXLONG);
}

static void append_change(GString *out, const diff_t *diff, const cg_change_t *change)
{
    const cg_bug_t *bug = change->bug;
    g_string_append_printf(out, "  %s  ", bug->id);
    if (diff->all)
        g_string_append_printf(out, "%-8s  ", cg_verdict_name(bug->verdict));
    cg_append_title(out, bug, G_MAXLONG);
    if (change->remark)
        g_string_append_printf(out, "  [%s]", change->remark);
    if (change->was) {
        g_string_append_printf(out, "\n    was %s  ", change->was->id);
        cg_append_text(out, change->was->title, G_MAXLONG);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(diff->ends); i++) {
        if (change->kind != CG_CHANGE_CHANGED || change->was || !change->other_titles[i])
            continue;
        append_side(out, "\n    with ", diff, i);
        cg_append_text(g_string_append(out, ": "), change->other_titles[i], G_MAXLONG);
    }
    g_string_append_c(out, '\n');
}

static void print_text(const diff_t *diff, const GArray *changes)
{
    static const char *const explanations[CG_CHANGE_KINDS] = {
        "", "", ", failing in another way", "", ", not parsed or not run on one side"};
    g_autoptr(GString) out = g_string_new(NULL);
    append_side(out, "From ", diff, 0);
    append_side(out, " to ", diff, 1);
    g_string_append_c(out, '\n');
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        guint count = 0;
        CG_EACH (const cg_change_t, change, changes) {
            count += change->kind == kind;
            if (change->kind == kind)
                append_change(lines, diff, change);
        }
        if (count || kind != CG_CHANGE_UNKNOWN)
            g_string_append_printf(out, "\n%u %s%s\n%s", count, cg_change_name(kind),
                                   count ? explanations[kind] : "", lines->str);
    }
    fputs(out->str, stdout);
}

/* No bug is new if a job broke under a known id or as a gap, so the text names such jobs too. */
static void print_broken_jobs(const diff_t *diff)
{
    const cg_comparison_t *comparison = diff->jobs.comparison;
    if (!comparison || (!comparison->broken->len && diff->fail_on != CG_FAIL_ON_REGRESSION))
        return;
    g_autofree char *text = cg_comparison_text(comparison);
    printf("\n%s", text);
}

static int exit_status(const diff_t *diff, const GArray *changes, GError **error)
{
    if (diff->fail_on == CG_FAIL_ON_REGRESSION)
        return cg_gate_save(diff->jobs.comparison, diff->jobs.sweep, diff->query.store, error)
                   ? cg_comparison_exit_status(diff->jobs.comparison, error)
                   : CG_EXIT_ENVIRONMENT;
    CG_EACH (const cg_change_t, change, changes) {
        if (diff->fail_on == CG_FAIL_ON_NEW && change->kind == CG_CHANGE_NEW &&
            cg_bug_is_listed(change->bug))
            return CG_EXIT_CONDITION;
    }
    return CG_EXIT_DONE;
}

static gboolean open_diff(diff_t *diff, const cg_settings_t *settings, GError **error)
{
    if (!cg_expect_arguments(settings, 2, usage, error) ||
        !cg_settings_fail_on(settings, &diff->fail_on, error) ||
        !cg_query_open(&diff->query, settings, CG_CATALOG_GRIDS, error))
        return FALSE;
    const char *const *words = cg_settings_arguments(settings);
    gboolean sweeps = are_sweeps(diff->query.catalog, words);
    return take_end(&diff->query, &diff->ends[0], words[0], sweeps, error) &&
           take_end(&diff->query, &diff->ends[1], words[1], sweeps, error);
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(diff_t) diff = {.all = cg_settings_switch(settings, "all")};
    gboolean by_job = cg_settings_switch(settings, "jobs");
    gboolean as_json = cg_settings_switch(settings, "json");
    if (!open_diff(&diff, settings, error) ||
        ((!by_job || diff.fail_on == CG_FAIL_ON_NEW) && !replay_missing(&diff, error)))
        return CG_EXIT_USAGE;
    gboolean needs_jobs = by_job || diff.fail_on == CG_FAIL_ON_REGRESSION;
    if ((needs_jobs || !as_json) &&
        !cg_job_diff_load(&diff.jobs, &diff.query, &diff.ends[0].at, &diff.ends[1].at,
                          needs_jobs ? error : NULL) &&
        needs_jobs)
        return CG_EXIT_USAGE;
    g_autoptr(GArray) changes = find_changes(&diff);
    if (by_job) {
        cg_job_diff_print(&diff.jobs, diff.query.catalog);
    } else if (as_json) {
        print_json(changes);
    } else {
        print_text(&diff, changes);
        print_broken_jobs(&diff);
    }
    int status = exit_status(&diff, changes, error);
    if (diff.fail_on != CG_FAIL_NEVER && status == CG_EXIT_DONE &&
        cg_store_damage(diff.query.store))
        cg_fail(error, CG_ERROR_DAMAGED,
                "the corrupt records may hide a failure; sweep both sides again to redo them");
    return status;
}

static const cg_option_t options[] = {
    {"all", 0, NULL, "Every verdict, and ignored bugs", FALSE, NULL},
    {"json", 0, NULL, "Print a JSON object of arrays", FALSE, NULL},
    {"jobs", 0, NULL, "Print a JSON line for each job whose outcome differs", FALSE, NULL},
    {"fail-on", 0, "new|regression", "Exit 1 for a new bug, or for a job that passes only on A",
     FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_diff_command = {
    "diff",
    {usage, "Compare two sweeps or LLVM versions (sweep:N, llvm:X)",
     CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS, options},
    run,
};
