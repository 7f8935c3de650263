/* guard.h - runs a piece of LLVM, and comes back from it whatever it does. */
#pragma once

#include "proto/runner/protocol.h"
#include "worker/runner/llvm.h"

/* Installs the signal handlers. GO_ON is asked after each sample whether the job may continue. */
bool guard_init(bool (*go_on)(void));

/* Calls WORK, and sets the end and code of REPLY. A crash prints its stack as llc would. Unless
 * the end is CG_END_DONE, memory is in any state and the snapshot must be restored. */
void guard_run(void (*work)(void), cg_reply_t *reply);

/* Likewise, but nothing is printed. Returns whether WORK finished, and had nothing to say. */
bool guard_run_silently(void (*work)(void));

/* Ends the running job as CG_END_DECLINED. REASON, which must last, is then guard_reason(). */
_Noreturn void guard_decline(const char *reason);
const char *guard_reason(void);

/* Ends the running job as CG_END_MEMORY. */
void guard_out_of_memory(void);

/* --- Collecting in memory what LLVM writes to a descriptor. Safe in a signal handler. --- */

typedef struct {
    int descriptor, original, file;
} capture_t;

/* Call before the runner is contained. */
capture_t capture_new(int descriptor);

void capture_begin(capture_t capture);

/* The first MiB since capture_begin(), with a NUL after it. It lasts until the next call. */
string_ref_t capture_end(capture_t capture);
