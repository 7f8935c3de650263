/* drift.h - changes that can keep a crash signature but replace the bug that causes it. */
#pragma once

#include "worker/lib/reduce/trial.h"

/* Whether going from BEST, which fails with SIGNATURE, to NEXT is such a change. */
gboolean cg_drifts(const cg_signature_t *signature, const cg_form_t *best, const cg_form_t *next);
