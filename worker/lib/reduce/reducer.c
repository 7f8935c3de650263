#include "worker/lib/reduce/reducer.h"

#include "proto/base/bytes.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/ir/backport.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/retarget.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"

enum {
    HANG_MS = 80, /* with a millisecond for each HANG_BYTES_PER_MS of the module */
    HANG_BYTES_PER_MS = 200,
    TOOL_START_MS = 200,
    EXHAUSTION_MB = 128,
    LIMIT_GROWTH = 4,
    CANDIDATE_MS = 300, /* with CANDIDATE_FACTOR times what the crash itself took */
    CANDIDATE_FACTOR = 5,
    CRASH_REPEATS = 3,
    STUCK_MS = 1000, /* with a millisecond for each STUCK_BYTES_PER_MS */
    STUCK_BYTES_PER_MS = 5,
    /* llvm-reduce holds several copies of a module. */
    MEMORY_FACTOR = 2,
    TIME_MS_MIN = 10000,
};

/* --- Changes that can keep a crash signature but replace the bug --- */

static gboolean names_target(const cg_config_t *command)
{
    return cg_stage_flag(command->stages, "mtriple", NULL) ||
           cg_stage_flag(command->stages, "march", NULL);
}

/* Without a triple, llc compiles for whatever machine it runs on. */
static gboolean loses_target(const cg_test_case_t *best, const cg_test_case_t *next)
{
    if (!cg_config_generates_code(&next->command) || names_target(&next->command))
        return FALSE;
    return names_target(&best->command) || cg_loses_values("triple", best->module, next->module);
}

/* Only what a definition has counts, not a group that nothing uses. */
static gboolean changes_subtarget(const cg_test_case_t *best, const cg_test_case_t *next)
{
    if (best->command.cpu != next->command.cpu || best->command.features != next->command.features)
        return TRUE;
    if (!strstr(best->module, "\"target-"))
        return FALSE;
    g_autofree char *had = cg_tidy_code_with_attributes(best->module);
    g_autofree char *has = cg_tidy_code_with_attributes(next->module);
    return cg_loses_values("target-cpu", had, has) || cg_loses_values("target-features", had, has);
}

/* Scalable vectors are left out, since loses_vector_type() can test for those. */
static gboolean uses_extensions(const cg_test_case_t *test_case)
{
    static cg_rewrite_t scalable = {CG_PATTERN("<vscale x "), "<"};
    g_autofree char *fixed = cg_rewrite(&scalable, 1, test_case->module);
    return cg_uses_extensions(cg_span_of(fixed), test_case->command.triple);
}

/* "Cannot select" reads the same for a bug and for an instruction that the CPU really lacks. */
static gboolean loses_features(const cg_signature_t *signature, const cg_test_case_t *best,
                               const cg_test_case_t *next)
{
    static cg_pattern_t refusal = CG_PATTERN("(?i)select|unable to|support|require");
    if ((signature->outcome != CG_FATAL && signature->outcome != CG_DIAGNOSTIC) ||
        !changes_subtarget(best, next))
        return FALSE;
    gboolean is_refusal =
        signature->outcome == CG_DIAGNOSTIC || cg_pattern_matches(&refusal, signature->message);
    return cg_stage_reads_mir(best->command.stages) || (is_refusal && uses_extensions(next)) ||
           (cg_backend(best->command.triple)->traits & CG_NEEDS_CPU);
}

/* The language wants strictfp on a function that calls a constrained intrinsic, and on each of its
 * calls, but the verifier does not check that. Returns a bit for each of the two that lacks it. */
