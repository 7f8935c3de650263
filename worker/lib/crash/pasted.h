/* pasted.h - recovers LLVM's output and its commands from a log, a Markdown page or a mail.
 * Thread-safe. */
#pragma once

#include "worker/lib/crash/line.h"

/* DOCUMENT, which is a log, Markdown or mail, without transfer encoding, HTML tags and entities,
 * byte-order marks, CRs, no-break spaces, colours, curly quotes and the prefixes that mail, build
 * tools and CI put before each line. Text that only looks like a tag, such as <8 x i16>, and
 * Markdown's fences stay. Owned by the caller. */
char *cg_plain_text(const char *document);

/* The command in LINE, from its compiler on and without the words around it; or NULL. Owned by the
 * caller. Sets *IS_TYPED if LINE shows the command being run, and does not just speak of it. */
char *cg_command_in_line(const char *line, gboolean *is_typed);

/* As cg_lines_read(), for the result of cg_plain_text(). It also recognises commands, debuggers,
 * and the words that programs which embed LLVM put around its messages. */
cg_lines_t *cg_pasted_lines(const char *plain);
