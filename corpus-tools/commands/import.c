/* import.c - cgcorpus import: builds a pack, or adds to one. */
#include "corpus-tools/commands/command.h"
#include "corpus-tools/import/importer.h"

enum {
    THREADS_MAX = 1024
};

static int run(const cg_settings_t *settings, GError **error)
{
    cg_import_t import = {
        .sources = cg_settings_arguments(settings),
        .pack = cg_settings_get(settings, "output"),
        .excluded = cg_settings_get(settings, "state"),
        .llvm = cg_settings_get(settings, "llvm"),
        .check = cg_settings_switch(settings, "check"),
        .clang_flags = cg_settings_list(settings, "clang-flag"),
        .threads = g_get_num_processors(),
        .prints_json = cg_settings_switch(settings, "json"),
    };
    if (!*import.sources || !import.pack || g_str_equal(import.pack, "-"))
        return cg_fail(error, CG_ERROR_USAGE, "name sources and a file: import SOURCE... -o PACK");
    if (!cg_settings_limits(settings, &import.limits, error) ||
        !cg_settings_count(settings, "jobs", 1, THREADS_MAX, &import.threads, error))
        return CG_EXIT_USAGE;
    return cg_import(&import, error) ? CG_EXIT_DONE : CG_EXIT_USAGE;
}

static const cg_option_t options[] = {
    {"output", 'o', "PACK", "The pack to make or to add to", FALSE, NULL},
    {"check", 0, NULL, "Parse every module with LLVM, and count those it rejects", FALSE, NULL},
    {"clang-flag", 0, "FLAG", "Give this to clang for each C or C++ file", TRUE, NULL},
    {"json", 0, NULL, "Print the counts as JSON", FALSE, NULL},
    {0},
};

const cg_command_t cg_import_command = {
    .name = "import",
    .line = {.usage = "import SOURCE... -o PACK",
             .summary =
                 "Pack folders, archives, reports, C projects, @LIST, - or stress:FIRST-LAST",
             .settings = "llvm " CG_LIMIT_SETTINGS " " CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS
                         " jobs",
             .options = options},
    .run = run,
};
