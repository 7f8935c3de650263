#include "coordinator/lib/report/formats.h"

#include <string.h>

#include "proto/base/error.h"

#define ROW(name, extension) {#name, extension, cg_write_##name},
const cg_format_t cg_formats[] = {CG_FORMATS(ROW){0}};

cg_output_kind_t cg_report_output = {
    CG_REPORT_SEAL,
    CG_PATTERN(
        "(?s)\\A(?:<!DOCTYPE html>\\n.*<footer>Made by cgcorpus [^<]*</footer>\\n</body>\\n</html>|"
        "(?:# )?Sweep \\d+ on LLVM .*\\n(?:Passing jobs rechecked|\\| |  )\\N*|"
        "(?:# )?Sweep (?:(?:\\d+ )?failed|without results)\\n[=\\s]*Started .*This run .*\\.|"
        "\\{\\n \"version\": \\d+,\\n \"generator\": \"cg.*\\n\\}|"
        "<\\?xml \\N*\\n<testsuites name=\"cgsweep\".*</testsuites>|"
        "# HELP cgsweep_.*\\n(?:# TYPE )?cgsweep_\\N*)\\n\\z")};

static gboolean suits_extension(const cg_format_t *format, const char *extension)
{
    return g_ascii_strcasecmp(extension, format->extension) == 0 ||
           g_ascii_strcasecmp(extension + 1, format->name) == 0 ||
           (format->write == cg_write_html && g_ascii_strcasecmp(extension, ".htm") == 0);
}

const cg_format_t *cg_format_choose(const char *name, const char *path, GError **error)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    for (const cg_format_t *format = cg_formats; format->name; format++)
        if (name ? g_str_equal(name, format->name)
                 : extension && suits_extension(format, extension))
            return format;
    if (!name)
        return cg_formats;
    cg_fail(error, CG_ERROR_USAGE, "--format: '%s' is not one of %s", name, CG_FORMAT_NAMES(""));
    return NULL;
}
