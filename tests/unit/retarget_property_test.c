/* Random modules whose functions, aliases and tables refer to each other, fitted to targets and
 * given to the real llc. They are written with typed pointers, which only LLVM 15 prints. */
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "worker/lib/ir/retarget.h"

enum {
    FUNCTIONS = 12,
    MODULES_PER_LLVM = 3,
    DAMAGED_COPIES = 300
};

static const char *const triples[] = {
    "amdgcn-amd-amdhsa",  "avr-unknown-unknown",     "riscv64-unknown-linux-gnu",
    "arm64-apple-macosx", "aarch64-pc-windows-msvc", "wasm32-unknown-unknown",
};

/* "@F" stands for any function, "@A" for any alias, and "%v" for a new value. */
static const char *const portable[] = {
    "call void @F(i8* %p)",
    "call void @A(i8* %p)",
    "%v = bitcast i8* %p to void (i8*)*\n call void %v(i8* %p)",
    "%v = alloca i8\n call void @llvm.lifetime.start.p0i8(i64 1, i8* %v)\n call void @F(i8* %v)",
    "store volatile i8* bitcast (void (i8*)* @F to i8*), i8** @slot",
};

static const char *const foreign[] = {
    "call void asm sideeffect \"pause\", \"\"()",
    "call void @llvm.x86.sse2.pause()",
    "call x86_vectorcallcc void @vectorcall()",
    "store volatile %wide zeroinitializer, %wide* @wide",
    "store volatile i8 0, i8 addrspace(256)* @segment",
};

static const char prologue[] =
    "target triple = \"x86_64-unknown-linux-gnu\"\n"
    "module asm \"pause\"\n"
    "%wide = type { i8, x86_fp80 }\n"
    "@wide = global %wide zeroinitializer\n"
    "@segment = addrspace(256) global i8 0\n"
    "@slot = global i8* null, section \".data.slots\"\n"
    "declare void @llvm.x86.sse2.pause()\n"
    "declare void @llvm.lifetime.start.p0i8(i64, i8*)\n"
    "declare x86_vectorcallcc void @vectorcall()\n"
    "attributes #0 = { \"target-cpu\"=\"skylake\" \"target-features\"=\"+avx2\" }\n"
    "!llvm.module.flags = !{!0, !1}\n!llvm.dbg.cu = !{!2}\n"
    "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n!1 = !{i32 1, !\"Code Model\", i32 2}\n"
    "!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3)\n"
    "!3 = !DIFile(filename: \"@f.c\", directory: \"\")\n";

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static char *function_name(int number)
{
    return number % 2 ? g_strdup_printf("f%d", number) : g_strdup_printf("\"f %d; asm (\"", number);
}

static void add_statement(GString *text, GRand *random, int function, const char *pattern)
{
    gsize value = text->len;
    for (; *pattern; pattern++) {
        int other = g_rand_int_range(random, 0, FUNCTIONS);
        g_autofree char *name = function_name(other);
        g_string_append_c(text, *pattern);
        if (g_str_has_prefix(pattern, "@F"))
            g_string_append(text, name);
        else if (g_str_has_prefix(pattern, "@A"))
            g_string_append_printf(text, "a%d", other);
        else if (g_str_has_prefix(pattern, "%v"))
            g_string_append_printf(text, "v%zu", value);
        else
            continue;
        pattern++;
    }
    g_string_append_printf(text, ", !dbg !DILocation(line: 1, scope: !1%d)\n", function);
}

/* Returns whether it is foreign. */
static gboolean add_function(GString *text, GRand *random, int number)
{
    static const char *const linkages[] = {"", "internal", "weak_odr hidden"};
    g_autofree char *name = function_name(number);
    gboolean is_foreign = number > 0 && g_rand_boolean(random);
    g_string_append_printf(
        text,
        "$%1$s = comdat any\n@a%2$d = alias void (i8*), void (i8*)* @%1$s\n"
        "@b%2$d = alias i8, i8* bitcast (void (i8*)* @a%2$d to i8*)\n"
        "!1%2$d = distinct !DISubprogram(unit: !2, spFlags: DISPFlagDefinition)\n"
        "define %3$s void @%1$s(i8* %%p) #0 comdat !dbg !1%2$d {\n",
        name, number, PICK(random, linkages));
    add_statement(text, random, number, PICK(random, portable));
    add_statement(text, random, number,
                  is_foreign ? PICK(random, foreign) : PICK(random, portable));
    g_string_append(text, "br label %end\nend:\nret void\n}\n");
    if (is_foreign)
        g_string_append_printf(text, "@label%d = global i8* blockaddress(@%s, %%end)\n", number,
                               name);
    return is_foreign;
}

