#include "worker/rank/worker.h"

#include "proto/base/error.h"
#include "proto/transport/link.h"
#include "worker/tasks/grow/grow.h"

static cg_task_function_t *const task_functions[CG_MESSAGE_KINDS] = {
    [CG_MESSAGE_SCAN] = cg_task_scan,
    [CG_MESSAGE_COMPILE] = cg_task_compile,
    [CG_MESSAGE_EXPERIMENT] = cg_task_experiment,
    [CG_MESSAGE_CHECK] = cg_task_check,
    [CG_MESSAGE_GROW] = cg_task_grow,
};

struct cg_worker {
    cg_rank_state_t *rank; /* NULL until a plan is accepted */
    GAsyncQueue *tasks, *answers;
    GPtrArray *threads;
    gint busy; /* tasks waiting or running */
    gint64 last_spoke;
    gboolean is_stopped;
};

cg_worker_t *cg_worker_new(void)
{
    cg_worker_t *worker = g_new0(cg_worker_t, 1);
    worker->tasks = g_async_queue_new_full((GDestroyNotify)cg_message_free);
    worker->answers = g_async_queue_new_full((GDestroyNotify)g_bytes_unref);
    worker->threads = g_ptr_array_new();
    return worker;
}

/* READY, or with an ERROR, FAULT. */
static cg_message_t *status_message(guint slots, const GError *error)
{
    cg_rank_status_t status = {.host = g_get_host_name(), .slots = slots};
    if (error) {
        status.fault = error->message;
        status.code = error->domain == CG_ERROR ? (guint)error->code : CG_ERROR_ENVIRONMENT;
    }
    cg_message_t *message = cg_message_new(error ? CG_MESSAGE_FAULT : CG_MESSAGE_READY, 0);
    message->details = cg_record_to_json(&cg_rank_status_record, &status);
    return message;
}

/* Returns the last answer, or a fault. */
static cg_message_t *do_task(cg_slot_t *slot, const cg_message_t *task)
{
    g_autoptr(cg_message_t) answer = cg_message_new(CG_MESSAGE_ANSWER, task->task);
    g_autoptr(GError) error = NULL;
    /* The coordinator may have ignored the answers to an earlier task, if they came too late. */
    g_hash_table_remove_all(slot->sent);
    answer->is_last = task_functions[task->kind](slot, task, answer, &error);
    if (!error || g_error_matches(error, CG_ERROR, CG_ERROR_STOPPED))
        return g_steal_pointer(&answer);
    cg_post(slot->answers, answer);
    return status_message(0, error);
}

static gpointer run_slot(gpointer data)
{
    cg_worker_t *worker = data;
    g_autoptr(cg_slot_t) slot = cg_slot_new(worker->rank, worker->answers);
    for (;;) {
        g_autoptr(cg_message_t) task = g_async_queue_pop(worker->tasks);
        if (task->kind == CG_MESSAGE_STOP)
            return NULL;
        g_autoptr(cg_message_t) last = do_task(slot, task);
        g_atomic_int_add(&worker->busy, -1);
        cg_post(worker->answers, last);
    }
}

static void end_slots(cg_worker_t *worker)
{
    if (g_atomic_int_get(&worker->busy))
        cg_executor_stop_all();
    for (guint i = 0; i < worker->threads->len; i++)
        g_async_queue_push_front(worker->tasks, cg_message_new(CG_MESSAGE_STOP, 0));
    for (guint i = 0; i < worker->threads->len; i++)
        g_thread_join(worker->threads->pdata[i]);
    g_ptr_array_set_size(worker->threads, 0);
}

void cg_worker_free(cg_worker_t *worker)
{
    end_slots(worker);
    g_ptr_array_unref(worker->threads);
    g_async_queue_unref(worker->tasks);
    g_async_queue_unref(worker->answers);
    g_clear_pointer(&worker->rank, cg_rank_state_free);
    g_free(worker);
}

static void accept_plan(cg_worker_t *worker, json_t *plan)
{
    g_autoptr(GError) error = NULL;
    worker->rank = cg_rank_state_new(plan, cg_link_node_ranks(), cg_link_node_id(), &error);
    for (guint i = 0; worker->rank && i < worker->rank->plan.slots; i++)
        g_ptr_array_add(worker->threads, g_thread_new("slot", run_slot, worker));
    g_autoptr(cg_message_t) reply = status_message(worker->threads->len, error);
    cg_post(worker->answers, reply);
}

void cg_worker_accept(cg_worker_t *worker, GBytes *frame)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_message_t) message = cg_message_decode(frame, &error);
    if (worker->is_stopped)
        return;
    if (!message) {
        g_autoptr(cg_message_t) fault = status_message(0, error);
        cg_post(worker->answers, fault);
    } else if (message->kind == CG_MESSAGE_PLAN) {
        accept_plan(worker, message->details);
    } else if (message->kind == CG_MESSAGE_STOP) {
        end_slots(worker);
        g_autoptr(cg_message_t) bye = cg_message_new(CG_MESSAGE_BYE, 0);
        cg_post(worker->answers, bye);
        worker->is_stopped = TRUE;
    } else if (worker->rank && task_functions[message->kind]) {
        for (guint i = 0; i < message->hints->len; i++)
            cg_rank_state_learn(worker->rank, g_array_index(message->hints, cg_hint_t, i));
        g_atomic_int_inc(&worker->busy);
        g_async_queue_push(worker->tasks, g_steal_pointer(&message));
    }
}

GBytes *cg_worker_take(cg_worker_t *worker, guint64 wait_us)
{
    GBytes *frame = wait_us ? g_async_queue_timeout_pop(worker->answers, wait_us)
                            : g_async_queue_try_pop(worker->answers);
    gint64 now = g_get_monotonic_time();
    if (!frame && worker->rank && !worker->is_stopped &&
        now - worker->last_spoke > (gint64)worker->rank->plan.heartbeat_ms * 1000) {
        g_autoptr(cg_message_t) alive = cg_message_new(CG_MESSAGE_ALIVE, 0);
        frame = cg_message_encode(alive);
    }
    if (frame)
        worker->last_spoke = now;
    return frame;
}

gboolean cg_worker_has_free_slot(const cg_worker_t *worker)
{
    return (guint)g_atomic_int_get(&worker->busy) < worker->threads->len;
}

gboolean cg_worker_is_done(const cg_worker_t *worker)
{
    return worker->is_stopped && g_async_queue_length(worker->answers) == 0;
}
