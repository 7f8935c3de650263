/* wrappers.h - programs that embed or start LLVM, and report its failures in their own words. */
#pragma once

/* The plain TEXT with those failures as llc would print them. Owned by the caller. */
char *cg_unwrap(const char *text);
