/* table.h - the columns of a table, whose rows are a GArray of structs. */
#pragma once

#include "coordinator/lib/report/model.h"

typedef enum {
    CG_SHOW_TEXT,     /* a string, a list of them, or a boolean */
    CG_SHOW_NAME,     /* the name of a file or a target */
    CG_SHOW_TARGET,   /* that of a row of the heat map */
    CG_SHOW_LINK,     /* the name of a published report's folder */
    CG_SHOW_URL,      /* a report's address, which may be a file */
    CG_SHOW_BUG,      /* a bug's id */
    CG_SHOW_LLVM,     /* a cg_llvm_t */
    CG_SHOW_LLVMS,    /* a cg_llvms_t */
    CG_SHOW_BACKEND,  /* its name */
    CG_SHOW_BACKENDS, /* a list of their names */
    CG_SHOW_DATE,
    /* From here on they align to the right. */
    CG_SHOW_COUNT,
    CG_SHOW_RATE,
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
