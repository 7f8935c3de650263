/* loaded.c - finds the code that a build runs besides llc, opt and libLLVM: plugins, libraries of
 * its own, and the programs behind its wrappers. */
#include <glib/gstdio.h>
#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/toolchain/internal.h"

enum {
    SCRIPT_BYTES_MAX = 1 << 20
};

/* These differ from node to node and with each update, so they must not make a new build. */
static gboolean belongs_to_system(const char *path)
{
    static cg_pattern_t system_folder =
        CG_PATTERN("^(?!.*(?i:llvm))/(?:(?:usr/)?(?:s?bin|lib[^/]*)|nix/store)/");
    /* A toolchain or an environment module may bring its own copies. */
    static cg_pattern_t dependency = CG_PATTERN(
        "/(?:ld|lib(?:c|m|dl|rt|pthread|(?:std)?c\\+\\+(?:abi)?|gcc_s|unwind|atomic|z|zstd|lzma|"
        "xml2|iconv|icu\\w+|tinfow?|ncursesw?|edit|bsd|md|ffi|z3|pfm|(?:a|hwa|l|m|t|ub)san|"
        "clang_rt|(?:je|tc|mi)malloc\\w*))[-.][^/]*$");
    return cg_pattern_matches(&system_folder, path) || cg_pattern_matches(&dependency, path);
}

/* Adds group 1 of each match to FOUND, which frees it. */
static void find_all(cg_pattern_t *pattern, const char *text, GPtrArray *found)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(pattern, text);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
}

void cg_code_add_loaded(GPtrArray *code, const char *log)
{
    static cg_pattern_t loading = CG_PATTERN("(?m)(?:calling init|initialize program): (.+)$");
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    find_all(&loading, log, names);
    CG_EACH_POINTER (const char, name, names) {
        g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
        if (path && !belongs_to_system(cg_toolchain_real_path(path)))
            cg_code_add(code, path);
    }
}

/* The text of PATH if it is a script, else NULL. */
static char *read_script(const char *path)
{
    GStatBuf status;
    g_autofree char *text = NULL;
    if (g_stat(path, &status) != 0 || status.st_size > SCRIPT_BYTES_MAX ||
        !g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    gboolean is_script = g_str_has_prefix(text, "#!") || g_str_has_suffix(path, ".sh");
    return is_script ? g_steal_pointer(&text) : NULL;
}

/* A script also names its logs, and those change with every job. */
static void add_if_code(GPtrArray *code, const char *path)
{
    if (!path || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return;
    const char *real = cg_toolchain_real_path(path);
    if (belongs_to_system(real) && !g_str_has_suffix(path, ".so"))
        return;
    g_autofree char *script = read_script(real);
    if (script || cg_code_traits(real).is_elf)
        cg_code_add(code, real);
}

/* WORD may begin with a variable, which stands for one of FOLDERS if for anything known. */
static void add_word(GPtrArray *code, const char *word, const GPtrArray *folders)
{
    static cg_pattern_t numbered_tool = CG_PATTERN("^(?:llc|opt)-\\d+$");
    static cg_pattern_t file_name = CG_PATTERN("/.|\\.s[oh]\\b");
    g_autofree char *on_path =
        cg_pattern_matches(&numbered_tool, word) ? g_find_program_in_path(word) : NULL;
    add_if_code(code, g_path_is_absolute(word) ? word : on_path);
    if (!cg_pattern_matches(&file_name, word))
        return;
    const char *tail = strchr("$~", *word) && strchr(word, '/') ? strchr(word, '/') : word;
    CG_EACH_POINTER (const char, folder, folders) {
        g_autofree char *path = g_build_filename(folder, tail, NULL);
        add_if_code(code, path);
    }
}

void cg_code_add_named(GPtrArray *code, const char *path)
{
    static cg_pattern_t bare = CG_PATTERN("([^\\s\"'`=:;,()<>|&{}]+)");
    static cg_pattern_t quoted = CG_PATTERN("[\"']([^\"'\\n]+)(?=[\"'])");
    g_autofree char *script = read_script(path);
    if (!script)
        return;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    find_all(&bare, script, words);
    find_all(&quoted, script, words);
    g_autofree char *own_folder = g_path_get_dirname(path);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, own_folder);
    g_ptr_array_add(folders, (gpointer)g_get_home_dir());
    CG_EACH_POINTER (char, word, words) {
        if (g_path_is_absolute(word) && g_file_test(word, G_FILE_TEST_IS_DIR) &&
            !g_ptr_array_find_with_equal_func(folders, word, g_str_equal, NULL))
            g_ptr_array_add(folders, word);
    }
    CG_EACH_POINTER (const char, word, words)
        add_word(code, word, folders);
}
