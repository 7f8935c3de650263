/* verdict.h - what a crash means, as far as its text decides it. */
#pragma once

#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/signature.h"

/* Sets SIGNATURE's verdict and reason from CRASH and the normalised message. */
void cg_judge(const cg_crash_t *crash, cg_signature_t *signature);

/* Whether the cause of CRASH is an error message, fatal or not. */
gboolean cg_crash_is_error(const cg_crash_t *crash);

/* Whether an error comes from a check in a helper, and so only says that some caller is wrong. */
gboolean cg_error_blames_caller(const char *normalised);

/* Whether CRASH is what its backend does with any code once it is given a CPU it does not know. */
gboolean cg_crash_is_from_unknown_cpu(const cg_crash_t *crash);
