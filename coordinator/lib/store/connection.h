/* connection.h - commands, and one socket to a Redis that is logged in. Nothing here retries. */
#pragma once

#include <hiredis.h>

#include "coordinator/lib/store/address.h"
#include "proto/base/record.h"

/* The words of one command. Every word is copied. */
typedef struct {
    GStringChunk *storage;
    GPtrArray *words;
    GArray *sizes; /* of size_t */
    size_t bytes;
} cg_request_t;

/* Starts with the strings up to NULL. */
cg_request_t *cg_request_new(const char *verb, ...) G_GNUC_NULL_TERMINATED;
void cg_request_free(cg_request_t *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_request_t, cg_request_free)

void cg_request_add(cg_request_t *request, const char *text);
void cg_request_add_data(cg_request_t *request, const void *data, size_t size);
void cg_request_add_bytes(cg_request_t *request, GBytes *bytes);
void cg_request_add_number(cg_request_t *request, guint64 number);
void cg_request_add_json(cg_request_t *request, const json_t *document);

/* Whether more words would keep Redis busy for too long at once. */
gboolean cg_request_is_full(const cg_request_t *request);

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
