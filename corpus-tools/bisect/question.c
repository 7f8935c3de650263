#include "corpus-tools/bisect/question.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/exec/symbols.h"

enum {
    RUNS = 5,
    RUNS_OF_A_HANG = 2,
    THREADS_MAX = 8 /* login nodes are shared */
};

static void describe(GByteArray *out, const cg_finding_t *finding)
{
    g_autofree char *command = cg_config_command(&finding->config, NULL, "-");
    cg_put_bytes(out, finding->reproducer);
    cg_put_string(out, command);
}

/* The oldest reduced evidence is taken, so that later sweeps do not change the key. */
gboolean cg_question_init(cg_question_t *question, const cg_catalog_t *catalog, cg_store_t *store,
                          GPtrArray *member, GError **error)
{
    const cg_evidence_t *chosen = member->pdata[0];
    CG_EACH_POINTER (const cg_evidence_t, evidence, member)
        chosen = chosen->reduction || !evidence->reduction ? chosen : evidence;
    *question = (cg_question_t){
        catalog,
        chosen->bug,
        g_ptr_array_ref(member),
        chosen,
        chosen->reduction ? cg_reduced_finding(chosen->finding, chosen->reduction) : NULL,
        .original = cg_store_finding(store, chosen->finding->number, error)};
    if (!question->original)
        return FALSE;
    g_autoptr(GByteArray) identity = g_byte_array_new();
    cg_put_string(identity, chosen->signature->id);
    describe(identity, question->original);
    if (question->reduced)
        describe(identity, question->reduced);
    cg_hash_t hash = cg_hash(identity->data, identity->len);
    question->key = cg_phrase("%.16s", cg_phrase_take(cg_hash_hex(&hash)));
    return TRUE;
}

void cg_question_clear(cg_question_t *question)
{
    g_clear_pointer(&question->member, g_ptr_array_unref);
    g_clear_pointer(&question->reduced, cg_finding_free);
    g_clear_pointer(&question->original, cg_finding_free);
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

/* As in the catalog, the failure is there if either module has it, and absent if one passes. Sets
 * *DECIDING to the module to repeat. */
static cg_commit_replay_t replay_both(const cg_question_t *question, cg_executor_t *executor,
                                      const cg_finding_t **deciding, GError **error)
{
    *deciding = question->reduced ? question->reduced : question->original;
    cg_commit_replay_t first = replay_module(question, executor, *deciding, error);
    if (*error || !question->reduced || first.result == CG_AT_FAILS ||
        g_str_has_prefix(first.remark, CG_DOES_NOT_KNOW))
        return first;
    cg_commit_replay_t second = replay_module(question, executor, question->original, error);
    if (second.result != CG_AT_FAILS &&
        (first.result == CG_AT_PASSES || second.result != CG_AT_PASSES))
        return first;
    *deciding = question->original;
    return second;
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

struct batch {
    const cg_toolchain_t *toolchain;
    GError *error; /* the first */
};

static void ask(gpointer data, gpointer batch_data)
{
    cg_asking_t *asking = data;
    struct batch *batch = batch_data;
    cg_commit_replay_t *known = &asking->replay;
    g_autoptr(cg_executor_t) executor = cg_executor_new(batch->toolchain);
    g_autoptr(GError) error = NULL;
    const cg_finding_t *deciding = NULL;
    count_run(known, replay_both(asking->question, executor, &deciding, &error));
    while (!error && known->runs < asking->runs && known->result != CG_AT_FLAKY &&
           known->result != CG_AT_UNREADABLE)
        count_run(known, replay_module(asking->question, executor, deciding, &error));
    known->runs = MAX(known->runs, asking->runs);
    if (error && g_atomic_pointer_compare_and_exchange(&batch->error, NULL, error))
        error = NULL;
}

gboolean cg_ask_build(const cg_toolchain_t *toolchain, GArray *askings, GError **error)
{
    struct batch batch = {toolchain, NULL};
    GThreadPool *threads =
        g_thread_pool_new(ask, &batch, (gint)MIN(g_get_num_processors(), THREADS_MAX), FALSE, NULL);
    CG_EACH (cg_asking_t, asking, askings)
        g_thread_pool_push(threads, asking, NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
    /* The next build has the same paths. */
    cg_forget_symbols();
    cg_forget_dependencies();
    if (batch.error)
        g_propagate_error(error, batch.error);
    return !batch.error && cg_toolchain_check(toolchain, error);
}
