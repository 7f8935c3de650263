/* link.c - links a loadable library for a static or BUILD_SHARED_LIBS build. */
#include <ar.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/process.h"
#include "proto/base/text.h"
#include "proto/runner/functions.h"
#include "worker/lib/toolchain/internal.h"

/* --- The table through which a runner finds the functions of a static build ---
 *
 * Such a build hides its backends' symbols, so a library linked from it cannot export them. Code
 * inside the library can still take their addresses. */

/* The symbols that a table holds besides the backends', each between spaces. */
static const char *wanted_symbols(void)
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
    const char *wanted = wanted_symbols();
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

/* C++ source for the table that proto/runner/functions.h describes, of the functions that
 * ARCHIVES, an array of paths, define. */
static char *function_table_source(const GPtrArray *archives, GError **error)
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

/* --- Linking --- */

/* These are linked whole, because parts of them register themselves when loaded: GC strategies
 * and their printers, register allocators and schedulers. From the other archives only what the
 * function table needs is linked, so Polly and other tools need not be built. */
static const char whole_archives[] =
    "/libLLVM(Core|Support|CodeGen|AsmPrinter|SelectionDAG|GlobalISel)\\.a$";

/* Every llc is linked from these. */
static const char archives_of_llc[] = "/libLLVM(Core|SelectionDAG|GlobalISel|\\w*CodeGen)\\.a$";

static void add_words(GPtrArray *words, const char *text, const char *separator)
{
    g_auto(GStrv) pieces = g_strsplit(text, separator, -1);
    for (char **piece = pieces; *piece; piece++) {
        if (**piece)
            g_ptr_array_add(words, g_strdup(*piece));
    }
}

/* Adds the files that llvm-config prints for OPTION. It splits before each slash, since a path
 * may contain spaces. */
static void add_configured(GPtrArray *files, const char *tools, const char *option)
{
    g_autofree char *config = g_build_filename(tools, "llvm-config", NULL);
    const char *argv[] = {config,   "--link-static", option,      "all-targets",
                          "passes", "irreader",      "bitwriter", NULL};
    g_autofree char *output = NULL;
    int status = 0;
    if (!cg_process_run((cg_process_t){.words = argv}, &output, NULL, &status, NULL) || status != 0)
        return;
    g_auto(GStrv) words = g_regex_split_simple("\\s+(?=/|-l|$)", output, G_REGEX_RAW, 0);
    for (char **word = words; *word; word++) {
        if (g_path_is_absolute(*word) && g_file_test(*word, G_FILE_TEST_EXISTS))
            g_ptr_array_add(files, g_strdup(*word));
    }
}

/* "ninja llc opt" builds no llvm-config, and llvm-config fails while an archive is not built. */
static GPtrArray *find_archives(const char *tools)
{
    GPtrArray *archives = g_ptr_array_new_with_free_func(g_free);
    add_configured(archives, tools, "--libfiles");
    for (const char *const *pattern = CG_WORDS("../lib/libLLVM*.a", "../lib64/libLLVM*.a");
         *pattern && !archives->len; pattern++) {
        g_auto(GStrv) paths = cg_glob(tools, *pattern);
        for (char **path = paths; *path; path++)
            g_ptr_array_add(archives, g_strdup(*path));
    }
    return archives;
}

/* After "ninja opt" alone, a build tree's archives are no longer the code in its llc. */
static gboolean check_fresh(const char *tools, const GPtrArray *archives, GError **error)
{
    g_autofree char *cmake_cache = g_build_filename(tools, "..", "CMakeCache.txt", NULL);
    g_autofree char *llc = g_build_filename(tools, "llc", NULL);
    GStatBuf program;
    if (!g_file_test(cmake_cache, G_FILE_TEST_EXISTS) || g_stat(llc, &program) != 0)
        return TRUE;
    CG_EACH_POINTER (const char, path, archives) {
        GStatBuf archive;
        if (g_regex_match_simple(archives_of_llc, path, G_REGEX_RAW, 0) &&
            g_stat(path, &archive) == 0 && archive.st_mtime > program.st_mtime)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "llc is older than %s; build llc again",
                           strrchr(path, '/') + 1);
    }
    return TRUE;
}

static gboolean add_archives(GPtrArray *command, const cg_probed_t *probed, const char *output,
                             GError **error)
{
    const char *tools = probed->toolchain.tools;
    g_autoptr(GPtrArray) archives = find_archives(tools);
    if (!archives->len)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "it has no libLLVM and no static libraries");
    if (!check_fresh(tools, archives, error))
        return FALSE;
    g_autofree char *table = function_table_source(archives, error);
    g_autofree char *table_path = g_strconcat(output, ".cpp", NULL);
    if (!table || !g_file_set_contents(table_path, table, -1, error))
        return FALSE;
    add_words(command, "-fPIC", " ");
    g_ptr_array_add(command, g_steal_pointer(&table_path));
    add_words(command, "-Wl,-z,defs,-Bsymbolic-functions,--gc-sections,--strip-debug,--start-group",
              " ");
    for (guint i = 0; i < archives->len; i++) {
        gboolean is_whole =
            g_regex_match_simple(whole_archives, archives->pdata[i], G_REGEX_RAW, 0);
        add_words(command, is_whole ? "-Wl,--whole-archive" : "-Wl,--no-whole-archive", " ");
        g_ptr_array_add(command, g_strdup(archives->pdata[i]));
    }
    /* The files that llc loads stand in for "-lz" and the like, which need development packages. */
    add_words(command, "-Wl,--no-whole-archive,--end-group,--as-needed", " ");
    add_configured(command, tools, "--system-libs");
    add_words(command, probed->system_libraries, "\n");
    return TRUE;
}

