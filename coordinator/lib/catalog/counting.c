/* counting.c - derives every count from the stored rows, in one pass. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/text.h"
#include "proto/model/growth.h"

enum {
    EXAMPLES_MAX = 10,
    FIRST_INVALID_MAX = 3
};

struct count {
    cg_catalog_t *catalog;
    cg_catalog_flags_t flags;
    cg_row_t *row;
    GPtrArray *shown;         /* the bugs of the row at hand */
    gboolean *has_cells;      /* by configuration */
    GHashTable *after_folded; /* by a folded build, the next one */
};

/* A running sweep adds cells whose configuration or finding is newer than the snapshot. */
gboolean cg_catalog_knows(const cg_catalog_t *catalog, const cg_cell_t *cell)
{
    return *cg_catalog_config(catalog, cell->config)->build &&
           (!cg_outcome_is_failure(cell->outcome) || cg_evidence_numbered(catalog, cell->finding));
}

static gboolean shows(const cg_catalog_t *catalog, const cg_cell_t *cell, const cg_bug_t *bug)
{
    if (cell->finding && cg_catalog_bug_of(catalog, cell->finding) == bug)
        return TRUE;
    for (guint i = 0; i < cell->unmasked_count; i++) {
        if (cg_catalog_bug_of(catalog, cell->unmasked[i]) == bug)
            return TRUE;
    }
    return FALSE;
}

static void credit(struct count *count, guint32 finding, gboolean in_sweep)
{
    cg_evidence_t *evidence = cg_evidence_numbered(count->catalog, finding);
    if (!evidence)
        return;
    if (in_sweep)
        evidence->sweep_jobs++;
    else
        evidence->jobs++;
    cg_add_once(count->shown, evidence->bug);
}

/* Adds the row's cells to their evidence's counts, and lists its bugs in SHOWN. */
static void credit_row(struct count *count, gboolean in_sweep)
{
    g_ptr_array_set_size(count->shown, 0);
    CG_EACH (const cg_cell_t, cell, count->row->cells) {
        if (cell->finding)
            credit(count, cell->finding, in_sweep);
        for (guint u = 0; u < cell->unmasked_count; u++)
            credit(count, cell->unmasked[u], in_sweep);
    }
}

/* Cells and tallies are both in order of configuration, so *AT only moves forward. */
static cg_tally_t *tally_of(GArray *tallies, guint32 config, guint *at)
{
    while (*at < tallies->len && g_array_index(tallies, cg_tally_t, *at).config < config)
        ++*at;
    if (*at == tallies->len || g_array_index(tallies, cg_tally_t, *at).config != config)
        g_array_insert_vals(tallies, *at, &(cg_tally_t){.config = config}, 1);
    return &g_array_index(tallies, cg_tally_t, *at);
}

/* Of the folded builds, a bug's grid has only those on which it came or went, and the one before.
 */
static gboolean is_in_grid(const struct count *count, const cg_bug_t *bug, const char *build)
{
    const char *next = g_hash_table_lookup(count->after_folded, build);
    for (guint i = 0; next && i < bug->evidence->len; i++) {
        const char *own = ((const cg_evidence_t *)bug->evidence->pdata[i])->finding->config.build;
        if (own == build || own == next)
            return TRUE;
    }
    return !next;
}

static void tally_row(const struct count *count, cg_bug_t *bug)
{
    const char *build = NULL;
    gboolean is_tallied = FALSE;
    bug->modules++;
    guint at = 0;
    CG_EACH (const cg_cell_t, cell, count->row->cells) {
        gboolean is_hit = shows(count->catalog, cell, bug);
        bug->jobs += is_hit;
        const char *own = g_array_index(count->catalog->configs, cg_config_t, cell->config).build;
        is_tallied = own == build ? is_tallied : is_in_grid(count, bug, own);
        build = own;
        if (!is_tallied)
            continue;
        if (is_hit) {
            tally_of(bug->tallies, cell->config, &at)->hit++;
        } else if (count->flags & CG_CATALOG_GRIDS) {
            cg_tally_t *tally = tally_of(bug->tallies, cell->config, &at);
            tally->passed += cell->outcome == CG_OK;
            tally->failed_otherwise += cg_outcome_is_failure(cell->outcome);
            tally->not_compiled += cell->outcome == CG_SKIPPED || cell->outcome == CG_INVALID;
        }
    }
}

static void tally_sweep_row(const struct count *count, cg_bug_t *bug, const char *name)
{
    bug->sweep_modules++;
    bug->corpus_modules += !cg_is_grown_name(name);
    g_ptr_array_add(bug->examples, (gpointer)name);
    g_ptr_array_sort(bug->examples, cg_compare_strings);
    g_ptr_array_set_size(bug->examples, (int)MIN(bug->examples->len, EXAMPLES_MAX));
    for (guint i = 0; i < count->row->cells->len; i++)
        bug->sweep_jobs +=
            shows(count->catalog, &g_array_index(count->row->cells, cg_cell_t, i), bug);
}

static void add_invalid(cg_totals_t *totals, const char *name, cg_reason_t reason,
                        const char *complaint)
{
    totals->invalid[reason]++;
    GPtrArray *first = totals->first_invalid;
    guint at = first->len;
    while (at && strcmp(name, ((cg_entry_t *)first->pdata[at - 1])->name) < 0)
        at--;
    if (at == FIRST_INVALID_MAX)
        return;
    g_ptr_array_insert(first, (int)at, cg_entry_left_out(name, reason, complaint ? complaint : ""));
    g_ptr_array_set_size(first, (int)MIN(first->len, FIRST_INVALID_MAX));
}

