/* serve.h - the runner's request loop. */
#pragma once

#include <stddef.h>

/* WORDS are the library and then LLVM's options. Returns the exit status, once the executor has
 * hung up. */
int serve(int count, const char **words, size_t memory_limit);
