/* folding.c - keeps a year of nightly builds as cheap to read as a week.
 *
 * Each build gets findings of its own, and replays of the bugs that it does not show. Once a build
 * is old, a finding that the builds before and after it have too tells nothing new. It is folded
 * into the first of that series, and the build's results become one short record. */
#include "coordinator/lib/catalog/internal.h"

enum {
    RECENT_SWEEPS = 3 /* whose builds stay as they are */
};

typedef struct {
    guint32 finding;
    cg_folded_result_t result;
    guint32 folded; /* for CG_FOLDED_SHOWN, the finding that FINDING stands for */
} entry_t;

static GArray *decode(const cg_folded_t *record)
{
    gsize size = 0;
    g_autofree guchar *bytes = g_base64_decode(record->results, &size);
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(entry_t));
    for (cg_reader_t in = cg_reader(bytes, size); cg_reader_has_more(&in);) {
        entry_t entry = {.finding = cg_get_at_most(&in, G_MAXUINT32)};
        entry.result = cg_get_at_most(&in, CG_FOLDED_PASSES);
        entry.folded = entry.result == CG_FOLDED_SHOWN ? cg_get_at_most(&in, G_MAXUINT32) : 0;
        g_array_append_vals(entries, &entry, !in.failed);
    }
    return entries;
}

static char *encode(const GArray *entries)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    CG_EACH (const entry_t, entry, entries) {
        cg_put_number(bytes, entry->finding);
        cg_put_number(bytes, entry->result);
        if (entry->result == CG_FOLDED_SHOWN)
            cg_put_number(bytes, entry->folded);
    }
    return g_base64_encode(bytes->data, bytes->len);
}

void cg_read_folded(cg_catalog_t *catalog)
{
    GHashTableIter each;
    const char *name = NULL;
    const cg_folded_t *record = NULL;
    g_hash_table_iter_init(&each, catalog->tables->stored[CG_TABLE_FOLDED]);
    while (g_hash_table_iter_next(&each, (gpointer *)&name, (gpointer *)&record)) {
        const char *build = g_intern_string(name);
        g_autoptr(GArray) entries = decode(record);
        CG_EACH (const entry_t, entry, entries) {
            cg_evidence_t *evidence = cg_evidence_numbered(catalog, entry->finding);
            if (!evidence || evidence->finding->number != entry->finding)
                continue;
            if (!evidence->folded)
                evidence->folded = g_hash_table_new(NULL, NULL);
            g_hash_table_insert(evidence->folded, (gpointer)build, GUINT_TO_POINTER(entry->result));
            if (entry->folded && entry->folded < catalog->evidence->len &&
                !catalog->evidence->pdata[entry->folded])
                catalog->evidence->pdata[entry->folded] = evidence;
        }
    }
}

typedef struct {
    const cg_catalog_t *catalog;
    cg_store_t *store;
    GHashTable
        *pinned; /* the keys of findings that a mark, a bisection or a record of history names */
    GHashTable *series; /* arrays of evidence, by cg_failure_name() */
} folder_t;

static void pin_all(GHashTable *pinned, json_t *names)
{
    const char *name = NULL;
    json_t *value = NULL;
    size_t index = 0;
    json_object_foreach (names, name, value) {
        g_hash_table_add(pinned, (gpointer)name);
        g_hash_table_add(pinned,
                         (gpointer)(json_is_string(value) ? json_string_value(value) : name));
    }
    json_array_foreach (names, index, value) {
        if (json_is_string(value))
            g_hash_table_add(pinned, (gpointer)json_string_value(value));
    }
}

static void find_pinned(const folder_t *folder)
{
    CG_EACH_POINTER (const cg_history_t, record, folder->catalog->history) {
        pin_all(folder->pinned, record->ids);
        pin_all(folder->pinned, record->became);
        pin_all(folder->pinned, record->superseded);
    }
    CG_EACH_POINTER (cg_evidence_t, evidence, folder->catalog->tables->evidence) {
        if (evidence->bisections[CG_FIRST_BAD] || evidence->bisections[CG_FIXING])
            g_hash_table_add(folder->pinned, evidence->key);
    }
    g_autoptr(GList) marks =
        g_hash_table_get_values(folder->catalog->tables->stored[CG_TABLE_MARKS]);
    for (const GList *each = marks; each; each = each->next) {
        const cg_stored_mark_t *mark = each->data;
        pin_all(folder->pinned, mark->split);
        CG_EACH_POINTER (char, key, mark->bug.keys)
            g_hash_table_add(folder->pinned, key);
        CG_EACH_POINTER (char, key, mark->merge.keys)
            g_hash_table_add(folder->pinned, key);
    }
}

