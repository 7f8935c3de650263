/* show_grid.c - a bug's grid as text. */
#include <string.h>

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

/* A pipeline has a row of its own, and its square has the index LEVELS. */
struct row {
    const cg_square_t *first;
    const cg_square_t *squares[LEVELS + 1];
    gboolean hit, was_compiled;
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
    CG_EACH (const cg_square_t, square, grid) {
        if (!rows->len || !belongs_to(square, &g_array_index(rows, struct row, rows->len - 1)))
            g_array_append_vals(rows, &(struct row){.first = square}, 1);
        struct row *row = &g_array_index(rows, struct row, rows->len - 1);
        row->squares[column_of(square)] = square;
        row->hit |= square->hit > 0;
        row->was_compiled |= square->hit || square->passed || square->failed_otherwise;
    }
    return rows;
}

/* Whether ROW hits BUG, or is of a backend that does. */
static gboolean is_near(const struct row *row, const cg_bug_t *bug)
{
    g_autofree char *triple = g_strndup(row->first->target, strcspn(row->first->target, ":"));
    return row->hit ||
           (!row->squares[LEVELS] &&
            g_ptr_array_find(bug->backends, g_intern_string(cg_backend_of(triple)), NULL));
}

static const char *word_for(const cg_square_t *square)
{
    if (!square)
        return "-";
    guint32 others = square->passed + square->failed_otherwise;
    if (square->hit)
        return others ? cg_phrase("FAIL %u/%u", square->hit, square->hit + others) : "FAIL";
    if (square->failed_otherwise)
        return square->passed ? "ok,other" : "other";
    return square->passed ? "ok" : "skipped";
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
    g_string_append_printf(out, "  %-*s  %-*s  %-*s  ", widths.llvm, cg_phrase_line(llvm),
                           widths.target, *target ? cg_phrase_line(target) : "(no target)",
                           SELECTOR_WIDTH, selector);
}

static void append_row(GString *out, const struct row *row, const gboolean *used,
                       struct widths widths)
{
    const cg_square_t *pipeline = row->squares[LEVELS];
    append_label(out, cg_llvm_label(row->first->llvm), row->first->target, widths,
                 pipeline && !pipeline->is_optimized_first ? "-" : cg_isel_name(row->first->isel));
    for (guint column = 0; !pipeline && column < LEVELS; column++) {
        if (used[column])
            g_string_append_printf(out, "%-*s ", CELL_WIDTH, word_for(row->squares[column]));
    }
    if (pipeline) {
        g_string_append_printf(out, "%-*s ", CELL_WIDTH, word_for(pipeline));
        g_string_append(out, cg_phrase_line(pipeline->level));
    }
    end_line(out);
}

static void append_rows(GString *out, const GArray *rows)
{
    gboolean used[LEVELS] = {FALSE};
    struct widths widths = {(int)strlen("21.0.0git"), (int)strlen("(no target)")};
    CG_EACH (const struct row, row, rows) {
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
    CG_EACH (const struct row, row, rows)
        append_row(out, row, used, widths);
}

void cg_show_grid(GString *out, const cg_catalog_t *catalog, const cg_bug_t *bug, gboolean full)
{
    g_autoptr(GArray) grid = cg_bug_grid(catalog, bug);
    g_autoptr(GArray) rows = rows_of(grid);
    for (guint i = rows->len; !full && i-- > 0;) {
        if (!g_array_index(rows, struct row, i).was_compiled)
            g_array_remove_index(rows, i);
    }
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
