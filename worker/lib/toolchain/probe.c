/* probe.c - learns what an llc is from a run of "llc --version". */
#include <glib/gstdio.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/process.h"
#include "proto/runner/protocol.h"
#include "worker/lib/toolchain/internal.h"

enum {
    SCRIPT_BYTES_MAX = 1 << 20,
    VERSION_TRIES = 3, /* a shared file system or a full host can fail one start */
    RETRY_PAUSE_US = 100000,
    UNOPTIMIZED_SLOWNESS = 20,
    SANITIZED_SLOWNESS = 4,
};

/* --- The code that a build runs besides llc, opt and libLLVM ---
 *
 * That is plugins, libraries of its own, and the programs behind its wrappers. */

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

/* Adds the libraries and programs in LOG, which the dynamic loader wrote, but not the system's. */
static void add_loaded_code(GPtrArray *code, const char *log)
{
    static cg_pattern_t loading = CG_PATTERN("(?m)(?:calling init|initialize program): (.+)$");
    g_autoptr(GPtrArray) names = cg_pattern_intern_all(&loading, log);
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

/* Adds the programs, libraries and scripts that the script PATH names. It may use them only for
 * some jobs, so no single run shows them. */
static void add_code_named_in(GPtrArray *code, const char *path)
{
    static cg_pattern_t bare = CG_PATTERN("([^\\s\"'`=:;,()<>|&{}]+)");
    static cg_pattern_t quoted = CG_PATTERN("[\"']([^\"'\\n]+)(?=[\"'])");
    g_autofree char *script = read_script(path);
    if (!script)
        return;
    g_autoptr(GPtrArray) words = cg_pattern_intern_all(&bare, script);
    g_autoptr(GPtrArray) strings = cg_pattern_intern_all(&quoted, script);
    CG_EACH_POINTER (char, string, strings)
        g_ptr_array_add(words, string);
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

/* --- The version and the code of a build --- */

/* Group 1 of every match of PATTERN in the lines of TEXT, interned. */
static GPtrArray *match_all(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return cg_pattern_intern_all(&(cg_pattern_t){pattern, regex}, text);
}

static const char *match_first(const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) found = match_all(pattern, text);
    return found->len ? found->pdata[0] : "";
}

/* Ends WORDS with NULL. */
static const char *join(GPtrArray *words, const char *separator)
{
    g_ptr_array_add(words, NULL);
    return cg_phrase_take(g_strjoinv(separator, (char **)words->pdata));
}

/* LOG gets the dynamic loader's list of the programs and libraries that it loaded. This finds
 * the real files behind wrappers, search paths and symbolic links. */
static gboolean run_version(const char *llc, char **output, char **log, GError **error)
{
    const char *argv[] = {llc, "--version", NULL};
    g_auto(GStrv) environment = g_environ_unsetenv(
        g_environ_setenv(g_get_environ(), "LD_DEBUG", "files", TRUE), "LD_DEBUG_OUTPUT");
    /* Jobs do not inherit it, so what it loads is no part of the build. */
    environment = g_environ_unsetenv(environment, "LD_PRELOAD");
    g_autoptr(GError) problem = NULL;
    int status = 0;
    for (int tries = 0; tries < VERSION_TRIES; tries++) {
        g_usleep(tries ? RETRY_PAUSE_US : 0);
        g_clear_pointer(output, g_free);
        g_clear_pointer(log, g_free);
        g_clear_error(&problem);
        if (cg_process_run((cg_process_t){argv, .environment = environment}, output, log, &status,
                           &problem) &&
            status == 0)
            return TRUE;
    }
    if (problem)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s", problem->message);
    const char *complaint = match_first("^(?! *\\d+:\\t)(.+)$", *log);
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s --version failed%s%s", llc,
                   *complaint ? ": " : "", complaint);
}

/* Upstream's llc does not print the revision, but a build tree and an installation keep it in a
 * header. A header newer than llc describes a build that is still under way. */
