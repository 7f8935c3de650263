/* container.h - the members of a compressed file or an archive, streamed. */
#pragma once

#include "worker/lib/corpus/stream.h"

/* Counts the bytes that one source has expanded to, to stop decompression bombs. */
typedef struct {
    const cg_stream_t *input;
    guint64 expanded;
    gboolean exceeded; /* every read then fails */
} cg_budget_t;

#define CG_BOMB "decompression bomb: it expands to more than 1 GiB plus 1,000 times its size"

typedef struct {
    const char *path;   /* NULL for the content of a compressed file */
    const char *unread; /* why it has no content, such as being a link; else NULL */
    cg_stream_t stream;
} cg_member_t;

typedef struct cg_container cg_container_t;

/* STREAM and BUDGET must outlive the result. */
cg_container_t *cg_container_open(cg_stream_t *stream, cg_budget_t *budget);
void cg_container_free(cg_container_t *container);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_container_t, cg_container_free)

/* The next member, borrowed until the next call; NULL at the end or where reading cannot go on.
 * Folders and symbol tables are passed over. */
cg_member_t *cg_container_next(cg_container_t *container);

/* Why reading ended early, or NULL. */
const char *cg_container_problem(const cg_container_t *container);
