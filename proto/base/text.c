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

const char *cg_phrase_take(char *text)
{
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

const char *cg_phrase_line(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return cg_phrase_take(cg_text_line(valid));
}

const char *cg_phrase_count(guint64 count, const char *noun)
{
    return cg_phrase("%s %s%s", cg_phrase_number(count), noun, cg_plural(count));
}

const char *cg_phrase_list(const GPtrArray *texts, guint most)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(texts->len, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)texts->pdata[i]);
    if (texts->len > most)
        g_string_append_printf(out, " and %u more", texts->len - most);
    return cg_phrase_take(g_string_free(out, FALSE));
}

const char *cg_phrase_words(const GPtrArray *words)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++)
        g_string_append_printf(out, "%s%s", out->len ? " " : "", (char *)words->pdata[i]);
    return cg_phrase_take(g_string_free(out, FALSE));
}

const char *cg_phrase_date(gint64 seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);
    return date ? cg_phrase_take(g_date_time_format(date, "%Y-%m-%d %H:%M %Z")) : "";
}
void cg_add_to_set(GPtrArray *set, const char *text)
{
    guint at = set->len;
    int order = 1;
    while (at && (order = strcmp(text, set->pdata[at - 1])) < 0)
        at--;
    if (order && *text)
        g_ptr_array_insert(set, (int)at, (gpointer)text);
}

char *cg_text_fence(const char *text, size_t length)
{
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        length = MAX(length, strspn(at, "`") + 1);
    return g_strnfill(length, '`');
}

void cg_append_fenced(GString *out, const char *language, const char *text)
{
    g_autofree char *block = g_strchomp(cg_text_block(text));
    g_autofree char *fence = cg_text_fence(block, 3);
    if (*block)
        g_string_append_printf(out, "%s%s\n%s\n%s\n\n", fence, language, block, fence);
}

void cg_markup(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *escaped = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);

    /* GLib writes control characters as references, and passes U+FFFE and U+FFFF. XML 1.0 forbids
     * all of these. */
    g_autofree char *text = cg_text_block(escaped);
    for (char *at = text; *at; at++) {
        size_t plain = strcspn(at, "&\xef");
        g_string_append_len(out, at, (gssize)plain);
        at += plain;
        if (!*at)
            break;
        if (strncmp(at, "&#x", 3) == 0) {
            g_string_append_printf(out, "\\x%02x", (guint)g_ascii_strtoull(at + 3, &at, 16));
        } else if ((g_utf8_get_char(at) | 1) == 0xffff) {
            g_string_append_printf(out, "\\u%04x", g_utf8_get_char(at));
            at += 2;
        } else {
            g_string_append_c(out, *at);
        }
    }
}
