/* stack.h - the stack dump of a job, in the layout of LLVM's own. */
#pragma once

/* Call once LLVM is loaded and before the first snapshot. */
void stack_init(void);

/* Prints the running passes, then each frame as a file and an offset. The executor adds the
 * names, because it can remember them from one crash to the next. */
void stack_print(void);
