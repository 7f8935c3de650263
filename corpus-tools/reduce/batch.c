#include "corpus-tools/reduce/batch.h"

#include <string.h>

#include "coordinator/catalog/closing.h"
#include "corpus-tools/reduce/executors.h"
#include "corpus-tools/reduce/lit.h"
#include "proto/error.h"
#include "proto/text.h"
#include "worker/reduce/reduce.h"

typedef struct {
    const cg_catalog_t *catalog;
    const GPtrArray *evidence;
    const cg_batch_options_t *options;
    GMutex lock; /* of all below */
    cg_store_t *store;
    guint taken, done;
    GError *error;
} batch_t;

static cg_finding_t *load(batch_t *batch, const cg_evidence_t *evidence, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->lock);
    (void)locker;
    if (evidence->reduction && !batch->options->afresh && evidence == evidence->bug->reduced)
        return cg_bug_reproducer(evidence->bug, batch->store, error);
    return cg_store_finding(batch->store, evidence->finding->number, error);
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
    cg_note("[%u/%u] %s on %s, LLVM %s: %s", ++batch->done, batch->evidence->len, evidence->bug->id,
            *evidence->finding->config.triple ? evidence->finding->config.triple : "its own target",
            evidence->finding->config.llvm, outcome);
    return TRUE;
}

static gboolean reduce_one(batch_t *batch, cg_executor_t *executor, const cg_evidence_t *evidence,
                           GError **error)
{
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(cg_finding_t) finding = load(batch, evidence, error);
    g_autoptr(json_t) result =
        finding ? cg_reduce(executor, finding, batch->options->seconds, error) : NULL;
    return result && keep(batch, evidence, result, g_timer_elapsed(timer, NULL), error);
}

/* Hands in PROBLEM, if any. NULL when there is nothing more to do. */
static const cg_evidence_t *next_task(batch_t *batch, GError **problem)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&batch->lock);
    (void)locker;
    if (*problem && !batch->error) {
        batch->error = g_steal_pointer(problem);
        cg_executor_stop_all();
    }
    if (batch->error || batch->taken == batch->evidence->len)
        return NULL;
    return batch->evidence->pdata[batch->taken++];
}

static gpointer work(gpointer data)
{
    batch_t *batch = data;
    g_autoptr(GError) problem = NULL;
    g_autoptr(cg_executors_t) executors = cg_executors_new(batch->catalog);
    for (const cg_evidence_t *evidence; (evidence = next_task(batch, &problem));)
        reduce_one(batch, cg_executors_get(executors, evidence->finding->config.build), evidence,
                   &problem);
    return NULL;
}

gboolean cg_batch_reduce(cg_store_t *store, const cg_catalog_t *catalog, const GPtrArray *evidence,
                         const cg_batch_options_t *options, GError **error)
{
    batch_t batch = {.catalog = catalog, .evidence = evidence, .options = options, .store = store};
    g_mutex_init(&batch.lock);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len < MIN(options->threads, evidence->len))
        g_ptr_array_add(threads, g_thread_new("reduce", work, &batch));
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    g_mutex_clear(&batch.lock);
    if (batch.error)
        g_propagate_error(error, batch.error);
    return !batch.error;
}
