#include "worker/tasks/module.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/lit.h"
#include "worker/tasks/subtargets.h"

enum {
    COMPLAINT_BYTES = 300,
    PRINT_MS_MIN = 10000
};

gboolean cg_module_read(cg_slot_t *slot, const cg_entry_t *entry, guint32 place,
                        cg_message_t *answer, GBytes **bytes, GError **error)
{
    g_autoptr(GError) problem = NULL;
    *bytes = cg_corpus_read(slot->corpus, entry, &problem);
    if (g_error_matches(problem, CG_ERROR, CG_ERROR_ENVIRONMENT)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return FALSE;
    }
    if (problem)
        cg_message_add_undone(answer, place, entry->name,
                              cg_pack_reason(problem, CG_REASON_CHANGED), problem->message);
    return TRUE;
}

cg_module_t *cg_module_new(cg_slot_t *slot, const char *build, GBytes *bytes)
{
    cg_module_t *loaded = g_new0(cg_module_t, 1);
    loaded->slot = slot;
    loaded->toolchain = cg_executor_toolchain(cg_slot_executor(slot, build));
    loaded->bytes = g_bytes_ref(bytes);
    return loaded;
}

cg_module_t *cg_module_new_printed(cg_slot_t *slot, const char *build, GBytes *printed)
{
    cg_module_t *loaded = cg_module_new(slot, build, printed);
    loaded->ir = cg_ir_new(printed, "");
    loaded->commands = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    loaded->subtargets = g_array_new(FALSE, FALSE, sizeof(cg_target_t));
    return loaded;
}

void cg_module_free(cg_module_t *loaded)
{
    g_bytes_unref(loaded->bytes);
    g_clear_pointer(&loaded->ir, cg_ir_free);
    g_free(loaded->complaint);
    g_clear_pointer(&loaded->commands, g_array_unref);
    g_clear_pointer(&loaded->subtargets, g_array_unref);
    g_clear_pointer(&loaded->own_failures, g_hash_table_unref);
    g_free(loaded);
}

char *cg_complaint_in(const char *text)
{
    static const char input_name[] = "stdin";
    const char *start = strstr(text, "error: ");
    start = start ? start : text;
    while (start > text && start[-1] != '\n')
        start--;
    g_autofree char *line = g_strndup(start, MIN(strcspn(start, "\n"), COMPLAINT_BYTES));
    /* The compiler's name for its input means nothing to the user; the line number does. */
    const char *name = strstr(line, input_name);
    const char *rest = name ? name + strlen(input_name) : line;
    rest += name ? strspn(rest, ">': ") : 0;
    g_autofree char *whole = g_strconcat(name && g_ascii_isdigit(*rest) ? "line " : "", rest, NULL);
    return g_utf8_make_valid(whole, -1);
}

static const char *triple_in(const GArray *commands)
{
    for (guint i = 0; i < commands->len; i++) {
        if (*g_array_index(commands, cg_config_t, i).triple)
            return g_array_index(commands, cg_config_t, i).triple;
    }
    return "";
}

/* llc replaces a module's layout while it parses, so one may be valid only for some targets. */
static gboolean depends_on_layout(const cg_module_t *loaded, const cg_result_t *result)
{
    if (result->outcome != CG_INVALID || cg_is_bitcode(loaded->bytes))
        return FALSE;
    g_autofree char *complaint = cg_complaint_in(result->text);
    return strstr(complaint, "addrspace(") || strstr(complaint, "address space") ||
           strstr(result->text, "datalayout");
}

/* Some of the verifier's rules hold for one triple only, and llc replaces the module's. */
static gboolean may_depend_on_triple(const cg_module_t *loaded, const cg_result_t *result)
{
    if (result->reason != CG_REASON_BROKEN)
        return FALSE;
    return *cg_stated_triple(loaded->bytes) != '\0';
}

/* opt refuses a module whose architecture it does not know, such as one from a later LLVM. */
static const char *unknown_architecture(const cg_result_t *result)
{
    static cg_pattern_t refusal = CG_PATTERN("unrecognized architecture '([^']+)'");
    g_autofree char *name =
        result->outcome == CG_OK ? NULL : cg_pattern_find(&refusal, result->text);
    return g_intern_string(name);
}

