#include "coordinator/lib/report/page.h"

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

void cg_page_chart(const cg_page_t *page, cg_chart_t chart)
{
    if (page->style->chart && chart.rows->len > 1)
        page->style->chart(page->out, &chart);
}
