/* span.h - a borrowed piece of a text. */
#pragma once

#include <glib.h>
#include <string.h>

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
