#include "worker/lib/clang/clang.h"

#include <stdlib.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "proto/runner/protocol.h"
#include "worker/lib/exec/symbols.h"
#include "worker/lib/lit/shell.h"

enum {
    OLDEST_CLANG = 11,
    /* A large C++ unit takes far more than a job does. */
    FRONT_END_MS = 300000,
    FRONT_END_MB = 4096,
    STACK_MS = 300,
    ROUNDS_MAX = 8,
    COMPLAINT_BYTES = 300,
    /* Linux starts no program with a longer word, or with twice such a command. */
    WORD_MAX_KIB = 128,
    COMMAND_MAX_KIB = 1024,
};

/* The version in PROGRAM's name, or in the path that its links lead to: "clang-19",
 * "/usr/lib/llvm-19/bin/clang". */
static guint major_of(const char *program)
{
    static cg_pattern_t version = CG_PATTERN(".*(?:clang|llvm)[-/@]?(\\d+)");
    g_autofree char *real = realpath(program, NULL);
    g_autofree char *digits = cg_pattern_find(&version, real ? real : program);
    return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

static char *find_version(guint major)
{
    g_autofree char *name = g_strdup_printf("clang-%u", major);
    return g_find_program_in_path(name);
}

static const char *find_substitute(const cg_toolchain_t *toolchain, guint preferred)
{
    g_autofree char *found = preferred <= toolchain->major ? find_version(preferred) : NULL;
    for (guint major = toolchain->major; !found && major >= OLDEST_CLANG; major--)
        found = find_version(major);
    if (!found && (found = g_find_program_in_path("clang")) && major_of(found) > toolchain->major)
        return NULL;
    g_autofree char *absolute = found ? cg_absolute_path(found) : NULL;
    const char *program = g_intern_string(absolute);
    static const char *announced;
    if (program && g_atomic_pointer_get(&announced) != program) {
        g_atomic_pointer_set(&announced, program);
        cg_note("LLVM %s has no clang in %s, so sources go through %s",
                cg_toolchain_label(toolchain), toolchain->tools, program);
    }
    return program;
}

cg_clang_t cg_clang_find(const cg_toolchain_t *toolchain, guint preferred, cg_limits_t job_limits,
                         cg_compiled_t *why_not)
{
    cg_clang_t clang = {
        .toolchain = toolchain,
        .limits = {MAX(job_limits.cpu_ms, FRONT_END_MS), MAX(job_limits.memory_mb, FRONT_END_MB)}};
    g_autoptr(GError) refusal = NULL;
    if (!cg_containment_admit("clang", &refusal)) {
        cg_compiled_refuse(why_not, CG_REASON_UNCONTAINED, "%s", refusal->message);
        return clang;
    }
    g_autofree char *own = g_build_filename(toolchain->tools, "clang", NULL);
    clang.program = cg_toolchain_has_tool(toolchain, "clang")
                        ? g_intern_string(own)
                        : find_substitute(toolchain, preferred);
    if (!clang.program)
        cg_compiled_refuse(
            why_not, CG_REASON_NO_CLANG,
            "no clang is in %s, and none of version %u or older is on the PATH; install one",
            toolchain->tools, toolchain->major);
    return clang;
}

static void add_matches(GPtrArray *paths, const char *folder, const char *pattern)
{
    g_autofree char **found = cg_glob(folder, pattern);
    for (char **path = found; *path; path++)
        g_ptr_array_add(paths, *path);
}

/* The headers of the system, of cross compilers and of clang, and clang's configuration files. */
static GPtrArray *readable_by(const cg_clang_t *clang)
{
    static const char *const system[] = {"usr/include", "usr/*/include", "usr/*/sys-include",
                                         "etc/clang"};
    static const char *const own[] = {"../lib*/clang", "../include", "*.cfg"};
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *real = realpath(clang->program, NULL);
    g_autofree char *folder = g_path_get_dirname(real ? real : clang->program);
    for (size_t i = 0; i < G_N_ELEMENTS(system); i++)
        add_matches(paths, "/", system[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        add_matches(paths, folder, own[i]);
    for (const char *const *path = clang->readable; path && *path; path++)
        g_ptr_array_add(paths, g_strdup(*path));
    g_ptr_array_add(paths, NULL);
    return paths;
}

static gboolean can_be_started(const char *const *words)
{
    size_t size = 0;
    for (; *words && strlen(*words) < WORD_MAX_KIB << 10; words++)
        size += strlen(*words) + 1 + sizeof *words;
    return !*words && size <= COMMAND_MAX_KIB << 10;
}

static gboolean run_once(const cg_clang_t *clang, const cg_clang_flags_t *flags,
                         const char *const *more, GBytes *source, cg_result_t *result,
                         GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, (char *)clang->program);
    if (flags->is_cc1)
        g_ptr_array_add(words, (char *)"-cc1");
    CG_EACH_POINTER (char, word, flags->words)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);
    g_autofree const char **all = cg_words_concat((const char *const *)words->pdata, more);
    if (!can_be_started(all)) {
        *result = (cg_result_t){
            .outcome = CG_SKIPPED, .reason = CG_REASON_LONG_COMMAND, .text = g_strdup("")};
        return TRUE;
    }

    g_auto(cg_descriptor_t) input = cg_memory_file(source, error);
    g_auto(cg_descriptor_t) output = input >= 0 ? cg_memory_file(NULL, error) : -1;
    cg_spawn_t spawn = cg_spawn(all, input, output);
    /* The driver prints a command, of which no part may be cut. */
    spawn.errors = flags->is_cc1 ? -1 : output;
    g_autoptr(GPtrArray) readable = readable_by(clang);
    g_auto(cg_child_t) child = {0};
    if (output < 0 ||
        !cg_launch_compiler(clang->toolchain, clang->limits.memory_mb, spawn,
                            (const char *const *)readable->pdata, FALSE, &child, error))
        return FALSE;
    cg_wait_t wait = cg_child_wait(&child, -1, clang->limits.cpu_ms);
    gboolean is_undisturbed = cg_child_finish(&child, wait, STACK_MS, &result->ending);
    result->cpu_us = child.cpu_us;
    result->text = cg_output_take(child.output);
    if (cg_child_is_cancelled())
        return cg_fail(error, CG_ERROR_STOPPED, "stopped");
    g_autoptr(GBytes) written = cg_memory_file_read(output, error);
    if (!written)
        return FALSE;
    if (!flags->is_cc1) {
        g_autofree char *printed = cg_bytes_to_string(written);
        g_free(result->text);
        result->text = g_utf8_make_valid(printed, -1);
    }
    if (result->ending.kind == CG_ENDING_STATUS && result->ending.code == CG_RUNNER_CANNOT_START)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot run %s", g_strchomp(result->text));
    const char *triple = cg_clang_flag(flags, "-triple");
    if (!is_undisturbed)
        result->outcome = CG_SKIPPED;
    else if (result->ending.kind)
        cg_result_read_failure(result, triple ? cg_backend_of(triple) : NULL);
    else
        result->module = g_steal_pointer(&written);
    return TRUE;
}

gboolean cg_clang_run(const cg_clang_t *clang, cg_clang_flags_t *flags, const char *const *more,
                      GBytes *source, cg_result_t *result, GError **error)
{
    for (guint round = 0; round < ROUNDS_MAX; round++) {
        cg_result_clear(result);
        if (!run_once(clang, flags, more, source, result, error))
            return FALSE;
        /* Under -###, an old driver prints its errors and passes. */
        gboolean may_object = !flags->is_cc1 || result->ending.kind == CG_ENDING_STATUS;
        may_object &= !(clang->reports_denials && strstr(result->text, ": Permission denied"));
        if (result->outcome != CG_SKIPPED &&
            !(may_object && cg_clang_drop_refused(flags, result->text)))
            break;
    }
    return TRUE;
}

gboolean cg_clang_ask_driver(const cg_clang_t *clang, cg_clang_flags_t **flags,
                             const char *const *input, cg_compiled_t *why_not, GError **error)
{
    static cg_pattern_t job = CG_PATTERN("(?m)^ (\"[^\"]*\" \"-cc1\" .*)");
    g_autofree const char **more = cg_words_concat(CG_WORDS("-###", "-c"), input);
    g_auto(cg_result_t) result = {0};
    if (!cg_clang_run(clang, *flags, more, NULL, &result, error))
        return FALSE;
    g_autofree char *line = cg_pattern_find(&job, result.text);
    g_auto(GStrv) command = cg_shell_command(line ? line : "");
    if (!*command) {
        cg_clang_explain(&result, why_not);
        return TRUE;
    }
    g_autoptr(cg_clang_flags_t) driver = *flags;
    *flags = cg_clang_flags_new(command);
    (*flags)->product = MAX((*flags)->product, driver->product);
    g_string_assign((*flags)->dropped, driver->dropped->str);
    return TRUE;
}

void cg_clang_explain(const cg_result_t *failure, cg_compiled_t *why_not)
{
    static cg_pattern_t first_error = CG_PATTERN("(?m)^(?:<stdin>:(?=\\d))?(.*\\berror: .*)");
    /* Some files are opened by code that has no way to fail but a fatal error. */
    static cg_pattern_t denied = CG_PATTERN("(?m)^(?:<stdin>:)?(.*): Permission denied");
    g_autofree char *denial = cg_pattern_find(&denied, failure->text);
    g_autofree char *line = cg_pattern_find(&first_error, failure->text);
    if (failure->reason == CG_REASON_LONG_COMMAND)
        cg_compiled_refuse(why_not, failure->reason,
                           "its command has a word of over %d KiB, or %d KiB in all", WORD_MAX_KIB,
                           COMMAND_MAX_KIB);
    else if (failure->outcome == CG_SKIPPED)
        cg_compiled_refuse(why_not, CG_REASON_KILLED, "clang is killed from outside");
    else if (denial)
        cg_compiled_refuse(why_not, CG_REASON_NOT_COMPILED,
                           "%s%.*s: Permission denied (see --allow-read)",
                           g_ascii_isdigit(*denial) ? "line " : "", COMPLAINT_BYTES, denial);
    else if (cg_outcome_is_limit(failure->outcome))
        cg_compiled_refuse(why_not, CG_REASON_NOT_COMPILED, "clang's front end runs out of %s",
                           failure->outcome == CG_MEMORY ? "--memory" : "--timeout");
    else if (failure->ending.kind == CG_ENDING_SIGNAL || failure->outcome == CG_FATAL)
        cg_compiled_refuse(why_not, CG_REASON_FRONT_END_CRASH,
                           "the crash is in clang's front end, before any IR: %s",
                           failure->signature->title);
    else
        cg_compiled_refuse(why_not, CG_REASON_NOT_COMPILED, "%s%.*s",
                           line && g_ascii_isdigit(*line) ? "line " : "", COMPLAINT_BYTES,
                           line ? line : "clang makes no IR with this command");
}