static guint missing_strictfp(const char *module)
{
    static cg_pattern_t strict_function = CG_PATTERN("(?m)^(define .*)\\n((?:(?!\\}).*+\\n)*+)");
    static cg_pattern_t lax_call = CG_PATTERN("(?m)^(?!.*\\bstrictfp\\b).*\\b(?:call|invoke) ");
    static const char constrained[] = "@llvm.experimental.constrained.";
    g_autofree char *code = cg_tidy_code_with_attributes(strstr(module, constrained) ? module : "");
    guint missing = 0;
    CG_EACH_MATCH (match, cg_pattern_match(&strict_function, code)) {
        g_autofree char *header = g_match_info_fetch(match, 1);
        g_autofree char *body = g_match_info_fetch(match, 2);
        if (strstr(body, constrained))
            missing |= (strstr(header, " strictfp") ? 0 : 1) |
                       (cg_pattern_matches(&lax_call, body) ? 2 : 0);
    }
    return missing;
}

static gboolean loses_strictfp(const cg_test_case_t *best, const cg_test_case_t *next)
{
    guint missing = missing_strictfp(next->module);
    return missing && (missing & ~missing_strictfp(best->module));
}

/* Whether NAMES has OPERATION, or a form of it such as llvm.vp.fma of llvm.fma. */
static gboolean has_form_of(char **names, const char *operation)
{
    static cg_rewrite_t plain = {
        CG_PATTERN("^llvm\\.(?:vp\\.|masked\\.|experimental\\.constrained\\.)?"), ""};
    const char *base = operation + (g_str_has_prefix(operation, "llvm.") ? strlen("llvm.") : 0);
    for (char **name = names; *name; name++) {
        g_autofree char *own = cg_rewrite(&plain, 1, *name);
        if (g_str_equal(*name, operation) || g_str_equal(own, base))
            return TRUE;
    }
    return FALSE;
}

/* llvm-reduce swaps opcodes and runs passes, so a new operation may be what fails now. */
static gboolean gains_operations(const cg_test_case_t *best, const cg_test_case_t *next)
{
    cg_operation_kind_t kinds = CG_OPERATION_COMMON | CG_OPERATION_RARE | CG_OPERATION_HINT;
    g_auto(GStrv) had = cg_operations(cg_span_of(best->module), kinds);
    g_auto(GStrv) has = cg_operations(cg_span_of(next->module), kinds);
    for (char **name = has; *name; name++) {
        if (!has_form_of(had, *name))
            return TRUE;
    }
    return FALSE;
}

/* A call to a constant takes another path through a backend than any call of a real program. */
static gboolean gains_wild_call(const cg_test_case_t *best, const cg_test_case_t *next)
{
    return cg_calls_constant(cg_span_of(next->module)) &&
           !cg_calls_constant(cg_span_of(best->module));
}

/* The whole pipeline would start on MIR that was written for its middle. */
static gboolean loses_machine_pass(const cg_test_case_t *best, const cg_test_case_t *next)
{
    static const char *const flags[] = {"run-pass", "start-before", "start-after"};
    gboolean loses = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        loses |= cg_stage_flag(best->command.stages, flags[i], NULL) &&
                 !cg_stage_flag(next->command.stages, flags[i], NULL);
    return loses;
}

gboolean cg_may_change_bug(const cg_signature_t *signature, const cg_test_case_t *best,
                           const cg_test_case_t *next)
{
    gboolean keeps_operations =
        best->command.passes == next->command.passes && !cg_stage_reads_mir(best->command.stages);
    return loses_target(best, next) || loses_features(signature, best, next) ||
           loses_strictfp(best, next) || loses_machine_pass(best, next) ||
           gains_wild_call(best, next) ||
           (signature->opaque && keeps_operations && gains_operations(best, next));
}

/* --- Testing candidates --- */

static void free_case(gpointer data)
{
    cg_test_case_t *test_case = data;
    g_free(test_case->module);
    g_free(test_case);
}

cg_reducer_t *cg_reducer_new(cg_executor_t *executor, const cg_finding_t *finding, double seconds)
{
    cg_reducer_t *reducer = g_new0(cg_reducer_t, 1);
    reducer->executor = executor;
    reducer->toolchain = cg_executor_toolchain(executor);
    reducer->finding = finding;
    reducer->original = cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    reducer->deadline = g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
    reducer->cases = g_ptr_array_new_with_free_func(free_case);
    reducer->answers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return reducer;
}

