#include "worker/lib/exec/ruleset.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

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

cg_descriptor_t cg_ruleset_new(GError **error)
{
    cg_landlock_ruleset_t handled = {.handled_files = handled_rights()};
    if (cg_landlock_version() >= CG_LANDLOCK_SCOPE_SINCE)
        handled.scoped = CG_LANDLOCK_SCOPE_SIGNAL;
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot make a Landlock ruleset: %s",
                g_strerror(errno));
    return ruleset;
}

void cg_ruleset_allow(cg_descriptor_t ruleset, cg_right_t right, const char *const *paths)
{
    static const guint64 rights[] = {[CG_MAY_READ] = READING,
                                     [CG_MAY_RUN] = READING | CG_LANDLOCK_EXECUTE,
                                     [CG_MAY_WRITE] = READING | WRITING};
    guint64 allowed = rights[right] & handled_rights();
    for (; paths && *paths; paths++) {
        g_auto(cg_descriptor_t) file = open(*paths, O_PATH | O_CLOEXEC);
        struct stat status;
        if (file < 0 || fstat(file, &status) != 0)
            continue;
        cg_landlock_rule_t rule = {S_ISDIR(status.st_mode) ? allowed : allowed & OF_A_FILE, file};
        syscall(SYS_landlock_add_rule, ruleset, CG_LANDLOCK_PATH_RULE, &rule, 0);
    }
}
