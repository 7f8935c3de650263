/* server.h - one command's use of the private Redis of a state folder. */
#pragma once

#include <glib.h>

typedef struct cg_server cg_server_t;

/* The path of redis-server or valkey-server. Owned by the caller. */
char *cg_server_program(GError **error);

/* Becomes a user of the server of STATE; starts nothing. Without CREATE, fails with
 * CG_ERROR_INPUT if STATE has never had one. */
cg_server_t *cg_server_join(const char *state, gboolean create, GError **error);

/* The last user waits until the server has ended. */
void cg_server_leave(cg_server_t *server);

/* Whether no other command was using the server at the moment of joining. */
gboolean cg_server_was_unused(const cg_server_t *server);

/* A short path to the socket, valid in this process. Borrowed. */
const char *cg_server_socket(const cg_server_t *server);

/* Starts the server unless it runs, and waits until its socket takes connections. */
gboolean cg_server_start(cg_server_t *server, GError **error);

/* Notes that the server has answered, which resets the count of failed starts. */
void cg_server_confirm(cg_server_t *server);

/* Whether some of the data is in a form that other versions of Redis may not read. */
gboolean cg_server_has_snapshot(const cg_server_t *server);

/* Fails if the data has been deleted from under the server. */
gboolean cg_server_check_files(const cg_server_t *server, GError **error);