static const char *revision_in_header(const char *tools)
{
    const char *header = cg_phrase("%s/../include/llvm/Support/VCSRevision.h", tools);
    g_autofree char *text = NULL;
    GStatBuf of_llc;
    GStatBuf of_header;
    if (g_stat(cg_phrase("%s/llc", tools), &of_llc) != 0 || g_stat(header, &of_header) != 0 ||
        of_header.st_mtime > of_llc.st_mtime || !g_file_get_contents(header, &text, NULL, NULL))
        return "";
    return match_first("^#define LLVM_REVISION R?\"\\(?([\\w.+-]+)", text);
}

static gboolean read_version(const char *llc, const char *output, cg_toolchain_t *toolchain,
                             GError **error)
{
    toolchain->version = match_first("LLVM version (\\d[\\w.+~-]*)", output);
    if (!*toolchain->version)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s --version names no LLVM version", llc);
    toolchain->major = (guint)g_ascii_strtoull(toolchain->version, NULL, 10);
    toolchain->revision = match_first("LLVM version \\d.*[ (]([0-9a-f]{7,64})\\)?\\r?$", output);
    if (!*toolchain->revision)
        toolchain->revision = revision_in_header(toolchain->tools);
    toolchain->slowness = strstr(output, "DEBUG build") ? UNOPTIMIZED_SLOWNESS : 1;
    toolchain->assertions = strstr(output, "with assertions") != NULL;
    toolchain->host_triple = match_first("Default target: *([\\w.-]+)", output);
    g_autoptr(GPtrArray) architectures = match_all("^    ([\\w-]+) +- ", output);
    toolchain->architectures = join(architectures, " ");
    return TRUE;
}

/* Adds the llc that really ran, and says whether another program started it. */
static gboolean add_wrapped(GPtrArray *code, const char *log)
{
    guint known = code->len;
    g_autoptr(GPtrArray) programs = match_all("initialize program: ((?:.*/)?llc[^/\\n]*)$", log);
    for (guint i = 0; i < programs->len; i++) {
        g_autofree char *path = g_find_program_in_path(programs->pdata[i]);
        if (path)
            cg_code_add(code, path);
    }
    return code->len > known || programs->len > 1;
}

/* What the loader says of PROGRAM, owned by the caller; or NULL. */
static char *loader_log(const char *program)
{
    g_autofree char *output = NULL;
    char *log = NULL;
    run_version(program, &output, &log, NULL);
    return log;
}

static const char *find_components(const char *log, GPtrArray *code)
{
    g_autoptr(GPtrArray) loaded = match_all("calling init: (.*/libLLVM[^/\\n]*)$", log);
    g_autoptr(GPtrArray) components = g_ptr_array_new();
    for (guint i = 0; i < loaded->len; i++) {
        cg_code_add(components, loaded->pdata[i]);
        cg_code_add(code, loaded->pdata[i]);
    }
    return join(components, "\n");
}

/* CODE begins with llc, whose log has been read. The tools behind a wrapper are asked themselves,
 * since it may hide their logs. */
static void add_behind_wrappers(GPtrArray *code, const char *opt)
{
    static cg_pattern_t tool = CG_PATTERN("/(?:llc|opt)(?!.*\\.so)(?:[-.][^/]*)?$");
    for (guint i = 0; i < code->len; i++) {
        const char *path = code->pdata[i];
        gboolean is_tool = path == cg_toolchain_real_path(opt) ||
                           (i && cg_pattern_matches(&tool, path) && cg_code_traits(path).is_elf);
        g_autofree char *log = is_tool ? loader_log(path) : NULL;
        if (log)
            add_loaded_code(code, log);
        add_code_named_in(code, path);
    }
}

const char *cg_toolchain_obstacle(const cg_probed_t *probed)
{
    if (probed->toolchain.major < CG_RUNNER_OLDEST_LLVM)
        return "the fast path needs LLVM " G_STRINGIFY(CG_RUNNER_OLDEST_LLVM) " or later";
    if (probed->wrapped)
        return "its llc or opt is a wrapper";
    return probed->toolchain.sanitized ? "it is built with a sanitizer" : NULL;
}

