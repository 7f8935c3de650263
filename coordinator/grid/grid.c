#include "coordinator/grid/grid.h"

#include "proto/base/error.h"
#include "proto/transport/link.h"
#include "worker/rank/worker.h"

enum {
    /* On a grid this large, rank 0's core is better spent on keeping the others fed. */
    RANKS_TO_ONLY_COORDINATE = 128,
    FIRST_NAP_US = 100,
    POLLING_NAP_US = 2000,
    ALONE_NAP_US = 50000,
    QUIET_PER_NAP = 100,
    MESSAGES_PER_PUMP = 256,
    CHECK_US = 100000,
    BEATS_PER_LEASE = 5,
};

typedef enum {
    STARTING,
    WORKING,
    SILENT,
    REFUSED,
    ENDED
} rank_state_t;

struct rank {
    rank_state_t state;
    const char *host; /* interned; NULL until it is ready */
    guint slots, tasks;
    guint hints_sent;
    gint64 heard_at;
    gboolean is_listed; /* among those with a free slot */
};

struct lease {
    guint64 id;
    struct rank *rank; /* NULL while it waits for another node */
    cg_task_t task;
    GBytes *frame; /* its message; each item's place is that in the task as it was first assigned */
    const GArray *hints;
    GPtrArray *failed;  /* the ranks that could not read some of it, or NULL */
    GHashTable *unread; /* the places in FRAME that RANK could not read, or NULL */
};

struct cg_grid {
    struct rank *ranks;
    guint count, slots, usable; /* usable: ranks that work or are starting */
    cg_worker_t *local;
    GQueue with_room;
    GHashTable *leases;
    GQueue passed_on; /* of the leases that wait */
    guint64 last_task, nap_us;
    gint64 lease_us, checked_at, assigned_at;
    GHashTable *told; /* the hosts and faults that were printed */
    GArray *reached;
    gboolean is_stopping;
};

static void free_lease(gpointer data)
{
    struct lease *lease = data;
    g_bytes_unref(lease->frame);
    g_clear_pointer(&lease->failed, g_ptr_array_unref);
    g_clear_pointer(&lease->unread, g_hash_table_unref);
    g_free(lease);
}

cg_grid_t *cg_grid_new(guint ranks)
{
    cg_grid_t *grid = g_new0(cg_grid_t, 1);
    grid->ranks = g_new0(struct rank, ranks);
    grid->count = grid->usable = ranks;
    grid->local = cg_worker_new();
    grid->leases = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_lease);
    grid->told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    grid->reached = CG_ROWS(guint64);
    return grid;
}

GArray *cg_grid_reached(cg_grid_t *grid)
{
    return grid->reached;
}

void cg_grid_free(cg_grid_t *grid)
{
    cg_worker_free(grid->local);
    g_free(grid->ranks);
    g_queue_clear(&grid->with_room);
    g_hash_table_unref(grid->leases);
    g_hash_table_unref(grid->told);
    g_array_unref(grid->reached);
    g_free(grid);
}

static guint number_of(const cg_grid_t *grid, const struct rank *rank)
{
    return (guint)(rank - grid->ranks);
}

static void deliver(cg_grid_t *grid, guint number, GBytes *frame)
{
    if (number)
        cg_link_send(number, frame);
    else
        cg_worker_accept(grid->local, frame);
}

static GBytes *encode_plan(const cg_plan_t *plan)
{
    g_autoptr(cg_message_t) message = cg_message_new(CG_MESSAGE_PLAN, 0);
    message->details = cg_record_to_json(&cg_plan_record, plan);
    return cg_message_encode(message);
}

void cg_grid_start(cg_grid_t *grid, const cg_plan_t *plan, double lease_seconds)
{
    cg_plan_t own = *plan;
    own.heartbeat_ms = (guint)(lease_seconds * 1000 / BEATS_PER_LEASE);
    g_autoptr(GBytes) frame = encode_plan(&own);
    grid->lease_us = (gint64)(lease_seconds * G_USEC_PER_SEC);
    grid->checked_at = grid->assigned_at = g_get_monotonic_time();
    for (guint i = 0; i < grid->count; i++)
        grid->ranks[i].heard_at = grid->checked_at;
    for (guint i = 1; i < grid->count; i++)
        deliver(grid, i, frame);
    if (grid->count >= RANKS_TO_ONLY_COORDINATE)
        own.slots = 0;
    g_autoptr(GBytes) own_frame = encode_plan(&own);
    deliver(grid, 0, own_frame);
}

guint cg_grid_ranks(const cg_grid_t *grid)
{
    return grid->count;
}

guint cg_grid_slots(const cg_grid_t *grid)
{
    return MAX(grid->slots, 1);
}

