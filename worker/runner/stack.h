/* stack.h - prints where LLVM is, on stderr, as llc does when it crashes. For signal handlers. */
#pragma once

#include "worker/runner/capture.h"

/* Call after the runner has installed its signal handlers, and before the snapshot. */
void stack_init(void);

/* Has LLVM print its running passes, among other text. LLVM does that only once, unless its
 * variables are put back. */
void stack_run_crash_handler(void);

/* Prints the passes in the handler's TEXT. */
void stack_print_passes(string_ref_t text);

/* As offsets, which the executor turns into names. */
void stack_print_frames(void);
