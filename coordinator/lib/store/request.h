/* request.h - the words of one Redis command. Every word is copied. */
#pragma once

#include "proto/base/record.h"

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
