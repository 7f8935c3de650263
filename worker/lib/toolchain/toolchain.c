#include "worker/lib/toolchain/toolchain.h"

#include "proto/base/error.h"
#include "worker/lib/toolchain/internal.h"

gboolean cg_is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

gboolean cg_toolchain_has_tool(const cg_toolchain_t *toolchain, const char *name)
{
    g_autofree char *path = g_build_filename(toolchain->tools, name, NULL);
    return cg_is_program(path);
}

void cg_toolchain_use_tools(cg_toolchain_t *toolchain, const char *reason)
{
    toolchain->library = g_intern_static_string("");
    cg_note("LLVM %s in %s is swept through llc and opt, which is several times slower: %s",
            cg_toolchain_label(toolchain), toolchain->tools, reason);
}

gboolean cg_toolchain_check(const cg_toolchain_t *toolchain, GError **error)
{
    g_autofree char *llc = g_build_filename(toolchain->tools, "llc", NULL);
    g_autofree char *all = g_strjoin("\n", llc, toolchain->library, toolchain->code, NULL);
    g_auto(GStrv) paths = g_strsplit(all, "\n", -1);
    for (char **path = paths; *path; path++) {
        if (**path && !g_file_test(*path, G_FILE_TEST_EXISTS))
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "LLVM %s is missing: there is no %s",
                           cg_toolchain_label(toolchain), *path);
    }
    if (g_str_equal(cg_code_stamp(toolchain->code), toolchain->stamp))
        return TRUE;
    const char *build = cg_code_id(toolchain->code, NULL, error);
    return build &&
           (g_str_equal(build, toolchain->build) ||
            cg_fail(error, CG_ERROR_ENVIRONMENT,
                    "the LLVM in %s is a different build: %s, not %s (LLVM %s)", toolchain->tools,
                    build, toolchain->build, cg_toolchain_label(toolchain)));
}

void cg_toolchain_restamp(cg_toolchain_t *toolchain)
{
    toolchain->stamp = cg_code_stamp(toolchain->code);
}

const char *cg_toolchain_label(const cg_toolchain_t *toolchain)
{
    if (!toolchain->revision || !*toolchain->revision)
        return toolchain->version;
    g_autofree char *label = g_strdup_printf("%s (%.12s)", toolchain->version, toolchain->revision);
    return g_intern_string(label);
}

static const cg_field_t fields[] = {
    CG_FIELDS(cg_toolchain_t, build, version, major, assertions, symbols, sanitized),
    CG_FIELDS(cg_toolchain_t, tools, library, host_triple, architectures, code, stamp),
    CG_OPTIONAL(cg_toolchain_t, revision),
    CG_OPTIONAL(cg_toolchain_t, slowness),
    CG_OPTIONAL(cg_toolchain_t, growing_library),
    CG_OPTIONAL(cg_toolchain_t, grows_newer_ir),
    {0},
};

/* The first release stored no slowness. */
static gboolean default_slowness(G_GNUC_UNUSED const json_t *object, void *value,
                                 G_GNUC_UNUSED GError **error)
{
    cg_toolchain_t *toolchain = value;
    toolchain->slowness = MAX(toolchain->slowness, 1);
    return TRUE;
}

const cg_record_t cg_toolchain_record = {"a toolchain", sizeof(cg_toolchain_t), fields, NULL,
                                         default_slowness};
