/* content.h - tells a file's type from its bytes, not its name. Pure and thread-safe. */
#pragma once

#include <glib.h>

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