void cg_reducer_free(cg_reducer_t *reducer)
{
    cg_signature_free(reducer->original);
    cg_signature_free(reducer->expected);
    g_clear_error(&reducer->error);
    g_strfreev(reducer->needed_words);
    g_free(reducer->input);
    g_free(reducer->undefined_in_input);
    g_ptr_array_unref(reducer->cases);
    g_hash_table_unref(reducer->answers);
    g_free(reducer);
}

const cg_test_case_t *cg_reducer_best(const cg_reducer_t *reducer)
{
    return reducer->cases->pdata[reducer->cases->len - 1];
}

guint32 cg_reducer_scaled_ms(const cg_reducer_t *reducer, size_t ms)
{
    return (guint32)MIN(ms * reducer->toolchain->slowness, G_MAXINT32);
}

gboolean cg_reducer_is_over(cg_reducer_t *reducer)
{
    if (g_get_monotonic_time() < reducer->deadline)
        return reducer->error != NULL;
    reducer->unfinished = "its time ran out";
    return TRUE;
}

static gboolean suits_runner(const cg_reducer_t *reducer, const cg_config_t *command)
{
    return *reducer->toolchain->library && !cg_stage_reads_mir(command->stages) &&
           (cg_config_generates_code(command) || cg_config_has_pipeline(command));
}

static gboolean compile(cg_reducer_t *reducer, const cg_test_case_t *test_case, gboolean stock,
                        cg_job_t job, cg_result_t *result)
{
    cg_config_t config = test_case->command;
    /* A runner reads only the fields, so it ignores the flags that have none. */
    if (!stock && suits_runner(reducer, &config)) {
        config.origin = CG_ORIGIN_MATRIX;
        config.assembly = !g_strv_contains(config.stages->argv, "-filetype=obj");
        config.stages = cg_stage_bare(config.stages->tool);
    }
    g_autoptr(GBytes) module = g_bytes_new(test_case->module, strlen(test_case->module));
    job.config = &config;
    job.module = module;
    return !reducer->error && cg_executor_run(reducer->executor, &job, result, &reducer->error);
}

static gboolean reproduces(const cg_reducer_t *reducer, const cg_result_t *result)
{
    return result->signature && cg_signature_same_failure(reducer->original, result->signature);
}

/* Each candidate that still hangs uses up the whole limit, so the limit starts small. */
static cg_limits_t first_limits(const cg_reducer_t *reducer, const cg_test_case_t *test_case,
                                gboolean stock)
{
    cg_limits_t limits = reducer->finding->limits;
    size_t short_ms =
        HANG_MS + strlen(test_case->module) / HANG_BYTES_PER_MS + (stock ? TOOL_START_MS : 0);
    if (reducer->original->outcome == CG_TIMEOUT)
        limits.cpu_ms = MIN(limits.cpu_ms, cg_reducer_scaled_ms(reducer, short_ms));
    if (reducer->original->outcome == CG_MEMORY)
        limits.memory_mb = MIN(limits.memory_mb, EXHAUSTION_MB);
    return limits;
}

static gboolean raise_limits(cg_limits_t *limits, cg_limits_t full)
{
    gboolean can_rise = limits->cpu_ms < full.cpu_ms || limits->memory_mb < full.memory_mb;
    limits->cpu_ms = MIN((guint64)limits->cpu_ms * LIMIT_GROWTH, full.cpu_ms);
    limits->memory_mb = MIN((guint64)limits->memory_mb * LIMIT_GROWTH, full.memory_mb);
    return can_rise;
}

