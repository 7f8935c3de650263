#include "worker/runner/llvm.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

struct llvm llvm;

static const char initializer_prefix[] = "LLVMInitialize";

static bool is_backend_initializer(const char *name)
{
    static const char *const parts[] = {"TargetInfo", "Target", "TargetMC", "AsmPrinter",
                                        "AsmParser"};
    if (strncmp(name, initializer_prefix, sizeof initializer_prefix - 1) != 0)
        return false;
    /* The backend's name must not be empty: LLVMInitializeTarget is something else. */
    const char *rest = name + sizeof initializer_prefix - 1;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (strlen(rest) > strlen(parts[i]) &&
            strcmp(rest + strlen(rest) - strlen(parts[i]), parts[i]) == 0)
            return true;
    }
    return false;
}

/* The C API has no list of backends, and a downstream build has its own, so they are read from the
 * symbol names of everything that the library brought in. */
static void register_backends(void *library, const struct link_map *object)
{
    ElfW(Addr) names = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr + (entry->d_un.d_ptr < object->l_addr ? object->l_addr : 0);
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    const char *name = (const char *)names; // NOLINT(performance-no-int-to-ptr)
    for (const char *end = name + size; name < end; name += strlen(name) + 1) {
        void *initialize = is_backend_initializer(name) ? dlsym(library, name) : NULL;
        if (initialize)
            ((void (*)(void))initialize)();
    }
}

static void *require(void *library, const char *name, bool *complete)
{
    void *function = dlsym(library, name);
    if (!function && *complete)
        fprintf(stderr, "%s\n", dlerror());
    *complete &= function != NULL;
    return function;
}

bool llvm_load(const char *library)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    struct link_map *object = NULL;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &object) != 0) {
        fprintf(stderr, "%s\n", dlerror());
        return false;
    }
    bool complete = true;
#define RESOLVE(name) llvm.name = (__typeof__(llvm.name))require(handle, "LLVM" #name, &complete);
    LLVM_FUNCTIONS(RESOLVE)
    llvm.innermost_activity =
        (const void *(*)(void))dlsym(handle, "_ZN4llvm20SavePrettyStackStateEv");
    llvm.error_stream = (void *(*)(void))dlsym(handle, "_ZN4llvm4errsEv");
    for (; complete && object; object = object->l_next)
        register_backends(handle, object);
    return complete;
}
