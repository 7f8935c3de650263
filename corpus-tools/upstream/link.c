/* link.c - reads each report's crashes, runs its modules on this host's cores, and stores it as it
 * is done. */
#include "corpus-tools/upstream/tracker.h"

#include <string.h>

#include "corpus-tools/experiments/pool.h"
#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/clang/clang.h"
#include "worker/lib/corpus/unpack.h"
#include "worker/lib/crash/normalise.h"
#include "worker/lib/crash/pasted.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/lit/lit.h"
#include "worker/lib/prose/commands.h"

enum {
    CRASHES_MAX = 64,
    JOBS_MAX = 32, /* for one report on one LLVM */
    NOTE_EVERY_US = 10 * G_USEC_PER_SEC,
};

/* One report on one LLVM. */
typedef struct {
    cg_filed_t *filed;
    const GPtrArray *reported; /* of cg_signature_t */
    const cg_toolchain_t *llvm;
    cg_executor_t *executor;
    cg_limits_t limits;
    gboolean has_command; /* for llc or opt, so that none had to be guessed */
    guint oldest_named;   /* the oldest major version of LLVM that the report names, or 0 */
    guint jobs;
    cg_rerun_t rerun; /* the highest result so far */
    const char *remark;
} attempt_t;

static void conclude(attempt_t *attempt, cg_rerun_t rerun, const char *remark)
{
    if (rerun > attempt->rerun) {
        attempt->rerun = rerun;
        attempt->remark = g_intern_string(remark);
    }
}

/* Of FUNCTION in MODULE, or of the whole of it if that is not found. */
static char **operations_in(GBytes *module, const char *function)
{
    g_autofree char *text = cg_bytes_to_string(module);
    g_autofree char *head = g_strconcat("@", function, "(", NULL);
    cg_span_t code = cg_span_of(text);
    for (const char *at = text; *function && (at = strstr(at, "define ")); at++) {
        const char *end =
            g_strstr_len(at, (gssize)strcspn(at, "\n"), head) ? strstr(at, "\n}") : NULL;
        if (end)
            code = (cg_span_t){at, end};
    }
    return cg_operations(code, CG_OPERATION_COMMON | CG_OPERATION_RARE | CG_OPERATION_HINT);
}

/* Whether LLVM lacks the check that gave CRASH. It then passes, or fails later on. */
static gboolean lacks_check(const cg_toolchain_t *llvm, const cg_signature_t *crash)
{
    if (crash->outcome == CG_ASSERTION || crash->outcome == CG_UNREACHABLE)
        return !llvm->assertions;
    return strstr(crash->normalised, "Sanitizer") && !llvm->sanitized;
}

/* The frames of two builds differ too much to be compared. */
static gboolean is_as_reported(const attempt_t *attempt, const cg_signature_t *failure)
{
    CG_EACH_POINTER (const cg_signature_t, crash, attempt->reported) {
        if (cg_signature_same_failure(crash, failure) ||
            (crash->outcome == failure->outcome &&
             cg_say_the_same(crash->normalised, failure->normalised)) ||
            (lacks_check(attempt->llvm, crash) && failure->outcome == CG_SIGNAL))
            return TRUE;
    }
    return !attempt->reported->len;
}

