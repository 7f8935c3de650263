#include "tests/runner/library_variables.h"

char library_data[LIBRARY_DATA_BYTES] = {1};
char library_bss[LIBRARY_BSS_BYTES];
_Thread_local char library_thread_data[LIBRARY_THREAD_BYTES] = {1};
/* The loader writes this, and then makes it read-only. */
char *const library_relocated = library_data;
