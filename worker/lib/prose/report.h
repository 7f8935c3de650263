/* report.h - the IR, MIR, C and C++ in a bug report: Markdown, mail or plain text. Pure and
 * thread-safe. */
#pragma once

#include "worker/lib/ir/front_end.h"

/* One GBytes for each distinct block of IR in DOCUMENT, with its command as leading "; RUN:" lines
 * and its crash as trailing "; REPORTED: " lines. Empty if DOCUMENT is no report; its NAME helps
 * to tell. */
GPtrArray *cg_report_modules(const char *name, GBytes *document);

/* Whether TEXT, which starts as a module does, goes on as a report. */
gboolean cg_is_ir_with_report(GBytes *text);

/* Adds a GBytes to MODULES for each distinct block of MIR among a report's LINES, with its command
 * as "# RUN:" lines. Empties the block's lines, since the IR in it is no module of its own. */
void cg_take_quoted_mir(char **lines, GPtrArray *modules);

/* Gets a unit, named like "REPORT/1.c", and the report's crash as comments. Both are borrowed. */
typedef void (*cg_unit_taker_t)(const cg_unit_t *unit, const char *crash, gpointer data);

/* Hands over each distinct program in DOCUMENT, from the file NAME. Returns how many. The ninth
 * has no source, and stands for all that are over the limit. */
guint cg_take_quoted_sources(const char *name, GBytes *document, cg_unit_taker_t take,
                             gpointer data);
