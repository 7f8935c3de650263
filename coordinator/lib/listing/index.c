#include "coordinator/lib/listing/index.h"

#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/upstream.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/model/growth.h"

enum {
    OUTDATED_SHOWN = 5,
    JOBS_PER_FINDING = 500 /* that take as long to read */
};

const char cg_index_version[] = CG_RULES_HASH " ";

static const cg_record_t sweep_record = {
    "a sweep", sizeof(cg_history_t),
    (const cg_field_t[]){CG_FIELDS(cg_history_t, sweep, started), {0}}, NULL, NULL};

CG_DEFINE_RECORD(cg_bug_list, "the list of bugs",
                 CG_LIST(cg_bug_list_t, entries, &cg_bug_entry_record, FALSE),
                 CG_LIST(cg_bug_list_t, sweeps, &sweep_record, FALSE),
                 CG_FIELD(cg_bug_list_t, backends), CG_OPTIONAL(cg_bug_list_t, not_run),
                 CG_OPTIONAL(cg_bug_list_t, noise), CG_OPTIONAL(cg_bug_list_t, upstream),
                 CG_OPTIONAL(cg_bug_list_t, partial), CG_OPTIONAL(cg_bug_list_t, objects));

static void add_name(GPtrArray *names, const char *name)
{
    if (*name && !g_ptr_array_find(names, g_intern_string(name), NULL))
        g_ptr_array_add(names, (gpointer)g_intern_string(name));
}

/* A record has no events for noise, which a mark may have made a bug since. */
static guint32 first_shown(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    if (bug->status == CG_STATUS_FIXED || bug->status == CG_STATUS_CHANGED || !bug->first_sweep)
        return 0;
    guint32 place = 0;
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        if (cg_bug_jobs_in(bug, record) || (bug->was && cg_bug_jobs_in(bug->was, record)))
            break;
        place++;
    }
    return place;
}

static void note_arrivals(const cg_catalog_t *catalog, const GPtrArray *ids, guint32 place,
                          GArray *entries)
{
    CG_EACH_POINTER (const char, id, ids) {
        const cg_bug_t *bug = cg_catalog_find(catalog, id, NULL);
        cg_bug_entry_t *entry = bug ? &g_array_index(entries, cg_bug_entry_t, bug->rank) : NULL;
        if (entry)
            entry->came = MAX(entry->came, place);
    }
}

static void add_entry(GArray *entries, const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_bug_entry_t entry = cg_bug_entry_of(bug);
    entry.came = first_shown(catalog, bug);
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        const cg_config_t *config =
            evidence->reduction ? &evidence->reduction->config : &evidence->finding->config;
        add_name(entry.passes, evidence->signature->pass);
        add_name(entry.origins, cg_is_grown_name(evidence->finding->module) ? "grown" : "corpus");
        add_name(entry.tools, cg_config_generates_code(config) ? "llc" : "opt");
    }
    if (bug->corpus_modules)
        add_name(entry.origins, "corpus");
    g_array_append_val(entries, entry);
}

static cg_bug_list_t *list_of(const cg_catalog_t *catalog)
{
    cg_bug_list_t *list = cg_record_new(&cg_bug_list_record);
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        add_entry(list->entries, catalog, bug);
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        note_arrivals(catalog, record->new, list->sweeps->len, list->entries);
        note_arrivals(catalog, record->regressed, list->sweeps->len, list->entries);
        g_array_append_vals(list->sweeps,
                            &(cg_history_t){.sweep = record->sweep, .started = record->started}, 1);
    }
    CG_EACH (const cg_config_t, config, catalog->configs)
        add_name(list->backends, cg_backend_of(config->triple));
    GString *upstream = g_string_new(NULL);
    cg_lines_of_upstream(upstream, catalog, OUTDATED_SHOWN);
    list->noise = cg_line_of_noise(catalog, FALSE);
    list->upstream = g_string_free(upstream, !upstream->len);
    list->not_run = cg_not_run_text(catalog, TRUE);
    list->partial = cg_line_of_partial_sweep(catalog);
    return list;
}

static json_t *objects_of(const cg_catalog_t *catalog)
{
    json_t *objects = json_array();
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        json_array_append_new(objects, cg_bug_to_json(bug));
    return objects;
}

static gboolean is_large(const cg_catalog_t *catalog)
{
    return catalog->evidence->len + catalog->totals.jobs / JOBS_PER_FINDING >= CG_MANY_FINDINGS;
}

static GByteArray *add_field(GHashTable *fields, const char *name)
{
    GByteArray *bytes = g_byte_array_new();
    g_hash_table_insert(fields, (gpointer)name, bytes);
    return bytes;
}

