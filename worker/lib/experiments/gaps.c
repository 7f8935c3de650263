/* gaps.c - tests that show a failure to be a gap: a feature is off, or an IR pass should have
 * lowered what fails. Examining and diagnosing both run them. */
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/experiments/examination.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/portability.h"
#include "worker/lib/ir/tidy.h"

/* --- Plain uses of what a subtarget may lack: if they compile, no feature is off --- */

/* Takes a call up to and including its type. */
static cg_span_t lex_result_type(cg_span_t *call)
{
    if (cg_lex_peek(*call).kind == '%')
        cg_lex_to(call, '=');
    while (call->start < call->end && !cg_token_starts_type(cg_lex_peek(*call))) {
        cg_lex(call);
        if (cg_span_starts(*call, "("))
            cg_lex_group(call);
    }
    return cg_lex_type(call);
}

/* Appends a function that only makes the call in LINE, with parameters for its variables. */
static void append_call(GString *probe, cg_span_t line, const char *attributes)
{
    g_autofree char *result = cg_span_dup(lex_result_type(&line));
    g_autofree char *callee = cg_span_dup(cg_lex_to(&line, '@').text);
    g_autoptr(GString) parameters = g_string_new("");
    g_autoptr(GString) arguments = g_string_new("");
    cg_token_t token = cg_lex(&line);
    while (token.kind && token.kind != ')') {
        const char *start = line.start;
        cg_span_t type =
            cg_lex_peek(line).kind == ')' ? (cg_span_t){start, start} : cg_lex_type(&line);
        cg_token_t value;
        do {
            while (cg_lex_group(&line))
                token.kind = 0;
            value = token;
            token = cg_lex(&line);
        } while (token.kind && token.kind != ',' && token.kind != ')');
        const char *end = value.kind == '%' ? value.text.start : token.text.start;
        g_string_append_len(arguments, start, token.kind ? end - start : 0);
        if (value.kind == '%') {
            g_string_append_printf(arguments, "%%p%zu", parameters->len);
            g_string_append_printf(parameters, "%s%.*s %%p%zu", parameters->len ? ", " : "",
                                   CG_SPAN_ARGUMENTS(type), parameters->len);
        }
        g_string_append_c(arguments, token.kind == ',' ? ',' : ' ');
    }
    gboolean is_void = g_str_equal(result, "void");
    g_string_append_printf(
        probe, "define %s @probe%zu(%s) %s {\n  %scall %s %s(%s)\n  ret %s%s\n}\n", result,
        probe->len, parameters->str, attributes, is_void ? "" : "%r = ", result, callee,
        arguments->str, result, is_void ? "" : " %r");
}

static void append_arithmetic(GString *probe, const char *type, const char *attributes)
{
    if (!strstr(type, "ptr"))
        g_string_append_printf(
            probe,
            "define %s @probe%zu(%s %%a, %s %%b) %s {\n  %%r = %s %s %%a, %%b\n  ret %s %%r\n}\n",
            type, probe->len, type, type, attributes, strstr(type, " x i") ? "xor" : "fadd", type,
            type);
}

static gboolean calls_extension(cg_span_t line, const char *triple)
{
    static cg_pattern_t call = CG_PATTERN("^ .*\\bcall .*?(@llvm\\.[\\w.]+)\\(");
    g_autoptr(GMatchInfo) match = cg_pattern_match_span(&call, line);
    return match && cg_uses_extensions(cg_match_span(match, 1, line.start), triple);
}

