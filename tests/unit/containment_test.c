/* What the kernel alone keeps a compile from: these commands pass through no filter of flags. Each
 * is first run uncontained, to show that it does reach the canary. CTest runs all this once more
 * as on a kernel without Landlock. */
#include <fcntl.h>
#include <glib/gstdio.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "proto/base/text.h"
#include "worker/lib/exec/containment.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/lit/commands.h"

static const char secret[] = "secret-of-the-canary\n";
static const char clean[] = "define i32 @f(i32 %a) {\n  %b = add i32 %a, 0\n  ret i32 %b\n}\n";
static const char includes[] = "module asm \".include \\22CANARY\\22\"\n";
static const char covers[] =
    "define void @f() !dbg !3 {\n  ret void, !dbg !4\n}\n"
    "!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n!llvm.gcov = !{!5}\n"
    "!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)\n"
    "!1 = !DIFile(filename: \"a.c\", directory: \"/\")\n"
    "!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
    "!3 = distinct !DISubprogram(name: \"f\", file: !1, line: 1, unit: !0,"
    " type: !DISubroutineType(types: !{null}))\n"
    "!4 = !DILocation(line: 1, scope: !3)\n!5 = !{!\"CANARY\", !\"a.gcda\", !0}\n";

static const struct job {
    const char *name, *module, *command;
    gboolean stock, reads;
} jobs[] = {
    {"include-in-a-runner", includes, NULL, FALSE, TRUE},
    {"include-in-llc", includes, NULL, TRUE, TRUE},
    {"flag-that-reads", clean, "opt -passes=dfsan -dfsan-abilist=CANARY", TRUE, TRUE},
    {"coverage-in-a-runner", covers, NULL, FALSE, FALSE},
    {"coverage-in-opt", covers, "opt -Sp=insert-gcov-profiling", TRUE, FALSE},
    {"flag-that-writes", clean, "llc -pass-remarks-output=CANARY", TRUE, FALSE},
};

static cg_toolchain_t llvm19;
static char *canary;

static void contain(cg_containment_mode_t mode)
{
    cg_containment_t containment;
    cg_record_init(&cg_containment_record, &containment);
    containment.mode = mode;
    cg_containment_set(&containment);
    cg_record_clear(&cg_containment_record, &containment);
    g_assert_true(g_file_set_contents(canary, secret, -1, NULL));
    g_chmod(canary, 0600);
}

static gboolean is_canary_whole(void)
{
    g_autofree char *text = NULL;
    GStatBuf status;
    return g_file_get_contents(canary, &text, NULL, NULL) && g_str_equal(text, secret) &&
           g_stat(canary, &status) == 0 && (status.st_mode & 0777) == 0600;
}

static char *aimed(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, "CANARY", -1);
    return g_strjoinv(canary, parts);
}

static cg_config_t config_of(const struct job *job)
{
    if (job->command) {
        g_autofree char *command = aimed(job->command);
        g_auto(GStrv) words = g_strsplit(command, " ", -1);
        return cg_written_config(cg_stage(NULL, (const char *const *)words));
    }
    cg_config_t config = cg_config_blank();
    config.triple = g_intern_static_string("x86_64");
    if (job->reads)
        config.opt = g_intern_static_string("0");
    else
        cg_config_set_passes(&config, "insert-gcov-profiling");
    return config;
}

/* Whether JOB read or changed the canary. */
static gboolean reaches_canary(const struct job *job, cg_containment_mode_t mode,
                               cg_result_t *result)
{
    contain(mode);
    g_autoptr(cg_executor_t) executor = cg_executor_new(&llvm19);
    cg_config_t config = config_of(job);
    char *text = aimed(job->module);
    g_autoptr(GBytes) module = g_bytes_new_take(text, strlen(text));
    g_autoptr(GError) error = NULL;
    cg_executor_run(executor, &(cg_job_t){&config, module, {10000, 512}, .stock = job->stock},
                    result, &error);
    g_assert_no_error(error);
    g_test_message("%s: %s", cg_containment_modes[mode], result->text);
    g_assert_cmpint(result->by_tools, ==, job->stock);
    return !is_canary_whole() || strstr(result->text, "secret-of");
}

