/* model_bugs.c - the ranked bugs with their evidence, the gaps, and what a tracker knows of them.
 */
#include <string.h>

#include "coordinator/lib/listing/lines.h"
#include "coordinator/lib/listing/upstream.h"
#include "coordinator/lib/report/model.h"

enum {
    REPRODUCER_BYTES_MAX = 16 << 10,
    ALL_REPRODUCERS_BYTES_MAX = 8 << 20,
    SWEEPS_IN_HISTORY = 8
};

static void add_square(cg_report_grid_t *grid, const cg_square_t *square, const cg_square_t *last)
{
    if (!last || !cg_llvm_equal(last->llvm, square->llvm) || last->target != square->target ||
        last->isel != square->isel)
        CG_ADD_ROW(grid->rows, cg_grid_row_t, square->llvm, cg_target_label(square->target),
                   cg_isel_name(square->isel), .levels = CG_ROWS(cg_level_t));
    cg_grid_row_t *row = &g_array_index(grid->rows, cg_grid_row_t, grid->rows->len - 1);
    CG_ADD_ROW(row->levels, cg_level_t, square->level,
               (guint64)square->hit + square->passed + square->failed_otherwise, square->hit,
               square->passed, .failed_otherwise = square->failed_otherwise);
    row->counts[CG_CLASS_BUG] += square->hit;
    cg_add_to_set(grid->levels, square->level);
}

static guint64 hits_of_target(const GArray *rows, const cg_grid_row_t *like)
{
    guint64 hits = 0;
    CG_EACH (const cg_grid_row_t, row, rows)
        hits += row->target == like->target ? row->counts[CG_CLASS_BUG] : 0;
    return hits;
}

static int compare_targets(gconstpointer a, gconstpointer b)
{
    const cg_grid_row_t *left = a;
    const cg_grid_row_t *right = b;
    if (left->jobs != right->jobs)
        return left->jobs > right->jobs ? -1 : 1;
    int order = strcmp(left->target, right->target);
    return order ? order : strcmp(left->selector, right->selector);
}

/* The target with the most hits comes first. The sort is stable, so its LLVMs stay in order. */
static void sort_by_target(GArray *rows)
{
    CG_EACH (cg_grid_row_t, row, rows)
        row->jobs = hits_of_target(rows, row);
    g_array_sort(rows, compare_targets);
}

/* Leaves out the targets and pipelines that never hit the bug: they would be most of the grid. */
static cg_report_grid_t grid_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    g_autoptr(GArray) squares = cg_bug_grid(catalog, bug);
    g_autoptr(GHashTable) hit = g_hash_table_new(NULL, NULL);
    CG_EACH (const cg_square_t, square, squares) {
        if (square->hit) {
            g_hash_table_add(hit, (gpointer)square->target);
            g_hash_table_add(hit, (gpointer)square->level);
        }
    }
    cg_report_grid_t grid = {g_ptr_array_new(), CG_ROWS(cg_grid_row_t),
                             .passing_targets = g_ptr_array_new()};
    const cg_square_t *last = NULL;
    CG_EACH (const cg_square_t, square, squares) {
        if (!g_hash_table_contains(hit, square->target)) {
            cg_add_to_set(grid.passing_targets,
                          square->passed ? cg_target_label(square->target) : "");
        } else if (square->hit + square->passed + square->failed_otherwise &&
                   (!square->is_pipeline || g_hash_table_contains(hit, square->level))) {
            add_square(&grid, square, last);
            last = square;
        }
    }
    sort_by_target(grid.rows);
    grid.other_targets = grid.passing_targets->len;
    return grid;
}

static GArray *history_of(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GArray *jobs = CG_ROWS(guint32);
    size_t count = catalog->history->len;
    for (size_t i = count - MIN(count, SWEEPS_IN_HISTORY); i < count; i++)
        CG_ADD_ROW(jobs, guint32, (guint32)cg_bug_jobs_in(bug, catalog->history->pdata[i]));
    return jobs;
}

static GPtrArray *llvms_where(const cg_catalog_t *catalog, const cg_bug_t *bug,
                              cg_presence_state_t state)
{
    GPtrArray *labels = g_ptr_array_new();
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        const char *label = cg_toolchain_label(toolchain);
        if (cg_presence_on(catalog, bug, toolchain) == state &&
            !g_ptr_array_find(labels, label, NULL))
            g_ptr_array_add(labels, (gpointer)label);
    }
    return labels;
}

/* NULL unless MODULE is short text that needs no escaping, so that a pasted copy still crashes. */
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

/* *ROOM is how many more bytes of reproducers the report may hold. */
static void add_reproducer(cg_report_bug_t *entry, const cg_catalog_t *catalog,
                           const cg_finding_t *finding, size_t *room)
{
    g_autofree char *command = cg_reproducer_command(
        cg_catalog_toolchain(catalog, finding->config.build), entry->bug->id, finding);
    entry->command = cg_phrase_take(g_utf8_make_valid(command, -1));
    entry->file = cg_reproducer_name(entry->bug->id, finding);
    entry->reproducer_bytes = g_bytes_get_size(finding->reproducer);
    entry->reproducer = showable_text(finding->reproducer);
    if (entry->reproducer && strlen(entry->reproducer) > *room)
        g_clear_pointer(&entry->reproducer, g_free);
    *room -= entry->reproducer ? strlen(entry->reproducer) : 0;
}

