/* internal.h - what the files of this folder share. */
#pragma once

#include "worker/lib/toolchain/toolchain.h"

/* toolchain.c: a build's files. CODE is as in cg_toolchain_t. Strings are interned. */

typedef struct {
    gboolean is_elf, symbols, sanitized;
} cg_code_traits_t;

/* PATH with its links resolved, or as it is if it leads nowhere. Interned. */
const char *cg_toolchain_real_path(const char *path);

gboolean cg_is_program(const char *path);

/* Adds the real path of a file to FILES, unless it is there. */
void cg_code_add(GPtrArray *files, const char *path);

cg_code_traits_t cg_code_traits(const char *path);
const char *cg_code_stamp(const char *code);

/* A file with no ELF build id is hashed; the folder CACHE, unless NULL, remembers that. */
const char *cg_code_id(const char *code, const char *cache, GError **error);

/* probe.c */

typedef struct {
    cg_toolchain_t toolchain;
    gboolean wrapped;             /* llc or opt is a wrapper, so a runner would bypass it */
    const char *components;       /* the shared libLLVM* files of the build, one a line */
    const char *system_libraries; /* the others that llc loads, one a line */
} cg_probed_t;

/* Describes the build of the program LLC by running it. */
gboolean cg_toolchain_probe(const char *llc, const char *cache, cg_probed_t *probed,
                            GError **error);

/* Why no runner can stand in for the build's tools, or NULL. */
const char *cg_toolchain_obstacle(const cg_probed_t *probed);

/* link.c */

/* The interned path of a loadable library for a build that has none, linked into CACHE unless it
 * is there already. */
const char *cg_toolchain_link(const cg_probed_t *probed, const char *cache, GError **error);
