/* steps.h - the ways to shrink a trial's best form. Each keeps only what passes its test. */
#pragma once

#include "worker/lib/reduce/trial.h"

/* cuts.c: turns all functions but the failing one into declarations. */
void cg_step_isolate(cg_trial_t *trial);

/* cuts.c: removes whole lines. It needs no valid module and no llvm-reduce. */
void cg_step_lines(cg_trial_t *trial);

/* cuts.c: removes debug info, attributes, unused declarations and the like. */
void cg_step_strip(cg_trial_t *trial);

/* cuts.c: adds the target's data layout, where llvm-reduce would misread the module without. */
void cg_step_layout(cg_trial_t *trial);

/* cuts.c: gives plain names, plain spacing and real addresses. */
void cg_step_polish(cg_trial_t *trial);

/* cuts.c: gives instructions arguments for operands, and uses for their results. */
void cg_step_liven(cg_trial_t *trial);

/* cuts.c: replaces, one by one, the names, strings and comments that are still there. */
void cg_step_own_words(cg_trial_t *trial);

/* cuts.c: lets opt fold what llvm-reduce leaves, such as chains of blocks. TRUE if that helped. */
gboolean cg_step_simplify(cg_trial_t *trial);

/* llvm_reduce.c. FALSE if llvm-reduce is missing, or never came to its end. */
gboolean cg_step_llvm_reduce(cg_trial_t *trial);

/* pipeline.c: shrinks opt's passes to the guilty ones, and the module to their input. */
void cg_step_pipeline(cg_trial_t *trial);

/* mir.c: removes comments, the IR and the keys that are not needed. */
void cg_step_strip_mir(cg_trial_t *trial);

/* mir.c: the same, and functions and instructions too. */
void cg_step_shrink_mir(cg_trial_t *trial);

/* flags.c: drops flags and single features. */
void cg_step_flags(cg_trial_t *trial);
