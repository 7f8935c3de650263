/* outline.h - the order of a page's sections. */
#pragma once

#include "corpus-tools/report/page.h"

typedef struct {
    const char *heading; /* NULL ends the table */
    void (*write)(const cg_page_t *page);
} cg_section_t;

extern const cg_section_t cg_sections[];

/* The report's title, the lines below it, and its sections. The title is owned by the caller. */
char *cg_outline_title(const cg_report_t *report);
void cg_outline_preface(const cg_page_t *page);
void cg_outline_body(const cg_page_t *page);

/* All three, for a style that ends each block with a blank line. */
void cg_outline_plain(const cg_page_t *page);
