/* text.h - showing users' text safely. Every result is owned by the caller. */
#pragma once

#include <glib.h>

/* TEXT as one line of valid UTF-8: control characters and invalid bytes become \xNN. */
char *cg_text_line(const char *text);

/* The same, but newlines and tabs stay. */
char *cg_text_block(const char *text);

/* WORD as a shell reads it back, quoted only when it has to be. */
char *cg_text_shell_word(const char *word);

/* WORDS as one shell command. */
char *cg_text_shell_command(const char *const *words);

/* 1234567 as "1,234,567". */
char *cg_text_count(guint64 count);

/* "0.4 s", "3 min 20 s", "2 h 5 min". */
char *cg_text_duration(double seconds);

static inline const char *cg_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}
