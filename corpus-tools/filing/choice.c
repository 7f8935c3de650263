#include "corpus-tools/filing/choice.h"

enum {
    /* When this many findings of a bug do not reduce, the next is unlikely to. */
    FAILURES_MAX = 3
};

static gboolean was_tried(const cg_choice_t *choice, const cg_evidence_t *evidence)
{
    return g_hash_table_contains(choice->tried, GUINT_TO_POINTER(evidence->finding->number));
}

/* A smaller reproducer has another weight, and gets another chance. */
static gboolean has_failed(const cg_choice_t *choice, const cg_evidence_t *evidence)
{
    g_autofree char *number = g_strdup_printf("%u", evidence->finding->number);
    const json_t *attempt = json_object_get(choice->attempts, number);
    return !evidence->reduction &&
           (was_tried(choice, evidence) || cg_is_result_of(attempt, evidence->finding));
}

static gboolean choose(const cg_choice_t *choice, const cg_evidence_t *evidence, GPtrArray *chosen)
{
    gboolean is_due = choice->afresh || !evidence->reduction ||
                      json_object_get(evidence->reduction, "unfinished");
    if (!is_due || was_tried(choice, evidence) || has_failed(choice, evidence) ||
        !cg_executors_get(choice->executors, evidence->finding->config.build))
        return FALSE;
    g_hash_table_add(choice->tried, GUINT_TO_POINTER(evidence->finding->number));
    g_ptr_array_add(chosen, (gpointer)evidence);
    return TRUE;
}

static void choose_one(const cg_choice_t *choice, const cg_bug_t *bug, GPtrArray *chosen)
{
    guint failures = 0;
    for (guint i = 0; i < bug->evidence->len && failures < FAILURES_MAX; i++) {
        if (choose(choice, bug->evidence->pdata[i], chosen))
            return;
        failures += has_failed(choice, bug->evidence->pdata[i]);
    }
}

static void choose_opaque(const cg_choice_t *choice, const cg_bug_t *bug, GPtrArray *chosen)
{
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        if (evidence->signature->opaque)
            choose(choice, evidence, chosen);
    }
}

GPtrArray *cg_choose_evidence(const cg_choice_t *choice, const GPtrArray *bugs)
{
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < bugs->len; i++) {
        const cg_bug_t *bug = bugs->pdata[i];
        if (bug->reduced)
            choose(choice, bug->reduced, chosen);
        else
            choose_one(choice, bug, chosen);
    }
    for (guint i = 0; choice->splits && i < bugs->len; i++)
        choose_opaque(choice, bugs->pdata[i], chosen);
    return chosen;
}
