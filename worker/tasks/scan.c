/* scan.c - the task of finding the modules in some files, and each one's own configurations. */
#include "proto/format/pack.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/run_lines.h"
#include "worker/slot/crash_log.h"
#include "worker/slot/retry.h"
#include "worker/tasks/module.h"
#include "worker/tasks/subtargets.h"
#include "worker/tasks/tasks.h"

/* How many targets of its RUN: lines a module is compiled for. */
enum {
    SUBTARGETS_MAX = 4
};

struct scan {
    cg_slot_t *slot;
    json_t *configs;    /* the answer's; entries point into it */
    GHashTable *places; /* configuration key to place */
};

static void add_config(struct scan *scan, cg_entry_t *entry, const cg_config_t *config)
{
    char *key = cg_config_key(config);
    gpointer found;
    guint32 place = (guint32)json_array_size(scan->configs);
    if (g_hash_table_lookup_extended(scan->places, key, NULL, &found))
        place = GPOINTER_TO_UINT(found);
    else
        json_array_append_new(scan->configs, cg_record_to_json(&cg_config_record, config));
    g_hash_table_insert(scan->places, key, GUINT_TO_POINTER(place));
    if (!entry->configs)
        entry->configs = g_array_new(FALSE, FALSE, sizeof place);
    CG_EACH (const guint32, added, entry->configs) {
        if (*added == place)
            return;
    }
    g_array_append_val(entry->configs, place);
}

/* A test's intrinsics need the CPU and features that its first working command turns on. */
static void take_own_target(const cg_module_t *loaded, cg_config_t *config)
{
    config->triple = cg_module_triple_or_host(loaded);
    for (guint i = 0; !config->raw && i < loaded->commands->len; i++) {
        const cg_config_t *command = &g_array_index(loaded->commands, cg_config_t, i);
        const char *triple = *command->triple ? command->triple : config->triple;
        if (command->expects_failure ||
            !g_str_equal(cg_backend_of(triple), cg_backend_of(config->triple)))
            continue;
        config->triple = triple;
        config->cpu = g_str_equal(command->cpu, "native") ? config->cpu : command->cpu;
        config->features = command->features;
        return;
    }
}

static gboolean add_native(struct scan *scan, cg_entry_t *entry, const cg_module_t *loaded,
                           GError **error)
{
    const json_t *templates = scan->slot->rank->plan.native;
    for (size_t i = 0; i < json_array_size(templates); i++) {
        cg_config_t config;
        gboolean works;
        if (!cg_record_from_json(&cg_config_record, json_array_get(templates, i), &config, error))
            return FALSE;
        if (config.build != loaded->toolchain->build)
            continue;
        take_own_target(loaded, &config);
        if (!cg_slot_probe(scan->slot, &config, &works, error))
            return FALSE;
        add_config(scan, entry, &config);
    }
    return TRUE;
}

/* For commands that cannot be taken, or for having none, a module gets one job to be skipped. */
static void add_written(struct scan *scan, cg_entry_t *entry, const cg_module_t *loaded)
{
    guint count = loaded->expectation == CG_LIT_NOT_RUN ? 0 : loaded->commands->len;
    for (guint i = 0; i < count + (!count || loaded->unusable_commands); i++) {
        cg_config_t config =
            i < count ? g_array_index(loaded->commands, cg_config_t, i) : cg_config_blank();
        config.build = loaded->toolchain->build;
        config.llvm = loaded->toolchain->version;
        config.expects_failure |= i < count && loaded->expectation == CG_LIT_SHOULD_FAIL;
        if (cg_config_is_written(&config) && !*config.triple)
            config.triple =
                cg_triple_as_written(&config, loaded->bytes, loaded->toolchain->host_triple);
        add_config(scan, entry, &config);
    }
}

/* Repeats the matrix's configurations of SUBTARGET's backend for it, and counts it in *TAKEN if
 * there are any. Beyond the limit it gets one job to be skipped. */
static gboolean add_subtarget(struct scan *scan, cg_entry_t *entry, const char *build,
                              const cg_target_t *subtarget, guint *taken, GError **error)
{
    const cg_rank_state_t *rank = scan->slot->rank;
    gboolean is_taken = FALSE;
    for (size_t i = 0; i < json_array_size(rank->plan.models); i++) {
        guint number = (guint)json_integer_value(json_array_get(rank->plan.models, i));
        const cg_config_t *model = g_hash_table_lookup(rank->configs, GUINT_TO_POINTER(number));
        if (model->build != build || cg_subtarget_is(subtarget, model) ||
            !g_str_equal(cg_backend_of(model->triple), subtarget->backend))
            continue;
        cg_config_t config = *model;
        config.triple = subtarget->triple;
        config.cpu = subtarget->cpu;
        config.features = subtarget->features;
        config.is_surplus = *taken == SUBTARGETS_MAX;
        gboolean works;
        if (!config.is_surplus && !cg_slot_probe(scan->slot, &config, &works, error))
            return FALSE;
        add_config(scan, entry, &config);
        if (config.is_surplus)
            break;
        is_taken = TRUE;
    }
    *taken += (guint)is_taken;
    return TRUE;
}

static void leave_out(cg_entry_t *entry, const GError *problem)
{
    entry->reason = cg_pack_reason(problem, CG_REASON_UNREADABLE);
    g_free(entry->detail);
    entry->detail = g_strdup(problem->message);
}

