/* clean.c - undoes what editors, terminals and web pages do to the text of a module. */
#include "worker/lib/ir/source.h"

/* Appends the non-ASCII character at AT as LLVM's lexer needs it, and returns its length. */
static size_t append_exotic(GString *out, const char *at, size_t left)
{
    gunichar c = g_utf8_get_char_validated(at, (gssize)left);
    if ((gint32)c < 0) {
        g_string_append_c(out, *at == '\xa0' ? ' ' : *at); /* Latin-1's no-break space */
        return 1;
    }
    size_t length = (size_t)g_unichar_to_utf8(c, NULL);
    if (g_unichar_isspace(c))
        g_string_append_c(out, ' ');
    else if (g_unichar_type(c) != G_UNICODE_FORMAT)
        g_string_append_len(out, at, (gssize)length);
    return length;
}

/* The length of the terminal colour code at AT, or 0. */
static size_t colour_length(const char *at, size_t left)
{
    if (left < 3 || at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2;
    while (length < left && (g_ascii_isdigit(at[length]) || at[length] == ';'))
        length++;
    return length < left && at[length] == 'm' ? length + 1 : 0;
}

static gboolean is_clean(const char *data, size_t size)
{
    guint8 bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (guint8)data[i];
    return !size || (bits < 0x80 && !memchr(data, '\r', size) && !memchr(data, '\033', size));
}

GBytes *cg_clean_text(GBytes *text)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (is_clean(data, size))
        return g_bytes_ref(text);
    GString *out = g_string_sized_new(size);
    gboolean quoted = FALSE;
    gboolean comment = FALSE;
    for (size_t at = 0; at < size;) {
        char c = data[at];
        size_t handled = (guint8)c >= 0x80 && !quoted ? append_exotic(out, data + at, size - at)
                                                      : colour_length(data + at, size - at);
        at += handled;
        if (handled)
            continue;
        at++;
        if (c == '\r' && at < size && (data[at] == '\n' || (data[at] == '\r' && !quoted)))
            continue;
        if (c == '\r' && !quoted)
            c = '\n';
        comment = c != '\n' && (comment || (c == ';' && !quoted));
        quoted ^= c == '"' && !comment;
        g_string_append_c(out, c);
    }
    return g_string_free_to_bytes(out);
}
