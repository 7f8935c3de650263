#include "coordinator/sweep/setup.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

#include "coordinator/sweep/jobs.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/transport/link.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/memory.h"

enum {
    SLOTS_MAX = 4096,
    PARTS_MAX = 1000000,
    ROOTS_CHECKED = 16,
    ROOTS_SHOWN = 100
};

static gboolean read_part(cg_sweep_run_t *run, const char *text, GError **error)
{
    g_auto(GStrv) numbers = g_strsplit(text ? text : "1/1", "/", -1);
    guint64 part;
    guint64 parts;
    if (g_strv_length(numbers) != 2 ||
        !g_ascii_string_to_unsigned(numbers[1], 10, 1, PARTS_MAX, &parts, NULL) ||
        !g_ascii_string_to_unsigned(numbers[0], 10, 1, parts, &part, NULL))
        return cg_fail(error, CG_ERROR_USAGE, "--part: '%s' is not I/N with I from 1 to N", text);
    run->part = (guint)part;
    run->parts = (guint)parts;
    return TRUE;
}

/* Without a diagnosis there is no reduced module, so by default nothing is compared. */
static gboolean read_compared(cg_triage_options_t *options, const char *const *specs,
                              GError **error)
{
    if (!*specs && options->diagnose)
        return TRUE;
    options->compared = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    if (g_strv_contains(specs, "none"))
        return !specs[1] ||
               cg_fail(error, CG_ERROR_USAGE, "--compare: 'none' goes with no other build");
    for (; *specs; specs++) {
        cg_toolchain_t toolchain;
        if (!cg_toolchain_find(*specs, NULL, &toolchain, error)) {
            g_prefix_error(error, "--compare: ");
            return FALSE;
        }
        g_array_append_val(options->compared, toolchain);
    }
    return TRUE;
}

static gboolean read_settings(cg_setup_t *setup, cg_plan_t *plan, GError **error)
{
    static const char *const default_roots[] = {"corpus", NULL};
    const cg_settings_t *settings = setup->settings;
    const char *engine = cg_settings_get(settings, "engine");
    setup->run.only_tools = g_str_equal(engine, "tools");
    if (!setup->run.only_tools && !g_str_equal(engine, "fast"))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--engine: '%s' is unknown; there are 'fast' and 'tools'", engine);
    setup->is_dry = cg_settings_switch(settings, "dry-run");
    setup->roots =
        *cg_settings_arguments(settings) ? cg_settings_arguments(settings) : default_roots;
    gboolean lacks_corpus =
        setup->roots == default_roots && !g_file_test(*default_roots, G_FILE_TEST_EXISTS);
    setup->roots += lacks_corpus;
    if (lacks_corpus && !cg_settings_get(settings, "grow"))
        return cg_fail(error, CG_ERROR_INPUT,
                       "there is no ./corpus; name a folder, file, archive or pack of LLVM IR");
    setup->triage.reduce = cg_settings_switch(settings, "reduce");
    setup->triage.diagnose =
        !cg_settings_switch(settings, "no-diagnose") && !cg_settings_switch(settings, "raw");
    plan->coverage = cg_settings_switch(settings, "coverage") && !setup->is_dry;
    /* A stored result does not say what its job reached. */
    setup->run.is_forced = cg_settings_switch(settings, "force") || plan->coverage;
    plan->slots = cg_link_is_launched() ? 1 : g_get_num_processors();
    return cg_settings_fail_on(settings, &setup->fail_on, error) &&
           cg_settings_limits(settings, &setup->run.limits, error) &&
           cg_containment_configure(settings, error) &&
           (!cg_settings_switch(settings, "as-written") ||
            cg_containment_admit("the commands of --as-written", error)) &&
           cg_settings_count(settings, "jobs", 1, SLOTS_MAX, &plan->slots, error) &&
           cg_settings_count(settings, "seed", 0, G_MAXUINT32, &plan->seed, error) &&
           cg_settings_size(settings, "node-memory", &plan->node_memory, error) &&
           cg_settings_seconds(settings, "time-limit", &setup->run.time_limit, error) &&
           cg_grow_options_read(&setup->growth, settings, setup->run.time_limit, error) &&
           cg_settings_seconds(settings, "diagnose-time", &setup->triage.diagnose_seconds, error) &&
           cg_settings_seconds(settings, "lease", &setup->lease, error) &&
           cg_settings_count(settings, "keep-builds", 0, G_MAXINT, &setup->copies_max, error) &&
           cg_settings_size(settings, "keep-size", &setup->copying.bytes_max, error) &&
           read_compared(&setup->triage, cg_settings_list(settings, "compare"), error) &&
           read_part(&setup->run, cg_settings_get(settings, "part"), error);
}