static gboolean may_go(const folder_t *folder, const cg_evidence_t *evidence)
{
    return evidence->owner != evidence && !g_hash_table_contains(folder->pinned, evidence->key);
}

/* The evidence that shows the same as EVIDENCE on BUILD, or NULL. */
static const cg_evidence_t *twin_on(const folder_t *folder, const cg_evidence_t *evidence,
                                    const char *build)
{
    g_autofree char *name = cg_failure_name(evidence);
    const GPtrArray *series = g_hash_table_lookup(folder->series, name);
    CG_EACH_POINTER (const cg_evidence_t, other, series) {
        if (cg_is_shown_on(other, build) && other->bug == evidence->bug &&
            other->owner == evidence->owner && cg_fail_in_one_function(other, evidence) &&
            cg_evidence_is_noise(other) == cg_evidence_is_noise(evidence))
            return other;
    }
    return NULL;
}

/* TOOLCHAIN has one before and one after it. */
static GArray *results_on(const folder_t *folder, const cg_toolchain_t *toolchain)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(entry_t));
    CG_EACH_POINTER (const cg_evidence_t, evidence, folder->catalog->tables->evidence) {
        if (!evidence->bug)
            continue;
        entry_t entry = {.finding = evidence->finding->number};
        if (evidence->finding->config.build == toolchain->build) {
            const cg_evidence_t *first = twin_on(folder, evidence, toolchain[-1].build);
            if (first && may_go(folder, evidence) && twin_on(folder, evidence, toolchain[1].build))
                entry = (entry_t){first->finding->number, CG_FOLDED_SHOWN, entry.finding};
        } else if (!twin_on(folder, evidence, toolchain->build)) {
            cg_presence_state_t state =
                cg_evidence_presence(folder->catalog, evidence, toolchain->build).state;
            entry.result = state == CG_PRESENCE_FAILS ? CG_FOLDED_FAILS : CG_FOLDED_NOTHING;
            entry.result = state == CG_PRESENCE_PASSES ? CG_FOLDED_PASSES : entry.result;
        }
        g_array_append_vals(entries, &entry, entry.result != CG_FOLDED_NOTHING);
    }
    return entries;
}

static gboolean move_count(json_t *map, const cg_evidence_t *from, const cg_evidence_t *to)
{
    json_t *value = json_object_get(map, from->key);
    json_int_t sum = json_integer_value(value) + json_integer_value(json_object_get(map, to->key));
    if (value)
        json_object_set_new(map, to->key, json_is_true(value) ? json_true() : json_integer(sum));
    return json_object_del(map, from->key) == 0;
}

/* The sweeps that showed a folded finding now show the one that stands for it. */
static gboolean rewrite_history(const folder_t *folder, const char *build, const GArray *entries,
                                GError **error)
{
    const cg_catalog_t *catalog = folder->catalog;
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        if (!g_ptr_array_find(record->builds, build, NULL))
            continue;
        gboolean has_changed = FALSE;
        CG_EACH (const entry_t, entry, entries) {
            const cg_evidence_t *from = cg_evidence_numbered(catalog, entry->folded);
            const cg_evidence_t *to = cg_evidence_numbered(catalog, entry->finding);
            move_count(record->noise, from, to);
            has_changed |= move_count(record->findings, from, to);
        }
        g_autofree char *key = g_strdup_printf("%u", record->sweep);
        if (has_changed && !cg_store_put(folder->store, CG_TABLE_HISTORY, key, record, error))
            return FALSE;
    }
    return TRUE;
}

/* A replay stays if it has a new crash text, or if a finding that stays may depend on it. */
static GPtrArray *needless_replays(const folder_t *folder, const char *build, GHashTable *gone)
{
    const cg_catalog_t *catalog = folder->catalog;
    g_autoptr(GHashTable) staying = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    CG_EACH_POINTER (const cg_evidence_t, evidence, catalog->tables->evidence) {
        if (evidence->finding->config.build == build && !g_hash_table_contains(gone, evidence))
            g_hash_table_add(staying, cg_failure_name(evidence));
    }
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    CG_EACH_POINTER (const cg_evidence_t, evidence, catalog->tables->evidence) {
        g_autofree char *name = cg_failure_name(evidence);
        guint32 number = evidence->finding->number;
        for (guint reduced = 0; reduced < 2 && !g_hash_table_contains(staying, name); reduced++) {
            cg_experiment_request_t request = {CG_REPLAY, number, build, reduced * number};
            const cg_replay_t *replay = cg_catalog_result(catalog, &request);
            if (replay && replay->result != CG_REPLAY_CHANGED)
                g_ptr_array_add(keys, cg_experiment_key(&request));
        }
    }
    return keys;
}

