#include "corpus-tools/bisect/results.h"

#include <string.h>

#include "corpus-tools/experiments/pool.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/exec/symbols.h"

enum {
    RUNS = 5,
    RUNS_OF_A_HANG = 2
};

/* --- Asking a build --- */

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

static gboolean ask_build(const cg_toolchain_t *toolchain, GArray *askings, GError **error)
{
    struct interview interview = {toolchain, askings};
    gboolean is_asked = cg_batch_run(
        (cg_batch_t){ask, &interview, askings->len, .threads = cg_modest_threads()}, error);
    /* The next build has the same paths. */
    cg_forget_symbols();
    cg_forget_dependencies();
    return is_asked && cg_toolchain_check(toolchain, error);
}

/* --- What is known of the commits --- */

typedef struct {
    GPtrArray *records; /* of cg_built_commit_t, one for each recipe */
    GPtrArray *swept;   /* of cg_toolchain_t */
    const char *given;  /* the folder of a build of the user's, or NULL */
    gboolean has_swept_tools, has_copy, is_building;
} commit_t;

static void free_commit(gpointer data)
{
    commit_t *commit = data;
    g_ptr_array_unref(commit->records);
    g_ptr_array_unref(commit->swept);
    g_free(commit);
}

static commit_t *commit_of(cg_results_t *results, const cg_node_t *node)
{
    if (!node->built_as->data) {
        commit_t *commit = node->built_as->data = g_new0(commit_t, 1);
        commit->records = g_ptr_array_new_with_free_func(cg_record_unref);
        commit->swept = g_ptr_array_new();
        g_ptr_array_add(results->commits, commit);
    }
    return node->built_as->data;
}

static const char *given_builds(void)
{
    return g_intern_static_string(CG_GIVEN_BUILDS);
}

static cg_built_commit_t *record_of(const commit_t *commit, const char *recipe)
{
    for (guint i = 0; commit && i < commit->records->len; i++) {
        if (((cg_built_commit_t *)commit->records->pdata[i])->recipe == recipe)
            return commit->records->pdata[i];
    }
    return NULL;
}

static cg_commit_replay_t *replay_in(const cg_built_commit_t *record, const char *key)
{
    for (guint i = 0; record && i < record->replays->len; i++) {
        if (g_array_index(record->replays, cg_commit_replay_t, i).reproducer == key)
            return &g_array_index(record->replays, cg_commit_replay_t, i);
    }
    return NULL;
}

static guint results_under(const cg_results_t *results, const char *recipe, const char *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(results->shown, cg_phrase("%s %s", recipe, key)));
}

static gboolean has_given(const cg_results_t *results, const char *recipe, const char *key,
                          cg_at_commit_t result)
{
    return recipe && results_under(results, recipe, key) & 1U << result;
}

static guint note_result(cg_results_t *results, const char *source,
                         const cg_commit_replay_t *replay)
{
    guint shown = results_under(results, source, replay->reproducer) | 1U << replay->result;
    g_hash_table_insert(results->shown, (gpointer)cg_phrase("%s %s", source, replay->reproducer),
                        GUINT_TO_POINTER(shown));
    return shown;
}

static void take_note(cg_results_t *results, const cg_built_commit_t *record, cg_node_t *node)
{
    static const guint both = 1U << CG_AT_PASSES | 1U << CG_AT_FAILS;
    gboolean is_own = record->recipe == results->recipe;
    results->has_built |= is_own && *record->build;
    CG_EACH (const cg_commit_replay_t, replay, record->replays) {
        note_result(results, record->recipe, replay);
        results->copies_lack_files |=
            is_own && (note_result(results, record->build, replay) & both) == both;
        if (node && replay->result == CG_AT_FLAKY)
            g_hash_table_insert(results->flaky, (gpointer)replay->reproducer, node);
    }
}

static const char *key_of(const cg_built_commit_t *record)
{
    return cg_phrase("%s %s", record->commit, record->recipe);
}