/* The module with plain uses in place of its functions; NULL if it has nothing to use. */
static GBytes *plain_uses(const struct examination *exam, gboolean *has_calls)
{
    static cg_pattern_t scalable = CG_PATTERN("(<vscale x \\d+ x \\w+>)");
    static cg_rewrite_t functions = {CG_PATTERN("(?m)^define .*\\n(?:[^}].*\\n|\\n)*+}\\n"), ""};
    static cg_rewrite_t to_attributes = {
        CG_PATTERN("(?s)( #\\d+| \"target-\\w+\"=\"[^\"]*\")(*SKIP)(*FAIL)|."), ""};
    g_autofree char *whole = cg_span_dup(cg_ir_code(exam->ir, ""));
    g_autofree char *rest = cg_rewrite(&functions, 1, whole);
    g_autoptr(GString) probe = g_string_new(rest);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_autofree char *attributes = NULL;
    for (cg_span_t code = cg_ir_code(exam->ir, exam->signature->function); cg_span_length(code);) {
        cg_span_t line = cg_lex_line(&code);
        g_autofree char *text = cg_span_dup(line);
        if (cg_span_starts(line, "define ")) {
            g_free(attributes);
            attributes = cg_rewrite(&to_attributes, 1, text);
        } else if (!attributes || *text != ' ') {
            continue;
        }
        if (calls_extension(line, exam->finding->config.triple)) {
            append_call(probe, line, attributes);
            *has_calls = TRUE;
        }
        g_autoptr(GPtrArray) used = cg_pattern_intern_all(&scalable, text);
        CG_EACH_POINTER (char, type, used) {
            if (g_hash_table_add(types, type))
                append_arithmetic(probe, type, attributes);
        }
    }
    char *text = probe->len > strlen(rest) ? cg_tidy_unused(probe->str) : NULL;
    return text ? g_bytes_new_take(text, strlen(text)) : NULL;
}

static gboolean compiles_on(struct examination *exam, const cg_config_t *config, GBytes *module)
{
    g_auto(cg_result_t) result = {0};
    return compile(exam, (cg_job_t){.config = config, .module = module, .is_one_off = TRUE},
                   &result) &&
           result.outcome == CG_OK;
}

gboolean cg_has_features(struct examination *exam)
{
    g_autoptr(GBytes) probe = exam->ir ? plain_uses(exam, &(gboolean){FALSE}) : NULL;
    return probe && compiles_on(exam, NULL, probe);
}

/* --- Whether a target's own intrinsic or type fails only because a feature is off --- */

static void set_flag(cg_config_t *config, const char *name, const char *value)
{
    g_autofree char *flag = g_strdup_printf("-%s=%s", name, value);
    cg_config_replace_flags(config, name, flag);
}

static cg_config_t on_subtarget(const struct examination *exam, cg_target_t target)
{
    cg_config_t config = cg_config_for(exam->finding->config, &target);
    set_flag(&config, "march", "");
    set_flag(&config, "mtriple", config.triple);
    set_flag(&config, "mcpu", config.cpu);
    set_flag(&config, "mattr", config.features);
    return config;
}

/* Decides the verdict if the reproducer compiles for this subtarget. */
static gboolean try_subtarget(struct examination *exam, cg_target_t target)
{
    cg_config_t config = on_subtarget(exam, target);
    return compiles_on(exam, &config, NULL) &&
           decide(exam, CG_VERDICT_GAP,
                  g_strdup_printf("needs a feature that is off: it is gone on %s",
                                  cg_config_target(&config)));
}

static gboolean try_cpus(struct examination *exam, const GPtrArray *cpus, cg_target_t target)
{
    for (guint i = 0; i < cpus->len; i++) {
        target.cpu = cpus->pdata[i];
        if (try_subtarget(exam, target))
            return TRUE;
    }
    return FALSE;
}

