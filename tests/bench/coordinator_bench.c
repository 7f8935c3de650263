/* coordinator_bench.c - a SIMULATION of a large grid.
 *
 * The coordinator is the real one, with its scheduler, codec and Redis. This file takes the place
 * of proto/transport/link.c: one thread plays every other rank, and answers each task, in real
 * time, when a rank would have finished it. MPI's own cost is not in the figures. */
#include <math.h>
#include <stdio.h>

#include "coordinator/sweep/sweep.h"
#include "proto/base/error.h"
#include "proto/model/experiment.h"
#include "proto/transport/link.h"

enum {
    FAILING_PERCENT = 13,
    FINDINGS = 2000,
    MODULE_BYTES = 1500,
    JOB_US = 3000
};

static const struct scenario {
    const char *name;
    guint ranks;
    guint64 modules;
    double job_us;
    gboolean is_long_tailed;
} scenarios[] = {
    {"4,096 ranks, 3 ms a job", 4096, 400000, JOB_US, FALSE},
    {"4,096 ranks, no time a job (the ceiling)", 4096, 400000, 0, FALSE},
    {"256 ranks, long-tailed times", 256, 12000, JOB_US, TRUE},
};

struct letter {
    guint rank;
    GBytes *frame;
};

static struct {
    const struct scenario *scenario;
    GAsyncQueue *to_ranks, *to_coordinator;
    GSequence *working; /* of struct work */
    GRand *random;
    gboolean has_evidence[FINDINGS];
    guint64 jobs;
    double busy_us;
    gint64 started_at, finished_at;
} grid;

static struct letter *new_letter(guint rank, GBytes *frame)
{
    struct letter *letter = g_new(struct letter, 1);
    *letter = (struct letter){rank, frame};
    return letter;
}

gboolean cg_link_is_launched(void)
{
    return TRUE;
}

guint cg_link_node_ranks(void)
{
    return 1;
}

guint32 cg_link_node_id(void)
{
    return 0;
}

void cg_link_send(guint rank, GBytes *message)
{
    g_async_queue_push(grid.to_ranks, new_letter(rank, g_bytes_ref(message)));
}

GBytes *cg_link_receive(guint *rank)
{
    g_autofree struct letter *letter = g_async_queue_try_pop(grid.to_coordinator);
    *rank = letter ? letter->rank : 0;
    return letter ? letter->frame : NULL;
}

gboolean cg_link_has_failed(G_GNUC_UNUSED guint rank)
{
    return FALSE;
}

/* Pareto with shape 1.5, cut off at MOST times the least. */
static double long_tail(double most)
{
    return fmin(pow(1 - g_rand_double(grid.random), -1 / 1.5), most);
}

static void list_modules(const cg_item_t *range, cg_message_t *answer)
{
    if (!range->count) {
        cg_message_add_item(
            answer, (cg_item_t){.count = grid.scenario->modules, .entry = cg_entry_new("pack")});
        return;
    }
    for (guint64 index = range->entry->index; index < range->entry->index + range->count; index++) {
        g_autofree char *name =
            g_strdup_printf("corpus/folder-%d/module-%d.ll", (int)index / 1000, (int)index);
        cg_entry_t *entry = cg_entry_new(name);
        entry->hash = cg_hash(&index, sizeof index);
        entry->size =
            (guint64)(MODULE_BYTES * (grid.scenario->is_long_tailed ? long_tail(100) : 1));
        cg_message_add_item(answer, (cg_item_t){.entry = entry});
    }
}

/* Most failures are of a few kinds. */
static guint32 mention_finding(cg_message_t *answer, guint32 *places)
{
    guint kind = (guint)pow(FINDINGS, pow(g_rand_double(grid.random), 4)) - 1;
    if (!places[kind]) {
        g_array_append_vals(answer->hints, &(cg_hint_t){kind + 1, G_MAXUINT64, 0}, 1);
        places[kind] = answer->hints->len;
    }
    return places[kind];
}

/* Done when an answer leaves, since only the first to arrive needs evidence. */
static void add_evidence(cg_message_t *answer)
{
    for (guint i = 0; i < answer->hints->len; i++) {
        guint64 key = g_array_index(answer->hints, cg_hint_t, i).key;
        if (grid.has_evidence[key - 1])
            continue;
        grid.has_evidence[key - 1] = TRUE;
        cg_finding_t *finding = g_new0(cg_finding_t, 1);
        finding->config = cg_config_blank();
        finding->key = key;
        g_free(finding->text);
        finding->text = g_strdup_printf("LLVM ERROR: Cannot select: SIMULATED::KIND%d\n", (int)key);
        finding->reproducer = g_bytes_new_take(g_strnfill(MODULE_BYTES, ';'), MODULE_BYTES);
        g_ptr_array_add(answer->findings, finding);
    }
}

static void compile_modules(const cg_message_t *task, cg_message_t *answer)
{
    guint32 places[FINDINGS] = {0};
    double us = 0;
    for (guint i = 0; i < task->items->len && us < CG_SHARD_OVERDUE_US; i++) {
        const cg_entry_t *entry = g_array_index(task->items, cg_item_t, i).entry;
        cg_row_t *row = cg_row_new();
        g_array_set_size(row->cells, entry->configs->len);
        for (guint k = 0; k < entry->configs->len; k++) {
            gboolean fails = g_rand_int(grid.random) % 100 < FAILING_PERCENT;
            g_array_index(row->cells, cg_cell_t, k) =
                (cg_cell_t){.config = g_array_index(entry->configs, guint32, k),
                            .outcome = fails ? CG_FATAL : CG_OK,
                            .finding = fails ? mention_finding(answer, places) : 0};
            us += grid.scenario->job_us * (double)entry->size / MODULE_BYTES *
                  (grid.scenario->is_long_tailed ? long_tail(100) / 2 : 1);
        }
        grid.jobs += row->cells->len;
        cg_message_add_item(answer, (cg_item_t){.place = i, .row = row});
    }
    answer->cpu_us = (guint64)us;
    grid.busy_us += us;
}

