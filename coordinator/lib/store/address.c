#include "coordinator/lib/store/address.h"

#include <string.h>

#include "proto/base/error.h"

enum {
    DEFAULT_PORT = 6379
};

static const struct scheme {
    const char *name;
    gboolean local, tls;
} schemes[] = {
    {"redis:", FALSE, FALSE},     {"valkey:", FALSE, FALSE},      {"tcp:", FALSE, FALSE},
    {"rediss:", FALSE, TRUE},     {"valkeys:", FALSE, TRUE},      {"unix:", TRUE, FALSE},
    {"redis+unix:", TRUE, FALSE}, {"redis+socket:", TRUE, FALSE}, {"redis-socket:", TRUE, FALSE},
};

void cg_address_free(cg_address_t *address)
{
    g_free(address->socket);
    g_free(address->host);
    g_free(address->user);
    g_free(address->password);
    g_free(address);
}

static gboolean refuse(GError **error, const char *cause)
{
    return cg_fail(error, CG_ERROR_USAGE,
                   "--redis: %s; write redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss://... "
                   "or unix://PATH[?db=DB]",
                   cause);
}

/* Text that is no valid percent-encoding stands for itself. */
static void set_decoded(char **field, const char *text)
{
    char *decoded = g_uri_unescape_string(text, NULL);
    g_free(*field);
    *field = decoded ? decoded : g_strdup(text);
    if (!**field)
        g_clear_pointer(field, g_free);
}

/* Ends TEXT at its first SEPARATOR, and returns what followed, or NULL. */
static char *cut(char *text, char separator)
{
    char *found = strchr(text, separator);
    if (found)
        *found++ = '\0';
    return found;
}

static gboolean read_number(const char *text, guint least, guint most, guint *number)
{
    guint64 value = 0;
    gboolean valid = g_ascii_string_to_unsigned(text, 10, least, most, &value, NULL);
    *number = (guint)value;
    return valid;
}

static gboolean read_database(cg_address_t *address, const char *text, GError **error)
{
    return !text || !*text || read_number(text, 0, G_MAXINT, &address->database) ||
           refuse(error, "the database is not a number");
}

static gboolean read_query(cg_address_t *address, char *query, GError **error)
{
    while (query && *query) {
        char *name = query;
        query = cut(name, '&');
        const char *value = cut(name, '=');
        if (value && (g_str_equal(name, "password") || g_str_equal(name, "pass")))
            set_decoded(&address->password, value);
        else if (value && (g_str_equal(name, "username") || g_str_equal(name, "user")))
            set_decoded(&address->user, value);
        else if (!g_str_equal(name, "db") && !g_str_equal(name, "database"))
            return refuse(error, "only db, user and password may follow '?'");
        else if (!read_database(address, value, error))
            return FALSE;
    }
    return TRUE;
}

static const char *password_from_environment(void)
{
    const char *password = g_getenv("CGSWEEP_REDIS_PASSWORD");
    if (!password || !*password)
        password = g_getenv("REDISCLI_AUTH");
    return password && *password ? password : NULL;
}

/* Returns the rest of TEXT. People leave "@", "/" and "?" in logins unescaped, so the login ends
 * at the last "@" before a query's user or password. */
static char *read_login(cg_address_t *address, char *text)
{
    g_auto(GStrv) halves =
        g_regex_split_simple("[?&](?:user|username|pass|password)=", text, G_REGEX_RAW, 0);
    char *end = halves[0] ? g_strrstr_len(text, (gssize)strlen(halves[0]), "@") : NULL;
    if (!end)
        return text;
    *end = '\0';
    const char *password = cut(text, ':');
    if (password)
        set_decoded(&address->password, password);
    /* redis-cli takes a lone word for the password. */
    gboolean is_user = password || password_from_environment() ||
                       g_regex_match_simple("[?&]pass(word)?=", end + 1, G_REGEX_RAW, 0);
    set_decoded(is_user ? &address->user : &address->password, text);
    return end + 1;
}

static gboolean read_local(cg_address_t *address, char *text, GError **error)
{
    if (*text != '/' && *text != '.')
        text = read_login(address, text);
    char *query = cut(text, '?');
    set_decoded(&address->socket, text);
    return address->socket ? read_query(address, query, error)
                           : refuse(error, "the socket's path is missing");
}

static gboolean read_remote(cg_address_t *address, char *text, GError **error)
{
    char *host = read_login(address, text);
    char *query = cut(host, '?');
    char *database = cut(host, '/');
    char *after_host = *host == '[' ? cut(++host, ']') : host;
    if (!after_host)
        return refuse(error, "']' is missing");
    const char *port = cut(after_host, ':');
    address->port = DEFAULT_PORT;
    if (port && !read_number(port, 1, G_MAXUINT16, &address->port))
        return refuse(error, "the port is not a number from 1 to 65535");
    set_decoded(&address->host, *host ? host : "localhost");
    if (database && g_str_has_suffix(database, "/"))
        database[strlen(database) - 1] = '\0';
    return read_database(address, database, error) && read_query(address, query, error);
}

static gboolean read_url(cg_address_t *address, char *url, GError **error)
{
    for (const struct scheme *s = schemes; s < schemes + G_N_ELEMENTS(schemes); s++) {
        if (g_ascii_strncasecmp(url, s->name, strlen(s->name)) != 0)
            continue;
        char *rest = url + strlen(s->name);
        gboolean slashes = g_str_has_prefix(rest, "//");
        if (!slashes && !s->local)
            break; /* "redis:6379" names a host */
        rest += slashes ? 2 : 0;
        address->tls = s->tls;
        return s->local || *rest == '/' ? read_local(address, rest, error)
                                        : read_remote(address, rest, error);
    }
    if (strstr(url, "://"))
        return refuse(error, "unknown kind of URL");
    gboolean is_path = !strchr(url, ':') && (strchr(url, '/') || g_str_has_suffix(url, ".sock"));
    return is_path || *url == '/' ? read_local(address, url, error)
                                  : read_remote(address, url, error);
}

cg_address_t *cg_address_parse(const char *url, GError **error)
{
    g_autoptr(cg_address_t) address = g_new0(cg_address_t, 1);
    g_autofree char *text = g_strstrip(g_strdup(url));
    if (!(*text ? read_url(address, text, error) : refuse(error, "the URL is empty")))
        return NULL;
    if (!address->password)
        address->password = g_strdup(password_from_environment());
    return g_steal_pointer(&address);
}

char *cg_address_url(const cg_address_t *address)
{
    GString *url = g_string_new(address->tls ? "rediss://" : "redis://");
    if (address->socket)
        g_string_assign(url, "unix://");
    if (address->user) {
        g_string_append_uri_escaped(url, address->user, NULL, TRUE);
        g_string_append_c(url, '@');
    }
    if (address->socket)
        g_string_append_uri_escaped(url, address->socket, "/", TRUE);
    else
        g_string_append_printf(url, strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host,
                               address->port);
    if (address->database)
        g_string_append_printf(url, address->socket ? "?db=%u" : "/%u", address->database);
    return g_string_free(url, FALSE);
}
