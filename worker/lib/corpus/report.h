/* report.h - the modules in a bug report: Markdown, mail or plain text. Pure and thread-safe. */
#pragma once

#include <glib.h>

/* One GBytes for each distinct block of IR in DOCUMENT, with its command as leading "; RUN:" lines
 * and its crash as trailing "; REPORTED: " lines. Empty if DOCUMENT is no report; its NAME helps
 * to tell. */
GPtrArray *cg_report_modules(const char *name, GBytes *document);

/* Whether TEXT, which starts as a module does, goes on as a report. */
gboolean cg_is_ir_with_report(GBytes *text);

/* Source code, MIR and manuals quote IR too. PLAIN is DOCUMENT without its markup. */
gboolean cg_is_report(const char *name, const char *document, const char *plain);

/* What the compiler printed in TEXT, as "; REPORTED: " lines; "" if nothing. */
char *cg_crash_as_comments(const char *text);
