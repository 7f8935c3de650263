/* publish.c - keeps every report in a folder that a web server can serve. */
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "coordinator/lib/report/formats.h"
#include "coordinator/lib/report/page.h"
#include "proto/base/error.h"

#define SUMMARY_FILE "summary.json"

/* One row of the index. Each dated folder keeps its own in SUMMARY_FILE. */
typedef struct {
    cg_report_sweep_t sweep;
    guint32 version, new, regressed, fixed, changed, same, unknown;
    guint64 modules, jobs, open_bugs;
    const char *folder; /* interned; not stored */
} summary_t;

static CG_DEFINE_RECORD(summary, "a report's summary",
                        CG_INLINE(summary_t, sweep, &cg_report_sweep_record),
                        CG_FIELDS(summary_t, version, new, fixed, changed, same, unknown),
                        CG_DEFAULTED(summary_t, regressed),
                        CG_FIELDS(summary_t, modules, jobs, open_bugs));

static gboolean replace_in(const char *folder, const char *name, const char *extension,
                           const GString *text, GError **error)
{
    g_autofree char *path = g_strconcat(folder, "/", name, extension, NULL);
    return cg_replace_file(path, text->str, text->len, error);
}

/* Borrows from REPORT. */
static summary_t summarise(const cg_report_t *report)
{
    GArray *const *changes = report->changes.lists;
    return (summary_t){report->sweep,
                       report->version,
                       .new = changes[CG_CHANGE_NEW]->len - report->changes.regressed,
                       .regressed = report->changes.regressed,
                       .fixed = changes[CG_CHANGE_FIXED]->len,
                       .changed = changes[CG_CHANGE_CHANGED]->len,
                       .same = changes[CG_CHANGE_SAME]->len,
                       .unknown = changes[CG_CHANGE_UNKNOWN]->len,
                       .modules = report->totals.modules,
                       .jobs = report->totals.jobs,
                       .open_bugs = report->totals.open_bugs};
}

static void clear_summary(gpointer summary)
{
    cg_record_clear(&summary_record, summary);
}

static void read_summary(GArray *summaries, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, SUMMARY_FILE, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(json_t) object = json_load_file(path, 0, NULL);
    summary_t summary;
    if (cg_record_from_json(&summary_record, object, &summary, NULL) &&
        summary.version == CG_REPORT_VERSION) {
        summary.folder = g_intern_string(name);
        g_array_append_val(summaries, summary);
    } else {
        cg_note("%s is damaged or from a newer cgcorpus; the index leaves it out", path);
        clear_summary(&summary);
    }
}

/* The newest comes first. */
static GArray *read_summaries(const char *folder, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, error);
    if (!listing)
        return NULL;
    GArray *summaries = CG_ROWS(summary_t);
    g_array_set_clear_func(summaries, clear_summary);
    for (const char *name; (name = g_dir_read_name(listing));)
        read_summary(summaries, folder, name);
    CG_SORT_ROWS(summaries, summary_t, sweep.number);
    CG_SORT_ROWS(summaries, summary_t, sweep.started);
    return summaries;
}

static gboolean is_older(const cg_report_sweep_t *a, const cg_report_sweep_t *b)
{
    return a->started == b->started ? a->number < b->number : a->started < b->started;
}

static gboolean write_index(const char *folder, GError **error)
{
    static const cg_column_t columns[] = {
        CG_COLUMN("Report", CG_SHOW_LINK, summary_t, folder),
        CG_LLVM_COLUMN(summary_t, sweep.llvm),
        CG_COLUMN("State", CG_SHOW_TEXT, summary_t, sweep.state),
        CG_COLUMN("New", CG_SHOW_COUNT, summary_t, new),
        CG_COLUMN("Regressed", CG_SHOW_COUNT, summary_t, regressed),
        CG_COLUMN("Fixed", CG_SHOW_COUNT, summary_t, fixed),
        CG_COLUMN("Open bugs", CG_SHOW_COUNT, summary_t, open_bugs),
        CG_COLUMN("Modules", CG_SHOW_COUNT, summary_t, modules),
        CG_COLUMN("Jobs", CG_SHOW_COUNT, summary_t, jobs),
        {0}};
    g_autoptr(GArray) summaries = read_summaries(folder, error);
    if (!summaries)
        return FALSE;
    g_autoptr(GString) out = g_string_new(NULL);
    cg_html_begin(out, "Sweep reports", NULL);
    g_string_append(out, "<p>The latest as");
    for (const cg_report_format_t *format = cg_formats; format->name; format++)
        g_string_append_printf(out, "%s <a href=\"latest%s\">%s</a>",
                               format == cg_formats ? "" : ",", format->extension, format->name);
    g_string_append(out, ".</p>\n</header>\n<main>\n");
    cg_html_table(out, columns, summaries, summaries->len);
    cg_html_end(out);
    return replace_in(folder, "index", ".html", out, error);
}

