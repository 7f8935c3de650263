/* excerpt.h - the lines of a crash text that belong in an issue. */
#pragma once

#include "worker/lib/crash/signature.h"

/* What LLVM said went wrong and in which pass, then the named frames of SIGNATURE, which is
 * TEXT's. Owned by the caller. */
char *cg_crash_excerpt(const char *text, const cg_signature_t *signature);