guint cg_grid_tasks(const cg_grid_t *grid)
{
    return g_hash_table_size(grid->leases);
}

static gboolean has_room(const struct rank *rank)
{
    return rank->state == WORKING && rank->tasks < rank->slots;
}

static void list_if_free(cg_grid_t *grid, struct rank *rank)
{
    if (has_room(rank) && !rank->is_listed) {
        rank->is_listed = TRUE;
        g_queue_push_tail(&grid->with_room, rank);
    }
}

gboolean cg_grid_has_free_slot(cg_grid_t *grid)
{
    while (grid->with_room.head && !has_room(grid->with_room.head->data))
        ((struct rank *)g_queue_pop_head(&grid->with_room))->is_listed = FALSE;
    return grid->with_room.head != NULL;
}

static void send_task(cg_grid_t *grid, struct lease *lease, struct rank *rank,
                      cg_message_t *message)
{
    lease->rank = rank;
    rank->tasks++;
    message->task = lease->id;
    const GArray *hints = lease->hints;
    if (hints && rank->hints_sent < hints->len) {
        g_array_append_vals(message->hints, &g_array_index(hints, cg_hint_t, rank->hints_sent),
                            hints->len - rank->hints_sent);
        rank->hints_sent = hints->len;
    }
    g_bytes_unref(lease->frame);
    lease->frame = cg_message_encode(message);
    deliver(grid, number_of(grid, rank), lease->frame);
    grid->nap_us = 0;
    grid->assigned_at = g_get_monotonic_time();
}

static void add_lease(cg_grid_t *grid, struct lease *lease)
{
    lease->id = ++grid->last_task;
    g_hash_table_insert(grid->leases, &lease->id, lease);
}

void cg_grid_assign(cg_grid_t *grid, cg_message_t *message, const GArray *hints, cg_task_t task)
{
    struct rank *rank = g_queue_pop_head(&grid->with_room);
    struct lease *lease = g_new(struct lease, 1);
    *lease = (struct lease){.task = task, .hints = hints};
    add_lease(grid, lease);
    for (guint i = 0; i < message->items->len; i++)
        g_array_index(message->items, cg_item_t, i).place = i;
    send_task(grid, lease, rank, message);
    rank->is_listed = FALSE;
    list_if_free(grid, rank);
}

static void end_lease(cg_grid_t *grid, struct lease *lease, gboolean is_done)
{
    lease->task.end(lease->task.owner, lease->task.payload, is_done);
    g_hash_table_remove(grid->leases, &lease->id);
}

/* Each node gets one try. The second try may be on the same node, as one rank may be at fault. */
static gboolean may_try(const struct lease *lease, const struct rank *rank)
{
    CG_EACH_POINTER (const struct rank, failed, lease->failed) {
        if (failed == rank || (failed->host == rank->host && lease->failed->len > 1))
            return FALSE;
    }
    return rank->state == STARTING || (rank->state == WORKING && rank->slots);
}

/* One that may try LEASE, with a free slot if there is such a one; or NULL. */
static struct rank *next_to_try(cg_grid_t *grid, const struct lease *lease)
{
    struct rank *found = NULL;
    for (struct rank *rank = grid->ranks; rank < grid->ranks + grid->count; rank++) {
        if ((!found || (!has_room(found) && has_room(rank))) && may_try(lease, rank))
            found = rank;
    }
    return found;
}

/* These come before new tasks, which would keep every slot busy. */
static void assign_passed_on(cg_grid_t *grid)
{
    for (struct lease *lease; (lease = g_queue_peek_head(&grid->passed_on));) {
        struct rank *rank = grid->is_stopping ? NULL : next_to_try(grid, lease);
        if (rank && !has_room(rank))
            return;
        g_queue_pop_head(&grid->passed_on);
        if (!rank) {
            end_lease(grid, lease, FALSE);
            continue;
        }
        g_autoptr(cg_message_t) message = cg_message_decode(lease->frame, NULL);
        g_array_set_size(message->hints, 0);
        for (guint i = message->items->len; i-- > 0;) {
            if (!g_hash_table_contains(lease->unread, GUINT_TO_POINTER(i)))
                g_array_remove_index(message->items, i);
        }
        g_clear_pointer(&lease->unread, g_hash_table_unref);
        send_task(grid, lease, rank, message);
    }
}

/* Takes TOPIC. */
static gboolean is_news(cg_grid_t *grid, char *topic)
{
    return g_hash_table_add(grid->told, topic);
}