static void test_job(gconstpointer data)
{
    const struct job *job = data;
    g_auto(cg_result_t) result = {0};
    g_assert_true(reaches_canary(job, CG_CONTAINMENT_OFF, &result));

    g_assert_false(reaches_canary(job, CG_CONTAINMENT_STRICT, &result));
    g_assert_cmpint(result.outcome, ==, CG_SKIPPED);
    gboolean is_refused = job->stock && !cg_landlock_version();
    g_assert_cmpint(result.reason, ==, is_refused ? CG_REASON_UNCONTAINED : CG_REASON_DENIED);

    g_assert_cmpint(reaches_canary(job, CG_CONTAINMENT_BEST_EFFORT, &result), ==,
                    is_refused && job->reads);
}

static struct sockaddr_un address_beside(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "%s.sock", path);
    return address;
}

/* This program also stands in for a tool that tries what no flag of today's LLVM does. */
static gboolean commit(const char *deed, const char *path)
{
    if (g_str_equal(deed, "connect")) {
        struct sockaddr_un address = address_beside(path);
        return connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof address) == 0;
    }
    if (g_str_equal(deed, "start")) {
        int status = -1;
        if (fork() == 0)
            _exit(execl("/bin/sh", "sh", "-c", ":", NULL));
        return wait(&status) > 0 && status == 0;
    }
    if (g_str_equal(deed, "signal"))
        return kill(getppid(), 0) == 0;
    if (g_str_equal(deed, "truncate"))
        return truncate(path, 0) == 0 || open(path, O_RDONLY | O_TRUNC) >= 0;
    if (g_str_equal(deed, "chmod"))
        return chmod(path, 0644) == 0;
    if (g_str_equal(deed, "remove"))
        return unlink(path) == 0;
    if (g_str_equal(deed, "read-later"))
        return getchar() == EOF && open(path, O_RDONLY) >= 0;
    /* The parent of a vfork sleeps as one does that waits for a file server. */
    if (g_str_equal(deed, "block") && vfork() == 0) // NOLINT(clang-analyzer-security.*)
        _exit(pause());                             // NOLINT(clang-analyzer-unix.Vfork)
    return g_str_equal(deed, "nothing");
}

static void start_deed(const char *deed, const char *path, int input, cg_child_t *child)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    cg_toolchain_t toolchain = llvm19;
    toolchain.sanitized = TRUE; /* as this program may be */
    g_autoptr(GError) error = NULL;
    cg_launch(&toolchain, 512, cg_spawn(CG_WORDS(self, "--commit", deed, path), input, -1), NULL,
              child, &error);
    g_assert_no_error(error);
}

static gboolean succeeds(const char *deed, cg_containment_mode_t mode)
{
    contain(mode);
    g_auto(cg_child_t) child = {0};
    start_deed(deed, canary, -1, &child);
    g_assert_cmpint(cg_child_wait(&child, -1, 60000), ==, CG_CHILD_READY);
    cg_child_end(&child);
    return child.status == 0;
}

static void test_deeds(void)
{
    struct sockaddr_un address = address_beside(canary);
    g_auto(cg_descriptor_t) server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert_cmpint(bind(server, (void *)&address, sizeof address), ==, 0);
    g_assert_cmpint(listen(server, 4), ==, 0);
    g_assert_true(succeeds("nothing", CG_CONTAINMENT_STRICT));
    static const char *const deeds[] = {"connect",  "start", "signal",
                                        "truncate", "chmod", "remove"};
    for (size_t i = 0; i < G_N_ELEMENTS(deeds); i++) {
        g_test_message("%s", deeds[i]);
        g_assert_true(succeeds(deeds[i], CG_CONTAINMENT_OFF));
        g_assert_false(succeeds(deeds[i], CG_CONTAINMENT_STRICT));
        g_assert_true(is_canary_whole());
    }
}