cg_lit_expectation_t cg_module_expectation(const cg_module_t *loaded)
{
    const cg_toolchain_t *llvm = loaded->toolchain;
    cg_lit_build_t build = {llvm->host_triple, llvm->architectures, llvm->assertions};
    return cg_lit_expectation(loaded->bytes, &build);
}

static void offer_triple(const cg_module_t *loaded, const char *triple)
{
    if (!cg_ir_awaits_triple(loaded->ir))
        return;
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(triple);
    cg_support_t *support = cg_slot_support(loaded->slot, loaded->toolchain->build);
    cg_ir_offer_triple(loaded->ir, triple, cg_support_prober(support, &config));
}

/* A module that names only a CPU belongs to the first target that has it. The host's backend comes
 * first, since llc would take that. */
static gboolean find_triple_by_cpu(const cg_module_t *loaded, GError **error)
{
    const cg_toolchain_t *llvm = loaded->toolchain;
    if (!cg_ir_awaits_triple(loaded->ir))
        return TRUE;
    offer_triple(loaded, cg_usual_triple(cg_backend(llvm->host_triple)));
    g_auto(GStrv) names = g_strsplit(llvm->architectures, " ", -1);
    for (char **name = names; *name; name++)
        offer_triple(loaded, cg_usual_triple(cg_backend(*name)));
    for (char **name = names; *name; name++)
        offer_triple(loaded, cg_architecture_of_march(*name));
    return cg_support_check(cg_slot_support(loaded->slot, llvm->build), error);
}

gboolean cg_module_inspect(cg_module_t *loaded, GError **error)
{
    if (loaded->commands)
        return TRUE;
    loaded->commands = cg_run_lines(loaded->bytes, &loaded->unusable_commands);
    loaded->expectation = cg_module_expectation(loaded);
    loaded->subtargets =
        cg_subtargets(loaded->commands, loaded->bytes, loaded->toolchain->host_triple);
    if (cg_is_mir(cg_span_of_bytes(loaded->bytes)))
        return TRUE;
    const char *fallback_triple = triple_in(loaded->commands);
    cg_job_t job = {
        .kind = CG_JOB_PRINT, .module = loaded->bytes, .limits = loaded->slot->rank->plan.limits};
    job.limits.cpu_ms = MAX(job.limits.cpu_ms, PRINT_MS_MIN);
    g_auto(cg_result_t) result = {0};
    if (!cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &result, error))
        return FALSE;
    const char *architecture = unknown_architecture(&result);
    if (architecture) {
        fallback_triple = architecture;
        job.print_for = "unknown";
        if (!cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &result, error))
            return FALSE;
    }
    gboolean is_in_doubt = depends_on_layout(loaded, &result);
    job.print_for = fallback_triple;
    if (is_in_doubt && *fallback_triple &&
        !cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &result, error))
        return FALSE;
    if (!is_in_doubt && may_depend_on_triple(loaded, &result)) {
        g_auto(cg_result_t) hosted = {0};
        job.print_for = loaded->toolchain->host_triple;
        if (!cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &hosted, error))
            return FALSE;
        is_in_doubt = hosted.outcome == CG_OK;
    }
    if (result.outcome == CG_OK) {
        loaded->ir = cg_ir_new(result.module, fallback_triple);
        return find_triple_by_cpu(loaded, error);
    }
    /* Its jobs would otherwise go on without retargeting, and pass for results. */
    if (result.reason == CG_REASON_KILLED)
        return cg_fail(error, CG_ERROR_ENVIRONMENT,
                       "LLVM is killed from outside while it reads the module");
    if (result.outcome == CG_INVALID && !is_in_doubt) {
        loaded->rejection = result.reason;
        loaded->complaint = cg_complaint_in(result.text);
    }
    return TRUE;
}

gboolean cg_module_names_subtarget(const cg_module_t *loaded, const cg_config_t *config)
{
    if (config->raw)
        return FALSE;
    CG_EACH (const cg_target_t, subtarget, loaded->subtargets) {
        if (cg_subtarget_is(subtarget, config))
            return TRUE;
    }
    return FALSE;
}

const cg_config_t *cg_model(const cg_rank_state_t *rank, size_t index)
{
    guint number = (guint)json_integer_value(json_array_get(rank->plan.models, index));
    return g_hash_table_lookup(rank->configs, GUINT_TO_POINTER(number));
}

