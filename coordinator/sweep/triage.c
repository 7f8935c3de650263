#include "coordinator/sweep/triage.h"

#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/planning/planning.h"
#include "coordinator/sweep/jobs.h"
#include "proto/base/error.h"

enum {
    /* An experiment is repeated if its reproducer was replaced meanwhile, but only this often. */
    TRIES_MAX = 3,
    /* Seconds on an optimized LLVM: of one reduction for --reduce, of one for a diagnosis, and for
     * the diagnoses that are left when growing ends. */
    REDUCE_SECONDS = 300,
    QUICK_REDUCE_SECONDS = 10,
    AFTER_GROWING_SECONDS = 60
};

/* A sweep that ends sooner than this is triaged afterwards, from its smallest reproducers. */
static const double quiet_seconds = 10;
static const double shortest_reduction_seconds = 0.1;
/* Planning reads the catalog. It takes at most this share of rank 0's time. */
static const double plan_seconds = 1, busy_share = 0.05, idle_share = 0.3;

struct cg_triage {
    cg_sweep_run_t *run;
    cg_triage_options_t options;
    GQueue waiting;        /* of struct question */
    GHashTable *under_way; /* by name */
    GHashTable *tries;     /* by name */
    GHashTable *reduced;   /* the findings that this run has reduced; a set of numbers */
    GHashTable *unlogged;  /* those that got their first diagnosis since the last plan */
    GArray *toolchains;
    GPtrArray *compared; /* builds; empty until there is a bug */
    gboolean has_looked_for_builds;
    gboolean has_begun_early; /* before the jobs were done */
    double ended_at;          /* when they were, in the run's seconds; or 0 */
    double diagnosing_seconds, planned_at, plan_cost;
    guint64 news; /* count_news() at the last plan */
};

struct question {
    cg_experiment_request_t request;
    gboolean is_first_diagnosis;
    double asked_at;
};

cg_triage_t *cg_triage_new(cg_sweep_run_t *run, cg_triage_options_t options)
{
    cg_triage_t *triage = g_new0(cg_triage_t, 1);
    triage->run = run;
    triage->options = options;
    triage->tries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    triage->under_way = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    triage->compared = g_ptr_array_new();
    triage->reduced = g_hash_table_new(NULL, NULL);
    triage->unlogged = g_hash_table_new(NULL, NULL);
    return triage;
}

void cg_triage_free(cg_triage_t *triage)
{
    g_list_free_full(triage->waiting.head, g_free);
    g_hash_table_unref(triage->tries);
    g_hash_table_unref(triage->under_way);
    g_hash_table_unref(triage->reduced);
    g_ptr_array_unref(triage->compared);
    g_hash_table_unref(triage->unlogged);
    g_clear_pointer(&triage->toolchains, g_array_unref);
    g_free(triage);
}

static char *name_of(const cg_experiment_request_t *request)
{
    return g_strdup_printf("%d %u %s %u", request->kind, request->finding, request->build,
                           request->reduced);
}

static gboolean are_jobs_done(const cg_triage_t *triage)
{
    return triage->run->phase > CG_RUN_GROWING;
}

static gboolean has_time_to_reduce(const cg_triage_t *triage)
{
    const cg_sweep_run_t *run = triage->run;
    double budget = triage->options.diagnose_seconds * cg_grid_slots(run->grid);
    if (triage->options.reduce)
        return TRUE;
    if (budget > 0)
        return budget - triage->diagnosing_seconds >= shortest_reduction_seconds;
    return !run->seeds || !triage->ended_at ||
           cg_run_seconds(run) < triage->ended_at + AFTER_GROWING_SECONDS * run->slowness;
}

/* A diagnosis that only joins a bug which had one already is no news. */
static void log_diagnosed(cg_triage_t *triage, const cg_catalog_t *catalog)
{
    cg_run_counts_t *tally = &triage->run->tally;
    tally->undiagnosed = 0;
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        guint counts[2] = {0};
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            if (evidence->diagnosis && !cg_evidence_is_noise(evidence))
                counts[g_hash_table_contains(triage->unlogged,
                                             GUINT_TO_POINTER(evidence->owner->finding->number))]++;
        }
        if (!cg_bug_is_listed(bug))
            continue;
        tally->undiagnosed += triage->options.diagnose && bug->sweep_jobs && !bug->is_diagnosed;
        if (counts[TRUE] && !counts[FALSE]) {
            g_autofree char *line = cg_line_of_diagnosis(bug);
            cg_run_clear_progress(triage->run);
            cg_note("%s", line);
            tally->diagnosed++;
        }
    }
    g_hash_table_remove_all(triage->unlogged);
}

static GArray *plan_full_reductions(const cg_triage_t *triage, const cg_catalog_t *catalog)
{
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_is_listed(bug) && bug->confirmation == CG_CONFIRMED && bug->sweep_jobs)
            g_ptr_array_add(bugs, bug);
    }
    return cg_plan_reductions(
        catalog, bugs, &(cg_reduce_plan_t){triage->reduced, .splits = TRUE, .is_in_sweep = TRUE});
}

