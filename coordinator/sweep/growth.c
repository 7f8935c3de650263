#include "coordinator/sweep/growth.h"

#include <math.h>
#include <string.h>

#include "coordinator/schedule/yield.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/probe.h"

static const double task_seconds = 1.5, save_seconds = 5;
/* Growing stops this much early, so that its last bugs are diagnosed within the time asked. */
static const double reserve_share = 0.15, reserve_seconds = 45;

/* --- The options --- */

/* What is left of the time limit is for confirming and diagnosing the findings. */
static const double share_of_limit = 0.8;

gboolean cg_grow_options_read(cg_grow_options_t *options, const cg_settings_t *settings,
                              double time_limit, GError **error)
{
    static const struct {
        const char *setting;
        guint32 varies;
    } bounds[] = {{"isel", CG_VARIES_SELECTOR},
                  {"verify", CG_VARIES_VERIFIER},
                  {"optimize", CG_VARIES_OPTIMIZER},
                  {"llc-flag", CG_VARIES_MODELS}};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        options->varies |= cg_settings_given(settings, bounds[i].setting) ? 0 : bounds[i].varies;
    options->is_blind = cg_settings_switch(settings, "no-feedback");
    options->takes_rest = g_strcmp0(cg_settings_get(settings, "grow"), "rest") == 0;
    options->seconds = options->takes_rest ? time_limit * share_of_limit : 0;
    if (options->takes_rest && time_limit <= 0)
        return cg_fail(error, CG_ERROR_USAGE, "--grow rest needs a --time-limit");
    return cg_settings_count(settings, "seed", 0, G_MAXUINT32, &options->seed, error) &&
           (options->takes_rest || cg_settings_seconds(settings, "grow", &options->seconds, error));
}

/* Sets *CAN to whether a runner builds a function in TOOLCHAIN's growing library. */
static gboolean try_growing(const cg_toolchain_t *toolchain, cg_limits_t limits, gboolean *can,
                            GError **error)
{
    cg_grow_request_t request = {CG_GROW_MAKE, .count = 1};
    g_autoptr(GBytes) module = g_bytes_new(&request, sizeof request);
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    cg_job_t job = {.module = module, .limits = limits, .kind = CG_JOB_GROW};
    g_auto(cg_result_t) result = {0};
    gboolean has_run = cg_executor_run(executor, &job, &result, error);
    *can = result.module != NULL;
    return has_run;
}

/* LLVM reads what earlier releases print, so those come before any later one. */
static gint by_closeness(gconstpointer first, gconstpointer second, gpointer swept_major)
{
    guint major = GPOINTER_TO_UINT(swept_major);
    guint one = ((const cg_toolchain_t *)first)->major;
    guint other = ((const cg_toolchain_t *)second)->major;
    return one > major || other > major ? (gint)(one - other) : (gint)(other - one);
}

/* Only text passes from the library that builds a module to the LLVM that compiles it. */
static gboolean choose_library(cg_toolchain_t *toolchain, cg_limits_t limits, GError **error)
{
    gboolean can_grow;
    if (!try_growing(toolchain, limits, &can_grow, error))
        return FALSE;
    if (can_grow)
        return TRUE;
    g_autoptr(GArray) installed = cg_toolchain_list();
    g_array_sort_with_data(installed, by_closeness, GUINT_TO_POINTER(toolchain->major));
    CG_EACH (const cg_toolchain_t, other, installed) {
        if (!try_growing(other, limits, &can_grow, error))
            return FALSE;
        if (!can_grow)
            continue;
        toolchain->growing_library = other->growing_library;
        toolchain->grows_newer_ir = other->major > toolchain->major;
        cg_note("LLVM %s has no library that can build modules, so LLVM %s builds them for it",
                cg_toolchain_label(toolchain), cg_toolchain_label(other));
        return TRUE;
    }
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "--grow: LLVM %s has no library that can build modules; install any LLVM from "
                   "%d on, such as the package llvm, to build them for it",
                   cg_toolchain_label(toolchain), CG_RUNNER_OLDEST_LLVM);
}

gboolean cg_grow_options_fit(cg_grow_options_t *options, cg_matrix_t *matrix, cg_limits_t limits,
                             GError **error)
{
    if (!matrix->configs->len)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--grow needs a --target other than native, and no --as-written: a new "
                       "module has no target or command of its own");
    CG_EACH (cg_toolchain_t, toolchain, matrix->toolchains) {
        options->slowness = MAX(options->slowness, sqrt(toolchain->slowness));
        if (!choose_library(toolchain, limits, error))
            return FALSE;
    }
    return TRUE;
}

/* --- The phase --- */

/* What the run has for one backend. */
struct backend_state {
    GArray *configs; /* of guint32 */
    guint8 *reached;
    gboolean has_reached_more; /* than is stored */
};

