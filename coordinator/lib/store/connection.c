#include "coordinator/lib/store/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#ifdef CG_HAVE_TLS
#include <hiredis_ssl.h>
#include <openssl/ssl.h>
#endif

#include "proto/base/error.h"
#include "proto/base/pattern.h"

enum {
    WORDS_MAX = 1000,
    BYTES_MAX = 1 << 20
};

cg_request_t *cg_request_new(const char *verb, ...)
{
    cg_request_t *request = g_new0(cg_request_t, 1);
    request->storage = g_string_chunk_new(4096);
    request->words = g_ptr_array_new();
    request->sizes = g_array_new(FALSE, FALSE, sizeof(size_t));
    va_list words;
    va_start(words, verb);
    for (const char *word = verb; word; word = va_arg(words, const char *))
        cg_request_add(request, word);
    va_end(words);
    return request;
}

void cg_request_free(cg_request_t *request)
{
    g_string_chunk_free(request->storage);
    g_ptr_array_unref(request->words);
    g_array_unref(request->sizes);
    g_free(request);
}

void cg_request_add_data(cg_request_t *request, const void *data, size_t size)
{
    g_ptr_array_add(request->words,
                    g_string_chunk_insert_len(request->storage, size ? data : "", (gssize)size));
    g_array_append_val(request->sizes, size);
    request->bytes += size;
}

void cg_request_add(cg_request_t *request, const char *text)
{
    cg_request_add_data(request, text, strlen(text));
}

void cg_request_add_bytes(cg_request_t *request, GBytes *bytes)
{
    cg_request_add_data(request, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void cg_request_add_number(cg_request_t *request, guint64 number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, number);
    cg_request_add(request, digits);
}

void cg_request_add_json(cg_request_t *request, const json_t *document)
{
    g_autofree char *text = cg_json_dump(document);
    cg_request_add(request, text);
}

gboolean cg_request_is_full(const cg_request_t *request)
{
    return request->words->len >= WORDS_MAX || request->bytes >= BYTES_MAX;
}

G_DEFINE_QUARK(cgsweep_outage, cg_outage)

/* Before Redis 7, a script's error has these words in its middle and not at its start. */
static const struct {
    const char *text;
    cg_outage_t outage;
    const char *meaning;
} outages[] = {
    {"LOADING ", CG_OUTAGE_REFUSES, "is loading its data"},
    {"OOM ", CG_OUTAGE_REFUSES, "is full: raise its maxmemory, or run cgcorpus prune"},
    {"MISCONF ", CG_OUTAGE_REFUSES, "cannot write to its disk, which may be full"},
    {"BUSY ", CG_OUTAGE_REFUSES, "is busy with a script"},
    {"LOCKED ", CG_OUTAGE_REFUSES, "is being pruned or restored"},
    {"NOREPLICAS ", CG_OUTAGE_REFUSES, "has too few replicas"},
    {"READONLY ", CG_OUTAGE_AWAY, "is a read-only replica"},
    {"MASTERDOWN ", CG_OUTAGE_AWAY, "has lost its primary"},
    {"max number of clients", CG_OUTAGE_AWAY, "has too many clients"},
};

static gboolean fail_away(const redisContext *connection, const char *what, GError **error)
{
    const char *cause = connection->errstr;
    g_set_error(error, CG_OUTAGE, CG_OUTAGE_AWAY, "%s: %s", what,
                g_str_equal(cause, g_strerror(EAGAIN)) ? "timed out" : cause);
    return FALSE;
}

/* Writing to a dead server must not end the program, though writing to a closed pipe should. */
static sigset_t hold_sigpipe(void)
{
    sigset_t pipe_only;
    sigset_t before;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &before);
    return before;
}

static void discard_sigpipe(const sigset_t *before)
{
    sigset_t pipe_only;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

static gboolean is_outage(const redisReply *reply, GError **error)
{
    for (size_t i = 0; reply->type == REDIS_REPLY_ERROR && i < G_N_ELEMENTS(outages); i++) {
        if (strstr(reply->str, outages[i].text)) {
            g_set_error_literal(error, CG_OUTAGE, (int)outages[i].outage, outages[i].meaning);
            return TRUE;
        }
    }
    return FALSE;
}

/* Error replies other than outages are returned. */
static redisReply *exchange(redisContext *connection, const cg_request_t *request, GError **error)
{
    sigset_t before = hold_sigpipe();
    g_autoptr(redisReply) reply =
        redisCommandArgv(connection, (int)request->words->len, (const char **)request->words->pdata,
                         &g_array_index(request->sizes, size_t, 0));
    discard_sigpipe(&before);
    if (!reply)
        fail_away(connection, "does not answer", error);
    return reply && !is_outage(reply, error) ? g_steal_pointer(&reply) : NULL;
}

redisReply *cg_connection_call(redisContext *connection, const cg_request_t *request,
                               GError **error)
{
    g_autoptr(redisReply) reply = exchange(connection, request, error);
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return g_steal_pointer(&reply);
    static cg_pattern_t denial = CG_PATTERN("DENIED ([A-Z]+)");
    g_autofree char *denied = cg_pattern_find(&denial, reply->str);
    if (denied)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "does not let this user run %s; add +%s to its ACL",
                denied, denied);
    else if (g_str_has_prefix(reply->str, "NOAUTH") || strstr(reply->str, "unauthenticated"))
        cg_fail(error, CG_ERROR_ENVIRONMENT,
                "needs a password: set CGSWEEP_REDIS_PASSWORD, or put it in the URL");
    else if (g_str_has_prefix(reply->str, "CGSWEEP "))
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s", reply->str + strlen("CGSWEEP "));
    else
        cg_fail(error, CG_ERROR_ENVIRONMENT, "refuses %s: %s", (char *)request->words->pdata[0],
                reply->str);
    return NULL;
}

