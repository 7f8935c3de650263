/* replay.c - cgcorpus replay: runs a bug's stored reproducer under stock llc or opt. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/backport.h"

static const char usage[] = "replay ID [--llvm X] [--bisect]";

/* The statuses that git bisect run understands. */
enum {
    BISECT_GOOD = 0,
    BISECT_BAD = 1,
    BISECT_SKIP = 125
};

static const struct ending {
    const char *words;
    int bisect_status;
} endings[] = {
    [CG_REPLAY_SAME] = {"reproduces", BISECT_BAD},
    [CG_REPLAY_PASSES] = {"does not reproduce: the module compiles", BISECT_GOOD},
    [CG_REPLAY_CHANGED] = {"fails in another way", BISECT_SKIP},
    [CG_REPLAY_UNKNOWN] = {"cannot be tried: ", BISECT_SKIP},
};

/* The build that showed the bug; where that is gone, one of its version, or else the newest. */
static gboolean find_default(const cg_query_t *query, const cg_config_t *config,
                             cg_toolchain_t *toolchain, GError **error)
{
    g_autoptr(GError) gone = NULL;
    const cg_toolchain_t *own = cg_query_toolchain(query, config->build, &gone);
    if (own) {
        *toolchain = *own;
        return TRUE;
    }
    g_autofree char *major = g_strndup(config->llvm, strspn(config->llvm, G_CSET_DIGITS));
    if (!cg_toolchain_find(major, NULL, toolchain, NULL) &&
        !cg_toolchain_find(NULL, NULL, toolchain, error))
        return FALSE;
    cg_note("%s; using the LLVM in %s instead", gone->message, toolchain->tools);
    return TRUE;
}

static gboolean find_named(const cg_query_t *query, const char *llvm, cg_toolchain_t *toolchain,
                           GError **error)
{
    const cg_toolchain_t *swept = NULL;
    if (!cg_find_revision(query->toolchains, llvm, &swept, error))
        return FALSE;
    if (!swept)
        return cg_toolchain_find(llvm, NULL, toolchain, error);
    *toolchain = *swept;
    return cg_store_make_runnable(query->store, toolchain, error);
}

static void print_replay(const cg_query_t *query, const cg_finding_t *finding,
                         const cg_toolchain_t *toolchain, const cg_replay_t *replay,
                         gboolean as_json)
{
    const char *text = replay->text;
    g_autofree char *file = cg_reproducer_name(query->page->id, finding);
    cg_config_t config = cg_config_on(&finding->config, toolchain->version, finding->reproducer);
    g_autofree char *command = cg_config_command(&config, toolchain->tools, file);
    if (as_json) {
        g_autoptr(json_t) object = json_pack(
            "{ss ss so ss ss}", "id", query->page->id, "llvm", toolchain->version, "command",
            cg_json_text(command), "result", cg_replay_result_names[replay->result], "text", text);
        cg_print_json(cg_with_revision(object, toolchain->revision));
        return;
    }
    g_autofree char *all = g_strconcat("$ ", command, "\n", text, NULL);
    g_autofree char *shown = cg_text_block(g_strchomp(all));
    g_autofree char *remark = cg_text_line(replay->remark);
    printf("%s\n\nOn LLVM %s, bug %s %s%s.\n", shown, cg_toolchain_label(toolchain),
           query->page->id, endings[replay->result].words, remark);
    if (replay->result == CG_REPLAY_CHANGED) {
        g_autoptr(cg_signature_t) now =
            cg_signature_of(text, cg_backend_of(finding->config.triple));
        g_autofree char *title = cg_text_line(now->title);
        printf("That failure is %s: %s\n", now->id, title);
    }
}

static const struct ending *replay(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    g_autoptr(cg_finding_t) finding = cg_query_open_reproducer(&query, settings, usage, error);
    const char *llvm = cg_settings_get(settings, "llvm");
    cg_toolchain_t toolchain;
    if (!finding || !(llvm ? find_named(&query, llvm, &toolchain, error)
                           : find_default(&query, &finding->config, &toolchain, error)))
        return NULL;
    g_autoptr(cg_executor_t) executor = cg_executor_new(&toolchain);
    cg_experiment_input_t input = {executor, finding, .wants_source_lines = TRUE};
    g_autoptr(cg_replay_t) result = cg_experiment_run(CG_REPLAY, &input, error);
    if (!result)
        return NULL;
    if (result->is_isolated)
        cg_note("another function of the module fails first, so the bug's own was compiled alone");
    print_replay(&query, finding, &toolchain, result, cg_settings_switch(settings, "json"));
    return &endings[result->result];
}

static int run(const cg_settings_t *settings, GError **error)
{
    if (!cg_settings_switch(settings, "bisect")) {
        replay(settings, error);
        return CG_EXIT_DONE;
    }
    /* git would take the usual error statuses for a bad commit. */
    g_autoptr(GError) problem = NULL;
    const struct ending *ending = replay(settings, &problem);
    if (problem)
        cg_report_error(problem);
    return ending ? ending->bisect_status : BISECT_SKIP;
}

/* --llvm is an option and not the setting, since the LLVM in cgsweep.conf need not show this bug.
 */
static const cg_option_t options[] = {
    {"llvm", 0, "X", "Version, swept revision, install prefix or build folder (default: the bug's)",
     FALSE, NULL},
    {"finding", 0, "N", "This finding's reproducer, unreduced", FALSE, NULL},
    {"bisect", 0, NULL, "Exit for git bisect run: 0 passes, 1 fails the same way, 125 cannot tell",
     FALSE, NULL},
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {0},
};

const cg_command_t cg_replay_command = {
    "replay",
    {usage, "Run a bug's reproducer under stock llc or opt",
     CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS, options},
    run,
};
