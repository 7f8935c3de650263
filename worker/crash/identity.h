/* identity.h - which facts of a crash make it one bug and not another, and its title. */
#pragma once

#include "worker/crash/crash.h"
#include "worker/crash/signature.h"

/* Owned by the caller. */
cg_signature_t *cg_signature_of_crash(const cg_crash_t *crash);
