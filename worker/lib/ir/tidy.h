/* tidy.h - clean-ups of IR text. Any of them may change what LLVM does, so each result has to be
 * tested. Pure functions; results are owned by the caller. */
#pragma once

#include <glib.h>

/* MODULE without one KIND of detail, such as debug info or attributes. KIND counts from 0; NULL
 * past the last. */
char *cg_tidy_strip(const char *module, guint kind);

char *cg_tidy_debug_info(const char *module);
char *cg_tidy_comments(const char *module);
char *cg_tidy_use_orders(const char *module);

/* MODULE without the declarations, variables, types, attribute groups and metadata that nothing
 * uses. */
char *cg_tidy_unused(const char *module);

/* MODULE without the attributes that name a CPU or features. */
char *cg_tidy_subtarget(const char *module);

/* MODULE's function definitions, with each attribute group spelt out where it is used. Not IR. */
char *cg_tidy_code_with_attributes(const char *module);

/* MODULE with a new argument as the address of loads and stores that have null, undef or poison. */
char *cg_tidy_addresses(const char *module);

/* MODULE with one blank line around each function, and no others. */
char *cg_tidy_spacing(const char *module);

/* Whether MODULE names address spaces, but not the data layout that gives the default ones. */
gboolean cg_tidy_lacks_layout(const char *module);

/* MODULE with the data layout of OTHER, if OTHER has one. */
char *cg_tidy_layout_from(const char *module, const char *other);

/* MODULE with declarations for all functions but FUNCTION, if it has FUNCTION. TRIPLE is its
 * target. */
char *cg_tidy_isolate(const char *module, const char *function, const char *triple);

/* Where in MODULE the body of FUNCTION starts, or else that of its last function, and in *NAME
 * which it is. Only functions that get code and have a plain name count; NULL if there is none. */
const char *cg_tidy_find_body(const char *module, const char *function, char **name);

/* The lines of MODULE, with each function's joined into one. */
char **cg_tidy_split(const char *module);

/* llvm-reduce leaves constants for operands, unused results and "unreachable", and the optimizer
 * deletes such code. This makes one CHANGE that keeps the code live: an argument for a constant
 * operand, a return for "unreachable", or a use for a result. CHANGE counts from 0; NULL past the
 * last. */
char *cg_tidy_keep_live(const char *module, guint change);

/* Each of these makes one CHANGE too, which shows what a failure does not need: an earlier return,
 * an argument in place of an instruction, or no unused argument; no calling convention or other
 * keyword of a function or call; udiv for llvm.vp.udiv and the like; or a plainer type for an odd
 * one, everywhere. */
char *cg_tidy_fewer_values(const char *module, guint change);
char *cg_tidy_fewer_keywords(const char *module, guint change);
char *cg_tidy_plainer_operations(const char *module, guint change);
char *cg_tidy_plainer_types(const char *module, guint change, const char *triple);

/* MODULE with plain names in the order of definition, so that two reductions of one bug read alike.
 * Intrinsics keep their names. */
char *cg_tidy_global_names(const char *module);
char *cg_tidy_local_names(const char *module);
