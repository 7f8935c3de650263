#include "proto/format/pack.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/format/pack_layout.h"

static char *path;

/* Entry NUMBER of every test pack. Some are left out, some repeat a module, some are large. */
static cg_entry_t *sample(guint number, GBytes **module)
{
    g_autofree char *name = g_strdup_printf("dir/%u\xff.ll", number);
    cg_entry_t *entry = cg_entry_new(name);
    if (number % 7 == 3) {
        entry->reason = CG_REASON_NOT_IR;
        return entry;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(number % 5 == 4 ? number / 2 : number);
    GString *text = g_string_new(NULL);
    for (int i = number % 200 == 99 ? 40000 : g_rand_int_range(random, 1, 300); i > 0; i--)
        g_string_append_printf(text, "%d\n", g_rand_int_range(random, 100, 999));
    *module = g_string_free_to_bytes(text);
    entry->hash = cg_hash_bytes(*module);
    entry->size = g_bytes_get_size(*module);
    return entry;
}

static gboolean append(guint first, guint end, GError **error)
{
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(path, CG_PACK_SCRATCH, error);
    for (guint number = first; writer && number < end; number++) {
        g_autoptr(GBytes) module = NULL;
        g_autoptr(cg_entry_t) entry = sample(number, &module);
        if (!cg_pack_writer_add(writer, entry, module, NULL, error))
            return FALSE;
    }
    return writer && cg_pack_writer_commit(writer, error);
}

/* Returns whether entry NUMBER can be read. Whatever can be read must be right. */
static gboolean reads(cg_pack_t *pack, guint number)
{
    g_autoptr(GBytes) expected_module = NULL;
    g_autoptr(cg_entry_t) expected = sample(number, &expected_module);
    g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, number, NULL);
    if (!entry)
        return FALSE;
    g_assert_cmpstr(entry->name, ==, expected->name);
    g_assert_cmpint(entry->reason, ==, expected->reason);
    g_autoptr(GBytes) module = entry->reason ? NULL : cg_pack_read(pack, number, NULL);
    g_assert_true(!module || g_bytes_equal(module, expected_module));
    return entry->reason || module;
}

static void assert_holds(guint count)
{
    g_autoptr(cg_pack_t) pack = cg_pack_open(path, NULL);
    g_assert_nonnull(pack);
    g_assert_cmpuint(cg_pack_count(pack), ==, count);
    for (guint i = 0; i < count; i++)
        g_assert_true(reads(pack, (guint)((i * 7919UL) % count)));
}

static GString *contents(void)
{
    g_autofree char *data = NULL;
    gsize size = 0;
    g_assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_string_new_len(data, (gssize)size);
}

static void set_contents(const char *data, size_t size)
{
    FILE *file = fopen(path, "w");
    g_assert_nonnull(file);
    g_assert_cmpuint(fwrite(data, 1, size, file), ==, size);
    g_assert_cmpint(fclose(file), ==, 0);
}

static void test_appends_across_pages(void)
{
    static const guint ends[] = {0, 1, 255, 256, 257, 600};
    g_remove(path);
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_assert_true(append(0, ends[i], NULL));
        assert_holds(ends[i]);
    }
    g_autoptr(GString) before = contents();
    g_assert_true(append(0, 600, NULL));
    g_autoptr(GString) after = contents();
    g_assert_true(g_string_equal(before, after));
}

static void test_reader_keeps_its_view(void)
{
    g_remove(path);
    g_assert_true(append(0, 10, NULL));
    g_autoptr(cg_pack_t) pack = cg_pack_open(path, NULL);
    g_assert_true(append(10, 300, NULL));
    g_assert_cmpuint(cg_pack_count(pack), ==, 10);
    g_assert_true(reads(pack, 9));
}

/* An append writes its data, then one header, then the other. */
static void test_crash_at_any_moment(void)
{
    g_remove(path);
    g_assert_true(append(0, 5, NULL));
    g_autoptr(GString) before = contents();
    g_assert_true(append(5, 9, NULL));
    g_autoptr(GString) after = contents();
    g_assert_cmpmem(before->str + CG_PACK_BODY, before->len - CG_PACK_BODY,
                    after->str + CG_PACK_BODY, before->len - CG_PACK_BODY);
    size_t added = after->len - before->len;
    for (size_t written = 0; written <= added + CG_PACK_BODY; written += 23) {
        size_t of_headers = written - MIN(written, added);
        g_autoptr(GString) torn = g_string_new_len(after->str, (gssize)after->len);
        memcpy(torn->str + of_headers, before->str + of_headers, CG_PACK_BODY - of_headers);
        set_contents(torn->str, before->len + MIN(written, added));
        assert_holds(of_headers < CG_PACK_HEADER_BYTES ? 5 : 9);
        g_assert_true(append(0, 12, NULL));
        assert_holds(12);
    }
}

