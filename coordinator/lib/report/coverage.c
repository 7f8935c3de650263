/* coverage.c - what a sweep has reached of LLVM, and what it leaves untested. */
#include "coordinator/lib/report/page.h"
#include "proto/model/backend.h"

enum {
    PASSES_SHOWN = 40,
    FUNCTIONS_SHOWN = 3, /* of each backend */
    SWEEPS_SHOWN = 30
};

/* One line of the table of backends, or of the trend. */
typedef struct {
    const char *name;
    guint32 sweep, reached, total, grown;
    double share;
} share_row_t;

static CG_DEFINE_RECORD(share_row, "a sweep's coverage", CG_NAMED("llvm", share_row_t, name, FALSE),
                        CG_FIELDS(share_row_t, sweep, reached, total, grown));

static double ratio(guint32 reached, guint32 total)
{
    return total ? (double)reached / total : 0;
}

const char *cg_phrase_coverage(const cg_coverage_t *coverage)
{
    return cg_phrase("Coverage of LLVM %s: %s of %s %s (%.1f%%)%s.", coverage->llvm,
                     cg_phrase_number(coverage->reached), cg_phrase_number(coverage->total),
                     coverage->unit, 100 * ratio(coverage->reached, coverage->total),
                     coverage->grown
                         ? cg_phrase(", %s of them by growing", cg_phrase_number(coverage->grown))
                         : "");
}

GPtrArray *cg_coverage_until(cg_store_t *store, const cg_catalog_t *catalog, GError **error)
{
    g_autoptr(GHashTable) table = cg_store_table(store, CG_TABLE_COVERAGE, error);
    if (!table)
        return NULL;
    GPtrArray *all = g_ptr_array_new_with_free_func(cg_record_unref);
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        CG_EACH_POINTER (const char, build, record->builds) {
            g_autofree char *key = g_strdup_printf("%u:%s", record->sweep, build);
            if (g_hash_table_contains(table, key))
                g_ptr_array_add(all, cg_record_ref(g_hash_table_lookup(table, key)));
        }
    }
    return all;
}

static GArray *trend_of(const GPtrArray *all)
{
    GArray *rows = CG_ROWS(share_row_t);
    CG_EACH_POINTER (const cg_coverage_t, each, all)
        CG_ADD_ROW(rows, share_row_t, each->llvm, each->sweep, each->reached, each->total,
                   each->grown, ratio(each->reached, each->total));
    return rows;
}

guint32 cg_coverage_sweep(const GPtrArray *all)
{
    return all->len ? ((const cg_coverage_t *)all->pdata[all->len - 1])->sweep : 0;
}

json_t *cg_coverage_to_json(const GPtrArray *all)
{
    const cg_coverage_t *newest = all->pdata[all->len - 1];
    json_t *older = json_array();
    CG_EACH_POINTER (const cg_coverage_t, each, all) {
        if (each != newest && each->sweep == newest->sweep)
            json_array_append_new(older, cg_record_to_json(&cg_coverage_record, each));
    }
    json_t *trend = json_array();
    g_autoptr(GArray) rows = trend_of(all);
    CG_EACH (const share_row_t, row, rows)
        json_array_append_new(trend, cg_record_to_json(&share_row_record, row));
    json_t *object = cg_record_to_json(&cg_coverage_record, newest);
    json_object_set_new(object, "older_builds", older);
    json_object_set_new(object, "trend", trend);
    return object;
}

static const char *title_of(const cg_code_share_t *share)
{
    return *share->backend ? cg_backend_title(share->backend) : "Shared code";
}

static void show_shares(const cg_page_t *page, const cg_coverage_t *coverage, const GPtrArray *used)
{
    const cg_column_t columns[] = {
        CG_COLUMN("Code", CG_SHOW_TEXT, share_row_t, name),
        CG_COLUMN("Share", CG_SHOW_BAR, share_row_t, share),
        CG_COLUMN("Reached", CG_SHOW_COUNT, share_row_t, reached),
        CG_COLUMN("Of", CG_SHOW_COUNT, share_row_t, total),
        CG_COLUMN(coverage->grown ? "By growing" : NULL, CG_SHOW_COUNT, share_row_t, grown),
        {0}};
    g_autoptr(GArray) rows = CG_ROWS(share_row_t);
    CG_EACH_POINTER (const cg_code_share_t, share, used)
        CG_ADD_ROW(rows, share_row_t, title_of(share), 0, share->reached, share->total,
                   share->grown, ratio(share->reached, share->total));
    page->style->table(page->out, columns, rows, rows->len);
}