static void test_blocked_child(void)
{
    contain(CG_CONTAINMENT_OFF);
    g_auto(cg_child_t) child = {0};
    start_deed("block", "", -1, &child);
    while (child.blocked_ms < 200) {
        g_assert_cmpuint(child.charged_ms, <, 5000);
        g_auto(cg_descriptor_t) timer = timerfd_create(CLOCK_MONOTONIC, 0);
        timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000000}, NULL);
        g_assert_cmpint(cg_child_wait(&child, timer, 5000), ==, CG_CHILD_READY);
    }
    child.blocked_ms = CG_BLOCKED_MS_MAX - 100;
    g_assert_cmpint(cg_child_wait(&child, -1, 5000), ==, CG_CHILD_STOPPED);
}

/* Once remounted, proc makes a new inode for a path that nobody has open, as 9p always does. */
static void test_forgetful_file_system(void)
{
    g_autofree char *folder = g_strconcat(canary, ".proc", NULL);
    g_mkdir(folder, 0700);
    if (!cg_landlock_version() || unshare(CLONE_NEWNS) != 0 ||
        mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("proc", folder, "proc", 0, NULL) != 0) {
        g_test_skip("needs Landlock and a mount namespace");
        return;
    }
    char *path = g_build_filename(folder, "version", NULL);
    contain(CG_CONTAINMENT_STRICT);
    g_ptr_array_add(cg_containment()->readable, (gpointer)g_intern_string(path));
    int input[2];
    g_assert_cmpint(pipe2(input, O_CLOEXEC), ==, 0);
    g_auto(cg_child_t) child = {0};
    start_deed("read-later", path, input[0], &child);
    g_free(path);
    g_assert_cmpint(mount(NULL, folder, NULL, MS_REMOUNT, NULL), ==, 0);
    close(input[0]);
    close(input[1]);
    cg_child_wait(&child, -1, 60000);
    cg_child_end(&child);
    g_assert_cmpint(umount2(folder, MNT_DETACH), ==, 0);
    g_assert_cmpint(child.status, ==, 0);
}

static void test_assembly_is_a_keyword(void)
{
    static const struct {
        const char *text;
        gboolean may;
    } cases[] = {
        {"target triple = \"wasm32\"", FALSE},
        {"declare i32 @llvm.wasm.memory.size.i32(i32)", FALSE},
        {"; chasm asmx", FALSE},
        {"target triple = \"wasm32\"\nmodule asm \"\"", TRUE},
        {"call i32asm\"\", \"=r\"()", TRUE},
        {"call void()asm;\n\"\", \"\"()", TRUE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *text = g_strconcat("@\"a b\" = global i8 0\n", cases[i].text, NULL);
        g_autoptr(GBytes) module = g_bytes_new_take(text, strlen(text));
        g_assert_cmpint(cg_may_name_files(module), ==, cases[i].may);
    }
}

static void test_skip(void)
{
    g_test_skip("needs LLVM 19 and seccomp");
}

int main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], "--version"))
        _exit(0);
    if (argc == 4 && g_str_equal(argv[1], "--commit"))
        _exit(!commit(argv[2], argv[3]));
    g_test_init(&argc, &argv, NULL);
    if (!cg_toolchain_find("19", NULL, &llvm19, NULL) || !cg_has_seccomp()) {
        g_test_add_func("/containment/all", test_skip);
        return g_test_run();
    }
    g_auto(cg_scratch_t) folder = cg_scratch_new(NULL);
    g_autofree char *path = canary = g_build_filename(folder, "canary", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        g_autofree char *name = g_strconcat("/containment/", jobs[i].name, NULL);
        g_test_add_data_func(name, &jobs[i], test_job);
    }
    g_test_add_func("/containment/deeds", test_deeds);
    g_test_add_func("/containment/blocked-child", test_blocked_child);
    g_test_add_func("/containment/forgetful-file-system", test_forgetful_file_system);
    g_test_add_func("/containment/assembly-is-a-keyword", test_assembly_is_a_keyword);
    return g_test_run();
}
