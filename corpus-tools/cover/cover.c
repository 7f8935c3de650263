/* A trap tells only who was the first to reach a block. So the pieces run in rounds, the best for
 * their cost first, and those that then add nothing are dropped. That comes close to a greedy set
 * cover, without a list of blocks for each piece. */
#include "corpus-tools/cover/cover.h"

#include "corpus-tools/experiments/pool.h"
#include "proto/base/error.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/unpack.h"
#include "worker/lib/coverage/recorder.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/lit.h"

enum {
    BATCH_BYTES = 32 << 20, /* of modules, whose pieces are sorted together */
    FIXED_COST = 10,        /* of a job, in instructions */
    BYTES_PER_COST = 500,   /* of declarations, data and metadata */
    ROUNDS = 2,             /* after the first */
    /* The last blocks take the largest functions, each for a few. */
    BLOCKS_GIVEN_UP_PER_MILLE = 9,
};

struct search {
    const cg_cover_request_t *request;
    cg_cover_t *cover;
    cg_limits_t limits;
    cg_recorder_t *recorder;
    GPtrArray *modules; /* of cg_piece_t: whole ones that wait to be cut */
    gsize module_bytes;
    GPtrArray *fresh; /* their pieces */
    GHashTable *seen; /* the hashes of modules and pieces */
    GMutex lock;      /* for those two, while threads run */
};

static void free_piece(gpointer data)
{
    cg_piece_t *piece = data;
    g_free(piece->name);
    g_bytes_unref(piece->text);
    g_array_unref(piece->commands);
    g_array_unref(piece->configs);
    g_free(piece);
}

void cg_cover_clear(cg_cover_t *cover)
{
    g_clear_pointer(&cover->pieces, g_ptr_array_unref);
}

static gboolean is_new(struct search *search, cg_hash_t hash)
{
    return g_hash_table_add(search->seen, g_bytes_new(&hash, sizeof hash));
}

/* --- Work on each of some pieces, by threads that keep their runners --- */

typedef struct {
    struct search *search;
    cg_executor_t *executor;
    cg_support_t *support;
} worker_t;

typedef gboolean (*work_t)(const worker_t *worker, cg_piece_t *piece, GError **error);

struct queue {
    struct search *search;
    const GPtrArray *pieces;
    work_t work;
    gint next;
};

static gboolean serve_queue(guint thread, gpointer data, GError **error)
{
    struct queue *queue = data;
    const cg_toolchain_t *toolchain = queue->search->request->toolchain;
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autoptr(cg_support_t) support = cg_support_new(toolchain);
    *cg_executor_recording(executor) = (cg_recording_t){queue->search->recorder->file, TRUE};
    gint64 noted_at = g_get_monotonic_time();
    for (guint i; (i = (guint)g_atomic_int_add(&queue->next, 1)) < queue->pieces->len;) {
        if (!queue->work(&(worker_t){queue->search, executor, support}, queue->pieces->pdata[i],
                         error))
            return FALSE;
        if (thread == 0 && g_get_monotonic_time() - noted_at > G_TIME_SPAN_MINUTE / 2) {
            cg_note("%s of %s so far", cg_phrase_number(i),
                    cg_phrase_count(queue->pieces->len, "piece"));
            noted_at = g_get_monotonic_time();
        }
    }
    return TRUE;
}

static gboolean for_each(struct search *search, const GPtrArray *pieces, work_t work,
                         GError **error)
{
    guint threads = search->request->threads;
    return cg_batch_run(
        (cg_batch_t){serve_queue, &(struct queue){search, pieces, work, 0}, threads, threads, TRUE},
        error);
}

/* --- Cutting a module into pieces --- */

static const cg_config_t *config_of(const struct search *search, guint32 number)
{
    return cg_catalog_config(search->request->catalog, number);
}

/* Takes TEXT. */
static void add_piece(struct search *search, const cg_piece_t *module, const char *name, char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, strlen(text));
    cg_hash_t hash = cg_hash_bytes(bytes);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    /* A test that is compiled for other targets may have the same function. */
    if (!is_new(search, hash) && !module->commands->len)
        return;
    cg_piece_t *piece = g_new(cg_piece_t, 1);
    *piece = (cg_piece_t){g_strconcat(module->name, name, NULL),
                          g_bytes_ref(bytes),
                          g_array_ref(module->commands),
                          g_array_ref(module->configs),
                          module->own_triple,
                          .cost = FIXED_COST + cg_count_instructions(cg_span_of(text)) +
                                  (guint)(strlen(text) / BYTES_PER_COST)};
    g_ptr_array_add(search->fresh, piece);
}

