/* function_table.c - the table through which a runner finds the functions of a static build.
 *
 * Such a build hides its backends' symbols, so a library linked from it cannot export them. Code
 * inside the library can still take their addresses. */
#include <ar.h>
#include <stdlib.h>

#include "proto/runner/functions.h"
#include "worker/lib/toolchain/internal.h"

const char *cg_function_table_wanted(void)
{
#define C_SYMBOL(name) "LLVM" #name,
#define CXX_SYMBOLS(member, capabilities, name, ...) __VA_ARGS__,
    static const char *const symbols[] = {
        CG_PARSE_IR, CG_GET_VERSION, CG_BUILDER_FOR_MODULE, CG_BUILDER_IN_CONTEXT,
        CG_C_FUNCTIONS(C_SYMBOL) CG_CXX_FUNCTIONS(CXX_SYMBOLS) CG_BUILDING_C_FUNCTIONS(C_SYMBOL)};
    g_autoptr(GString) list = g_string_new(" ");
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        g_string_append_printf(list, "%s ", symbols[i]);
    return g_intern_string(list->str);
}

/* The names in an archive's first member, its symbol index. They follow a count and that many
 * offsets, and each ends in NUL. libelf is not used, as it refuses thin archives. */
static gboolean find_index(const char *archive, size_t size, const char **names, const char **end)
{
    const struct ar_hdr *header = (const struct ar_hdr *)(archive + SARMAG);
    size_t start = SARMAG + sizeof *header;
    if (size < start + sizeof(guint64) || header->ar_name[0] != '/' || header->ar_name[1] == '/')
        return FALSE;
    g_autofree char *digits = g_strndup(header->ar_size, sizeof header->ar_size);
    size_t length = MIN(strtoull(digits, NULL, 10), size - start);
    size_t width = header->ar_name[1] == 'S' ? sizeof(guint64) : sizeof(guint32); /* "/SYM64/" */
    guint64 count = 0;
    for (size_t i = 0; i < width; i++)
        count = count << 8 | (guchar)archive[start + i];
    if (count >= length / width)
        return FALSE;
    *names = archive + start + (count + 1) * width;
    *end = archive + start + length;
    return TRUE;
}

static gboolean add_symbols(GPtrArray *symbols, const char *path, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return FALSE;
    const char *wanted = cg_function_table_wanted();
    const char *name = NULL;
    const char *end = NULL;
    if (!g_mapped_file_get_length(file) ||
        !find_index(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), &name, &end))
        return TRUE;
    for (const char *nul; (nul = memchr(name, '\0', (size_t)(end - name))); name = nul + 1) {
        g_autofree char *spaced = g_strconcat(" ", name, " ", NULL);
        if ((cg_is_backend_initializer(name) || strstr(wanted, spaced)) &&
            !g_ptr_array_find(symbols, g_intern_string(name), NULL))
            g_ptr_array_add(symbols, (gpointer)g_intern_string(name));
    }
    return TRUE;
}

char *cg_function_table_source(const GPtrArray *archives, GError **error)
{
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    for (guint i = 0; i < archives->len; i++) {
        if (!add_symbols(symbols, archives->pdata[i], error))
            return NULL;
    }
    GString *source = g_string_new("extern \"C\" {\n");
    for (guint i = 0; i < symbols->len; i++)
        g_string_append_printf(source, "void %s();\n", (char *)symbols->pdata[i]);
    g_string_append(source,
                    "struct entry { const char *symbol; void (*address)(); };\n"
                    "__attribute__((visibility(\"default\"))) entry " CG_FUNCTION_TABLE "[] = {\n");
    for (guint i = 0; i < symbols->len; i++)
        g_string_append_printf(source, "{\"%1$s\", %1$s},\n", (char *)symbols->pdata[i]);
    g_string_append(source, "{0, 0}};\n}\n");
    return g_string_free(source, FALSE);
}
