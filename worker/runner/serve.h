/* serve.h - the runner's request loop. */
#pragma once

#include <stddef.h>

/* Returns the exit status, once the executor has hung up. */
int serve(const char *library, size_t memory_limit);
