#include "corpus-tools/import/unoptimized.h"

#include <errno.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/source_kinds.h"

/* With these, IR has intrinsics that only a link-time optimizer lowers. */
static const char link_time_flags[] = "-flto* -fsplit-lto-unit -fwhole-program-vtables "
                                      "-fvirtual-function-elimination -ffat-lto-objects";

/* Folders of headers, forced headers, response files, profiles and so on, in the user's own WORDS.
 * A database chooses the folder that a relative one starts from, so that opens nothing. */
static void allow_named_paths(const cg_project_unit_t *unit, const char *const *words,
                              GPtrArray *readable)
{
    static cg_pattern_t path =
        CG_PATTERN("(?s)^(?:@|-[IF]|-i(?:system|quote)|-[\\w-]+=|(?!-))(.+)");
    for (guint i = 0; words[i]; i++) {
        g_autofree char *named = cg_pattern_find(&path, words[i]);
        if (named && !(i && cg_span_in(cg_span_of(words[i - 1]), "-D -U -isysroot")) &&
            !g_str_equal(named, "/") && (g_path_is_absolute(named) || !unit->is_listed))
            g_ptr_array_add(readable, g_steal_pointer(&named));
    }
}

/* The value that COMMAND gives the variable NAME before its flags, or NULL. */
static const char *assigned(const char *const *command, const char *name)
{
    const char *value = NULL;
    for (; *command && **command != '-'; command++) {
        if (g_str_has_prefix(*command, name) && (*command)[strlen(name)] == '=')
            value = *command + strlen(name) + 1;
    }
    return value;
}

/* clang gets no environment, so the folders in the variable NAME become values of FLAG. Those
 * that the user has exported may be read. */
static void add_search_variable(const char *const *command, const char *name, const char *flag,
                                cg_clang_flags_t *flags, GPtrArray *readable)
{
    const char *own = assigned(command, name);
    const char *value = own ? own : g_getenv(name);
    g_auto(GStrv) folders = g_strsplit(value ? value : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_ptr_array_add(flags->words, g_strconcat(flag, **folder ? *folder : ".", NULL));
        if (!own && g_path_is_absolute(*folder))
            g_ptr_array_add(readable, g_strdup(*folder));
    }
}

/* A report's toolchain is on another machine, so cg_clang_flags_new() leaves it out. A project's
 * has its C++ headers. */
static void add_gcc_toolchain(const char *const *command, const char *directory,
                              cg_clang_flags_t *flags)
{
    static cg_pattern_t flag = CG_PATTERN("(?s)^--?gcc-toolchain(?:=|$)(.*)");
    for (; *command; command++) {
        g_autofree char *joined = cg_pattern_find(&flag, *command);
        if (!joined)
            continue;
        const char *value = *joined || !command[1] ? joined : command[1];
        g_autofree char *folder =
            g_build_filename(g_path_is_absolute(value) ? "/" : directory, value, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(flags->words, g_strconcat("--gcc-toolchain=", folder, NULL));
        else
            g_string_append_printf(flags->dropped, " --gcc-toolchain=%s", value);
    }
}

/* The driver lists a toolchain's folders to find its headers, and says nothing if it may not. */
static void explain_missing_header(const char *const *command, cg_compiled_t *why_not)
{
    static cg_pattern_t names_toolchain = CG_PATTERN("^--?(gcc-toolchain|gcc-install-dir|sysroot)");
    while (*command && !cg_pattern_matches(&names_toolchain, *command))
        command++;
    if (!*command || !strstr(why_not->detail, "file not found"))
        return;
    g_autofree char *detail = why_not->detail;
    why_not->detail = g_strdup_printf("%s (%s may need --allow-read)", detail, *command);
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
    g_autoptr(GPtrArray) readable = g_ptr_array_new_with_free_func(g_free);
    CG_EACH_POINTER (const char, path, unit->readable)
        g_ptr_array_add(readable, g_strdup(path));
    if (unit->may_read_file)
        g_ptr_array_add(readable, g_strdup(unit->file));
    allow_named_paths(unit, extra, readable);
    gboolean is_cxx = strstr(cg_source_language(unit->file), "++") ||
                      cg_clang_has_flag(flags, "--driver-mode=g++");
    add_search_variable(command, "CPATH", "-I", flags, readable);
    add_search_variable(command, is_cxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH", "-isystem",
                        flags, readable);
    add_gcc_toolchain(command, directory, flags);
    g_ptr_array_add(readable, NULL);
    cg_clang_t contained = *clang;
    contained.readable = (const char *const *)readable->pdata;
    contained.reports_denials = TRUE;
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
    g_auto(cg_result_t) result = {0};
    if (!cg_clang_run(&contained, flags,
                      CG_WORDS("-working-directory", directory, "-emit-llvm-bc",
                               "-disable-llvm-passes", "-disable-O0-optnone", "-w", "-o", "-",
                               unit->file),
                      NULL, &result, error))
        return FALSE;
    compiled->module = g_steal_pointer(&result.module);
    if (!compiled->module) {
        cg_clang_explain(&result, compiled);
        explain_missing_header(command, compiled);
    }
    *dropped = compiled->module && flags->dropped->len ? g_strdup(flags->dropped->str) : NULL;
    return TRUE;
}