gboolean cg_results_load(cg_results_t *results, const cg_graph_t *graph, gboolean is_forced,
                         GError **error)
{
    results->commits = g_ptr_array_new_with_free_func(free_commit);
    results->shown = g_hash_table_new(NULL, NULL);
    results->flaky = g_hash_table_new(NULL, NULL);
    results->unrecorded = g_ptr_array_new();
    g_autoptr(GPtrArray) records = cg_store_records(results->store, CG_TABLE_COMMITS, error);
    if (!records)
        return FALSE;
    CG_EACH_POINTER (const cg_built_commit_t, record, records) {
        cg_node_t *node = cg_graph_find(graph, record->commit);
        if (node && is_forced) {
            if (!cg_store_put(results->store, CG_TABLE_COMMITS, key_of(record), NULL, error))
                return FALSE;
            continue;
        }
        take_note(results, record, node);
        commit_t *commit = node ? commit_of(results, node) : NULL;
        if (!commit || record_of(commit, record->recipe))
            continue;
        g_ptr_array_add(commit->records, cg_record_ref(record));
        commit->has_copy |= record->recipe == results->recipe &&
                            cg_copy_exists(cg_store_copies_folder(results->store), record->build);
    }
    CG_EACH (cg_toolchain_t, toolchain, results->catalog->toolchains) {
        cg_node_t *node =
            cg_graph_find_prefix(graph, cg_catalog_revision(results->catalog, toolchain->build));
        if (!node)
            continue;
        g_ptr_array_add(commit_of(results, node)->swept, toolchain);
        commit_of(results, node)->has_swept_tools = TRUE;
    }
    return TRUE;
}

void cg_results_clear(cg_results_t *results)
{
    g_clear_pointer(&results->commits, g_ptr_array_unref);
    g_clear_pointer(&results->shown, g_hash_table_unref);
    g_clear_pointer(&results->flaky, g_hash_table_unref);
    g_clear_pointer(&results->unrecorded, g_ptr_array_unref);
}

void cg_results_add_builds(cg_results_t *results, const cg_graph_t *graph, const char *folder)
{
    static cg_pattern_t hash = CG_PATTERN("(?:\\b|_|\\bg)([0-9a-f]{7,64})(?![0-9a-z])");
    g_auto(GStrv) paths = cg_glob(folder, "*");
    guint count = 0;
    for (char **path = paths; *path; path++) {
        if (!g_file_test(*path, G_FILE_TEST_IS_DIR))
            continue;
        g_autoptr(GPtrArray) hashes = cg_pattern_intern_all(&hash, strrchr(*path, '/'));
        cg_node_t *node = NULL;
        gboolean has_whole_hash = FALSE;
        CG_EACH_POINTER (const char, prefix, hashes) {
            node = node ? node : cg_graph_find_prefix(graph, prefix);
            has_whole_hash |= strlen(prefix) >= 40;
        }
        cg_toolchain_t toolchain;
        if (!node && !has_whole_hash && cg_toolchain_find(*path, NULL, &toolchain, NULL))
            node = cg_graph_find_prefix(graph, toolchain.revision);
        if (node)
            commit_of(results, node)->given = g_intern_string(*path);
        count += node != NULL;
    }
    cg_note("%s has %s in the range", folder, cg_phrase_count(count, "build"));
}

/* This command's own result comes first. Another command may have left out a backend or a check,
 * so its pass counts only if it has shown the failure somewhere. */
static const cg_commit_replay_t *best_replay(const cg_results_t *results, const commit_t *commit,
                                             const char *key)
{
    const cg_commit_replay_t *own = replay_in(record_of(commit, results->recipe), key);
    if (own)
        return own;
    CG_EACH_POINTER (const cg_built_commit_t, record, commit->records) {
        const cg_commit_replay_t *replay = replay_in(record, key);
        if (replay && replay->result != CG_AT_UNREADABLE &&
            (record->recipe == given_builds() ||
             has_given(results, record->recipe, key, CG_AT_FAILS)))
            return replay;
    }
    return NULL;
}

static gboolean can_add(const cg_built_commit_t *record, const cg_question_t *question)
{
    const cg_commit_replay_t *replay = replay_in(record, question->key);
    return !replay ||
           (replay->result != CG_AT_UNREADABLE && replay->runs < cg_runs_to_confirm(question));
}

