/* scan.c - the task of finding the modules in some files, and each one's own configurations. */
#include "proto/format/pack.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/prose/commands.h"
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
        const cg_config_t *model = cg_model(rank, i);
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

/* Whether the matrix compiles for TRIPLE with no CPU or features. */
static gboolean is_in_matrix(const cg_rank_state_t *rank, const char *build, const char *triple)
{
    GHashTableIter configs;
    g_hash_table_iter_init(&configs, rank->configs);
    for (gpointer value; g_hash_table_iter_next(&configs, NULL, &value);) {
        const cg_config_t *config = value;
        if (config->build == build && !*config->cpu && !*config->features &&
            cg_config_generates_code(config) && cg_triples_are_alike(config->triple, triple))
            return TRUE;
    }
    return FALSE;
}

/* What plain llc does: the STATED triple, or else the host's, and no CPU or features but those of
 * the module's attributes. NAMED has the targets of its RUN: lines, or is NULL. */
static gboolean add_as_it_stands(struct scan *scan, cg_entry_t *entry,
                                 const cg_toolchain_t *toolchain, const char *stated,
                                 const GArray *named, GError **error)
{
    cg_target_t own = cg_target_parse("");
    own.triple = *stated ? stated : toolchain->host_triple;
    own.backend = cg_backend_of(own.triple);
    for (guint i = 0; named && i < MIN(named->len, SUBTARGETS_MAX); i++) {
        const cg_target_t *other = &g_array_index(named, cg_target_t, i);
        if (!*stated ||
            (!*other->cpu && !*other->features && cg_triples_are_alike(other->triple, own.triple)))
            return TRUE;
    }
    guint taken = 0;
    return is_in_matrix(scan->slot->rank, toolchain->build, own.triple) ||
           add_subtarget(scan, entry, toolchain->build, &own, &taken, error);
}

static void leave_out(cg_entry_t *entry, const GError *problem)
{
    entry->reason = cg_pack_reason(problem, CG_REASON_READ_ERROR);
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

/* ONLY_TRIPLE is as in cg_contents_t. */
static gboolean add_subtargets(struct scan *scan, cg_entry_t *entry, const char *only_triple,
                               GError **error)
{
    const cg_rank_state_t *rank = scan->slot->rank;
    if (entry->reason || rank->plan.as_written)
        return TRUE;
    g_autoptr(GError) problem = NULL;
    g_autoptr(GBytes) bytes =
        only_triple ? NULL : cg_corpus_read(scan->slot->corpus, entry, &problem);
    if (problem) {
        leave_out(entry, problem);
        return TRUE;
    }
    const char *stated = bytes ? cg_stated_triple(bytes) : only_triple;
    guint unusable;
    g_autoptr(GArray) commands =
        bytes && cg_may_have_run_lines(bytes) ? cg_run_lines(bytes, &unusable) : NULL;
    gboolean is_raw = json_array_size(rank->plan.models) && cg_model(rank, 0)->raw;
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        g_autoptr(GArray) named =
            commands && !is_raw ? cg_subtargets(commands, bytes, toolchain->host_triple) : NULL;
        guint taken = 0;
        for (guint i = 0; named && i < named->len; i++) {
            if (!add_subtarget(scan, entry, toolchain->build, &g_array_index(named, cg_target_t, i),
                               &taken, error))
                return FALSE;
        }
        if (!add_as_it_stands(scan, entry, toolchain, stated, named, error))
            return FALSE;
    }
    return !commands || add_reproduced(scan, entry, bytes, error);
}

/* Stands in for the default matrix, which a sweep with --as-written does not have. */
static gboolean add_every_backend(struct scan *scan, cg_entry_t *entry,
                                  const cg_toolchain_t *toolchain, GError **error)
{
    CG_EACH (const cg_target_t, target, scan->slot->rank->targets->targets) {
        if (target->role != CG_ROLE_DEFAULT || !cg_target_suits(target, toolchain->major))
            continue;
        cg_config_t config = cg_config_blank();
        config.build = toolchain->build;
        config.llvm = toolchain->version;
        config.triple = target->triple;
        config.cpu = target->cpu;
        config.features = target->features;
        gboolean works;
        if (!cg_slot_probe(scan->slot, &config, &works, error))
            return FALSE;
        for (const char *const *level = CG_WORDS("0", "1", "2", "3"); works && *level; level++) {
            config.opt = g_intern_static_string(*level);
            add_config(scan, entry, &config);
        }
    }
    return TRUE;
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
        if (!rank->plan.as_written)
            continue;
        add_written(scan, entry, loaded);
        if (cg_span_starts(cg_span_of_bytes(bytes), CG_NO_TARGET_MARK) &&
            !add_every_backend(scan, entry, loaded->toolchain, error))
            return FALSE;
    }
    return TRUE;
}

struct found {
    struct scan *scan;
    cg_entry_t *entry;
    const char *only_triple;
};

static gboolean add_configs(gpointer data, GError **error)
{
    const struct found *found = data;
    return add_own_configs(found->scan, found->entry, error) &&
           add_subtargets(found->scan, found->entry, found->only_triple, error);
}

static gboolean add_entry(struct scan *scan, cg_message_t *answer, guint place, cg_entry_t *entry,
                          const char *only_triple, GError **error)
{
    cg_message_add_item(answer, (cg_item_t){.place = place, .entry = entry});
    char *cause = NULL;
    struct found found = {scan, entry, only_triple};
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
            is_whole = add_entry(scan, answer, place, entries->pdata[i], NULL, error);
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
        return add_entry(scan, answer, place, cg_entry_new(path), "", error);
    cg_crash_log_blame(path);
    gboolean is_identified = cg_corpus_identify(scan->slot->corpus, path, &contents, error);
    cg_crash_log_blame(NULL);
    if (!is_identified)
        return FALSE;
    if (contents.entry)
        return add_entry(scan, answer, place, contents.entry, contents.only_triple, error);
    g_autofree char *read_error = contents.read_error;
    cg_entry_t *entry =
        read_error ? cg_entry_left_out(path, CG_REASON_READ_ERROR, read_error) : cg_entry_new(path);
    g_free(entry->pack);
    entry->pack = contents.pack;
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
