/* connection.h - one socket to a Redis, logged in. Nothing here retries. */
#pragma once

#include <hiredis.h>

#include "coordinator/lib/store/address.h"
#include "coordinator/lib/store/request.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisContext, redisFree)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

/* Failures that may be temporary. A message completes "Redis at ADDRESS ...". */
#define CG_OUTAGE cg_outage_quark()
GQuark cg_outage_quark(void);

typedef enum {
    CG_OUTAGE_AWAY,    /* the connection is broken */
    CG_OUTAGE_REFUSES, /* it is loading, full, busy or cannot write */
} cg_outage_t;

/* These fail with CG_OUTAGE, or for good with CG_ERROR_ENVIRONMENT and a message of the same
 * form. CERTIFICATES may be NULL. An answer may take SECONDS. */
redisContext *cg_connection_open(const cg_address_t *address, const char *certificates, int seconds,
                                 GError **error);
redisReply *cg_connection_call(redisContext *connection, const cg_request_t *request,
                               GError **error);
/* Refuses a server that deletes keys when it is full. */
gboolean cg_connection_check_policy(redisContext *connection, GError **error);
