/* files.h - paths, folders, text files, file descriptors and files in memory. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* RELATIVE below the installation prefix, such as "libexec/cgsweep/cgsweep-runner".
 * Owned by the caller. */
char *cg_installed_path(const char *relative);

/* PATH made absolute against the current folder, links left alone. Owned by the caller. */
char *cg_absolute_path(const char *path);

/* Leaves only absolute folders in PATH, so that no program is found in the current folder, which
 * may be a stranger's. Call it before any thread starts. */
void cg_drop_relative_search_path(void);

typedef int cg_descriptor_t;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(cg_descriptor_t, close, -1)

/* A file in memory that holds CONTENT, or nothing if that is NULL; -1 on failure. */
cg_descriptor_t cg_memory_file(GBytes *content, GError **error);
GBytes *cg_memory_file_read(cg_descriptor_t file, GError **error);

/* Removes the files in FOLDER, except the one named KEPT, which may be NULL. */
void cg_remove_files(const char *folder, const char *kept);

/* Removes PATH and all below it, and follows no link. FALSE if there is no such path. */
gboolean cg_remove_tree(const char *path);

/* The absolute path of a private temporary folder; NULL on failure. */
typedef char *cg_scratch_t;
cg_scratch_t cg_scratch_new(GError **error);
void cg_scratch_remove(cg_scratch_t scratch);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(cg_scratch_t, cg_scratch_remove, NULL)

/* The sorted paths below FOLDER that match the shell PATTERN. Free with g_strfreev(). */
char **cg_glob(const char *folder, const char *pattern);

/* The text of a log or a report that a user names, owned by the caller. PATH "-" is standard
 * input. Fails with CG_ERROR_INPUT. */
char *cg_read_text_file(const char *path, GError **error);
