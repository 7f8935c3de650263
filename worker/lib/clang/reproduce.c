/* reproduce.c - turns a source and its clang command into a module that fails under opt and llc as
 * the source does under clang. */
#include "worker/lib/clang/clang.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"

/* The search for an opt or llc command that fails as clang does. */
typedef struct {
    cg_executor_t *executor;
    cg_limits_t limits;
    const cg_unit_t *unit;
    cg_clang_t clang;
    cg_clang_flags_t *flags;
    cg_result_t original;    /* of the command as it was written */
    cg_result_t unoptimized; /* the front end's IR */
    GBytes *best;
    enum {
        PASSES,
        FAILS,
        FAILS_ALIKE
    } match; /* of BEST */
} search_t;

static void clear_search(search_t *search)
{
    g_clear_pointer(&search->flags, cg_clang_flags_free);
    cg_result_clear(&search->original);
    cg_result_clear(&search->unoptimized);
    g_bytes_unref(search->best);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search_t, clear_search)

static gboolean run_clang(search_t *search, const char *const *action, cg_result_t *result,
                          GError **error)
{
    g_autofree const char **more = cg_words_concat(action, CG_WORDS("-w", "-o", "-", "-"));
    return cg_clang_run(&search->clang, search->flags, more, search->unit->source, result, error);
}

static GBytes *with_heading(const char *comments, GBytes *ir)
{
    GString *module = g_string_new(comments);
    g_string_append_len(module, g_bytes_get_data(ir, NULL), (gssize)g_bytes_get_size(ir));
    return g_string_free_to_bytes(module);
}

/* IR under a RUN line of OPT, of LLC or of both. */
static GBytes *with_command(const search_t *search, GBytes *ir, const char *opt, const char *llc)
{
    g_autoptr(GString) head =
        g_string_new(search->unit->is_reproducer ? CG_REPRODUCER_MARK "\n" : "");
    g_autofree char *dropped = cg_text_line(search->flags->dropped->str);
    if (*dropped)
        g_string_append_printf(head, "; Flags that clang refused:%s\n", dropped);
    g_autofree char *command =
        g_strconcat(opt ? opt : llc, " %s", opt && llc ? " | " : NULL, llc, NULL);
    g_autofree char *line = cg_text_line(command);
    g_string_append_printf(head, "; RUN: %s\n", line);
    return with_heading(head->str, ir);
}

/* Keeps the first of the candidates that come closest to clang's failure. */
static gboolean try_command(search_t *search, GBytes *ir, const char *opt, const char *llc,
                            GError **error)
{
    if (!ir || search->match == FAILS_ALIKE)
        return TRUE;
    g_autoptr(GBytes) module = with_command(search, ir, opt, llc);
    guint unusable = 0;
    g_autoptr(GArray) commands = cg_run_lines(module, &unusable);
    g_auto(cg_result_t) result = {0};
    cg_job_t job = {(cg_config_t *)commands->data, module, search->limits, .stock = TRUE};
    if (commands->len && !cg_executor_run(search->executor, &job, &result, error))
        return FALSE;
    guint match = result.signature ? FAILS : PASSES;
    if (result.signature && cg_signature_same_failure(search->original.signature, result.signature))
        match = FAILS_ALIKE;
    if (!search->best || match > search->match) {
        g_bytes_unref(search->best);
        search->best = g_steal_pointer(&module);
        search->match = match;
    }
    return TRUE;
}

/* Some bugs depend on the order of a value's uses, which printed IR keeps only if asked to. */
static gboolean try_code_generator(search_t *search, GBytes *optimized, GError **error)
{
    g_autofree char *llc = cg_llc_command_for(search->flags);
    g_auto(cg_result_t) ordered = {0};
    return try_command(search, optimized, NULL, llc, error) &&
           (search->match == FAILS_ALIKE ||
            (run_clang(search, CG_WORDS("-emit-llvm", "-emit-llvm-uselists"), &ordered, error) &&
             try_command(search, ordered.module, NULL, llc, error)));
}

/* clang's own pipeline has the passes of sanitizers and the like, and is tuned by its flags. */
static gboolean try_optimizer(search_t *search, GError **error)
{
    g_autofree char *standard = cg_opt_command_for(search->flags, NULL);
    if (!try_command(search, search->unoptimized.module, standard, NULL, error))
        return FALSE;
    if (search->match == FAILS_ALIKE)
        return TRUE;
    g_auto(cg_result_t) printed = {0};
    if (!run_clang(search, CG_WORDS("-emit-llvm-only", "-mllvm", "-print-pipeline-passes"),
                   &printed, error))
        return FALSE;
    if (!printed.module)
        return TRUE;
    g_autofree char *pipeline = g_strchomp(cg_bytes_to_string(printed.module));
    g_autofree char *own = cg_opt_command_for(search->flags, pipeline);
    return try_command(search, search->unoptimized.module, own, NULL, error);
}

/* A release of clang verifies no IR, so a later pass may only have met what an earlier one broke.
 * Sets *COMPLAINT if IR does not verify. */
static gboolean verify(const search_t *search, GBytes *ir, char **complaint, GError **error)
{
    g_auto(cg_result_t) result = {0};
    if (ir && !cg_executor_print(search->executor, ir, search->limits, &result, error))
        return FALSE;
    if (result.reason == CG_REASON_BROKEN)
        *complaint = g_strndup(result.text, strcspn(result.text, "\n"));
    return TRUE;
}

