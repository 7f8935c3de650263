/* text.h - users' text, shown safely, and lists of words. Results are owned by the caller. */
#pragma once

#include <glib.h>

/* For sorting an array of strings: A and B point to its elements. */
int cg_compare_strings(gconstpointer a, gconstpointer b);

/* TEXT with its invalid bytes, and its control characters but those in KEPT, spelt by SPELL. */
typedef void cg_spelling_t(GString *out, guchar byte);
char *cg_text_escape(const char *text, const char *kept, cg_spelling_t *spell);

/* TEXT as one line of valid UTF-8: control characters and invalid bytes become \xNN. */
char *cg_text_line(const char *text);

/* The same, but newlines and tabs stay. */
char *cg_text_block(const char *text);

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

/* 1234567 as "1,234,567". */
char *cg_text_count(guint64 count);

/* "0.4 s", "3 min 20 s", "2 h 5 min". */
char *cg_text_duration(double seconds);

static inline const char *cg_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}
