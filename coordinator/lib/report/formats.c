#include "coordinator/lib/report/formats.h"

#include <string.h>

#include "proto/base/error.h"

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

void cg_append_json(GString *out, const cg_record_t *record, const void *value)
{
    g_autoptr(json_t) object = cg_record_to_json(record, value);
    json_dump_callback(object, append_piece, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    g_string_append_c(out, '\n');
}

static void write_json(GString *out, const cg_report_t *report)
{
    cg_append_json(out, &cg_report_record, report);
}

const cg_report_format_t cg_formats[] = {
    {"text", ".txt", cg_write_text},
    {"html", ".html", cg_write_html},
    {"json", ".json", write_json},
    {"markdown", ".md", cg_write_markdown},
    {"junit", ".xml", cg_write_junit},
    {"prometheus", ".prom", cg_write_prometheus},
    {0},
};

cg_output_kind_t cg_report_output = {
    CG_REPORT_SEAL,
    CG_PATTERN(
        "(?s)\\A(?:<!DOCTYPE html>\\n.*<footer>Made by cgcorpus [^<]*</footer>\\n</body>\\n</html>|"
        "(?:# )?Sweep \\d+ on LLVM .*\\n(?:Passing jobs rechecked|\\| |  )\\N*|"
        "(?:# )?Sweep (?:(?:\\d+ )?failed|without results)\\n[=\\s]*Started .*This run .*\\.|"
        "\\{\\n \"version\": \\d+,\\n \"generator\": \"cg.*\\n\\}|"
        "<\\?xml \\N*\\n<testsuites name=\"cgsweep\".*</testsuites>|"
        "# HELP cgsweep_.*\\n(?:# TYPE )?cgsweep_\\N*)\\n\\z")};

static gboolean suits_extension(const cg_report_format_t *format, const char *extension)
{
    return g_ascii_strcasecmp(extension, format->extension) == 0 ||
           g_ascii_strcasecmp(extension + 1, format->name) == 0 ||
           (format->write == cg_write_html && g_ascii_strcasecmp(extension, ".htm") == 0);
}

const cg_report_format_t *cg_format_choose(const char *name, const char *path, GError **error)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (const cg_report_format_t *format = cg_formats; format->name; format++)
        if (name ? g_str_equal(name, format->name)
                 : extension && suits_extension(format, extension))
            return format;
    if (!name)
        return cg_formats;
    cg_fail(error, CG_ERROR_USAGE, "--format: '%s' is not one of %s", name, CG_FORMAT_NAMES);
    return NULL;
}
