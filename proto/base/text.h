/* text.h - users' text shown safely, lists of words, and spans. Returned strings are owned by the
 * caller. */
#pragma once

#include <glib.h>
#include <string.h>

/* For sorting an array of strings: A and B point to its elements. */
int cg_compare_strings(gconstpointer a, gconstpointer b);

/* TEXT with its invalid bytes, and its control characters but those in KEPT, spelt by SPELL. */
typedef void cg_spelling_t(GString *out, guchar byte);
char *cg_text_escape(const char *text, const char *kept, cg_spelling_t *spell);

/* TEXT as one line of valid UTF-8: control characters and invalid bytes become \xNN. */
char *cg_text_line(const char *text);

/* The same, but newlines and tabs stay. */
char *cg_text_block(const char *text);

/* Appends HTML or XML as printf() would, with every argument escaped. Characters that XML 1.0
 * forbids or that are invisible become escapes such as \x1b. Newlines and tabs stay. */
void cg_markup(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* At least LENGTH backticks, and more than any run of them in TEXT. */
char *cg_text_fence(const char *text, size_t length);

/* Appends TEXT as a code block of Markdown, unless it is blank. */
void cg_append_fenced(GString *out, const char *language, const char *text);

/* WORD as a shell reads it back, quoted only when it has to be. */
char *cg_text_shell_word(const char *word);

/* WORDS as one shell command. */
char *cg_text_shell_command(const char *const *words);

/* A NULL-terminated list of the arguments. It lives until the end of the enclosing block. */
#define CG_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The NULL-terminated lists as one, which borrows their strings. Free with g_free(). */
const char **cg_words_concat(const char *const *first, const char *const *second);

/* Whether WORD is among WORDS. If so, sets *INDEX. */
gboolean cg_words_find(const char *const *words, const char *word, guint *index);

/* Adds TEXT, unless it is "" or there already. SET stays sorted, and borrows TEXT. */
void cg_add_to_set(GPtrArray *set, const char *text);

/* 1234567 as "1,234,567". */
char *cg_text_count(guint64 count);

/* "0.4 s", "3 min 20 s", "2 h 5 min". */
char *cg_text_duration(double seconds);

static inline const char *cg_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}

/* A phrase is an interned string, so callers can nest phrases and free nothing. */
const char *cg_phrase_take(char *text); /* frees TEXT */
#define cg_phrase(...) cg_phrase_take(g_strdup_printf(__VA_ARGS__))

/* TEXT as one line. Control characters become \xNN, and bytes that are not UTF-8 become U+FFFD. */
const char *cg_phrase_line(const char *text);

/* "1,200", and "1,200 jobs" for the noun "job". */
#define cg_phrase_number(count) cg_phrase_take(cg_text_count(count))
const char *cg_phrase_count(guint64 count, const char *noun);

/* The first MOST of TEXTS with commas between, and how many are left. */
const char *cg_phrase_list(const GPtrArray *texts, guint most);

/* All of WORDS, with spaces between. */
const char *cg_phrase_words(const GPtrArray *words);

/* A Unix time as a local date and time. */
const char *cg_phrase_date(gint64 seconds);

/* A borrowed piece of a text. */
typedef struct {
    const char *start, *end;
} cg_span_t;

static inline size_t cg_span_length(cg_span_t span)
{
    return (size_t)(span.end - span.start);
}

static inline cg_span_t cg_span_of(const char *text)
{
    return (cg_span_t){text, text + strlen(text)};
}

static inline cg_span_t cg_span_of_bytes(GBytes *bytes)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(bytes, &size);
    return size ? (cg_span_t){data, data + size} : cg_span_of("");
}

static inline gboolean cg_span_starts(cg_span_t span, const char *prefix)
{
    return cg_span_length(span) >= strlen(prefix) && !memcmp(span.start, prefix, strlen(prefix));
}

static inline gboolean cg_span_is(cg_span_t span, const char *text)
{
    return cg_span_length(span) == strlen(text) && cg_span_starts(span, text);
}

/* Owned by the caller. */
static inline char *cg_span_dup(cg_span_t span)
{
    return g_strndup(span.start, cg_span_length(span));
}

/* Whether SPAN is among the words of LIST, where "abc*" stands for all that start with abc. */
static inline gboolean cg_span_in(cg_span_t span, const char *list)
{
    size_t size = cg_span_length(span);
    while (*list) {
        const char *end = strchrnul(list, ' ');
        gboolean is_prefix = end[-1] == '*';
        size_t length = (size_t)(end - list) - (size_t)is_prefix;
        if ((is_prefix ? size >= length : size == length) && !memcmp(span.start, list, length))
            return TRUE;
        list = end + (*end == ' ');
    }
    return FALSE;
}