/* Why CONFIG could pass although the reported bug is still there, or NULL. */
static const char *doubt_in_passing(const attempt_t *attempt, const cg_config_t *config)
{
    static cg_pattern_t tool = CG_PATTERN("^\\S*\\b(?:llc|opt)\\b[^\\s/\\\\]*(?: |$)|^$");
    static cg_pattern_t names_failure =
        CG_PATTERN("(?i)crash|segfault|segmentation|\\bhang|infinite loop|cannot select");
    const cg_toolchain_t *llvm = attempt->llvm;
    if (!attempt->reported->len && strcasestr(attempt->filed->title, "assert") && !llvm->assertions)
        return "it needs an LLVM with assertions";
    if (!attempt->reported->len && !attempt->filed->crashes->len &&
        !cg_pattern_matches(&names_failure, attempt->filed->title))
        return "it reports no crash";
    CG_EACH_POINTER (const cg_signature_t, crash, attempt->reported) {
        if (lacks_check(llvm, crash))
            return crash->outcome == CG_SIGNAL ? "it needs a sanitized LLVM"
                                               : "it needs an LLVM with assertions";
        if (!cg_pattern_matches(&tool, crash->command))
            return "its crash did not come from llc or opt";
    }
    if (attempt->oldest_named > llvm->major)
        return "it is about a newer LLVM";
    if (!attempt->has_command)
        return "it gives no llc or opt command";
    CG_EACH_POINTER (const cg_signature_t, crash, attempt->reported) {
        if (!*crash->backend || !cg_config_generates_code(config) ||
            g_str_equal(crash->backend, cg_backend_of(config->triple)))
            return NULL;
    }
    return attempt->reported->len ? "its command does not name the target that crashed" : NULL;
}

static gboolean compile(attempt_t *attempt, GBytes *module, const cg_config_t *config,
                        cg_result_t *result, GError **error)
{
    cg_job_t job = {.config = config, .module = module, .limits = attempt->limits, .stock = TRUE};
    attempt->jobs++;
    return cg_executor_run(attempt->executor, &job, result, error);
}

static gboolean is_failure(const cg_result_t *result)
{
    return result->signature && result->signature->verdict != CG_VERDICT_INVALID &&
           result->signature->verdict != CG_VERDICT_RESOURCE && !cg_probe_is_refusal(result->text);
}

static void add_failure(attempt_t *attempt, GBytes *module, const cg_signature_t *failure)
{
    gboolean is_changed = !is_as_reported(attempt, failure);
    g_auto(GStrv) operations = operations_in(module, failure->function);
    cg_filed_add_crash(attempt->filed, failure, attempt->llvm->build, operations)->is_changed =
        is_changed;
    conclude(attempt, is_changed ? CG_RERUN_CHANGED : CG_RERUN_REPRODUCES,
             is_changed ? failure->title : "");
}

/* The bad machine code behind an assertion can show on a release build too. */
static gboolean try_verifier(attempt_t *attempt, GBytes *module, cg_config_t config, GError **error)
{
    const cg_signature_t *crash = attempt->reported->len ? attempt->reported->pdata[0] : NULL;
    if (!crash || !lacks_check(attempt->llvm, crash) || config.verify ||
        !cg_config_generates_code(&config))
        return TRUE;
    g_autofree const char **argv =
        cg_words_concat(config.stages->argv, CG_WORDS("-verify-machineinstrs"));
    config.stages = cg_stage(config.stages->previous, argv);
    config.verify = TRUE;
    g_auto(cg_result_t) result = {0};
    if (!compile(attempt, module, &config, &result, error))
        return FALSE;
    if (is_failure(&result))
        add_failure(attempt, module, result.signature);
    return TRUE;
}

static gboolean run_command(attempt_t *attempt, GBytes *module, cg_config_t config, GError **error)
{
    config.triple = cg_triple_as_written(&config, module, attempt->llvm->host_triple);
    g_auto(cg_result_t) result = {0};
    if (!compile(attempt, module, &config, &result, error))
        return FALSE;
    if (is_failure(&result)) {
        add_failure(attempt, module, result.signature);
    } else if (result.outcome != CG_OK) {
        conclude(attempt, CG_RERUN_UNTRIED,
                 cg_outcome_is_limit(result.outcome) ? "it needs more time or memory"
                                                     : "LLVM rejects its module or command");
    } else if (doubt_in_passing(attempt, &config)) {
        conclude(attempt, CG_RERUN_UNTRIED, doubt_in_passing(attempt, &config));
        return try_verifier(attempt, module, config, error);
    }
    return TRUE;
}

