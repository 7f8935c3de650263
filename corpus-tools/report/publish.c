#include "corpus-tools/report/publish.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "corpus-tools/report/html.h"
#include "corpus-tools/report/model.h"
#include "corpus-tools/report/save.h"
#include "proto/base/error.h"

/* In each dated folder: its line of the index. */
#define SUMMARY_FILE "summary.json"

static gboolean replace_in(const char *folder, const char *name, const char *extension,
                           const GString *text, GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/", name, extension, NULL);
    return cg_replace_file(path, text->str, text->len, error);
}

static json_t *summarise(const json_t *report)
{
    const json_t *totals = json_object_get(report, "totals");
    json_t *summary = json_deep_copy(json_object_get(report, "sweep"));
    json_object_set(summary, "version", json_object_get(report, "version"));
    json_object_update(summary, json_object_get(json_object_get(report, "changes"), "counts"));
    json_object_set(summary, "modules", json_object_get(totals, "modules"));
    json_object_set(summary, "jobs", json_object_get(totals, "jobs"));
    json_object_set(summary, "open_bugs", json_object_get(totals, "open_bugs"));
    return summary;
}

static int compare_age(const json_t *a, const json_t *b)
{
    gint64 order = cg_json_int(a, "started") - cg_json_int(b, "started");
    order = order ? order : cg_json_int(a, "number") - cg_json_int(b, "number");
    return (order > 0) - (order < 0);
}

static json_t *read_summary(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, SUMMARY_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(json_t) summary = json_load_file(path, 0, NULL);
    if (cg_json_int(summary, "version") != CG_REPORT_VERSION) {
        cg_note("%s is damaged or from a newer cgcorpus; the index leaves it out", path);
        return NULL;
    }
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);
    g_autofree char *link = g_strconcat(escaped, "/report.html", NULL);
    json_object_set_new(summary, "link", json_string(link));
    json_object_set_new(summary, "name", cg_json_text(name));
    return g_steal_pointer(&summary);
}

/* The newest comes first. */
static json_t *read_summaries(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    json_t *summaries = listing ? json_array() : NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        json_t *summary = read_summary(folder, name);
        size_t at = 0;
        while (summary && at < json_array_size(summaries) &&
               compare_age(json_array_get(summaries, at), summary) > 0)
            at++;
        if (summary)
            json_array_insert_new(summaries, at, summary);
    }
    return summaries;
}

static gboolean write_index(const char *folder, GError **error)
{
    static const cg_column_t columns[] = {{"Report", "name", CG_SHOW_LINK},
                                          {"LLVM", "llvm", CG_SHOW_LLVM},
                                          {"State", "state", CG_SHOW_TEXT},
                                          {"New", "new", CG_SHOW_COUNT},
                                          {"Fixed", "fixed", CG_SHOW_COUNT},
                                          {"Open bugs", "open_bugs", CG_SHOW_COUNT},
                                          {"Modules", "modules", CG_SHOW_COUNT},
                                          {"Jobs", "jobs", CG_SHOW_COUNT},
                                          {0}};
    g_autoptr(json_t) summaries = read_summaries(folder, error);
    if (!summaries)
        return FALSE;
    g_autoptr(GString) out = g_string_new(NULL);
    cg_html_begin(out, "Sweep reports");
    g_string_append(out, "<p>The latest as");
    for (const cg_format_t *format = cg_formats; format->name; format++)
        g_string_append_printf(out, "%s <a href=\"latest%s\">%s</a>",
                               format == cg_formats ? "" : ",", format->extension, format->name);
    g_string_append(out, ".</p>\n</header>\n<main>\n");
    cg_html_table(out, columns, summaries, json_array_size(summaries));
    cg_html_end(out);
    return replace_in(folder, "index", ".html", out, error);
}

/* In UTC, so that a sweep has one name wherever it is published from. */
static char *dated_folder(const char *folder, const json_t *summary)
{
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc(cg_json_int(summary, "started"));
    g_autofree char *date = g_date_time_format(started, "%Y-%m-%dT%H%MZ");
    return g_strdup_printf("%s/%s-sweep-%d", folder, date, (int)cg_json_int(summary, "number"));
}

/* The summary and the index come last, so they never lead to a file that is not there. */
static gboolean publish_locked(const json_t *report, const char *folder, GError **error)
{
    g_autoptr(json_t) summary = summarise(report);
    g_autoptr(json_t) earlier = read_summaries(folder, error);
    g_autofree char *dated = dated_folder(folder, summary);
    if (!earlier)
        return FALSE;
    if (g_mkdir_with_parents(dated, 0777) != 0)
        return cg_fail_to_write(dated, error);
    gboolean is_latest = compare_age(summary, json_array_get(earlier, 0)) >= 0;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const cg_format_t *format = cg_formats; format->name; format++) {
        format->write(g_string_truncate(text, 0), report);
        if (!replace_in(dated, "report", format->extension, text, error) ||
            (is_latest && !replace_in(folder, "latest", format->extension, text, error)))
            return FALSE;
    }
    cg_write_json(g_string_truncate(text, 0), summary);
    return replace_in(dated, SUMMARY_FILE, "", text, error) && write_index(folder, error);
}

gboolean cg_report_publish(const json_t *report, const char *folder, GError **error)
{
    int fd = g_mkdir_with_parents(folder, 0777) == 0 ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return cg_fail_to_write(folder, error);
    /* Where a file system has no locks, the next run mends an index that lost a race. */
    flock(fd, LOCK_EX);
    gboolean published = publish_locked(report, folder, error);
    close(fd);
    return published;
}
