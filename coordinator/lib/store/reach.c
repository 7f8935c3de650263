#include "coordinator/lib/store/reach.h"

#include "coordinator/lib/store/damage.h"

/* Writes nothing and returns 0 if another grower has written since the value was read. */
static const char replace_script[] =
    "local backend, old, new = unpack(ARGV)\n"
    "if (call('HGET', 'reach', backend) or old) ~= old then return 0 end\n"
    "call('HSET', 'reach', backend, new)\n"
    "return 1";

gboolean cg_store_merge_reach(cg_store_t *store, const char *backend, guint8 *reached,
                              GError **error)
{
    for (;;) {
        g_autoptr(redisReply) old = cg_session_get(store, "reach", backend, error);
        g_autoptr(cg_reach_t) stored = NULL;
        cg_damage_t found = {"reach", cg_span_of(backend), old, NULL};
        if (!old || !cg_damage_read_record(store, found, &cg_reach_record, (void **)&stored, error))
            return FALSE;
        g_autofree guint8 *others = cg_reach_decode(stored ? stored->bits : NULL);
        for (size_t i = 0; i < CG_REACH_BITS / 8; i++)
            reached[i] |= others[i];
        g_autofree char *bits = g_base64_encode(reached, CG_REACH_BITS / 8);
        g_autoptr(json_t) merged =
            cg_record_to_json(&cg_reach_record, &(cg_reach_t){CG_GROWTH_VERSION, bits});
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, replace_script);
        cg_request_add(request, backend);
        cg_request_add_data(request, old->str ? old->str : "", old->len);
        cg_request_add_json(request, merged);
        g_autoptr(redisReply) reply = cg_session_write(store, request, error);
        if (!reply || cg_reply_number(reply))
            return reply != NULL;
    }
}