static GBytes *run_on(GBytes *input, const char *tool, int major, const char *flags)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("fit-XXXXXX.ll", &path, NULL));
    g_file_set_contents(path, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input), NULL);
    g_autofree char *command = g_strdup_printf("%s-%d %s '%s' -o -", tool, major, flags, path);
    char *output = NULL;
    int status = -1;
    g_spawn_command_line_sync(command, &output, NULL, &status, NULL);
    if (status != 0)
        g_error("failed: %s", command);
    g_unlink(path);
    return g_bytes_new_take(output, strlen(output));
}

static GBytes *random_module(GRand *random, int major, guint *foreign_functions)
{
    GString *text = g_string_new(prologue);
    *foreign_functions = 0;
    for (int i = 0; i < FUNCTIONS; i++)
        *foreign_functions += (guint)add_function(text, random, i);
    g_autoptr(GBytes) written = g_string_free_to_bytes(text);
    return run_on(written, "opt", major, "-S");
}

static gboolean needs_llvm(int major)
{
    g_autofree char *name = g_strdup_printf("llc-%d", major);
    g_autofree char *path = g_find_program_in_path(name);
    if (!path)
        g_test_skip("this LLVM is not installed");
    return path != NULL;
}

static void test_fitted_modules_are_valid(gconstpointer data)
{
    int major = GPOINTER_TO_INT(data);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)major);
    for (int round = 0; round < MODULES_PER_LLVM && needs_llvm(major); round++) {
        guint foreign_functions = 0;
        g_autoptr(GBytes) printed = random_module(random, major, &foreign_functions);
        g_autoptr(cg_ir_t) ir = cg_ir_new(printed, "");
        for (size_t i = 0; i < G_N_ELEMENTS(triples); i++) {
            cg_fit_request_t request = {triples[i], TRUE, round ? "2" : "z",
                                        (const char *[]){round == 1 ? "f3" : NULL, NULL},
                                        .prober = NULL};
            cg_fit_t fit = cg_ir_fit(ir, &request);
            g_autoptr(GBytes) text = fit.text;
            g_assert_cmpuint(fit.dropped, ==, foreign_functions);
            g_autofree char *flags =
                g_strconcat("-stop-after=pre-isel-intrinsic-lowering -mtriple=", triples[i], NULL);
            g_autoptr(GBytes) output = run_on(text, "llc", major, flags);
            g_autoptr(cg_ir_t) fitted = cg_ir_new(text, "");
            g_assert_null(cg_ir_foreign_construct(fitted, "", triples[i], NULL));
        }
    }
}

/* The sanitizers watch that no damaged text leads outside itself. */
static void test_damaged_text(void)
{
    if (!needs_llvm(19))
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint foreign_functions = 0;
    g_autoptr(GBytes) printed = random_module(random, 19, &foreign_functions);
    for (int round = 0; round < DAMAGED_COPIES; round++) {
        int size = g_rand_int_range(random, 1, (int)g_bytes_get_size(printed));
        char *text = memcpy(g_malloc((gsize)size), g_bytes_get_data(printed, NULL), (gsize)size);
        for (int i = 0; i < round % 40; i++)
            text[g_rand_int_range(random, 0, size)] = PICK(random, "\"@%!#$(){}<>*,;:= \n");
        g_autoptr(GBytes) damaged = g_bytes_new_take(text, (gsize)size);
        g_autoptr(cg_ir_t) ir = cg_ir_new(damaged, "");
        cg_fit_t fit = cg_ir_fit(ir, &(cg_fit_request_t){PICK(random, triples), TRUE, .opt = "s"});
        g_autoptr(GBytes) fitted = fit.text;
        g_autofree char *fingerprint = cg_ir_rare_operations(ir, "f1");
        g_assert_nonnull(fingerprint);
        g_assert_false(fit.skip && fitted);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/retarget/valid/15", GINT_TO_POINTER(15), test_fitted_modules_are_valid);
    g_test_add_data_func("/retarget/valid/22", GINT_TO_POINTER(22), test_fitted_modules_are_valid);
    g_test_add_func("/retarget/damaged", test_damaged_text);
    return g_test_run();
}
