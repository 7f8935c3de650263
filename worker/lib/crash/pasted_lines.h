/* pasted_lines.h - the lines of a log or report, where LLVM's output stands among other text. */
#pragma once

#include "worker/lib/crash/line.h"

/* As cg_lines_read(), for the result of cg_plain_text(). It also reads wrappers' words and
 * commands, and tells a label from the line that it names. */
cg_lines_t *cg_pasted_lines(const char *plain);
