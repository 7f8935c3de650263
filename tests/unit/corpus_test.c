#include "worker/lib/corpus/corpus.h"

#include <glib/gstdio.h>
#include <string.h>

#include "proto/base/error.h"
#include "worker/lib/ir/source.h"

#define MODULE "define void @f() {\n  ret void\n}\n"

static char *scratch;

static void shell(const char *script)
{
    const char *argv[] = {"sh", "-ec", script, NULL};
    int status = -1;
    g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                 NULL);
    g_assert_cmpint(status, ==, 0);
}

static void in_new_folder(const char *script)
{
    g_autofree char *folder = g_build_filename(scratch, "XXXXXX", NULL);
    g_assert_cmpint(g_chdir(g_mkdtemp(folder)), ==, 0);
    g_assert_true(g_file_set_contents("m.ll", MODULE, -1, NULL));
    shell(script);
}

static void assert_walk(const char *roots, const char *expected)
{
    g_auto(GStrv) words = g_strsplit(roots, " ", -1);
    g_autoptr(cg_walk_t) walk = cg_walk_new((const char *const *)words, "d/state", NULL);
    g_autoptr(GString) all = g_string_new(NULL);
    for (cg_entry_t *entry = NULL; (entry = cg_walk_next(walk)); cg_entry_free(entry))
        g_string_append_printf(all, "%s%s%s%s", all->len ? " " : "", entry->name,
                               entry->reason ? "=" : "", cg_reason_name(entry->reason));
    g_assert_cmpstr(all->str, ==, expected);
}

static void test_walk_lists_each_file_once(void)
{
    in_new_folder("mkdir -p d/s d/.git d/state; touch d/b d/a d/s/c d/.git/x d/state/y;"
                  "ln -s d link; printf 'd/b\\r\\n\\r\\n# no\\r\\ngone\\r\\nd\\r\\n' > list;"
                  "printf 'd/s\\0d/s/c\\0' > list0");
    assert_walk("d", "d/a d/b d/s/c");
    assert_walk("d d/s ./d/a link", "d/a d/b d/s/c");
    assert_walk("./d/b link/s d/b d", "./d/b link/s/c d/a");
    assert_walk("@list", "d/b gone=unreadable this time d/a d/s/c");
    assert_walk("@list0", "d/s/c");
    assert_walk("stress:1-60 stress:7:30", "stress:1-50:20 stress:51-60:20 stress:7:30");
}

static void test_walk_survives_links_and_pipes(void)
{
    in_new_folder("mkdir d e; touch e/x; cd d; mkfifo fifo; ln -s . here; ln -s .. up;"
                  "ln -s self self; ln -s gone broken; ln -s ../e out; ln -s ../d ../e/back");
    assert_walk("d", "d/broken=unreadable d/fifo=not LLVM IR d/here=refused as unsafe "
                     "d/out/back=refused as unsafe d/out/x d/self=refused as unsafe "
                     "d/up=refused as unsafe");
}

static void test_walk_refuses_bad_roots(void)
{
    static const char *const roots[] = {"gone", "@gone", "stress:9-1", "stress:x", "stress:1-2:0"};
    in_new_folder("");
    for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(cg_walk_new((const char *[]){roots[i], NULL}, NULL, &error));
        g_assert_error(error, CG_ERROR, CG_ERROR_INPUT);
    }
}

static void assert_holds(cg_corpus_t *corpus, const cg_entry_t *entry, const char *text)
{
    g_autoptr(GBytes) module = cg_corpus_read(corpus, entry, NULL);
    g_assert_nonnull(module);
    g_assert_cmpmem(g_bytes_get_data(module, NULL), g_bytes_get_size(module), text, strlen(text));
}

