/* coverage.h - records the blocks of LLVM that jobs reach. See proto/runner/coverage.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call once LLVM is loaded, and before the runner is contained. Without the file it does nothing.
 * If it fails, it says why on stderr. */
bool coverage_init(int file);

/* Switches between the code with traps and LLVM's own. */
void coverage_record(bool records);

/* For the handler of SIGILL: whether ADDRESS had a trap, so that the code can go on there. */
bool coverage_note_trap(void *address);

/* The blocks that this runner was the first to reach, since the last call. */
uint32_t coverage_take_count(void);
