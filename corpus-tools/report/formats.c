#include "corpus-tools/report/formats.h"

#include <string.h>

#include "proto/base/error.h"

const cg_format_t cg_formats[] = {
    {"text", ".txt", cg_write_text},
    {"html", ".html", cg_write_html},
    {"json", ".json", cg_write_json},
    {"markdown", ".md", cg_write_markdown},
    {"junit", ".xml", cg_write_junit},
    {"prometheus", ".prom", cg_write_prometheus},
    {NULL, NULL, NULL},
};

static gboolean suits_extension(const cg_format_t *format, const char *extension)
{
    return g_ascii_strcasecmp(extension, format->extension) == 0 ||
           g_ascii_strcasecmp(extension + 1, format->name) == 0 ||
           (format->write == cg_write_html && g_ascii_strcasecmp(extension, ".htm") == 0);
}

const cg_format_t *cg_format_choose(const char *name, const char *path, GError **error)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (const cg_format_t *format = cg_formats; format->name; format++) {
        if (name ? g_str_equal(name, format->name)
                 : extension && suits_extension(format, extension))
            return format;
    }
    if (!name)
        return cg_formats;
    cg_fail(error, CG_ERROR_USAGE,
            "--format: '%s' is not one of text, html, json, markdown, junit and prometheus", name);
    return NULL;
}

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

void cg_write_json(GString *out, const json_t *report)
{
    json_dump_callback(report, append_piece, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    g_string_append_c(out, '\n');
}