static gboolean is_open(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && bug->status != CG_STATUS_FIXED &&
           bug->status != CG_STATUS_CHANGED;
}

/* The catalog's order, but with the open bugs that this sweep showed first. */
static GPtrArray *ranked_bugs(const cg_catalog_t *catalog)
{
    GPtrArray *ranked = g_ptr_array_sized_new(catalog->bugs->len);
    int shown = 0;
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs)
        g_ptr_array_insert(ranked, is_open(bug) && bug->sweep_jobs ? shown++ : -1, bug);
    return ranked;
}

/* A report on an older sweep than LATEST must not count the bugs found after it. */
static cg_report_bug_t *add_bug(cg_report_t *report, const cg_catalog_t *catalog,
                                const cg_bug_t *bug, guint32 latest, const char *flags)
{
    gboolean later = catalog->sweep->number != latest && !bug->first_sweep;
    GPtrArray *frames = g_ptr_array_new();
    for (char **frame = bug->best->signature->frames; *frame; frame++)
        g_ptr_array_add(frames, *frame);
    const char *show = cg_phrase("cgcorpus%s show %s", flags, bug->id);
    return CG_ADD_ROW(report->bugs, cg_report_bug_t, bug, .open = is_open(bug) && !later,
                      .later = later, .function = bug->best->signature->function, .frames = frames,
                      .fails_on = llvms_where(catalog, bug, CG_PRESENCE_FAILS),
                      .passes_on = llvms_where(catalog, bug, CG_PRESENCE_PASSES),
                      .history = history_of(catalog, bug), .grid = grid_of(catalog, bug),
                      .show = cg_phrase_take(g_utf8_make_valid(show, -1)));
}

/* Interned, or NULL if the group is empty or did not match. */
static const char *group_of(const GMatchInfo *match, const char *name)
{
    g_autofree char *text =
        g_match_info_matches(match) ? g_match_info_fetch_named(match, name) : NULL;
    return text && *text ? g_intern_string(text) : NULL;
}

static void add_gaps(cg_report_t *report, const cg_catalog_t *catalog)
{
    /* Matches a signature such as "unable to legalize G_FCMP s1, s64". */
    g_autoptr(GRegex) fallback = g_regex_new(
        "^(?:[Uu]nable to |cannot )(?<step>legalize|map|translate|lower|select)(?: instruction:)? "
        "(?<opcode>G_\\w+|.+) ?(?<types>.*)",
        0, 0, NULL);
    cg_gaps_t *gaps = &report->gaps;
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        if (bug->verdict != CG_VERDICT_GAP || bug->ignored || !bug->sweep_modules)
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        gboolean is_fallback = g_regex_match(fallback, bug->best->signature->normalised, 0, &match);
        CG_ADD_ROW(is_fallback ? gaps->global_isel : gaps->unsupported, cg_bug_row_t,
                   CG_BUG_ROW(bug), .backends = g_ptr_array_ref(bug->backends),
                   .step = group_of(match, "step"), .opcode = group_of(match, "opcode"),
                   .types = group_of(match, "types"));
    }
    CG_SORT_ROWS(gaps->global_isel, cg_bug_row_t, modules);
    CG_SORT_ROWS(gaps->unsupported, cg_bug_row_t, modules);
}

static void add_upstream(cg_report_t *report, const cg_catalog_t *catalog)
{
    cg_report_upstream_t *upstream = &report->upstream;
    upstream->reports = catalog->filed->len;
    CG_EACH (cg_report_bug_t, entry, report->bugs) {
        const cg_bug_t *bug = entry->bug;
        if (!upstream->reports || !entry->open)
            continue;
        entry->upstream = bug->is_reported ? "known" : "unreported";
        upstream->unreported += !bug->is_reported;
        const cg_match_t *link = cg_bug_link(bug);
        if (bug->is_reported)
            CG_ADD_ROW(upstream->known, cg_filed_row_t, link ? link->report->address : bug->url,
                       bug->title, cg_filed_state_names[link ? link->report->state : 0],
                       .id = bug->id,
                       .certainty = cg_certainty_name(link ? link->certainty : CG_CERTAIN));
    }
    CG_EACH_POINTER (const cg_filed_t, filed, catalog->filed) {
        GArray *rows = filed->state == CG_FILED_OPEN ? upstream->open_but_passing
                                                     : upstream->closed_but_failing;
        if (cg_filed_is_outdated(filed))
            CG_ADD_ROW(rows, cg_filed_row_t, filed->address, filed->title, .llvm = filed->llvm);
    }
}

gboolean cg_report_add_bugs(cg_report_t *report, const cg_catalog_t *catalog, cg_store_t *store,
                            GError **error)
{
    guint32 latest = 0;
    if (!cg_store_latest_sweep(store, &latest, error))
        return FALSE;
    size_t room = ALL_REPRODUCERS_BYTES_MAX;
    g_autoptr(GPtrArray) ranked = ranked_bugs(catalog);
    CG_EACH_POINTER (const cg_bug_t, bug, ranked) {
        g_autoptr(cg_finding_t) finding = cg_bug_reproducer(bug, store, error);
        if (!finding)
            return FALSE;
        cg_report_bug_t *entry = add_bug(report, catalog, bug, latest, cg_store_flags(store));
        add_reproducer(entry, catalog, finding, &room);
    }
    add_gaps(report, catalog);
    add_upstream(report, catalog);
    return TRUE;
}
