/* anonymize.h - what a module's author chose to write, and LLVM seldom cares about: names, strings
 * and comments. For IR and MIR as text. Pure; results are owned by the caller. */
#pragma once

#include <glib.h>

/* The distinct words of the author in MODULE. Each is a global or local name without its sigil, a
 * string with its quotes, or a comment. Plain names such as "f", and the target's description, do
 * not count. */
char **cg_identifying_words(const char *module);

/* MODULE with something meaningless for WORD, which is one of its identifying words. ATTEMPT counts
 * from 0; NULL past the last. As in tidy.h, the result has to be tested. */
char *cg_anonymize_word(const char *module, const char *word, guint attempt);
