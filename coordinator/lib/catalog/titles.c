/* titles.c - a bug's title: the operation and type of its reduced module, and what happens to them.
 */
#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"

/* The title that the crash text gives, without its "[Backend] ". */
static const char *symptom_of(const cg_signature_t *signature)
{
    const char *end = *signature->title == '[' ? strstr(signature->title, "] ") : NULL;
    return end ? end + 2 : signature->title;
}

static guint count_other_operations(const cg_bug_t *bug, const cg_evidence_t *shown)
{
    g_autoptr(GPtrArray) operations = g_ptr_array_new();
    g_ptr_array_add(operations, (char *)shown->summary.operation);
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (evidence->diagnosis && evidence->summary.is_clear && !cg_evidence_is_noise(evidence))
            cg_add_once(operations, evidence->summary.operation);
    }
    return operations->len - 1;
}

static gboolean triggers_elsewhere(const cg_evidence_t *evidence)
{
    CG_EACH_POINTER (const char, trigger, evidence->diagnosis->triggers) {
        if (cg_trigger_backend(trigger) != evidence->backend)
            return TRUE;
    }
    return FALSE;
}

static void append_diagnosed(GString *title, const cg_bug_t *bug)
{
    const cg_evidence_t *shown = bug->best->diagnosed;
    const cg_signature_t *signature = bug->best->signature;
    if (bug->backends->len == 1 && (!signature->shared || !triggers_elsewhere(shown)))
        g_string_printf(title, "[%s] ", cg_backend_title(bug->backends->pdata[0]));
    g_string_append(title, shown->summary.operation);
    guint others = count_other_operations(bug, shown);
    if (others)
        g_string_append_printf(title, " (and %u more)", others);
    if (!bug->best->refusal)
        g_string_append_printf(title, ": %s", symptom_of(signature));
    else if (shown->summary.is_rare || !g_str_has_prefix(signature->normalised, "Cannot select"))
        g_string_append_printf(title, " %s", bug->best->refusal);
    else /* a common operation is lowered in many ways, so the node still tells something */
        g_string_append_printf(title, " %s (%s)", bug->best->refusal,
                               signature->normalised + strlen("Cannot select "));
}

char *cg_title_of(const cg_bug_t *bug)
{
    const cg_evidence_t *diagnosed = bug->best->diagnosed;
    gboolean names_operation = diagnosed && diagnosed->summary.is_clear;
    GString *title = g_string_new(names_operation ? "" : bug->best->signature->title);
    if (names_operation)
        append_diagnosed(title, bug);
    if (bug->qualifier && !(names_operation && bug->is_split_by_cause))
        g_string_append_printf(title, " (%s)", bug->qualifier);
    return g_string_free(title, FALSE);
}
