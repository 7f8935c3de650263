#include "worker/runner/llvm.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_TO_ADD_LIBRARY_INFO = 22, /* to every pipeline, by itself */
    FIRST_WITH_NEW_PASS_MANAGER = 24,
    TEXT_BYTES = 4096,
    LAST_WITHOUT_GET_VERSION = 15,
    TWINE_EMPTY = 1,
    TWINE_C_STRING = 3,
};

/* --- Capabilities --- */

static const struct {
    cg_capability_t capability;
    const char *consequence;
} losses[] = {
    {CG_TARGET_OPTIONS, "target machines come from the C API, and llc compiles the modules with "
                        "thread-local variables, sections or constructors"},
    {CG_WARM_PIPELINES, "each job builds its own pass pipeline, which is slower"},
    {CG_LIBRARY_INFO, "llc compiles the modules that call library functions"},
    {CG_NEW_PASS_MANAGER, "every backend uses the legacy pass manager, and only the rechecked "
                          "sample shows where the new one differs"},
    {CG_LLC_FLAGS, "llc does the jobs that have an --llc-flag"},
    {CG_OPT_OUTPUT, "opt runs the passes whose output is then compiled"},
    {CG_GROWN_FLAGS, "grown instructions get no flags such as nsw or fast"},
};

static unsigned absent, needless, distrusted;

static void find_capabilities(void)
{
#define NOTE_ABSENT(member, capabilities, ...) absent |= llvm.member ? 0 : (capabilities);
    CG_CXX_FUNCTIONS(NOTE_ABSENT)
    if (llvm.major >= FIRST_TO_ADD_LIBRARY_INFO)
        needless |= CG_LIBRARY_INFO;
    if (llvm.major < FIRST_WITH_NEW_PASS_MANAGER)
        needless |= CG_NEW_PASS_MANAGER;
}

bool can_use(cg_capability_t capability)
{
    return !(capability & (absent | needless | distrusted));
}

bool has_lost(cg_capability_t capability)
{
    return !can_use(capability) && !(capability & needless);
}

void capabilities_distrust(unsigned capabilities)
{
    distrusted = capabilities;
}

static void print_cause(FILE *out, cg_capability_t capability)
{
    const char *separator = "its library lacks ";
#define NAME_ABSENT(member, capabilities, name, ...)                                               \
    {!llvm.member && (capability & (capabilities)), name},
    const struct {
        bool is_missed;
        const char *name;
    } functions[] = {CG_CXX_FUNCTIONS(NAME_ABSENT)};
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        if (functions[i].is_missed) {
            fprintf(out, "%s%s", separator, functions[i].name);
            separator = " and ";
        }
    }
    if (!(capability & absent))
        fputs("a C++ function of its library no longer works as it did", out);
}

string_ref_t capabilities_lost(void)
{
    static char text[TEXT_BYTES];
    FILE *out = fmemopen(text, sizeof text, "w");
    for (size_t i = 0; out && i < sizeof losses / sizeof *losses; i++) {
        if (has_lost(losses[i].capability)) {
            print_cause(out, losses[i].capability);
            fprintf(out, ", so %s\n", losses[i].consequence);
        }
    }
    if (out)
        fclose(out);
    return (string_ref_t){text, strlen(text)};
}

/* --- Loading the library --- */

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
    find_capabilities();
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
