/* capture.h - collects in memory what LLVM writes to a descriptor. Safe in a signal handler. */
#pragma once

#include "worker/runner/llvm.h"

typedef struct {
    int descriptor, original, file;
} capture_t;

/* Call before the runner is sealed. */
capture_t capture_new(int descriptor);

void capture_begin(capture_t capture);

/* The first MiB since capture_begin(), with a NUL after it. It lasts until the next call. */
string_ref_t capture_end(capture_t capture);
