/* files.h - file descriptors, files in memory, and folders. */
#pragma once

#include <glib.h>
#include <unistd.h>

typedef int cg_descriptor_t;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(cg_descriptor_t, close, -1)

/* A file in memory that holds CONTENT, or nothing if that is NULL; -1 on failure. */
cg_descriptor_t cg_memory_file(GBytes *content, GError **error);
GBytes *cg_memory_file_read(cg_descriptor_t file, GError **error);

/* Removes the files in FOLDER, except the one named KEPT, which may be NULL. */
void cg_remove_files(const char *folder, const char *kept);

/* The sorted paths below FOLDER that match the shell PATTERN. Free with g_strfreev(). */
char **cg_glob(const char *folder, const char *pattern);
