/* search.c - finds the LLVM that --llvm names, or all that are installed. */
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "worker/lib/toolchain/internal.h"

/* Searched after PATH: Debian, Fedora, Arch and Alpine, Gentoo, and manual installs. */
static const char *const usual_places[] = {
    "/usr/lib/llvm-[0-9]*/bin/llc", "/usr/lib64/llvm[0-9]*/bin/llc",
    "/usr/lib/llvm[0-9]*/bin/llc",  "/usr/lib/llvm/[0-9]*/bin/llc",
    "/usr/local/llvm*/bin/llc",     "/opt/llvm*/bin/llc",
    "/usr/local/bin/llc",           "/usr/bin/llc",
};

/* Below a folder that the user names: a prefix or build tree, its bin, or a checkout. */
static const char *const places_in_folder[] = {"bin/llc", "llc", "build/bin/llc"};

typedef struct {
    const char *llc; /* interned */
    guint major;     /* 0 if unknown */
    gboolean tried;
    const char *problem; /* why it is not usable; interned */
    cg_probed_t probed;
} candidate_t;

static gboolean probe(candidate_t *candidate, const char *cache)
{
    g_autoptr(GError) error = NULL;
    if (!candidate->tried && !cg_toolchain_probe(candidate->llc, cache, &candidate->probed, &error))
        candidate->problem = g_intern_string(error->message);
    candidate->tried = TRUE;
    if (candidate->probed.toolchain.major)
        candidate->major = candidate->probed.toolchain.major;
    return !candidate->problem;
}

/* A distribution's path tells the version, which saves running every llc. */
static guint major_in_path(const char *path)
{
    static cg_pattern_t major =
        CG_PATTERN("(?|^/usr/lib(?:64)?/llvm[-/]?(\\d+)/bin/llc|/llc-(\\d+))$");
    g_autofree char *digits = cg_pattern_find(&major, path);
    return digits ? (guint)g_ascii_strtoull(digits, NULL, 10) : 0;
}

static void add_candidates(GArray *candidates, const char *folder, const char *pattern,
                           const char *cache)
{
    g_auto(GStrv) paths = cg_glob(folder, pattern);
    for (char **path = paths; *path; path++) {
        const char *real = cg_toolchain_real_path(*path);
        gboolean wanted = cg_is_program(real);
        for (guint j = 0; wanted && j < candidates->len; j++)
            wanted = cg_toolchain_real_path(g_array_index(candidates, candidate_t, j).llc) != real;
        if (!wanted)
            continue;
        candidate_t candidate = {.llc = g_intern_string(*path), .major = major_in_path(real)};
        if (!candidate.major)
            probe(&candidate, cache);
        g_array_append_val(candidates, candidate);
    }
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    return (int)((const candidate_t *)b)->major - (int)((const candidate_t *)a)->major;
}

/* Among equal versions the order is that of PATH. */
static GArray *find_candidates(const char *cache)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(candidate_t));
    const char *path = g_getenv("PATH");
    g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        if (!g_path_is_absolute(*folder))
            continue;
        add_candidates(candidates, *folder, "llc", cache);
        add_candidates(candidates, *folder, "llc-[0-9][0-9]", cache);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(usual_places); i++)
        add_candidates(candidates, "/", usual_places[i], cache);
    g_array_sort(candidates, newest_first);
    return candidates;
}

static void fail_with_list(const GArray *candidates, const char *problem, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    CG_EACH (const candidate_t, each, candidates) {
        if (each->major && !each->problem)
            g_string_append_printf(list, "%s%u (%s)", list->len ? ", " : "", each->major,
                                   each->llc);
    }
    if (list->len)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s; found LLVM %s", problem, list->str);
    else
        cg_fail(error, CG_ERROR_ENVIRONMENT,
                "%s; install LLVM (the package llvm, say), or give --llvm the folder of a build",
                problem);
}

/* "19" and "19.1" both name 19.1.7. */
static gboolean names_version(const char *wanted, const char *version)
{
    return g_str_has_prefix(version, wanted) && !g_ascii_isdigit(version[strlen(wanted)]);
}