#ifdef CG_HAVE_TLS
/* hiredis's own set-up accepts a certificate for any host. */
static SSL *new_tls_session(const char *host, const char *certificates)
{
    SSL_CTX *settings = SSL_CTX_new(TLS_client_method());
    SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION);
    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, NULL);
    gboolean trusts = certificates ? SSL_CTX_load_verify_locations(settings, certificates, NULL)
                                   : SSL_CTX_set_default_verify_paths(settings);
    SSL *session = trusts ? SSL_new(settings) : NULL;
    SSL_CTX_free(settings);
    if (session && !X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host)) {
        SSL_set1_host(session, host);
        SSL_set_tlsext_host_name(session, host);
    }
    return session;
}

static gboolean start_tls(redisContext *connection, const char *host, const char *certificates,
                          GError **error)
{
    SSL *session = new_tls_session(host, certificates);
    if (!session)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "needs TLS, but no certificates are in %s",
                       certificates ? certificates : "the system's folder");
    sigset_t before = hold_sigpipe();
    int status = redisInitiateSSL(connection, session);
    discard_sigpipe(&before);
    if (status == REDIS_OK)
        return TRUE;
    long verdict = SSL_get_verify_result(session);
    SSL_free(session);
    if (verdict == X509_V_OK)
        return fail_away(connection, "failed the TLS handshake", error);
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "has a certificate that is not trusted (%s); see --redis-ca",
                   X509_verify_cert_error_string(verdict));
}
#else
static gboolean start_tls(redisContext *connection G_GNUC_UNUSED, const char *host G_GNUC_UNUSED,
                          const char *certificates G_GNUC_UNUSED, GError **error)
{
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "needs TLS, which this build's hiredis lacks; build with hiredis 1.x and its "
                   "hiredis_ssl library");
}
#endif

/* The reply is never shown: it can quote the password. */
static gboolean log_in(redisContext *connection, const cg_address_t *address, GError **error)
{
    if (!address->password && !address->user)
        return TRUE;
    g_autoptr(cg_request_t) request = cg_request_new("AUTH", address->user, NULL);
    cg_request_add(request, address->password ? address->password : "");
    g_autoptr(redisReply) reply = exchange(connection, request, error);
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return reply != NULL;
    gboolean needless =
        strstr(reply->str, "without any password") || strstr(reply->str, "no password is set");
    return needless || cg_fail(error, CG_ERROR_ENVIRONMENT, "refuses the user name or password");
}

static gboolean select_database(redisContext *connection, guint database, GError **error)
{
    if (!database)
        return TRUE;
    g_autoptr(cg_request_t) request = cg_request_new("SELECT", NULL);
    cg_request_add_number(request, database);
    g_autoptr(redisReply) reply = cg_connection_call(connection, request, error);
    return reply != NULL;
}

/* The volatile-* policies only take keys that expire, and no data does. A user who may not ask
 * INFO goes unchecked. */
gboolean cg_connection_check_policy(redisContext *connection, GError **error)
{
    g_autoptr(cg_request_t) request = cg_request_new("INFO", "memory", NULL);
    g_autoptr(redisReply) reply = exchange(connection, request, error);
    const char *policy = reply && reply->str ? strstr(reply->str, "allkeys-") : NULL;
    if (!policy)
        return reply != NULL;
    return cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "would evict results when it is full (maxmemory-policy %.*s); set "
                   "maxmemory-policy to noeviction",
                   (int)strcspn(policy, "\r\n"), policy);
}

redisContext *cg_connection_open(const cg_address_t *address, const char *certificates, int seconds,
                                 GError **error)
{
    struct timeval timeout = {.tv_sec = seconds};
    g_autoptr(redisContext) connection =
        address->socket ? redisConnectUnixWithTimeout(address->socket, timeout)
                        : redisConnectWithTimeout(address->host, (int)address->port, timeout);
    if (connection->err) {
        fail_away(connection, "cannot be reached", error);
        return NULL;
    }
    fcntl(connection->fd, F_SETFD, FD_CLOEXEC);
    redisSetTimeout(connection, timeout);
    if ((address->tls && !start_tls(connection, address->host, certificates, error)) ||
        !log_in(connection, address, error) ||
        !select_database(connection, address->database, error) ||
        !cg_connection_check_policy(connection, error))
        return NULL;
    return g_steal_pointer(&connection);
}
