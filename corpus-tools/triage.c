/* triage.c - reads crash text from logs and reports, and says which known bug each crash is. */
#include <stdio.h>
#include <string.h>

#include "corpus-tools/command.h"
#include "proto/json.h"
#include "proto/text.h"
#include "worker/crash/signature.h"

enum {
    FRAMES_SHOWN = 6
};

static json_t *crash_to_json(const char *path, const cg_signature_t *crash)
{
    json_t *frames = json_array();
    for (char **frame = crash->frames; *frame; frame++)
        json_array_append_new(frames, cg_json_text(*frame));
    return json_pack("{s:s, s:o, s:s, s:s, s:s, s:s, s:s, s:s, s:o, s:o, s:s, s:o}", "id",
                     crash->id, "file", cg_json_text(path), "title", crash->title, "outcome",
                     cg_outcome_name(crash->outcome), "verdict", cg_verdict_name(crash->verdict),
                     "reason", crash->reason, "message", crash->message, "pass", crash->pass,
                     "function", cg_json_text(crash->function), "frames", frames, "command",
                     crash->command, "backend", cg_json_text(crash->backend));
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_autoptr(json_t) all = json_array();
    for (const char *const *path = cg_settings_arguments(settings); *path; path++) {
        g_autofree char *text = NULL;
        if (!g_file_get_contents(*path, &text, NULL, error))
            return CG_EXIT_USAGE;
        g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
        for (guint i = 0; i < crashes->len; i++)
            json_array_append_new(all, crash_to_json(*path, crashes->pdata[i]));
    }
    json_dumpf(all, stdout, JSON_INDENT(2));
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {{.name = "json", .help = "print a JSON array"}, {0}};

const cg_command_t cg_triage_command = {
    "triage",
    {"triage FILE...", "read crashes from logs and reports", CG_STORE_SETTINGS, options},
    run,
};
