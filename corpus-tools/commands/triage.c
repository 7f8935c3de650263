/* triage.c - reads crash text from logs and reports, and says which known bug each crash is. */
#include <stdio.h>

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

enum {
    FRAMES_SHOWN = 6,
};

typedef struct {
    const cg_catalog_t *catalog; /* NULL without a state */
    json_t *array;               /* NULL unless --json */
    guint crashes;
} triage_t;

typedef struct {
    const cg_bug_t *bug;
    gboolean exact;
} match_t;

static match_t find_match(const cg_catalog_t *catalog, const cg_signature_t *crash)
{
    if (!catalog)
        return (match_t){0};
    const cg_bug_t *exact = cg_catalog_match(catalog, crash);
    if (exact)
        return (match_t){exact, TRUE};
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
            if (cg_signature_same_failure(crash, evidence->signature))
                return (match_t){bug, FALSE};
        }
    }
    return (match_t){0};
}

static json_t *match_to_json(match_t match)
{
    if (!match.bug)
        return json_null();
    return json_pack("{s:s, s:b, s:o, s:s, s:s, s:o, s:o, s:o}", "id", match.bug->id, "exact",
                     match.exact, "title", cg_json_text(match.bug->title), "verdict",
                     cg_verdict_name(match.bug->verdict), "status",
                     cg_status_name(match.bug->status), "url", cg_json_text(match.bug->url),
                     "with_verifier", cg_bug_ids(match.bug->with_verifier), "without_verifier",
                     cg_bug_ids(match.bug->without_verifier));
}

static json_t *crash_to_json(const char *path, const cg_signature_t *crash, match_t match)
{
    const char *const fields[][2] = {
        {"id", crash->id},
        {"file", path},
        {"title", crash->title},
        {"outcome", cg_outcome_name(crash->outcome)},
        {"verdict", cg_verdict_name(crash->verdict)},
        {"reason", crash->reason},
        {"message", crash->message},
        {"backend", crash->backend},
        {"pass", crash->pass},
        {"function", crash->function},
        {"command", crash->command},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_object_set_new(object, fields[i][0], cg_json_text(fields[i][1]));
    json_object_set_new(object, "frames", cg_json_texts(crash->frames));
    json_object_set_new(object, "known", match_to_json(match));
    return object;
}

static void append_match(GString *out, match_t match)
{
    const cg_bug_t *bug = match.bug;
    if (!bug) {
        cg_append_field(out, "known", "no: it matches no bug of this state");
        return;
    }
    cg_append_field(out, "known",
                    cg_phrase("%s%s (%s, %s) %s", match.exact ? "" : "likely ", bug->id,
                              cg_verdict_name(bug->verdict), cg_status_name(bug->status),
                              bug->title));
    g_auto(GStrv) variants = cg_verifier_lines(bug);
    for (guint i = 0; variants[i]; i++)
        cg_append_field(out, i ? "" : "verifier", variants[i]);
    cg_append_field(out, "upstream", bug->url);
}

static void append_crash(GString *out, const char *path, const cg_signature_t *crash)
{
    g_string_append_printf(out, "%s  %s\n", crash->id, crash->title);
    cg_append_field(out, "file", path);
    cg_append_field(out, "outcome", cg_outcome_name(crash->outcome));
    cg_append_field(out, "verdict",
                    cg_phrase("%s: %s", cg_verdict_name(crash->verdict), crash->reason));
    cg_append_field(out, "message", crash->message);
    cg_append_field(out, "pass", crash->pass);
    cg_append_field(out, "function", crash->function);
    for (guint i = 0; i < FRAMES_SHOWN && crash->frames[i]; i++)
        cg_append_field(out, i ? "" : "frames", crash->frames[i]);
    cg_append_field(out, "command", crash->command);
}

static void add_crash(triage_t *triage, const char *path, const cg_signature_t *crash)
{
    match_t match = find_match(triage->catalog, crash);
    if (triage->array) {
        json_array_append_new(triage->array, crash_to_json(path, crash, match));
        return;
    }
    g_autoptr(GString) out = g_string_new(triage->crashes++ ? "\n" : "");
    append_crash(out, path, crash);
    if (triage->catalog)
        append_match(out, match);
    fputs(out->str, stdout);
}

static gboolean triage_file(triage_t *triage, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = cg_read_text_file(path, &error);
    if (!text) {
        cg_report_error(error);
        return FALSE;
    }
    g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
    if (crashes->len == 0)
        cg_note("%s: no LLVM crash found", path);
    for (guint i = 0; i < crashes->len; i++)
        add_crash(triage, path, crashes->pdata[i]);
    return TRUE;
}

/* Crashes can be read without a state, so a missing or broken one is not an error. */
static cg_catalog_t *load_known_bugs(const cg_settings_t *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_store_t) store = cg_store_open(settings, CG_STORE_EXISTING, &error);
    cg_catalog_t *catalog = store ? cg_catalog_load(store, 0, CG_CATALOG_PLAIN, &error) : NULL;
    gboolean expected =
        cg_settings_given(settings, "state") || cg_settings_given(settings, "redis");
    if (error && (expected || !g_error_matches(error, CG_ERROR, CG_ERROR_INPUT)))
        cg_note("not comparing with known bugs: %s", error->message);
    return catalog;
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *paths = cg_settings_arguments(settings);
    if (!*paths)
        return cg_fail(error, CG_ERROR_USAGE,
                       "name a file with crash text, or - for standard input");
    g_autoptr(cg_catalog_t) catalog = load_known_bugs(settings);
    g_autoptr(json_t) array = cg_settings_switch(settings, "json") ? json_array() : NULL;
    triage_t triage = {.catalog = catalog, .array = array};
    gboolean all_read = TRUE;
    for (; *paths; paths++)
        all_read &= triage_file(&triage, *paths);
    if (array)
        cg_print_json(array);
    return all_read ? CG_EXIT_DONE : CG_EXIT_USAGE;
}

static const cg_option_t options[] = {
    {.name = "json", .help = "print a JSON array with one object per crash"},
    {0},
};

const cg_command_t cg_triage_command = {
    "triage",
    {"triage FILE...", "Read crashes from logs, Markdown or mail HTML (- is standard input)",
     CG_STORE_SETTINGS, options},
    run,
};
