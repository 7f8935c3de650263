/* scan.c - the task of finding the modules in some files, and each one's own configurations. */
#include "proto/format/pack.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/prose/commands.h"
#include "worker/slot/crash_log.h"
#include "worker/tasks/tasks.h"

/* How many targets of its RUN: lines a module is compiled for. */
enum {
    SUBTARGETS_MAX = 4
};

struct scan {
    cg_slot_t *slot;
    json_t *configs;    /* the answer's; entries point into it */
    GHashTable *places; /* configuration key to place */
    cg_message_t *answer;
    cg_entry_t *entry;       /* the module at hand */
    const char *only_triple; /* its, as in cg_contents_t */
};

static void add_config(struct scan *scan, const cg_config_t *config)
{
    if (scan->slot->error)
        return;
    cg_entry_t *entry = scan->entry;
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
static void take_own_target(const cg_loaded_t *loaded, cg_config_t *config)
{
    const char *own = cg_module_own_triple(loaded);
    config->triple = *own ? own : loaded->toolchain->host_triple;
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

static void add_native(struct scan *scan, const cg_loaded_t *loaded)
{
    cg_slot_t *slot = scan->slot;
    const json_t *templates = slot->rank->plan.native;
    for (size_t i = 0; i < json_array_size(templates) && !slot->error; i++) {
        cg_config_t config;
        if (!cg_record_from_json(&cg_config_record, json_array_get(templates, i), &config,
                                 &slot->error) ||
            config.build != loaded->toolchain->build)
            continue;
        take_own_target(loaded, &config);
        cg_slot_probe(slot, &config);
        add_config(scan, &config);
    }
}

/* For commands that cannot be taken, or for having none, a module gets one job to be skipped. */
static void add_written(struct scan *scan, const cg_loaded_t *loaded)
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
        add_config(scan, &config);
    }
}

/* Repeats the matrix's configurations of SUBTARGET's backend for it, and returns whether there are
 * any. If it IS_SURPLUS, beyond the limit, it gets one job to be skipped instead. */
