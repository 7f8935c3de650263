/* toolchain.h - one build of LLVM: where it is, and what tells it from other builds. */
#pragma once

#include "proto/base/record.h"

/* Below the state folder. */
#define CG_TOOLCHAIN_CACHE "cache"

/* A plain value: its strings are interned, and "" when unset. */
typedef struct {
    const char *build;    /* hex id of its code; the same wherever the build is copied to */
    const char *version;  /* "19.1.7", "21.0.0git" */
    const char *revision; /* the commit that it was built from, if it says so */
    guint major;
    guint slowness;              /* its compile time relative to an optimized build; at least 1 */
    const char *tools;           /* the absolute folder of llc, opt and llvm-reduce */
    const char *library;         /* what a runner loads; "" if every job goes through the tools */
    const char *growing_library; /* in which --grow builds modules; may be another LLVM's */
    gboolean grows_newer_ir;     /* that LLVM is a later release */
    const char *host_triple;
    const char *architectures; /* as llc --version lists them, separated by spaces */
    const char *code;          /* the files that BUILD is made from, one a line */
    const char *stamp;         /* a hash of their sizes and times, for a quick check */
    gboolean assertions;
    gboolean symbols;   /* llc's internal functions have names, so symbolizing tells more */
    gboolean sanitized; /* cannot run under a limit on its mappings */
} cg_toolchain_t;

/* SPEC is a major version, an install prefix or a build directory; NULL takes the newest found,
 * and fails if that one does not work.
 * For a build with no libLLVM, links one into the folder CACHE, once, or says on stderr why the
 * tools are used instead; a NULL CACHE links nothing. Fails with CG_ERROR_ENVIRONMENT if there is
 * no such LLVM. */
gboolean cg_toolchain_find(const char *spec, const char *cache, cg_toolchain_t *toolchain,
                           GError **error);

/* Whether cg_toolchain_find() would find an llc at PATH, working or not. */
gboolean cg_toolchain_is_at(const char *path);

/* Sends every job through llc and opt, and says so on stderr, with the REASON. */
void cg_toolchain_use_tools(cg_toolchain_t *toolchain, const char *reason);

/* Every usable LLVM installed in the usual places, newest first, as an array of cg_toolchain_t. */
GArray *cg_toolchain_list(void);

/* Checks, without running anything, that this host has the same build at the same paths. */
gboolean cg_toolchain_check(const cg_toolchain_t *toolchain, GError **error);

/* Call after a check has passed. Later checks on this host then only compare file times. */
void cg_toolchain_restamp(cg_toolchain_t *toolchain);

/* Whether the program NAME, such as "opt", stands beside its llc. */
gboolean cg_toolchain_has_tool(const cg_toolchain_t *toolchain, const char *name);

/* The dynamic loader that the ELF file at PATH names, or NULL. Owned by the caller. */
char *cg_code_loader(const char *path);

/* The version as people are shown it: "19.1.7", or "21.0.0git (3b5b5c1ec4a3)". Interned. */
const char *cg_toolchain_label(const cg_toolchain_t *toolchain);

extern const cg_record_t cg_toolchain_record;
