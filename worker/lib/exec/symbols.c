#include "worker/lib/exec/symbols.h"

#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* From the C++ runtime, which has no C header. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct symbol {
    guint64 start, size;
    const char *mangled;
    char *readable; /* on first use */
};

/* libdw's own look-up scans every symbol, which for libLLVM costs more than the compile. */
struct file {
    Dwfl *session;
    GArray *symbols; /* by start */
};

static GHashTable *files;
G_LOCK_DEFINE_STATIC(files);

static int by_start(gconstpointer a, gconstpointer b)
{
    const struct symbol *first = a;
    const struct symbol *second = b;
    return (first->start > second->start) - (first->start < second->start);
}

/* Separate debug files are left alone: they differ from node to node, and ids must not. */
static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

static struct file *read_file(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    struct file *file = g_new(struct file, 1);
    file->session = dwfl_begin(&callbacks);
    file->symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    Dwfl_Module *module = dwfl_report_elf(file->session, path, path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    for (int i = 0, count = module ? dwfl_module_getsymtab(module) : 0; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &entry, &start, NULL, NULL, NULL);
        if (name && entry.st_size && GELF_ST_TYPE(entry.st_info) == STT_FUNC) {
            struct symbol symbol = {start, entry.st_size, name, NULL};
            g_array_append_val(file->symbols, symbol);
        }
    }
    g_array_sort(file->symbols, by_start);
    return file;
}

static struct symbol *find_symbol(const struct file *file, guint64 offset)
{
    guint low = 0;
    guint high = file->symbols->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(file->symbols, struct symbol, middle).start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    struct symbol *symbol = low ? &g_array_index(file->symbols, struct symbol, low - 1) : NULL;
    return symbol && offset - symbol->start < symbol->size ? symbol : NULL;
}

static const char *name_at(const char *path, guint64 offset)
{
    G_LOCK(files);
    if (!files)
        files = g_hash_table_new(g_str_hash, g_str_equal);
    struct file *file = g_hash_table_lookup(files, path);
    if (!file) {
        file = read_file(path);
        g_hash_table_insert(files, g_strdup(path), file);
    }
    struct symbol *symbol = find_symbol(file, offset);
    if (symbol && !symbol->readable && g_str_has_prefix(symbol->mangled, "_Z"))
        symbol->readable = demangle(symbol->mangled, NULL, NULL, NULL);
    const char *name = NULL;
    if (symbol)
        name = symbol->readable ? symbol->readable : symbol->mangled;
    G_UNLOCK(files);
    return name;
}

/* The "(" of a frame that has no name yet, or NULL. */
static const char *unnamed_place(const char *line)
{
    const char *at = line + strspn(line, " ");
    if (*at != '#')
        return NULL;
    at += 1 + strspn(at + 1, G_CSET_DIGITS);
    if (strncmp(at, " 0x", 3) != 0)
        return NULL;
    at += 3 + strspn(at + 3, "0123456789abcdef");
    return strncmp(at, " (", 2) == 0 ? at + 1 : NULL;
}

char *cg_symbolize(const char *text)
{
    GString *out = g_string_sized_new(2 * strlen(text));
    for (const char *line = text, *end; *line; line = end) {
        end = strchrnul(line, '\n');
        end += *end != '\0';
        const char *place = unnamed_place(line);
        const char *plus = place ? g_strrstr_len(place, end - place, "+0x") : NULL;
        g_autofree char *path = plus ? g_strndup(place + 1, (gsize)(plus - place - 1)) : NULL;
        const char *name = path ? name_at(path, g_ascii_strtoull(plus + 1, NULL, 16)) : NULL;
        if (name) {
            g_string_append_len(out, line, place - line);
            g_string_append(out, name);
            line = place - 1;
        }
        g_string_append_len(out, line, end - line);
    }
    return g_string_free(out, FALSE);
}
