/* diff.c - cgcorpus diff: the bugs of two sweeps or two LLVMs, compared by replaying them. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/regressions.h"
#include "corpus-tools/commands/command.h"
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
    cg_sweep_t *sweep; /* whose jobs COMPARISON has; both may be NULL */
    cg_comparison_t *comparison;
} diff_t;

static void clear_diff(diff_t *diff)
{
    for (size_t i = 0; i < G_N_ELEMENTS(diff->ends); i++) {
        cg_record_unref(diff->ends[i].record);
        g_clear_error(&diff->ends[i].unusable);
    }
    g_clear_pointer(&diff->comparison, cg_comparison_free);
    g_clear_pointer(&diff->sweep, cg_sweep_free);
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

static void take_stored(const cg_query_t *query, struct end *end, cg_side_t side)
{
    const cg_toolchain_t *toolchain = cg_query_toolchain(query, side.build, &end->unusable);
    end->at = (cg_diff_end_t){side, toolchain ? *toolchain : (cg_toolchain_t){0}};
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
    take_stored(query, end, cg_side_of_record(end->record));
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
        take_stored(query, end, end->at.side);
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

static const cg_toolchain_t *toolchain_of(const cg_catalog_t *catalog, const cg_diff_end_t *end)
{
    const cg_toolchain_t *swept = cg_catalog_toolchain(catalog, end->side.build);
    return swept || !end->toolchain.build ? swept : &end->toolchain;
}

/* Takes the jobs of the second end's sweep, or of the latest sweep that has used its LLVM. */
static gboolean compare_jobs(diff_t *diff, GError **error)
{
    const cg_catalog_t *catalog = diff->query.catalog;
    const cg_side_t *to = &diff->ends[1].at.side;
    const cg_toolchain_t *baseline = toolchain_of(catalog, &diff->ends[0].at);
    const cg_toolchain_t *tested = toolchain_of(catalog, &diff->ends[1].at);
    const cg_sweep_description_t *latest = cg_latest_sweep_with(catalog, to->build, FALSE);
    guint32 number = to->record ? to->record->sweep : latest ? latest->number : 0;
    if (!baseline || !tested || !number)
        return cg_fail(error, CG_ERROR_INPUT,
                       "the state has no jobs of LLVM %s to compare; sweep it with --baseline",
                       baseline ? to->version : diff->ends[0].at.side.version);
    diff->sweep = cg_sweep_load(diff->query.store, number, error);
    if (diff->sweep)
        diff->comparison =
            cg_comparison_new(catalog, diff->query.store, diff->sweep, baseline, tested, error);
    return diff->comparison != NULL;
}

/* A line of JSON for each job whose outcome differs. */
static void print_jobs(const diff_t *diff)
{
    CG_EACH (const cg_job_change_t, job, diff->comparison->jobs) {
        if (job->before == job->after)
            continue;
        g_autoptr(json_t) line = json_pack("{so}", "module", cg_json_text(job->module));
        g_autoptr(json_t) config = cg_config_to_json(diff->query.catalog, job->config);
        g_autoptr(json_t) result =
            json_pack("{ss ss ss? ss}", "before", cg_outcome_name(job->before), "after",
                      cg_outcome_name(job->after), "bug", job->bug ? job->bug->id : NULL, "change",
                      cg_job_change_name(job->kind));
        json_object_update(line, config);
        json_object_update(line, result);
        cg_print_json_line(line);
    }
    if (diff->comparison->obstacle)
        cg_note("more may have broken: %s", diff->comparison->obstacle);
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

static const char *phrase_side(const diff_t *diff, size_t end)
{
    const cg_diff_end_t *at = &diff->ends[end].at;
    const cg_side_t *side = &at->side;
    /* An LLVM that was never swept is known to its toolchain only. */
    const char *revision = at->toolchain.build
                               ? at->toolchain.revision
                               : cg_catalog_revision(diff->query.catalog, side->build);
    return cg_phrase("%sLLVM %s",
                     side->record ? cg_phrase("sweep %u on ", side->record->sweep) : "",
                     cg_phrase_line(cg_llvm_label((cg_llvm_t){side->version, revision})));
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
    if (change->was)
        g_string_append_printf(out, "\n    was %s  %s", change->was->id,
                               cg_phrase_line(change->was->title));
    for (size_t i = 0; i < G_N_ELEMENTS(diff->ends); i++) {
        if (change->kind == CG_CHANGE_CHANGED && !change->was && change->other_titles[i])
            g_string_append_printf(out, "\n    with %s: %s", phrase_side(diff, i),
                                   cg_phrase_line(change->other_titles[i]));
    }
    g_string_append_c(out, '\n');
}

static void print_text(const diff_t *diff, const GArray *changes)
{
    static const char *const explanations[CG_CHANGE_KINDS] = {
        "", "", ", failing in another way", "", ", not parsed or not run on one side"};
    printf("From %s to %s\n", phrase_side(diff, 0), phrase_side(diff, 1));
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        guint count = 0;
        CG_EACH (const cg_change_t, change, changes) {
            count += change->kind == kind;
            if (change->kind == kind)
                append_change(lines, diff, change);
        }
        if (count || kind != CG_CHANGE_UNKNOWN)
            printf("\n%u %s%s\n%s", count, cg_change_name(kind), count ? explanations[kind] : "",
                   lines->str);
    }
}

/* No bug is new if a job broke under a known id or as a gap, so the text names such jobs too. */
static void print_broken_jobs(const diff_t *diff)
{
    const cg_comparison_t *comparison = diff->comparison;
    if (!comparison || (!comparison->broken->len && diff->fail_on != CG_FAIL_ON_REGRESSION))
        return;
    g_autofree char *text = cg_comparison_text(comparison);
    printf("\n%s", text);
}

static int exit_status(const diff_t *diff, const GArray *changes, GError **error)
{
    if (diff->fail_on == CG_FAIL_ON_REGRESSION)
        return cg_gate_save(diff->comparison, diff->sweep, diff->query.store, error)
                   ? cg_comparison_exit_status(diff->comparison, error)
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
    if ((needs_jobs || !as_json) && !compare_jobs(&diff, needs_jobs ? error : NULL) && needs_jobs)
        return CG_EXIT_USAGE;
    g_autoptr(GArray) changes = find_changes(&diff);
    if (by_job) {
        print_jobs(&diff);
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
