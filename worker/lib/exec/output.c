#include "worker/lib/exec/output.h"

#include <string.h>

enum {
    HEAD_BYTES = 16 << 10,
    MIDDLE_BYTES = 16 << 10,
    TAIL_BYTES = 64 << 10,
    LAST_ERRORS_BYTES = 4 << 10,
    LINE_BYTES = 1024
};

/* Lines worth keeping from the middle of a long output. A verifier prints a whole function
 * between the name of the pass and the error. */
static const char *const key_prefixes[] = {"# After",    "*** ",  "- ",
                                           "LLVM ERROR", "Stack", "UNREACHABLE"};
static const char *const key_words[] = {"Assertion ", "Running pass"};

struct cg_output {
    GString *kept;        /* the head, then key lines */
    GString *last_errors; /* the latest "error:" lines that did not fit there */
    GString *recent;      /* what followed */
    gboolean has_gap;
};

cg_output_t *cg_output_new(void)
{
    cg_output_t *output = g_new0(cg_output_t, 1);
    output->kept = g_string_new(NULL);
    output->last_errors = g_string_new(NULL);
    output->recent = g_string_new(NULL);
    return output;
}

void cg_output_free(cg_output_t *output)
{
    g_string_free(output->kept, TRUE);
    g_string_free(output->last_errors, TRUE);
    g_string_free(output->recent, TRUE);
    g_free(output);
}

static gboolean is_key_line(const char *line, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(key_prefixes); i++) {
        if (strncmp(line, key_prefixes[i], strlen(key_prefixes[i])) == 0)
            return TRUE;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(key_words); i++) {
        if (g_strstr_len(line, (gssize)MIN(size, LINE_BYTES), key_words[i]))
            return TRUE;
    }
    return FALSE;
}

static void append_line(GString *text, const char *line, size_t size)
{
    g_string_append_len(text, line, (gssize)MIN(size, LINE_BYTES));
    g_string_append_c(text, '\n');
}

static void keep_last_errors(cg_output_t *output)
{
    g_string_append_len(output->kept, output->last_errors->str, (gssize)output->last_errors->len);
    g_string_truncate(output->last_errors, 0);
}

/* Keeps the head and the key lines. Of a flood of diagnostics it keeps only the last few, which
 * explain the crash that follows. */
static void keep_line(cg_output_t *output, const char *line, size_t size)
{
    GString *errors = output->last_errors;
    if (output->kept->len < HEAD_BYTES) {
        append_line(output->kept, line, size);
        return;
    }
    output->has_gap = TRUE;
    if (g_str_has_prefix(line, "error:")) {
        append_line(errors, line, size);
        while (errors->len > LAST_ERRORS_BYTES)
            g_string_erase(errors, 0,
                           (char *)memchr(errors->str, '\n', errors->len) + 1 - errors->str);
    } else if (is_key_line(line, size) && output->kept->len < HEAD_BYTES + MIDDLE_BYTES) {
        if (output->kept->len < HEAD_BYTES + MIDDLE_BYTES / 2)
            keep_last_errors(output);
        append_line(output->kept, line, size);
    }
}

/* Passes whole lines from RECENT through keep_line() until it fits the tail. */
static void shrink(cg_output_t *output)
{
    const char *line = output->recent->str;
    const char *end = line + output->recent->len;
    while (end - line > TAIL_BYTES) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const char *line_end = newline ? newline : end;
        keep_line(output, line, (size_t)(line_end - line));
        line = line_end + (newline != NULL);
    }
    g_string_erase(output->recent, 0, line - output->recent->str);
}

void cg_output_append(cg_output_t *output, const char *data, size_t size)
{
    g_string_append_len(output->recent, data, (gssize)size);
    if (output->recent->len > (gsize)4 * TAIL_BYTES)
        shrink(output);
}

static const char *last_stack(const GString *text)
{
    return g_strrstr_len(text->str, (gssize)text->len, "Stack dump:\n");
}

gboolean cg_output_has_stack(const cg_output_t *output)
{
    return last_stack(output->recent) != NULL;
}

char *cg_output_take_stack(cg_output_t *output)
{
    GString *recent = output->recent;
    const char *start = last_stack(recent);
    if (!start)
        return g_strdup("");
    char *stack = g_utf8_make_valid(start, -1);
    g_string_truncate(recent, (gsize)(start - recent->str));
    return stack;
}

char *cg_output_take(cg_output_t *output)
{
    shrink(output);
    keep_last_errors(output);
    if (output->has_gap)
        g_string_append(output->kept, "[lines left out]\n");
    g_string_append_len(output->kept, output->recent->str, (gssize)output->recent->len);
    char *text = g_utf8_make_valid(output->kept->str, (gssize)output->kept->len);
    g_string_truncate(output->kept, 0);
    g_string_truncate(output->recent, 0);
    output->has_gap = FALSE;
    return text;
}