/* What a damaged state gives is not kept, so that every command names the damage. */
static void save(const cg_catalog_t *catalog, cg_store_t *store)
{
    guint64 generation = 0;
    gboolean is_running = FALSE;
    CG_EACH_POINTER (const cg_run_progress_t, run, catalog->sweep->runs)
        is_running |= run->state == CG_RUN_RUNNING;
    if (!is_large(catalog) || is_running || cg_store_damage(store) ||
        !cg_store_generation(store, &generation, NULL) || !generation ||
        generation != catalog->generation)
        return;
    g_autoptr(GHashTable) fields =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_byte_array_unref);
    g_autoptr(cg_bug_list_t) list = list_of(catalog);
    g_autoptr(json_t) document = cg_record_to_json(&cg_bug_list_record, list);
    g_autoptr(json_t) objects = objects_of(catalog);
    cg_put_json(add_field(fields, "list"), document);
    cg_put_json(add_field(fields, "objects"), objects);
    GByteArray *ids = add_field(fields, "ids");
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        g_autoptr(cg_bug_page_t) page = cg_bug_page_of(catalog, bug);
        cg_bug_page_encode(page, add_field(fields, bug->id));
        cg_put_string(ids, bug->id);
    }
    cg_store_put_derived(store, cg_index_version, generation, fields);
}

static cg_catalog_t *derive(cg_store_t *store, GError **error)
{
    cg_catalog_t *catalog = cg_catalog_load(store, 0, CG_CATALOG_GRIDS, error);
    if (catalog)
        save(catalog, store);
    return catalog;
}

gboolean cg_index_update(const cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    g_autoptr(cg_catalog_t) fresh = is_large(catalog) ? derive(store, error) : NULL;
    return fresh || !is_large(catalog);
}

static json_t *stored_json(cg_store_t *store, const char *field)
{
    g_autoptr(GBytes) bytes = cg_store_get_derived(store, cg_index_version, field);
    cg_reader_t in = bytes ? cg_reader_of(bytes) : cg_reader(NULL, 0);
    return cg_get_json(&in);
}

cg_bug_list_t *cg_index_list(cg_store_t *store, gboolean with_objects, GError **error)
{
    guint64 generations[2] = {0};
    if (!cg_store_generation(store, &generations[0], error))
        return NULL;
    g_autoptr(json_t) document = stored_json(store, "list");
    g_autoptr(cg_bug_list_t) stored = cg_record_read(&cg_bug_list_record, document, NULL);
    if (stored && with_objects)
        stored->objects = stored_json(store, "objects");
    if (stored && cg_store_generation(store, &generations[1], NULL) &&
        generations[0] == generations[1] &&
        (!with_objects || json_array_size(stored->objects) == stored->entries->len))
        return g_steal_pointer(&stored);
    g_autoptr(cg_catalog_t) catalog = derive(store, error);
    cg_bug_list_t *list = catalog ? list_of(catalog) : NULL;
    if (list && with_objects)
        list->objects = objects_of(catalog);
    return list;
}

/* The page of the one bug whose id begins with PREFIX, or NULL. */
static cg_bug_page_t *stored_page(cg_store_t *store, GBytes *ids, const char *prefix)
{
    g_autoptr(GPtrArray) matches = g_ptr_array_new_with_free_func(g_free);
    for (cg_reader_t in = cg_reader_of(ids); *prefix && cg_reader_has_more(&in);) {
        g_autofree char *id = cg_get_string(&in);
        if (g_str_has_prefix(id, prefix))
            g_ptr_array_add(matches, g_steal_pointer(&id));
    }
    g_autoptr(GBytes) bytes =
        matches->len == 1 ? cg_store_get_derived(store, cg_index_version, matches->pdata[0]) : NULL;
    return bytes ? cg_bug_page_decode(bytes) : NULL;
}

cg_bug_page_t *cg_index_page(cg_store_t *store, const char *name, GError **error)
{
    g_autoptr(GBytes) ids = cg_store_get_derived(store, cg_index_version, "ids");
    cg_bug_page_t *page = ids ? stored_page(store, ids, name) : NULL;
    if (page)
        return page;
    g_autoptr(cg_catalog_t) catalog =
        ids ? cg_catalog_load(store, 0, CG_CATALOG_GRIDS, error) : derive(store, error);
    const cg_bug_t *bug = catalog ? cg_catalog_find(catalog, name, error) : NULL;
    return bug ? cg_bug_page_of(catalog, bug) : NULL;
}

/* Such as "riscv", "RISC-V" or "riscv64-unknown-elf". NULL unless it is known, or one of SWEPT. */
static const char *backend_named(GPtrArray *swept, const char *word)
{
    const char *name = g_intern_string(cg_backend_of(word));
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        if (g_str_equal(backend->name, name) ||
            !g_ascii_strcasecmp(cg_backend_title(backend->name), word))
            return backend->name;
    }
    return g_ptr_array_find(swept, name, NULL) ? name : NULL;
}