static void test_full_disk(void)
{
    g_remove(path);
    g_assert_true(append(0, 5, NULL));
    g_autoptr(GString) before = contents();
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    g_assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t room = before->len;; room += 97) {
        g_autoptr(GError) error = NULL;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        gboolean appended = append(5, 20, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        if (appended)
            break;
        g_assert_error(error, CG_ERROR, CG_ERROR_ENVIRONMENT);
        g_autoptr(GString) after = contents();
        g_assert_true(g_string_equal(before, after));
    }
    assert_holds(20);
}

static void test_damage_is_never_misread(void)
{
    g_remove(path);
    g_assert_true(append(0, 6, NULL));
    g_autoptr(GString) sound = contents();
    guint noticed = 0;
    for (size_t at = 0; at < sound->len; at += 3) {
        sound->str[at] ^= 0x10;
        set_contents(sound->str, sound->len);
        sound->str[at] ^= 0x10;
        g_autoptr(cg_pack_t) pack = cg_pack_open(path, NULL);
        gboolean whole = pack && cg_pack_count(pack) == 6;
        for (guint i = 0; whole && i < 6; i++)
            whole = reads(pack, i);
        /* The other copy makes up for a damaged header. */
        g_assert_true(whole || at < strlen(CG_PACK_MAGIC) || at >= CG_PACK_BODY);
        noticed += !whole;
    }
    g_assert_cmpuint(noticed, >, (sound->len - CG_PACK_BODY) / 4);
}

static void assert_refused(int code, const char *message)
{
    g_autoptr(GString) before = contents();
    g_autoptr(GError) error = NULL;
    g_assert_false(append(0, 9, &error));
    g_assert_error(error, CG_ERROR, code);
    g_assert_nonnull(strstr(error->message, message));
    g_autoptr(GString) after = contents();
    g_assert_true(g_string_equal(before, after));
}

static void test_refusals(void)
{
    g_remove(path);
    g_assert_true(append(0, 6, NULL));
    g_autoptr(GString) pack = contents();
    set_contents(pack->str, pack->len - 1);
    assert_refused(CG_ERROR_DAMAGED, "truncated");
    pack->str[strlen(CG_PACK_MAGIC)]++;
    pack->str[CG_PACK_HEADER_BYTES + strlen(CG_PACK_MAGIC)]++;
    set_contents(pack->str, pack->len);
    assert_refused(CG_ERROR_FORMAT, "format 2");
    set_contents("a thesis", 8);
    assert_refused(CG_ERROR_INPUT, "not a pack");
}

static void test_replaces_only_at_the_commit(void)
{
    g_remove(path);
    g_assert_true(append(0, 5, NULL));
    cg_pack_writer_free(cg_pack_writer_replace(path, NULL));
    assert_holds(5);

    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_replace(path, NULL);
    g_autoptr(GBytes) module = NULL;
    g_autoptr(cg_entry_t) entry = sample(0, &module);
    g_assert_true(cg_pack_writer_add(writer, entry, module, NULL, NULL));
    assert_holds(5);
    g_assert_true(cg_pack_writer_commit(writer, NULL));
    assert_holds(1);
    g_autofree char *pattern = g_strconcat(path + 1, ".*", NULL);
    g_auto(GStrv) drafts = cg_glob("/", pattern);
    g_assert_null(drafts[0]);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    close(g_file_open_tmp("pack-XXXXXX", &path, NULL));
    g_test_add_func("/pack/appends-across-pages", test_appends_across_pages);
    g_test_add_func("/pack/reader-keeps-its-view", test_reader_keeps_its_view);
    g_test_add_func("/pack/crash-at-any-moment", test_crash_at_any_moment);
    g_test_add_func("/pack/full-disk", test_full_disk);
    g_test_add_func("/pack/damage-is-never-misread", test_damage_is_never_misread);
    g_test_add_func("/pack/refusals", test_refusals);
    g_test_add_func("/pack/replaces-only-at-the-commit", test_replaces_only_at_the_commit);
    int status = g_test_run();
    g_remove(path);
    g_free(path);
    return status;
}
