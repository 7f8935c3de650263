/* page.h - a report for people to read. The sections say what it holds, and a style how each
 * heading, paragraph and table is written. A style takes any text, and escapes it. */
#pragma once

#include "coordinator/lib/report/model.h"

/* How a column of a table shows its member. The rows are a GArray of structs. */
typedef enum {
    CG_SHOW_TEXT,     /* a string, a list of them, or a boolean */
    CG_SHOW_NAME,     /* the name of a file or a target */
    CG_SHOW_TARGET,   /* the target of a row of the heat map */
    CG_SHOW_LINK,     /* the name of a published report's folder */
    CG_SHOW_URL,      /* a report's address, which may be a file */
    CG_SHOW_BUG,      /* a bug's id */
    CG_SHOW_LLVM,     /* a cg_llvm_t */
    CG_SHOW_LLVMS,    /* a cg_llvms_t */
    CG_SHOW_BACKEND,  /* a backend's name */
    CG_SHOW_BACKENDS, /* a list of backends' names */
    CG_SHOW_DATE,
    /* From here on the values align to the right. */
    CG_SHOW_COUNT,
    CG_SHOW_SIZE,
    CG_SHOW_SECONDS,
    CG_SHOW_SHARE,
    CG_SHOW_BAR, /* a share, with a bar where the format can draw one */
    /* From here on the row is a cg_grid_row_t, and the field's name is one of its levels. */
    CG_SHOW_HEAT,   /* the share of jobs that hit a bug */
    CG_SHOW_SQUARE, /* the jobs that hit one bug */
} cg_show_t;

typedef struct {
    const char *heading; /* NULL ends a list of columns */
    cg_show_t show;
    size_t row_size; /* to check that the rows are of the column's type */
    cg_field_t field;
} cg_column_t;

// clang-format off
#define CG_COLUMN(heading, show, type, member) {heading, show, sizeof(type), CG_FIELD(type, member)}
#define CG_LLVM_COLUMN(type, member) {"LLVM", \
    _Generic(((type *)0)->member, cg_llvm_t: CG_SHOW_LLVM, cg_llvms_t: CG_SHOW_LLVMS), \
    sizeof(type), {.offset = offsetof(type, member)}}
// clang-format on

typedef struct {
    const cg_column_t *column;
    const void *member; /* in the row; of a grid's level, the cg_level_t or NULL */
    const void *row;
    double number; /* NaN if it is none */
} cg_table_cell_t;

cg_table_cell_t cg_table_cell(const cg_column_t *column, const GArray *rows, guint row);

/* One line of text, not yet escaped for the format. Interned. */
const char *cg_cell_text(cg_table_cell_t cell);

/* The columns of the heat map (CG_SHOW_HEAT) or of a bug's grid (CG_SHOW_SQUARE). The LLVM is left
 * out if all rows have the same, and the selector if all have the default. Free with g_free. */
cg_column_t *cg_grid_columns(const cg_report_grid_t *grid, cg_show_t show);

/* What the cells of a bug's grid mean. */
#define CG_GRID_LEGEND                                                                             \
    "3/4: three of the four jobs of its modules hit this bug. ok: all passed. other: none hit "    \
    "it, but some failed in another way."

/* The first MOST of a list, and how many are left. Backends are spelt as LLVM spells them. */
const char *cg_phrase_backends(const GPtrArray *backends, guint most);
const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most);

/* What the CAUSE of a change means, such as "came with the change of LLVM". */
const char *cg_phrase_cause(const char *cause);

/* NAMED's title, or the title of its crash text if RELATED has the same. Titles name the operation
 * at fault, which stays when a bug fails in another way. */
const char *cg_title_beside(const cg_bug_t *named, const cg_bug_t *related);

/* The bugs that BUG's function shows with the verifier on or off, such as "097d05f900 without the
 * verifier"; or "". */
const char *cg_phrase_verifier_variants(const cg_bug_t *bug);

typedef enum {
    CG_FACT_ESSENTIAL,
    CG_FACT_DETAIL, /* may be left out for lack of room */
    CG_FACT_URL,
    CG_FACT_BUG,  /* begins with a bug's id */
    CG_FACT_BUGS, /* a list with commas, whose items begin with a bug's id */
} cg_fact_kind_t;

/* One thing that every format for people says about a bug. */
typedef struct {
    const char *label;
    cg_fact_kind_t kind;
    const char *text; /* one line, never "" */
} cg_fact_t;

/* What there is to say of a bug, as cg_fact_t. Owned by the caller. */
GArray *cg_bug_facts(const cg_report_bug_t *entry);

enum {
    CG_LIST_ITEMS_MAX = 6 /* in a sentence */
};

typedef struct {
    const char *title;
    const GArray *rows;
    cg_column_t x, y; /* counts */
    gboolean bars;    /* one for each row, as opposed to a line over a scale of X */
} cg_chart_t;

/* A link to another page. */
typedef struct {
    const char *text; /* NULL ends a list of links */
    const char *address;
} cg_link_t;

typedef struct {
    void (*heading)(GString *out, int depth, const char *text);
    void (*paragraph)(GString *out, const char *text);
    void (*notice)(GString *out, const char *text);
    void (*table)(GString *out, const cg_column_t *columns, const GArray *rows, guint count);
    /* A style has either BUG, which writes one of the first few open bugs, or LIST_BUGS. */
    void (*bug)(GString *out, const cg_report_bug_t *entry, guint rank);
    void (*list_bugs)(GString *out, const GArray *entries);
    void (*chart)(GString *out, const cg_chart_t *chart); /* or NULL */
    void (*code)(GString *out, const char *language, const char *text);
    void (*links)(GString *out, const cg_link_t *links);
    /* A long text that shows on demand, where the format can do that. */
    void (*folded)(GString *out, const char *summary, const char *text);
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

/* Writes as many of ROWS as the style has room for, and nothing if there are none. EXPLANATION may
 * be NULL. */
void cg_page_table(const cg_page_t *page, const char *heading, const char *explanation,
                   const cg_column_t *columns, const GArray *rows);

/* What growing has found; nothing if nothing was grown. PAGE needs no report. */
void cg_section_growth(const cg_page_t *page, const cg_report_growth_t *growth);

/* What the last sweep in ALL, from cg_coverage_until(), has reached of LLVM. PAGE needs no report.
 */
void cg_section_coverage(const cg_page_t *page, const GPtrArray *all);

/* One sentence. Interned. */
const char *cg_phrase_coverage(const cg_coverage_t *coverage);

/* The regressions and the bisected fixes since the sweep compared with; nothing if there are none.
 */
void cg_section_morning(const cg_page_t *page);

/* Such as "Broken by 3b5b5c1ec4a3 SUBJECT", or why there is no commit. Interned. */
const char *cg_bisection_heading(const cg_bisection_t *bisection);

const char *cg_gate_heading(const cg_comparison_t *comparison);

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

/* Writes all three, for a style that ends each block with a blank line. */
void cg_outline_plain(const cg_page_t *page);

/* The whole report, with LINKS at its top. LINKS may be NULL. */
void cg_html_report(GString *out, const cg_report_t *report, const cg_link_t *links);

/* From the doctype to LINKS, and TITLE as the first heading, inside <header>. */
void cg_html_begin(GString *out, const char *title, const cg_link_t *links);

/* Closes <main>, and the page. */
void cg_html_end(GString *out);

/* The address of the page in a published FOLDER, from the index. Interned. */
const char *cg_html_report_address(const char *folder);

void cg_html_table(GString *out, const cg_column_t *columns, const GArray *rows, guint count);