/* Takes out of ANSWER what is about an item that its node could not read and another may try. */
static void hold_back_unread(cg_grid_t *grid, struct lease *lease, cg_message_t *answer)
{
    struct rank *rank = lease->rank;
    CG_EACH (const cg_item_t, item, answer->items) {
        if (!item->entry || !cg_reason_is_read_failure(item->entry->reason))
            continue;
        lease->failed = lease->failed ? lease->failed : g_ptr_array_new();
        if (!g_ptr_array_find(lease->failed, rank, NULL))
            g_ptr_array_add(lease->failed, rank);
        if (!lease->unread && !next_to_try(grid, lease))
            break;
        lease->unread = lease->unread ? lease->unread : g_hash_table_new(NULL, NULL);
        g_hash_table_add(lease->unread, GUINT_TO_POINTER(item->place));
        if (is_news(grid, g_strdup(rank->host)))
            cg_note("node %s cannot read %s (%s); what it cannot read goes to others", rank->host,
                    item->entry->name, item->entry->detail);
    }
    for (guint i = answer->items->len; lease->unread && i-- > 0;) {
        guint32 place = g_array_index(answer->items, cg_item_t, i).place;
        if (g_hash_table_contains(lease->unread, GUINT_TO_POINTER(place)))
            g_array_remove_index(answer->items, i);
    }
}

/* A task that was passed on has fewer items, but its owner knows them by their first places. */
static void restore_places(const struct lease *lease, cg_message_t *answer)
{
    g_autoptr(cg_message_t) task = cg_message_decode(lease->frame, NULL);
    CG_EACH (cg_item_t, item, answer->items) {
        if (item->place < task->items->len)
            item->place = g_array_index(task->items, cg_item_t, item->place).place;
    }
}

static gboolean revoke_if_of(G_GNUC_UNUSED gpointer key, gpointer value, gpointer rank)
{
    struct lease *lease = value;
    if (lease->rank != rank)
        return FALSE;
    lease->task.end(lease->task.owner, lease->task.payload, FALSE);
    return TRUE;
}

static void set_state(cg_grid_t *grid, struct rank *rank, rank_state_t state)
{
    grid->slots -= rank->state == WORKING ? rank->slots : 0;
    grid->usable -= rank->state <= WORKING;
    rank->state = state;
    grid->slots += state == WORKING ? rank->slots : 0;
    grid->usable += state <= WORKING;
    if (state != WORKING && rank->tasks) {
        g_hash_table_foreach_remove(grid->leases, revoke_if_of, rank);
        rank->tasks = 0;
    }
    list_if_free(grid, rank);
}

static gboolean has_no_worker_left(const cg_grid_t *grid)
{
    const struct rank *own = &grid->ranks[0];
    return grid->usable == (own->state == WORKING && !own->slots ? 1 : 0);
}

/* A node that cannot work is refused, and the others go on. Bad input, or a fault on the last node,
 * ends the sweep. */
static gboolean accept_fault(cg_grid_t *grid, struct rank *rank, const cg_rank_status_t *status,
                             GError **error)
{
    if (rank->state != ENDED)
        set_state(grid, rank, REFUSED);
    if (grid->is_stopping)
        return TRUE;
    if (status->code != CG_ERROR_ENVIRONMENT || rank == grid->ranks || has_no_worker_left(grid))
        return cg_fail(error, status->code, "%s", status->fault);
    if (is_news(grid, g_strconcat(status->host, " ", status->fault, NULL)))
        cg_note("node %s is refused: %s", status->host, status->fault);
    return TRUE;
}

static gboolean accept_answer(cg_grid_t *grid, cg_message_t *answer, GError **error)
{
    struct lease *lease = g_hash_table_lookup(grid->leases, &answer->task);
    /* The lease has run out, and its jobs have gone to other slots. */
    if (!lease)
        return TRUE;
    hold_back_unread(grid, lease, answer);
    if (lease->failed)
        restore_places(lease, answer);
    gboolean is_received =
        lease->task.receive(lease->task.owner, lease->task.payload, answer, error);
    if (is_received && !answer->is_last)
        return TRUE;
    lease->rank->tasks--;
    list_if_free(grid, lease->rank);
    if (is_received && lease->unread) {
        /* Under a new id, since a slot that was given up may still answer. */
        g_hash_table_steal(grid->leases, &lease->id);
        add_lease(grid, lease);
        lease->rank = NULL;
        g_queue_push_tail(&grid->passed_on, lease);
    } else {
        end_lease(grid, lease, is_received);
    }
    return is_received;
}