/* Tries BASE with each further one of FEATURES. */
static gboolean try_features(struct examination *exam, const GPtrArray *features, cg_target_t base)
{
    for (guint i = 0; i < features->len; i++) {
        g_autofree char *more =
            g_strconcat(base.features, *base.features ? ",+" : "+", features->pdata[i], NULL);
        cg_target_t target = base;
        target.features = g_intern_string(more);
        if (try_subtarget(exam, target))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_row_for(const struct examination *exam, const cg_target_t *row)
{
    guint major = cg_executor_toolchain(exam->executor)->major;
    return cg_target_suits(row, major) &&
           g_str_equal(row->backend, cg_backend_of(exam->finding->config.triple));
}

/* Tries ROW on each architecture of its backend, and there with each further one of FEATURES,
 * unless that is NULL. */
static gboolean try_architectures(struct examination *exam, cg_target_t row,
                                  const GPtrArray *features)
{
    g_autoptr(GPtrArray) triples =
        cg_sibling_triples(row.triple, cg_executor_toolchain(exam->executor)->architectures);
    for (guint i = 0; i < triples->len; i++) {
        row.triple = triples->pdata[i];
        if (try_subtarget(exam, row) || (features && try_features(exam, features, row)))
            return TRUE;
    }
    return FALSE;
}

/* Some backends' default CPU lacks even ordinary loads, and a module as it stands may name none. */
static gboolean lacks_only_a_cpu(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (*own->cpu || exam->signature->outcome != CG_FATAL ||
        !(cg_backend(own->triple)->traits & CG_NEEDS_CPU))
        return FALSE;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (row->role == CG_ROLE_DEFAULT && is_row_for(exam, row))
            return try_subtarget(exam,
                                 (cg_target_t){.triple = own->triple, row->cpu, own->features});
    }
    return FALSE;
}

#define TAIL_CALL(callee)                                                                          \
    "declare void @callee(ptr)\n"                                                                  \
    "define void @probe(ptr %p) {\n  musttail call void " callee "(ptr %p)\n  ret void\n}\n"

/* A refusal is deliberate if the subtarget refuses even the plainest case. */
static gboolean lacks_it_altogether(struct examination *exam)
{
    static cg_pattern_t plain_access =
        CG_PATTERN("(?i)^Cannot select (?:load|store|atomic)(?!.*address space)");
    static cg_pattern_t indirect = CG_PATTERN("musttail call [^@\\n]*? %[-\\w.]+\\(");
    static const char access[] =
        "define void @probe(ptr %p) {\n  store i32 0, ptr %p\n  ret void\n}\n";
    gboolean is_call = exam->signature->claim == CG_CLAIM_TAIL_CALL;
    if (!is_call && !cg_pattern_matches(&plain_access, exam->signature->normalised))
        return FALSE;
    g_autoptr(GMatchInfo) is_indirect =
        cg_pattern_match_span(&indirect, cg_ir_code(exam->ir, exam->signature->function));
    const char *text = !is_call ? access : is_indirect ? TAIL_CALL("%p") : TAIL_CALL("@callee");
    g_autoptr(GBytes) probe = g_bytes_new_static(text, strlen(text));
    g_auto(cg_result_t) result = {0};
    return compile(exam, (cg_job_t){.module = probe}, &result) && result.signature &&
           result.signature->verdict != CG_VERDICT_INVALID &&
           decide(exam, CG_VERDICT_GAP,
                  g_strdup(
                      is_call
                          ? "this subtarget guarantees not even the simplest tail call of this kind"
                          : "this subtarget has no flat addressing: a plain store fails"));
}

/* Scalable vectors are portable, so another width or a poorer CPU excuses nothing. A feature must
 * turn on both their types, in PROBE, and the reproducer. */
static gboolean lacks_vector_types(struct examination *exam, GBytes *probe)
{
    const cg_config_t *own = &exam->finding->config;
    if (!(cg_backend(own->triple)->traits & CG_SCALABLE_VECTORS))
        return decide(exam, CG_VERDICT_GAP, g_strdup("the backend has no scalable vectors"));
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (!is_row_for(exam, row) || (!*row->cpu && !*row->features))
            continue;
        const char *kept = g_str_has_prefix(row->features, own->features) ? "" : own->features;
        g_autofree char *more =
            g_strconcat(kept, *kept && *row->features ? "," : "", row->features, NULL);
        cg_target_t richer = {
            .triple = own->triple, *row->cpu ? row->cpu : own->cpu, g_intern_string(more)};
        cg_config_t config = on_subtarget(exam, richer);
        if (compiles_on(exam, &config, probe) && try_subtarget(exam, richer))
            return TRUE;
    }
    return FALSE;
}

/* A backend may make its own intrinsics for an attribute, such as sanitize_memtag. For portable IR
 * it must make only those that the subtarget has. */
