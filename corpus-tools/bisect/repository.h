/* repository.h - reads the user's git repository, and never writes to it. */
#pragma once

#include "coordinator/lib/store/bisection.h"
#include "corpus-tools/bisect/history.h"

/* Strings are interned. */
typedef struct {
    const char *name;    /* as the user gave it */
    const char *git_dir; /* absolute */
    const char *web;     /* such as https://github.com/llvm/llvm-project */
    gboolean is_partial; /* a clone that lacks the files of most commits */
    GHashTable *answers; /* by git's arguments, since many bugs ask the same; the caller frees it */
} cg_repository_t;

/* Runs git with WORDS and INPUT, which may be NULL. Returns what it printed without the last line
 * break, for the caller to own. Fails with CG_ERROR_ENVIRONMENT and git's complaint. */
char *cg_git(const char *const *words, const char *input, GError **error);

/* Call it before any thread starts. */
gboolean cg_repository_open(cg_repository_t *repository, const char *folder, GError **error);

/* The whole hash of the commit NAME, or NULL. Interned. */
const char *cg_repository_resolve(const cg_repository_t *repository, const char *name);

/* The best common ancestor of COMMITS, or NULL. Interned. */
const char *cg_repository_merge_base(const cg_repository_t *repository, const char *const *commits);

/* The commits after BASE up to each of TIPS. PATHS are the pathspecs of what the tools are built
 * from; if there are none, all but tests, documents and LLVM's other projects. */
cg_graph_t *cg_repository_graph(const cg_repository_t *repository, const char *base,
                                const char *const *tips, const char *const *paths, GError **error);

cg_commit_t cg_repository_commit(const cg_repository_t *repository, const char *hash);