/* Whether the sweep chose CONFIG's target for a whole backend. */
static gboolean is_chosen_for_backend(const cg_module_t *loaded, const cg_config_t *config)
{
    const cg_rank_state_t *rank = loaded->slot->rank;
    CG_EACH (const cg_target_t, row, rank->targets->targets) {
        if (row->role != CG_ROLE_RICH && cg_subtarget_is(row, config))
            return TRUE;
    }
    for (size_t i = 0; i < json_array_size(rank->plan.models); i++) {
        const cg_config_t *model = cg_model(rank, i);
        if (model->build == config->build &&
            cg_backend(model->triple) == cg_backend(config->triple))
            return !cg_module_names_subtarget(loaded, config);
    }
    return FALSE;
}

/* Whether the module was written for another architecture, CPU or features of CONFIG's backend.
 * A target that the user spelt out in place of a backend is given everything. */
static gboolean is_for_other_subtarget(const cg_module_t *loaded, const cg_config_t *config)
{
    const cg_backend_t *backend = cg_backend(config->triple);
    if (config->raw || !cg_config_generates_code(config) ||
        !cg_module_is_for(loaded, config->triple) || !is_chosen_for_backend(loaded, config))
        return FALSE;
    gboolean names_any = FALSE;
    CG_EACH (const cg_target_t, subtarget, loaded->subtargets) {
        if (cg_subtarget_is_within(subtarget, config))
            return FALSE;
        names_any |= cg_backend(subtarget->triple) == backend;
    }
    if (names_any || (backend->traits & CG_COMMON_FEATURES))
        return names_any;
    g_autofree char *stated = cg_first_value(cg_ir_code(loaded->ir, ""), "triple");
    return stated &&
           cg_platform_of(stated).architecture != cg_platform_of(config->triple).architecture;
}

/* llc gives a module the target's data layout, but opt keeps the one that it has. Passes would then
 * work with another architecture's pointers, byte order and stack. */
static gboolean needs_layout(const cg_module_t *loaded, const cg_config_t *config)
{
    const char *own = cg_module_own_triple(loaded);
    return *config->passes && !config->raw &&
           (cg_config_generates_code(config) ||
            cg_platform_of(*own ? own : loaded->toolchain->host_triple).architecture !=
                cg_platform_of(config->triple).architecture);
}

gboolean cg_module_fit(const cg_module_t *loaded, const cg_config_t *config,
                       const char *const *without, cg_fit_t *fit, GError **error)
{
    cg_support_t *support = cg_slot_support(loaded->slot, loaded->toolchain->build);
    cg_fit_request_t request = {
        config->triple,
        !config->raw,
        config->opt,
        without,
        .prober = cg_support_prober(support, config),
        .features = config->features,
        .is_intended = cg_module_names_subtarget(loaded, config),
        .lacks_extensions = is_for_other_subtarget(loaded, config),
        .drops_optnone = cg_config_optimizes_first(config),
        .layout = needs_layout(loaded, config) ? cg_support_layout(support, config) : NULL};
    *fit = cg_ir_fit(loaded->ir, &request);
    if (cg_support_check(support, error))
        return TRUE;
    g_clear_pointer(&fit->text, g_bytes_unref);
    return FALSE;
}

char *cg_module_foreign_construct(const cg_module_t *loaded, const char *function,
                                  const cg_config_t *config)
{
    cg_support_t *support = cg_slot_support(loaded->slot, loaded->toolchain->build);
    return cg_ir_foreign_construct(loaded->ir, function, config->triple,
                                   cg_support_prober(support, config));
}

const char *cg_module_own_triple(const cg_module_t *loaded)
{
    cg_span_t text = cg_span_of_bytes(loaded->bytes);
    g_autofree char *in_mir = cg_is_mir(text) ? cg_first_value(text, "triple") : NULL;
    if (in_mir)
        return g_intern_string(in_mir);
    return g_intern_string(loaded->ir ? cg_ir_own_triple(loaded->ir) : triple_in(loaded->commands));
}

const char *cg_module_triple_or_host(const cg_module_t *loaded)
{
    const char *own = cg_module_own_triple(loaded);
    return *own ? own : loaded->toolchain->host_triple;
}

gboolean cg_module_is_for(const cg_module_t *loaded, const char *triple)
{
    return g_str_equal(cg_backend_of(cg_module_own_triple(loaded)), cg_backend_of(triple));
}
