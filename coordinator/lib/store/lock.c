#include "coordinator/lib/store/lock.h"

/* A full Redis checks only a script's first write and allows deletions, so this deletes first. */
#define HOLD "call('DEL', 'lock') call('SET', 'lock', writer, 'EX', 60)\n"

gboolean cg_lock_take(cg_store_t *store, GError **error)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(store, CG_AWAIT_LOCK HOLD);
    return cg_session_do_write(store, request, error);
}

/* Deletes something in either case, so that it too runs on a full Redis. */
void cg_lock_release(cg_store_t *store)
{
    g_autoptr(cg_request_t) request = cg_session_writing_script(
        store, "call('DEL', call('GET', 'lock') == writer and 'lock' or 'nothing')");
    cg_session_do_write(store, request, NULL);
}

cg_request_t *cg_lock_script(const cg_store_t *store, const char *script, gboolean shrinks)
{
    g_autofree char *whole =
        g_strconcat("if call('GET', 'lock') ~= writer then return redis.error_reply("
                    "'CGSWEEP heard nothing of this command for a minute; run it again') end\n",
                    shrinks ? HOLD : "", "local reply = (function()\n", script, "\nend)()\n",
                    shrinks ? "" : HOLD, "return reply", NULL);
    return cg_session_writing_script(store, whole);
}
