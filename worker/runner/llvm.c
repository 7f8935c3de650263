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
    for (const cg_table_entry_t *entry = table; entry && entry->symbol; entry++) {
        if (strcmp(entry->symbol, symbol) == 0)
            return entry->address;
    }
    return dlsym(library, symbol);
}

#define FIND_ANY(...) find_any((const char *const[]){__VA_ARGS__, NULL})

static void *find_any(const char *const *symbols)
{
    void *function = NULL;
    for (; *symbols && !function; symbols++)
        function = find(*symbols);
    return function;
}

bool llvm_has(const char *symbol)
{
    return find(symbol);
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
#define FIND_MEMBER(member, ...) llvm.member = (__typeof__(llvm.member))FIND_ANY(__VA_ARGS__);
#define FIND_C(name) FIND_MEMBER(name, "LLVM" #name)
#define FIND_CXX(member, capabilities, name, ...) FIND_MEMBER(member, __VA_ARGS__)
    CG_C_FUNCTIONS(FIND_C)
    CG_BUILDING_C_FUNCTIONS(FIND_C)
    CG_CXX_FUNCTIONS(FIND_CXX)
    FIND_MEMBER(parse_ir, CG_PARSE_IR)
    FIND_MEMBER(get_version, CG_GET_VERSION)
    FIND_MEMBER(builder_for_module, CG_BUILDER_FOR_MODULE)
    FIND_MEMBER(builder_in_context, CG_BUILDER_IN_CONTEXT)
    llvm.major = LAST_WITHOUT_GET_VERSION;
    if (llvm.get_version)
        llvm.get_version(&llvm.major, NULL, NULL);

    unsigned missing = 0;
#define REQUIRE_C(name) require(llvm.name, "LLVM" #name, &missing);
    require(llvm.parse_ir, "LLVMParseIRInContext", &missing);
    CG_C_FUNCTIONS(REQUIRE_C)
    return missing == 0;
}

const char *llvm_lacks_for_building(void)
{
#define NEED_C(name) {llvm.name, "the library lacks LLVM" #name},
    const struct {
        bool is_there;
        const char *complaint;
    } needs[] = {{llvm.builder_for_module || llvm.builder_in_context,
                  "the library lacks " CG_BUILDER_FOR_MODULE},
                 CG_BUILDING_C_FUNCTIONS(NEED_C)};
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
    for (; object; object = object->l_next)
        register_exported_backends(object);
    return true;
}

object_t *llvm_new_triple(const char *text)
{
    object_t *triple = malloc(sizeof *triple);
    llvm.make_triple(triple, &(twine_t){text, {0}, TWINE_C_STRING, TWINE_EMPTY});
    return triple;
}
