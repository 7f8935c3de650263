/* log_prefix.h - removes what a build tool, CI system or logger has put before each line. */
#pragma once

/* The format is learnt from the text before a line that LLVM is known to print, and must be shared
 * by the lines next to it. Comments of IR stay. Owned by the caller. */
char *cg_without_log_prefix(const char *text);
