/* stream.h - the bytes of a file, a pipe or a member of an archive, read once and in order, and
 * the type of content that they start with. */
#pragma once

#include <glib.h>

typedef struct cg_stream cg_stream_t;
struct cg_stream {
    /* Returns how many bytes it gave, 0 at the end, or -1 after setting PROBLEM. */
    gssize (*pull)(cg_stream_t *stream, void *buffer, size_t size);
    gpointer source; /* what PULL reads from */
    int descriptor;  /* or -1 */
    gboolean seekable;
    guint64 size;            /* as far as it is known beforehand, else 0 */
    guint64 pulled;          /* bytes read so far */
    char *problem;           /* why reading failed, or NULL */
    gboolean has_read_error; /* PROBLEM is the system's, and not the content's */
    GByteArray *head;
    guint head_used;
};

/* Takes DESCRIPTOR over. If that is -1, errno becomes the problem of the stream. A regular file
 * must be at its start to count as seekable. */
cg_stream_t cg_stream_of_descriptor(int descriptor);
void cg_stream_clear(cg_stream_t *stream);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cg_stream_t, cg_stream_clear)

/* Standard input. There is one such stream, so the bytes that the walk peeked at are not
 * lost. */
cg_stream_t *cg_standard_input(void);

/* Fills HEAD with the first SIZE bytes, or all there are. Only before the first read. */
void cg_stream_peek(cg_stream_t *stream, size_t size);

/* The rest, or NULL if reading fails or it is longer than MOST. */
GBytes *cg_stream_read_all(cg_stream_t *stream, size_t most);

/* The content of the regular file at PATH; NULL if there is none, or it is larger than a module may
 * be. */
GBytes *cg_read_regular_file(const char *path);

typedef enum {
    CG_CONTENT_TEXT,
    CG_CONTENT_BINARY,
    CG_CONTENT_BITCODE,
    CG_CONTENT_CONTAINER, /* compressed, or an archive */
    CG_CONTENT_OBJECT,
    CG_CONTENT_PACK,
    CG_CONTENT_UTF16,
    CG_CONTENT_THIN_ARCHIVE,
    CG_CONTENT_RESOURCE_FORK, /* the "._NAME" that macOS puts beside NAME */
} cg_content_t;

enum {
    CG_HEAD_BYTES = 1024
};

/* Judges a file by its first CG_HEAD_BYTES, or all of a shorter one. */
cg_content_t cg_content_of(const guint8 *head, size_t size);

/* Counts the bytes that one source has expanded to, to stop decompression bombs. */
typedef struct {
    const cg_stream_t *input;
    guint64 expanded;
    gboolean exceeded; /* every read then fails */
} cg_expansion_t;

#define CG_BOMB "decompression bomb: it expands to more than 1 GiB plus 1,000 times its size"

typedef struct {
    const char *path;   /* NULL for the content of a compressed file */
    const char *unread; /* why it has no content, such as being a link; else NULL */
    cg_stream_t *stream;
} cg_member_t;

/* Returns whether to go on. */
typedef gboolean (*cg_member_taker_t)(cg_member_t *member, gpointer data);

/* Gives TAKE each member of the archive or compressed file in STREAM, but no folder or symbol
 * table. Returns why reading ended early, which the caller owns; or NULL. */
char *cg_read_container(cg_stream_t *stream, cg_expansion_t *expansion, cg_member_taker_t take,
                        gpointer data);
