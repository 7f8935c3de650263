/* model_bugs.c - the ranked bugs with their evidence, and the gaps. */
#include <string.h>

#include "corpus-tools/report/model_parts.h"
#include "proto/base/text.h"

enum {
    REPRODUCER_BYTES_MAX = 16 << 10,
    ALL_REPRODUCERS_BYTES_MAX = 8 << 20,
    SWEEPS_IN_HISTORY = 8
};

static gboolean is_same_row(const cg_square_t *a, const cg_square_t *b)
{
    return cg_llvm_equal(a->llvm, b->llvm) && a->target == b->target && a->isel == b->isel;
}

static gboolean is_pipeline(const char *level)
{
    return *level != 'O' && !g_str_equal(level, "as written");
}

static void add_square(json_t *grid, const cg_square_t *square, gboolean starts_row)
{
    json_t *rows = json_object_get(grid, "rows");
    if (starts_row)
        json_array_append_new(
            rows,
            cg_with_revision(json_pack("{ss so ss s{}}", "llvm", square->llvm.version, "target",
                                       cg_json_text(cg_target_label(square->target)), "selector",
                                       cg_isel_name(square->isel), "levels"),
                             square->llvm.revision));
    json_t *row = json_array_get(rows, json_array_size(rows) - 1);
    json_object_set_new(json_object_get(row, "levels"), square->level,
                        json_pack("{si si si}", "hit", (int)square->hit, "passed",
                                  (int)square->passed, "failed_otherwise",
                                  (int)square->failed_otherwise));
    cg_set_count(row, "hit", (guint64)cg_json_int(row, "hit") + square->hit);
    cg_add_to_set(json_object_get(grid, "levels"), square->level);
}

/* Targets and pipelines that never hit the bug would be most of its grid, and tell little. */
static json_t *describe_grid(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_autoptr(GArray) squares = cg_bug_grid(catalog, bug);
    const cg_square_t *all = (const cg_square_t *)(void *)squares->data;
    g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < squares->len; i++) {
        if (all[i].hit) {
            g_hash_table_add(hit, (gpointer)all[i].target);
            g_hash_table_add(hit, (gpointer)all[i].level);
        }
    }
    json_t *grid = json_pack("{s[] s[]}", "levels", "rows");
    g_autoptr(GHashTable) others = g_hash_table_new(NULL, NULL);
    const cg_square_t *last = NULL;
    for (guint i = 0; i < squares->len; i++) {
        if (!g_hash_table_contains(hit, all[i].target)) {
            if (all[i].passed)
                g_hash_table_add(others, (gpointer)all[i].target);
        } else if (all[i].hit + all[i].passed + all[i].failed_otherwise &&
                   (!is_pipeline(all[i].level) || g_hash_table_contains(hit, all[i].level))) {
            add_square(grid, &all[i], !last || !is_same_row(last, &all[i]));
            last = &all[i];
        }
    }
    cg_sort_by(json_object_get(grid, "rows"), "hit");
    cg_set_count(grid, "other_targets", g_hash_table_size(others));
    return grid;
}

static json_t *describe_history(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    json_t *jobs = json_array();
    size_t count = json_array_size(catalog->history);
    for (size_t i = count - MIN(count, SWEEPS_IN_HISTORY); i < count; i++) {
        guint64 in_sweep = cg_bug_jobs_in(bug, json_array_get(catalog->history, i));
        json_array_append_new(jobs, json_integer((json_int_t)in_sweep));
    }
    return jobs;
}

/* NULL unless MODULE is short text that every format shows as it is, so that a copy reproduces. */
static char *showable_text(GBytes *module)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(module, &size);
    if (!size || size > REPRODUCER_BYTES_MAX || !g_utf8_validate(bytes, (gssize)size, NULL))
        return NULL;
    g_autofree char *text = g_strndup(bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    g_autofree char *plain = g_strjoinv("\n", lines);
    g_autofree char *shown = cg_text_block(plain);
    return g_str_equal(plain, shown) ? g_steal_pointer(&shown) : NULL;
}

/* *ROOM is what is left for the text of reproducers. */
static void add_reproducer(json_t *model, const cg_catalog_t *catalog, const cg_bug_t *bug,
                           const cg_finding_t *finding, size_t *room)
{
    g_autofree char *file = cg_reproducer_name(bug, finding);
    g_autofree char *command = cg_reproducer_command(catalog, bug, finding);
    g_autofree char *text = showable_text(finding->reproducer);
    if (text && strlen(text) > *room)
        g_clear_pointer(&text, g_free);
    *room -= text ? strlen(text) : 0;
    cg_set_text(model, "file", file);
    cg_set_text(model, "command", command);
    cg_set_text(model, "reproducer", text);
    cg_set_count(model, "reproducer_bytes", g_bytes_get_size(finding->reproducer));
}