static gboolean follow_failure(search_t *search, cg_compiled_t *compiled, GError **error)
{
    g_auto(cg_result_t) optimized = {0};
    g_autofree char *broken_early = NULL;
    g_autofree char *broken_late = NULL;
    if (!verify(search, search->unoptimized.module, &broken_early, error))
        return FALSE;
    if (broken_early) {
        cg_compiled_refuse(compiled, CG_REASON_FRONT_END_CRASH,
                           "clang's front end makes IR that does not verify: %s", broken_early);
        return TRUE;
    }
    if ((search->flags->product != CG_MAKES_IR &&
         !run_clang(search, CG_WORDS("-emit-llvm"), &optimized, error)) ||
        !verify(search, optimized.module, &broken_late, error))
        return FALSE;
    gboolean blames_llc = optimized.module && !broken_late;
    if (blames_llc ? !try_code_generator(search, optimized.module, error)
                   : !try_optimizer(search, error))
        return FALSE;
    if (search->match != FAILS_ALIKE)
        cg_note("%s: %s fails with \"%s\", but %s of LLVM %s %s", search->unit->name,
                search->clang.program, search->original.signature->title,
                blames_llc ? "llc" : "opt", cg_toolchain_label(search->clang.toolchain),
                search->match == FAILS ? "fails in another way" : "does not");
    compiled->module = g_steal_pointer(&search->best);
    return TRUE;
}

/* Where the failure is unknown, the module goes all the way. */
static GBytes *whole_pipeline(const search_t *search, GBytes *ir)
{
    g_autofree char *opt = cg_opt_command_for(search->flags, NULL);
    g_autofree char *llc = cg_llc_command_for(search->flags);
    return with_command(search, ir, opt, search->flags->product == CG_MAKES_IR ? NULL : llc);
}

static gboolean compile_source(search_t *search, cg_compiled_t *compiled, GError **error)
{
    static const char *const actions[] = {[CG_MAKES_OBJECT] = "-emit-obj",
                                          [CG_MAKES_ASSEMBLY] = "-S",
                                          [CG_MAKES_IR] = "-emit-llvm",
                                          [CG_MAKES_NO_CODE] = "-fsyntax-only"};
    if (!run_clang(search, CG_WORDS("-emit-llvm", "-disable-llvm-passes"), &search->unoptimized,
                   error))
        return FALSE;
    if (!search->unoptimized.module) {
        cg_clang_explain(&search->unoptimized, compiled);
        return TRUE;
    }
    if (search->flags->product == CG_MAKES_NO_CODE && search->unit->is_reproducer) {
        cg_compiled_refuse(compiled, CG_REASON_FRONT_END_CRASH,
                           "the crash is in clang's front end: the command makes no code");
        return TRUE;
    }
    /* What follows the front end has the time of a job, since it may hang. */
    search->clang.limits.cpu_ms = search->limits.cpu_ms + search->unoptimized.cpu_us / 1000 * 2;
    if (!run_clang(search, CG_WORDS(actions[search->flags->product]), &search->original, error))
        return FALSE;
    if (search->original.signature)
        return follow_failure(search, compiled, error);
    if (search->unit->run_lines && search->flags->product == CG_MAKES_IR) {
        compiled->module = with_heading(search->unit->run_lines, search->original.module);
        return TRUE;
    }
    if (search->unit->is_reproducer)
        cg_note("%s: %s does not fail on it; its IR is taken with clang's opt and llc stages",
                search->unit->name, search->clang.program);
    compiled->module = whole_pipeline(search, search->unoptimized.module);
    return TRUE;
}

static gboolean is_ir(const cg_unit_t *unit)
{
    return g_strcmp0(unit->language, "ir") == 0;
}

/* A report rarely says whether its IR is from before or after the optimizer, so both are tried. */
static GBytes *command_for_ir(const search_t *search)
{
    GBytes *ir = search->unit->source;
    const char *level = cg_clang_flag(search->flags, "-O");
    g_autoptr(GBytes) optimized = whole_pipeline(search, ir);
    g_autofree char *llc = cg_llc_command_for(search->flags);
    return with_command(search, level && *level != '0' ? optimized : ir, NULL, llc);
}

static gboolean ask_driver(search_t *search, cg_compiled_t *why_not, GError **error)
{
    const cg_unit_t *unit = search->unit;
    g_autofree char *own =
        is_ir(unit) ? cg_first_value(cg_span_of_bytes(unit->source), "triple") : NULL;
    const char *triple = own ? own : unit->triple;
    if (triple && !search->flags->is_cc1 && !cg_clang_has_flag(search->flags, "--target=* -target"))
        g_ptr_array_add(search->flags->words, g_strconcat("--target=", triple, NULL));
    if (unit->language && !cg_clang_has_flag(search->flags, "-x*")) {
        g_ptr_array_add(search->flags->words, g_strdup("-x"));
        g_ptr_array_add(search->flags->words, g_strdup(unit->language));
    }
    return search->flags->is_cc1 ||
           cg_clang_ask_driver(&search->clang, &search->flags, CG_WORDS("-"), why_not, error);
}

gboolean cg_clang_reproduce(cg_executor_t *executor, cg_limits_t limits, const cg_unit_t *unit,
                            cg_compiled_t *compiled, GError **error)
{
    g_auto(search_t) search = {
        executor, limits, unit,
        cg_clang_find(cg_executor_toolchain(executor), unit->clang_major, limits, compiled),
        .flags = cg_clang_flags_new(unit->command)};
    if (!compiled->reason && !ask_driver(&search, compiled, error))
        return FALSE;
    if (compiled->reason)
        return TRUE;
    if (!is_ir(unit))
        return compile_source(&search, compiled, error);
    compiled->module = command_for_ir(&search);
    return TRUE;
}
