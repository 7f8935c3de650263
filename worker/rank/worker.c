#include "worker/rank/worker.h"

#include <pthread.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/transport/link.h"
#include "worker/tasks/grow/grow.h"

static cg_task_function_t *const task_functions[CG_MESSAGE_KINDS] = {
    [CG_MESSAGE_SCAN] = cg_task_scan,
    [CG_MESSAGE_COMPILE] = cg_task_compile,
    [CG_MESSAGE_EXPERIMENT] = cg_task_experiment,
    [CG_MESSAGE_CHECK] = cg_task_check,
    [CG_MESSAGE_GROW] = cg_task_grow,
};

/* How long a slot may be blocked: 15 leases, since a file server can be away for minutes and come
 * back, and far less once the rank is to stop. */
enum {
    BLOCKED_BEATS = 75,
    BLOCKED_AT_STOP_US = 2000000
};

struct thread {
    cg_worker_t *worker;
    GThread *handle;
    clockid_t clock;
    cg_slot_t *_Atomic busy_slot; /* NULL between tasks */
    gint has_ended;
    gint64 cpu_ns, checked_at, blocked_us;
};

struct cg_worker {
    cg_rank_state_t *rank; /* NULL until a plan is accepted */
    GAsyncQueue *tasks, *answers;
    GPtrArray *threads; /* of struct thread */
    gint busy;          /* tasks waiting or running */
    gint64 last_spoke, watched_at;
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
    /* The coordinator may have ignored the answers to an earlier task, if they came too late. */
    g_hash_table_remove_all(slot->sent);
    cg_slot_record_coverage(slot,
                            task->kind == CG_MESSAGE_COMPILE || task->kind == CG_MESSAGE_GROW);
    task_functions[task->kind](slot, task, answer);
    cg_slot_report_coverage(slot, answer);
    g_autoptr(GError) error = g_steal_pointer(&slot->error);
    answer->is_last = !error;
    if (!error || g_error_matches(error, CG_ERROR, CG_ERROR_STOPPED))
        return g_steal_pointer(&answer);
    cg_post(slot->answers, answer);
    return status_message(0, error);
}

static gpointer run_slot(gpointer data)
{
    struct thread *thread = data;
    cg_worker_t *worker = thread->worker;
    g_autoptr(cg_slot_t) slot = cg_slot_new(worker->rank, worker->answers);
    pthread_getcpuclockid(pthread_self(), &thread->clock);
    for (;;) {
        g_autoptr(cg_message_t) task = g_async_queue_pop(worker->tasks);
        if (task->kind == CG_MESSAGE_STOP)
            break;
        thread->busy_slot = slot;
        g_autoptr(cg_message_t) last = do_task(slot, task);
        thread->busy_slot = NULL;
        g_atomic_int_add(&worker->busy, -1);
        cg_post(worker->answers, last);
    }
    g_atomic_int_set(&thread->has_ended, TRUE);
    return NULL;
}

/* How long THREAD's task has used no CPU. A slot polls whatever it waits for, so only a call that
 * does not return uses none. A long gap between two looks means that this process was suspended. */
static gint64 blocked_us(struct thread *thread)
{
    struct timespec used = {0};
    gboolean is_busy = thread->busy_slot && clock_gettime(thread->clock, &used) == 0;
    gint64 cpu_ns = (gint64)used.tv_sec * 1000000000 + used.tv_nsec;
    gint64 now = g_get_monotonic_time();
    gint64 gap = MIN(now - thread->checked_at, G_USEC_PER_SEC);
    thread->blocked_us = is_busy && cpu_ns == thread->cpu_ns ? thread->blocked_us + gap : 0;
    thread->cpu_ns = cpu_ns;
    thread->checked_at = now;
    return thread->blocked_us;
}

/* The rank still speaks for a blocked slot, whose lease would therefore never end. */
static void report_blocked_slots(cg_worker_t *worker, gint64 now)
{
    if (now - worker->watched_at < G_USEC_PER_SEC / 2)
        return;
    worker->watched_at = now;
    CG_EACH_POINTER (struct thread, thread, worker->threads) {
        gint64 limit = (gint64)worker->rank->plan.heartbeat_ms * 1000 * BLOCKED_BEATS;
        gint64 before = thread->blocked_us;
        const cg_slot_t *slot = thread->busy_slot;
        if (blocked_us(thread) <= limit || before > limit || !slot)
            continue;
        g_autofree char *time = cg_text_duration((double)limit / G_USEC_PER_SEC);
        g_autoptr(GError) error = NULL;
        cg_fail(&error, CG_ERROR_ENVIRONMENT,
                "a slot on %s has been blocked for %s, as by a hung mount; its last input was %s",
                g_get_host_name(), time, cg_corpus_last_path(slot->corpus));
        g_autoptr(cg_message_t) fault = status_message(0, error);
        cg_post(worker->answers, fault);
    }
}

/* Those that are blocked stay in the list. */
static void end_slots(cg_worker_t *worker)
{
    if (g_atomic_int_get(&worker->busy))
        cg_executor_stop_all();
    for (guint i = 0; i < worker->threads->len; i++)
        g_async_queue_push_front(worker->tasks, cg_message_new(CG_MESSAGE_STOP, 0));
    for (gboolean is_awaited = TRUE; is_awaited;) {
        is_awaited = FALSE;
        for (guint i = worker->threads->len; i-- > 0;) {
            struct thread *thread = worker->threads->pdata[i];
            if (g_atomic_int_get(&thread->has_ended)) {
                g_thread_join(thread->handle);
                g_free(g_ptr_array_remove_index(worker->threads, i));
            } else {
                is_awaited |= blocked_us(thread) < BLOCKED_AT_STOP_US;
            }
        }
        g_usleep(is_awaited ? 1000 : 0);
    }
}

void cg_worker_free(cg_worker_t *worker)
{
    end_slots(worker);
    if (worker->threads->len) /* they may yet wake, and use all of it */
        return;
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
    for (guint i = 0; worker->rank && i < worker->rank->plan.slots; i++) {
        struct thread *thread = g_new0(struct thread, 1);
        thread->worker = worker;
        thread->handle = g_thread_new("slot", run_slot, thread);
        g_ptr_array_add(worker->threads, thread);
    }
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
    if (!worker->is_stopped)
        report_blocked_slots(worker, now);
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