struct cg_growing {
    cg_sweep_run_t *run;
    cg_intake_t *intake;
    cg_grow_options_t options;
    cg_growth_t *record;
    GArray *backends; /* of struct backend_state, in the order of the record's backends */
    GHashTable *keys; /* of the kept specimens */
    GHashTable *bugs; /* interned ids */
    GRand *random;
    double spent_before, started_at, saved_at; /* in the run's seconds */
    guint tasks;
};

struct task {
    guint backend;
    cg_message_t *message; /* for its parents */
    double assigned_at;
};

static void clear_backend(gpointer data)
{
    struct backend_state *backend = data;
    g_array_unref(backend->configs);
    g_free(backend->reached);
}

void cg_growing_free(cg_growing_t *growing)
{
    cg_record_unref(growing->record);
    g_array_unref(growing->backends);
    g_hash_table_unref(growing->keys);
    g_hash_table_unref(growing->bugs);
    g_rand_free(growing->random);
    g_free(growing);
}

static cg_backend_yield_t *yield_at(const cg_growing_t *growing, guint backend)
{
    return &g_array_index(growing->record->backends, cg_backend_yield_t, backend);
}

static gboolean list_backends(cg_growing_t *growing, GError **error)
{
    const cg_sweep_run_t *run = growing->run;
    g_autoptr(GHashTable) stored = cg_store_table(run->store, CG_TABLE_REACH, error);
    if (!stored)
        return FALSE;
    CG_EACH (const guint32, number, run->configs) {
        const char *backend =
            g_intern_string(cg_backend_of(cg_ledger_config(run->ledger, *number)->triple));
        const cg_backend_yield_t *yield = cg_yield_of(growing->record->backends, backend);
        guint place = (guint)(yield - yield_at(growing, 0));
        if (place == growing->backends->len) {
            const cg_reach_t *reach = g_hash_table_lookup(stored, backend);
            struct backend_state backend = {g_array_new(FALSE, FALSE, sizeof(guint32)),
                                            cg_reach_decode(reach ? reach->bits : NULL), FALSE};
            g_array_append_val(growing->backends, backend);
        }
        g_array_append_val(g_array_index(growing->backends, struct backend_state, place).configs,
                           *number);
    }
    return TRUE;
}

/* Every run gets other modules than those before or beside it, even with the same seed. */
static gboolean recall_earlier_runs(cg_growing_t *growing, GError **error)
{
    const cg_sweep_run_t *run = growing->run;
    g_autoptr(GPtrArray) earlier = cg_store_records(run->store, CG_TABLE_GROWTH, error);
    if (!earlier)
        return FALSE;
    CG_EACH_POINTER (const cg_growth_t, growth, earlier) {
        if (growth->sweep == run->id.sweep && growth->part == run->part)
            growing->spent_before += growth->seconds;
    }
    const guint32 seeds[] = {growing->options.seed, run->id.run - 1, run->part};
    g_rand_set_seed_array(growing->random, seeds, G_N_ELEMENTS(seeds));
    return TRUE;
}

static gboolean is_new_key(cg_growing_t *growing, guint64 key)
{
    if (g_hash_table_contains(growing->keys, &key))
        return FALSE;
    guint64 *copy = g_new(guint64, 1);
    *copy = key;
    cg_ledger_announce(growing->run->ledger, cg_hint_of_growth(key));
    return g_hash_table_add(growing->keys, copy);
}

/* Adds to ENTRY the configuration under which GROWN failed, for each build of that release whose
 * matrix has the backend. Another release may not know its CPU. */
static gboolean add_own_configs(cg_growing_t *growing, const cg_grown_t *grown, cg_entry_t *entry,
                                GError **error)
{
    cg_sweep_run_t *run = growing->run;
    cg_config_t config;
    if (!cg_record_from_json(&cg_config_record, grown->config, &config, error))
        return FALSE;
    guint64 major = g_ascii_strtoull(config.llvm, NULL, 10);
    const char *last_build = NULL;
    CG_EACH (const guint32, in_matrix, run->configs) {
        const cg_config_t *other = cg_ledger_config(run->ledger, *in_matrix);
        if (other->build == last_build || g_ascii_strtoull(other->llvm, NULL, 10) != major ||
            cg_backend(other->triple) != cg_backend(config.triple))
            continue;
        config.build = last_build = other->build;
        config.llvm = other->llvm;
        guint32 number;
        if (!cg_ledger_number_configs(run->ledger, &config, 1, &number, error))
            return FALSE;
        gboolean is_listed = cg_run_has_config(run, number);
        CG_EACH (const guint32, own, entry->configs)
            is_listed |= *own == number;
        if (is_listed)
            continue;
        cg_scheduler_declare(run->scheduler, number, &config);
        run->has_own_configs = TRUE;
        g_array_append_val(entry->configs, number);
    }
    return TRUE;
}