/* Rank 0's node stands for all here, since a sweep has one limit. */
static void fit_node_memory(cg_plan_t *plan, cg_limits_t *limits)
{
    guint64 budget_mb = cg_memory_budget_mb(plan->node_memory);
    guint ranks = cg_link_node_ranks();
    guint slots = cg_memory_fit_slots(budget_mb / ranks, plan->slots);
    guint32 limit_mb = cg_memory_fit_limit(budget_mb, ranks * slots, limits->memory_mb);
    if (slots < plan->slots || limit_mb < limits->memory_mb)
        cg_note("in %" G_GUINT64_FORMAT " MiB this node runs %u job%s at once, and a job may use "
                "%u MiB (see --node-memory)",
                budget_mb, ranks * slots, cg_plural((guint64)ranks * slots), limit_mb);
    if (budget_mb / ranks < CG_SLOT_MIN_MB)
        cg_note("a rank needs %d MiB and has %" G_GUINT64_FORMAT ", so this node may exceed "
                "--node-memory; give it more, or fewer ranks",
                CG_SLOT_MIN_MB, budget_mb / ranks);
    plan->slots = slots;
    limits->memory_mb = limit_mb;
}

/* Returns how many threads may probe the matrix. The node's other ranks are still idle. */
static guint limit_probing(const cg_plan_t *plan, cg_limits_t limits)
{
    guint64 budget_mb = cg_memory_budget_mb(plan->node_memory);
    guint threads = cg_memory_fit_slots(budget_mb, g_get_num_processors());
    cg_runners_keep_within(cg_memory_split(budget_mb, threads, limits.memory_mb).kept_mb, threads);
    return threads;
}

static void allow_for_slow_builds(cg_setup_t *setup)
{
    guint slowness = 1;
    CG_EACH (const cg_toolchain_t, toolchain, setup->matrix->toolchains)
        slowness = MAX(slowness, toolchain->slowness);
    setup->run.slowness = slowness;
    if (slowness == 1 || cg_settings_given(setup->settings, "timeout"))
        return;
    setup->run.limits.cpu_ms *= slowness;
    cg_note("an unoptimized or sanitized LLVM is slow, so a job may take %u s (see --timeout)",
            setup->run.limits.cpu_ms / 1000);
}

static gboolean number_matrix(cg_setup_t *setup, GError **error)
{
    cg_sweep_run_t *run = &setup->run;
    const GArray *configs = setup->matrix->configs;
    g_array_set_size(run->configs, configs->len);
    if (!cg_ledger_number_configs(run->ledger, (const cg_config_t *)configs->data, configs->len,
                                  (guint32 *)run->configs->data, error))
        return FALSE;
    for (guint i = 0; i < configs->len; i++) {
        guint32 number = g_array_index(run->configs, guint32, i);
        g_hash_table_add(run->config_set, GUINT_TO_POINTER(number));
        cg_scheduler_declare(run->scheduler, number, &g_array_index(configs, cg_config_t, i));
    }
    return TRUE;
}

