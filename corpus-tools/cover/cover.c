/* Each piece is compiled once, the cheapest first. A block's trap is set again until some pieces
 * have reached it, so the rare blocks get lists of their pieces for a small part of the traps. A
 * greedy set cover chooses from those lists. */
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
    FIXED_COST = 60,        /* of a job, in instructions */
    BYTES_PER_COST = 500,   /* of declarations, data and metadata */
    PIECES_PER_BLOCK = 32,
    SMALL_MODULE_BYTES = 16 << 10,
    SMALL_MODULES = 100,
    /* The last blocks take the largest functions, each for a few. */
    BLOCKS_GIVEN_UP_PER_MILLE = 9,
};

struct search {
    const cg_cover_request_t *request;
    cg_cover_t *cover;
    cg_limits_t limits;
    const cg_block_map_t *map;
    guint8 *times_reached; /* of each block */
    GPtrArray *recorders;  /* one for each thread */
    GPtrArray *modules;    /* of cg_piece_t: whole ones that wait to be cut */
    gsize module_bytes;
    GPtrArray *fresh;      /* their pieces */
    GSequence *candidates; /* those that have run and reach a rare block, the best first */
    GHashTable *seen;      /* the hashes of modules and pieces */
    gint small_modules;
    GMutex lock; /* for what threads change */
};

static void free_piece(gpointer data)
{
    cg_piece_t *piece = data;
    g_free(piece->name);
    g_bytes_unref(piece->text);
    g_array_unref(piece->commands);
    g_array_unref(piece->configs);
    g_clear_pointer(&piece->blocks, g_array_unref);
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
    cg_recorder_t *recorder;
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
    cg_recorder_t *recorder = queue->search->recorders->pdata[thread];
    *cg_executor_recording(executor) = (cg_recording_t){recorder->file, TRUE};
    gint64 noted_at = g_get_monotonic_time();
    for (guint i; (i = (guint)g_atomic_int_add(&queue->next, 1)) < queue->pieces->len;) {
        if (!queue->work(&(worker_t){queue->search, executor, support, recorder},
                         queue->pieces->pdata[i], error))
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

/* Takes TEXT, which is what has to be compiled of the IR in CODE. */
static void add_piece(struct search *search, const cg_piece_t *module, const char *name,
                      GBytes *text, cg_span_t code)
{
    g_autoptr(GBytes) bytes = text;
    cg_hash_t hash = cg_hash_bytes(bytes);
    guint cost =
        FIXED_COST + cg_count_instructions(code) + (guint)(cg_span_length(code) / BYTES_PER_COST);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    /* A test that is compiled for other targets may have the same function. */
    if (bytes != module->text && !is_new(search, hash) && !module->commands->len)
        return;
    cg_piece_t *piece = g_new(cg_piece_t, 1);
    *piece = (cg_piece_t){
        g_strconcat(module->name, name, NULL), g_bytes_ref(bytes), g_array_ref(module->commands),
        g_array_ref(module->configs),          module->own_triple, .cost = cost};
    g_ptr_array_add(search->fresh, piece);
}

/* Takes TEXT. */
static void add_text(struct search *search, const cg_piece_t *module, guint number, char *text)
{
    g_autofree char *name = g_strdup_printf(":%u.ll", number);
    add_piece(search, module, name, g_bytes_new_take(text, strlen(text)), cg_span_of(text));
}

/* NULL if no code is left. */
static char *text_without(const cg_ir_t *ir, const char *only, const char *const *without)
{
    cg_fit_t fit =
        cg_ir_fit(ir, &(cg_fit_request_t){cg_ir_own_triple(ir), .only = only, .without = without});
    g_autoptr(GBytes) text = fit.text;
    return fit.skip ? NULL : cg_span_dup(text ? cg_span_of_bytes(text) : cg_ir_code(ir, ""));
}

/* A pipeline also works across functions, so there the whole module is a piece too. A few small
 * ones always are, for the reader of bitcode and what a second function reaches. */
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
        if (alone)
            add_text(search, module, (guint)(function - functions) + 1, cg_tidy_unused(alone));
    }
    gboolean has_pipeline = FALSE;
    CG_EACH (const guint32, number, module->configs)
        has_pipeline |= *config_of(search, *number)->passes != '\0';
    gboolean is_sample = g_bytes_get_size(module->text) <= SMALL_MODULE_BYTES &&
                         g_atomic_int_add(&search->small_modules, 1) < SMALL_MODULES;
    gboolean is_whole = has_pipeline || (is_sample && !cg_is_bitcode(module->text));
    char *rest = text_without(ir, NULL, is_whole ? NULL : (const char *const *)functions);
    if (rest)
        add_text(search, module, 0, rest);
    if (is_sample && cg_is_bitcode(module->text))
        add_piece(search, module, ":0.bc", g_bytes_ref(module->text), cg_ir_code(ir, ""));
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

/* As a sweep would give IR to CONFIG, which has NUMBER. */
static cg_fit_t fit_for(const worker_t *worker, const cg_ir_t *ir, guint32 number)
{
    const cg_config_t *config = config_of(worker->search, number);
    cg_fit_request_t request = {config->triple,
                                !config->raw,
                                config->opt,
                                .prober = cg_support_prober(worker->support, config),
                                .features = config->features,
                                .is_intended = !is_in_matrix(worker->search, number),
                                .drops_optnone = cg_config_optimizes_first(config),
                                .layout = *config->passes && !config->raw
                                              ? cg_support_layout(worker->support, config)
                                              : NULL};
    return cg_ir_fit(ir, &request);
}

static void take_blocks(const worker_t *worker, cg_piece_t *piece)
{
    struct search *search = worker->search;
    g_autoptr(GArray) still_rare = CG_ROWS(guint32);
    piece->blocks = CG_ROWS(guint32);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&search->lock);
    for (guint32 offset, number; (offset = cg_recorder_take(worker->recorder));) {
        if (!cg_block_number(search->map, offset, &number))
            continue;
        g_array_append_val(piece->blocks, number);
        search->cover->reached += !search->times_reached[number];
        if (search->times_reached[number] < PIECES_PER_BLOCK &&
            ++search->times_reached[number] < PIECES_PER_BLOCK)
            g_array_append_val(still_rare, offset);
    }
    cg_recorder_rearm(worker->recorder, still_rare);
    piece->gain = piece->blocks->len;
}

