/* backport.h - rewrites IR that a newer LLVM printed, so that an older one can read it. */
#pragma once

#include <glib.h>

/* MODULE with one step taken against COMPLAINT, the older LLVM's reason for rejecting it; or NULL
 * if none is known. A step drops a hint, such as an attribute or a flag, or goes back to an older
 * spelling. Owned by the caller. */
char *cg_backport(const char *module, const char *complaint);
