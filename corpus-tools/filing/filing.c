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

/* Maintainers ask which versions have a bug, and a sweep has only tried its original module. */
static GArray *replay_elsewhere(const cg_catalog_t *catalog, const cg_executors_t *executors,
                                cg_finding_t reduced, GError **error)
{
    g_autoptr(GArray) replays = g_array_new(FALSE, FALSE, sizeof(cg_filing_replay_t));
    const char *own = cg_llvm_label(cg_catalog_llvm(catalog, &reduced.config));
    reduced.limits.cpu_ms = MIN(reduced.limits.cpu_ms, REPLAY_MS);
    for (guint i = 0; i < catalog->toolchains->len; i++) {
        const cg_toolchain_t *other = &g_array_index(catalog->toolchains, cg_toolchain_t, i);
        cg_executor_t *executor = cg_executors_get(executors, other->build);
        if (!executor || g_str_equal(cg_toolchain_label(other), own))
            continue;
        g_autoptr(cg_replay_t) replay = cg_experiment_run(
            CG_REPLAY, &(cg_experiment_input_t){executor, .finding = &reduced}, error);
        if (!replay)
            return NULL;
        cg_filing_replay_t entry = {cg_toolchain_label(other), replay->result};
        /* Of builds with one label, the newest counts. */
        guint at = 0;
        while (at < replays->len &&
               !g_str_equal(g_array_index(replays, cg_filing_replay_t, at).llvm, entry.llvm))
            at++;
        g_array_set_size(replays, MAX(replays->len, at + 1));
        g_array_index(replays, cg_filing_replay_t, at) = entry;
    }
    return g_steal_pointer(&replays);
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

gboolean cg_filing_write(cg_store_t *store, const cg_catalog_t *catalog, const cg_bug_t *bug,
                         const cg_executors_t *executors, const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "cannot make the folder %s: %s", folder,
                       g_strerror(errno));
    g_autoptr(cg_finding_t) reduced = cg_bug_reproducer(bug, store, error);
    g_autoptr(GArray) replays =
        reduced ? replay_elsewhere(catalog, executors, *reduced, error) : NULL;
    if (!replays)
        return FALSE;
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(reduced->text, cg_backend_of(reduced->config.triple));
    cg_filing_t filing = {
        .catalog = catalog,
        .bug = bug,
        .reduced = reduced,
        .module = bug->reduced->reduction->module,
        .signature = signature,
        .toolchain = cg_catalog_toolchain(catalog, reduced->config.build),
        .replays = replays,
    };
    return write_file(folder, "reduced.ll", cg_lit_test(filing.module, &reduced->config, 1), FALSE,
                      error) &&
           write_file(folder, "repro.sh", cg_filing_script(&filing), TRUE, error) &&
           write_file(folder, "issue.md", cg_filing_issue(&filing), FALSE, error);
}
