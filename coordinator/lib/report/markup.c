#include "coordinator/lib/report/markup.h"

#include <string.h>

#include "proto/base/text.h"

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