/* This makes no state, so that a wrong flag leaves none behind. */
static gboolean find_baseline(cg_setup_t *setup, GError **error)
{
    if (setup->fail_on != CG_FAIL_ON_REGRESSION && !cg_settings_get(setup->settings, "baseline"))
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(cg_store_t) store = cg_store_open(setup->settings, CG_STORE_EXISTING, &problem);
    if (problem && !g_error_matches(problem, CG_ERROR, CG_ERROR_INPUT)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    return cg_baseline_find(setup->settings, store, &setup->baseline, error);
}

static gboolean open_store(cg_setup_t *setup, const volatile int *signal, GError **error)
{
    cg_store_t *store = setup->run.store = cg_store_open(setup->settings, CG_STORE_CREATE, error);
    if (!store)
        return FALSE;
    cg_store_set_interrupt(store, signal);
    g_autoptr(GArray) stored = cg_store_toolchains(store, error);
    if (!stored)
        return FALSE;
    CG_EACH (cg_toolchain_t, toolchain, setup->matrix->toolchains) {
        const cg_toolchain_t *known = cg_find_build(stored, toolchain->build);
        if (known && !*toolchain->revision)
            toolchain->revision = known->revision;
        /* A baseline that runs from its copy stays on record under the folder that was swept. */
        gboolean is_copy =
            known && setup->baseline.is_copy && toolchain->tools == setup->baseline.tools;
        if (is_copy ? !cg_store_make_runnable(store, (cg_toolchain_t *)known, error)
                    : !cg_store_put(store, CG_TABLE_TOOLCHAINS, toolchain->build, toolchain, error))
            return FALSE;
    }
    return TRUE;
}

static cg_sweep_description_t *describe_sweep(const cg_setup_t *setup)
{
    cg_sweep_description_t *sweep = cg_record_new(&cg_sweep_description_record);
    const cg_matrix_t *matrix = setup->matrix;
    for (size_t i = 0; i < ROOTS_SHOWN && setup->roots[i]; i++)
        g_ptr_array_add(sweep->corpus, (gpointer)g_intern_string(setup->roots[i]));
    if (setup->growth.seconds > 0)
        g_ptr_array_add(sweep->corpus, (gpointer)g_intern_static_string(CG_GROWN_ORIGIN));
    CG_EACH (const cg_toolchain_t, toolchain, matrix->toolchains)
        g_ptr_array_add(sweep->builds, (gpointer)toolchain->build);
    g_array_append_vals(sweep->configs, setup->run.configs->data, setup->run.configs->len);
    CG_EACH (const cg_dead_t, one, matrix->dead)
        CG_ADD_ROW(sweep->dead, cg_dead_config_t, one->config, one->cause);
    if (setup->baseline.build) {
        sweep->baseline = setup->baseline.build;
        sweep->tested = setup->baseline.tested;
    }
    const char *const *targets = cg_settings_list(setup->settings, "target");
    sweep->has_every_target = !*targets || g_strv_contains(targets, "all");
    sweep->cpu_ms = setup->run.limits.cpu_ms;
    sweep->memory_mb = setup->run.limits.memory_mb;
    return sweep;
}

/* The same corpus, LLVM and matrix resume a sweep, whatever the limits and ranks. */
static char *identify(const cg_setup_t *setup, const cg_plan_t *plan)
{
    g_autoptr(GByteArray) question = g_byte_array_new();
    for (const char *const *root = setup->roots; *root; root++) {
        g_autofree char *path = cg_absolute_path(*root);
        cg_put_string(question, path);
    }
    g_autoptr(json_t) builds = json_array();
    CG_EACH_POINTER (const char, build, setup->run.description->builds)
        json_array_append_new(builds, json_string(build));
    cg_put_json(question, builds);
    cg_put_json(question, plan->configs);
    cg_put_json(question, plan->native);
    cg_put_number(question, plan->as_written);
    cg_put_number(question, setup->run.is_forced);
    cg_put_number(question, setup->run.parts);
    if (setup->run.only_tools)
        cg_put_string(question, "tools");
    if (plan->coverage)
        cg_put_string(question, "coverage");
    if (setup->baseline.build)
        cg_put_string(question, setup->baseline.build);
    if (setup->growth.seconds > 0)
        cg_put_string(question, "grow");
    cg_hash_t hash = cg_hash(question->data, question->len);
    return cg_hash_hex(&hash);
}

static GPtrArray *existing_paths(const char *const *paths, size_t most)
{
    GPtrArray *existing = g_ptr_array_new();
    for (; *paths && existing->len < most; paths++) {
        if (g_utf8_validate(*paths, -1, NULL) && g_file_test(*paths, G_FILE_TEST_EXISTS))
            g_ptr_array_add(existing, (char *)*paths);
    }
    return existing;
}

static void send_plan(cg_setup_t *setup, cg_plan_t plan)
{
    cg_sweep_run_t *run = &setup->run;
    const cg_matrix_t *matrix = setup->matrix;
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(GPtrArray) roots = plan.roots = existing_paths(setup->roots, ROOTS_CHECKED);
    g_autoptr(GPtrArray) tables = plan.target_tables =
        existing_paths(cg_settings_list(setup->settings, "target-table"), G_MAXSIZE);
    g_autoptr(json_t) toolchains = plan.toolchains = json_array();
    g_autoptr(json_t) configs = plan.configs = json_object();
    g_autoptr(json_t) native = plan.native = json_array();
    for (guint i = 0; i < matrix->configs->len; i++) {
        g_autofree char *number = g_strdup_printf("%u", g_array_index(run->configs, guint32, i));
        json_object_set_new(
            configs, number,
            cg_record_to_json(&cg_config_record, &g_array_index(matrix->configs, cg_config_t, i)));
    }
    g_autoptr(json_t) models = plan.models = json_array();
    CG_EACH (const guint, place, matrix->models)
        json_array_append_new(models, json_integer(g_array_index(run->configs, guint32, *place)));
    CG_EACH (const cg_config_t, config, matrix->native)
        json_array_append_new(native, cg_record_to_json(&cg_config_record, config));
    CG_EACH (const cg_toolchain_t, toolchain, matrix->toolchains)
        json_array_append_new(toolchains, cg_record_to_json(&cg_toolchain_record, toolchain));
    g_autofree const char *escaped_folder = plan.folder = g_strescape(folder, NULL);
    g_autofree const char *escaped_spool = plan.spool = g_strescape(setup->spool, NULL);
    plan.as_written = matrix->as_written;
    plan.limits = run->limits;
    plan.containment = *cg_containment();
    run->description = describe_sweep(setup);
    run->identity = identify(setup, &plan);
    cg_grid_start(run->grid, &plan, setup->lease);
}

/* Makes the folder in which this run's ranks unpack archives. No other rank makes it, so a node
 * that does not share STATE finds none. Removes the spools that killed runs on this host left
 * there. */
static char *make_spool(const char *state)
{
    g_autofree char *prefix = g_strdup_printf("spool-%s-", g_get_host_name());
    g_autoptr(GDir) folder = g_dir_open(state, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        guint64 pid;
        g_autofree char *path = g_build_filename(state, name, NULL);
        if (g_str_has_prefix(name, prefix) &&
            g_ascii_string_to_unsigned(name + strlen(prefix), 10, 1, G_MAXINT, &pid, NULL) &&
            kill((pid_t)pid, 0) != 0 && errno == ESRCH)
            cg_remove_tree(path);
    }
    char *spool = g_strdup_printf("%s/%s%d", state, prefix, getpid());
    /* A failure is reported by the first rank that needs the spool, and many sweeps never do. */
    g_mkdir_with_parents(spool, 0700);
    return spool;
}

/* A distribution's release can be installed again, but tomorrow's snapshot replaces today's. */
static gboolean is_packaged_release(const cg_toolchain_t *toolchain)
{
    static cg_pattern_t packaged = CG_PATTERN("^/(?:usr/(?!local/)|nix/store/)");
    static cg_pattern_t snapshot = CG_PATTERN("^\\d+\\.0\\.0");
    return cg_pattern_matches(&packaged, toolchain->tools) &&
           !cg_pattern_matches(&snapshot, toolchain->version);
}

/* Copies the swept builds while the sweep runs, before their tree is rebuilt. The newest comes
 * last. */
static gpointer save_copies(gpointer data)
{
    const cg_setup_t *setup = data;
    const GArray *toolchains = setup->matrix->toolchains;
    for (guint i = toolchains->len - MIN(toolchains->len, setup->copies_max); i < toolchains->len;
         i++) {
        const cg_toolchain_t *toolchain = &g_array_index(toolchains, cg_toolchain_t, i);
        g_autoptr(GError) problem = NULL;
        if (!is_packaged_release(toolchain) &&
            !cg_copy_save(&setup->copying, toolchain, &problem) &&
            problem->code != CG_ERROR_STOPPED)
            cg_note("no copy of LLVM %s is kept: %s", cg_toolchain_label(toolchain),
                    problem->message);
    }
    return NULL;
}

gboolean cg_setup(cg_setup_t *setup, const cg_settings_t *settings, cg_grid_t *grid,
                  const volatile int *signal, GError **error)
{
    cg_sweep_run_t *run = &setup->run;
    setup->settings = settings;
    *run = (cg_sweep_run_t){
        .grid = grid,
        .configs = g_array_new(FALSE, FALSE, sizeof(guint32)),
        .config_set = g_hash_table_new(NULL, NULL),
        .disagreements = g_hash_table_new(NULL, NULL),
        .finished_hangs = g_hash_table_new(NULL, NULL),
        .cut_jobs = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .told = g_hash_table_new(NULL, NULL),
        .started_at = g_get_monotonic_time(),
    };
    cg_plan_t plan = {0};
    if (!read_settings(setup, &plan, error))
        return FALSE;
    fit_node_memory(&plan, &run->limits);
    guint probers = limit_probing(&plan, run->limits);
    run->scheduler = cg_scheduler_new(plan.seed);
    g_autofree char *state = cg_absolute_path(cg_settings_get(settings, "state"));
    setup->walk = cg_walk_new(setup->roots, state, error);
    if (setup->walk && find_baseline(setup, error))
        setup->matrix = cg_matrix_new(settings, setup->baseline.tools, run->limits, probers, error);
    gboolean grows = setup->growth.seconds > 0;
    if (!setup->matrix ||
        (grows && !cg_grow_options_fit(&setup->growth, setup->matrix, run->limits, error)) ||
        (plan.coverage &&
         !(setup->coverage = cg_coverage_merger_new(run, setup->matrix->toolchains, error))) ||
        (!setup->is_dry && !open_store(setup, signal, error)))
        return FALSE;
    run->seeds = grows && run->store ? cg_seeds_new(run->store, plan.seed) : NULL;
    run->ledger = cg_ledger_new(run->store, error);
    if (!run->ledger || (run->store && !cg_jobs_recall(run, error)) || !number_matrix(setup, error))
        return FALSE;
    allow_for_slow_builds(setup);
    cg_matrix_report_dead(setup->matrix);
    setup->spool = make_spool(state);
    send_plan(setup, plan);
    if (run->store) {
        setup->copying.folder = g_intern_string(cg_store_copies_folder(run->store));
        setup->copying.interrupt = signal;
        setup->copier = g_thread_new("copier", save_copies, setup);
    }
    return TRUE;
}

void cg_setup_clear(cg_setup_t *setup)
{
    cg_sweep_run_t *run = &setup->run;
    g_autofree char *state = setup->spool ? g_path_get_dirname(setup->spool) : NULL;
    if (state && cg_remove_tree(setup->spool))
        rmdir(state); /* if the spool was all that it held */
    g_free(setup->spool);
    g_clear_pointer(&setup->triage.compared, g_array_unref);
    g_clear_pointer(&setup->coverage, cg_coverage_merger_free);
    g_clear_pointer(&setup->walk, cg_walk_free);
    g_clear_pointer(&run->seeds, cg_seeds_free);
    g_clear_pointer(&run->ledger, cg_ledger_free);
    g_clear_pointer(&run->store, cg_store_close);
    g_clear_pointer(&run->scheduler, cg_scheduler_free);
    g_clear_pointer(&run->configs, g_array_unref);
    g_clear_pointer(&run->stored_configs, g_array_unref);
    g_clear_pointer(&run->config_set, g_hash_table_unref);
    g_clear_pointer(&run->disagreements, g_hash_table_unref);
    g_clear_pointer(&run->finished_hangs, g_hash_table_unref);
    g_clear_pointer(&run->cut_jobs, g_hash_table_unref);
    g_clear_pointer(&run->told, g_hash_table_unref);
    g_free(run->identity);
    cg_record_unref(run->description);
    /* This comes last, since a launcher may kill this process soon. */
    if (setup->copier) {
        g_thread_join(setup->copier);
        cg_copies_release();
        cg_copies_trim(setup->copying.folder, setup->copies_max, setup->copying.bytes_max);
    }
    g_clear_pointer(&setup->matrix, cg_matrix_free);
}
