/* backport.h - rewrites IR that a newer LLVM printed, so that an older one can read it. */
#pragma once

#include "proto/model/config.h"

/* MODULE with one step taken against COMPLAINT, the older LLVM's reason for rejecting it; or NULL
 * if none is known. A step drops a hint, such as an attribute or a flag, or goes back to an older
 * spelling. *DROPPED, if given, is set to name a hint that went. Both are owned by the caller. */
char *cg_backport(const char *module, const char *complaint, char **dropped);

#define CG_OPAQUE_POINTERS "-opaque-pointers"

/* CG_OPAQUE_POINTERS if the tools of LLVM MAJOR need it to read the text MODULE, else NULL. */
const char *cg_pointer_flag(guint major, GBytes *module);

/* CONFIG as a user would run it on MODULE with the LLVM of that VERSION, which is interned: with
 * the flags that it needs for pointers and for the machine verifier, and without those it lacks. */
cg_config_t cg_config_on(const cg_config_t *config, const char *version, GBytes *module);
