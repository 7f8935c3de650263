/* damage.h - what becomes of a stored record that cannot be read. Every command names it once and
 * goes on without it. A sweep also moves it to the hash "damaged", so that it is made anew. */
#pragma once

#include "coordinator/lib/store/session.h"

typedef struct {
    const char *hash;
    cg_span_t field;
    const redisReply *value;
    const char *cause;
} cg_damage_t;

/* The record that SCAN has come to. */
static inline cg_damage_t cg_scanned(const cg_scan_t *scan, const char *cause)
{
    return (cg_damage_t){scan->hash, cg_reply_span(scan->field), scan->value, cause};
}

/* Fails only if Redis does. */
gboolean cg_damage_set_aside(cg_store_t *store, cg_damage_t damage, GError **error);

/* The same for a record that must keep its place. */
void cg_damage_name(cg_store_t *store, cg_damage_t damage);

/* Sets *RECORD from the value of FOUND, whose cause is not needed; to NULL if that is nil or
 * damaged. Fails on a record of a newer release. Free it with cg_record_unref(). */
gboolean cg_damage_read_record(cg_store_t *store, cg_damage_t found, const cg_record_t *type,
                               void **record, GError **error);
