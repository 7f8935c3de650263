#include "corpus-tools/filing/filing.h"

#include <errno.h>
#include <glib/gstdio.h>

#include "corpus-tools/filing/lit.h"
#include "proto/base/error.h"
#include "proto/model/backend.h"

enum {
    /* A reduced module that takes an optimized LLVM this long is stuck. */
    REPLAY_MS = 2000
};

/* Maintainers ask which versions have a bug, and a sweep has only tried its original module. Adds
 * the label of each other LLVM to the list for its result. Of two with one label, the newer counts.
 */
static gboolean replay_elsewhere(const cg_filing_t *filing, GError **error)
{
    const GArray *toolchains = filing->catalog->toolchains;
    cg_finding_t reduced = *filing->reduced;
    reduced.limits.cpu_ms = MIN(reduced.limits.cpu_ms, REPLAY_MS);
    g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(tried,
                     (char *)cg_llvm_label(cg_catalog_llvm(filing->catalog, &reduced.config)));
    for (guint i = toolchains->len; i-- > 0;) {
        const cg_toolchain_t *other = &g_array_index(toolchains, cg_toolchain_t, i);
        char *label = (char *)cg_toolchain_label(other);
        if (!cg_toolchain_check(other, NULL) || !g_hash_table_add(tried, label))
            continue;
        g_autoptr(cg_executor_t) executor = cg_executor_new(other);
        cg_experiment_input_t input = {executor, .finding = &reduced};
        g_autoptr(cg_replay_t) replay = cg_experiment_run(CG_REPLAY, &input, error);
        if (!replay)
            return FALSE;
        if (filing->replays[replay->result])
            g_ptr_array_insert(filing->replays[replay->result], 0, label);
    }
    return TRUE;
}

/* Takes TEXT over. */
static gboolean write_file(const char *folder, const char *name, char *text, gboolean is_program,
                           GError **error)
{
    g_autofree char *content = text;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (!g_file_set_contents(path, content, -1, error))
        return FALSE;
    /* Whoever may read it may run it. */
    GStatBuf status;
    return !is_program ||
           (g_stat(path, &status) == 0 &&
            g_chmod(path, status.st_mode | (status.st_mode & 0444) >> 2) == 0) ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make %s executable: %s", path,
                   g_strerror(errno));
}

/* REDUCTION may be NULL. */
static gboolean write_test(const char *folder, const cg_reduction_t *reduction, GError **error)
{
    g_autofree char *test = reduction ? cg_lit_regression_test(reduction) : NULL;
    return !test || write_file(folder, cg_lit_file_name(&reduction->config), cg_lit_visible(test),
                               FALSE, error);
}

cg_experiment_request_t cg_machine_test_request(const cg_bug_t *bug)
{
    cg_experiment_request_t request = cg_request_for(CG_ISOLATE, bug->reduced);
    request.on_reduced = TRUE;
    return request;
}

const cg_reduction_t *cg_machine_test(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    cg_experiment_request_t request = cg_machine_test_request(bug);
    const cg_reduction_t *test = cg_catalog_result(catalog, &request);
    return test && test->module ? test : NULL;
}

gboolean cg_filing_write(cg_store_t *store, const cg_catalog_t *catalog, const cg_bug_t *bug,
                         const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "cannot make the folder %s: %s", folder,
                       g_strerror(errno));
    g_autoptr(cg_finding_t) reduced = cg_bug_reproducer(bug, store, error);
    if (!reduced)
        return FALSE;
    g_autoptr(GPtrArray) same = g_ptr_array_new();
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autoptr(GPtrArray) passes = g_ptr_array_new();
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(reduced->text, cg_backend_of(reduced->config.triple));
    cg_filing_t filing = {
        .catalog = catalog,
        .bug = bug,
        .reduced = reduced,
        .module = bug->reduced->reduction->module,
        .machine_test = cg_machine_test(catalog, bug),
        .signature = signature,
        .toolchain = cg_catalog_toolchain(catalog, reduced->config.build),
        .replays =
            {[CG_REPLAY_SAME] = same, [CG_REPLAY_CHANGED] = changed, [CG_REPLAY_PASSES] = passes},
    };
    return replay_elsewhere(&filing, error) && write_test(folder, bug->reduced->reduction, error) &&
           write_test(folder, filing.machine_test, error) &&
           write_file(folder, "repro.sh", cg_filing_script(&filing), TRUE, error) &&
           write_file(folder, "issue.md", cg_filing_issue(&filing), FALSE, error);
}
