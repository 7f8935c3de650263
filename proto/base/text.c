#include "proto/base/text.h"

#include <string.h>

char *cg_text_escape(const char *text, const char *kept, cg_spelling_t *spell)
{
    GString *out = g_string_sized_new(strlen(text));
    while (*text) {
        gunichar c = g_utf8_get_char_validated(text, -1);
        if ((gint32)c < 0 || (g_unichar_iscntrl(c) && !strchr(kept, *text))) {
            spell(out, (guchar)*text++);
        } else {
            g_string_append_unichar(out, c);
            text = g_utf8_next_char(text);
        }
    }
    return g_string_free(out, FALSE);
}

static void spell_as_c(GString *out, guchar byte)
{
    g_string_append_printf(out, "\\x%02x", byte);
}

char *cg_text_line(const char *text)
{
    return cg_text_escape(text, "", spell_as_c);
}

char *cg_text_block(const char *text)
{
    return cg_text_escape(text, "\n\t", spell_as_c);
}

char *cg_text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *cg_text_shell_command(const char *const *words)
{
    GString *out = g_string_new(NULL);
    for (; *words; words++) {
        g_autofree char *word = cg_text_shell_word(*words);
        g_string_append_printf(out, "%s%s", out->len ? " " : "", word);
    }
    return g_string_free(out, FALSE);
}

const char **cg_words_concat(const char *const *first, const char *const *second)
{
    guint count = g_strv_length((char **)first);
    const char **words = g_new0(const char *, count + g_strv_length((char **)second) + 1);
    for (guint i = 0; i < count || second[i - count]; i++)
        words[i] = i < count ? first[i] : second[i - count];
    return words;
}

gboolean cg_words_find(const char *const *words, const char *word, guint *index)
{
    for (guint i = 0; word && words[i]; i++) {
        if (g_str_equal(words[i], word)) {
            *index = i;
            return TRUE;
        }
    }
    return FALSE;
}

char *cg_text_count(guint64 count)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%" G_GUINT64_FORMAT, count);
    for (gssize at = (gssize)out->len - 3; at > 0; at -= 3)
        g_string_insert_c(out, at, ',');
    return g_string_free(out, FALSE);
}

char *cg_text_duration(double seconds)
{
    long whole = (long)seconds;
    if (seconds < 60)
        return g_strdup_printf("%.*f s", seconds < 10, seconds);
    if (seconds < 3600)
        return g_strdup_printf("%ld min %ld s", whole / 60, whole % 60);
    return g_strdup_printf("%ld h %ld min", whole / 3600, whole % 3600 / 60);
}

int cg_compare_strings(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(*(char *const *)a, *(char *const *)b);
}
