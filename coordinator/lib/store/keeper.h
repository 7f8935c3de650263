/* keeper.h - what commands and cgsweep-keeper agree on. All files are in STATE/redis. */
#pragma once

/* Held shared by every command that uses the server. */
#define CG_USERS_LOCK "users.lock"
/* Held while a server runs. A command takes it, and hands it to the keeper as standard input. */
#define CG_SERVER_LOCK "server.lock"
/* A symbolic link, which needs no room on a full disk, to the name of the server's host. */
#define CG_SERVER_HOST "server.host"
#define CG_SERVER_SOCKET "redis.sock"
#define CG_SERVER_LOG "redis.log"

/* How often the keeper touches CG_SERVER_HOST, for file systems whose locks are local. */
enum {
    CG_HEARTBEAT_SECONDS = 3
};