static gboolean is_compiled_by(const cg_catalog_t *catalog, const cg_row_t *row, const char *build)
{
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (cell->outcome != CG_INVALID && cell->outcome != CG_SKIPPED &&
            cg_catalog_config(catalog, cell->config)->build == build)
            return TRUE;
    }
    return FALSE;
}

const cg_cell_t *cg_catalog_rejection(const cg_catalog_t *catalog, const cg_row_t *row)
{
    const cg_cell_t *found = NULL;
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (cell->outcome == CG_INVALID && cell->reason != CG_REASON_NOT_FOR_TARGET &&
            (!found || cell->reason < found->reason) &&
            !is_compiled_by(catalog, row, cg_catalog_config(catalog, cell->config)->build))
            found = cell;
    }
    return found;
}

static void add_to_totals(cg_catalog_t *catalog, const cg_row_t *row, const char *name)
{
    cg_totals_t *totals = &catalog->totals;
    const cg_cell_t *invalid = cg_catalog_rejection(catalog, row);
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (!cg_catalog_knows(catalog, cell))
            continue;
        totals->jobs++;
        totals->outcomes[cell->outcome]++;
        totals->skipped[cell->reason] += cell->outcome == CG_SKIPPED;
        totals->disagreements += cell->source == CG_SOURCE_TOOLS_DISAGREE;
        totals->rechecked +=
            cell->source == CG_SOURCE_TOOLS_DISAGREE || cell->source == CG_SOURCE_TOOLS_AGREE;
        totals->invalid_for_target += cell->outcome == CG_INVALID && !invalid;
        if (cell->finding)
            cg_evidence_numbered(catalog, cell->finding)->bug->sweep_results++;
    }
    if (invalid)
        add_invalid(totals, name, invalid->reason, row->complaint);
}

/* A damaged configuration has lost its number, and its jobs are done again under another. */
static void drop_unknown_configs(const cg_catalog_t *catalog, GArray *cells)
{
    for (guint i = cells->len; i-- > 0;) {
        if (!*cg_catalog_config(catalog, g_array_index(cells, cg_cell_t, i).config)->build)
            g_array_remove_index(cells, i);
    }
}

static gboolean count_row(const cg_hash_t *module, const void *bytes, size_t size, gpointer data,
                          GError **error)
{
    struct count *count = data;
    if (!cg_row_decode(count->row, bytes, size, error))
        return FALSE;
    drop_unknown_configs(count->catalog, count->row->cells);
    CG_EACH (const cg_cell_t, cell, count->row->cells)
        count->has_cells[cell->config] = TRUE;
    credit_row(count, FALSE);
    for (guint i = 0; i < count->shown->len; i++)
        tally_row(count, count->shown->pdata[i]);

    const char *name = cg_sweep_narrow(count->catalog->sweep, module, count->row);
    if (!name)
        return TRUE;
    credit_row(count, TRUE);
    for (guint i = 0; i < count->shown->len; i++)
        tally_sweep_row(count, count->shown->pdata[i], name);
    add_to_totals(count->catalog, count->row, name);
    return TRUE;
}

/* A finding with no cell was overwritten by a later result, unless its cells were pruned. */
static void drop_superseded(cg_catalog_t *catalog, const gboolean *has_cells)
{
    g_autoptr(GHashTable) live = g_hash_table_new(NULL, NULL);
    for (guint config = 1; config < catalog->configs->len; config++) {
        if (has_cells[config])
            g_hash_table_add(live, (gpointer)cg_catalog_config(catalog, config)->build);
    }
    CG_EACH_POINTER (cg_evidence_t, evidence, catalog->tables->evidence) {
        gboolean build_is_live = g_hash_table_contains(live, evidence->finding->config.build);
        if (evidence->jobs || cg_history_was_pruned(catalog, evidence, build_is_live))
            continue;
        g_ptr_array_remove(evidence->bug->evidence, evidence);
        evidence->bug = NULL;
        catalog->evidence->pdata[evidence->finding->number] = NULL;
    }
    for (guint i = catalog->bugs->len; i-- > 0;) {
        if (!((cg_bug_t *)catalog->bugs->pdata[i])->evidence->len)
            g_ptr_array_remove_index_fast(catalog->bugs, i);
    }
}

gboolean cg_count_rows(cg_catalog_t *catalog, cg_store_t *store, cg_catalog_flags_t flags,
                       GError **error)
{
    g_autoptr(cg_row_t) row = cg_row_new();
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_autofree gboolean *has_cells = g_new0(gboolean, catalog->configs->len + 1);
    g_autoptr(GHashTable) after_folded = g_hash_table_new(NULL, NULL);
    for (guint i = 1; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *next = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        if (g_hash_table_contains(catalog->tables->stored[CG_TABLE_FOLDED], next[-1].build) &&
            !cg_builds_in_sweep(catalog, next[-1].build))
            g_hash_table_insert(after_folded, (gpointer)next[-1].build, (gpointer)next->build);
    }
    struct count count = {catalog, flags, row, shown, has_cells, after_folded};
    if (!cg_store_each_row(store, count_row, &count, error))
        return FALSE;
    drop_superseded(catalog, has_cells);
    return TRUE;
}
