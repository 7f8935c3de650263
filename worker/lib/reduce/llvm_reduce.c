/* llvm_reduce.c - runs llvm-reduce, and answers the tests of its candidates.
 * Each candidate that is kept becomes the best test case, so nothing is lost if it dies. */
#include <errno.h>
#include <limits.h>
#include <sys/socket.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/steps.h"

enum {
    /* How long llvm-reduce may work without offering a candidate. */
    SILENCE_MS = 3000,
    SILENCE_BYTES_PER_MS = 50,
    ROUNDS_MAX = 3,
};

typedef struct {
    cg_reducer_t *reducer;
    const char *folder; /* holds the input and llvm-reduce's temporary files */
    guint candidates;
} session_t;

/* Older versions of llvm-reduce shuffle use lists as they copy a module, and write uselistorder
 * directives. With those, some failures vanish for every candidate. */
static gboolean try_candidate(cg_reducer_t *reducer, const char *module)
{
    if (strstr(cg_reducer_best(reducer)->module, "uselistorder"))
        return cg_reducer_try(reducer, module, NULL);
    g_autofree char *plain = cg_tidy_use_orders(module);
    return cg_reducer_try(reducer, plain, NULL);
}

/* FALSE once llvm-reduce has ended. */
static gboolean answer_client(session_t *session, int client)
{
    char named[PATH_MAX + 1] = "";
    if (recv(client, named, PATH_MAX, MSG_DONTWAIT) <= 0)
        return FALSE;
    /* The name comes from a contained process, so only its folder is read. */
    g_autofree char *name = g_path_get_basename(named);
    g_autofree char *path = g_build_filename(session->folder, name, NULL);
    g_autofree char *module = NULL;
    gboolean is_kept =
        g_file_get_contents(path, &module, NULL, NULL) && try_candidate(session->reducer, module);
    char answer = is_kept ? CG_CANDIDATE_KEPT : CG_CANDIDATE_REJECTED;
    send(client, &answer, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    session->candidates++;
    return TRUE;
}

static void serve(session_t *session, cg_child_t *child, int client)
{
    cg_reducer_t *reducer = session->reducer;
    while (!cg_reducer_is_over(reducer)) {
        size_t silence_ms =
            SILENCE_MS + strlen(cg_reducer_best(reducer)->module) / SILENCE_BYTES_PER_MS;
        cg_child_begin_job(child);
        if (cg_child_wait(child, client, cg_reducer_scaled_ms(reducer, silence_ms)) !=
            CG_CHILD_READY)
            return;
        if (!answer_client(session, client)) {
            cg_child_wait(child, -1, cg_reducer_scaled_ms(reducer, SILENCE_MS));
            return;
        }
    }
}

/* Runs the listed delta PASSES, or all if that is NULL. TRUE if llvm-reduce finished. */
static gboolean run_passes(session_t *session, const char *passes)
{
    cg_reducer_t *reducer = session->reducer;
    const cg_config_t *command = &cg_reducer_best(reducer)->command;
    gboolean is_mir = cg_stage_reads_mir(command->stages);
    g_autofree char *input =
        g_build_filename(session->folder, is_mir ? "input.mir" : "input.ll", NULL);
    if (cg_reducer_is_over(reducer) ||
        !g_file_set_contents(input, cg_reducer_best(reducer)->module, -1, &reducer->error))
        return FALSE;
    g_autofree char *client = cg_installed_path("libexec/cgsweep/cgsweep-reduce-test");
    g_autofree char *only = passes ? g_strconcat("--delta-passes=", passes, NULL) : NULL;
    int ends[2];
    if (access(client, X_OK) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return cg_fail(&reducer->error, CG_ERROR_ENVIRONMENT,
                       "cannot start cgsweep-reduce-test: %s", g_strerror(errno));
    g_auto(cg_descriptor_t) own_end = ends[0];
    const char *module = cg_reducer_best(reducer)->module;
    g_autoptr(GBytes) bytes = g_bytes_new_static(module, strlen(module));
    g_autofree const char **own =
        cg_words_concat(CG_WORDS("llvm-reduce", "--disable-symbolication", "--test", client, "-o",
                                 "/dev/null", input, only),
                        CG_WORDS(cg_pointer_flag(reducer->toolchain->major, bytes)));
    g_autofree const char **words = cg_words_concat(
        own, is_mir ? cg_command_of_target(command).stages->argv + 1 : CG_WORDS(NULL));
    cg_spawn_t spawn = cg_spawn(words, -1, -1);
    spawn.socket = ends[1];
    cg_access_t allowed = {.programs = CG_WORDS(client), .folder = session->folder};
    g_auto(cg_child_t) child = {0};
    gboolean started = cg_reducer_launch(reducer, spawn, &allowed, &child);
    close(ends[1]);
    if (!started)
        return FALSE;
    serve(session, &child, own_end);
    cg_child_end(&child);
    if (cg_child_is_cancelled() && !reducer->error)
        cg_fail(&reducer->error, CG_ERROR_STOPPED, "stopped");
    return child.status == 0;
}

/* The names of the delta passes, which differ between versions. */
static char **list_passes(cg_reducer_t *reducer)
{
    static cg_pattern_t for_ir = CG_PATTERN("(?s) IR:\\s+(.*?)\\s+MIR:");
    static cg_pattern_t for_mir = CG_PATTERN("(?s) MIR:\\s+(.*\\S)");
    gboolean is_mir = cg_stage_reads_mir(cg_reducer_best(reducer)->command.stages);
    const char *words[] = {"llvm-reduce", "--print-delta-passes", "--test=none", "-", NULL};
    g_autofree char *output = cg_reducer_output(reducer, words, NULL);
    g_autofree char *names = output ? cg_pattern_find(is_mir ? &for_mir : &for_ir, output) : NULL;
    return names ? g_regex_split_simple("\\s+", names, 0, 0) : g_new0(char *, 1);
}

void cg_step_keep_operands(cg_reducer_t *reducer)
{
    static cg_rewrite_t constants = {CG_PATTERN(",operands-(?:zero|one|nan|poison|undef)\\b"), ""};
    if (!cg_toolchain_has_tool(reducer->toolchain, "llvm-reduce"))
        return;
    g_auto(GStrv) passes = list_passes(reducer);
    g_autofree char *all = g_strjoinv(",", passes);
    if (*all)
        reducer->delta_passes = cg_phrase_take(
            cg_rewrite(&constants, 1, reducer->delta_passes ? reducer->delta_passes : all));
}

/* Runs the passes in ever shorter groups, and leaves out those that crash or hang. */
static void drop_failing_passes(session_t *session)
{
    cg_reducer_t *reducer = session->reducer;
    g_auto(GStrv) passes =
        reducer->delta_passes ? g_strsplit(reducer->delta_passes, ",", -1) : list_passes(reducer);
    g_autoptr(GString) sound = g_string_new(NULL);
    guint count = g_strv_length(passes);
    for (guint at = 0, length = MAX(count / 2, 1); at < count && !cg_reducer_is_over(reducer);) {
        char *next = g_steal_pointer(&passes[at + length]);
        g_autofree char *group = g_strjoinv(",", passes + at);
        passes[at + length] = next;
        gboolean is_sound = run_passes(session, group);
        if (is_sound)
            g_string_append_printf(sound, "%s%s", sound->len ? "," : "", group);
        if (is_sound || length == 1)
            at += length;
        length = is_sound || length == 1 ? count - at : length / 2;
    }
    reducer->delta_passes = g_intern_string(sound->str);
}

gboolean cg_step_llvm_reduce(cg_reducer_t *reducer)
{
    if (cg_reducer_is_over(reducer) || !cg_toolchain_has_tool(reducer->toolchain, "llvm-reduce"))
        return FALSE;
    g_auto(cg_scratch_t) folder = cg_scratch_new(&reducer->error);
    if (!folder)
        return FALSE;
    session_t session = {.reducer = reducer, .folder = folder};
    for (guint round = 0; round < ROUNDS_MAX && g_strcmp0(reducer->delta_passes, "") != 0;
         round++) {
        if (run_passes(&session, reducer->delta_passes))
            return TRUE;
        /* Its first candidate is its input. */
        if (session.candidates <= 1 || cg_reducer_is_over(reducer))
            return FALSE;
        drop_failing_passes(&session);
    }
    return FALSE;
}
