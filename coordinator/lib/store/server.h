/* server.h - one command's use of the private Redis of a state folder. */
#pragma once

#include <glib.h>
#include <sys/un.h>

typedef struct {
    const char *state;
    const char *folder;        /* STATE/redis, by a short path that survives its renaming */
    struct sockaddr_un socket; /* valid in this process */
    int folder_fd, users;
    gboolean was_unused; /* by other commands, at the moment of joining */
    gboolean has_listened;
    GPid keeper;  /* if it is our child and not yet reaped */
    guint starts; /* since a server last answered; whoever gets an answer resets it */
} cg_server_t;

/* The path of redis-server or valkey-server. Owned by the caller. */
char *cg_server_program(GError **error);

/* Becomes a user of the server of STATE; starts nothing. Without CREATE, fails with
 * CG_ERROR_INPUT if STATE has never had one. */
cg_server_t *cg_server_join(const char *state, gboolean create, GError **error);

/* The last user waits until the server has ended. */
void cg_server_leave(cg_server_t *server);

/* Starts the server unless it runs, and waits until its socket takes connections. */
gboolean cg_server_start(cg_server_t *server, GError **error);

/* Whether some of the data is in a form that other versions of Redis may not read. */
gboolean cg_server_has_snapshot(const cg_server_t *server);

/* Fails if the data has been deleted from under the server. */
gboolean cg_server_check_files(const cg_server_t *server, GError **error);
