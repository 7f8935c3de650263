/* frame.h - one line of a stack trace, in the formats of LLVM, sanitizers, rustc and debuggers. */
#pragma once

#include <glib.h>

typedef struct {
    char *name; /* without return type, parameters and template arguments; "" if it has none */
    guint64 address;
    int number;         /* -1 in a format that has none */
    gboolean system;    /* in the C or C++ library, a sanitizer or the runner */
    gboolean in_header; /* its source is a public header, where a build has line tables */
} cg_frame_t;

/* Fills FRAME, whose name the caller frees, if LINE is a frame. LINE has no leading space. */
gboolean cg_frame_parse(const char *line, cg_frame_t *frame);

/* The qualified name in a C++ DECLARATION, as in cg_frame_t. Owned by the caller. */
char *cg_function_name(const char *declaration);

/* NAME without "llvm::", borrowed from it. */
const char *cg_function_short_name(const char *name);
