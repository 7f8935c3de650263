/* The builds here are miniatures made with the C compiler; tests/cli/own-llvm.bats has real ones.
 */
#include <dlfcn.h>
#include <string.h>

#include "proto/base/error.h"
#include "worker/lib/toolchain/toolchain.h"

/* Shell functions: "core N" compiles the build's code, and "llc VERSION FLAGS..." links its llc. */
static const char recipes[] =
    "set -e; mkdir -p bin lib\n"
    "core() { echo \"int LLVMAnswer(void) { return $1; }\" | cc -fPIC -c -xc - -o core.o; }\n"
    "archive() { rm -f lib/*.a; ar rc lib/libLLVMCore.a core.o; }\n"
    "llc() { printf 'int puts(const char *), LLVMAnswer(void); int main(void) { LLVMAnswer();"
    " puts(\"LLVM version %s\\\\n  DEBUG build with assertions.\\\\n  Default target: toy-elf\\\\n"
    "  Registered Targets:\\\\n    toy    - A toy\\\\n    x86-64 - Another\"); }' $1 >llc.c;"
    " shift; cc llc.c -o bin/llc -Wl,-rpath,'$ORIGIN/../lib' \"$@\"; }\n";

typedef struct {
    char *folder, *cache;
} tree_t;

static void build(const tree_t *tree, const char *steps)
{
    g_autofree char *script = g_strconcat(recipes, steps, NULL);
    const char *argv[] = {"/bin/sh", "-c", script, NULL};
    int status = -1;
    g_spawn_sync(tree->folder, (char **)argv, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL);
    g_assert_cmpint(status, ==, 0);
}

static void set_up(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    tree->folder = g_dir_make_tmp("my [llvm] XXXXXX", NULL);
    tree->cache = g_build_filename(tree->folder, "cache", NULL);
}

static void tear_down(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "rm -r \"$PWD\"");
    g_free(tree->folder);
    g_free(tree->cache);
}

static cg_toolchain_t find(const tree_t *tree, const char *below)
{
    g_autofree char *spec = g_build_filename(tree->folder, below, NULL);
    g_autoptr(GError) error = NULL;
    cg_toolchain_t toolchain;
    cg_toolchain_find(spec, tree->cache, &toolchain, &error);
    g_assert_no_error(error);
    return toolchain;
}

static int answer_of(const char *library)
{
    void *handle = dlopen(library, RTLD_NOW);
    g_assert_nonnull(handle);
    int (*answer)(void) = dlsym(handle, "LLVMAnswer");
    int result = answer();
    dlclose(handle);
    return result;
}

static void test_dylib(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 1; cc -shared core.o -o lib/libLLVM.so; cp lib/libLLVM.so lib/libLLVM-20.so\n"
                "llc 21.0.0git -Llib -lLLVM; mkdir copy; cp -r bin lib copy");
    cg_toolchain_t toolchain = find(tree, "");
    g_assert_cmpstr(toolchain.version, ==, "21.0.0git");
    g_assert_cmpstr(toolchain.host_triple, ==, "toy-elf");
    g_assert_cmpstr(toolchain.architectures, ==, "toy x86-64");
    g_assert_true(toolchain.assertions && toolchain.symbols && !toolchain.sanitized);
    g_assert_true(g_str_has_suffix(toolchain.library, "/lib/libLLVM.so"));
    g_assert_cmpstr(find(tree, "bin/llc").build, ==, toolchain.build);
    g_assert_cmpstr(find(tree, "copy").build, ==, toolchain.build);

    g_autoptr(json_t) stored = cg_record_to_json(&cg_toolchain_record, &toolchain);
    cg_toolchain_t restored;
    g_assert_true(cg_record_from_json(&cg_toolchain_record, stored, &restored, NULL));
    g_autoptr(json_t) again = cg_record_to_json(&cg_toolchain_record, &restored);
    g_assert_true(json_equal(stored, again));
    build(tree, "touch lib/libLLVM.so");
    g_assert_true(cg_toolchain_check(&restored, NULL));
    build(tree, "core 2; cc -shared core.o -o lib/libLLVM.so");
    g_assert_false(cg_toolchain_check(&restored, NULL));
    g_assert_cmpstr(find(tree, "").build, !=, toolchain.build);
}

