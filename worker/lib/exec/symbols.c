#include "worker/lib/exec/symbols.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>

#include "proto/base/files.h"
#include "proto/base/pattern.h"

/* From the C++ runtime, which has no C header. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

struct symbol {
    guint64 start, size;
    const char *mangled;
    char *readable; /* on first use */
    guint binding;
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

/* Separate debug files are ignored: only some nodes have them, and bug ids must not vary. */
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
            struct symbol symbol = {start, entry.st_size, name, NULL, GELF_ST_BIND(entry.st_info)};
            g_array_append_val(file->symbols, symbol);
        }
    }
    g_array_sort(file->symbols, by_start);
    return file;
}

static void free_file(gpointer data)
{
    struct file *file = data;
    CG_EACH (const struct symbol, symbol, file->symbols)
        free(symbol->readable);
    g_array_unref(file->symbols);
    dwfl_end(file->session);
    g_free(file);
}

void cg_forget_symbols(void)
{
    g_clear_pointer(&files, g_hash_table_unref);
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

const char *cg_function_at(const char *path, guint64 offset, guint *binding)
{
    G_LOCK(files);
    if (!files)
        files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_file);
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
    if (symbol && binding)
        *binding = symbol->binding;
    G_UNLOCK(files);
    return name;
}

static gboolean name_frame(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer data)
{
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    const char *name = cg_function_at(groups[3], g_ascii_strtoull(groups[4], NULL, 16), NULL);
    g_string_append_printf(out, "%s%s%s%s", groups[1], name ? " " : "", name ? name : "",
                           groups[2]);
    return FALSE;
}

char *cg_symbolize(const char *text)
{
    static cg_pattern_t bare_frame =
        CG_PATTERN("(?m)^( *#\\d* 0x[0-9a-f]*)( \\(([^\\n]*)\\+0x([0-9a-f]*))");
    return g_regex_replace_eval(cg_pattern_regex(&bare_frame), text, -1, 0, 0, name_frame, NULL,
                                NULL);
}

static char *find_beside(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *path = g_build_filename(folder, "llvm-symbolizer", NULL);
    return g_find_program_in_path(path);
}

/* Looks where LLVM would. A contained tool cannot be left to look for itself. */
static char *find_llvm_symbolizer(const cg_toolchain_t *toolchain)
{
    const char *chosen = g_getenv("LLVM_SYMBOLIZER_PATH");
    char *found = chosen ? g_find_program_in_path(chosen) : NULL;
    g_auto(GStrv) code = g_strsplit(toolchain->code, "\n", -1);
    for (char **file = code; !found && *file; file++)
        found = find_beside(*file);
    g_autofree char *versioned = g_strdup_printf("llvm-symbolizer-%u", toolchain->major);
    found = found ? found : g_find_program_in_path(versioned);
    return found ? found : g_find_program_in_path("llvm-symbolizer");
}

/* llvm-symbolizer reads a build's symbols anew for each crash, which can take seconds. With the
 * runner in its place, the tool prints bare offsets, and cg_symbolize() names them. */
gboolean cg_launch_compiler(const cg_toolchain_t *toolchain, guint32 memory_mb, cg_spawn_t spawn,
                            const char *const *readable, gboolean wants_source_lines,
                            cg_child_t *child, GError **error)
{
    g_autofree char *symbolizer = NULL;
    if (toolchain->symbols) {
        g_autofree char *found = wants_source_lines ? find_llvm_symbolizer(toolchain) : NULL;
        symbolizer = found ? cg_absolute_path(found) : cg_installed_path(CG_RUNNER_PATH);
    }
    g_autofree char *variable = symbolizer ? g_strconcat("LLVM_SYMBOLIZER_PATH=", symbolizer, NULL)
                                           : g_strdup("LLVM_DISABLE_SYMBOLIZATION=1");
    cg_spawn_add_variable(&spawn, variable);
    cg_access_t access = {readable, CG_WORDS(symbolizer), NULL};
    return cg_launch(toolchain, memory_mb, spawn, &access, child, error);
}
