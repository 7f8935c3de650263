/* coverage.h - records the blocks of LLVM that jobs reach. See proto/runner/coverage.h. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Call once LLVM is loaded, and before the runner is contained. Without the file it does nothing.
 * If it fails, it says why on stderr. */
bool coverage_init(int file);

/* Switches between the code with traps and LLVM's own. */
void coverage_record(bool records);

/* For a signal handler: whether the signal came from a trap, so that the code can go on. */
bool coverage_note_trap(const siginfo_t *info, void *context);

/* The blocks that this runner was the first to reach, since the last call. */
uint32_t coverage_take_count(void);
