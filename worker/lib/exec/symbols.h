/* symbols.h - names for bare frames. Thread-safe; each file is read once per process. */
#pragma once

/* TEXT with a function name in every frame " #N 0xADDRESS (FILE+0xOFFSET)" that has one.
 * Owned by the caller. */
char *cg_symbolize(const char *text);
