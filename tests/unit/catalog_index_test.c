/* Folding old builds and keeping an index must change nothing that users see. Seeded histories go
 * into two states: one does both after each sweep, and the other never does. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "coordinator/lib/listing/index.h"
#include "coordinator/lib/listing/json.h"
#include "tests/unit/made_up_sweeps.h"

enum {
    SEEDS = 4,
    NIGHTS = 14,
    BUGS = 6,
    KILL_MICROSECONDS_MAX = 4000
};

static const char *const modules[BUGS] = {"a", "b", "c", "d", "e", "f"};
static const char *const texts[BUGS] = {ALPHA,
                                        BETA,
                                        OPAQUE,
                                        OPAQUE,
                                        "LLVM ERROR: gamma went wrong\n",
                                        "LLVM ERROR: unsupported thing\n"};

typedef struct {
    gboolean fails[BUGS], is_swept[BUGS];
} night_t;

/* Bugs come and go, and so do their modules. */
static void change(night_t *night, GRand *random)
{
    for (guint i = 0; i < BUGS; i++) {
        night->fails[i] ^= g_rand_int_range(random, 0, 8) == 0;
        night->is_swept[i] = g_rand_int_range(random, 0, 12) != 0;
    }
}

static void sweep_night(const night_t *night, const char *build)
{
    struct job jobs[BUGS + 2] = {{"z", .text = NULL}};
    for (guint i = 0, count = 1; i < BUGS; i++) {
        g_autofree char *name = g_strconcat(modules[i], "@", build, NULL);
        json_object_set_new(replays, name,
                            json_pack("{ss ss}", "result", night->fails[i] ? "same" : "passes",
                                      "text", night->fails[i] ? texts[i] : ""));
        if (night->is_swept[i])
            jobs[count++] =
                (struct job){modules[i], night->fails[i] ? texts[i] : NULL, .site = modules[i]};
    }
    sweep(build, jobs);
}

/* The list has only the builds that are not folded. */
static json_t *without_builds(json_t *bugs)
{
    for (size_t i = 0; i < json_array_size(bugs); i++)
        json_object_del(json_array_get(bugs, i), "builds");
    return bugs;
}

static json_t *derived_list(void)
{
    json_t *bugs = json_array();
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        json_array_append_new(bugs, cg_bug_to_json(bug));
    return bugs;
}

/* The list, and each sweep's counts and changes. */
static char *all_that_shows(void)
{
    reload();
    g_autoptr(json_t) bugs = without_builds(derived_list());
    g_autofree char *list = json_dumps(bugs, JSON_INDENT(1));
    GString *out = g_string_new(list);
    for (guint i = 1; i < catalog->history->len; i++) {
        cg_side_t from = cg_side_of_record(catalog->history->pdata[i - 1]);
        cg_side_t to = cg_side_of_record(catalog->history->pdata[i]);
        g_autoptr(GArray) changes = cg_changes(catalog, &from, &to);
        CG_EACH (const cg_change_t, each, changes)
            g_string_append_printf(out, "\n%u %s %s %s %" G_GUINT64_FORMAT, i, each->bug->id,
                                   cg_change_name(each->kind), each->cause,
                                   cg_bug_jobs_in(each->bug, to.record));
    }
    return g_string_free(out, FALSE);
}

static void fold_and_index(cg_catalog_t *loaded, cg_store_t *into)
{
    g_assert_true(cg_fold_old_builds(loaded, into, NULL));
    g_assert_true(cg_index_update(loaded, into, NULL));
}

static void be_killed_meanwhile(GRand *random)
{
    cg_store_t *own = open_state_again();
    pid_t child = fork();
    if (!child) {
        fold_and_index(catalog, own);
        _exit(0);
    }
    g_usleep((gulong)g_rand_int_range(random, 0, KILL_MICROSECONDS_MAX));
    kill(child, SIGKILL);
    g_assert_cmpint(waitpid(child, NULL, 0), ==, child);
    cg_store_close(own);
}

