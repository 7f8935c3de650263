/* identity.h - which facts of a crash make it one bug and not another, and its title. */
#pragma once

#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/signature.h"

/* Owned by the caller. */
cg_signature_t *cg_signature_of_crash(const cg_crash_t *crash);
