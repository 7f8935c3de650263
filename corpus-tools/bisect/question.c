#include "corpus-tools/bisect/question.h"

#include <string.h>

#include "corpus-tools/experiments/pool.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/exec/symbols.h"

enum {
    RUNS = 5,
    RUNS_OF_A_HANG = 2
};

/* Takes FINDING over. IDENTITY has a line for each module so far. */
static void add_module(cg_question_t *question, cg_finding_t *finding, GString *identity)
{
    g_autofree char *command = cg_config_command(&finding->config, NULL, "-");
    cg_hash_t hash = cg_hash_bytes(finding->reproducer);
    const char *line = cg_phrase("%s %s\n", cg_phrase_take(cg_hash_hex(&hash)), command);
    if (strstr(identity->str, line)) {
        cg_finding_free(finding);
        return;
    }
    g_string_append(identity, line);
    g_ptr_array_add(question->modules, finding);
}

cg_question_t cg_question_about(const cg_catalog_t *catalog, GPtrArray *member)
{
    return (cg_question_t){catalog, g_ptr_array_ref(member),
                           .evidence = member->pdata[member->len - 1]};
}

/* The module that shows it last need not be the one that showed it first. */
gboolean cg_question_load(cg_question_t *question, cg_store_t *store, GError **error)
{
    if (question->modules)
        return TRUE;
    const cg_evidence_t *ends[] = {question->evidence, question->member->pdata[0]};
    question->modules = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    g_autoptr(GString) identity = g_string_new(ends[0]->signature->id);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        if (ends[i]->reduction)
            add_module(question, cg_reduced_finding(ends[i]->finding, ends[i]->reduction),
                       identity);
        cg_finding_t *original = cg_store_finding(store, ends[i]->finding->number, error);
        if (!original)
            return FALSE;
        add_module(question, original, identity);
    }
    question->key = cg_phrase("%016" G_GINT64_MODIFIER "x", cg_hash64(identity->str));
    return TRUE;
}

void cg_question_clear(cg_question_t *question)
{
    g_clear_pointer(&question->member, g_ptr_array_unref);
    g_clear_pointer(&question->modules, g_ptr_array_unref);
}

guint cg_runs_to_confirm(const cg_question_t *question)
{
    return cg_outcome_is_limit(question->evidence->signature->outcome) ? RUNS_OF_A_HANG : RUNS;
}

gboolean cg_question_builds(const cg_question_t *question, cg_goal_t goal,
                            const cg_toolchain_t **old, const cg_toolchain_t **new)
{
    const cg_toolchain_t *previous = NULL;
    gboolean did_fail = FALSE;
    *old = *new = NULL;
    CG_EACH (const cg_toolchain_t, toolchain, question->catalog->toolchains) {
        cg_presence_state_t state =
            cg_member_presence(question->catalog, question->member, toolchain->build);
        gboolean fails = state == CG_PRESENCE_FAILS;
        if (!fails && state != CG_PRESENCE_PASSES)
            continue;
        /* Once it has come back, its fix is of no use. */
        if (previous && fails != did_fail && (fails || goal == CG_FIXING)) {
            *old = fails == (goal == CG_FIRST_BAD) ? previous : NULL;
            *new = toolchain;
        }
        previous = toolchain;
        did_fail = fails;
    }
    return *old != NULL;
}

static gboolean is_own_failure(const cg_question_t *question, const cg_signature_t *signature)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, question->member) {
        if (g_str_equal(evidence->signature->id, signature->id))
            return TRUE;
    }
    return FALSE;
}

static cg_commit_replay_t replay_module(const cg_question_t *question, cg_executor_t *executor,
                                        const cg_finding_t *finding, GError **error)
{
    cg_experiment_input_t input = {executor, .finding = finding};
    g_autoptr(cg_replay_t) replay = cg_experiment_run(CG_REPLAY, &input, error);
    cg_commit_replay_t result = {question->key, CG_AT_UNREADABLE, 1, "", ""};
    if (!replay || replay->result == CG_REPLAY_UNKNOWN) {
        result.remark = replay ? replay->remark : "";
    } else if (replay->result == CG_REPLAY_PASSES) {
        if (cg_toolchain_can_show(question->catalog, question->evidence,
                                  cg_executor_toolchain(executor)))
            result.result = CG_AT_PASSES;
        else
            result.remark = "it lacks the assertions or sanitizers of the swept build";
    } else {
        g_autoptr(cg_signature_t) now =
            cg_signature_of(replay->text, cg_backend_of(finding->config.triple));
        if (replay->result == CG_REPLAY_SAME || is_own_failure(question, now))
            result.result = CG_AT_FAILS;
        else
            result = (cg_commit_replay_t){question->key, CG_AT_OTHER_CRASH, 1,
                                          g_intern_string(now->title), g_intern_string(now->id)};
    }
    return result;
}

/* As in the catalog, the failure is there if any module has it, and else absent if one passes. Sets
 * *DECIDING to the module to repeat. */
static cg_commit_replay_t replay_all(const cg_question_t *question, cg_executor_t *executor,
                                     const cg_finding_t **deciding, GError **error)
{
    *deciding = question->modules->pdata[0];
    cg_commit_replay_t best = replay_module(question, executor, *deciding, error);
    gboolean can_pass = !g_str_has_prefix(best.remark, CG_DOES_NOT_KNOW);
    for (guint i = 1; i < question->modules->len && best.result != CG_AT_FAILS && !*error; i++) {
        cg_commit_replay_t next =
            replay_module(question, executor, question->modules->pdata[i], error);
        if (next.result == CG_AT_FAILS ||
            (next.result == CG_AT_PASSES && best.result != CG_AT_PASSES && can_pass)) {
            best = next;
            *deciding = question->modules->pdata[i];
        }
    }
    return best;
}

static void count_run(cg_commit_replay_t *known, cg_commit_replay_t next)
{
    if (!known->runs)
        *known = next;
    else if ((known->result == CG_AT_FAILS) != (next.result == CG_AT_FAILS))
        known->result = CG_AT_FLAKY;
    else
        known->runs++;
}

struct interview {
    const cg_toolchain_t *toolchain;
    GArray *askings;
};

static gboolean ask(guint index, gpointer data, GError **error)
{
    const struct interview *interview = data;
    cg_asking_t *asking = &g_array_index(interview->askings, cg_asking_t, index);
    cg_commit_replay_t *known = &asking->replay;
    g_autoptr(cg_executor_t) executor = cg_executor_new(interview->toolchain);
    const cg_finding_t *deciding = NULL;
    count_run(known, replay_all(asking->question, executor, &deciding, error));
    while (!*error && known->runs < asking->runs && known->result != CG_AT_FLAKY &&
           known->result != CG_AT_UNREADABLE)
        count_run(known, replay_module(asking->question, executor, deciding, error));
    known->runs = MAX(known->runs, asking->runs);
    return !*error;
}

gboolean cg_ask_build(const cg_toolchain_t *toolchain, GArray *askings, GError **error)
{
    struct interview interview = {toolchain, askings};
    gboolean is_asked = cg_batch_run(
        (cg_batch_t){ask, &interview, askings->len, .threads = cg_modest_threads()}, error);
    /* The next build has the same paths. */
    cg_forget_symbols();
    cg_forget_dependencies();
    return is_asked && cg_toolchain_check(toolchain, error);
}
