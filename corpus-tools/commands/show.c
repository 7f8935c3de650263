/* show.c - cgcorpus show: all that is known of one bug. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/catalog/grown.h"
#include "coordinator/lib/listing/index.h"
#include "coordinator/lib/listing/json.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/filing/save.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/tidy.h"

static const char usage[] = "show ID [--json | --reproducer | -o FILE]";

enum {
    FINDINGS_SHOWN = 8,
    PREAMBLE_BYTES = 400,
    CRASH_HEAD_LINES = 32,
    CRASH_TAIL_LINES = 4,
    MODULE_LINES = 60,
    LINE_WIDTH = 200,
    ROWS_MAX = 40,
    TARGET_WIDTH_MAX = 48,
    CELL_WIDTH = 12,
    SELECTOR_WIDTH = 15
};

typedef struct {
    const cg_bug_page_t *page;
    const cg_finding_t *finding;     /* with the reproducer to show */
    const cg_signature_t *signature; /* of FINDING */
    const cg_toolchain_t *toolchain; /* of FINDING, or NULL */
    const char *store_flags;
    guint chosen; /* the value of --finding, or 0 */
    gboolean full;
    const char *module; /* the reproducer as text; NULL for bitcode whose LLVM is gone */
    GString *out;
} shown_t;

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