/* An experiment on a hang runs into time limits. It must not hold up the first diagnoses, and at
 * the end it must not start last. */
static void enqueue(cg_triage_t *triage, const cg_catalog_t *catalog, const GArray *requests)
{
    const cg_sweep_run_t *run = triage->run;
    for (guint pass = 0; pass < 2; pass++) {
        gboolean takes_hangs = are_jobs_done(triage) == (pass == 0);
        CG_EACH (const cg_experiment_request_t, request, requests) {
            const cg_evidence_t *evidence = catalog->evidence->pdata[request->finding];
            g_autofree char *name = name_of(request);
            if ((evidence && evidence->signature->outcome == CG_TIMEOUT) != takes_hangs ||
                g_hash_table_contains(triage->under_way, name) ||
                GPOINTER_TO_UINT(g_hash_table_lookup(triage->tries, name)) >= TRIES_MAX ||
                /* The other parts are running, and would do the same. */
                (!are_jobs_done(triage) && request->finding % run->parts != run->part - 1))
                continue;
            struct question *question = g_new0(struct question, 1);
            question->request = *request;
            question->is_first_diagnosis =
                request->kind == CG_DIAGNOSE && !cg_catalog_result(catalog, request);
            g_queue_push_tail(&triage->waiting, question);
        }
    }
}

static guint64 count_news(const cg_triage_t *triage)
{
    const cg_sweep_run_t *run = triage->run;
    return (guint64)run->tally.experiments_done + cg_ledger_hints(run->ledger)->len + 1;
}

/* A folder holds one build, so only the newest that was there can still be. */
static GArray *installed_or_swept(const cg_catalog_t *catalog)
{
    GArray *toolchains = cg_toolchain_list();
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);
    CG_EACH (const cg_toolchain_t, installed, toolchains)
        g_hash_table_add(folders, (gpointer)installed->tools);
    for (guint i = catalog->toolchains->len; i-- > 0;) {
        const cg_toolchain_t *known = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (g_hash_table_add(folders, (gpointer)known->tools) &&
            (cg_builds_in_sweep(catalog, known->build) || cg_toolchain_check(known, NULL)))
            g_array_append_vals(toolchains, known, 1);
    }
    return toolchains;
}

static void unpack_rebuilt(cg_store_t *store, const cg_catalog_t *catalog)
{
    CG_EACH (cg_toolchain_t, known, catalog->toolchains) {
        g_autoptr(GError) problem = NULL;
        if (!cg_builds_in_sweep(catalog, known->build) &&
            cg_copy_exists(cg_store_copies_folder(store), known->build) &&
            !cg_store_make_runnable(store, known, &problem))
            cg_note("LLVM %s cannot be run: %s", cg_toolchain_label(known), problem->message);
    }
}

static gboolean find_compared(cg_triage_t *triage, const cg_catalog_t *catalog, GError **error)
{
    unpack_rebuilt(triage->run->store, catalog);
    g_autoptr(GArray) toolchains = triage->options.compared ? g_array_ref(triage->options.compared)
                                                            : installed_or_swept(catalog);
    triage->has_looked_for_builds = TRUE;
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        const cg_toolchain_t *known = cg_catalog_toolchain(catalog, toolchain->build);
        g_ptr_array_add(triage->compared, (gpointer)toolchain->build);
        if ((!known || (known->tools != toolchain->tools && !cg_toolchain_check(known, NULL))) &&
            !cg_store_put(triage->run->store, CG_TABLE_TOOLCHAINS, toolchain->build, toolchain,
                          error))
            return FALSE;
    }
    return TRUE;
}

/* Looking for other builds takes a while, so it waits for the first bug. */
static cg_catalog_t *load_catalog(cg_triage_t *triage, GError **error)
{
    const cg_sweep_run_t *run = triage->run;
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_PLAIN, error);
    if (!catalog || triage->has_looked_for_builds || !cg_wants_other_builds(catalog))
        return g_steal_pointer(&catalog);
    if (!find_compared(triage, catalog, error))
        return NULL;
    return triage->compared->len
               ? cg_catalog_load(run->store, run->id.sweep, CG_CATALOG_PLAIN, error)
               : g_steal_pointer(&catalog);
}

gboolean cg_triage_plan(cg_triage_t *triage, GError **error)
{
    cg_sweep_run_t *run = triage->run;
    double start = cg_run_seconds(run);
    g_autoptr(cg_catalog_t) catalog =
        cg_ledger_commit(run->ledger, TRUE, error) ? load_catalog(triage, error) : NULL;
    if (!catalog)
        return FALSE;
    g_clear_pointer(&triage->toolchains, g_array_unref);
    triage->toolchains = g_array_ref(catalog->toolchains);
    log_diagnosed(triage, catalog);
    triage->has_begun_early |= !are_jobs_done(triage);
    if (are_jobs_done(triage) && !triage->ended_at) {
        triage->ended_at = start;
        g_hash_table_remove_all(triage->tries); /* reproducers no longer change */
    }
    g_autoptr(GArray) requests =
        cg_plan_triage(catalog, (cg_triage_plan_t){are_jobs_done(triage), !triage->has_begun_early,
                                                   triage->options.diagnose,
                                                   has_time_to_reduce(triage), triage->compared});
    g_list_free_full(triage->waiting.head, g_free);
    g_queue_init(&triage->waiting);
    enqueue(triage, catalog, requests);
    if (triage->options.reduce && are_jobs_done(triage) && !cg_triage_left(triage)) {
        g_autoptr(GArray) reductions = plan_full_reductions(triage, catalog);
        enqueue(triage, catalog, reductions);
    }
    triage->news = count_news(triage);
    triage->planned_at = cg_run_seconds(run);
    triage->plan_cost = triage->planned_at - start;
    return TRUE;
}

