/* mir.h - machine IR as text: YAML documents, one for each function, after an optional one with
 * their IR. Pure; results are owned by the caller. */
#pragma once

#include "proto/base/text.h"

gboolean cg_is_mir(cg_span_t text);

/* How many of LINES are MIR, if some starts at the first; else 0. */
guint cg_count_mir_lines(char **lines);

/* Whether MIR has any instruction. Before instruction selection its functions are empty. */
gboolean cg_mir_has_code(const char *mir);

/* The name of the first function, or NULL if it is not a plain one. */
char *cg_mir_function(const char *mir);

char *cg_mir_without_comments(const char *mir);

/* MIR without one KIND of detail, such as comments or its IR. KIND counts from 0; NULL past the
 * last. As in tidy.h, the result has to be tested. */
char *cg_mir_strip(const char *mir, guint kind);

typedef enum {
    CG_MIR_FUNCTIONS,
    CG_MIR_KEYS, /* of a function, such as frameInfo */
    CG_MIR_LINES,
} cg_mir_part_t;

/* MIR in pieces. Those at odd places are the parts of that kind, and the others lie between. */
char **cg_mir_split(const char *mir, cg_mir_part_t part);
