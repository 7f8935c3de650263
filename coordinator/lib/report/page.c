#include "coordinator/lib/report/page.h"

#include <math.h>

#include "proto/model/backend.h"

enum {
    CELL_ITEMS_MAX = 4
};

const char *cg_phrase_backends(const GPtrArray *backends, guint most)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    CG_EACH_POINTER (const char, backend, backends)
        g_ptr_array_add(titles, (char *)cg_backend_title(backend));
    return cg_phrase_list(titles, most);
}

const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < llvms->versions->len; i++) {
        const char *revision = i < llvms->revisions->len ? llvms->revisions->pdata[i] : "";
        g_ptr_array_add(labels,
                        (char *)cg_llvm_label((cg_llvm_t){llvms->versions->pdata[i], revision}));
    }
    return cg_phrase_list(labels, most);
}

cg_table_cell_t cg_table_cell(const cg_column_t *column, const GArray *rows, guint row)
{
    g_assert(column->row_size == g_array_get_element_size((GArray *)rows));
    const char *start = rows->data + row * column->row_size;
    if (column->show < CG_SHOW_HEAT)
        return (cg_table_cell_t){
            column, start + column->field.offset, start,
            column->show < CG_SHOW_DATE ? NAN : cg_row_number(start, &column->field)};
    const cg_level_t *level = cg_grid_level((const void *)start, column->field.name);
    return (cg_table_cell_t){column, level, start, level ? level->hit_share : NAN};
}

/* A share is never rounded to 0% or to 100%. */
static const char *phrase_share(double share)
{
    if (isnan(share))
        return NULL;
    if (share > 0 && share < 0.001)
        return "<0.1%";
    if (share < 1 && share > 0.999)
        return ">99.9%";
    return cg_phrase("%.*f%%", share > 0 && share < 1, 100 * share);
}

static const char *phrase_hits(const cg_level_t *level)
{
    if (level->hit)
        return cg_phrase("%" G_GUINT64_FORMAT "/%" G_GUINT64_FORMAT, level->hit, level->tried);
    return level->failed_otherwise ? "other" : "ok";
}

/* NULL if the cell has no value. */
static const char *phrase_cell(cg_table_cell_t cell)
{
    switch (cell.column->show) {
    case CG_SHOW_LLVM:
        return cg_llvm_label(*(const cg_llvm_t *)cell.member);
    case CG_SHOW_LLVMS:
        return cg_phrase_llvms(cell.member, CELL_ITEMS_MAX);
    case CG_SHOW_BACKEND:
        return cg_backend_title(*(const char *const *)cell.member);
    case CG_SHOW_BACKENDS:
        return cg_phrase_backends(*(GPtrArray *const *)cell.member, CELL_ITEMS_MAX);
    case CG_SHOW_DATE:
        return cg_phrase_date((gint64)cell.number);
    case CG_SHOW_COUNT:
        return cg_phrase_number((guint64)cell.number);
    case CG_SHOW_SIZE:
        return cg_phrase_take(g_format_size((guint64)cell.number));
    case CG_SHOW_SECONDS:
        return cell.number < 1 ? cg_phrase("%.0f ms", 1000 * cell.number)
                               : cg_phrase_take(cg_text_duration(cell.number));
    case CG_SHOW_SHARE:
    case CG_SHOW_BAR:
    case CG_SHOW_HEAT:
        return phrase_share(cell.number);
    case CG_SHOW_SQUARE:
        return cell.member ? phrase_hits(cell.member) : NULL;
    default:
        if (cell.column->field.kind == CG_FIELD_BOOLEAN)
            return *(const gboolean *)cell.member ? "yes" : "no";
        if (cell.column->field.kind == CG_FIELD_STRINGS)
            return cg_phrase_list(*(GPtrArray *const *)cell.member, CELL_ITEMS_MAX);
        return *(char *const *)cell.member;
    }
}

const char *cg_cell_text(cg_table_cell_t cell)
{
    const char *text = phrase_cell(cell);
    return text ? cg_phrase_line(text) : "-";
}

cg_column_t *cg_grid_columns(const cg_report_grid_t *grid, cg_show_t show)
{
    static const cg_column_t llvm = CG_LLVM_COLUMN(cg_grid_row_t, llvm);
    const cg_column_t target = CG_COLUMN(
        "Target", show == CG_SHOW_HEAT ? CG_SHOW_TARGET : CG_SHOW_NAME, cg_grid_row_t, target);
    static const cg_column_t selector =
        CG_COLUMN("Selector", CG_SHOW_TEXT, cg_grid_row_t, selector);
    static const cg_column_t bugs = CG_COLUMN("Bugs", CG_SHOW_COUNT, cg_grid_row_t, bugs);
    static const cg_column_t shares[] = {
        CG_COLUMN("Compiled", CG_SHOW_BAR, cg_grid_row_t, shares[CG_CLASS_COMPILED]),
        CG_COLUMN("In part", CG_SHOW_SHARE, cg_grid_row_t, shares[CG_CLASS_PARTLY_COMPILED]),
        CG_COLUMN("Noise", CG_SHOW_SHARE, cg_grid_row_t, shares[CG_CLASS_NOISE]),
        CG_COLUMN("Not tried", CG_SHOW_SHARE, cg_grid_row_t, shares[CG_CLASS_NOT_TRIED])};
    gboolean has_llvms = FALSE;
    gboolean has_selectors = FALSE;
    CG_EACH (const cg_grid_row_t, row, grid->rows) {
        has_llvms |= !cg_llvm_equal(row->llvm, g_array_index(grid->rows, cg_grid_row_t, 0).llvm);
        has_selectors |= !g_str_equal(row->selector, cg_isel_name(CG_ISEL_DEFAULT));
    }
    GArray *all = g_array_new(TRUE, FALSE, sizeof(cg_column_t));
    g_array_append_vals(all, &llvm, has_llvms ? 1 : 0);
    g_array_append_vals(all, &target, 1);
    g_array_append_vals(all, &selector, has_selectors ? 1 : 0);
    g_array_append_vals(all, &bugs, show == CG_SHOW_HEAT ? 1 : 0);
    for (guint i = 0; i < grid->levels->len; i++)
        CG_ADD_ROW(all, cg_column_t, grid->levels->pdata[i], show, sizeof(cg_grid_row_t),
                   {.name = grid->levels->pdata[i]});
    g_array_append_vals(all, shares, show == CG_SHOW_HEAT ? G_N_ELEMENTS(shares) : 0);
    return (cg_column_t *)(void *)g_array_free(all, FALSE);
}

void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
                   const cg_column_t *columns, const GArray *rows)
{
    guint count = rows->len;
    if (!count)
        return;
    page->style->heading(page->out, 3, heading);
    if (explanation)
        page->style->paragraph(page->out, explanation);
    page->style->table(page->out, columns, rows, MIN(count, page->style->rows_max));
    if (count > page->style->rows_max)
        cg_page_say(page, "The JSON report has %u more.", count - page->style->rows_max);
}