const char *cg_recipe_at_hand(const cg_results_t *results, const cg_question_t *question,
                              const cg_node_t *node)
{
    const commit_t *commit = node->data;
    if (!commit)
        return NULL;
    const cg_built_commit_t *own = record_of(commit, results->recipe);
    if (commit->has_copy && !results->copies_lack_files)
        return can_add(own, question) ? results->recipe : NULL;
    return (commit->given || commit->has_swept_tools) && !replay_in(own, question->key) &&
                   can_add(record_of(commit, given_builds()), question)
               ? given_builds()
               : NULL;
}

static gboolean can_build(const cg_results_t *results, const commit_t *commit)
{
    const cg_built_commit_t *own = record_of(commit, results->recipe);
    return results->recipe && !(own && own->is_broken);
}

gboolean cg_results_may_build(const cg_results_t *results, const cg_node_t *node)
{
    const commit_t *commit = node->data;
    return results->recipe && !record_of(commit, results->recipe) &&
           !(commit && commit->is_building);
}

cg_at_commit_t cg_result_at(const cg_results_t *results, const cg_question_t *question,
                            const cg_node_t *node)
{
    const commit_t *commit = node->data;
    if (!commit)
        return results->recipe ? CG_AT_UNTRIED : CG_AT_UNBUILDABLE;
    if (commit->is_building)
        return CG_AT_BEING_BUILT;
    const cg_commit_replay_t *replay = best_replay(results, commit, question->key);
    if (replay)
        return replay->result == CG_AT_OTHER_CRASH &&
                       cg_member_precedes(question->catalog, question->member, replay->other_id)
                   ? CG_AT_PASSES
                   : replay->result;
    CG_EACH_POINTER (const cg_toolchain_t, swept, commit->swept) {
        cg_presence_state_t state =
            cg_member_presence(question->catalog, question->member, swept->build);
        if (state == CG_PRESENCE_FAILS || state == CG_PRESENCE_PASSES)
            return state == CG_PRESENCE_FAILS ? CG_AT_FAILS : CG_AT_PASSES;
    }
    if (cg_recipe_at_hand(results, question, node))
        return CG_AT_UNTRIED_BUT_BUILT;
    if (can_build(results, commit))
        return CG_AT_UNTRIED;
    return replay_in(record_of(commit, given_builds()), question->key) ? CG_AT_UNREADABLE
                                                                       : CG_AT_UNBUILDABLE;
}

/* A pass may only show that its build is configured otherwise, until a build of the same kind has
 * failed. So the command builds both commits, unless given builds alone show the change. */
gboolean cg_result_needs_confirming(const cg_results_t *results, const cg_question_t *question,
                                    const cg_node_t *node)
{
    const commit_t *commit = node->data;
    const char *key = question->key;
    const cg_commit_replay_t *replay = best_replay(results, commit, key);
    const char *passing_kind =
        replay && replay->result == CG_AT_FAILS ? results->recipe : given_builds();
    gboolean is_doubted = replay != replay_in(record_of(commit, results->recipe), key) &&
                          has_given(results, passing_kind, key, CG_AT_PASSES) &&
                          !has_given(results, passing_kind, key, CG_AT_FAILS);
    return (!replay || replay->runs < cg_runs_to_confirm(question) || is_doubted) &&
           (cg_recipe_at_hand(results, question, node) || can_build(results, commit));
}

const char *cg_result_obstacle(const cg_results_t *results, const cg_question_t *question,
                               const cg_node_t *node)
{
    const commit_t *commit = node->data;
    const cg_commit_replay_t *replay = commit ? best_replay(results, commit, question->key) : NULL;
    replay = replay ? replay : replay_in(record_of(commit, given_builds()), question->key);
    if (!replay)
        return results->recipe ? "does not build" : "has no build";
    return replay->result == CG_AT_OTHER_CRASH
               ? cg_phrase("fails in another way, as bug %s", replay->other_id)
               : cg_phrase("cannot run the reproducer (%s)", replay->remark);
}

