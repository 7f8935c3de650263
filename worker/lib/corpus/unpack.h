/* unpack.h - every module in one source, however it is wrapped. Thread-safe. */
#pragma once

#include "proto/base/text.h"
#include "proto/model/entry.h"
#include "worker/lib/ir/front_end.h"

#define CG_NOT_A_FILE "a pipe, socket or device; to read a pipe, name - and use standard input"

typedef struct {
    /* Gets each entry, with its module unless it has a reason. Both are borrowed. */
    gboolean (*take)(const cg_entry_t *entry, GBytes *module, gpointer data, GError **error);
    gpointer data;
    /* If set, it gets the blocks of a report in place of TAKE. They only look like IR. */
    gboolean (*take_quoted)(const cg_entry_t *entry, GBytes *block, gpointer data, GError **error);
    cg_front_end_t front_end; /* for the sources in crash reproducers and reports */
} cg_sink_t;

/* SOURCE is a name from cg_walk_next(), and gives at least one entry unless it is an empty pack.
 * TOOLS is the folder of llvm-stress. Bad input gives entries with a reason. Fails if SINK does,
 * if llvm-stress cannot be run, or on a pack of a newer format. */
gboolean cg_unpack(const char *source, const char *tools, cg_sink_t sink, GError **error);

/* The same for a TEXT that is known to be a report, and that NAME calls a document. */
gboolean cg_unpack_report(const char *name, GBytes *text, cg_sink_t sink, GError **error);

/* Whether TEXT is over 8 MiB or 100,000 lines. Reading it would take far more memory than that. */
gboolean cg_is_too_long_for_a_report(cg_span_t text);

/* Whether a folder called NAME belongs to version control or a fuzzer's bookkeeping. */
gboolean cg_is_housekeeping(const char *name);