static gboolean asks_for_extension(const struct examination *exam)
{
    cg_span_t module = cg_ir_code(exam->ir, "");
    for (cg_token_t token;
         exam->signature->claim == CG_CLAIM_INTRINSIC && (token = cg_lex(&module)).kind;) {
        if (cg_is_platform_attribute(cg_span_bare(token.text)))
            return TRUE;
    }
    return cg_uses_extensions(cg_ir_code(exam->ir, exam->signature->function),
                              exam->finding->config.triple);
}

static gboolean compiles_rewritten(struct examination *exam, cg_rewrite_t *rewrite)
{
    g_autofree char *module = cg_span_dup(cg_ir_code(exam->ir, ""));
    g_autofree char *changed = cg_rewrite(rewrite, 1, module);
    g_autoptr(GBytes) bytes = g_bytes_new_static(changed, strlen(changed));
    return !g_str_equal(module, changed) && compiles_on(exam, NULL, bytes);
}

/* Such as "+lasx,-lsx". It is then not the function that left its feature off. */
static gboolean asks_for_what_it_turns_off(struct examination *exam)
{
    static cg_rewrite_t without_minus = {
        CG_PATTERN("(?:\"target-features\"=\"|\\G(?!\\A))[^\"]*?\\K,-[\\w.-]+"), ""};
    static cg_rewrite_t without_any = {CG_PATTERN("\"target-features\"=\"\\K[^\"]*"), ""};
    return compiles_rewritten(exam, &without_minus) && !compiles_rewritten(exam, &without_any);
}

gboolean cg_explain_by_subtarget(struct examination *exam)
{
    const cg_config_t *own = &exam->finding->config;
    if (!cg_config_generates_code(own) || !exam->ir)
        return FALSE;
    if (lacks_it_altogether(exam) || lacks_only_a_cpu(exam))
        return TRUE;
    if (!asks_for_extension(exam) || asks_for_what_it_turns_off(exam))
        return FALSE;
    gboolean has_calls = FALSE;
    g_autoptr(GBytes) probe = plain_uses(exam, &has_calls);
    if (probe && compiles_on(exam, NULL, probe))
        return FALSE;
    if (probe && !has_calls)
        return lacks_vector_types(exam, probe);
    const cg_target_t *rich = NULL;
    CG_EACH (const cg_target_t, row, exam->targets->targets) {
        if (!is_row_for(exam, row))
            continue;
        if (row->role == CG_ROLE_VARIANT ? try_subtarget(exam, *row)
                                         : try_architectures(exam, *row, NULL))
            return TRUE;
        rich = row->role == CG_ROLE_RICH ? row : rich;
    }
    /* Among a hundred CPUs, one may avoid a crash or a hang by chance. A refusal is no chance. */
    if (exam->error ||
        !(exam->is_reduced || probe || exam->signature->claim == CG_CLAIM_INTRINSIC) ||
        cg_outcome_is_limit(exam->signature->outcome))
        return FALSE;
    gboolean is_refusal =
        exam->signature->outcome == CG_FATAL || exam->signature->outcome == CG_DIAGNOSTIC;
    g_autoptr(GPtrArray) cpus = g_ptr_array_new();
    g_autoptr(GPtrArray) features =
        cg_list_features(exam->executor, own->triple, is_refusal ? cpus : NULL, &exam->error);
    cg_target_t base = {.triple = own->triple, own->cpu, own->features};
    /* Some intrinsics need two features, or a feature and another architecture. */
    return features && (try_cpus(exam, cpus, base) || try_features(exam, features, base) ||
                        (is_refusal && rich && try_architectures(exam, *rich, features)));
}

/* --- Whether a module fails only because it holds what an IR pass should have lowered --- */

gboolean cg_compile_after(struct examination *exam, const char *passes, cg_result_t *result)
{
    cg_config_t config = exam->finding->config;
    cg_config_optimize_first(&config, passes);
    return compile(exam, (cg_job_t){.config = &config}, result) && result->stage > 0;
}

