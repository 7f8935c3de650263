#include "corpus-tools/import/unoptimized.h"

#include <errno.h>

#include "proto/base/pattern.h"
#include "proto/base/span.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/source_kinds.h"

/* With these, IR has intrinsics that only a link-time optimizer lowers. */
static const char link_time_flags[] = "-flto* -fsplit-lto-unit -fwhole-program-vtables "
                                      "-fvirtual-function-elimination -ffat-lto-objects";

/* Folders of headers, forced headers, response files, profiles and so on. */
static void allow_named_paths(cg_project_unit_t *unit, const char *const *words, guint count)
{
    static cg_pattern_t path =
        CG_PATTERN("(?s)^(?:@|-[IF]|-i(?:system|quote)|-[\\w-]+=|(?!-))(.+)");
    for (guint i = 0; i < count; i++) {
        g_autofree char *named = cg_pattern_find(&path, words[i]);
        if (named && !(i && cg_span_in(cg_span_of(words[i - 1]), "-D -U -isysroot")) &&
            !g_str_equal(named, "/"))
            cg_project_unit_allow(unit, named);
    }
}

static void allow_own_files(cg_project_unit_t *unit, const cg_clang_flags_t *flags)
{
    if (!unit->may_read_what_it_names)
        return;
    g_autofree char *folder = g_path_get_dirname(unit->file);
    cg_project_unit_allow(unit, folder);
    cg_project_unit_allow(unit, unit->directory);
    allow_named_paths(unit, (const char *const *)flags->words->pdata, flags->words->len);
}

static gboolean has_obstacle(const cg_project_unit_t *unit, cg_compiled_t *why_not)
{
    const char *recipe = cg_source_recipe(unit->file);
    if (g_strv_length(unit->command) < 2)
        *why_not = (cg_compiled_t){.reason = CG_REASON_UNREADABLE,
                                   .detail = g_strdup("its entry lacks a file or a whole command")};
    else if (!cg_source_language(unit->file))
        *why_not = (cg_compiled_t){.reason = CG_REASON_NOT_IR,
                                   .detail = g_strdup(recipe ? recipe : "neither C nor C++")};
    else if (access(unit->file, R_OK) != 0)
        *why_not =
            (cg_compiled_t){.reason = CG_REASON_UNREADABLE, .detail = g_strdup(g_strerror(errno))};
    return why_not->reason != CG_REASON_NONE;
}

gboolean cg_compile_unoptimized(const cg_clang_t *clang, cg_project_unit_t *unit,
                                const char *const *extra, cg_compiled_t *compiled, char **dropped,
                                GError **error)
{
    if (has_obstacle(unit, compiled))
        return TRUE;
    g_autofree const char **command = cg_words_concat((const char *const *)unit->command, extra);
    g_autoptr(cg_clang_flags_t) flags = cg_clang_flags_new((char *const *)command);
    /* A directory that is gone holds nothing that the command could need. */
    const char *directory =
        g_file_test(unit->directory, G_FILE_TEST_IS_DIR) ? unit->directory : "/";
    cg_clang_t contained = *clang;
    allow_named_paths(unit, extra, g_strv_length((char **)extra));
    allow_own_files(unit, flags);
    contained.readable = (const char *const *)unit->readable->pdata;
    gboolean is_like_msvc = cg_clang_has_flag(flags, "--driver-mode=cl");
    g_autofree char *entering =
        g_strconcat(is_like_msvc ? "/clang:" : "", "-working-directory=", directory, NULL);
    if (!flags->is_cc1 &&
        !cg_clang_ask_driver(&contained, &flags, CG_WORDS(entering, "--", unit->file), compiled,
                             error))
        return FALSE;
    if (compiled->reason)
        return TRUE;

    cg_clang_remove_flags(flags, link_time_flags);
    allow_own_files(unit, flags);
    contained.readable = (const char *const *)unit->readable->pdata;
    g_auto(cg_result_t) result = {0};
    if (!cg_clang_run(&contained, flags,
                      CG_WORDS("-working-directory", directory, "-emit-llvm-bc",
                               "-disable-llvm-passes", "-disable-O0-optnone", "-w", "-o", "-",
                               unit->file),
                      NULL, &result, error))
        return FALSE;
    if (result.module)
        compiled->module = g_steal_pointer(&result.module);
    else
        cg_clang_explain(&result, compiled);
    *dropped = compiled->module && flags->dropped->len ? g_strdup(flags->dropped->str) : NULL;
    return TRUE;
}