static void test_static(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 1; archive; llc 19.1.0 core.o -Wl,--build-id=none");
    cg_toolchain_t first = find(tree, "");
    g_assert_cmpint(answer_of(first.library), ==, 1);
    build(tree, "mv lib away");
    g_assert_cmpstr(find(tree, "").library, ==, first.library);

    build(tree, "core 2; archive; llc 19.1.0 core.o -Wl,--build-id=none");
    g_assert_cmpint(answer_of(find(tree, "").library), ==, 2);
    g_assert_false(g_file_test(first.library, G_FILE_TEST_EXISTS));
}

static void test_shared_components(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 3; cc -shared core.o -Wl,-soname,libLLVMCore.so -o lib/libLLVMCore.so\n"
                "llc 19.1.0 -Llib -lLLVMCore");
    g_assert_cmpint(answer_of(find(tree, "").library), ==, 3);
}

static void test_falls_back_to_the_tools(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 1; llc 19.1.0 core.o; echo damaged >lib/libLLVMCore.a");
    g_assert_cmpstr(find(tree, "").library, ==, "");
    build(tree, "archive; touch CMakeCache.txt; touch -d yesterday bin/llc");
    g_assert_cmpstr(find(tree, "").library, ==, "");
    build(tree, "cc -shared core.o -o lib/libLLVM.so; llc 14.0.6 -Llib -lLLVM");
    g_assert_cmpstr(find(tree, "").version, ==, "14.0.6");
    g_assert_cmpstr(find(tree, "").library, ==, "");
}

static void test_loaded_code(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(
        tree,
        "core 1; cc -shared core.o -o lib/libLLVM.so\n"
        "for name in Backend z; do cc -shared core.o -o lib/lib$name.so; done\n"
        "llc 19.1.0 -Llib -Wl,--no-as-needed -lLLVM -lBackend -lz; mkdir wrap\n"
        "cp lib/libz.so lib/plugin.so; echo >wrap/log\n"
        "echo 'exec env -i \"$here/../bin/llc\" \"$@\" -load $here/../lib/plugin.so' >wrap/run.sh\n"
        "printf '#!/bin/sh\\nhere=$(dirname \"$0\"); echo >>\"$here/log\"; . \"$here/run.sh\"' "
        ">wrap/llc\n"
        "chmod +x wrap/llc");
    static const struct {
        const char *change;
        gboolean is_new, is_new_wrapped;
    } steps[] = {{"core 2; cc -shared core.o -o lib/libz.so", FALSE, FALSE},
                 {"cp lib/libz.so lib/libBackend.so", TRUE, TRUE},
                 {"cp lib/libz.so lib/plugin.so", FALSE, TRUE},
                 {"echo : >>wrap/run.sh", FALSE, TRUE},
                 {"cp lib/libz.so lib/libLLVM.so", TRUE, TRUE}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        const char *plain = find(tree, "").build;
        const char *wrapped = find(tree, "wrap").build;
        build(tree, steps[i].change);
        g_assert_cmpint(find(tree, "").build != plain, ==, steps[i].is_new);
        g_assert_cmpint(find(tree, "wrap").build != wrapped, ==, steps[i].is_new_wrapped);
    }
}

