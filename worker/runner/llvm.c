#include "worker/runner/llvm.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAST_WITHOUT_GET_VERSION = 15,
    TWINE_EMPTY = 1,
    TWINE_C_STRING = 3
};

struct llvm llvm;

static void *library;
static const cg_table_entry_t *table; /* NULL unless linked from a static build */

static void *find(const char *symbol)
{
    for (const cg_table_entry_t *entry = table; symbol && entry && entry->symbol; entry++) {
        if (strcmp(entry->symbol, symbol) == 0)
            return entry->address;
    }
    return symbol ? dlsym(library, symbol) : NULL;
}

static void *find_either(const char *symbol, const char *older_symbol)
{
    void *function = find(symbol);
    return function ? function : find(older_symbol);
}

static void register_backend(const char *symbol)
{
    void *initialize = cg_is_backend_initializer(symbol) ? find(symbol) : NULL;
    if (initialize)
        ((void (*)(void))initialize)();
}

/* The C API has no list of backends, and a downstream build has its own, so they are read from the
 * names that a shared library exports. */
static void register_exported_backends(const struct link_map *object)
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
    for (const char *end = name + size; name < end; name += strlen(name) + 1)
        register_backend(name);
}

static void require(bool is_there, const char *name, unsigned *missing)
{
    if (!is_there)
        fprintf(stderr, "%s%s", (*missing)++ ? ", " : "it lacks ", name);
}

static bool find_functions(void)
{
#define FIND_C(name) llvm.name = (__typeof__(llvm.name))find("LLVM" #name);
#define FIND_OTHER(member, since, name, symbol, older_symbol)                                      \
    llvm.member = (__typeof__(llvm.member))find_either(symbol, older_symbol);
    CG_C_FUNCTIONS(FIND_C)
    CG_OTHER_FUNCTIONS(FIND_OTHER)
    CG_OPTIONAL_FUNCTIONS(FIND_OTHER)
    CG_BUILDING_C_FUNCTIONS(FIND_C)
    CG_BUILDING_OTHER_FUNCTIONS(FIND_OTHER)
    llvm.major = LAST_WITHOUT_GET_VERSION;
    if (llvm.get_version)
        llvm.get_version(&llvm.major, NULL, NULL);

    unsigned missing = 0;
#define REQUIRE_C(name) require(llvm.name, "LLVM" #name, &missing);
#define REQUIRE_OTHER(member, since, name, ...)                                                    \
    require(llvm.member || (int)llvm.major < (since), name, &missing);
    CG_OTHER_FUNCTIONS(REQUIRE_OTHER)
    CG_C_FUNCTIONS(REQUIRE_C)
    return missing == 0;
}

bool llvm_has_flag_functions(void)
{
    unsigned missing = 0;
    CG_FLAG_FUNCTIONS(REQUIRE_OTHER)
    return missing == 0;
}

const char *llvm_lacks_for_building(void)
{
#define NEED_C(name) {llvm.name, "the library lacks LLVM" #name},
#define NEED_OTHER(member, since, name, ...) {llvm.member, "the library lacks " name},
    const struct {
        bool is_there;
        const char *complaint;
    } needs[] = {CG_BUILDING_C_FUNCTIONS(NEED_C) CG_BUILDING_OTHER_FUNCTIONS(NEED_OTHER)};
    for (size_t i = 0; i < sizeof needs / sizeof *needs; i++) {
        if (!needs[i].is_there)
            return needs[i].complaint;
    }
    return NULL;
}

bool llvm_load(const char *path)
{
    library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    struct link_map *object = NULL;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, &object) != 0) {
        fprintf(stderr, "%s\n", dlerror());
        return false;
    }
    table = dlsym(library, CG_FUNCTION_TABLE);
    if (!find_functions())
        return false;
    for (const cg_table_entry_t *entry = table; entry && entry->symbol; entry++)
        register_backend(entry->symbol);
    for (; !table && object; object = object->l_next)
        register_exported_backends(object);
    return true;
}

object_t *llvm_new_triple(const char *text)
{
    object_t *triple = malloc(sizeof *triple);
    llvm.make_triple(triple, &(twine_t){text, {0}, TWINE_C_STRING, TWINE_EMPTY});
    return triple;
}