/* If TEST_CASE reproduces the finding, takes the signature and limits for later tests from it. */
static gboolean calibrate(cg_reducer_t *reducer, const cg_test_case_t *test_case, gboolean stock)
{
    cg_limits_t limits = first_limits(reducer, test_case, stock);
    g_auto(cg_result_t) result = {0};
    while (compile(reducer, test_case, stock, (cg_job_t){.limits = limits}, &result) &&
           !reproduces(reducer, &result)) {
        gboolean met_limit = cg_outcome_is_limit(result.outcome);
        if (!met_limit || !raise_limits(&limits, reducer->finding->limits))
            return FALSE;
    }
    if (reducer->error)
        return FALSE;
    if (result.outcome != CG_TIMEOUT)
        limits.cpu_ms = MIN(limits.cpu_ms, cg_reducer_scaled_ms(reducer, CANDIDATE_MS) +
                                               result.cpu_us / 1000 * CANDIDATE_FACTOR);
    reducer->uses_stock = stock;
    reducer->limits = limits;
    cg_signature_free(reducer->expected);
    reducer->expected = g_steal_pointer(&result.signature);
    g_hash_table_remove_all(reducer->answers);
    return TRUE;
}

/* Makes TEST_CASE the best. Earlier test cases are kept to go back to, one for each 10% of
 * shrinkage. */
static void adopt(cg_reducer_t *reducer, const cg_test_case_t *test_case)
{
    GPtrArray *cases = reducer->cases;
    cg_test_case_t *copy = g_new(cg_test_case_t, 1);
    *copy = (cg_test_case_t){g_strdup(test_case->module), test_case->command};
    if (cases->len >= 2) {
        const cg_test_case_t *best = cg_reducer_best(reducer);
        const cg_test_case_t *before = cases->pdata[cases->len - 2];
        if (best->command.stages == test_case->command.stages &&
            strlen(best->module) * 10 > strlen(before->module) * 9)
            g_ptr_array_set_size(cases, (gint)cases->len - 1);
    }
    g_ptr_array_add(cases, copy);
}

/* Borrows MODULE. The triple is the command's, else the module's, else the host's. */
static cg_test_case_t case_of(const cg_reducer_t *reducer, const char *module,
                              const cg_config_t *command)
{
    cg_test_case_t test_case = {(char *)module, cg_command_of(command->stages->argv, command)};
    if (!*test_case.command.triple) {
        g_autofree char *own = cg_first_value(cg_span_of(module), "triple");
        test_case.command.triple = g_intern_string(own ? own : reducer->toolchain->host_triple);
    }
    return test_case;
}

gboolean cg_reducer_begin(cg_reducer_t *reducer, const char *module, const cg_config_t *command)
{
    cg_test_case_t test_case = case_of(reducer, module, command);
    if (!(suits_runner(reducer, command) && calibrate(reducer, &test_case, FALSE)) &&
        !calibrate(reducer, &test_case, TRUE))
        return FALSE;
    adopt(reducer, &test_case);
    return TRUE;
}

gboolean cg_reducer_turn_to_broken_ir(cg_reducer_t *reducer, const cg_config_t *command)
{
    g_autofree char *module = g_strdup(cg_reducer_best(reducer)->module);
    cg_test_case_t test_case = case_of(reducer, module, command);
    g_auto(cg_result_t) result = {0};
    if (reducer->condition.holds ||
        !compile(reducer, &test_case, TRUE, (cg_job_t){.limits = reducer->limits}, &result) ||
        result.outcome != CG_VERIFIER)
        return FALSE;
    cg_signature_t *before = reducer->original;
    reducer->original = result.signature;
    if (!cg_reducer_begin(reducer, module, command)) {
        reducer->original = before;
        return FALSE;
    }
    result.signature = before;
    g_ptr_array_remove_range(reducer->cases, 0, reducer->cases->len - 1);
    return TRUE;
}

/* Cached. If the crash text cannot tell causes apart, the crash site must stay the same too. */
static gboolean fails_as_expected(cg_reducer_t *reducer, const cg_test_case_t *test_case)
{
    cg_hash_t hash = cg_hash(test_case->module, strlen(test_case->module));
    g_autofree char *hex = cg_hash_hex(&hash);
    g_autofree char *key = g_strdup_printf("%s %p", hex, (const void *)test_case->command.stages);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(reducer->answers, key, NULL, &known))
        return known != NULL;
    const cg_signature_t *expected = reducer->expected;
    g_auto(cg_result_t) result = {0};
    gboolean fails =
        compile(reducer, test_case, reducer->uses_stock, (cg_job_t){.limits = reducer->limits},
                &result) &&
        result.signature && g_str_equal(result.signature->id, expected->id) &&
        result.signature->verdict == expected->verdict &&
        (!expected->opaque || g_str_equal(result.signature->code_offset, expected->code_offset)) &&
        (!reducer->condition.holds ||
         reducer->condition.holds(test_case->module, &test_case->command, reducer->condition.data));
    g_hash_table_insert(reducer->answers, g_steal_pointer(&key), GINT_TO_POINTER(fails));
    return fails;
}

