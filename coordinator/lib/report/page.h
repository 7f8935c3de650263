/* page.h - a report for people to read. The sections say what it holds, and a style how each
 * heading, paragraph and table is written. A style takes any text, and escapes it. */
#pragma once

#include "coordinator/lib/report/phrase.h"
#include "coordinator/lib/report/table.h"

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
    void (*chart)(GString *out, const cg_chart_t *chart);               /* or NULL */
    void (*code)(GString *out, const char *language, const char *text); /* or NULL */
    guint rows_max; /* of tables that may be cut short */
} cg_style_t;

extern const cg_style_t cg_text_style;

typedef struct {
    GString *out;
    const cg_style_t *style;
    const cg_report_t *report;
} cg_page_t;

/* Writes a paragraph, formatted as by printf(). */
#define cg_page_say(page, ...) (page)->style->paragraph((page)->out, cg_phrase(__VA_ARGS__))

/* As many of ROWS as the style has room for, and nothing if there are none. EXPLANATION may be
 * NULL. */
void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
                   const cg_column_t *columns, const GArray *rows);

/* Nothing if the style has no charts. */
void cg_page_chart(const cg_page_t *page, cg_chart_t chart);

const char *cg_gate_heading(const cg_comparison_t *comparison);
void cg_section_gate(const cg_page_t *page); /* with its heading; nothing without a baseline */
void cg_section_changes(const cg_page_t *page);
void cg_section_bugs(const cg_page_t *page);
void cg_section_upstream(const cg_page_t *page); /* the end of that section */
void cg_section_backends(const cg_page_t *page);
void cg_section_corpus(const cg_page_t *page);
void cg_section_growth(const cg_page_t *page,
                       const cg_report_growth_t *growth); /* needs no report */
void cg_section_trends(const cg_page_t *page);
void cg_section_sweep(const cg_page_t *page);

typedef struct {
    const char *heading; /* NULL ends the table */
    void (*write)(const cg_page_t *page);
} cg_section_t;

/* In the order of the page. */
extern const cg_section_t cg_sections[];

/* The report's title, the lines below it, and its sections. */
const char *cg_outline_title(const cg_report_t *report);
void cg_outline_preface(const cg_page_t *page);
void cg_outline_body(const cg_page_t *page);

/* All three, for a style that ends each block with a blank line. */
void cg_outline_plain(const cg_page_t *page);
