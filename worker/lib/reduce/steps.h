/* steps.h - the ways to shrink a reducer's best test case. Each keeps only what passes its test. */
#pragma once

#include "worker/lib/reduce/reducer.h"

/* Turns all functions but the failing one into declarations. */
void cg_step_isolate(cg_reducer_t *reducer);

/* Removes whole lines. It needs no valid module and no llvm-reduce. */
void cg_step_lines(cg_reducer_t *reducer);

/* Removes debug info, attributes, unused declarations and the like. */
void cg_step_strip(cg_reducer_t *reducer);

/* Adds the target's data layout, where llvm-reduce would misread the module without. */
void cg_step_layout(cg_reducer_t *reducer);

/* Gives plain names, plain spacing and real addresses. */
void cg_step_polish(cg_reducer_t *reducer);

/* Gives instructions arguments for operands, and uses for their results. */
void cg_step_keep_live(cg_reducer_t *reducer);

/* Tries a small module without each instruction, argument, calling convention and odd type,
 * and with plainer operations. */
void cg_step_needless(cg_reducer_t *reducer);

/* Replaces, one by one, the names, strings and comments that are still there. */
void cg_step_anonymize(cg_reducer_t *reducer);

/* Lets opt fold what llvm-reduce leaves, such as chains of blocks. TRUE if that helped. */
gboolean cg_step_simplify(cg_reducer_t *reducer);

/* In llvm_reduce.c. FALSE if llvm-reduce is missing, or never came to its end. */
gboolean cg_step_llvm_reduce(cg_reducer_t *reducer);

/* Keeps llvm-reduce from putting constants in place of operands from now on. */
void cg_step_keep_operands(cg_reducer_t *reducer);

/* Shrinks opt's passes to the guilty ones, and the module to their input. If one of them breaks the
 * IR before a later one fails, the verifier's complaint becomes the failure. */
void cg_step_pipeline(cg_reducer_t *reducer);

/* Removes comments, the IR and the keys that are not needed. */
void cg_step_strip_mir(cg_reducer_t *reducer);

/* The same, and functions and instructions too. */
void cg_step_shrink_mir(cg_reducer_t *reducer);

/* Drops flags, and reduces the CPU and features to the features that matter. */
void cg_step_flags(cg_reducer_t *reducer);

/* --- Delta debugging: finding the items of a list that a test needs --- */

/* KEPT says for each item whether it is still there. */
typedef gboolean (*cg_subset_test_t)(const gboolean *kept, gpointer data);

/* Leaves out ever shorter runs of COUNT items, and keeps each omission that TEST accepts, until
 * no single item can go. The last subset that TEST accepted is the result. */
void cg_subset_shrink(guint count, cg_subset_test_t test, gpointer data);