static void add_search_paths(GPtrArray *command, const char *libraries)
{
    g_auto(GStrv) paths = g_strsplit(libraries, "\n", -1);
    for (char **path = paths; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(*path);
        g_autofree char *option = g_strconcat("-rpath=", folder, NULL);
        if (g_ptr_array_find_with_equal_func(command, option, g_str_equal, NULL))
            continue;
        g_ptr_array_add(command, g_strdup("-Xlinker"));
        g_ptr_array_add(command, g_steal_pointer(&option));
    }
}

/* Shared components need only an empty library that depends on them all. */
static GPtrArray *link_command(const cg_probed_t *probed, const char *output, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    const char *compiler = g_getenv("CXX");
    add_words(command, compiler && *compiler ? compiler : "c++", " ");
    add_words(command, "-shared -pthread -Wl,--build-id,--no-as-needed -o", " ");
    g_ptr_array_add(command, g_strdup(output));
    add_words(command, probed->components, "\n");
    if (!*probed->components && !add_archives(command, probed, output, error))
        return NULL;
    add_search_paths(command, *probed->components ? probed->components : probed->system_libraries);
    g_ptr_array_add(command, NULL);
    return g_steal_pointer(&command);
}

static gboolean run_linker(const GPtrArray *command, const char *folder, GError **error)
{
    g_autofree char *messages = NULL;
    g_autoptr(GError) problem = NULL;
    int status = 0;
    if (!cg_process_run((cg_process_t){.words = (const char *const *)command->pdata}, NULL,
                        &messages, &status, &problem))
        return cg_fail(error, CG_ERROR_ENVIRONMENT,
                       "linking a library needs a C++ compiler, c++ or $CXX: %s", problem->message);
    if (status == 0)
        return TRUE;
    g_autofree char *shown = cg_text_shell_command((const char *const *)command->pdata);
    g_autofree char *text = g_strconcat(shown, "\n", messages, NULL);
    g_autofree char *log = g_build_filename(folder, "link.log", NULL);
    g_file_set_contents(log, text, -1, NULL);
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "linking a library failed%s; see %s",
                   strstr(messages, "-fPIC") ? ", as it was built without LLVM_ENABLE_PIC" : "",
                   log);
}

/* An empty file beside the library names the way it was linked. A library that another release
 * linked differently is replaced under the same name, because stored sweeps refer to it. So is one
 * that was copied here, as with a stranger's checkout: no copy keeps the stamp. */
static char *recipe_marker(const char *library)
{
    g_autofree char *recipe =
        g_strconcat(whole_archives, wanted_symbols(), cg_code_stamp(library), NULL);
    return g_strdup_printf("%s.recipe-%016" G_GINT64_MODIFIER "x", library, cg_hash64(recipe));
}

static gboolean is_linked(const char *library)
{
    g_autofree char *marker = recipe_marker(library);
    return g_file_test(library, G_FILE_TEST_EXISTS) && g_file_test(marker, G_FILE_TEST_EXISTS);
}

static gboolean link_library(const cg_probed_t *probed, const char *folder, const char *library,
                             GError **error)
{
    g_autofree char *partial = g_strdup_printf("%s.%08x", library, g_random_int());
    g_autoptr(GPtrArray) command = link_command(probed, partial, error);
    if (!command)
        return FALSE;
    if (!*probed->components)
        cg_note("linking a library from the static LLVM %s in %s, once for this build",
                cg_toolchain_label(&probed->toolchain), probed->toolchain.tools);
    if (!run_linker(command, folder, error))
        return FALSE;
    if (g_rename(partial, library) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", library, g_strerror(errno));
    g_autofree char *marker = recipe_marker(library);
    return g_file_set_contents(marker, "", 0, error);
}

const char *cg_toolchain_link(const cg_probed_t *probed, const char *cache, GError **error)
{
    const cg_toolchain_t *toolchain = &probed->toolchain;
    if (cg_toolchain_obstacle(probed)) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s", cg_toolchain_obstacle(probed));
        return NULL;
    }
    g_autofree char *folder =
        g_strdup_printf("%s/%016" G_GINT64_MODIFIER "x", cache, cg_hash64(toolchain->tools));
    g_autofree char *library = g_strdup_printf("%s/libLLVM-%s.so", folder, toolchain->build);
    if (is_linked(library))
        return g_intern_string(library);

    g_autofree char *lock_path = g_build_filename(folder, "lock", NULL);
    g_auto(cg_descriptor_t) lock = g_mkdir_with_parents(folder, 0777) == 0
                                       ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                                       : -1;
    if (lock < 0) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", folder, g_strerror(errno));
        return NULL;
    }
    /* Where the file system has no locks, each sweep links, and the rename keeps that safe. */
    gboolean is_alone = flock(lock, LOCK_EX) == 0;
    gboolean linked = is_linked(library);
    /* Libraries of the tree's earlier builds, and what an interrupted link left. */
    if (!linked && is_alone)
        cg_remove_files(folder, "lock");
    linked = linked || link_library(probed, folder, library, error);
    return linked ? g_intern_string(library) : NULL;
}
