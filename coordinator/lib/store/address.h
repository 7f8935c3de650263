/* address.h - where a Redis is, as --redis says. */
#pragma once

#include <glib.h>

typedef struct {
    char *socket; /* a path, or NULL for TCP */
    char *host;
    guint port;
    gboolean tls;
    char *user, *password; /* each may be NULL */
    guint database;
} cg_address_t;

/* A password that URL lacks comes from the environment. Fails with CG_ERROR_USAGE, and never
 * quotes URL. */
cg_address_t *cg_address_parse(const char *url, GError **error);
void cg_address_free(cg_address_t *address);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_address_t, cg_address_free)

/* A URL for ADDRESS without its password. Owned by the caller. */
char *cg_address_url(const cg_address_t *address);