static void test_wrapper(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree,
          "core 1; cc -shared core.o -o lib/libLLVM.so; llc 19.1.0 -Llib -lLLVM; mkdir wrap\n"
          "printf '#!/bin/sh\\nexec \"%s/bin/llc\" \"$@\"' \"$PWD\" >wrap/llc; chmod +x wrap/llc");
    cg_toolchain_t toolchain = find(tree, "wrap");
    g_assert_cmpstr(toolchain.library, ==, "");
    g_assert_true(g_str_has_suffix(toolchain.tools, "/wrap"));
    build(tree, "core 2; cc -shared core.o -o lib/libLLVM.so");
    g_assert_cmpstr(find(tree, "wrap").build, !=, toolchain.build);
}

static void assert_refused(const char *spec, const char *words)
{
    g_autoptr(GError) error = NULL;
    cg_toolchain_t toolchain;
    g_assert_false(cg_toolchain_find(spec, NULL, &toolchain, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_ENVIRONMENT);
    g_assert_nonnull(strstr(error->message, words));
}

static void test_refusals(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    assert_refused("98", "LLVM 98 is not installed");
    assert_refused(tree->folder, "no bin/llc");
    build(tree, "core 1; cc -shared core.o -o lib/libLLVM.so\n"
                "llc 19.1.0 -Llib -lLLVM; rm lib/libLLVM.so");
    assert_refused(tree->folder, "libLLVM.so");
}

static void test_revision(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 1; mkdir -p include/llvm/Support\n"
                "echo '#define LLVM_REVISION R\"(3b5b5c1ec4a3095ab096)\"'"
                " >include/llvm/Support/VCSRevision.h; llc 21.0.0git core.o");
    cg_toolchain_t toolchain = find(tree, "");
    g_assert_cmpstr(cg_toolchain_label(&toolchain), ==, "21.0.0git (3b5b5c1ec4a3)");
    g_assert_cmpuint(toolchain.slowness, >, 1);
    build(tree, "touch -d tomorrow include/llvm/Support/VCSRevision.h");
    toolchain = find(tree, "");
    g_assert_cmpstr(cg_toolchain_label(&toolchain), ==, "21.0.0git");
}

static void test_newest_must_work(tree_t *tree, G_GNUC_UNUSED gconstpointer data)
{
    build(tree, "core 1; llc 97.1.0 core.o; mkdir path\n"
                "printf '#!/bin/sh\\n[ -e \"$0.ran\" ] || { : >\"$0.ran\"; exit 1; }\\n"
                "exec \"%s/bin/llc\" \"$@\"' \"$PWD\" >path/llc; chmod +x path/llc");
    g_autofree char *old_path = g_strdup(g_getenv("PATH"));
    g_autofree char *path = g_strconcat(tree->folder, "/path:", old_path, NULL);
    g_setenv("PATH", path, TRUE);
    cg_toolchain_t toolchain;
    g_assert_true(cg_toolchain_find(NULL, NULL, &toolchain, NULL));
    g_assert_cmpuint(toolchain.major, ==, 97);

    build(tree, "printf '#!/bin/sh\\nexit 1' >path/llc-98; chmod +x path/llc-98");
    assert_refused(NULL, "llc-98");
    g_setenv("PATH", old_path, TRUE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/toolchain/dylib", tree_t, NULL, set_up, test_dylib, tear_down);
    g_test_add("/toolchain/static", tree_t, NULL, set_up, test_static, tear_down);
    g_test_add("/toolchain/components", tree_t, NULL, set_up, test_shared_components, tear_down);
    g_test_add("/toolchain/fallback", tree_t, NULL, set_up, test_falls_back_to_the_tools,
               tear_down);
    g_test_add("/toolchain/loaded-code", tree_t, NULL, set_up, test_loaded_code, tear_down);
    g_test_add("/toolchain/wrapper", tree_t, NULL, set_up, test_wrapper, tear_down);
    g_test_add("/toolchain/refusals", tree_t, NULL, set_up, test_refusals, tear_down);
    g_test_add("/toolchain/revision", tree_t, NULL, set_up, test_revision, tear_down);
    g_test_add("/toolchain/newest", tree_t, NULL, set_up, test_newest_must_work, tear_down);
    return g_test_run();
}