/* In UTC, so that a sweep has one name wherever it is published from. */
static char *dated_folder(const char *folder, const cg_report_sweep_t *sweep)
{
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_utc(sweep->started);
    g_autofree char *date = g_date_time_format(started, "%Y-%m-%dT%H%MZ");
    return g_strdup_printf("%s/%s-sweep-%u", folder, date, sweep->number);
}

/* The newest of SUMMARIES that is older than SWEEP, or NULL. */
static const summary_t *summary_before(const GArray *summaries, const cg_report_sweep_t *sweep)
{
    CG_EACH (const summary_t, summary, summaries) {
        if (is_older(&summary->sweep, sweep))
            return summary;
    }
    return NULL;
}

/* Writes NAME.EXTENSION in FOLDER for every format. ROOT leads from FOLDER to the index, and OLDER
 * may be NULL. */
static gboolean write_formats(const cg_report_t *report, const char *folder, const char *name,
                              const char *root, const summary_t *older, GError **error)
{
    const cg_link_t links[] = {
        {"All reports", cg_phrase("%sindex.html", root)},
        {"Latest", cg_phrase("%slatest.html", root)},
        {older ? cg_phrase("Older: sweep %u", older->sweep.number) : NULL,
         older ? cg_phrase("%s%s", root, cg_html_report_address(older->folder)) : NULL},
        {0}};
    for (const cg_report_format_t *format = cg_formats; format->name; format++) {
        g_autoptr(GString) text = g_string_new(NULL);
        if (format->write == cg_write_html)
            cg_html_report(text, report, links);
        else
            format->write(text, report);
        if (!replace_in(folder, name, format->extension, text, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_formats(const char *folder, const char *name, GError **error)
{
    for (const cg_report_format_t *format = cg_formats; format->name; format++) {
        if (!cg_output_check(cg_phrase("%s/%s%s", folder, name, format->extension),
                             &cg_report_output, error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_publish_check(const char *folder, GError **error)
{
    return cg_output_check(cg_phrase("%s/index.html", folder), &cg_report_output, error) &&
           check_formats(folder, "latest", error);
}

/* The summary and the index are written last, so that they never link to a missing file. */
static gboolean publish_locked(const cg_report_t *report, const char *folder, GError **error)
{
    summary_t summary = summarise(report);
    g_autoptr(GArray) earlier = read_summaries(folder, error);
    g_autofree char *dated = dated_folder(folder, &report->sweep);
    if (!earlier || !check_formats(dated, "report", error))
        return FALSE;
    if (g_mkdir_with_parents(dated, 0777) != 0)
        return cg_fail_to_write(dated, error);
    gboolean is_latest =
        !earlier->len || !is_older(&report->sweep, &g_array_index(earlier, summary_t, 0).sweep);
    const summary_t *older = summary_before(earlier, &report->sweep);
    if (!write_formats(report, dated, "report", "../", older, error) ||
        (is_latest && !write_formats(report, folder, "latest", "", older, error)))
        return FALSE;
    g_autoptr(GString) text = g_string_new(NULL);
    cg_append_json(text, &summary_record, &summary);
    return replace_in(dated, SUMMARY_FILE, "", text, error) && write_index(folder, error);
}

gboolean cg_report_publish(const cg_report_t *report, const char *folder, GError **error)
{
    int fd = g_mkdir_with_parents(folder, 0777) == 0 ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return cg_fail_to_write(folder, error);
    /* Without file locks two runs may race, and the next run then repairs the index. */
    flock(fd, LOCK_EX);
    gboolean published = publish_locked(report, folder, error);
    close(fd);
    return published;
}
