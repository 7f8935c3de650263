/* normalise.h - a crash's message without what varies from module to module, and from one release
 * of LLVM to the next. */
#pragma once

#include "proto/model/backend.h"
#include "worker/lib/crash/crash.h"

/* The message of CRASH without names, numbers and paths. Owned by the caller. */
char *cg_normalised_message(const cg_crash_t *crash);

/* PASS without its backend's name, so "Instruction Selection" for any selector. Owned by the
 * caller. */
char *cg_generic_pass(const char *pass);

/* The backend that owns the intrinsic on which type legalization gave up, or NULL. Only an
 * assertion build names it. */
const cg_backend_t *cg_node_intrinsic_owner(const char *normalised);

/* The NORMALISED message as an id has it: the same in any letter case. Owned by the caller. */
char *cg_canonical_message(const char *normalised);

/* The same for an assertion's CONDITION, where only the strings are prose. */
char *cg_canonical_assertion(const char *condition);

/* NAMES, one on each line, without the suffixes that code gets when it is made to serve both pass
 * managers. Owned by the caller. */
char *cg_canonical_names(const char *names);

/* TEXT with the case of its first letter swapped. In an assertion, the first letter of each string
 * is swapped. */
char *cg_other_case(const char *text, gboolean is_assertion);

/* Whether two normalised messages differ only in their wording. */
gboolean cg_say_the_same(const char *a, const char *b);

/* The start of a message, which is the same for all that say the same or add details to it. Owned
 * by the caller. */
char *cg_message_stem(const char *normalised);