const char *cg_result_version(const cg_node_t *node)
{
    const commit_t *commit = node->data;
    for (guint i = 0; commit && i < commit->records->len; i++) {
        if (*((const cg_built_commit_t *)commit->records->pdata[i])->version)
            return ((const cg_built_commit_t *)commit->records->pdata[i])->version;
    }
    return commit && commit->swept->len ? ((const cg_toolchain_t *)commit->swept->pdata[0])->version
                                        : "";
}

void cg_results_set_building(cg_results_t *results, cg_node_t *node, gboolean is_building)
{
    commit_of(results, node)->is_building = is_building;
}

static cg_built_commit_t *record_for(cg_results_t *results, const cg_node_t *node,
                                     const char *recipe, const cg_toolchain_t *toolchain)
{
    commit_t *commit = commit_of(results, node);
    cg_built_commit_t *record = record_of(commit, recipe);
    if (!record) {
        g_ptr_array_add(commit->records, record = cg_record_new(&cg_built_commit_record));
        record->commit = g_intern_string(node->hash);
        record->recipe = recipe;
    }
    record->is_broken = !toolchain;
    if (toolchain) {
        record->build = toolchain->build;
        record->version = toolchain->version;
    }
    return record;
}

/* Until the command has worked once, a failure says more about it than about the commit. */
gboolean cg_results_add_build(cg_results_t *results, cg_node_t *node,
                              const cg_toolchain_t *toolchain, gboolean is_lasting, GError **error)
{
    cg_built_commit_t *record = record_for(results, node, results->recipe, toolchain);
    if (is_lasting)
        g_ptr_array_add(results->unrecorded, record);
    results->has_built |= toolchain != NULL;
    commit_of(results, node)->has_copy =
        toolchain && cg_copy_exists(cg_store_copies_folder(results->store), toolchain->build);
    while (results->has_built && results->unrecorded->len) {
        record = g_ptr_array_remove_index(results->unrecorded, 0);
        if (!cg_store_put(results->store, CG_TABLE_COMMITS, key_of(record), record, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean open_given(const cg_results_t *results, commit_t *commit, cg_toolchain_t *toolchain)
{
    for (guint i = 0; commit->has_swept_tools && i < commit->swept->len; i++) {
        *toolchain = *(const cg_toolchain_t *)commit->swept->pdata[i];
        if (cg_store_make_runnable(results->store, toolchain, NULL))
            return TRUE;
    }
    commit->has_swept_tools = FALSE;
    g_autoptr(GError) problem = NULL;
    if (commit->given && !cg_toolchain_find(commit->given, NULL, toolchain, &problem)) {
        cg_note("--builds: %s", problem->message);
        commit->given = NULL;
    }
    return commit->given != NULL;
}

gboolean cg_results_open_build(const cg_results_t *results, const cg_node_t *node,
                               const char *recipe, cg_toolchain_t *toolchain)
{
    commit_t *commit = node->data;
    if (recipe == given_builds())
        return open_given(results, commit, toolchain);
    commit->has_copy = cg_copy_open(cg_store_copies_folder(results->store),
                                    record_of(commit, recipe)->build, toolchain, NULL);
    return commit->has_copy;
}

gboolean cg_results_ask(cg_results_t *results, cg_node_t *node, const char *recipe,
                        const cg_toolchain_t *toolchain, GArray *askings, GError **error)
{
    cg_built_commit_t *record = record_for(results, node, recipe, toolchain);
    for (guint i = askings->len; i-- > 0;) {
        cg_asking_t *asking = &g_array_index(askings, cg_asking_t, i);
        const cg_commit_replay_t *known = replay_in(record, asking->question->key);
        if (known && known->runs >= asking->runs)
            g_array_remove_index(askings, i);
        else if (known)
            asking->replay = *known;
    }
    if (!ask_build(toolchain, askings, error))
        return FALSE;
    CG_EACH (const cg_asking_t, asking, askings) {
        cg_commit_replay_t *known = replay_in(record, asking->question->key);
        if (known && known->runs <= asking->replay.runs)
            *known = asking->replay;
        else if (!known)
            g_array_append_val(record->replays, asking->replay);
    }
    take_note(results, record, node);
    return cg_store_put(results->store, CG_TABLE_COMMITS, key_of(record), record, error);
}