static void show_untested(const cg_page_t *page, const GPtrArray *used)
{
    typedef struct {
        const char *code, *name;
        guint32 blocks;
    } function_row_t;
    static const cg_column_t columns[] = {
        CG_COLUMN("Code", CG_SHOW_TEXT, function_row_t, code),
        CG_COLUMN("Blocks", CG_SHOW_COUNT, function_row_t, blocks),
        CG_COLUMN("Function", CG_SHOW_NAME, function_row_t, name),
        {0}};
    g_autoptr(GArray) rows = CG_ROWS(function_row_t);
    CG_EACH_POINTER (const cg_code_share_t, share, used) {
        if (share->passes->len)
            cg_page_say(page, "%s: no job ran %s.", title_of(share),
                        cg_phrase_list(share->passes, PASSES_SHOWN));
        for (guint i = 0;
             i < MIN(share->functions->len, *share->backend ? FUNCTIONS_SHOWN : G_MAXUINT); i++) {
            const cg_unreached_function_t *function =
                &g_array_index(share->functions, cg_unreached_function_t, i);
            CG_ADD_ROW(rows, function_row_t, title_of(share), function->name, function->blocks);
        }
    }
    if (!rows->len)
        return;
    cg_page_say(page, "These are the largest functions that nothing reaches.");
    page->style->table(page->out, columns, rows, rows->len);
}

static void show_build(const cg_page_t *page, const cg_coverage_t *coverage)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    g_autoptr(GPtrArray) unused = g_ptr_array_new();
    g_ptr_array_add(used, (gpointer)&coverage->shared);
    /* Shared code asks a backend a few questions even where nothing is compiled for it. */
    CG_EACH (const cg_code_share_t, share, coverage->backends) {
        gboolean is_used = ratio(share->reached, share->total) >= 0.01;
        g_ptr_array_add(is_used ? used : unused,
                        is_used ? (gpointer)share : (gpointer)title_of(share));
    }
    cg_page_say(page, "%s", cg_phrase_coverage(coverage));
    show_shares(page, coverage, used);
    if (unused->len)
        cg_page_say(page, "Under 1%% of these backends: %s.", cg_phrase_list(unused, G_MAXUINT));
    if (!coverage->has_symbols)
        cg_page_say(page, "This LLVM is stripped. So a backend's code is told by its place in the "
                          "library, no pass is named, and only exported functions are.");
    show_untested(page, used);
}

void cg_section_coverage(const cg_page_t *page, const GPtrArray *all)
{
    static const cg_column_t columns[] = {
        CG_COLUMN("Sweep", CG_SHOW_COUNT, share_row_t, sweep),
        CG_COLUMN("LLVM", CG_SHOW_TEXT, share_row_t, name),
        CG_COLUMN("Share", CG_SHOW_SHARE, share_row_t, share),
        CG_COLUMN("Reached", CG_SHOW_COUNT, share_row_t, reached),
        CG_COLUMN("By growing", CG_SHOW_COUNT, share_row_t, grown),
        {0}};
    g_autoptr(GArray) trend = trend_of(all);
    g_autoptr(GArray) latest_first = CG_ROWS(share_row_t);
    for (guint i = all->len; i-- > 0 && latest_first->len < SWEEPS_SHOWN;) {
        g_array_append_val(latest_first, g_array_index(trend, share_row_t, i));
        if (((const cg_coverage_t *)all->pdata[i])->sweep == cg_coverage_sweep(all))
            show_build(page, all->pdata[i]);
    }
    if (latest_first->len > 1)
        cg_page_table(page, "Coverage by sweep", NULL, columns, latest_first);
    cg_page_say(page, "A selector's patterns are data, so this does not tell which of them have "
                      "matched. Jobs that went through llc or opt do not count.");
}
