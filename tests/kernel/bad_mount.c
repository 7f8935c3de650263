/* bad_mount.c - a library to preload, which stands in for a failing or hung mount. A file or folder
 * whose path holds $BAD_PATH opens $BAD_AFTER times. Then it gives EIO, or with $BAD_HANGS never
 * returns. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool fails(const char *path)
{
    static atomic_long opened;
    const char *bad = getenv("BAD_PATH");
    const char *after = getenv("BAD_AFTER");
    if (!bad || !strstr(path, bad) || opened++ < (after ? strtol(after, NULL, 10) : 0))
        return false;
    while (getenv("BAD_HANGS"))
        pause();
    errno = EIO;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails(path) ? -1 : openat(AT_FDCWD, path, flags, mode);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));

DIR *opendir(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? NULL : fdopendir(folder);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
