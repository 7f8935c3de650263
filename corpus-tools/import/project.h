/* project.h - compiles C and C++ files to unoptimized IR, on several threads. */
#pragma once

#include "worker/lib/clang/clang.h"
#include "worker/lib/corpus/unpack.h"

typedef struct cg_project cg_project_t;

/* ROOTS are what the user named. FLAGS are given to clang for each unit. Both are borrowed. */
cg_project_t *cg_project_new(const char *const *roots, const char *const *flags);
void cg_project_free(cg_project_t *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_project_t, cg_project_free)

/* Whether PATH is named like a source file or a compilation database. */
gboolean cg_is_project_file(const char *path);

/* Adds such a file. Fails with CG_ERROR_INPUT if it is a database that cannot be read. */
gboolean cg_project_add(cg_project_t *project, const char *path, GError **error);

gboolean cg_project_is_empty(const cg_project_t *project);

/* Gives SINK an entry for each unit, in order, on this thread. A source that a database lists is
 * compiled only as the database says. Shows progress and failures on stderr. */
gboolean cg_project_compile(cg_project_t *project, const cg_toolchain_t *toolchain,
                            cg_limits_t limits, guint threads, cg_sink_t sink, GError **error);
