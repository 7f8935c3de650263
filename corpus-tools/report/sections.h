/* sections.h - the sections of a report for people. They say what to show, never how. */
#pragma once

#include "corpus-tools/report/phrase.h"

enum {
    CG_LIST_ITEMS_MAX = 6 /* in a sentence */
};

typedef struct {
    GString *out;
    const cg_style_t *style;
    const json_t *report;
} cg_page_t;

static inline const json_t *cg_page_part(const cg_page_t *page, const char *name)
{
    return json_object_get(page->report, name);
}

void cg_page_say(const cg_page_t *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As many of ROWS as the style has room for, and nothing if there are none. EXPLANATION may be
 * NULL. */
void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
                   const cg_column_t *columns, const json_t *rows);

/* Nothing if the style has no charts. */
void cg_page_chart(const cg_page_t *page, cg_chart_t chart);

void cg_section_changes(const cg_page_t *page);
void cg_section_bugs(const cg_page_t *page);
void cg_section_backends(const cg_page_t *page);
void cg_section_corpus(const cg_page_t *page);
void cg_section_trends(const cg_page_t *page);
void cg_section_sweep(const cg_page_t *page);