/* A sweep gives bitcode as it is only to its own backend. Equal bytes are given as the same GBytes,
 * which a runner then parses only once. */
static gboolean compile(const worker_t *worker, cg_piece_t *piece, GError **error)
{
    g_autoptr(cg_ir_t) ir =
        cg_is_bitcode(piece->text) ? NULL : cg_ir_new(piece->text, piece->own_triple);
    g_autoptr(GBytes) input = g_bytes_ref(piece->text);
    CG_EACH (const guint32, number, piece->configs) {
        const cg_config_t *config = config_of(worker->search, *number);
        cg_fit_t fit =
            ir ? fit_for(worker, ir, *number)
               : (cg_fit_t){.skip = cg_backend(config->triple) != cg_backend(piece->own_triple)};
        g_autoptr(GBytes) fitted = fit.text ? fit.text : g_bytes_ref(piece->text);
        if (!g_bytes_equal(fitted, input)) {
            g_bytes_unref(input);
            input = g_steal_pointer(&fitted);
        }
        cg_job_t job = {config, input, .limits = worker->search->limits};
        g_auto(cg_result_t) result = {0};
        if (!cg_support_check(worker->support, error) ||
            (!fit.skip && !cg_executor_run(worker->executor, &job, &result, error)))
            return FALSE;
    }
    take_blocks(worker, piece);
    return TRUE;
}

/* Pieces that have not run yet gain nothing, so they come the cheapest first. */
static int best_first(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const cg_piece_t *left = a;
    const cg_piece_t *right = b;
    int order = CG_ORDER((guint64)right->gain * left->cost, (guint64)left->gain * right->cost);
    order = order ? order : CG_ORDER(left->cost, right->cost);
    return order ? order : strcmp(left->name, right->name);
}

static int cheapest_first(gconstpointer a, gconstpointer b)
{
    return best_first(*(cg_piece_t *const *)a, *(cg_piece_t *const *)b, NULL);
}