static gboolean join_corpus(cg_growing_t *growing, const cg_grown_t *grown, GError **error)
{
    g_autoptr(cg_entry_t) entry = cg_grown_entry(grown);
    entry->configs = g_array_new(FALSE, FALSE, sizeof(guint32));
    if (!add_own_configs(growing, grown, entry, error))
        return FALSE;
    cg_intake_add(growing->intake, g_steal_pointer(&entry));
    return TRUE;
}

cg_growing_t *cg_growing_new(cg_sweep_run_t *run, cg_intake_t *intake, cg_grow_options_t options,
                             GError **error)
{
    g_autoptr(cg_growing_t) growing = g_new0(cg_growing_t, 1);
    growing->run = run;
    growing->intake = intake;
    growing->options = options;
    growing->record = cg_record_new(&cg_growth_record);
    growing->record->version = CG_GROWTH_VERSION;
    growing->record->sweep = run->id.sweep;
    growing->record->part = run->part;
    growing->backends = g_array_new(FALSE, FALSE, sizeof(struct backend_state));
    g_array_set_clear_func(growing->backends, clear_backend);
    growing->keys = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    growing->bugs = g_hash_table_new(NULL, NULL);
    growing->random = g_rand_new();
    g_autoptr(GPtrArray) failing = g_ptr_array_new_with_free_func(cg_record_unref);
    if (!list_backends(growing, error) || !recall_earlier_runs(growing, error) ||
        !cg_seeds_load(run->seeds, failing, error))
        return NULL;
    CG_EACH_POINTER (const cg_grown_t, grown, failing) {
        is_new_key(growing, grown->key);
        if ((grown->part - 1) % run->parts == run->part - 1 && !join_corpus(growing, grown, error))
            return NULL;
    }
    return g_steal_pointer(&growing);
}

void cg_growing_start(cg_growing_t *growing, gboolean is_diagnosing)
{
    const cg_grow_options_t *options = &growing->options;
    double reserve =
        MIN(options->seconds * reserve_share, reserve_seconds * growing->run->slowness);
    growing->started_at = cg_run_seconds(growing->run);
    growing->run->tally.grows_until = options->seconds - growing->spent_before;
    if (!options->takes_rest)
        growing->run->tally.grows_until += growing->started_at - (is_diagnosing ? reserve : 0);
}

static gboolean reaches_more(struct backend_state *backend, const GArray *bits)
{
    gboolean is_more = FALSE;
    CG_EACH (const guint32, bit, bits)
        is_more |= cg_reach_add(backend->reached, *bit);
    backend->has_reached_more |= is_more;
    return is_more;
}

static void count_bug(cg_growing_t *growing, const struct task *task, const char *id)
{
    if (!*id || cg_ledger_knows_bug(growing->run->ledger, id) ||
        !g_hash_table_add(growing->bugs, (char *)id))
        return;
    guint32 second = (guint32)(cg_run_seconds(growing->run) - growing->started_at);
    yield_at(growing, task->backend)->bugs++;
    g_array_append_val(growing->record->found_at, second);
}

static gboolean take_offspring(cg_growing_t *growing, const struct task *task,
                               cg_proposal_t *offspring, GError **error)
{
    if (offspring->config
            ? !is_new_key(growing, offspring->key)
            : !reaches_more(&g_array_index(growing->backends, struct backend_state, task->backend),
                            offspring->reached))
        return TRUE;
    g_autoptr(cg_grown_t) grown = cg_record_new(&cg_grown_record);
    *grown = (cg_grown_t){.version = CG_GROWTH_VERSION,
                          .part = growing->run->part,
                          .backend = yield_at(growing, task->backend)->backend,
                          .key = offspring->key,
                          .config = json_incref(offspring->config)};
    /* The name of a module is the hash of its text, and a job needs a module of its own. */
    grown->text = offspring->config ? g_strdup_printf("%s; specimen %016" G_GINT64_MODIFIER "x\n",
                                                      offspring->text, offspring->key)
                                    : g_strdup(offspring->text);
    const GArray *parents = task->message->items;
    if (offspring->parent && offspring->parent <= parents->len)
        cg_grown_set_parent(grown,
                            g_array_index(parents, cg_item_t, offspring->parent - 1).entry->name);
    count_bug(growing, task, offspring->bug);
    *(grown->config ? &growing->record->failing : &growing->record->kept) += 1;
    return cg_seeds_keep(growing->run->seeds, grown, error) &&
           (!grown->config || join_corpus(growing, grown, error));
}

