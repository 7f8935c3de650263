#include "worker/runner/capabilities.h"

#include <stdio.h>

enum {
    FIRST_TO_ADD_LIBRARY_INFO = 22, /* to every pipeline, by itself */
    FIRST_WITH_NEW_PASS_MANAGER = 24,
    TEXT_BYTES = 4096
};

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

void capabilities_init(void)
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
