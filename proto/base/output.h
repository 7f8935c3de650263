/* output.h - writing the files that users name, without destroying what cgsweep did not write.
 * A wrong path is CG_ERROR_INPUT, and a failing disk CG_ERROR_ENVIRONMENT. */
#pragma once

#include "proto/base/pattern.h"

/* One kind of file that cgsweep writes. If people may edit it, it ends with a seal, which is a
 * checksum of all before it. A file without one, such as an earlier release's, is told by SHAPE. */
typedef struct {
    const char *name; /* in seals and messages */
    cg_pattern_t shape;
} cg_output_kind_t;

typedef enum {
    CG_OUTPUT_ABSENT, /* or empty, or a device or pipe: nothing can be lost */
    CG_OUTPUT_SEALED,
    CG_OUTPUT_ALIKE,   /* it has the shape, and no seal that would show an edit */
    CG_OUTPUT_FOREIGN, /* or edited, or unreadable */
} cg_output_state_t;

/* What PATH holds now. If CONTENT is not NULL it is set to that, or to NULL. KIND may be NULL. */
cg_output_state_t cg_output_state(const char *path, cg_output_kind_t *kind, GBytes **content);

/* Fails, and returns FALSE, because PATH is no unedited NAME. */
gboolean cg_output_refuse(const char *path, const char *name, GError **error);

/* Refuses a PATH that is foreign. Call it before the work. "-" and NULL stand for no file. */
gboolean cg_output_check(const char *path, cg_output_kind_t *kind, GError **error);

/* "cgsweep NAME CHECKSUM", owned by the caller. */
char *cg_output_checksum(const char *name, const void *bytes, size_t size);

/* Ends TEXT with its seal: as a comment of HTML or Markdown, or else as a plain line. */
void cg_output_seal(GString *text, const char *name, gboolean as_comment);

/* Writes to PATH, or for "-" to standard output. A regular file is replaced atomically. */
gboolean cg_save(const char *path, const void *bytes, size_t size, GError **error);

/* Replaces PATH atomically, even if it is a link. */
gboolean cg_replace_file(const char *path, const void *bytes, size_t size, GError **error);

/* Sets ERROR from errno, and returns FALSE. */
gboolean cg_fail_to_write(const char *path, GError **error);
