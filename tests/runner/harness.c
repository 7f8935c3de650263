#include "tests/runner/harness.h"

#include <stdlib.h>
#include <unistd.h>

struct test {
    void (*run)(void);
    const char *fatal_message;
};

static unsigned short random_state[3];

static void run_in_subprocess(const void *data)
{
    const struct test *test = data;
    if (g_test_subprocess()) {
        test->run();
        /* GLib must not go on: the test may have rewound or protected its memory. */
        _exit(0);
    }
    g_test_trap_subprocess(NULL, 0, test->fatal_message ? 0 : G_TEST_SUBPROCESS_INHERIT_STDERR);
    if (test->fatal_message) {
        g_test_trap_assert_failed();
        g_test_trap_assert_stderr(test->fatal_message);
    } else {
        g_test_trap_assert_passed();
    }
}

void add_fatal_test(const char *path, void (*test)(void), const char *message)
{
    struct test *data = g_new(struct test, 1);
    *data = (struct test){test, message};
    g_test_add_data_func_full(path, data, run_in_subprocess, g_free);
}

void add_isolated_test(const char *path, void (*test)(void))
{
    add_fatal_test(path, test, NULL);
}

size_t random_below(size_t bound)
{
    return (size_t)nrand48(random_state) % bound;
}

void seed_random(unsigned seed)
{
    random_state[0] = 0x330e;
    random_state[1] = (unsigned short)seed;
    random_state[2] = (unsigned short)(seed >> 16);
}
