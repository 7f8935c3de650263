/* lit's conditions, and tests that are cut up with split-file. */
#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "worker/lib/lit/lit.h"

static cg_lit_expectation_t expectation_of(const char *lines)
{
    static const cg_lit_build_t build = {"x86_64-pc-linux-gnu", "x86-64 amdgcn ppc64le", FALSE};
    g_autofree char *text = g_strconcat("; RUN: llc %s\n; ", lines, "\n", NULL);
    g_autoptr(GBytes) module = g_bytes_new(text, strlen(text));
    return cg_lit_expectation(module, &build);
}

static void test_conditions(void)
{
    static const struct {
        const char *lines;
        cg_lit_expectation_t expectation;
    } examples[] = {
        {"XFAIL: *", CG_LIT_SHOULD_FAIL},
        {"XFAIL:\xc2\xa0*\r", CG_LIT_SHOULD_FAIL},
        {"XFAIL: nvptx, -linux", CG_LIT_SHOULD_FAIL},
        {"XFAIL: nvptx, \\\n; XFAIL: !asserts", CG_LIT_SHOULD_FAIL},
        {"XFAIL: target={{.*}}-aix{{.*}}", CG_LIT_SHOULD_PASS},
        {"XFAIL: target={{(i686|x86_64).*}} && !(asserts || system-darwin)", CG_LIT_SHOULD_FAIL},
        {"XFAIL: target=x86.64{{.*}}", CG_LIT_SHOULD_PASS},
        {"XFAIL: (shell", CG_LIT_SHOULD_PASS},
        {"XFAIL: {{(}}", CG_LIT_SHOULD_PASS},
        {"CHECK: XFAIL: *", CG_LIT_SHOULD_PASS},
        {"REQUIRES: asserts\n; XFAIL: *", CG_LIT_NOT_RUN},
        {"REQUIRES: amdgpu-registered-target, powerpc-registered-target,", CG_LIT_SHOULD_PASS},
        {"REQUIRES: x86-registered-target, arm-registered-target", CG_LIT_NOT_RUN},
        {"REQUIRES: asserts && shell || x86_64-linux", CG_LIT_SHOULD_PASS},
        {"REQUIRES: linux", CG_LIT_NOT_RUN},
        {"UNSUPPORTED: system-windows, nvptx", CG_LIT_SHOULD_PASS},
        {"XFAIL: *\n; UNSUPPORTED: true", CG_LIT_NOT_RUN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        g_test_message("%s", examples[i].lines);
        g_assert_cmpint(expectation_of(examples[i].lines), ==, examples[i].expectation);
    }
    g_autofree char *open = g_strnfill(100000, '(');
    g_autofree char *deep = g_strconcat("XFAIL: ", open, "true", NULL);
    g_assert_cmpint(expectation_of(deep), ==, CG_LIT_SHOULD_PASS);
}

static char *parts_of(const char *text)
{
    g_autoptr(GBytes) test = g_bytes_new(text, strlen(text));
    g_autoptr(GArray) parts = cg_split_file(test);
    if (!parts)
        return NULL;
    GString *all = g_string_new(NULL);
    CG_EACH (const cg_test_part_t, part, parts) {
        g_autofree char *body = cg_bytes_to_string(part->text);
        g_string_append_printf(all, "[%s]\n%s", part->name, body);
    }
    return g_string_free(all, FALSE);
}

static void test_split_file(void)
{
    g_autofree char *parts =
        parts_of("# REQUIRES: shell\r\n# RUN: rm -rf %t && split-file %s %t && cd %t\r\n"
                 "# RUN: opt -O1 a.ll -o a.bc && not llc < sub/a.ll 2>&1 | FileCheck a.ll\r\n"
                 "# RUN: llc -x-list=%t/list a.bc\r\n"
                 "#--- a.ll\r\nA\r\n#--- sub/a.ll\r\n; RUN: llc -O0 %t/sub/a.ll\r\n"
                 "//--- list\r\n!f\r\n");
    g_assert_cmpstr(parts, ==,
                    "[a.ll]\n; RUN: opt -O1 %s -o a.bc\n; RUN: llc -x-list=%t/list a.bc\n"
                    "; REQUIRES: shell\nA\n"
                    "[sub/a.ll]\n; RUN: not llc < %s | FileCheck %t/a.ll\n; RUN: llc -O0 %s\n"
                    "; REQUIRES: shell\n\n"
                    "[list]\n!f\n");
    g_assert_null(parts_of("; split-file is not run\n; RUN: llc %s\n;--- a.ll\n"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/lit/conditions", test_conditions);
    g_test_add_func("/lit/split-file", test_split_file);
    return g_test_run();
}