static gboolean accept_frame(cg_grid_t *grid, struct rank *rank, GBytes *frame, GError **error)
{
    g_autoptr(cg_message_t) message = cg_message_decode(frame, error);
    cg_rank_status_t status = {0};
    if (!message ||
        ((message->kind == CG_MESSAGE_READY || message->kind == CG_MESSAGE_FAULT) &&
         !cg_record_from_json(&cg_rank_status_record, message->details, &status, error))) {
        g_prefix_error(error, "rank %u: ", number_of(grid, rank));
        return FALSE;
    }
    rank->heard_at = g_get_monotonic_time();
    g_array_append_vals(grid->reached, message->reached->data, message->reached->len);
    if (message->kind == CG_MESSAGE_READY && rank->state != ENDED) {
        rank->host = status.host;
        rank->slots = status.slots;
    }
    if (rank->state == SILENT || (rank->state == STARTING && rank->host))
        set_state(grid, rank, WORKING);
    if (message->kind == CG_MESSAGE_BYE)
        set_state(grid, rank, ENDED);
    if (message->kind == CG_MESSAGE_FAULT)
        return accept_fault(grid, rank, &status, error);
    return message->kind != CG_MESSAGE_ANSWER || accept_answer(grid, message, error);
}

/* Time that rank 0 spent waiting for Redis, or suspended, does not count as the others' silence. */
static void check_leases(cg_grid_t *grid)
{
    gint64 now = g_get_monotonic_time();
    gint64 away = now - grid->checked_at - CHECK_US;
    if (away < 0)
        return;
    grid->checked_at = now;
    for (struct rank *rank = grid->ranks + 1; rank < grid->ranks + grid->count; rank++) {
        rank->heard_at = MIN(rank->heard_at + (away > CHECK_US ? away : 0), now);
        gboolean is_dead = cg_link_has_failed(number_of(grid, rank));
        if (rank->state <= WORKING && (is_dead || now - rank->heard_at > grid->lease_us)) {
            cg_note("rank %u%s%s %s; its work goes to others", number_of(grid, rank),
                    rank->host ? " on " : "", rank->host ? rank->host : "",
                    is_dead ? "has died" : "is silent");
            set_state(grid, rank, SILENT);
        }
        if (is_dead)
            set_state(grid, rank, ENDED);
    }
}

gboolean cg_grid_pump(cg_grid_t *grid, GError **error)
{
    guint handled = 0;
    for (; handled < MESSAGES_PER_PUMP; handled++) {
        guint number = 0;
        g_autoptr(GBytes) frame = cg_worker_take(grid->local, 0);
        if (!frame)
            frame = cg_link_receive(&number);
        if (!frame && !handled) {
            number = 0;
            frame = cg_worker_take(grid->local, grid->count > 1 ? grid->nap_us : ALONE_NAP_US);
        }
        if (!frame)
            break;
        if (!accept_frame(grid, &grid->ranks[number], frame, error))
            return FALSE;
    }
    /* The longer the tasks have run, the less a late answer matters, so naps grow. */
    guint64 quiet_us = (guint64)(g_get_monotonic_time() - grid->assigned_at);
    guint64 longest = CLAMP(quiet_us / QUIET_PER_NAP, POLLING_NAP_US, ALONE_NAP_US);
    grid->nap_us = handled ? 0 : CLAMP(2 * grid->nap_us, FIRST_NAP_US, longest);
    if (grid->lease_us)
        check_leases(grid);
    assign_passed_on(grid);
    return grid->is_stopping || !has_no_worker_left(grid) ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "no rank is left to compile");
}

static gboolean has_rank_in(const cg_grid_t *grid, guint states)
{
    for (guint i = 0; i < grid->count; i++) {
        if (states & 1 << grid->ranks[i].state)
            return TRUE;
    }
    return FALSE;
}

void cg_grid_stop(cg_grid_t *grid, double seconds)
{
    if (grid->is_stopping)
        return;
    grid->is_stopping = TRUE;
    g_autoptr(cg_message_t) stop = cg_message_new(CG_MESSAGE_STOP, 0);
    g_autoptr(GBytes) frame = cg_message_encode(stop);
    for (guint i = grid->count; i-- > 0;) {
        if (grid->ranks[i].state != ENDED)
            deliver(grid, i, frame);
    }
    gint64 deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    while (has_rank_in(grid, 1 << STARTING | 1 << WORKING | 1 << REFUSED) &&
           g_get_monotonic_time() < deadline)
        cg_grid_pump(grid, NULL);
    for (guint i = 0; i < grid->count; i++) {
        if (grid->ranks[i].state != ENDED)
            set_state(grid, &grid->ranks[i], SILENT);
    }
    assign_passed_on(grid);
}

gboolean cg_grid_has_ended(const cg_grid_t *grid)
{
    return !has_rank_in(grid, ~(1U << ENDED));
}

gboolean cg_grid_has_lost_host(const cg_grid_t *grid)
{
    for (guint i = 0; i < grid->count; i++) {
        if (grid->ranks[i].state == SILENT &&
            g_strcmp0(grid->ranks[i].host, g_get_host_name()) != 0)
            return TRUE;
    }
    return FALSE;
}
