#include "worker/runner/capture.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    BYTES_MAX = 1 << 20
};

capture_t capture_new(int descriptor)
{
    return (capture_t){descriptor, dup(descriptor), memfd_create("capture", 0)};
}

void capture_begin(capture_t capture)
{
    lseek(capture.file, 0, SEEK_SET);
    dup2(capture.file, capture.descriptor);
}

string_ref_t capture_end(capture_t capture)
{
    /* Not on the heap, which a crash may have left in any state. */
    static char text[BYTES_MAX + 1];
    dup2(capture.original, capture.descriptor);
    size_t size = (size_t)lseek(capture.file, 0, SEEK_CUR);
    ssize_t got = pread(capture.file, text, size < BYTES_MAX ? size : BYTES_MAX, 0);
    size = got > 0 ? (size_t)got : 0;
    text[size] = '\0';
    return (string_ref_t){text, size};
}
