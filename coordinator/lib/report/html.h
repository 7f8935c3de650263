/* html.h - the pieces of an HTML page. */
#pragma once

#include "coordinator/lib/report/page.h"

/* A link to another page. */
typedef struct {
    const char *text; /* NULL ends a list of links */
    const char *address;
} cg_link_t;

/* The whole report, with LINKS at its top. LINKS may be NULL. */
void cg_html_report(GString *out, const cg_report_t *report, const cg_link_t *links);

/* From the doctype to LINKS, and TITLE as the first heading, inside <header>. */
void cg_html_begin(GString *out, const char *title, const cg_link_t *links);

/* Closes <main>, and the page. */
void cg_html_end(GString *out);

/* The address of the page in a published FOLDER, from the index. Interned. */
const char *cg_html_report_address(const char *folder);

/* The HTML style's functions that have a file of their own. */
void cg_html_table(GString *out, const cg_column_t *columns, const GArray *rows, guint count);
void cg_html_chart(GString *out, const cg_chart_t *chart);
void cg_html_bugs(GString *out, const GArray *entries);
