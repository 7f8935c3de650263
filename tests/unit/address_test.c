/* The spellings of --redis. */
#include "coordinator/lib/store/address.h"

#include <string.h>

#include "proto/base/error.h"

static const struct {
    const char *given, *url, *password;
} spellings[] = {
    {"redis://db.example", "redis://db.example:6379", NULL},
    {" REDIS://h:7/3/\r\n", "redis://h:7/3", NULL},
    {"redis://", "redis://localhost:6379", NULL},
    {"redis:7000", "redis://redis:7000", NULL},
    {"rediss://ann:secret@h", "rediss://ann@h:6379", "secret"},
    {"redis://:secret@h/", "redis://h:6379", "secret"},
    {"redis://secret@h", "redis://h:6379", "secret"},
    {"redis://a%40b:s%3A%2f@h", "redis://a%40b@h:6379", "s:/"},
    {"redis://ann:s@/?#:100%@h:1/2", "redis://ann@h:1/2", "s@/?#:100%"},
    {"redis://h?db=4&password=s@t&user=ann", "redis://ann@h:6379/4", "s@t"},
    {"redis://h?user=a@b&password=secret", "redis://a%40b@h:6379", "secret"},
    {"redis://ann@h?pass=s@t", "redis://ann@h:6379", "s@t"},
    {"redis://:password=s@h", "redis://h:6379", "password=s"},
    {"redis://[::1]:7/1", "redis://[::1]:7/1", NULL},
    {"[::1]", "redis://[::1]:6379", NULL},
    {"unix:///a b/r.sock?db=2", "unix:///a%20b/r.sock?db=2", NULL},
    {"unix:/a@b/r", "unix:///a%40b/r", NULL},
    {"unix://r.sock", "unix://r.sock", NULL},
    {"redis+unix://ann:secret@/r?db=1", "unix://ann@/r?db=1", "secret"},
    {"unix:///r?password=secret", "unix:///r", "secret"},
    {"/run/r", "unix:///run/r", NULL},
    {"r.sock", "unix://r.sock", NULL},
};

static void test_spellings(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(cg_address_t) address = cg_address_parse(spellings[i].given, NULL);
        g_autofree char *url = cg_address_url(address);
        g_assert_cmpstr(url, ==, spellings[i].url);
        g_assert_cmpstr(address->password, ==, spellings[i].password);
    }
}

/* The URL that a summary prints must lead back to the server, given the password. */
static void test_password_from_environment(void)
{
    g_setenv("CGSWEEP_REDIS_PASSWORD", "kept", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(cg_address_t) address = cg_address_parse(spellings[i].url, NULL);
        g_autofree char *url = cg_address_url(address);
        g_assert_cmpstr(url, ==, spellings[i].url);
        g_assert_cmpstr(address->password, ==, "kept");
    }
    g_unsetenv("CGSWEEP_REDIS_PASSWORD");
}

static void test_refusals_hide_the_password(void)
{
    static const char *const wrong[] = {
        "",
        "http://:secret@h",
        "redis://:secret@h:0",
        "redis://ann:secret",
        "redis://:secret@h/x",
        "redis://:secret@[::1",
        "redis://h?secret",
        "unix://:secret@",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(cg_address_t) address = cg_address_parse(wrong[i], &error);
        g_assert_error(error, CG_ERROR, CG_ERROR_USAGE);
        g_assert_true(!address && !strstr(error->message, "secret"));
    }
}

int main(int argc, char **argv)
{
    g_unsetenv("CGSWEEP_REDIS_PASSWORD");
    g_unsetenv("REDISCLI_AUTH");
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/address/spellings", test_spellings);
    g_test_add_func("/address/password-from-environment", test_password_from_environment);
    g_test_add_func("/address/refusals-hide-the-password", test_refusals_hide_the_password);
    return g_test_run();
}