static gboolean run_modules(attempt_t *attempt, const GPtrArray *modules, GError **error)
{
    CG_EACH_POINTER (GBytes, module, modules) {
        guint unusable = 0;
        g_autoptr(GArray) commands = cg_run_lines(module, &unusable);
        if (!commands->len || unusable)
            conclude(attempt, CG_RERUN_UNTRIED, "it has no usable llc or opt command");
        CG_EACH (const cg_config_t, command, commands) {
            if (attempt->jobs >= JOBS_MAX)
                conclude(attempt, CG_RERUN_UNTRIED, "it has more than 32 commands");
            else if (!run_command(attempt, module, *command, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void add_reported(cg_filed_t *filed, GPtrArray *reported, const GPtrArray *modules)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    CG_EACH_POINTER (GBytes, module, modules)
        g_byte_array_append(all, g_bytes_get_data(module, NULL), (guint)g_bytes_get_size(module));
    g_autoptr(GBytes) code = g_bytes_new(all->data, all->len);
    g_ptr_array_set_size(reported, (int)MIN(reported->len, CRASHES_MAX));
    CG_EACH_POINTER (const cg_signature_t, crash, reported) {
        g_auto(GStrv) operations = operations_in(code, crash->function);
        cg_filed_add_crash(filed, crash, "", operations);
    }
}

static gboolean take_module(G_GNUC_UNUSED const cg_entry_t *entry, GBytes *module, gpointer modules,
                            G_GNUC_UNUSED GError **error)
{
    if (module)
        g_ptr_array_add(modules, g_bytes_ref(module));
    return TRUE;
}

/* With the oldest LLVM, whose IR the others can read. */
static gboolean compile_source(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                               GError **error)
{
    const cg_rerun_setup_t *setup = data;
    g_autoptr(cg_executor_t) executor =
        cg_executor_new(&g_array_index(setup->toolchains, cg_toolchain_t, 0));
    return cg_clang_reproduce(executor, setup->limits, unit, compiled, error);
}

/* Most of a tracker's C is about the front end, so it is compiled only for a crash in a pass. */
static gboolean find_modules(const cg_tracker_report_t *report, const GPtrArray *reported,
                             const cg_rerun_setup_t *setup, GPtrArray *modules, GError **error)
{
    cg_sink_t sink = {.take = take_module, .data = modules};
    CG_EACH_POINTER (const cg_signature_t, crash, reported) {
        if (setup->toolchains->len && (*crash->pass || crash->outcome == CG_FATAL))
            sink.front_end = (cg_front_end_t){compile_source, (gpointer)setup};
    }
    g_autofree char *name = g_strconcat(report->filed->address, ".md", NULL);
    g_autoptr(GBytes) document = g_bytes_new_static(report->text, strlen(report->text));
    return cg_unpack_report(name, document, sink, error);
}

static gboolean has_command(const char *text)
{
    static cg_pattern_t run_line = CG_PATTERN("RUN:.*\\b(?:llc|opt)\\b");
    g_autofree char *plain = cg_plain_text(text);
    g_autofree char *command = cg_reported_command(plain);
    return command || cg_pattern_matches(&run_line, plain);
}

/* As in "LLVM version 22.1.0", "llc-22" or "libLLVM.so.22.1". */
static guint oldest_version_in(const char *text)
{
    static cg_pattern_t version = CG_PATTERN(
        "(?i)\\b(?:(?:lib)?llvm|llc|opt|clang)(?:-|\\.so\\.| | version )(\\d\\d)(?![\\d-])");
    guint oldest = 0;
    CG_EACH_MATCH (match, cg_pattern_match(&version, text)) {
        g_autofree char *digits = g_match_info_fetch(match, 1);
        guint major = (guint)g_ascii_strtoull(digits, NULL, 10);
        oldest = oldest ? MIN(oldest, major) : major;
    }
    return oldest;
}

/* Fills in the rest of REPORT's record. Thread-safe. */
static gboolean rerun_report(const cg_tracker_report_t *report, const cg_rerun_setup_t *setup,
                             GError **error)
{
    cg_filed_t *filed = report->filed;
    filed->rerun = CG_RERUN_UNTRIED;
    if (cg_is_too_long_for_a_report(cg_span_of(report->text))) {
        filed->remark = "it is larger than 8 MiB or 100,000 lines";
        return TRUE;
    }
    g_autoptr(GPtrArray) modules = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GPtrArray) reported = cg_signatures_in(report->text);
    if (!find_modules(report, reported, setup, modules, error))
        return FALSE;
    add_reported(filed, reported, modules);
    filed->remark = reported->len ? "it has no module" : "it has no module and no crash";
    for (guint i = 0; modules->len && i < setup->toolchains->len; i++) {
        const cg_toolchain_t *llvm = &g_array_index(setup->toolchains, cg_toolchain_t, i);
        g_autoptr(cg_executor_t) executor = cg_executor_new(llvm);
        attempt_t attempt = {filed,
                             reported,
                             llvm,
                             executor,
                             setup->limits,
                             .has_command = has_command(report->text),
                             .oldest_named = oldest_version_in(report->text),
                             .remark = ""};
        attempt.limits.cpu_ms *= setup->scales_limits ? llvm->slowness : 1;
        if (!run_modules(&attempt, modules, error))
            return FALSE;
        if (attempt.rerun == CG_RERUN_PASSES)
            g_ptr_array_add(filed->passes_on, (gpointer)llvm->build);
        filed->rerun = attempt.rerun;
        filed->remark = attempt.remark;
        filed->llvm = cg_toolchain_label(llvm);
    }
    return TRUE;
}

struct linker {
    const cg_rerun_setup_t *setup;
    const GPtrArray *reports;
    GHashTable *earlier;
    cg_store_t *store;
    guint done;
    gint64 noted_at;
};

G_LOCK_DEFINE_STATIC(store); /* and the members after it */

static gboolean has_crash(const cg_filed_t *filed, const char *id)
{
    CG_EACH (const cg_filed_crash_t, crash, filed->crashes) {
        if (*crash->build && g_str_equal(crash->id, id))
            return TRUE;
    }
    return FALSE;
}

/* What the same module did on other builds still leads to their bugs. */
static void keep_earlier_failures(const struct linker *linker, cg_filed_t *filed)
{
    const cg_filed_t *earlier = g_hash_table_lookup(linker->earlier, filed->address);
    if (!earlier || earlier->hash != filed->hash)
        return;
    CG_EACH (const cg_filed_crash_t, crash, earlier->crashes) {
        if (!*crash->build || cg_find_build(linker->setup->toolchains, crash->build) ||
            has_crash(filed, crash->id))
            continue;
        cg_filed_crash_t copy = *crash;
        g_ptr_array_ref(copy.frames);
        g_ptr_array_ref(copy.operations);
        g_array_append_val(filed->crashes, copy);
    }
}

static gboolean link_report(guint index, gpointer data, GError **error)
{
    struct linker *linker = data;
    const cg_tracker_report_t *report = linker->reports->pdata[index];
    keep_earlier_failures(linker, report->filed);
    if (!rerun_report(report, linker->setup, error))
        return FALSE;
    G_LOCK(store);
    linker->done++;
    if (g_get_monotonic_time() - linker->noted_at >= NOTE_EVERY_US) {
        linker->noted_at = g_get_monotonic_time();
        cg_note("%u of %u reports", linker->done, linker->reports->len);
    }
    gboolean is_stored = cg_store_put(linker->store, CG_TABLE_UPSTREAM, report->filed->address,
                                      report->filed, error);
    G_UNLOCK(store);
    return is_stored;
}

gboolean cg_link_reports(cg_store_t *store, const GPtrArray *reports, const cg_rerun_setup_t *setup,
                         guint threads, GError **error)
{
    g_autoptr(GHashTable) earlier = cg_store_table(store, CG_TABLE_UPSTREAM, error);
    struct linker linker = {setup, reports, earlier, store, .noted_at = g_get_monotonic_time()};
    return earlier &&
           cg_batch_run((cg_batch_t){link_report, &linker, reports->len, threads, .is_fatal = TRUE},
                        error);
}
