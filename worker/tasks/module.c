#include "worker/tasks/module.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/run_lines.h"

enum {
    COMPLAINT_BYTES = 300,
    PRINT_MS_MIN = 10000
};

cg_subject_t *cg_subject_new(cg_slot_t *slot, const char *build, GBytes *bytes)
{
    cg_subject_t *subject = g_new0(cg_subject_t, 1);
    subject->slot = slot;
    subject->build = build;
    subject->bytes = g_bytes_ref(bytes);
    return subject;
}

void cg_subject_free(cg_subject_t *subject)
{
    g_bytes_unref(subject->bytes);
    g_clear_pointer(&subject->ir, cg_ir_free);
    g_free(subject->complaint);
    g_clear_pointer(&subject->commands, g_array_unref);
    g_free(subject);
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

static const char *hint_in(const GArray *commands)
{
    for (guint i = 0; i < commands->len; i++) {
        if (*g_array_index(commands, cg_config_t, i).triple)
            return g_array_index(commands, cg_config_t, i).triple;
    }
    return "";
}

/* llc replaces a module's layout while it parses, so one may be valid only for some targets. */
static gboolean depends_on_layout(const cg_subject_t *subject, const cg_run_t *run)
{
    if (run->outcome != CG_INVALID || cg_is_bitcode(subject->bytes))
        return FALSE;
    g_autofree char *complaint = cg_complaint_in(run->text);
    return strstr(complaint, "addrspace(") || strstr(complaint, "address space") ||
           strstr(run->text, "datalayout");
}

/* Some of the verifier's rules hold for one triple only, and llc replaces the module's. */
static gboolean may_depend_on_triple(const cg_subject_t *subject, const cg_run_t *run)
{
    static const char statement[] = "target triple";
    gsize size;
    const void *text = g_bytes_get_data(subject->bytes, &size);
    return run->reason == CG_REASON_BROKEN &&
           (cg_is_bitcode(subject->bytes) || memmem(text, size, statement, sizeof statement - 1));
}

/* opt refuses a module whose architecture it does not know, such as a later LLVM's amdgpu9.00. */
static const char *unknown_architecture(const cg_run_t *run)
{
    static cg_pattern_t refusal = CG_PATTERN("unrecognized architecture '([^']+)'");
    g_autofree char *name = run->outcome == CG_OK ? NULL : cg_pattern_find(&refusal, run->text);
    return g_intern_string(name);
}

gboolean cg_subject_inspect(cg_subject_t *subject, GError **error)
{
    if (subject->commands)
        return TRUE;
    subject->commands = cg_run_lines(subject->bytes, &subject->unusable_commands);
    const char *hint = hint_in(subject->commands);
    cg_job_t job = {.module = subject->bytes, .limits = subject->slot->site->plan.limits};
    job.limits.cpu_ms = MAX(job.limits.cpu_ms, PRINT_MS_MIN);
    g_auto(cg_run_t) run = {0};
    if (!cg_slot_run(subject->slot, subject->build, &job, &run, error))
        return FALSE;
    const char *architecture = unknown_architecture(&run);
    if (architecture) {
        hint = architecture;
        job.print_for = "unknown";
        if (!cg_slot_run(subject->slot, subject->build, &job, &run, error))
            return FALSE;
    }
    gboolean is_in_doubt = depends_on_layout(subject, &run);
    job.print_for = hint;
    if (is_in_doubt && *hint && !cg_slot_run(subject->slot, subject->build, &job, &run, error))
        return FALSE;
    if (!is_in_doubt && may_depend_on_triple(subject, &run)) {
        g_auto(cg_run_t) hosted = {0};
        job.print_for =
            cg_executor_toolchain(cg_slot_executor(subject->slot, subject->build))->host_triple;
        if (!cg_slot_run(subject->slot, subject->build, &job, &hosted, error))
            return FALSE;
        is_in_doubt = hosted.outcome == CG_OK;
    }
    if (run.outcome == CG_OK) {
        subject->ir = cg_ir_new(run.module, hint);
    } else if (run.outcome == CG_INVALID && !is_in_doubt) {
        subject->rejection = run.reason;
        subject->complaint = cg_complaint_in(run.text);
    }
    return TRUE;
}

gboolean cg_subject_fit(const cg_subject_t *subject, const cg_config_t *config,
                        const char *const *without, cg_fit_t *fit, GError **error)
{
    cg_support_t *support = cg_slot_support(subject->slot, subject->build);
    cg_fit_request_t request = {config->triple, !config->raw, config->opt, without,
                                cg_support_prober(support, config)};
    *fit = cg_ir_fit(subject->ir, &request);
    if (cg_support_check(support, error))
        return TRUE;
    g_clear_pointer(&fit->text, g_bytes_unref);
    return FALSE;
}

char *cg_subject_foreign_trait(const cg_subject_t *subject, const char *function,
                               const cg_config_t *config)
{
    cg_support_t *support = cg_slot_support(subject->slot, subject->build);
    return cg_ir_foreign_trait(subject->ir, function, config->triple,
                               cg_support_prober(support, config));
}

const char *cg_subject_own_triple(const cg_subject_t *subject)
{
    return g_intern_string(subject->ir ? cg_ir_own_triple(subject->ir)
                                       : hint_in(subject->commands));
}

gboolean cg_subject_is_for(const cg_subject_t *subject, const char *triple)
{
    return g_str_equal(cg_backend_of(cg_subject_own_triple(subject)), cg_backend_of(triple));
}
