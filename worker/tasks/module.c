#include "worker/tasks/module.h"

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/format/pack.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"

/* --- The triples, CPUs and features that a test's RUN: lines name --- */

/* What the module or the host supplies is named only by llc, or together with a CPU or features. */
static const char *triple_of(const cg_config_t *command, const char *own, const char *host)
{
    if (*command->triple)
        return command->triple;
    if (*command->cpu || *command->features)
        return own ? own : host;
    return cg_config_generates_code(command) ? own : NULL;
}

GArray *cg_subtargets(const GArray *commands, GBytes *module, const char *host_triple)
{
    GArray *subtargets = g_array_new(FALSE, FALSE, sizeof(cg_target_t));
    if (!commands->len)
        return subtargets;
    g_autofree char *own = cg_first_value(cg_span_of_bytes(module), "triple");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    CG_EACH (const cg_config_t, command, commands) {
        cg_config_t named = *command;
        named.triple = g_intern_string(triple_of(command, own, host_triple));
        /* The ranks of a sweep may have different CPUs. */
        if (g_str_equal(named.cpu, "native"))
            named.cpu = g_intern_static_string("");
        if (!named.triple || command->expects_failure || g_str_equal(named.cpu, "help") ||
            g_str_has_suffix(named.features, "help") ||
            !g_hash_table_add(seen, (char *)cg_config_target(&named)))
            continue;
        cg_target_t subtarget = {.backend = cg_backend_of(named.triple),
                                 .triple = named.triple,
                                 .cpu = named.cpu,
                                 .features = named.features};
        g_array_append_val(subtargets, subtarget);
    }
    return subtargets;
}

gboolean cg_subtarget_is(const cg_target_t *subtarget, const cg_config_t *config)
{
    return g_str_equal(subtarget->triple, config->triple) &&
           g_str_equal(subtarget->cpu, config->cpu) &&
           g_str_equal(subtarget->features, config->features);
}

/* Whether CONFIG has SUBTARGET's architecture, and names its CPU and the features it turns on. */
static gboolean subtarget_is_within(const cg_target_t *subtarget, const cg_config_t *config)
{
    if (cg_platform_of(subtarget->triple).architecture !=
            cg_platform_of(config->triple).architecture ||
        (*subtarget->cpu && !g_str_has_prefix(subtarget->cpu, "generic") &&
         !g_str_equal(subtarget->cpu, config->cpu)))
        return FALSE;
    g_auto(GStrv) needed = g_strsplit(subtarget->features, ",", -1);
    g_auto(GStrv) present = g_strsplit(config->features, ",", -1);
    for (char **feature = needed; *feature; feature++) {
        g_autofree char *enabled = g_strconcat("+", *feature + (**feature == '+'), NULL);
        if (**feature && **feature != '-' &&
            !g_strv_contains((const char *const *)present, enabled))
            return FALSE;
    }
    return TRUE;
}

/* --- Reading, inspecting and retargeting --- */

enum {
    COMPLAINT_BYTES = 300,
    PRINT_MS_MIN = 10000
};

GBytes *cg_module_read(cg_slot_t *slot, const cg_entry_t *entry, guint32 place,
                       cg_message_t *answer)
{
    g_autoptr(GError) problem = NULL;
    GBytes *bytes = cg_corpus_read(slot->corpus, entry, &problem);
    if (g_error_matches(problem, CG_ERROR, CG_ERROR_ENVIRONMENT))
        g_propagate_error(&slot->error, g_steal_pointer(&problem));
    else if (problem)
        cg_message_add_undone(answer, place, entry->name,
                              cg_pack_reason(problem, CG_REASON_CHANGED), problem->message);
    return bytes;
}

cg_loaded_t *cg_module_new(cg_slot_t *slot, const char *build, const cg_entry_t *entry,
                           GBytes *bytes)
{
    cg_loaded_t *loaded = g_new0(cg_loaded_t, 1);
    loaded->slot = slot;
    loaded->toolchain = cg_executor_toolchain(cg_slot_executor(slot, build));
    loaded->support = g_hash_table_lookup(slot->supports, build);
    loaded->entry = entry;
    loaded->bytes = g_bytes_ref(bytes);
    return loaded;
}

cg_loaded_t *cg_module_new_printed(cg_slot_t *slot, const char *build, GBytes *printed)
{
    cg_loaded_t *loaded = cg_module_new(slot, build, NULL, printed);
    loaded->ir = cg_ir_new(printed, "");
    loaded->commands = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    loaded->subtargets = g_array_new(FALSE, FALSE, sizeof(cg_target_t));
    return loaded;
}

