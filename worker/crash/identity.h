/* identity.h - which facts of a crash make it one bug and not another, and its title. */
#pragma once

#include "worker/crash/crash.h"
#include "worker/crash/signature.h"

/* Sets the id, title, site, shared and opaque of SIGNATURE, which has its normalised message. */
void cg_identify(const cg_crash_t *crash, cg_signature_t *signature);

/* The whole signature of CRASH, owned by the caller. */
cg_signature_t *cg_signature_of_crash(const cg_crash_t *crash);