static void test_lone_modules_need_no_pack(void)
{
    in_new_folder("gzip -c m.ll > m.gz; cp m.ll id:01; sed 's/$/\\r/' m.ll > crlf;"
                  "(echo 'See:'; cat m.ll) > bug.md");
    static const char *const files[] = {"m.ll", "m.gz", "id:01", "crlf", "bug.md"};
    g_autoptr(cg_corpus_t) corpus = cg_corpus_new("spool", "");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        cg_contents_t contents;
        g_assert_true(cg_corpus_identify(corpus, files[i], &contents, NULL));
        g_autoptr(cg_entry_t) entry = contents.entry;
        g_assert_cmpstr(entry->name, ==, files[i]);
        gboolean is_report = g_str_has_suffix(files[i], ".md");
        assert_holds(corpus, entry,
                     is_report ? "; Reported with no command or target\n; RUN: llc %s\n" MODULE
                               : MODULE);
        g_assert_true(g_file_set_contents(files[i], MODULE "; changed\n", -1, NULL));
        g_assert_null(cg_corpus_read(corpus, entry, NULL));
    }
    g_assert_false(g_file_test("spool", G_FILE_TEST_EXISTS));
}

static void test_archives_are_spooled(void)
{
    in_new_folder("mkdir spool; echo hello > README; tar czf a.tgz ./m.ll README");
    g_autoptr(cg_corpus_t) corpus = cg_corpus_new("spool", "");
    cg_contents_t contents;
    g_assert_true(cg_corpus_identify(corpus, "a.tgz", &contents, NULL));
    g_autofree char *pack = contents.pack;
    g_assert_true(g_str_has_prefix(pack, "spool/") && contents.count == 2);

    g_autoptr(cg_corpus_t) other_rank = cg_corpus_new("spool", "");
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    g_assert_true(cg_corpus_list(other_rank, pack, 0, 2, entries, NULL));
    const cg_entry_t *module = entries->pdata[0];
    const cg_entry_t *readme = entries->pdata[1];
    g_assert_cmpstr(module->name, ==, "a.tgz/m.ll");
    assert_holds(other_rank, module, MODULE);
    g_assert_cmpint(readme->reason, ==, CG_REASON_NOT_IR);

    g_assert_true(cg_corpus_identify(corpus, pack, &contents, NULL));
    g_autofree char *in_place = contents.pack;
    g_assert_cmpstr(in_place, ==, pack);

    g_autoptr(cg_corpus_t) without_spool = cg_corpus_new("unshared", "");
    g_autoptr(GError) error = NULL;
    g_assert_false(cg_corpus_identify(without_spool, "a.tgz", &contents, &error));
    g_assert_error(error, CG_ERROR, CG_ERROR_ENVIRONMENT);
}

static void test_cleaning_spares_strings(void)
{
    static const char saved[] =
        "\xef\xbb\xbf; it's \"odd\r\n@s\xc2\xa0= c\"\xc2\xa0;\r\"\r\033[1;32m@t\xa0=";
    static const char clean[] = "; it's \"odd\n@s = c\"\xc2\xa0;\r\"\n@t =";
    g_autoptr(GBytes) text = g_bytes_new_static(saved, strlen(saved));
    g_autoptr(GBytes) cleaned = cg_clean_text(text);
    g_assert_cmpmem(g_bytes_get_data(cleaned, NULL), g_bytes_get_size(cleaned), clean,
                    strlen(clean));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    scratch = g_dir_make_tmp("corpus-XXXXXX", NULL);
    g_test_add_func("/corpus/walk-lists-each-file-once", test_walk_lists_each_file_once);
    g_test_add_func("/corpus/walk-survives-links-and-pipes", test_walk_survives_links_and_pipes);
    g_test_add_func("/corpus/walk-refuses-bad-roots", test_walk_refuses_bad_roots);
    g_test_add_func("/corpus/lone-modules-need-no-pack", test_lone_modules_need_no_pack);
    g_test_add_func("/corpus/archives-are-spooled", test_archives_are_spooled);
    g_test_add_func("/corpus/cleaning-spares-strings", test_cleaning_spares_strings);
    int status = g_test_run();
    g_autofree char *quoted = g_shell_quote(scratch);
    g_autofree char *remove = g_strconcat("rm -r ", quoted, NULL);
    shell(remove);
    g_free(scratch);
    return status;
}
