/* page.h - a report for people to read. The sections say what it holds, and a style how each
 * heading, paragraph and table is written. A style takes any text, and escapes it. */
#pragma once

#include "corpus-tools/report/phrase.h"
#include "corpus-tools/report/table.h"

enum {
    CG_LIST_ITEMS_MAX = 6 /* in a sentence */
};

typedef struct {
    const char *title;
    const GArray *rows;
    cg_column_t x, y; /* counts */
    gboolean bars;    /* one for each row, as opposed to a line over a scale of X */
} cg_chart_t;

typedef struct {
    void (*heading)(GString *out, int depth, const char *text);
    void (*paragraph)(GString *out, const char *text);
    void (*notice)(GString *out, const char *text);
    void (*table)(GString *out, const cg_column_t *columns, const GArray *rows, guint count);
    /* A style has one of these two: for each of the first few open bugs, or for all bugs. */
    void (*bug)(GString *out, const cg_report_bug_t *entry, guint rank);
    void (*list_bugs)(GString *out, const GArray *entries);
    void (*chart)(GString *out, const cg_chart_t *chart); /* or NULL */
    guint rows_max;                                       /* of tables that may be cut short */
} cg_style_t;

typedef struct {
    GString *out;
    const cg_style_t *style;
    const cg_report_t *report;
} cg_page_t;

void cg_page_say(const cg_page_t *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As many of ROWS as the style has room for, and nothing if there are none. EXPLANATION may be
 * NULL. */
void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
                   const cg_column_t *columns, const GArray *rows);

/* Nothing if the style has no charts. */
void cg_page_chart(const cg_page_t *page, cg_chart_t chart);

void cg_section_changes(const cg_page_t *page);
void cg_section_bugs(const cg_page_t *page);
void cg_section_backends(const cg_page_t *page);
void cg_section_corpus(const cg_page_t *page);
void cg_section_trends(const cg_page_t *page);
void cg_section_sweep(const cg_page_t *page);