void cg_module_free(cg_loaded_t *loaded)
{
    g_bytes_unref(loaded->bytes);
    g_clear_pointer(&loaded->ir, cg_ir_free);
    g_free(loaded->complaint);
    g_clear_pointer(&loaded->commands, g_array_unref);
    g_clear_pointer(&loaded->subtargets, g_array_unref);
    g_clear_pointer(&loaded->own_failures, g_hash_table_unref);
    g_bytes_unref(loaded->fit.text);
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

/* llc replaces a module's layout while it parses, so one may be valid only for some targets. */
static gboolean depends_on_layout(const cg_loaded_t *loaded, const cg_result_t *result)
{
    if (result->outcome != CG_INVALID || cg_is_bitcode(loaded->bytes))
        return FALSE;
    g_autofree char *complaint = cg_complaint_in(result->text);
    return strstr(complaint, "addrspace(") || strstr(complaint, "address space") ||
           strstr(result->text, "datalayout");
}

/* Some of the verifier's rules hold for one triple only, and llc replaces the module's. */
static gboolean may_depend_on_triple(const cg_loaded_t *loaded, const cg_result_t *result)
{
    return result->reason == CG_REASON_BROKEN && *cg_stated_triple(loaded->bytes);
}

/* opt refuses a module whose architecture it does not know, such as one from a later LLVM. */
static const char *unknown_architecture(const cg_result_t *result)
{
    static cg_pattern_t refusal = CG_PATTERN("unrecognized architecture '([^']+)'");
    g_autofree char *name =
        result->outcome == CG_OK ? NULL : cg_pattern_find(&refusal, result->text);
    return g_intern_string(name);
}

cg_lit_expectation_t cg_module_expectation(const cg_loaded_t *loaded)
{
    const cg_toolchain_t *llvm = loaded->toolchain;
    cg_lit_build_t build = {llvm->host_triple, llvm->architectures, llvm->assertions};
    return cg_lit_expectation(loaded->bytes, &build);
}

static void offer_triple(const cg_loaded_t *loaded, const char *triple)
{
    if (!cg_ir_awaits_triple(loaded->ir))
        return;
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_string(triple);
    cg_ir_offer_triple(loaded->ir, triple, cg_support_prober(loaded->support, &config));
}

/* A module that names only a CPU belongs to the first target that has it. The host's backend comes
 * first, since llc would take that. */
static void find_triple_by_cpu(const cg_loaded_t *loaded)
{
    const cg_toolchain_t *llvm = loaded->toolchain;
    if (!cg_ir_awaits_triple(loaded->ir))
        return;
    offer_triple(loaded, cg_usual_triple(cg_backend(llvm->host_triple)));
    g_auto(GStrv) names = g_strsplit(llvm->architectures, " ", -1);
    for (char **name = names; *name; name++)
        offer_triple(loaded, cg_usual_triple(cg_backend(*name)));
    for (char **name = names; *name; name++)
        offer_triple(loaded, cg_architecture_of_march(*name));
    cg_support_check(loaded->support, &loaded->slot->error);
}

/* Under the data layout of TRIPLE, or with NULL its own. */
static void print(const cg_loaded_t *loaded, const char *triple, cg_result_t *result)
{
    cg_job_t job = {.kind = CG_JOB_PRINT,
                    .module = loaded->bytes,
                    .limits = loaded->slot->rank->plan.limits,
                    .print_for = triple};
    job.limits.cpu_ms = MAX(job.limits.cpu_ms, PRINT_MS_MIN);
    cg_slot_run(loaded->slot, loaded->toolchain->build, &job, result);
}

static void index_ir(cg_loaded_t *loaded)
{
    const char *fallback_triple = cg_triple_in_commands(loaded->commands);
    g_auto(cg_result_t) result = {0};
    print(loaded, NULL, &result);
    const char *architecture = unknown_architecture(&result);
    if (architecture) {
        fallback_triple = architecture;
        print(loaded, "unknown", &result);
    }
    gboolean is_in_doubt = depends_on_layout(loaded, &result);
    const char *own_triple = *fallback_triple ? fallback_triple : cg_stated_triple(loaded->bytes);
    if (is_in_doubt && *own_triple)
        print(loaded, own_triple, &result);
    if (!is_in_doubt && may_depend_on_triple(loaded, &result)) {
        g_auto(cg_result_t) hosted = {0};
        print(loaded, loaded->toolchain->host_triple, &hosted);
        is_in_doubt = hosted.outcome == CG_OK || loaded->slot->error;
    }
    if (result.outcome == CG_OK) {
        loaded->ir = cg_ir_new(result.module, fallback_triple);
        find_triple_by_cpu(loaded);
    } else if (result.reason == CG_REASON_KILLED) {
        /* Its jobs would otherwise go on without retargeting, and pass for results. */
        cg_fail(&loaded->slot->error, CG_ERROR_ENVIRONMENT,
                "LLVM is killed from outside while it reads the module");
    } else if (result.outcome == CG_INVALID && !is_in_doubt) {
        loaded->rejection = result.reason;
        loaded->complaint = cg_complaint_in(result.text);
    }
}

gboolean cg_module_inspect(cg_loaded_t *loaded)
{
    if (!loaded->commands) {
        loaded->commands = cg_run_lines(loaded->bytes, &loaded->unusable_commands);
        loaded->expectation = cg_module_expectation(loaded);
        loaded->subtargets =
            cg_subtargets(loaded->commands, loaded->bytes, loaded->toolchain->host_triple);
        if (!cg_is_mir(cg_span_of_bytes(loaded->bytes)))
            index_ir(loaded);
    }
    return !loaded->slot->error;
}

gboolean cg_module_names_subtarget(const cg_loaded_t *loaded, const cg_config_t *config)
{
    if (config->raw)
        return FALSE;
    CG_EACH (const cg_target_t, subtarget, loaded->subtargets) {
        if (cg_subtarget_is(subtarget, config))
            return TRUE;
    }
    return FALSE;
}

/* Whether the sweep chose CONFIG's target for a whole backend. */
static gboolean is_chosen_for_backend(const cg_loaded_t *loaded, const cg_config_t *config)
{
    const cg_rank_state_t *rank = loaded->slot->rank;
    CG_EACH (const cg_target_t, row, rank->targets->targets) {
        if (row->role != CG_ROLE_RICH && cg_subtarget_is(row, config))
            return TRUE;
    }
    CG_EACH_POINTER (const cg_config_t, usual, rank->backend_configs) {
        if (usual->build == config->build &&
            cg_backend(usual->triple) == cg_backend(config->triple))
            return !cg_module_names_subtarget(loaded, config);
    }
    return FALSE;
}

/* Whether the module was written for another architecture, CPU or features of CONFIG's backend.
 * A target that the user spelt out in place of a backend is given everything. */
static gboolean is_for_other_subtarget(const cg_loaded_t *loaded, const cg_config_t *config)
{
    const cg_backend_t *backend = cg_backend(config->triple);
    if (config->raw || !cg_config_generates_code(config) ||
        !cg_module_is_for(loaded, config->triple) || !is_chosen_for_backend(loaded, config))
        return FALSE;
    gboolean names_any = FALSE;
    CG_EACH (const cg_target_t, subtarget, loaded->subtargets) {
        if (subtarget_is_within(subtarget, config))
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
static gboolean needs_layout(const cg_loaded_t *loaded, const cg_config_t *config)
{
    const char *own = cg_module_own_triple(loaded);
    return *config->passes && !config->raw &&
           (cg_config_generates_code(config) ||
            cg_platform_of(*own ? own : loaded->toolchain->host_triple).architecture !=
                cg_platform_of(config->triple).architecture);
}

cg_fit_t cg_module_fit(const cg_loaded_t *loaded, const cg_config_t *config,
                       const char *const *without)
{
    if (loaded->slot->error)
        return (cg_fit_t){.skip = TRUE};
    cg_fit_request_t request = {
        config->triple,
        !config->raw,
        config->opt,
        without,
        .prober = cg_support_prober(loaded->support, config),
        .features = config->features,
        .is_intended = cg_module_names_subtarget(loaded, config),
        .lacks_extensions = is_for_other_subtarget(loaded, config),
        .drops_optnone = cg_config_optimizes_first(config),
        .layout = needs_layout(loaded, config) ? cg_support_layout(loaded->support, config) : NULL};
    cg_fit_t fit = cg_ir_fit(loaded->ir, &request);
    if (cg_support_check(loaded->support, &loaded->slot->error))
        return fit;
    g_bytes_unref(fit.text);
    return (cg_fit_t){.skip = TRUE};
}

const char *cg_module_own_triple(const cg_loaded_t *loaded)
{
    cg_span_t text = cg_span_of_bytes(loaded->bytes);
    g_autofree char *in_mir = cg_is_mir(text) ? cg_first_value(text, "triple") : NULL;
    if (in_mir)
        return g_intern_string(in_mir);
    return g_intern_string(loaded->ir ? cg_ir_own_triple(loaded->ir)
                                      : cg_triple_in_commands(loaded->commands));
}

gboolean cg_module_is_for(const cg_loaded_t *loaded, const char *triple)
{
    return g_str_equal(cg_backend_of(cg_module_own_triple(loaded)), cg_backend_of(triple));
}
