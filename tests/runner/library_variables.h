/* library_variables.h - a shared library that has each kind of variable that libLLVM has. */
#pragma once

enum {
    LIBRARY_DATA_BYTES = 10000,
    LIBRARY_BSS_BYTES = 2 << 20,
    LIBRARY_THREAD_BYTES = 9000
};
