/* dump.c - the reports in a file that was saved from a bug tracker. */
#include "corpus-tools/upstream/tracker.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/crash/pasted.h"

enum {
    HEADER_BYTES = 2000,
    TITLE_CHARACTERS = 200,
    ADDRESS_MAX_BYTES = 4096,
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define RECIPE "save it with " CG_DUMP_RECIPE
#define ISSUE_URL "(https?://[^\\s<>\"')]+/(?:issues/|show_bug\\.cgi\\?id=)(\\d+))"

void cg_tracker_report_free(cg_tracker_report_t *report)
{
    cg_record_unref(report->filed);
    g_free(report->text);
    g_free(report);
}

/* Takes TEXT over. */
static cg_tracker_report_t *new_report(const char *address, const char *title, const char *state,
                                       char *text)
{
    static cg_pattern_t is_open = CG_PATTERN("(?i)^(?:re)?open");
    static cg_pattern_t is_closed = CG_PATTERN("(?i)^(?:closed|merged|resolved)");
    cg_filed_t *filed = cg_record_new(&cg_filed_record);
    filed->version = CG_RECORD_VERSION;
    filed->address = g_strstrip(g_utf8_make_valid(address, -1));
    filed->title = g_strstrip(cg_text_line(title));
    if (g_utf8_strlen(filed->title, -1) > TITLE_CHARACTERS)
        *g_utf8_offset_to_pointer(filed->title, TITLE_CHARACTERS) = '\0';
    filed->hash = cg_hash64(text);
    if (cg_pattern_matches(&is_open, state))
        filed->state = CG_FILED_OPEN;
    else if (cg_pattern_matches(&is_closed, state))
        filed->state = CG_FILED_CLOSED;
    cg_tracker_report_t *report = g_new(cg_tracker_report_t, 1);
    *report = (cg_tracker_report_t){filed, text};
    return report;
}

/* The first of the members NAMES that is a string, or "". */
static const char *string_member(const json_t *object, const char *const *names)
{
    for (; *names; names++) {
        if (json_is_string(json_object_get(object, *names)))
            return json_string_value(json_object_get(object, *names));
    }
    return "";
}

struct dump {
    GPtrArray *issues;
    guint entries, pull_requests;
};

/* The names are those of GitHub's REST API, of GitLab, and of `gh issue list`. */
static gboolean add_issue(const json_t *issue, gpointer data, GError **error)
{
    struct dump *dump = data;
    dump->entries++;
    /* GitHub lists them among the issues. One that quotes a crash is its fix, not its report. */
    if (json_is_object(json_object_get(issue, "pull_request"))) {
        dump->pull_requests++;
        return TRUE;
    }
    const char *url = string_member(issue, CG_WORDS("html_url", "web_url", "url"));
    json_int_t number = json_integer_value(json_object_get(issue, "number"));
    const char *refusal = string_member(issue, CG_WORDS("message"));
    gboolean has_body = json_object_get(issue, "body") || json_object_get(issue, "description");
    if (!has_body && *refusal)
        return cg_fail(error, CG_ERROR_INPUT,
                       "entry %u is the tracker's error \"%.200s\"; save it again", dump->entries,
                       refusal);
    if (!has_body)
        return cg_fail(error, CG_ERROR_INPUT, "entry %u has no \"body\"; " RECIPE, dump->entries);
    if ((!*url && !number) || strlen(url) > ADDRESS_MAX_BYTES)
        return cg_fail(error, CG_ERROR_INPUT, "entry %u has no usable \"url\"; " RECIPE,
                       dump->entries);
    const char *title = string_member(issue, CG_WORDS("title"));
    GString *text = g_string_new(title);
    g_string_append_printf(text, "\n\n%s\n", string_member(issue, CG_WORDS("body", "description")));
    const json_t *comments = json_object_get(issue, "comments");
    for (size_t i = 0; i < json_array_size(comments); i++)
        g_string_append_printf(text, "\n%s\n",
                               string_member(json_array_get(comments, i), CG_WORDS("body")));
    g_autofree char *numbered = g_strdup_printf("#%" JSON_INTEGER_FORMAT, number);
    g_ptr_array_add(dump->issues, new_report(*url ? url : numbered, title,
                                             string_member(issue, CG_WORDS("state")),
                                             g_string_free(text, FALSE)));
    return TRUE;
}

/* A report cites others too. Its own address stands in a header, or has the number of its file. */
static char *own_address(const char *path, const char *text)
{
    static cg_pattern_t in_header =
        CG_PATTERN("(?im)(?:^[-* ]*(?:url|link|issue)[*:]+\\s+<?|<th>Issue</th>\\s*<td>\\s*<a "
                   "href=\"?)" ISSUE_URL);
    static cg_pattern_t anywhere = CG_PATTERN(ISSUE_URL);
    static cg_pattern_t last_number = CG_PATTERN("(\\d+)[^\\d/]*$");
    g_autofree char *header = g_strndup(text, HEADER_BYTES);
    char *address = cg_pattern_find(&in_header, header);
    g_autofree char *number = cg_pattern_find(&last_number, path);
    if (address)
        return address;
    CG_EACH_MATCH (match, cg_pattern_match(&anywhere, text)) {
        g_autofree char *cited = g_match_info_fetch(match, 2);
        if (g_strcmp0(cited, number) == 0)
            return g_match_info_fetch(match, 1);
    }
    return g_strdup(path);
}

/* Headers are those of a mail, or of `gh issue view`. */
static cg_tracker_report_t *read_document(const char *path, const char *text)
{
    static cg_pattern_t labelled_title =
        CG_PATTERN("(?im)^\\s*(?:(?:title|subject):|summary\\n)\\s*(.+)");
    static cg_pattern_t first_line = CG_PATTERN("^[\\s#]*(.*)");
    static cg_pattern_t labelled_state = CG_PATTERN("(?im)^[-* ]*stat(?:e|us)[*:]+\\s+(\\w+)");
    g_autofree char *start = g_strndup(text, HEADER_BYTES);
    g_autofree char *header = cg_plain_text(start);
    g_autofree char *title = cg_pattern_find(&labelled_title, header);
    if (!title)
        title = cg_pattern_find(&first_line, header);
    g_autofree char *state = cg_pattern_find(&labelled_state, header);
    g_autofree char *address = own_address(path, text);
    return new_report(address, title ? title : "", state ? state : "", g_strdup(text));
}

gboolean cg_dump_read(const char *path, const char *text, GPtrArray *reports, GError **error)
{
    static cg_pattern_t json = CG_PATTERN("^\\s*(?:\\[\\s*(?:[]{[]|\\z)|\\{\\s*\")");
    static cg_pattern_t json_name = CG_PATTERN("(?i)\\.(?:nd)?jsonl?$");
    text += g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    if (!cg_pattern_matches(&json, text) && !cg_pattern_matches(&json_name, path)) {
        g_ptr_array_add(reports, read_document(path, text));
        return TRUE;
    }
    g_autoptr(GPtrArray) issues =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_tracker_report_free);
    struct dump dump = {.issues = issues};
    if (!cg_json_read_entries(text, add_issue, &dump, error)) {
        g_prefix_error(error, "%s: ", path);
        return FALSE;
    }
    if (dump.pull_requests)
        cg_note("%s: %u pull request%s left out", path, dump.pull_requests,
                cg_plural(dump.pull_requests));
    g_ptr_array_set_free_func(issues, NULL);
    CG_EACH_POINTER (cg_tracker_report_t, issue, issues)
        g_ptr_array_add(reports, issue);
    return TRUE;
}
