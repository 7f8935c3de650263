/* html.h - the parts of an HTML page. */
#pragma once

#include "corpus-tools/report/page.h"

/* From the doctype to TITLE as the first heading, inside <header>. */
void cg_html_begin(GString *out, const char *title);

/* Closes <main>, and the page. */
void cg_html_end(GString *out);

/* These are of a cg_style_t. */
void cg_html_table(GString *out, const cg_column_t *columns, const json_t *rows, size_t count);
void cg_html_chart(GString *out, const cg_chart_t *chart);
void cg_html_bugs(GString *out, const json_t *bugs);
