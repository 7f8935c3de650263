/* wording.h - one spelling for a message that LLVM's releases spell in several ways. */
#pragma once

#include <glib.h>

/* The NORMALISED message as an id has it: the same in any letter case. Owned by the caller. */
char *cg_usual_wording(const char *normalised);

/* The same for an assertion's CONDITION, where only the strings are prose. */
char *cg_usual_assertion(const char *condition);

/* NAMES, one on each line, without the suffixes that code gets when it is made to serve both pass
 * managers. Owned by the caller. */
char *cg_usual_names(const char *names);

/* TEXT with the case of its first letter swapped. In an ASSERTION, that of each string. */
char *cg_other_case(const char *text, gboolean is_assertion);

/* Whether two normalised messages differ only in their wording. */
gboolean cg_say_the_same(const char *a, const char *b);
