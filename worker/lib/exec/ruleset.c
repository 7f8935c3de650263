#include "worker/lib/exec/ruleset.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/runner/landlock.h"

enum {
    READING = CG_LANDLOCK_READ_FILE | CG_LANDLOCK_READ_DIR,
    WRITING = CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE | CG_LANDLOCK_MAKE_REG |
              CG_LANDLOCK_MAKE_DIR | CG_LANDLOCK_REMOVE_FILE | CG_LANDLOCK_REMOVE_DIR,
    /* A rule for a single file is refused if it holds any other right. */
    OF_A_FILE =
        CG_LANDLOCK_READ_FILE | CG_LANDLOCK_EXECUTE | CG_LANDLOCK_WRITE_FILE | CG_LANDLOCK_TRUNCATE
};

enum {
    DESCRIPTORS_WANTED = 65536
};

guint cg_landlock_version(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, CG_LANDLOCK_ASK_VERSION);
    return version > 0 ? (guint)version : 0;
}

static guint64 handled_rights(void)
{
    return CG_LANDLOCK_FIRST_RIGHTS |
           (cg_landlock_version() >= CG_LANDLOCK_TRUNCATE_SINCE ? CG_LANDLOCK_TRUNCATE : 0);
}

cg_ruleset_t *cg_ruleset_new(GError **error)
{
    cg_landlock_ruleset_t handled = {.handled_files = handled_rights()};
    if (cg_landlock_version() >= CG_LANDLOCK_SCOPE_SINCE)
        handled.scoped = CG_LANDLOCK_SCOPE_SIGNAL;
    int descriptor = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (descriptor < 0) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a Landlock ruleset: %s",
                g_strerror(errno));
        return NULL;
    }
    cg_ruleset_t *ruleset = g_new(cg_ruleset_t, 1);
    *ruleset = (cg_ruleset_t){descriptor, g_array_new(FALSE, FALSE, sizeof(cg_descriptor_t))};
    return ruleset;
}

void cg_ruleset_free(cg_ruleset_t *ruleset)
{
    CG_EACH (const cg_descriptor_t, file, ruleset->open_paths)
        close(*file);
    g_array_unref(ruleset->open_paths);
    close(ruleset->descriptor);
    g_free(ruleset);
}

/* Each tool needs some tens, and a wrapper one for each program that it may run. Half of what this
 * process may have is left for everything else. */
static rlim_t descriptors_for_rules(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
    if (limit.rlim_cur < wanted &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max}) == 0)
        return wanted / 2;
    return limit.rlim_cur / 2;
}

void cg_ruleset_allow(cg_ruleset_t *ruleset, cg_right_t right, const char *const *paths)
{
    static const guint64 rights[] = {[CG_MAY_READ] = READING,
                                     [CG_MAY_RUN] = READING | CG_LANDLOCK_EXECUTE,
                                     [CG_MAY_WRITE] = READING | WRITING};
    guint64 allowed = rights[right] & handled_rights();
    rlim_t spare = descriptors_for_rules();
    for (; paths && *paths; paths++) {
        g_auto(cg_descriptor_t) file = open(*paths, O_PATH | O_CLOEXEC);
        struct stat status;
        if (file < 0 || fstat(file, &status) != 0)
            continue;
        cg_landlock_rule_t rule = {S_ISDIR(status.st_mode) ? allowed : allowed & OF_A_FILE, file};
        syscall(SYS_landlock_add_rule, ruleset->descriptor, CG_LANDLOCK_PATH_RULE, &rule, 0);
        if ((rlim_t)file < spare) {
            g_array_append_val(ruleset->open_paths, file);
            file = -1;
        }
    }
}
