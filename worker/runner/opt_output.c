#include "worker/runner/opt_output.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/runner/capabilities.h"
#include "worker/runner/guard.h"

static int file;

void opt_output_init(void)
{
    file = memfd_create("bitcode", 0);
}

string_ref_t opt_output_of(LLVMModuleRef module)
{
    if (!can_use(CG_OPT_OUTPUT))
        guard_decline("the C API's bitcode loses the order of uses");
    if (ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0)
        guard_decline("there is no memory file for opt's output");
    object_t stream;
    llvm.make_stream(&stream, file, false, true, 0);
    llvm.write_bitcode(module, &stream, true, NULL, false, NULL);
    off_t size = lseek(file, 0, SEEK_CUR);
    char *bytes = size > 0 ? malloc((size_t)size) : NULL;
    if (!bytes || pread(file, bytes, (size_t)size, 0) != size)
        guard_decline("opt's output cannot be read back");
    return (string_ref_t){bytes, (size_t)size};
}