static char *text_without(const cg_ir_t *ir, const char *only, const char *const *without)
{
    cg_fit_request_t request = {cg_ir_own_triple(ir), .only = only, .without = without};
    g_autoptr(GBytes) text = cg_ir_fit(ir, &request).text;
    return cg_span_dup(text ? cg_span_of_bytes(text) : cg_ir_code(ir, ""));
}

/* A pipeline also works across functions, so there the whole module is a piece too. */
static gboolean cut(const worker_t *worker, cg_piece_t *module, GError **error)
{
    struct search *search = worker->search;
    g_auto(cg_result_t) printed = {0};
    if (!cg_executor_print(worker->executor, module->text, search->limits, &printed, error))
        return FALSE;
    if (printed.outcome != CG_OK) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
        search->cover->whole_only++;
        return TRUE;
    }
    g_autoptr(cg_ir_t) ir = cg_ir_new(printed.module, module->own_triple);
    module->own_triple = g_intern_string(cg_ir_own_triple(ir));
    g_auto(GStrv) functions = cg_ir_definitions(ir);
    for (char **function = functions; *function; function++) {
        g_autofree char *alone = text_without(ir, *function, NULL);
        g_autofree char *name = g_strdup_printf(":%u.ll", (guint)(function - functions) + 1);
        add_piece(search, module, name, cg_tidy_unused(alone));
    }
    gboolean has_pipeline = FALSE;
    CG_EACH (const guint32, number, module->configs)
        has_pipeline |= *config_of(search, *number)->passes != '\0';
    add_piece(search, module, ":0.ll",
              text_without(ir, NULL, has_pipeline ? NULL : (const char *const *)functions));
    return TRUE;
}

/* --- Running the pieces --- */

static gboolean is_in_matrix(const struct search *search, guint32 number)
{
    CG_EACH (const guint32, each, search->request->catalog->sweep->configs) {
        if (*each == number)
            return TRUE;
    }
    return FALSE;
}

static gboolean compile(const worker_t *worker, cg_piece_t *piece, GError **error)
{
    g_autoptr(cg_ir_t) ir = cg_ir_new(piece->text, piece->own_triple);
    piece->gain = 0;
    CG_EACH (const guint32, number, piece->configs) {
        const cg_config_t *config = config_of(worker->search, *number);
        cg_fit_request_t request = {config->triple,
                                    !config->raw,
                                    config->opt,
                                    .prober = cg_support_prober(worker->support, config),
                                    .features = config->features,
                                    .is_intended = !is_in_matrix(worker->search, *number),
                                    .drops_optnone = cg_config_optimizes_first(config),
                                    .layout = *config->passes && !config->raw
                                                  ? cg_support_layout(worker->support, config)
                                                  : NULL};
        cg_fit_t fit = cg_ir_fit(ir, &request);
        g_autoptr(GBytes) fitted = fit.text;
        cg_job_t job = {config, fitted ? fitted : piece->text, .limits = worker->search->limits};
        g_auto(cg_result_t) result = {0};
        if (!cg_support_check(worker->support, error) ||
            (!fit.skip && !cg_executor_run(worker->executor, &job, &result, error)))
            return FALSE;
        piece->gain += result.new_blocks;
    }
    return TRUE;
}

/* Pieces that have not run yet gain nothing, so they come the cheapest first. */
static int best_first(gconstpointer a, gconstpointer b)
{
    const cg_piece_t *left = *(cg_piece_t *const *)a;
    const cg_piece_t *right = *(cg_piece_t *const *)b;
    int order = CG_ORDER((guint64)right->gain * left->cost, (guint64)left->gain * right->cost);
    order = order ? order : CG_ORDER(left->cost, right->cost);
    return order ? order : strcmp(left->name, right->name);
}

/* Runs PIECES, and moves those that gain something to the cover. */
static gboolean run_round(struct search *search, GPtrArray *pieces, GError **error)
{
    g_ptr_array_sort(pieces, best_first);
    if (!for_each(search, pieces, compile, error))
        return FALSE;
    g_ptr_array_set_free_func(pieces, NULL);
    CG_EACH_POINTER (cg_piece_t, piece, pieces) {
        search->cover->kept += piece->gain;
        if (piece->gain)
            g_ptr_array_add(search->cover->pieces, piece);
        else
            free_piece(piece);
    }
    g_ptr_array_set_free_func(g_ptr_array_remove_range(pieces, 0, pieces->len), free_piece);
    return TRUE;
}