static gboolean receive_harvest(gpointer owner, gpointer payload, cg_message_t *answer,
                                GError **error)
{
    cg_growing_t *growing = owner;
    const struct task *task = payload;
    if (!answer->details)
        return TRUE;
    g_autoptr(cg_grow_result_t) harvest =
        cg_record_read(&cg_grow_result_record, answer->details, error);
    if (!harvest)
        return FALSE;
    cg_grow_counts_add(&growing->record->counts, &harvest->counts);
    growing->run->tally.tries += harvest->counts.tries;
    yield_at(growing, task->backend)->seconds += cg_run_seconds(growing->run) - task->assigned_at;
    CG_EACH (cg_proposal_t, offspring, harvest->proposals) {
        if (!take_offspring(growing, task, offspring, error))
            return FALSE;
    }
    return TRUE;
}

static void end_task(gpointer owner, gpointer payload, G_GNUC_UNUSED gboolean is_done)
{
    ((cg_growing_t *)owner)->tasks--;
    cg_message_free(((struct task *)payload)->message);
    g_free(payload);
}

/* Those of BACKEND that have the LLVM of a random one. */
static void choose_configs(cg_growing_t *growing, const struct backend_state *backend,
                           GArray *chosen)
{
    const cg_ledger_t *ledger = growing->run->ledger;
    guint32 any =
        g_array_index(backend->configs, guint32,
                      g_rand_int_range(growing->random, 0, (gint32)backend->configs->len));
    CG_EACH (const guint32, number, backend->configs) {
        if (cg_ledger_config(ledger, *number)->build == cg_ledger_config(ledger, any)->build)
            g_array_append_val(chosen, *number);
    }
}

/* However short the time that was asked for, something is grown. */
static gboolean is_due(const cg_growing_t *growing)
{
    double now = growing->record->tasks ? cg_run_seconds(growing->run) : growing->started_at;
    return now < growing->run->tally.grows_until;
}

gboolean cg_growing_assign(cg_growing_t *growing)
{
    cg_sweep_run_t *run = growing->run;
    gboolean is_blind = growing->options.is_blind;
    double now = cg_run_seconds(run);
    if (!is_due(growing))
        return FALSE;
    struct task *task = g_new(struct task, 1);
    *task = (struct task){cg_yield_choose(growing->record->backends, is_blind, growing->random),
                          cg_message_new(CG_MESSAGE_GROW, 0), now};
    const struct backend_state *backend =
        &g_array_index(growing->backends, struct backend_state, task->backend);
    g_autoptr(cg_grow_task_t) details = cg_record_new(&cg_grow_task_record);
    details->seed = g_rand_int(growing->random);
    details->seed = details->seed << 32 | g_rand_int(growing->random);
    details->ms =
        (guint32)(CLAMP(run->tally.grows_until - now, 0, task_seconds * growing->options.slowness) *
                  1000);
    details->varies = growing->options.varies;
    details->reached = is_blind ? NULL : g_base64_encode(backend->reached, CG_REACH_BITS / 8);
    choose_configs(growing, backend, details->configs);
    task->message->details = cg_record_to_json(&cg_grow_task_record, details);
    cg_seeds_choose(run->seeds, yield_at(growing, task->backend)->backend, is_blind, task->message);
    growing->tasks++;
    growing->record->tasks++;
    cg_grid_assign(run->grid, task->message, cg_ledger_hints(run->ledger),
                   (cg_task_t){receive_harvest, end_task, growing, task});
    return TRUE;
}

gboolean cg_growing_is_done(const cg_growing_t *growing)
{
    return !growing->tasks && !is_due(growing);
}

gboolean cg_growing_save(cg_growing_t *growing, gboolean now, GError **error)
{
    const cg_sweep_run_t *run = growing->run;
    double seconds = cg_run_seconds(run);
    if (!growing->record->tasks || (!now && seconds - growing->saved_at < save_seconds))
        return TRUE;
    growing->saved_at = seconds;
    for (guint i = 0; i < growing->backends->len; i++) {
        struct backend_state *backend = &g_array_index(growing->backends, struct backend_state, i);
        if (!backend->has_reached_more)
            continue;
        if (!cg_store_merge_reach(run->store, yield_at(growing, i)->backend, backend->reached,
                                  error))
            return FALSE;
        backend->has_reached_more = FALSE;
    }
    growing->record->seconds = MIN(seconds, run->tally.grows_until) - growing->started_at;
    g_autofree char *key = g_strdup_printf("%u", run->id.run);
    return cg_store_put(run->store, CG_TABLE_GROWTH, key, growing->record, error);
}

const char *cg_growing_summary(const cg_growing_t *growing)
{
    const cg_growth_t *record = growing->record;
    if (!record->tasks)
        return "";
    return cg_phrase("Grew for %s: %s functions, compiled %s times. Kept %u that failed in a "
                     "new way, and %u that reached new instructions.\n",
                     cg_phrase_take(cg_text_duration(record->seconds)),
                     cg_phrase_number(record->counts.made), cg_phrase_number(record->counts.tries),
                     record->failing, record->kept);
}