/* Fills NAMES with the items of TEXT. Each is one of CHOICES, or if that is NULL a backend. */
static gboolean read_names(const cg_bug_list_t *list, const char *text, const char *const *choices,
                           const char *usage, GPtrArray *names, GError **error)
{
    g_autofree char *lower = text ? g_ascii_strdown(text, -1) : NULL;
    g_auto(GStrv) words = text ? g_strsplit(*lower ? lower : " ", ",", -1) : NULL;
    for (char **word = words; word && *word; word++) {
        g_strstrip(*word);
        const char *name = choices ? *word : backend_named(list->backends, *word);
        if (!name || (choices && !g_strv_contains(choices, name)))
            return cg_fail(error, CG_ERROR_USAGE, "%s; not '%s'", usage, *word);
        add_name(names, name);
    }
    return TRUE;
}

static gboolean admits(GPtrArray *names, const char *name)
{
    return !names->len || g_ptr_array_find(names, g_intern_string(name), NULL);
}

static gboolean admits_any(GPtrArray *wanted, const GPtrArray *names)
{
    CG_EACH_POINTER (const char, name, names) {
        if (admits(wanted, name))
            return TRUE;
    }
    return !wanted->len;
}

static gboolean has_part(gconstpointer name, gconstpointer part)
{
    return strcasestr(name, part) != NULL;
}

static gboolean admits_words(const cg_filter_t *filter, const cg_bug_entry_t *entry)
{
    return (filter->all || !entry->ignored) && (!filter->unreported || !entry->addresses->len) &&
           (!filter->regressions || entry->is_regression) &&
           (!filter->pass || !*filter->pass ||
            g_ptr_array_find_with_equal_func(entry->passes, filter->pass, has_part, NULL)) &&
           (!filter->url || g_ptr_array_find_with_equal_func(entry->addresses, filter->url,
                                                             (GEqualFunc)cg_is_link_to, NULL));
}

/* Sets *COUNT to the number of sweeps up to the one that SINCE names. */
static gboolean count_sweeps(const cg_bug_list_t *list, const char *since, guint *count,
                             GError **error)
{
    g_autoptr(GPtrArray) history = g_ptr_array_new();
    CG_EACH (cg_history_t, sweep, list->sweeps)
        g_ptr_array_add(history, sweep);
    const cg_history_t *record = NULL;
    if (since && !cg_find_sweep_before(history, since, &record, error))
        return FALSE;
    *count = record && g_ptr_array_find(history, record, count) ? *count + 1 : 0;
    return TRUE;
}

gboolean cg_filter_bugs(cg_bug_list_t *list, const cg_filter_t *filter, GError **error)
{
    g_autoptr(GPtrArray) backends = g_ptr_array_new();
    g_autoptr(GPtrArray) statuses = g_ptr_array_new();
    g_autoptr(GPtrArray) verdicts = g_ptr_array_new();
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    g_autoptr(GPtrArray) tools = g_ptr_array_new();
    const char *verdict_names[CG_VERDICTS + 1] = {0};
    for (cg_verdict_t verdict = 0; verdict < CG_VERDICTS; verdict++)
        verdict_names[verdict] = cg_verdict_name(verdict);
    guint earlier = 0;
    if (!read_names(list, filter->origin, CG_WORDS("corpus", "grown"),
                    "--origin takes corpus or grown", origins, error) ||
        !read_names(list, filter->tool, CG_WORDS("llc", "opt"), "--tool takes llc or opt", tools,
                    error) ||
        !read_names(list, filter->backends, NULL, "--backend takes names such as x86 or riscv",
                    backends, error) ||
        !read_names(list, filter->statuses, cg_status_names,
                    "--status takes new, open, fixed, regressed or changed", statuses, error) ||
        !read_names(list, filter->verdicts || filter->all ? filter->verdicts : "bug", verdict_names,
                    "--verdict takes bug, gap, foreign, invalid or resource", verdicts, error) ||
        !count_sweeps(list, filter->since, &earlier, error))
        return FALSE;
    for (guint i = list->entries->len; i-- > 0;) {
        cg_bug_entry_t *entry = &g_array_index(list->entries, cg_bug_entry_t, i);
        if (admits_any(backends, entry->backends) && admits_any(origins, entry->origins) &&
            admits_any(tools, entry->tools) && admits(statuses, cg_status_name(entry->status)) &&
            admits(verdicts, entry->verdict) && admits_words(filter, entry) &&
            entry->came >= earlier)
            continue;
        cg_record_clear(&cg_bug_entry_record, entry);
        g_array_remove_index(list->entries, i);
        json_array_remove(list->objects, i);
    }
    return TRUE;
}
