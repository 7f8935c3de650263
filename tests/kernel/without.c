/* without FEATURES COMMAND...: runs COMMAND as on a kernel that lacks landlock, seccomp or both. */
#include <errno.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "proto/runner/landlock.h"

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (strstr(argv[1], "landlock"))
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_landlock_create_ruleset, 0);
    if (strstr(argv[1], "seccomp"))
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SCMP_SYS(prctl), 1,
                         SCMP_A0(SCMP_CMP_EQ, PR_SET_SECCOMP));
    if (seccomp_load(filter) == 0)
        execvp(argv[2], argv + 2);
    perror(argv[2]);
    seccomp_release(filter);
    return 2;
}