/* A pass may also get past a bug by changing other code. */
static gboolean removes_intrinsic(struct examination *exam, const char *pipeline)
{
    cg_config_t config = exam->finding->config;
    cg_config_set_passes(&config, pipeline);
    g_auto(cg_result_t) lowered = {0};
    g_auto(cg_result_t) printed = {0};
    if (!compile(exam, (cg_job_t){.config = &config, .wants_output = TRUE}, &lowered) ||
        !lowered.module ||
        !cg_executor_print(exam->executor, lowered.module, exam->finding->limits, &printed,
                           &exam->error) ||
        !printed.module)
        return FALSE;
    g_auto(GStrv) before =
        cg_operations(cg_ir_code(exam->ir, exam->signature->function), CG_OPERATION_RARE);
    g_auto(GStrv) after = cg_operations(cg_span_of_bytes(printed.module), CG_OPERATION_RARE);
    for (char **name = before; *name; name++) {
        if (g_str_has_prefix(*name, "llvm.") && !g_strv_contains((const char *const *)after, *name))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_lowered_by(struct examination *exam, const char *passes)
{
    g_auto(cg_result_t) result = {0};
    if (!cg_compile_after(exam, passes, &result))
        return FALSE;
    /* An unreduced module may go on to fail in another function. */
    gboolean is_gone = result.outcome == CG_OK || (!exam->is_reduced && result.signature &&
                                                   !is_same(exam->signature, &result));
    /* A crash that depends on memory can also vanish when opt changes nothing. */
    g_auto(cg_result_t) control = {0};
    return is_gone && cg_compile_after(exam, "verify", &control) &&
           is_same(exam->signature, &control) && removes_intrinsic(exam, passes) &&
           decide(exam, CG_VERDICT_GAP,
                  g_strdup_printf("an IR pass has to lower it before code generation: "
                                  "it is gone after opt -passes=%s",
                                  passes));
}

/* Instructions are left out: a pass that lowers atomics or invoke is no part of every compile. */
static gboolean is_about_intrinsics(const struct examination *exam)
{
    const cg_config_t *config = &exam->finding->config;
    if (!exam->ir || !cg_config_suits_runner(config) || !cg_config_generates_code(config))
        return FALSE;
    g_auto(GStrv) names =
        cg_operations(cg_ir_code(exam->ir, exam->signature->function), CG_OPERATION_RARE);
    guint intrinsics = 0;
    for (char **name = names; *name; name++)
        intrinsics += g_str_has_prefix(*name, "llvm.");
    return intrinsics && (!exam->is_reduced || intrinsics == g_strv_length(names));
}

/* No pass touches such an intrinsic where it stands out of place, as in a function that is not
 * marked as a coroutine. So there is no lowering to run. */
static gboolean is_left_unlowered(struct examination *exam)
{
    g_auto(GStrv) names =
        cg_operations(cg_ir_code(exam->ir, exam->signature->function), CG_OPERATION_RARE);
    for (char **name = names; *name; name++) {
        if (cg_is_lowered_by_opt(*name))
            return decide(
                exam, CG_VERDICT_GAP,
                g_strdup_printf("an IR pass has to lower %s before code generation", *name));
    }
    return FALSE;
}

gboolean cg_explain_by_front_end_lowering(struct examination *exam)
{
    return is_about_intrinsics(exam) && is_lowered_by(exam, "default<O0>");
}

gboolean cg_explain_by_any_lowering(struct examination *exam)
{
    static cg_pattern_t lowering =
        CG_PATTERN("(?m)^  ([\\w-]*(?:lower|devirt|instrprof|rewrite-)[\\w-]*)(?:<|$)");
    if (!is_about_intrinsics(exam))
        return FALSE;
    if (is_lowered_by(exam, "default<O0>") || is_lowered_by(exam, "lto<O0>"))
        return TRUE;
    g_autofree char *passes = cg_tool_listing(exam->executor, "opt", "-print-passes", &exam->error);
    /* Machine passes come last, and opt cannot run them. */
    char *end = strstr(passes, "\nMachine ");
    if (end)
        *end = '\0';
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&lowering, passes);
    CG_EACH_POINTER (const char, name, names) {
        if (!cg_backend_in_name(name, NULL) && is_lowered_by(exam, name))
            return TRUE;
    }
    return is_left_unlowered(exam);
}
