/* prune.c - cgcorpus prune: forgets old sweeps and toolchains. */
#include <stdio.h>
#include <stdlib.h>

#include "coordinator/lib/catalog/catalog.h"
#include "coordinator/lib/store/prune.h"
#include "corpus-tools/commands/command.h"
#include "proto/base/files.h"
#include "proto/base/text.h"

/* Whether TOOLS is where a sweep would find llc in FOLDER, which may be gone by now. */
static gboolean holds_tools(const char *folder, const char *tools)
{
    static const char *const places[] = {"bin", "", "build/bin"};
    g_autofree char *real = realpath(folder, NULL);
    g_autofree char *absolute = cg_absolute_path(real ? real : folder);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = g_build_filename(absolute, places[i], NULL);
        if (g_str_equal(place, tools))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_named(const char *name, const cg_toolchain_t *toolchain)
{
    g_autofree char *series = g_strconcat(name, ".", NULL);
    return g_str_equal(name, toolchain->build) || g_str_equal(name, toolchain->version) ||
           g_str_has_prefix(toolchain->version, series) || holds_tools(name, toolchain->tools);
}

static gboolean add_builds(GPtrArray *builds, const char *name, const GArray *toolchains,
                           GError **error)
{
    const cg_toolchain_t *commit = NULL;
    if (!cg_find_revision(toolchains, name, &commit, error))
        return FALSE;
    guint before = builds->len;
    g_autoptr(GString) known = g_string_new(NULL);
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        if ((*name && is_named(name, toolchain)) ||
            (commit && g_str_has_prefix(toolchain->revision, name)))
            g_ptr_array_add(builds, (gpointer)toolchain->build);
        g_string_append_printf(known, "\n  %s  %s  %s", toolchain->build,
                               cg_toolchain_label(toolchain), toolchain->tools);
    }
    return builds->len > before ||
           cg_fail(error, CG_ERROR_USAGE, "--llvm %s: no sweep has used it. The state knows:%s",
                   name, known->len ? known->str : " none");
}

static GPtrArray *find_builds(cg_store_t *store, const char *const *names, GError **error)
{
    g_autoptr(GArray) toolchains = cg_store_toolchains(store, error);
    if (!toolchains)
        return NULL;
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    for (; *names; names++) {
        if (!add_builds(builds, *names, toolchains, error))
            return NULL;
    }
    g_ptr_array_add(builds, NULL);
    return g_steal_pointer(&builds);
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *names = cg_settings_list(settings, "llvm");
    cg_prune_t prune = {.keep = G_MAXUINT,
                        .drops_copies = cg_settings_switch(settings, "copies"),
                        .dry_run = cg_settings_switch(settings, "dry-run")};
    if (*cg_settings_arguments(settings) ||
        (!*names && !cg_settings_given(settings, "keep") && !prune.drops_copies))
        return cg_fail(error, CG_ERROR_USAGE, "say what to prune: --keep N, --llvm X or --copies");
    if (!cg_settings_count(settings, "keep", 1, G_MAXINT, &prune.keep, error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_store_t) store = cg_store_open(settings, CG_STORE_EXISTING, error);
    g_autoptr(GPtrArray) builds = store ? find_builds(store, names, error) : NULL;
    if (!builds)
        return CG_EXIT_USAGE;
    prune.builds = (const char *const *)builds->pdata;
    cg_pruned_t pruned;
    if (!cg_store_prune(store, &prune, &pruned, error))
        return CG_EXIT_USAGE;
    const char *verb = prune.dry_run ? "Would remove" : "Removed";
    printf("%s %s and %s, keeping %s and all reproducers, history and marks.\n", verb,
           cg_phrase_count(pruned.sweeps, "sweep"), cg_phrase_count(pruned.results, "result"),
           cg_phrase_count(pruned.sweeps_kept, "sweep"));
    if (pruned.copies)
        printf("%s the copied tools of %s.\n", verb, cg_phrase_count(pruned.copies, "build"));
    return CG_EXIT_DONE;
}

/* These are options and not settings, or the LLVM that cgsweep.conf names would be pruned. */
static const cg_option_t options[] = {
    {"keep", 0, "N", "Keep only the newest N sweeps", FALSE, NULL},
    {"llvm", 0, "X", "Remove the results of this version, revision, install prefix or build id",
     TRUE, NULL},
    {"copies", 0, NULL, "Remove every kept copy of a build, also those of bisections", FALSE, NULL},
    {"dry-run", 0, NULL, "Only say what would be removed", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_prune_command = {
    "prune",
    {"prune [--keep N] [--llvm X] [--copies]", "Forget old sweeps or toolchains", CG_STORE_SETTINGS,
     options},
    run,
};
