/* content.h - what some bytes are, whatever their name. Pure and thread-safe. */
#pragma once

#include "proto/model/outcome.h"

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

/* TEXT with LF line ends, no colour codes, and no byte-order mark or exotic spaces outside its
 * strings. */
GBytes *cg_clean_text(GBytes *text);

/* CG_REASON_NO_CODE or CG_REASON_TRUNCATED where that shows without LLVM, else CG_REASON_NONE. */
cg_reason_t cg_module_flaw(GBytes *module);
