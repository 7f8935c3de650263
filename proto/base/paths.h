/* paths.h - the installation's own files, found relative to the running program. */
#pragma once

/* RELATIVE below the installation prefix, such as "libexec/cgsweep/cgsweep-runner".
 * Owned by the caller. */
char *cg_installed_path(const char *relative);

/* PATH made absolute against the current folder, links left alone. Owned by the caller. */
char *cg_absolute_path(const char *path);

/* Leaves only absolute folders in PATH, so that no program is found in the current folder, which
 * may be a stranger's. Call it before any thread starts. */
void cg_drop_relative_search_path(void);
