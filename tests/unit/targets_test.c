#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/settings/targets.h"

static cg_target_table_t *load_with(const char *text, GError **error)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("table-XXXXXX", &path, NULL));
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
    cg_target_table_t *table = cg_target_table_load((const char *[]){path, NULL}, error);
    g_unlink(path);
    return table;
}

/* The triples and CPUs of BACKEND's rows, each after a space. */
static char *rows(const cg_target_table_t *table, const char *backend, cg_role_t role, guint major)
{
    GString *found = g_string_new(NULL);
    for (guint i = 0; i < table->targets->len; i++) {
        const cg_target_t *row = &g_array_index(table->targets, cg_target_t, i);
        if (g_str_equal(row->backend, backend) && row->role == role && row->since <= major &&
            major <= row->until)
            g_string_append_printf(found, " %s:%s", row->triple, row->cpu);
    }
    return g_string_free(found, FALSE);
}

static void test_every_backend_has_one_default(void)
{
    g_autoptr(cg_target_table_t) table = cg_target_table_load(NULL, NULL);
    g_auto(GStrv) backends = g_strsplit(
        "aarch64 amdgpu arc arm avr bpf csky directx hexagon lanai loongarch m68k mips msp430 "
        "nvptx powerpc riscv sparc spirv systemz ve webassembly x86 xcore xtensa",
        " ", -1);
    for (char **backend = backends; *backend; backend++) {
        g_autofree char *found = rows(table, *backend, CG_ROLE_DEFAULT, 22);
        g_assert_true(*found && strrchr(found, ' ') == found);
    }
    g_autofree char *wasm = rows(table, "webassembly", CG_ROLE_VARIANT, 15);
    g_autofree char *gpus = rows(table, "amdgpu", CG_ROLE_VARIANT, 15);
    g_autofree char *rich_gpus = rows(table, "amdgpu", CG_ROLE_RICH, 19);
    g_assert_true(strstr(rich_gpus, ":gfx90a") && strstr(rich_gpus, ":gfx1030"));
    g_assert_nonnull(strstr(wasm, " wasm64-"));
    g_assert_nonnull(strstr(gpus, ":gfx90a"));
    g_assert_true(g_ptr_array_find(table->optimizers, g_intern_string("default<O2>"), NULL));
}

static void test_a_default_replaces_only_its_versions(void)
{
    g_autoptr(cg_target_table_t) table = load_with("default avr:attiny85 17-18\n", NULL);
    for (guint major = 15; major <= 22; major++) {
        g_autofree char *found = rows(table, "avr", CG_ROLE_DEFAULT, major);
        g_assert_cmpstr(found, ==,
                        major == 17 || major == 18 ? " avr:attiny85"
                                                   : " avr-unknown-unknown:atmega328p");
    }
}

static void test_reads_a_file_as_editors_save_it(void)
{
    g_autoptr(cg_target_table_t) plain = cg_target_table_load(NULL, NULL);
    g_autoptr(cg_target_table_t) table =
        load_with("\xef\xbb\xbf# ours\r\nVariant\xc2\xa0toy-elf:v2:+a,-b\t19- # new\r\n\r\n"
                  "variant toy-elf:v2:+a,-b 19-\r\npass loop-vectorize\r\npass function(toy<x;y>)",
                  NULL);
    g_assert_cmpuint(table->targets->len, ==, plain->targets->len + 1);
    g_assert_cmpuint(table->passes->len, ==, plain->passes->len + 1);
    const cg_target_t *row = &g_array_index(table->targets, cg_target_t, plain->targets->len);
    g_assert_cmpstr(row->backend, ==, "toy");
    g_assert_cmpstr(row->features, ==, "+a,-b");
    g_assert_cmpuint(row->since, ==, 19);
}

static void test_names_the_line_of_a_mistake(void)
{
    static const char *const mistakes[] = {
        "x86_64",    "variant",         "variant a:b:sse", "variant a 19-16", "variant a x86-64",
        "pass a, b", "variant a 19 20", "format 2",        "optimize a, b",   "omit",
        "abi",       "never",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autofree char *text = g_strconcat("# first\n", mistakes[i], NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(load_with(text, &error));
        g_assert_error(error, CG_ERROR, CG_ERROR_INPUT);
        g_assert_nonnull(strstr(error->message, ":2: "));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/targets/defaults", test_every_backend_has_one_default);
    g_test_add_func("/targets/replacing", test_a_default_replaces_only_its_versions);
    g_test_add_func("/targets/editors", test_reads_a_file_as_editors_save_it);
    g_test_add_func("/targets/mistakes", test_names_the_line_of_a_mistake);
    return g_test_run();
}