/* The matrix has no job that does what clang did, and that is what a reproducer is for. */
static gboolean add_reproduced(struct scan *scan, cg_entry_t *entry, GBytes *bytes, GError **error)
{
    if (!cg_span_starts(cg_span_of_bytes(bytes), CG_REPRODUCER_MARK))
        return TRUE;
    CG_EACH (const cg_toolchain_t, toolchain, scan->slot->rank->toolchains) {
        g_autoptr(cg_module_t) loaded = cg_module_new(scan->slot, toolchain->build, bytes);
        if (!cg_module_inspect(loaded, error))
            return FALSE;
        add_written(scan, entry, loaded);
    }
    return TRUE;
}

/* A file that cannot be read any more is reported by its jobs. */
static gboolean add_subtargets(struct scan *scan, cg_entry_t *entry, GError **error)
{
    const cg_rank_state_t *rank = scan->slot->rank;
    if (entry->reason || rank->plan.as_written)
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(GBytes) bytes = cg_corpus_read(scan->slot->corpus, entry, &problem);
    if (cg_pack_reason(problem, CG_REASON_NONE))
        leave_out(entry, problem);
    if (!bytes || !cg_may_have_run_lines(bytes))
        return TRUE;
    guint unusable;
    g_autoptr(GArray) commands = cg_run_lines(bytes, &unusable);
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        g_autoptr(GArray) subtargets = cg_subtargets(commands, bytes, toolchain->host_triple);
        guint taken = 0;
        CG_EACH (const cg_target_t, subtarget, subtargets) {
            if (!add_subtarget(scan, entry, toolchain->build, subtarget, &taken, error))
                return FALSE;
        }
    }
    return add_reproduced(scan, entry, bytes, error);
}

static gboolean add_own_configs(struct scan *scan, cg_entry_t *entry, GError **error)
{
    const cg_rank_state_t *rank = scan->slot->rank;
    if (entry->reason || (!rank->plan.as_written && !json_array_size(rank->plan.native)))
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(GBytes) bytes = cg_corpus_read(scan->slot->corpus, entry, &problem);
    if (!bytes) {
        leave_out(entry, problem);
        return TRUE;
    }
    for (guint i = 0; i < rank->toolchains->len; i++) {
        const char *build = g_array_index(rank->toolchains, cg_toolchain_t, i).build;
        g_autoptr(cg_module_t) loaded = cg_module_new(scan->slot, build, bytes);
        if (!cg_module_inspect(loaded, error) || !add_native(scan, entry, loaded, error))
            return FALSE;
        if (rank->plan.as_written)
            add_written(scan, entry, loaded);
    }
    return TRUE;
}

struct found {
    struct scan *scan;
    cg_entry_t *entry;
    gboolean lacks_run_lines;
};

static gboolean add_configs(gpointer data, GError **error)
{
    const struct found *found = data;
    return add_own_configs(found->scan, found->entry, error) &&
           (found->lacks_run_lines || add_subtargets(found->scan, found->entry, error));
}

static gboolean add_entry(struct scan *scan, cg_message_t *answer, guint place, cg_entry_t *entry,
                          gboolean lacks_run_lines, GError **error)
{
    cg_message_add_item(answer, (cg_item_t){.place = place, .entry = entry});
    char *cause = NULL;
    struct found found = {scan, entry, lacks_run_lines};
    if (!cg_slot_work_on(scan->slot, entry->name, add_configs, &found, &cause, error))
        return FALSE;
    if (cause) {
        entry->reason = CG_REASON_SET_ASIDE;
        g_free(entry->detail);
        entry->detail = cause;
    }
    return TRUE;
}

static gboolean scan_range(struct scan *scan, const cg_item_t *range, guint place,
                           cg_message_t *answer, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    gboolean is_whole = cg_corpus_list(scan->slot->corpus, range->entry->pack, range->entry->index,
                                       range->count, entries, error);
    for (guint i = 0; i < entries->len; i++) {
        if (is_whole)
            is_whole = add_entry(scan, answer, place, entries->pdata[i], FALSE, error);
        else
            cg_entry_free(entries->pdata[i]);
    }
    return is_whole;
}

static gboolean scan_file(struct scan *scan, const char *path, guint place, cg_message_t *answer,
                          GError **error)
{
    cg_contents_t contents = {0};
    if (cg_crash_log_objection(path))
        return add_entry(scan, answer, place, cg_entry_new(path), TRUE, error);
    cg_crash_log_blame(path);
    gboolean is_identified = cg_corpus_identify(scan->slot->corpus, path, &contents, error);
    cg_crash_log_blame(NULL);
    if (!is_identified)
        return FALSE;
    if (contents.entry)
        return add_entry(scan, answer, place, contents.entry, contents.lacks_run_lines, error);
    cg_entry_t *entry = cg_entry_new(path);
    g_free(entry->pack);
    entry->pack = contents.pack;
    entry->reason = contents.count ? CG_REASON_NONE : CG_REASON_EMPTY;
    cg_message_add_item(answer,
                        (cg_item_t){.place = place, .count = contents.count, .entry = entry});
    return TRUE;
}

gboolean cg_task_scan(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer,
                      GError **error)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct scan scan = {slot, json_array(), places};
    answer->details = scan.configs;
    for (guint i = 0; i < task->items->len; i++) {
        const cg_item_t *item = &g_array_index(task->items, cg_item_t, i);
        if (item->count ? !scan_range(&scan, item, i, answer, error)
                        : !scan_file(&scan, item->entry->name, i, answer, error))
            return FALSE;
    }
    return TRUE;
}
