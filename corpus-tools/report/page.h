/* page.h - a report for people. The outline says what it holds, and a style how that looks.
 * Styles take any text, and escape it. */
#pragma once

#include "proto/base/json.h"

typedef enum {
    CG_SHOW_TEXT, /* a string, an array of them, or a boolean */
    CG_SHOW_NAME, /* the same, of files or targets */
    CG_SHOW_LINK, /* the same, leading to the row's "link" */
    CG_SHOW_BUG,  /* a bug's id */
    CG_SHOW_LLVM, /* a version or several, with the row's "revision" or "revisions" */
    CG_SHOW_DATE,
    /* From here on they align to the right. */
    CG_SHOW_COUNT,
    CG_SHOW_SIZE,
    CG_SHOW_SECONDS,
    CG_SHOW_SHARE,
    CG_SHOW_BAR,    /* a share that deserves a picture */
    CG_SHOW_HEAT,   /* the member HEADING of a backend's levels */
    CG_SHOW_SQUARE, /* the member HEADING of a grid row's levels */
} cg_show_t;

typedef struct {
    const char *heading; /* NULL ends a list of columns */
    const char *key;
    cg_show_t show;
} cg_column_t;

typedef struct {
    const char *title;
    const json_t *rows;
    cg_column_t x, y; /* counts */
    gboolean bars;    /* one for each row, as opposed to a line over a scale of X */
} cg_chart_t;

typedef struct {
    void (*heading)(GString *out, int depth, const char *text);
    void (*paragraph)(GString *out, const char *text);
    void (*notice)(GString *out, const char *text);
    void (*table)(GString *out, const cg_column_t *columns, const json_t *rows, size_t count);
    /* A style has one of these two: for each of the first few open bugs, or for all bugs. */
    void (*bug)(GString *out, const json_t *bug, size_t rank);
    void (*list_bugs)(GString *out, const json_t *bugs);
    void (*chart)(GString *out, const cg_chart_t *chart); /* or NULL */
    size_t rows_max;                                      /* of tables that may be cut short */
} cg_style_t;

/* The headings of depth 2, NULL-terminated. */
extern const char *const cg_outline_sections[];

/* The report's title, the lines below it, and its sections. The title is owned by the caller. */
char *cg_outline_title(const json_t *report);
void cg_outline_preface(GString *out, const cg_style_t *style, const json_t *report);
void cg_outline_body(GString *out, const cg_style_t *style, const json_t *report);

/* All three, for a style that ends each block with a blank line. */
void cg_outline_plain(GString *out, const cg_style_t *style, const json_t *report);