static gboolean run_batch(struct search *search, GError **error)
{
    if (!for_each(search, search->modules, cut, error))
        return FALSE;
    g_ptr_array_set_size(search->modules, 0);
    search->module_bytes = 0;
    search->cover->tried += search->fresh->len;
    g_ptr_array_sort(search->fresh, cheapest_first);
    if (!for_each(search, search->fresh, compile, error))
        return FALSE;
    CG_EACH_POINTER (cg_piece_t, piece, search->fresh) {
        if (piece->gain)
            g_sequence_insert_sorted(search->candidates, piece, best_first, NULL);
        else
            free_piece(piece);
    }
    g_ptr_array_set_size(search->fresh, 0);
    return TRUE;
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

/* --- Choosing --- */

/* The blocks of PIECE that exactly so many CHOSEN pieces have. */
static guint count_blocks(const cg_piece_t *piece, const guint32 *chosen, guint32 times)
{
    guint count = 0;
    CG_EACH (const guint32, block, piece->blocks)
        count += chosen[*block] == times;
    return count;
}

static void add_to_chosen(const cg_piece_t *piece, guint32 *chosen, int times)
{
    CG_EACH (const guint32, block, piece->blocks)
        chosen[*block] += (guint32)times;
}

/* Gains only shrink, so only the first candidate's is checked. */
static void choose_greedily(const struct search *search, guint32 *chosen)
{
    cg_cover_t *cover = search->cover;
    while (cover->kept < cover->reached) {
        GSequenceIter *first = g_sequence_get_begin_iter(search->candidates);
        cg_piece_t *piece = g_sequence_get(first);
        guint gain = count_blocks(piece, chosen, 0);
        if (gain < piece->gain) {
            piece->gain = gain;
            g_sequence_sort_changed(first, best_first, NULL);
            continue;
        }
        add_to_chosen(piece, chosen, 1);
        cover->kept += gain;
        g_ptr_array_add(cover->pieces, piece);
        g_sequence_remove(first);
    }
}

/* Drops the piece whose own blocks are fewest for its cost, for as long as enough are left. */
static void drop_poorest(cg_cover_t *cover, guint32 *chosen)
{
    guint64 needed = cover->reached - cover->reached * BLOCKS_GIVEN_UP_PER_MILLE / 1000;
    g_autoptr(GSequence) kept = g_sequence_new(NULL);
    CG_EACH_POINTER (cg_piece_t, piece, cover->pieces) {
        piece->gain = 0;
        g_sequence_insert_sorted(kept, piece, best_first, NULL);
    }
    while (!g_sequence_is_empty(kept)) {
        GSequenceIter *last = g_sequence_iter_prev(g_sequence_get_end_iter(kept));
        cg_piece_t *piece = g_sequence_get(last);
        guint loss = count_blocks(piece, chosen, 1);
        if (loss > piece->gain) {
            piece->gain = loss;
            g_sequence_sort_changed(last, best_first, NULL);
            continue;
        }
        if (cover->kept - loss < needed)
            return;
        cover->kept -= loss;
        add_to_chosen(piece, chosen, -1);
        g_sequence_remove(last);
        g_ptr_array_remove(cover->pieces, piece);
    }
}

static void free_candidate(gpointer piece, G_GNUC_UNUSED gpointer data)
{
    free_piece(piece);
}

gboolean cg_cover_find(const cg_cover_request_t *request, cg_cover_t *cover, GError **error)
{
    const cg_sweep_description_t *sweep = request->catalog->sweep->description;
    const cg_block_map_t *map = cg_block_map(request->toolchain, error);
    g_autoptr(GPtrArray) recorders =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_recorder_free);
    for (cg_recorder_t *next; map && recorders->len < request->threads &&
                              (next = cg_recorder_new(request->toolchain, error));)
        g_ptr_array_add(recorders, next);
    if (!map || recorders->len < request->threads)
        return FALSE;
    g_autofree guint8 *times_reached = g_malloc0(map->blocks->len);
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func(free_piece);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new();
    g_autoptr(GSequence) candidates = g_sequence_new(NULL);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct search search = {request,     cover,          {sweep->cpu_ms, sweep->memory_mb},
                            map,         times_reached,  recorders,
                            modules,     .fresh = fresh, .candidates = candidates,
                            .seen = seen};
    g_mutex_init(&search.lock);
    cover->pieces = g_ptr_array_new_with_free_func(free_piece);
    gboolean has_run = run_corpus(&search, error);
    if (has_run) {
        g_autofree guint32 *chosen = g_new0(guint32, map->blocks->len); /* pieces, by block */
        choose_greedily(&search, chosen);
        drop_poorest(cover, chosen);
    }
    g_ptr_array_foreach(fresh, free_candidate, NULL);
    g_sequence_foreach(candidates, free_candidate, NULL);
    g_mutex_clear(&search.lock);
    return has_run;
}
