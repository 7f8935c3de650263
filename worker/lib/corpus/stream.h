/* stream.h - bytes that are read once, in order, with a way to peek at their start. */
#pragma once

#include <glib.h>

typedef struct cg_stream cg_stream_t;
struct cg_stream {
    /* Returns how many bytes it gave, 0 at the end, or -1 after setting PROBLEM. */
    gssize (*pull)(cg_stream_t *stream, void *buffer, size_t size);
    gpointer source; /* for PULL */
    int descriptor;  /* borrowed; or -1 */
    gboolean seekable;
    guint64 size;            /* as far as it is known beforehand, else 0 */
    guint64 pulled;          /* so far */
    char *problem;           /* why reading failed, or NULL */
    gboolean has_read_error; /* PROBLEM is the system's, and not the content's */
    GByteArray *head;
    guint head_used;
};

/* A regular file must be at its start to count as seekable. */
cg_stream_t cg_stream_of_descriptor(int descriptor);
void cg_stream_clear(cg_stream_t *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_stream_t, cg_stream_clear)

/* Standard input. There is one such stream, so the bytes that the walk peeked at are not
 * lost. */
cg_stream_t *cg_standard_input(void);

/* Fills HEAD with the first SIZE bytes, or all there are. Only before the first read. */
void cg_stream_peek(cg_stream_t *stream, size_t size);

/* As PULL. */
gssize cg_stream_read(cg_stream_t *stream, void *buffer, size_t size);

/* The rest, or NULL if reading fails or it is longer than MOST. */
GBytes *cg_stream_read_all(cg_stream_t *stream, size_t most);
