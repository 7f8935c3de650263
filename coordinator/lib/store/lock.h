/* lock.h - the lock of prune and restore. No sweep begins while it is held. It lapses a minute
 * after its holder's last step, so a killed holder blocks nobody for long. */
#pragma once

#include "coordinator/lib/store/session.h"

/* A script that starts with this is sent again until nobody holds the lock. */
#define CG_AWAIT_LOCK                                                                              \
    "if call('EXISTS', 'lock') == 1 then\n"                                                        \
    "  return redis.error_reply('LOCKED by prune or restore')\n"                                   \
    "end\n"

/* Waits for another holder. Works on a full Redis. */
gboolean cg_lock_take(cg_store_t *store, GError **error);
void cg_lock_release(cg_store_t *store);

/* A writing script that fails unless the lock is still held, and prolongs it. With SHRINKS it
 * also runs on a full Redis. */
cg_request_t *cg_lock_script(const cg_store_t *store, const char *script, gboolean shrinks);