gboolean cg_triage_is_due(const cg_triage_t *triage)
{
    const cg_sweep_run_t *run = triage->run;
    double now = cg_run_seconds(run);
    if (!run->id.run || triage->news == count_news(triage))
        return FALSE;
    if (are_jobs_done(triage) ? !triage->has_begun_early || triage->waiting.length
                              : run->phase != CG_RUN_GROWING && now < quiet_seconds)
        return FALSE;
    gboolean is_idle = cg_grid_has_free_slot(run->grid) ||
                       (run->phase == CG_RUN_GROWING && !triage->waiting.length);
    return now - triage->planned_at >=
           MAX(plan_seconds, triage->plan_cost / (is_idle ? idle_share : busy_share));
}

guint cg_triage_left(const cg_triage_t *triage)
{
    return triage->waiting.length + g_hash_table_size(triage->under_way);
}

static gboolean receive_result(gpointer owner, gpointer payload, cg_message_t *answer,
                               GError **error)
{
    const cg_triage_t *triage = owner;
    const struct question *question = payload;
    const cg_experiment_request_t *request = &question->request;
    CG_EACH (const cg_item_t, item, answer->items)
        cg_run_note_undone(triage->run, item->entry->reason, FALSE, item->entry->name, NULL);
    if (!answer->details)
        return TRUE; /* the worker's host lacks that toolchain, or has left it undone */
    void *result = cg_record_read(cg_experiments[request->kind].record, answer->details, error);
    gboolean is_stored = result && cg_store_put_result(triage->run->store, request, result, error);
    is_stored =
        is_stored && (request->kind != CG_EXAMINE || !((cg_examination_t *)result)->finishes ||
                      cg_jobs_refute_hang(triage->run, request->finding, error));
    if (question->is_first_diagnosis)
        g_hash_table_add(triage->unlogged, GUINT_TO_POINTER(request->finding));
    cg_record_unref(result);
    return is_stored;
}

static void end_question(gpointer owner, gpointer payload, gboolean is_done)
{
    cg_triage_t *triage = owner;
    const struct question *question = payload;
    cg_run_counts_t *tally = &triage->run->tally;
    g_autofree char *name = name_of(&question->request);
    g_hash_table_remove(triage->under_way, name);
    if (!is_done) {
        g_queue_push_head(&triage->waiting, payload);
        return;
    }
    double seconds = cg_run_seconds(triage->run) - question->asked_at;
    cg_experiment_kind_t kind = question->request.kind;
    tally->experiments_done++;
    tally->triage_seconds += seconds;
    triage->diagnosing_seconds += kind == CG_REDUCE || kind == CG_DIAGNOSE ? seconds : 0;
    if (kind == CG_REDUCE)
        g_hash_table_add(triage->reduced, GUINT_TO_POINTER(question->request.finding));
    guint tries = GPOINTER_TO_UINT(g_hash_table_lookup(triage->tries, name));
    g_hash_table_insert(triage->tries, g_steal_pointer(&name), GUINT_TO_POINTER(tries + 1));
    g_free(payload);
}

gboolean cg_triage_assign(cg_triage_t *triage, GError **error)
{
    const cg_sweep_run_t *run = triage->run;
    while (triage->waiting.length && cg_grid_has_free_slot(run->grid)) {
        g_autofree struct question *question = g_queue_pop_head(&triage->waiting);
        const cg_experiment_request_t *request = &question->request;
        if (request->kind == CG_REDUCE && !has_time_to_reduce(triage))
            continue;
        cg_finding_t *finding = cg_store_experiment_input(run->store, request, error);
        if (!finding)
            return FALSE;
        g_autoptr(cg_message_t) task = cg_message_new(CG_MESSAGE_EXPERIMENT, 0);
        g_ptr_array_add(task->findings, finding);
        const cg_toolchain_t *toolchain = cg_find_build(triage->toolchains, request->build);
        double seconds = triage->options.reduce ? REDUCE_SECONDS : QUICK_REDUCE_SECONDS;
        cg_experiment_task_t details = {cg_experiments[request->kind].name, *toolchain,
                                        toolchain->slowness * seconds};
        task->details = cg_record_to_json(&cg_experiment_task_record, &details);
        g_hash_table_add(triage->under_way, name_of(request));
        question->asked_at = cg_run_seconds(run);
        cg_grid_assign(
            run->grid, task, NULL,
            (cg_task_t){receive_result, end_question, triage, g_steal_pointer(&question)});
    }
    return TRUE;
}
