/* The guards that keep one input from stopping a sweep or passing for a bug. */
#include <stdlib.h>

#include "proto/base/files.h"
#include "worker/lib/ir/source.h"
#include "worker/slot/crash_log.h"

static gboolean is_too_deep(const GString *text)
{
    return cg_ir_is_too_deep(cg_span_of(text->str));
}

/* Each of COUNT named things holds the next, and the last holds the first if IS_CYCLE. */
static GString *chain(char sigil, guint count, gboolean is_cycle)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(text, "%c%u = %s{ %c%u }\n", sigil, i, sigil == '%' ? "type " : "!",
                               sigil, is_cycle ? (i + 1) % count : i + 1);
    return text;
}

static void test_depth(void)
{
    for (guint over = 0; over <= 1; over++) {
        g_autoptr(GString) brackets = g_string_new("@g = global ");
        for (guint i = 0; i < CG_NESTING_MAX + over; i++)
            g_string_append(brackets, "[1 x ");
        g_assert_cmpint(is_too_deep(brackets), ==, over);
        g_assert_false(is_too_deep(g_string_prepend(brackets, "; ")));
        g_autoptr(GString) types = chain('%', CG_NESTING_MAX + over, FALSE);
        g_assert_cmpint(is_too_deep(types), ==, over);
        g_autoptr(GString) metadata = chain('!', CG_CHAIN_MAX + over, FALSE);
        g_assert_cmpint(is_too_deep(metadata), ==, over);
    }
    /* LLVM's endless recursion on such a type is a real bug. */
    g_autoptr(GString) recursive = chain('%', 3, TRUE);
    g_assert_false(is_too_deep(recursive));
}

static void crash_on(const char *name)
{
    cg_crash_log_open(g_getenv("CG_CRASH_LOG_FOLDER"));
    cg_crash_log_blame(name);
    abort();
}

static void test_crash_on_twice(void)
{
    crash_on("twice\n.ll");
}

static void test_crash_on_once(void)
{
    crash_on("once.ll");
}

static void test_crash_log(void)
{
    static const char *const crashes[] = {"/crash/subprocess/twice", "/crash/subprocess/once",
                                          "/crash/subprocess/twice"};
    g_auto(cg_scratch_t) folder = cg_scratch_new(NULL);
    g_setenv("CG_CRASH_LOG_FOLDER", folder, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++) {
        g_test_trap_subprocess(crashes[i], 0, 0);
        g_test_trap_assert_failed();
    }
    cg_crash_log_open(folder);
    g_assert_nonnull(cg_crash_log_objection("twice\n.ll"));
    g_assert_null(cg_crash_log_objection("once.ll"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/depth", test_depth);
    g_test_add_func("/crash/log", test_crash_log);
    g_test_add_func("/crash/subprocess/twice", test_crash_on_twice);
    g_test_add_func("/crash/subprocess/once", test_crash_on_once);
    return g_test_run();
}