static void assert_index_is_derived_list(void)
{
    g_autoptr(json_t) derived = derived_list();
    for (guint round = 0; round < 2; round++) {
        g_autoptr(cg_bug_list_t) list = cg_index_list(store, TRUE, NULL);
        g_assert_true(json_equal(list->objects, derived));
    }
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        g_autoptr(cg_bug_page_t) stored = cg_index_page(store, bug->id, NULL);
        g_autoptr(cg_bug_page_t) fresh = cg_bug_page_of(catalog, bug);
        g_autoptr(GByteArray) one = g_byte_array_new();
        g_autoptr(GByteArray) other = g_byte_array_new();
        cg_bug_page_encode(stored, one);
        cg_bug_page_encode(fresh, other);
        g_assert_cmpmem(one->data, one->len, other->data, other->len);
    }
}

static void make_state_large(void)
{
    guint64 keys[CG_MANY_FINDINGS];
    guint32 numbers[CG_MANY_FINDINGS];
    for (guint i = 0; i < CG_MANY_FINDINGS; i++)
        keys[i] = i;
    g_assert_true(cg_store_number_findings(store, keys, CG_MANY_FINDINGS, numbers, NULL));
}

/* Returns what shows after each night, and counts the findings that are left in *FINDINGS. */
static GPtrArray *live_through(guint32 seed, gboolean folds, guint *findings)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GRand) accidents = g_rand_new_with_seed(seed);
    GPtrArray *shown = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(cg_catalog_t) stale = NULL;
    night_t night = {{TRUE, TRUE, TRUE, TRUE, FALSE, TRUE}, {0}};
    use_new_state();
    make_state_large();
    for (guint number = 1; number <= NIGHTS; number++) {
        g_autofree char *build = g_strdup_printf("22/%02u", number);
        change(&night, random);
        sweep_night(&night, build);
        if (number == NIGHTS / 2 && catalog->bugs->len)
            mark(catalog->bugs->pdata[0], (cg_mark_t){.note = "seen"});
        int accident = folds ? g_rand_int_range(accidents, 0, 3) : -1;
        if (accident == 1)
            be_killed_meanwhile(accidents);
        if (accident == 0 || accident == 2)
            fold_and_index(catalog, store);
        /* Another sweep, which read the state a night ago, ends only now. */
        if (accident == 2 && stale)
            fold_and_index(stale, store);
        g_ptr_array_add(shown, all_that_shows());
        if (!folds)
            continue;
        assert_index_is_derived_list();
        g_clear_pointer(&stale, cg_catalog_free);
        stale = cg_catalog_load(store, 0, CG_CATALOG_PLAIN, NULL);
    }
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs)
        *findings += bug->evidence->len;
    return shown;
}

static void test_step_by_step(void)
{
    guint findings[2] = {0};
    for (guint i = 0; i < BUGS; i++)
        json_object_set_new(causes, modules[i], json_string(modules[i]));
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        g_autoptr(GPtrArray) whole = live_through(seed, FALSE, &findings[0]);
        g_autoptr(GPtrArray) folded = live_through(seed, TRUE, &findings[1]);
        for (guint i = 0; i < NIGHTS; i++)
            g_assert_cmpstr(folded->pdata[i], ==, whole->pdata[i]);
    }
    g_assert_cmpuint(findings[1], <, findings[0] * 9 / 10);
}

static void test_index_is_used_until_a_write(void)
{
    make_state_large();
    SWEEP("22", {"a", .text = ALPHA});
    fold_and_index(catalog, store);
    g_autoptr(GBytes) list = cg_store_get_derived(store, cg_index_version, "list");
    g_assert_nonnull(list);
    g_assert_null(cg_store_get_derived(store, "other rules", "list"));
    mark(bug_of(ALPHA, NULL), (cg_mark_t){.note = "seen"});
    g_assert_null(cg_store_get_derived(store, cg_index_version, "list"));
    assert_index_is_derived_list();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add_catalog_test("/index/step-by-step", test_step_by_step);
    add_catalog_test("/index/is-used-until-a-write", test_index_is_used_until_a_write);
    return run_catalog_tests();
}