static gboolean compiles(cg_reducer_t *reducer, const char *module, const cg_config_t *command)
{
    cg_test_case_t test_case = case_of(reducer, module, command);
    g_auto(cg_result_t) result = {0};
    return compile(reducer, &test_case, reducer->uses_stock, (cg_job_t){.limits = reducer->limits},
                   &result) &&
           result.outcome == CG_OK;
}

/* Whether a function can return a value of TYPE on the subtarget of TEST_CASE. */
static gboolean supports_type(cg_reducer_t *reducer, const cg_test_case_t *test_case,
                              const char *type)
{
    static cg_pattern_t subtarget =
        CG_PATTERN("(?m)^define .*?((?: \"(?:target|tune)-\\w+\"=\"[^\"]*\")+)");
    g_autofree char *code = cg_tidy_code_with_attributes(test_case->module);
    g_autofree char *attributes = cg_pattern_find(&subtarget, code);
    g_autofree char *module = g_strdup_printf(
        "target triple = \"%s\"\ndefine %s @f(%s %%a, %s %%b)%s {\n  ret %s %%b\n}\n",
        test_case->command.triple, type, type, type, attributes ? attributes : "", type);
    return compiles(reducer, module, &test_case->command);
}

/* LLVM makes no promise for a scalable vector that the subtarget lacks. */
static gboolean loses_vector_type(cg_reducer_t *reducer, const cg_test_case_t *next)
{
    static cg_pattern_t scalable = CG_PATTERN("(<vscale x \\d+ x \\w+>)");
    g_autoptr(GPtrArray) types = cg_pattern_intern_all(&scalable, next->module);
    /* Its own types may all be ones that no subtarget has. */
    if (types->len)
        g_ptr_array_add(types, (char *)g_intern_static_string("<vscale x 4 x i32>"));
    for (guint i = 0, first = 0; i < types->len; i++) {
        if (g_ptr_array_find(types, types->pdata[i], &first) && first == i &&
            !supports_type(reducer, next, types->pdata[i]) &&
            supports_type(reducer, cg_reducer_best(reducer), types->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

/* Code for an extension may fail alike merely because that is off. If it does so on the bare
 * triple, no test can tell whether a subtarget still has what the code needs. */
static gboolean may_lack_extension(cg_reducer_t *reducer, const cg_test_case_t *next)
{
    if (!cg_config_generates_code(&next->command) || !uses_extensions(next))
        return FALSE;
    g_autofree char *module = cg_tidy_subtarget(next->module);
    cg_config_t command = cg_command_for_subtarget(&next->command, "", "");
    cg_test_case_t bare = case_of(reducer, module, &command);
    return fails_as_expected(reducer, &bare);
}

gboolean cg_reducer_passes(cg_reducer_t *reducer, const cg_config_t *command)
{
    return compiles(reducer, cg_reducer_best(reducer)->module, command);
}

gboolean cg_reducer_needs_subtarget(cg_reducer_t *reducer)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    cg_config_t command = cg_command_for_subtarget(&best->command, "", "");
    cg_test_case_t bare = case_of(reducer, best->module, &command);
    return loses_features(reducer->expected, best, &bare) || may_lack_extension(reducer, &bare);
}

gboolean cg_reducer_run_passes(cg_reducer_t *reducer, const char *module, const char *passes,
                               gboolean wants_output, cg_result_t *result)
{
    cg_config_t config = cg_config_blank();
    config.triple = cg_reducer_best(reducer)->command.triple;
    cg_config_set_passes(&config, passes);
    g_autoptr(GBytes) bytes = g_bytes_new(module, strlen(module));
    cg_job_t job = {&config, bytes, .limits = reducer->finding->limits,
                    .wants_output = wants_output};
    return !reducer->error && cg_toolchain_has_tool(reducer->toolchain, "opt") &&
           cg_executor_run(reducer->executor, &job, result, &reducer->error);
}

/* A line for each case of undefined behaviour in MODULE, which says what kind it is. */
static char *undefined_behaviour(cg_reducer_t *reducer, const char *module)
{
    static cg_pattern_t complaint = CG_PATTERN("(?m)^(Undefined (?:behavior|result): .*)");
    g_auto(cg_result_t) result = {0};
    g_autoptr(GPtrArray) kinds = cg_pattern_intern_all(
        &complaint,
        cg_reducer_run_passes(reducer, module, "lint", FALSE, &result) ? result.text : "");
    cg_add_undefined_behaviour(module, kinds);
    g_ptr_array_add(kinds, NULL);
    return g_strjoinv("\n", (char **)kinds->pdata);
}

gboolean cg_reducer_adds_undefined(cg_reducer_t *reducer, const char *module)
{
    g_autofree char *found = undefined_behaviour(reducer, module);
    if (*found && !reducer->undefined_in_input)
        reducer->undefined_in_input = undefined_behaviour(reducer, reducer->input);
    g_auto(GStrv) kinds = g_strsplit(found, "\n", -1);
    char **kind = kinds;
    while (*kind && strstr(reducer->undefined_in_input, *kind))
        kind++;
    return *kind != NULL;
}

gboolean cg_reducer_try(cg_reducer_t *reducer, const char *module, const cg_config_t *command)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    cg_test_case_t test_case =
        case_of(reducer, module ? module : best->module, command ? command : &best->command);
    if (cg_reducer_is_over(reducer))
        return FALSE;
    if (test_case.command.stages == best->command.stages &&
        g_str_equal(test_case.module, best->module))
        return TRUE;
    if (cg_may_change_bug(reducer->expected, best, &test_case) ||
        !fails_as_expected(reducer, &test_case))
        return FALSE;
    if (cg_config_generates_code(&test_case.command) && changes_subtarget(best, &test_case) &&
        (may_lack_extension(reducer, &test_case) || loses_vector_type(reducer, &test_case)))
        return FALSE;
    if (reducer->refuses_undefined && !g_str_equal(test_case.module, best->module) &&
        cg_reducer_adds_undefined(reducer, test_case.module))
        return FALSE;
    adopt(reducer, &test_case);
    return TRUE;
}

typedef gboolean (*case_test_t)(cg_reducer_t *reducer, const cg_test_case_t *test_case,
                                gpointer data);

/* Bisects for the latest test case that TEST accepts, and drops those after it. No later call of
 * TEST has succeeded, so what TEST stored belongs to that test case. */
static gboolean go_back(cg_reducer_t *reducer, case_test_t test, gpointer data)
{
    guint rejected = reducer->cases->len - 1;
    if (test(reducer, cg_reducer_best(reducer), data))
        return TRUE;
    if (!rejected || !test(reducer, reducer->cases->pdata[0], data))
        return FALSE;
    guint accepted = 0;
    while (rejected - accepted > 1) {
        guint middle = (accepted + rejected) / 2;
        *(test(reducer, reducer->cases->pdata[middle], data) ? &accepted : &rejected) = middle;
    }
    g_ptr_array_set_size(reducer->cases, (gint)accepted + 1);
    return TRUE;
}

static gboolean calibrate_stock(cg_reducer_t *reducer, const cg_test_case_t *test_case,
                                G_GNUC_UNUSED gpointer data)
{
    return calibrate(reducer, test_case, TRUE);
}

gboolean cg_reducer_use_stock(cg_reducer_t *reducer)
{
    return reducer->uses_stock || go_back(reducer, calibrate_stock, NULL);
}

/* A hang is confirmed by hundreds of times what a module of its size needs, which for a reduced
 * one is far less than the sweep's limit. */
static cg_limits_t confirming_limits(const cg_reducer_t *reducer, const cg_test_case_t *test_case)
{
    cg_limits_t limits = reducer->finding->limits;
    if (reducer->original->outcome != CG_TIMEOUT)
        return limits;
    g_autoptr(GBytes) module = g_bytes_new_static(test_case->module, strlen(test_case->module));
    g_autoptr(cg_ir_t) ir = cg_ir_new(module, "");
    double size_ms = MIN(cg_ir_expanded_size(ir, "") / STUCK_BYTES_PER_MS, limits.cpu_ms);
    guint64 stuck_ms = MAX(cg_reducer_scaled_ms(reducer, STUCK_MS + (size_t)size_ms),
                           (guint64)reducer->limits.cpu_ms * LIMIT_GROWTH);
    limits.cpu_ms = MIN(limits.cpu_ms, stuck_ms);
    return limits;
}

/* A bad memory access may fault only sometimes, so a signal must repeat in every run. */
static gboolean fails_reliably(cg_reducer_t *reducer, const cg_test_case_t *test_case,
                               gpointer text)
{
    g_auto(cg_result_t) result = {0};
    guint runs = reducer->original->outcome == CG_SIGNAL ? CRASH_REPEATS : 1;
    cg_job_t job = {.limits = confirming_limits(reducer, test_case)};
    for (guint run = 0; run < runs; run++) {
        if (!compile(reducer, test_case, TRUE, job, &result) || !reproduces(reducer, &result))
            return FALSE;
    }
    g_string_assign(text, result.text);
    return TRUE;
}

char *cg_reducer_confirm_best(cg_reducer_t *reducer)
{
    GString *text = g_string_new(NULL);
    gboolean is_confirmed = fails_reliably(reducer, cg_reducer_best(reducer), text);
    return g_string_free(text, !is_confirmed);
}

char *cg_reducer_confirm(cg_reducer_t *reducer)
{
    GString *text = g_string_new(NULL);
    gboolean is_confirmed = go_back(reducer, fails_reliably, text);
    return g_string_free(text, !is_confirmed);
}

/* --- Running the toolchain's programs --- */

gboolean cg_reducer_launch(cg_reducer_t *reducer, cg_spawn_t spawn, const cg_access_t *access,
                           cg_child_t *child)
{
    return !reducer->error &&
           cg_launch(reducer->toolchain, reducer->finding->limits.memory_mb * MEMORY_FACTOR, spawn,
                     access, child, &reducer->error);
}

char *cg_reducer_output(cg_reducer_t *reducer, const char *const *words, GBytes *input)
{
    if (!cg_command_fits(words) ||
        (input && cg_containment_distrusts_tools() && cg_may_name_files(input)))
        return NULL;
    g_auto(cg_descriptor_t) from = reducer->error ? -1 : cg_memory_file(input, &reducer->error);
    g_auto(cg_descriptor_t) to = reducer->error ? -1 : cg_memory_file(NULL, &reducer->error);
    g_auto(cg_child_t) child = {0};
    const char *flag = cg_pointer_flag(reducer->toolchain->major, input);
    g_autofree const char **command =
        cg_words_concat(words, CG_WORDS(g_strv_contains(words, CG_OPAQUE_POINTERS) ? NULL : flag));
    cg_spawn_t spawn = cg_spawn(command, from, to);
    cg_spawn_add_variable(&spawn, "LLVM_DISABLE_SYMBOLIZATION=1");
    if (!cg_reducer_launch(reducer, spawn, NULL, &child))
        return NULL;
    cg_child_wait(&child, -1,
                  MAX(reducer->finding->limits.cpu_ms, cg_reducer_scaled_ms(reducer, TIME_MS_MIN)));
    cg_child_end(&child);
    g_autoptr(GBytes) output = child.status == 0 ? cg_memory_file_read(to, &reducer->error) : NULL;
    return output ? cg_bytes_to_string(output) : NULL;
}
