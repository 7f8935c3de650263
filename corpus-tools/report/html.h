/* html.h - the pieces of an HTML page. */
#pragma once

#include "corpus-tools/report/page.h"

/* From the doctype to TITLE as the first heading, inside <header>. */
void cg_html_begin(GString *out, const char *title);

/* Closes <main>, and the page. */
void cg_html_end(GString *out);

/* The HTML style's functions that have a file of their own. */
void cg_html_table(GString *out, const cg_column_t *columns, const GArray *rows, guint count);
void cg_html_chart(GString *out, const cg_chart_t *chart);
void cg_html_bugs(GString *out, const GArray *entries);