static gboolean run_batch(struct search *search, GError **error)
{
    if (!for_each(search, search->modules, cut, error))
        return FALSE;
    g_ptr_array_set_size(search->modules, 0);
    search->module_bytes = 0;
    search->cover->tried += search->fresh->len;
    return run_round(search, search->fresh, error);
}

/* A job that met a limit would cost the pack as much, and the bugs bring their own modules. */
static GArray *configs_compiled(const struct search *search, const cg_row_t *row)
{
    GArray *configs = CG_ROWS(guint32);
    CG_EACH (const cg_cell_t, cell, row->cells) {
        const cg_config_t *config = config_of(search, cell->config);
        if (config->build == search->request->toolchain->build && cg_config_suits_runner(config) &&
            (cell->outcome == CG_OK || cg_outcome_is_failure(cell->outcome)) &&
            !cg_outcome_is_limit(cell->outcome))
            g_array_append_val(configs, cell->config);
    }
    return configs;
}

static gboolean take_module(const cg_entry_t *entry, GBytes *bytes, gpointer data, GError **error)
{
    struct search *search = data;
    if (!bytes || !is_new(search, entry->hash))
        return TRUE;
    g_autoptr(GPtrArray) stored = cg_store_rows(search->request->store, &entry->hash, 1, error);
    g_autoptr(cg_row_t) row = cg_row_new();
    if (!stored || !cg_row_decode(row, g_bytes_get_data(stored->pdata[0], NULL),
                                  g_bytes_get_size(stored->pdata[0]), error))
        return FALSE;
    if (!cg_sweep_narrow(search->request->catalog->sweep, &entry->hash, row))
        return TRUE;
    search->cover->modules++;
    cg_piece_t *module = g_new0(cg_piece_t, 1);
    module->name = g_path_get_basename(entry->name);
    module->text = cg_is_bitcode(bytes) ? g_bytes_ref(bytes) : cg_clean_text(bytes);
    module->commands = cg_run_lines(module->text, &(guint){0});
    module->configs = configs_compiled(search, row);
    module->own_triple = cg_triple_in_commands(module->commands);
    if (module->configs->len)
        g_ptr_array_add(search->modules, module);
    else
        free_piece(module);
    search->module_bytes += entry->size;
    return search->module_bytes < BATCH_BYTES || run_batch(search, error);
}

static gboolean run_corpus(struct search *search, GError **error)
{
    g_autoptr(cg_walk_t) walk = cg_walk_new(search->request->roots, NULL, error);
    for (cg_entry_t *next; walk && (next = cg_walk_next(walk));) {
        g_autoptr(cg_entry_t) file = next;
        if (!file->reason && !cg_unpack(file->name, search->request->toolchain->tools,
                                        (cg_sink_t){take_module, .data = search}, error))
            return FALSE;
    }
    return walk && run_batch(search, error);
}

static gboolean start_afresh(struct search *search, GError **error)
{
    g_clear_pointer(&search->recorder, cg_recorder_free);
    search->cover->kept = 0;
    search->cover->pieces = g_ptr_array_new_with_free_func(free_piece);
    return (search->recorder = cg_recorder_new(search->request->toolchain, error)) != NULL;
}

static void drop_poorest(cg_cover_t *cover)
{
    g_ptr_array_sort(cover->pieces, best_first);
    guint64 needed = cover->reached - cover->reached * BLOCKS_GIVEN_UP_PER_MILLE / 1000;
    while (cover->pieces->len) {
        const cg_piece_t *last = cover->pieces->pdata[cover->pieces->len - 1];
        if (cover->kept - last->gain < needed)
            return;
        cover->kept -= last->gain;
        g_ptr_array_set_size(cover->pieces, (gint)cover->pieces->len - 1);
    }
}

gboolean cg_cover_find(const cg_cover_request_t *request, cg_cover_t *cover, GError **error)
{
    const cg_sweep_description_t *sweep = request->catalog->sweep->description;
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func(free_piece);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new_with_free_func(free_piece);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct search search = {
        request,        cover,       {sweep->cpu_ms, sweep->memory_mb}, .modules = modules,
        .fresh = fresh, .seen = seen};
    g_mutex_init(&search.lock);
    gboolean is_done = start_afresh(&search, error) && run_corpus(&search, error);
    cover->reached = cover->kept;
    for (guint round = 0; is_done && round < ROUNDS; round++) {
        g_autoptr(GPtrArray) pieces = cover->pieces;
        is_done = start_afresh(&search, error) && run_round(&search, pieces, error);
    }
    drop_poorest(cover);
    g_clear_pointer(&search.recorder, cg_recorder_free);
    g_mutex_clear(&search.lock);
    return is_done;
}
