/* The memory that a rank may use: its cgroups' limits, and the ranks that it shares them with. */
#include <unistd.h>

#include "worker/lib/exec/executor.h"
#include "worker/lib/exec/memory.h"

static void put(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static guint64 limit_with(const char *memberships, const char *mounts)
{
    put("process/cgroup", memberships);
    put("process/mountinfo", mounts);
    return cg_cgroup_memory_limit("process");
}

static void test_v2(void)
{
    static const char mounts[] = "1 0 0:1 / / rw - ext4 /dev/vda rw\n"
                                 "2 1 0:2 / v\\0402 rw shared:4 - cgroup2 cgroup2 rw\n";
    put("v 2/job/memory.max", "2000\n");
    put("v 2/job/step/memory.max", "max\n");
    put("v 2/job/small/memory.max", "1000\n");
    g_assert_cmpuint(limit_with("0::/job/step\n", mounts), ==, 2000);
    g_assert_cmpuint(limit_with("0::/job/small\n", mounts), ==, 1000);
    g_assert_cmpuint(limit_with("0::/\n", mounts), ==, G_MAXUINT64);
    g_assert_cmpuint(limit_with("", ""), ==, G_MAXUINT64);
}

static void test_v1(void)
{
    static const char memberships[] = "5:cpu:/other\n4:blkio,memory:/box/job\n0::/\n";
    put("v1/memory.limit_in_bytes", "9223372036854771712\n");
    put("v1/box/job/memory.limit_in_bytes", "3000\n");
    put("cpu/box/job/memory.limit_in_bytes", "1\n");
    g_assert_cmpuint(limit_with(memberships, "2 1 0:2 / cpu rw - cgroup cgroup rw,cpu\n"
                                             "3 1 0:3 / v1 rw - cgroup cgroup rw,blkio,memory\n"),
                     ==, 3000);
    /* As a container mounts it. */
    g_assert_cmpuint(limit_with(memberships, "3 1 0:3 /box v1/box rw - cgroup none rw,memory\n"),
                     ==, 3000);
}

static void test_ample_memory_changes_nothing(void)
{
    g_assert_cmpuint(cg_memory_fit_slots(16384, 4), ==, 4);
    g_assert_cmpuint(cg_memory_fit_limit(16384, 4, 2048), ==, 2048);
    cg_memory_share_t share = cg_memory_split(16384, 4, 2048);
    g_assert_cmpuint(share.allowance_mb, ==, 2048);
    g_assert_cmpuint(share.kept_mb, ==, 2048);
    g_assert_cmpuint(share.tokens, ==, 0);
    g_assert_cmpuint(cg_memory_split(16384, 0, 2048).allowance_mb, ==, 2048);
}

/* Even with every allowance used up, and any number of the tokens. */
static void test_shares_fit_the_budget(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 20000; i++) {
        guint64 budget = (guint64)g_rand_int_range(random, CG_SLOT_MIN_MB, 256 << (i % 12));
        guint slots = cg_memory_fit_slots(budget, (guint)g_rand_int_range(random, 1, 257));
        guint32 limit =
            cg_memory_fit_limit(budget, slots, (guint32)g_rand_int_range(random, 128, 8193));
        cg_memory_share_t share = cg_memory_split(budget, slots, limit);
        g_assert_true(share.tokens || share.allowance_mb == limit);
        for (guint held = 0; held <= MIN(share.tokens, slots); held++)
            g_assert_cmpuint((slots - held) * (share.kept_mb + share.allowance_mb) +
                                 (guint64)held * (limit + CG_BARE_SLOT_MB),
                             <=, budget);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autofree char *folder = g_dir_make_tmp("memory-XXXXXX", NULL);
    g_assert_cmpint(chdir(folder), ==, 0);
    g_test_add_func("/memory/cgroup-v2", test_v2);
    g_test_add_func("/memory/cgroup-v1", test_v1);
    g_test_add_func("/memory/ample", test_ample_memory_changes_nothing);
    g_test_add_func("/memory/shares", test_shares_fit_the_budget);
    int status = g_test_run();
    char *words[] = {"rm", "-r", folder, NULL};
    g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL);
    return status;
}