static cg_message_t *answer_to(const cg_message_t *task)
{
    cg_message_t *answer = cg_message_new(CG_MESSAGE_ANSWER, task->task);
    answer->is_last = TRUE;
    if (task->kind == CG_MESSAGE_PLAN) {
        answer->kind = CG_MESSAGE_READY;
        answer->details =
            cg_record_to_json(&cg_rank_status_record, &(cg_rank_status_t){"simulated", .slots = 1});
        grid.started_at = grid.started_at ? grid.started_at : g_get_monotonic_time();
    } else if (task->kind == CG_MESSAGE_STOP) {
        answer->kind = CG_MESSAGE_BYE;
    } else if (task->kind == CG_MESSAGE_EXPERIMENT) {
        const cg_finding_t *finding = task->findings->pdata[0];
        cg_examination_t examination = {finding->weight, .confirmation = CG_CONFIRMED};
        answer->details = cg_record_to_json(&cg_examination_record, &examination);
    } else if (task->kind == CG_MESSAGE_COMPILE) {
        compile_modules(task, answer);
    }
    for (guint i = 0; task->kind == CG_MESSAGE_SCAN && i < task->items->len; i++)
        list_modules(&g_array_index(task->items, cg_item_t, i), answer);
    return answer;
}

struct work {
    gint64 due;
    guint rank;
    cg_message_t *answer;
};

static int by_due(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    gint64 gap = ((const struct work *)a)->due - ((const struct work *)b)->due;
    return (gap > 0) - (gap < 0);
}

static void send_what_is_due(void)
{
    for (GSequenceIter *first;
         !g_sequence_iter_is_end(first = g_sequence_get_begin_iter(grid.working));) {
        const struct work *work = g_sequence_get(first);
        if (work->due > g_get_monotonic_time())
            return;
        g_autoptr(cg_message_t) answer = work->answer;
        add_evidence(answer);
        if (answer->items->len)
            grid.finished_at = g_get_monotonic_time();
        g_async_queue_push(grid.to_coordinator, new_letter(work->rank, cg_message_encode(answer)));
        g_sequence_remove(first);
    }
}

static gpointer play_ranks(G_GNUC_UNUSED gpointer data)
{
    for (guint stopped = 0; stopped < grid.scenario->ranks - 1; send_what_is_due()) {
        g_autofree struct letter *letter = g_async_queue_timeout_pop(grid.to_ranks, 300);
        if (!letter)
            continue;
        g_autoptr(GBytes) frame = letter->frame;
        g_autoptr(cg_message_t) task = cg_message_decode(frame, NULL);
        struct work *work = g_new(struct work, 1);
        *work = (struct work){g_get_monotonic_time(), letter->rank, answer_to(task)};
        work->due += (gint64)work->answer->cpu_us;
        g_sequence_insert_sorted(grid.working, work, by_due, NULL);
        stopped += task->kind == CG_MESSAGE_STOP;
    }
    return NULL;
}

static double own_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int simulate(const struct scenario *scenario, const char *program)
{
    static const volatile int no_signal = 0;
    grid = (__typeof__(grid)){scenario, g_async_queue_new(), g_async_queue_new(),
                              g_sequence_new(g_free), .random = g_rand_new_with_seed(1)};
    g_autofree char *state = g_dir_make_tmp("cgsweep-bench-XXXXXX", NULL);
    const char *words[] = {"cgsweep", "--raw", "--lease=1h", "--state", state, program, NULL};
    g_autoptr(cg_settings_t) settings =
        cg_settings_parse(&cg_sweep_command_line, (char **)words, NULL);
    g_autoptr(cg_grid_t) ranks = cg_grid_new(scenario->ranks);
    GThread *player = g_thread_new("ranks", play_ranks, NULL);
    double cpu = -own_cpu_seconds();
    int status = cg_sweep(settings, ranks, &(cg_live_report_t){0}, &no_signal);
    cpu += own_cpu_seconds();
    cg_grid_stop(ranks, 1);
    g_thread_join(player);
    g_spawn_sync(NULL, (char *[]){"rm", "-r", state, NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 NULL, NULL, NULL, NULL);

    double wall_us = (double)(grid.finished_at - grid.started_at);
    printf("SIMULATION, %s: %.1f M jobs in %.1f s, %.0f jobs/s, %.1f%% efficiency; the coordinator "
           "used %.1f s of CPU, closing included\n\n",
           scenario->name, (double)grid.jobs / 1e6, wall_us / 1e6,
           (double)grid.jobs / wall_us * 1e6, 100 * grid.busy_us / wall_us / scenario->ranks, cpu);
    return status;
}

int main(int argc, char **argv)
{
    g_set_prgname("coordinator_bench");
    int status = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios) && !status; i++) {
        if (argc == 1 || g_ascii_strtoull(argv[1], NULL, 10) == i + 1)
            status = simulate(&scenarios[i], argv[0]);
    }
    return status;
}