/* An llc that failed before it gave its version may have been the newest. */
static void note_unknown_versions(const GArray *candidates)
{
    CG_EACH (const candidate_t, each, candidates) {
        if (!each->major)
            cg_note("passed over an llc of unknown version: %s", each->problem);
    }
}

/* Never falls back to an older major version, whose bugs the user would blame on the newest. */
static gboolean find_by_version(const char *version, const char *cache, cg_probed_t *found,
                                GError **error)
{
    g_autoptr(GArray) candidates = find_candidates(cache);
    guint newest = candidates->len ? g_array_index(candidates, candidate_t, 0).major : 0;
    guint64 major = version ? g_ascii_strtoull(version, NULL, 10) : newest;
    const char *problem = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        candidate_t *each = &g_array_index(candidates, candidate_t, i);
        if (each->major != major)
            continue;
        if (!probe(each, cache)) {
            problem = problem ? problem : each->problem;
        } else if (!version || names_version(version, each->probed.toolchain.version)) {
            *found = each->probed;
            if (!version)
                note_unknown_versions(candidates);
            return TRUE;
        }
    }
    g_autofree char *absence = version ? g_strdup_printf("LLVM %s is not installed", version)
                                       : g_strdup("no usable LLVM was found");
    fail_with_list(candidates, problem ? problem : absence, error);
    return FALSE;
}

/* Interned, or NULL. */
static const char *llc_at(const char *spec)
{
    /* A name such as "llc-19" means what it does to a shell, whatever lies in this folder. */
    char *installed =
        g_str_has_prefix(spec, "llc") && !strchr(spec, '/') ? g_find_program_in_path(spec) : NULL;
    if (installed)
        return cg_phrase_take(installed);
    /* No shell has expanded a path from a settings file. */
    const char *path = cg_phrase_take(g_str_has_prefix(spec, "~/")
                                          ? g_build_filename(g_get_home_dir(), spec + 2, NULL)
                                          : cg_absolute_path(spec));
    for (size_t i = 0; i < G_N_ELEMENTS(places_in_folder); i++) {
        const char *llc = cg_phrase_take(g_build_filename(path, places_in_folder[i], NULL));
        if (cg_is_program(llc))
            return llc;
    }
    return cg_is_program(path) ? path : NULL;
}

gboolean cg_toolchain_is_at(const char *path)
{
    return llc_at(path) != NULL;
}

static gboolean find_by_path(const char *spec, const char *cache, cg_probed_t *found,
                             GError **error)
{
    const char *llc = llc_at(spec);
    if (llc)
        return cg_toolchain_probe(llc, cache, found, error);
    g_autoptr(GArray) candidates = find_candidates(NULL);
    g_autofree char *problem = g_strdup_printf(
        "no LLVM at %s: %s", spec,
        g_file_test(spec, G_FILE_TEST_IS_DIR)   ? "it holds no bin/llc (is llc built?)"
        : g_file_test(spec, G_FILE_TEST_EXISTS) ? "it is not a program"
                                                : "no such file or folder");
    fail_with_list(candidates, problem, error);
    return FALSE;
}

gboolean cg_toolchain_find(const char *spec, const char *cache, cg_toolchain_t *toolchain,
                           GError **error)
{
    g_autofree char *folder = cache ? cg_absolute_path(cache) : NULL;
    gboolean is_version = !spec || g_regex_match_simple("^\\d+(\\.\\d+)*$", spec, G_REGEX_RAW, 0);
    cg_probed_t found = {0};
    if (!(is_version ? find_by_version : find_by_path)(spec, folder, &found, error))
        return FALSE;
    g_autoptr(GError) problem = NULL;
    if (folder && !*found.toolchain.library)
        found.toolchain.library = cg_toolchain_link(&found, folder, &problem);
    if (!problem && *found.toolchain.library)
        found.toolchain.growing_library = found.toolchain.library;
    if (problem)
        cg_toolchain_use_tools(&found.toolchain, problem->message);
    *toolchain = found.toolchain;
    return TRUE;
}

GArray *cg_toolchain_list(void)
{
    g_autoptr(GArray) candidates = find_candidates(NULL);
    GArray *toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    CG_EACH (candidate_t, each, candidates) {
        if (probe(each, NULL))
            g_array_append_val(toolchains, each->probed.toolchain);
    }
    return toolchains;
}