/* Deletes what the stored RECORD of BUILD has made needless. A sweep that is killed meanwhile
 * leaves a sound state, and the next one goes on. */
static gboolean forget_folded(const folder_t *folder, const char *build, const cg_folded_t *record,
                              GError **error)
{
    g_autoptr(GArray) all = decode(record);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry_t));
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);
    CG_EACH (const entry_t, entry, all) {
        cg_evidence_t *evidence = cg_evidence_numbered(folder->catalog, entry->folded);
        cg_evidence_t *first = cg_evidence_numbered(folder->catalog, entry->finding);
        if (!evidence || !first || evidence == first || !may_go(folder, evidence))
            continue;
        g_array_append_vals(entries, entry, 1);
        g_ptr_array_add(findings, evidence->finding);
        g_hash_table_add(gone, evidence);
    }
    if (!findings->len &&
        record == g_hash_table_lookup(folder->catalog->tables->stored[CG_TABLE_FOLDED], build))
        return TRUE;
    g_autoptr(GPtrArray) replays = needless_replays(folder, build, gone);
    return rewrite_history(folder, build, entries, error) &&
           cg_store_forget(folder->store, findings, replays, error);
}

/* A sweep without a record of history may still be running, or be resumed. */
static GHashTable *recent_builds(const cg_catalog_t *catalog)
{
    GHashTable *recent = g_hash_table_new(NULL, NULL);
    const GPtrArray *history = catalog->history;
    for (guint i = history->len - MIN(history->len, RECENT_SWEEPS); i < history->len; i++) {
        CG_EACH_POINTER (char, build, ((const cg_history_t *)history->pdata[i])->builds)
            g_hash_table_add(recent, build);
    }
    g_autoptr(GList) sweeps = g_hash_table_get_values(catalog->tables->stored[CG_TABLE_SWEEPS]);
    for (const GList *each = sweeps; each; each = each->next) {
        const cg_sweep_description_t *sweep = each->data;
        const cg_history_t *record = cg_catalog_record_of(catalog, sweep->number);
        for (guint i = 0; (!record || !record->complete) && i < sweep->builds->len; i++)
            g_hash_table_add(recent, sweep->builds->pdata[i]);
    }
    return recent;
}

static gboolean fold_build(const folder_t *folder, const cg_toolchain_t *toolchain, GError **error)
{
    g_autoptr(GArray) entries = results_on(folder, toolchain);
    g_autoptr(cg_folded_t) record = cg_record_new(&cg_folded_record);
    record->version = CG_RECORD_VERSION;
    record->results = encode(entries);
    gboolean is_first = FALSE; /* another sweep may be doing the same */
    if (!cg_store_put_once(folder->store, CG_TABLE_FOLDED, toolchain->build, record, &is_first,
                           error))
        return FALSE;
    /* So that the next build's findings go to the first of their series too. */
    CG_EACH (const entry_t, entry, entries) {
        cg_evidence_t *first = cg_evidence_numbered(folder->catalog, entry->finding);
        if (!first->folded)
            first->folded = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(first->folded, (gpointer)toolchain->build,
                            GUINT_TO_POINTER(entry->result));
    }
    return !is_first || forget_folded(folder, toolchain->build, record, error);
}

gboolean cg_fold_old_builds(cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    g_autoptr(GHashTable) recent = recent_builds(catalog);
    g_autoptr(GHashTable) pinned = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) series = cg_groups_new();
    folder_t folder = {catalog, store, pinned, series};
    find_pinned(&folder);
    CG_EACH_POINTER (const cg_evidence_t, evidence, catalog->tables->evidence)
        cg_groups_add(series, cg_failure_name(evidence), evidence);
    for (guint i = 1; i + 1 < catalog->toolchains->len; i++) {
        const cg_toolchain_t *toolchain = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        const cg_folded_t *record =
            g_hash_table_lookup(catalog->tables->stored[CG_TABLE_FOLDED], toolchain->build);
        if (g_hash_table_contains(recent, toolchain->build) ||
            toolchain[-1].version != toolchain->version ||
            toolchain[1].version != toolchain->version)
            continue;
        if (record ? !forget_folded(&folder, toolchain->build, record, error)
                   : !fold_build(&folder, toolchain, error))
            return FALSE;
    }
    return TRUE;
}