/* Whether ROW hits the bug, or is of one of its BACKENDS. */
static gboolean is_near(const struct row *row, GPtrArray *backends)
{
    g_autofree char *triple = g_strndup(row->first->target, strcspn(row->first->target, ":"));
    return row->hit || (!row->squares[LEVELS] &&
                        g_ptr_array_find(backends, g_intern_string(cg_backend_of(triple)), NULL));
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

/* A row for each version, target and selector, with a column for each level. Unless FULL, rows that
 * were only skipped are left out, and in a long grid so are the backends that do not show the bug.
 */
static void add_grid(GString *out, const cg_bug_page_t *page, gboolean full)
{
    g_autoptr(GArray) rows = rows_of(page->grid);
    for (guint i = rows->len; !full && i-- > 0;) {
        if (!g_array_index(rows, struct row, i).was_compiled)
            g_array_remove_index(rows, i);
    }
    guint all = rows->len;
    if (!all)
        return;
    for (guint i = all; !full && all > ROWS_MAX && i-- > 0;) {
        if (!is_near(&g_array_index(rows, struct row, i), page->backends))
            g_array_remove_index(rows, i);
    }
    g_string_append(out, "\nGrid of the modules that show it (FAIL: this bug; other: another "
                         "failure)\n");
    append_rows(out, rows);
    if (rows->len < all)
        g_string_append_printf(out, "  ... and %u more without this bug (--full)\n",
                               all - rows->len);
}

static void add_findings(const shown_t *shown)
{
    const GArray *all = shown->page->findings;
    guint count = shown->full ? all->len : MIN(all->len, FINDINGS_SHOWN);
    g_string_append(shown->out, "\nFindings (--finding N shows one)\n");
    for (guint i = 0; i < count; i++) {
        const cg_finding_row_t *row = &g_array_index(all, cg_finding_row_t, i);
        cg_append_field(shown->out, cg_phrase("%u", row->number),
                        cg_phrase("LLVM %s  %s  %" G_GUINT64_FORMAT " job%s  %s%s%s",
                                  cg_llvm_label(row->llvm), row->target, row->count,
                                  cg_plural(row->count), row->module,
                                  *row->foreign ? ", with " : "", row->foreign));
    }
    if (count < all->len)
        cg_append_field(shown->out, "", cg_phrase("... and %u more (--full)", all->len - count));
}

/* Appends the first HEAD and the last TAIL lines of TEXT. */
static void add_block(const shown_t *shown, const char *text, guint head, guint tail)
{
    g_autofree char *safe = g_strchomp(cg_text_block(text));
    g_auto(GStrv) lines = g_strsplit(safe, "\n", -1);
    guint count = g_strv_length(lines);
    for (guint i = 0; i < count; i++) {
        if (!shown->full && i == head && count > head + tail + 1) {
            g_string_append_printf(shown->out, "  ... %u more lines (--full)\n",
                                   count - head - tail);
            i = count - tail - 1;
            continue;
        }
        gboolean cut = !shown->full && g_utf8_strlen(lines[i], -1) > LINE_WIDTH;
        if (cut)
            *g_utf8_offset_to_pointer(lines[i], LINE_WIDTH) = '\0';
        g_string_append_printf(shown->out, "%s%s%s\n", *lines[i] ? "  " : "", lines[i],
                               cut ? "..." : "");
    }
}

/* Skips long warnings and dumps before the failure, which starts at its message or its stack dump,
 * whichever comes first: for a hang or a signal, the message comes last. */
static const char *start_of_crash(const shown_t *shown)
{
    const char *text = shown->finding->text;
    const char *message = shown->signature->message;
    const char *start = *message ? strstr(text, message) : NULL;
    const char *dump = strstr(text, "Stack dump:");
    if (!start || (dump && dump < start))
        start = dump;
    if (!start || start - text < PREAMBLE_BYTES)
        return text;
    while (start > text && start[-1] != '\n')
        start--;
    const char *rest = strchrnul(start, '\n');
    return rest[strspn(rest, "\n")] ? start : text;
}

static void add_crash(const shown_t *shown)
{
    const char *start = shown->full ? shown->finding->text : start_of_crash(shown);
    g_string_append(shown->out, "\nCrash text\n");
    if (start > shown->finding->text)
        g_string_append(shown->out, "  ... earlier output (--full)\n");
    add_block(shown, start, CRASH_HEAD_LINES, CRASH_TAIL_LINES);
}

/* The failing function with what it uses, or else the whole module, without comments. */
static void add_essence(const shown_t *shown)
{
    const char *function = shown->signature->function;
    g_autofree char *plain = cg_tidy_comments(shown->module);
    g_autofree char *isolated = cg_tidy_isolate(plain, function, shown->finding->config.triple);
    gboolean is_cut = !g_str_equal(isolated, plain);
    g_autofree char *used = is_cut ? cg_tidy_unused(isolated) : g_strdup(plain);
    g_autofree char *spaced = cg_tidy_spacing(used);
    add_block(shown, spaced, MODULE_LINES, 0);
    if (is_cut)
        g_string_append_printf(shown->out, "  ... only @%s and what it uses (--full)\n",
                               cg_phrase_line(function));
}

static void add_reproducer(const shown_t *shown)
{
    GString *out = shown->out;
    const char *id = shown->page->id;
    gboolean is_reduced = shown->page->reduced && !shown->chosen;
    g_string_append_printf(out, "\nReproducer (%s, %s, from %s)\n",
                           is_reduced ? "reduced" : "as compiled",
                           cg_phrase_count(g_bytes_get_size(shown->finding->reproducer), "byte"),
                           cg_phrase_take(cg_text_line(shown->finding->module)));
    if (shown->module && !is_reduced && !shown->full)
        add_essence(shown);
    else
        add_block(shown, shown->module ? shown->module : "(bitcode that no LLVM here can print)",
                  MODULE_LINES, 0);

    g_autofree char *file = cg_reproducer_name(id, shown->finding);
    g_autofree char *running = cg_reproducer_command(shown->toolchain, id, shown->finding);
    g_autofree char *commands = cg_text_block(
        cg_phrase("  cgcorpus%s show %s%s -o %s\n  %s\n", shown->store_flags, id,
                  shown->chosen ? cg_phrase(" --finding %u", shown->chosen) : "", file, running));
    g_string_append_printf(out, "\nTo reproduce\n%s", commands);
    g_string_append_printf(out, "\nTo %s\n  cgcorpus%s reduce %s -o bug-%s\n",
                           shown->page->reduced ? "draft a report" : "reduce it and draft a report",
                           shown->store_flags, id, id);
}

static void print_text(shown_t *shown)
{
    const cg_bug_page_t *page = shown->page;
    g_autoptr(GString) out = shown->out = g_string_new(page->heading);
    const char *origin = cg_grown_origin(shown->finding->module);
    if (cg_is_grown_name(shown->finding->module))
        cg_append_field(out, "Grown",
                        cg_phrase("its reproducer grew from %s", origin ? origin : "nothing"));
    add_grid(out, page, shown->full);
    if (page->backend_lines)
        g_string_append_printf(out,
                               "\nBackends\n%s  For one's crash text, reproducer and command: "
                               "cgcorpus%s show %s --finding N\n",
                               page->backend_lines, shown->store_flags, page->id);
    if (page->findings->len > (shown->full ? 1 : MAX(page->backends->len, 1)))
        add_findings(shown);
    add_crash(shown);
    add_reproducer(shown);
    fputs(out->str, stdout);
}

static void print_json(const shown_t *shown)
{
    const cg_bug_page_t *page = shown->page;
    const cg_finding_t *finding = shown->finding;
    json_t *findings = json_array();
    CG_EACH (const cg_finding_row_t, row, page->findings)
        json_array_append_new(
            findings,
            cg_with_revision(
                json_pack("{sI ss so so so ss sI}", "number", (json_int_t)row->number, "llvm",
                          row->llvm.version, "target", cg_json_text(row->target), "module",
                          cg_json_text(row->module), "foreign", cg_json_text(row->foreign), "site",
                          row->site, "count", (json_int_t)row->count),
                row->llvm.revision));
    json_t *squares = json_array();
    CG_EACH (const cg_square_t, square, page->grid)
        json_array_append_new(
            squares, cg_with_revision(
                         json_pack("{ss so so ss si si si si}", "llvm", square->llvm.version,
                                   "target", cg_json_text(square->target), "level",
                                   cg_json_text(square->level), "isel", cg_isel_name(square->isel),
                                   "hit", square->hit, "passed", square->passed, "failed_otherwise",
                                   square->failed_otherwise, "not_compiled", square->not_compiled),
                         square->llvm.revision));

    /* The command has no "timeout" or "ulimit" around it, so that a script can split it. */
    g_autofree char *file = cg_reproducer_name(page->id, finding);
    g_autofree char *command = cg_config_command(
        &finding->config, shown->toolchain ? shown->toolchain->tools : NULL, file);
    g_autoptr(json_t) more = json_pack(
        "{so sO so so ss ss so so sb so}", "frames", cg_json_texts(shown->signature->frames),
        "lookalikes", page->lookalikes, "findings", findings, "grid", squares, "text",
        finding->text, "file", file, "command", cg_json_text(command), "reproducer",
        cg_json_text(shown->module), "grown", cg_is_grown_name(finding->module), "grew_from",
        cg_json_text(cg_grown_origin(finding->module)));
    json_object_update(page->object, more);
    cg_print_json(page->object);
}

/* The reproducer as text, or NULL if it is bitcode that no LLVM here can print. */
static char *module_text(const shown_t *shown)
{
    const cg_finding_t *finding = shown->finding;
    if (!cg_is_bitcode(finding->reproducer))
        return cg_bytes_to_string(finding->reproducer);
    if (!shown->toolchain || !cg_toolchain_check(shown->toolchain, NULL))
        return NULL;
    g_auto(cg_result_t) result = {0};
    g_autoptr(cg_executor_t) executor = cg_executor_new(shown->toolchain);
    cg_executor_print(executor, finding->reproducer, finding->limits, &result, NULL);
    return result.module ? cg_bytes_to_string(result.module) : NULL;
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *file = cg_settings_get(settings, "output");
    gboolean bytes = file || cg_settings_switch(settings, "reproducer");
    gboolean json = cg_settings_switch(settings, "json");
    file = file ? file : "-";
    if (json && bytes && g_str_equal(file, "-"))
        return cg_fail(
            error, CG_ERROR_USAGE,
            "--json and the reproducer cannot share standard output; save that with -o FILE");
    g_auto(cg_query_t) query = {0};
    g_autoptr(cg_finding_t) finding = cg_query_open_reproducer(&query, settings, usage, error);
    if (!finding)
        return CG_EXIT_USAGE;
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    shown_t shown = {query.page,
                     finding,
                     signature,
                     cg_find_build(query.toolchains, finding->config.build),
                     cg_store_flags(query.store),
                     .chosen = cg_settings_get(settings, "finding") ? finding->number : 0,
                     .full = cg_settings_switch(settings, "full")};
    /* Only the catalog can tell whether a file that is there is another bug's reproducer. */
    if (bytes &&
        ((g_file_test(file, G_FILE_TEST_EXISTS) &&
          !cg_query_load(&query, 0, CG_CATALOG_PLAIN, error)) ||
         !cg_save_reproducer(query.store, query.catalog, finding->reproducer, file, error)))
        return CG_EXIT_ENVIRONMENT;
    g_autofree char *module = json || !bytes ? module_text(&shown) : NULL;
    shown.module = module;
    if (json)
        print_json(&shown);
    else if (!bytes)
        print_text(&shown);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {"full", 0, NULL, "Cut nothing", FALSE, NULL},
    {"reproducer", 0, NULL, "Print only the reproducer's bytes", FALSE, NULL},
    {"output", 'o', "FILE", "Save the reproducer", FALSE, NULL},
    {"finding", 0, "N", "This finding's crash text and reproducer, unreduced", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_show_command = {
    "show",
    {usage, "Show one bug: its grid, crash text, reproducer and command", CG_STORE_SETTINGS,
     options},
    run,
};