static void read_code(const char *llc, const char *log, cg_probed_t *probed)
{
    cg_toolchain_t *toolchain = &probed->toolchain;
    g_autoptr(GPtrArray) code = g_ptr_array_new();
    g_autofree char *opt = g_build_filename(toolchain->tools, "opt", NULL);
    cg_code_add(code, llc);
    cg_code_add(code, opt);
    probed->wrapped = add_wrapped(code, log);
    for (guint i = 0; i < code->len; i++) {
        cg_code_traits_t traits = cg_code_traits(code->pdata[i]);
        probed->wrapped |= !traits.is_elf;
        toolchain->symbols |= traits.symbols;
        toolchain->sanitized |= traits.sanitized;
    }
    /* With BUILD_SHARED_LIBS, opt has libraries that llc does not load. */
    g_autofree char *opt_log = strstr(log, "/libLLVMCore.") ? loader_log(opt) : NULL;
    g_autofree char *logs = g_strconcat(log, opt_log, NULL);
    probed->components = find_components(logs, code);
    add_loaded_code(code, logs);
    if (probed->wrapped)
        add_behind_wrappers(code, opt);
    toolchain->code = join(code, "\n");
    g_autoptr(GPtrArray) others = match_all("calling init: (.*/lib(?!LLVM)[^/\\n]*)$", log);
    probed->system_libraries = join(others, "\n");

    /* A library is initialized after its dependencies, so the last is the one that llc calls. */
    g_autoptr(GPtrArray) wholes = match_all("^(.*/libLLVM[-.][^/\\n]*)$", probed->components);
    const char *whole = wholes->len ? wholes->pdata[wholes->len - 1] : "";
    if (*whole)
        toolchain->symbols = cg_code_traits(whole).symbols;
    toolchain->library = cg_toolchain_obstacle(probed) ? "" : whole;
    toolchain->growing_library = toolchain->sanitized ? "" : whole;
}

/* The folder in which llc and opt have their plain names: where their links lead, else LLC's
 * own. */
static const char *tools_folder(const char *llc, GError **error)
{
    const char *real = cg_toolchain_real_path(llc);
    g_autofree char *given_folder = g_path_get_dirname(llc);
    g_autofree char *real_folder = g_path_get_dirname(real);
    const char *given_opt = cg_phrase("%s/opt", given_folder);
    gboolean is_named = g_str_has_suffix(llc, "/llc");
    gboolean has_own_opt = is_named && g_file_test(given_opt, G_FILE_TEST_EXISTS) &&
                           cg_toolchain_real_path(given_opt) !=
                               cg_toolchain_real_path(cg_phrase("%s/opt", real_folder));
    if (!has_own_opt && cg_toolchain_real_path(cg_phrase("%s/llc", real_folder)) == real)
        return g_intern_string(real_folder);
    if (is_named)
        return cg_toolchain_real_path(given_folder);
    cg_fail(error, CG_ERROR_ENVIRONMENT,
            "%s is not named llc; link it and opt into a folder under their plain names, and give "
            "that folder",
            llc);
    return NULL;
}

gboolean cg_toolchain_probe(const char *llc, const char *cache, cg_probed_t *probed, GError **error)
{
    cg_toolchain_t *toolchain = &probed->toolchain;
    g_autofree char *output = NULL;
    g_autofree char *log = NULL;
    *toolchain = (cg_toolchain_t){.tools = tools_folder(llc, error)};
    if (!toolchain->tools || !run_version(llc, &output, &log, error) ||
        !read_version(llc, output, toolchain, error))
        return FALSE;
    read_code(llc, log, probed);
    if (toolchain->sanitized)
        toolchain->slowness *= SANITIZED_SLOWNESS;
    toolchain->stamp = cg_code_stamp(toolchain->code);
    toolchain->build = cg_code_id(toolchain->code, cache, error);
    return toolchain->build != NULL;
}
