/* distil.c - cgcorpus distil: the smallest pack that shows every known bug. */
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/pack_file.h"
#include "corpus-tools/filing/suite.h"
#include "proto/base/text.h"

#define USAGE "distil -o PACK [--all]"

struct contents {
    const cg_query_t *query;
    const GPtrArray *bugs;
    cg_suite_counts_t counts;
};

static gboolean fill_pack(cg_pack_writer_t *writer, gpointer data, GError **error)
{
    struct contents *contents = data;
    return cg_suite_write(contents->query->store, contents->query->catalog, contents->bugs, writer,
                          &contents->counts, error);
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
    if (!cg_pack_check_output(path, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    cg_stop_on_signals(query.store);
    g_autoptr(GPtrArray) bugs = g_ptr_array_new();
    for (guint i = 0; i < query.catalog->bugs->len; i++) {
        cg_bug_t *bug = query.catalog->bugs->pdata[i];
        if (cg_settings_switch(settings, "all") || cg_bug_is_listed(bug))
            g_ptr_array_add(bugs, bug);
    }
    struct contents contents = {&query, bugs, {0}};
    if (cg_pack_save(path, &cg_suite_names, fill_pack, &contents, error))
        report(&contents.counts, path);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "PACK", "The pack to write; one that holds other modules is added to", FALSE,
     NULL},
    {"all", 0, NULL, "Take every verdict, and ignored bugs too", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_distil_command = {
    "distil",
    {USAGE, "Write the smallest pack that shows every known bug", CG_STORE_SETTINGS, options},
    run,
};
