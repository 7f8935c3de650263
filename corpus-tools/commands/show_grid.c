/* show_grid.c - a bug's grid as text. */
#include <string.h>

#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/show.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"

enum {
    ROWS_MAX = 40,
    TARGET_WIDTH_MAX = 48,
    CELL_WIDTH = 12,
    SELECTOR_WIDTH = 15
};

static const char *const levels[] = {"O0", "O1", "O2", "O3", "Os", "Oz"};
#define LEVELS G_N_ELEMENTS(levels)

/* A pipeline has a row of its own, with its square in the place after the levels. */
struct row {
    const cg_square_t *first;
    const cg_square_t *squares[LEVELS + 1];
    gboolean hit;
};

struct widths {
    int llvm, target;
};

static guint column_of(const cg_square_t *square)
{
    guint column = 0;
    while (column < LEVELS && !g_str_equal(levels[column], square->level))
        column++;
    return column;
}

static gboolean belongs_to(const cg_square_t *square, const struct row *row)
{
    return column_of(square) < LEVELS && !row->squares[LEVELS] &&
           cg_llvm_equal(row->first->llvm, square->llvm) && row->first->target == square->target &&
           row->first->isel == square->isel;
}

static GArray *rows_of(const GArray *grid)
{
    GArray *rows = g_array_new(FALSE, TRUE, sizeof(struct row));
    for (guint i = 0; i < grid->len; i++) {
        const cg_square_t *square = &g_array_index(grid, cg_square_t, i);
        if (!rows->len || !belongs_to(square, &g_array_index(rows, struct row, rows->len - 1)))
            g_array_append_vals(rows, &(struct row){.first = square}, 1);
        struct row *row = &g_array_index(rows, struct row, rows->len - 1);
        row->squares[column_of(square)] = square;
        row->hit |= square->hit > 0;
    }
    return rows;
}

static gboolean is_near(const struct row *row, const cg_bug_t *bug)
{
    g_autofree char *triple = g_strndup(row->first->target, strcspn(row->first->target, ":"));
    return row->hit ||
           (!row->squares[LEVELS] &&
            g_ptr_array_find(bug->backends, g_intern_string(cg_backend_of(triple)), NULL));
}

static void append_square(GString *out, const cg_square_t *square)
{
    g_autofree char *share = NULL;
    const char *word = "-";
    if (square && square->hit) {
        guint32 others = square->passed + square->failed_otherwise;
        share = others ? g_strdup_printf("FAIL %u/%u", square->hit, square->hit + others)
                       : g_strdup("FAIL");
        word = share;
    } else if (square && square->failed_otherwise) {
        word = square->passed ? "ok,other" : "other";
    } else if (square) {
        word = square->passed ? "ok" : "skipped";
    }
    g_string_append_printf(out, "%-*s ", CELL_WIDTH, word);
}

static void end_line(GString *out)
{
    while (out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_label(GString *out, const char *llvm, const char *target, struct widths widths,
                         const char *selector)
{
    g_autofree char *version = cg_text_line(llvm);
    g_autofree char *name = cg_text_line(*target ? target : "(no target)");
    g_string_append_printf(out, "  %-*s  %-*s  %-*s  ", widths.llvm, version, widths.target, name,
                           SELECTOR_WIDTH, selector);
}

static void append_row(GString *out, const struct row *row, const gboolean *used,
                       struct widths widths)
{
    const cg_square_t *pipeline = row->squares[LEVELS];
    append_label(out, cg_llvm_label(row->first->llvm), row->first->target, widths,
                 pipeline ? "-" : cg_isel_name(row->first->isel));
    for (guint column = 0; !pipeline && column < LEVELS; column++) {
        if (used[column])
            append_square(out, row->squares[column]);
    }
    if (pipeline) {
        append_square(out, pipeline);
        cg_append_text(out, pipeline->level, G_MAXLONG);
    }
    end_line(out);
}

static void append_rows(GString *out, const GArray *rows)
{
    gboolean used[LEVELS] = {FALSE};
    struct widths widths = {(int)strlen("21.0.0git"), (int)strlen("(no target)")};
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        widths.llvm = MAX(widths.llvm, (int)strlen(cg_llvm_label(row->first->llvm)));
        widths.target = MAX(widths.target, (int)MIN(strlen(row->first->target), TARGET_WIDTH_MAX));
        for (guint column = 0; column < LEVELS; column++)
            used[column] |= row->squares[column] != NULL;
    }
    append_label(out, "LLVM", "TARGET", widths, "SELECTOR");
    for (guint column = 0; column < LEVELS; column++) {
        if (used[column])
            g_string_append_printf(out, "%-*s ", CELL_WIDTH, levels[column]);
    }
    end_line(out);
    for (guint i = 0; i < rows->len; i++)
        append_row(out, &g_array_index(rows, struct row, i), used, widths);
}

void cg_show_grid(GString *out, const cg_catalog_t *catalog, const cg_bug_t *bug, gboolean full)
{
    g_autoptr(GArray) grid = cg_bug_grid(catalog, bug);
    g_autoptr(GArray) rows = rows_of(grid);
    guint all = rows->len;
    if (!all)
        return;
    for (guint i = all; !full && all > ROWS_MAX && i-- > 0;) {
        if (!is_near(&g_array_index(rows, struct row, i), bug))
            g_array_remove_index(rows, i);
    }
    g_string_append(out, "\nGrid of the modules that show it (FAIL: this bug; other: another "
                         "failure)\n");
    append_rows(out, rows);
    if (rows->len < all)
        g_string_append_printf(out, "  ... and %u more without this bug (--full)\n",
                               all - rows->len);
}
