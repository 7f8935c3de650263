/* feedback.h - what growing learns from text: which functions will only fail in a known way again,
 * and what a compile reached. Runs no LLVM. */
#pragma once

#include "proto/base/text.h"

enum {
    CG_STEERING_TRAITS = 1 << 15
};

/* The operations and types of the functions that failed in a known way. Its size is fixed. */
typedef struct {
    struct {
        guint16 tries, waste;
    } traits[CG_STEERING_TRAITS]; /* by hash */
} cg_steering_t;

/* The traits of a function's CODE, as guint32. Each SELECTOR fails in its own ways. */
GArray *cg_steering_traits(cg_span_t code, guint selector);

/* WASTE is 0 for a try that passed, 1 for a known failure, and more for one that took long. */
void cg_steering_learn(cg_steering_t *steering, const GArray *traits, guint waste);

/* The percentage of such functions to leave out; never all, so that it can change its mind. */
guint cg_steering_skip_percent(const cg_steering_t *steering, const GArray *traits);

/* The word of assembly that begins at START, and is empty if none does. */
cg_span_t cg_assembly_word(const char *start, const char *end);

/* The bit for the form of the instruction in LINE: its mnemonic, its punctuation and the kinds of
 * its operands. Assembly shows what a compile reached on any build of LLVM, stripped or not. */
guint32 cg_instruction_form(cg_span_t line);
