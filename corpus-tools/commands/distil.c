/* distil.c - cgcorpus distil: the smallest pack that shows every known bug. */
#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/suite.h"
#include "proto/base/text.h"
#include "proto/format/pack.h"

#define USAGE "distil -o PACK [--all]"

static gboolean may_replace(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return TRUE;
    g_autoptr(cg_pack_t) pack = S_ISREG(status.st_mode) ? cg_pack_open(path, NULL) : NULL;
    return pack || cg_fail(error, CG_ERROR_INPUT, "%s exists and is not a pack", path);
}

/* A failure leaves the previous pack in place. */
static gboolean write_pack(const cg_query_t *query, const GPtrArray *bugs, const char *path,
                           cg_suite_counts_t *counts, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%08x", path, g_random_int());
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(draft, CG_PACK_LASTING, error);
    if (!writer || !cg_suite_write(query->store, query->catalog, bugs, writer, counts, error) ||
        !cg_pack_writer_commit(writer, error))
        return FALSE;
    if (g_rename(draft, path) == 0)
        return TRUE;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s: %s", path, g_strerror(errno));
    g_unlink(draft);
    return FALSE;
}

static void report(const cg_suite_counts_t *counts, const char *path)
{
    g_autofree char *word = cg_text_shell_word(path);
    cg_note("%u bug%s in %u module%s; check a build with: cgsweep --llvm X --as-written %s",
            counts->bugs, cg_plural(counts->bugs), counts->modules, cg_plural(counts->modules),
            word);
    if (counts->unreduced)
        cg_note("%u not reduced; 'cgcorpus reduce --all' first gives a smaller pack",
                counts->unreduced);
    if (counts->commandless)
        cg_note("%u stayed bitcode, with no RUN: line, so --as-written skips them",
                counts->commandless);
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "output");
    if (!path || g_str_equal(path, "-") || *cg_settings_arguments(settings))
        return cg_fail(error, CG_ERROR_USAGE, "usage: cgcorpus " USAGE);
    g_auto(cg_query_t) query = {0};
    if (!may_replace(path, error) || !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    cg_stop_on_signals(query.store);
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    for (guint i = 0; i < query.catalog->bugs->len; i++) {
        cg_bug_t *bug = query.catalog->bugs->pdata[i];
        if (cg_settings_switch(settings, "all") || cg_bug_is_listed(bug))
            g_ptr_array_add(bugs, bug);
    }
    cg_suite_counts_t counts = {0};
    if (write_pack(&query, bugs, path, &counts, error))
        report(&counts, path);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "PACK", "The pack to write; an existing one is replaced", FALSE, NULL},
    {"all", 0, NULL, "Take every verdict, and ignored bugs too", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_distil_command = {
    "distil",
    {USAGE, "Write the smallest pack that shows every known bug", CG_STORE_SETTINGS, options},
    run,
};
