#include "coordinator/lib/report/paths.h"

#include <string.h>

#include "coordinator/lib/report/phrase.h"
#include "proto/base/pattern.h"

typedef struct {
    const char *path; /* without a last slash */
    const char *name; /* that stands for it */
    guint64 length;
} root_t;

/* A lone root needs no name, unless it is a file. Several are told apart by their last names. */
static void add_root(GArray *roots, const char *path, gboolean is_alone)
{
    size_t length = strlen(path);
    while (length && path[length - 1] == '/')
        length--;
    path = cg_phrase("%.*s", (int)length, path);
    const char *slash = strrchr(path, '/');
    if (!slash)
        return;
    gboolean is_named = !is_alone || g_file_test(path, G_FILE_TEST_IS_REGULAR);
    CG_ADD_ROW(roots, root_t, path, is_named ? slash + 1 : ".", length);
}

static gboolean is_below(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && strchr("/", path[strlen(folder)]);
}

static const root_t *root_of(const GArray *roots, const char *path)
{
    CG_EACH (const root_t, root, roots) {
        if (is_below(path, root->path))
            return root;
    }
    return NULL;
}

/* A pack or a list names its modules by where they were, so their common folder is the root. */
static void add_common_root(GArray *roots, const GArray *origins)
{
    const char *common = NULL;
    CG_EACH (const cg_report_origin_t, row, origins) {
        if (!g_path_is_absolute(row->origin) || root_of(roots, row->origin))
            continue;
        common = common ? common : row->origin;
        while (common[1] && !is_below(row->origin, common))
            common = cg_phrase_take(g_path_get_dirname(common));
    }
    /* Below "/" or "/home" come names that are no part of a corpus. */
    if (common && strchr(common + 1, '/'))
        add_root(roots, common, TRUE);
}

GArray *cg_corpus_roots(const cg_report_t *report, const cg_catalog_t *catalog)
{
    GArray *roots = CG_ROWS(root_t);
    for (guint i = catalog->history->len; i-- > 0;) {
        GPtrArray *corpus = ((const cg_history_t *)catalog->history->pdata[i])->corpus;
        guint grown = g_ptr_array_find_with_equal_func(corpus, CG_GROWN_ORIGIN, g_str_equal, NULL);
        CG_EACH_POINTER (const char, path, corpus) {
            if (!root_of(roots, path))
                add_root(roots, path, corpus->len - grown == 1);
        }
    }
    add_common_root(roots, report->corpus.origins);
    return roots;
}

const char *cg_relative_paths(const GArray *roots, const char *text)
{
    static cg_rewrite_t elsewhere[] = {
        /* Debian's tools have a name that needs no folder. */
        {CG_PATTERN("(?<!\\S)/usr/lib/llvm-(\\d+)/bin/(llc|opt)\\b"), "\\2-\\1"},
        /* An error may name the state's server. */
        {CG_PATTERN("\\b(unix|rediss?)://\\S+"), "\\1://..."},
        /* These end with a name, whose folders may have spaces. */
        {CG_PATTERN("(?s)^((?:same as |grown:\\w+ from )?)@?(?:\\.\\.)?/(?:.*/)?"), "\\1"},
        {CG_PATTERN("(?<![^\\s'\"(=,@])(?!/dev/null\\b)(?:(?:\\.\\.)?/|[A-Z]:\\\\)"
                    "(?:[^\\s'\"]*[/\\\\])+"),
         ""},
    };
    if (!text || !strpbrk(text, "/\\"))
        return text;
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = text; *at;) {
        const root_t *root = at == text || strchr(" '\"(=", at[-1]) ? root_of(roots, at) : NULL;
        if (!root) {
            g_string_append_c(out, *at++);
            continue;
        }
        at += root->length;
        if (*at && g_str_equal(root->name, "."))
            at += strspn(at, "/");
        else
            g_string_append(out, root->name);
    }
    return cg_phrase_take(
        cg_rewrite(elsewhere, G_N_ELEMENTS(elsewhere), out->len ? out->str : "."));
}