static gboolean add_subtarget(struct scan *scan, const char *build, const cg_target_t *subtarget,
                              gboolean is_surplus)
{
    gboolean is_taken = FALSE;
    CG_EACH_POINTER (const cg_config_t, usual, scan->slot->rank->backend_configs) {
        if (usual->build != build || cg_subtarget_is(subtarget, usual) ||
            !g_str_equal(cg_backend_of(usual->triple), subtarget->backend))
            continue;
        cg_config_t config = cg_config_for(*usual, subtarget);
        config.is_surplus = is_surplus;
        if (!is_surplus)
            cg_slot_probe(scan->slot, &config);
        add_config(scan, &config);
        if (is_surplus)
            break;
        is_taken = TRUE;
    }
    return is_taken;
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
static void add_as_it_stands(struct scan *scan, const cg_toolchain_t *toolchain, const char *stated,
                             const GArray *named)
{
    cg_target_t own = cg_target_parse("");
    own.triple = *stated ? stated : toolchain->host_triple;
    own.backend = cg_backend_of(own.triple);
    for (guint i = 0; named && i < MIN(named->len, SUBTARGETS_MAX); i++) {
        const cg_target_t *other = &g_array_index(named, cg_target_t, i);
        if (!*stated ||
            (!*other->cpu && !*other->features && cg_triples_are_alike(other->triple, own.triple)))
            return;
    }
    if (!is_in_matrix(scan->slot->rank, toolchain->build, own.triple))
        add_subtarget(scan, toolchain->build, &own, FALSE);
}

/* NULL if it cannot be read, and is then left out. */
static GBytes *read_module(const struct scan *scan)
{
    cg_entry_t *entry = scan->entry;
    g_autoptr(GError) problem = NULL;
    GBytes *bytes = cg_corpus_read(scan->slot->corpus, entry, &problem);
    if (problem) {
        entry->reason = cg_pack_reason(problem, CG_REASON_READ_ERROR);
        g_free(entry->detail);
        entry->detail = g_strdup(problem->message);
    }
    return bytes;
}

/* Stands in for the default matrix, which a sweep with --as-written does not have. */
static void add_every_backend(struct scan *scan, const cg_toolchain_t *toolchain)
{
    CG_EACH (const cg_target_t, target, scan->slot->rank->targets->targets) {
        if (target->role != CG_ROLE_DEFAULT || !cg_target_suits(target, toolchain->major))
            continue;
        cg_config_t config = cg_config_for(cg_config_blank(), target);
        config.build = toolchain->build;
        config.llvm = toolchain->version;
        gboolean works = cg_slot_probe(scan->slot, &config);
        for (const char *const *level = CG_WORDS("0", "1", "2", "3"); works && *level; level++) {
            config.opt = g_intern_static_string(*level);
            add_config(scan, &config);
        }
    }
}

/* The jobs that take LLVM to find: those for the module's own target, and its written commands. */
static void add_inspected(struct scan *scan, GBytes *bytes, gboolean wants_native,
                          gboolean wants_written)
{
    CG_EACH (const cg_toolchain_t, toolchain, scan->slot->rank->toolchains) {
        g_autoptr(cg_loaded_t) loaded =
            cg_module_new(scan->slot, toolchain->build, scan->entry, bytes);
        cg_module_inspect(loaded);
        if (wants_native)
            add_native(scan, loaded);
        if (wants_written)
            add_written(scan, loaded);
        if (wants_written && cg_span_starts(cg_span_of_bytes(bytes), CG_NO_TARGET_MARK))
            add_every_backend(scan, toolchain);
    }
}

static void add_subtargets(struct scan *scan)
{
    const cg_rank_state_t *rank = scan->slot->rank;
    g_autoptr(GBytes) bytes = scan->only_triple ? NULL : read_module(scan);
    const char *stated = bytes ? cg_stated_triple(bytes) : scan->only_triple;
    if (!stated)
        return; /* it cannot be read */
    guint unusable;
    g_autoptr(GArray) commands =
        bytes && cg_may_have_run_lines(bytes) ? cg_run_lines(bytes, &unusable) : NULL;
    gboolean is_raw =
        rank->backend_configs->len && ((cg_config_t *)rank->backend_configs->pdata[0])->raw;
    CG_EACH (const cg_toolchain_t, toolchain, rank->toolchains) {
        g_autoptr(GArray) named =
            commands && !is_raw ? cg_subtargets(commands, bytes, toolchain->host_triple) : NULL;
        for (guint i = 0, taken = 0; named && i < named->len; i++)
            taken += add_subtarget(scan, toolchain->build, &g_array_index(named, cg_target_t, i),
                                   taken == SUBTARGETS_MAX);
        add_as_it_stands(scan, toolchain, stated, named);
    }
    /* The matrix has no job that does what clang did, and that is what a reproducer is for. */
    if (commands && cg_span_starts(cg_span_of_bytes(bytes), CG_REPRODUCER_MARK))
        add_inspected(scan, bytes, FALSE, TRUE);
}

static void add_configs(gpointer data)
{
    struct scan *scan = data;
    const cg_plan_t *plan = &scan->slot->rank->plan;
    gboolean needs_llvm = plan->as_written || json_array_size(plan->native);
    g_autoptr(GBytes) bytes = needs_llvm && !scan->entry->reason ? read_module(scan) : NULL;
    if (bytes)
        add_inspected(scan, bytes, TRUE, plan->as_written);
    if (!scan->entry->reason && !plan->as_written && !scan->slot->error)
        add_subtargets(scan);
}

/* The answer takes ENTRY. */
static void add_entry(struct scan *scan, guint place, cg_entry_t *entry, const char *only_triple)
{
    cg_message_add_item(scan->answer, (cg_item_t){.place = place, .entry = entry});
    scan->entry = entry;
    scan->only_triple = only_triple;
    char *cause = cg_slot_work_on(scan->slot, entry->name, add_configs, scan);
    if (cause) {
        entry->reason = CG_REASON_SET_ASIDE;
        g_free(entry->detail);
        entry->detail = cause;
    }
}

static void scan_range(struct scan *scan, const cg_item_t *range, guint place)
{
    cg_slot_t *slot = scan->slot;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    cg_corpus_list(slot->corpus, range->entry->pack, range->entry->index, range->count, entries,
                   &slot->error);
    CG_EACH_POINTER (cg_entry_t, entry, entries) {
        if (slot->error)
            cg_entry_free(entry);
        else
            add_entry(scan, place, entry, NULL);
    }
}

static void scan_file(struct scan *scan, const char *path, guint place)
{
    if (cg_crash_log_objection(path)) {
        add_entry(scan, place, cg_entry_new(path), "");
        return;
    }
    cg_contents_t contents = {0};
    cg_crash_log_blame(path);
    gboolean is_identified =
        cg_corpus_identify(scan->slot->corpus, path, &contents, &scan->slot->error);
    cg_crash_log_blame(NULL);
    if (is_identified && contents.entry) {
        add_entry(scan, place, contents.entry, contents.only_triple);
    } else if (is_identified) {
        g_autofree char *read_error = contents.read_error;
        cg_entry_t *entry = read_error ? cg_entry_left_out(path, CG_REASON_READ_ERROR, read_error)
                                       : cg_entry_new(path);
        g_free(entry->pack);
        entry->pack = contents.pack;
        cg_message_add_item(scan->answer,
                            (cg_item_t){.place = place, .count = contents.count, .entry = entry});
    }
}

void cg_task_scan(cg_slot_t *slot, const cg_message_t *task, cg_message_t *answer)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct scan scan = {slot, json_array(), places, .answer = answer};
    answer->details = scan.configs;
    for (guint i = 0; i < task->items->len && !slot->error; i++) {
        const cg_item_t *item = &g_array_index(task->items, cg_item_t, i);
        if (item->count)
            scan_range(&scan, item, i);
        else
            scan_file(&scan, item->entry->name, i);
    }
}
