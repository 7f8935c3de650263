#include "worker/runner/seal.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/runner/landlock.h"
#include "proto/runner/protocol.h"

static bool is_absent(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode);
}

static bool restrict_files(void)
{
    return is_absent(CG_RUNNER_RULESET) ||
           (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
            syscall(SYS_landlock_restrict_self, CG_RUNNER_RULESET, 0) == 0);
}

static bool restrict_calls(void)
{
    if (is_absent(CG_RUNNER_FILTER))
        return true;
    struct sock_filter code[BPF_MAXINSNS];
    ssize_t size = pread(CG_RUNNER_FILTER, code, sizeof code, 0);
    struct sock_fprog program = {(unsigned short)((size_t)size / sizeof *code), code};
    if (size <= 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return false;
    /* Without that flag, Linux 4.17 to 5.15 slow a filtered process by limiting its speculation.
     * Earlier kernels refuse the flag. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0 ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

bool seal(void)
{
    if (!restrict_files() || !restrict_calls()) {
        perror("the kernel refuses to contain the compiler");
        return false;
    }
    close(CG_RUNNER_RULESET);
    close(CG_RUNNER_FILTER);
    return true;
}
