#include "corpus-tools/filing/batch.h"

#include "coordinator/lib/planning/closing.h"
#include "corpus-tools/filing/lit.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/reduce/reduce.h"

typedef struct {
    const cg_catalog_t *catalog;
    guint count;
    const cg_batch_options_t *options;
    GError *error; /* the first; atomic */
    GMutex lock;   /* of all below */
    cg_store_t *store;
    guint done;
} batch_t;

static cg_finding_t *load(batch_t *batch, const cg_evidence_t *evidence, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->lock);
    (void)locker;
    if (!evidence->reduction || batch->options->afresh)
        return cg_store_finding(batch->store, evidence->finding->number, error);
    /* It goes on from its own reduced form, which need not be the one that its bug shows. */
    cg_bug_t bug = *evidence->bug;
    bug.reduced = evidence;
    return cg_bug_reproducer(&bug, batch->store, error);
}

static char *describe(const json_t *result, double seconds)
{
    const char *module = json_string_value(json_object_get(result, "module"));
    if (!module)
        return g_strconcat("not reduced: ", cg_json_string(result, "error"), NULL);
    guint lines = cg_count_lines(module);
    g_autofree char *time = cg_text_duration(seconds);
    const char *unfinished = cg_json_string(result, "unfinished");
    return g_strdup_printf("%u line%s in %s%s%s", lines, cg_plural(lines), time,
                           *unfinished ? "; " : "", unfinished);
}

/* A failure never replaces a reduced form. */
static gboolean keep(batch_t *batch, const cg_evidence_t *evidence, const json_t *result,
                     double seconds, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->lock);
    (void)locker;
    cg_chore_t chore = {CG_CHORE_REDUCE, evidence->finding->number,
                        evidence->finding->config.build};
    if ((json_object_get(result, "module") || !evidence->reduction) &&
        !cg_closing_store_result(batch->store, &chore, result, error))
        return FALSE;
    g_autofree char *outcome = describe(result, seconds);
    cg_note("[%u/%u] %s on %s, LLVM %s: %s", ++batch->done, batch->count, evidence->bug->id,
            *evidence->finding->config.triple ? evidence->finding->config.triple : "its own target",
            cg_llvm_label(cg_catalog_llvm(batch->catalog, &evidence->finding->config)), outcome);
    return TRUE;
}

/* An LLVM that is rebuilt meanwhile gives answers that say nothing about the finding. */
static gboolean reduce_one(batch_t *batch, const cg_evidence_t *evidence, GError **error)
{
    const cg_toolchain_t *toolchain =
        cg_catalog_toolchain(batch->catalog, evidence->finding->config.build);
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(cg_finding_t) finding = load(batch, evidence, error);
    double budget = batch->options->seconds * (batch->options->stretches ? toolchain->slowness : 1);
    g_autoptr(json_t) result = finding ? cg_reduce(executor, finding, budget, error) : NULL;
    return result && cg_toolchain_check(toolchain, error) &&
           keep(batch, evidence, result, g_timer_elapsed(timer, NULL), error);
}

static void work(gpointer evidence, gpointer data)
{
    batch_t *batch = data;
    g_autoptr(GError) problem = NULL;
    if (g_atomic_pointer_get(&batch->error) || reduce_one(batch, evidence, &problem))
        return;
    if (g_atomic_pointer_compare_and_exchange(&batch->error, NULL, problem))
        problem = NULL;
    cg_executor_stop_all();
}

gboolean cg_batch_reduce(cg_store_t *store, const cg_catalog_t *catalog, const GPtrArray *evidence,
                         const cg_batch_options_t *options, GError **error)
{
    batch_t batch = {
        .catalog = catalog, .count = evidence->len, .options = options, .store = store};
    g_mutex_init(&batch.lock);
    GThreadPool *pool = g_thread_pool_new(work, &batch, (gint)options->threads, FALSE, NULL);
    for (guint i = 0; i < evidence->len; i++)
        g_thread_pool_push(pool, evidence->pdata[i], NULL);
    g_thread_pool_free(pool, FALSE, TRUE);
    g_mutex_clear(&batch.lock);
    if (batch.error)
        g_propagate_error(error, batch.error);
    return !batch.error;
}