static gboolean is_open(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && bug->status != CG_STATUS_FIXED && !bug->became;
}

/* The catalog ranks the whole state. A report is of one sweep, so what that shows comes first. */
static GPtrArray *ranked_bugs(const cg_catalog_t *catalog)
{
    GPtrArray *ranked = g_ptr_array_sized_new(catalog->bugs->len);
    int shown = 0;
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_bug_t *bug = catalog->bugs->pdata[i];
        g_ptr_array_insert(ranked, is_open(bug) && bug->sweep_jobs ? shown++ : -1, bug);
    }
    return ranked;
}

/* A report on an older sweep than LATEST must not count what was found after it. */
static json_t *describe_bug(const cg_catalog_t *catalog, const cg_bug_t *bug, guint32 latest,
                            const char *flags)
{
    json_t *model = cg_bug_to_json(bug);
    gboolean is_later = catalog->sweep->number != latest && !bug->first_sweep;
    json_object_set_new(model, "open", json_boolean(is_open(bug) && !is_later));
    json_object_set_new(model, "later", json_boolean(is_later));
    cg_set_text(model, "function", bug->best->signature->function);
    json_object_set_new(model, "frames", cg_json_texts(bug->best->signature->frames));
    json_object_set_new(model, "history", describe_history(catalog, bug));
    json_object_set_new(model, "grid", describe_grid(catalog, bug));
    g_autofree char *show = g_strdup_printf("cgcorpus%s show %s", flags, bug->id);
    cg_set_text(model, "show", show);
    return model;
}

json_t *cg_model_bugs(const cg_catalog_t *catalog, cg_store_t *store, GError **error)
{
    guint32 latest = 0;
    if (!cg_store_latest_sweep(store, &latest, error))
        return NULL;
    g_autoptr(json_t) bugs = json_array();
    size_t room = ALL_REPRODUCERS_BYTES_MAX;
    g_autoptr(GPtrArray) ranked = ranked_bugs(catalog);
    for (guint i = 0; i < ranked->len; i++) {
        const cg_bug_t *bug = ranked->pdata[i];
        g_autoptr(cg_finding_t) finding = cg_bug_reproducer(bug, store, error);
        if (!finding)
            return NULL;
        json_t *model = describe_bug(catalog, bug, latest, cg_store_flags(store));
        add_reproducer(model, catalog, bug, finding, &room);
        json_array_append_new(bugs, model);
    }
    return g_steal_pointer(&bugs);
}

static json_t *describe_gap(const cg_bug_t *bug)
{
    json_t *backends = json_array();
    for (guint i = 0; i < bug->backends->len; i++)
        cg_add_to_set(backends, bug->backends->pdata[i]);
    return json_pack("{ss so so sI sI}", "id", bug->id, "title", cg_json_text(bug->title),
                     "backends", backends, "modules", (json_int_t)bug->sweep_modules, "jobs",
                     (json_int_t)bug->sweep_jobs);
}

static void set_group(json_t *object, const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    cg_set_text(object, name, text && *text ? text : NULL);
}

json_t *cg_model_gaps(const cg_catalog_t *catalog)
{
    /* As signatures put it: "unable to legalize G_FCMP s1, s64". */
    g_autoptr(GRegex) fallback = g_regex_new(
        "^(?:unable to |cannot )(?<step>legalize|map|translate|lower|select)(?: instruction:)? "
        "(?<opcode>G_\\w+|.+) ?(?<types>.*)",
        0, 0, NULL);
    json_t *global_isel = json_array();
    json_t *unsupported = json_array();
    for (guint i = 0; i < catalog->bugs->len; i++) {
        const cg_bug_t *bug = catalog->bugs->pdata[i];
        if (bug->verdict != CG_VERDICT_GAP || bug->ignored || !bug->sweep_modules)
            continue;
        json_t *gap = describe_gap(bug);
        g_autoptr(GMatchInfo) match = NULL;
        gboolean is_fallback = g_regex_match(fallback, bug->best->signature->normalised, 0, &match);
        json_array_append_new(is_fallback ? global_isel : unsupported, gap);
        if (is_fallback) {
            set_group(gap, match, "step");
            set_group(gap, match, "opcode");
            set_group(gap, match, "types");
        }
    }
    cg_sort_by(global_isel, "modules");
    cg_sort_by(unsupported, "modules");
    return json_pack("{so so}", "global_isel", global_isel, "unsupported", unsupported);
}
