#include "worker/lib/toolchain/toolchain.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/toolchain/internal.h"

/* --- The files that hold a build's code --- */

typedef struct {
    GMappedFile *map;
    Elf *elf; /* NULL for a script */
} code_file_t;

static void close_file(code_file_t *file)
{
    elf_end(file->elf);
    if (file->map)
        g_mapped_file_unref(file->map);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(code_file_t, close_file)

static code_file_t open_file(const char *path, GError **error)
{
    code_file_t file = {.map = g_mapped_file_new(path, FALSE, error)};
    if (!file.map)
        return file;
    elf_version(EV_CURRENT);
    file.elf = elf_memory(g_mapped_file_get_contents(file.map), g_mapped_file_get_length(file.map));
    if (elf_kind(file.elf) != ELF_K_ELF)
        g_clear_pointer(&file.elf, elf_end);
    return file;
}

/* In hex, or NULL. */
static char *elf_build_id(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    if (size <= 0)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const guint8 *)bytes)[i]);
    return g_string_free(hex, FALSE);
}

static Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
    for (Elf_Scn *section = elf_nextscn(elf, NULL); section; section = elf_nextscn(elf, section)) {
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    }
    return NULL;
}

static gboolean has_symbols(Elf *elf)
{
    GElf_Shdr header;
    if (find_section(elf, SHT_SYMTAB, &header))
        return TRUE;
    g_autofree char *id = elf_build_id(elf);
    g_autofree char *debug_file =
        id ? g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2) : NULL;
    return debug_file && g_file_test(debug_file, G_FILE_TEST_EXISTS);
}

static gboolean is_sanitized(Elf *elf)
{
    static const char *const entries[] = {"__asan_init", "__hwasan_init", "__msan_init",
                                          "__tsan_init", NULL};
    GElf_Shdr header;
    Elf_Scn *section = find_section(elf, SHT_DYNSYM, &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && g_str_has_prefix(name, "__") && g_strv_contains(entries, name))
            return TRUE;
    }
    return FALSE;
}

cg_code_traits_t cg_code_traits(const char *path)
{
    g_auto(code_file_t) file = open_file(path, NULL);
    if (!file.elf)
        return (cg_code_traits_t){0};
    return (cg_code_traits_t){
        .is_elf = TRUE, .symbols = has_symbols(file.elf), .sanitized = is_sanitized(file.elf)};
}

const char *cg_toolchain_real_path(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_intern_string(real ? real : path);
}

void cg_code_add(GPtrArray *files, const char *path)
{
    const char *real = cg_toolchain_real_path(path);
    if (g_file_test(real, G_FILE_TEST_IS_REGULAR) && !g_ptr_array_find(files, real, NULL))
        g_ptr_array_add(files, (gpointer)real);
}

char *cg_code_loader(const char *path)
{
    g_auto(code_file_t) file = open_file(path, NULL);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file.elf, i, &segment); i++) {
        const Elf_Data *name = segment.p_type == PT_INTERP
                                   ? elf_getdata_rawchunk(file.elf, (gint64)segment.p_offset,
                                                          segment.p_filesz, ELF_T_BYTE)
                                   : NULL;
        if (name)
            return g_strndup(name->d_buf, name->d_size);
    }
    return NULL;
}

static const char *short_hash(const char *text)
{
    return cg_phrase("%016" G_GINT64_MODIFIER "x", cg_hash64(text));
}

const char *cg_code_stamp(const char *code)
{
    g_auto(GStrv) paths = g_strsplit(code, "\n", -1);
    g_autoptr(GString) facts = g_string_new(code);
    for (char **path = paths; *path; path++) {
        GStatBuf status;
        if (g_stat(*path, &status) == 0)
            g_string_append_printf(facts, "\n%ld %ld.%ld", (long)status.st_size,
                                   (long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return short_hash(facts->str);
}

/* Only what is loaded counts: debug information can be gigabytes. */
static char *hash_contents(const code_file_t *file)
{
    const guchar *bytes = (const guchar *)g_mapped_file_get_contents(file->map);
    gsize size = g_mapped_file_get_length(file->map);
    if (!file->elf)
        return g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, size);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_offset <= size)
            g_checksum_update(sum, bytes + segment.p_offset,
                              (gssize)MIN(segment.p_filesz, size - segment.p_offset));
    }
    return g_strdup(g_checksum_get_string(sum));
}

static char *file_id(const char *path, const char *cache, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_auto(code_file_t) file = open_file(path, &problem);
    if (!file.map) {
        cg_fail(error, CG_ERROR_ENVIRONMENT, "%s", problem->message);
        return NULL;
    }
    char *id = elf_build_id(file.elf);
    if (id || !file.elf || !cache)
        return id ? id : hash_contents(&file);

    g_autofree char *memo = g_strdup_printf("%s/%s.md5", cache, cg_code_stamp(path));
    if (g_file_get_contents(memo, &id, NULL, NULL))
        return id;
    id = hash_contents(&file);
    if (g_mkdir_with_parents(cache, 0777) == 0)
        g_file_set_contents(memo, id, -1, NULL);
    return id;
}

const char *cg_code_id(const char *code, const char *cache, GError **error)
{
    g_auto(GStrv) paths = g_strsplit(code, "\n", -1);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    for (char **path = paths; *path; path++) {
        char *id = file_id(*path, cache, error);
        if (!id)
            return NULL;
        g_ptr_array_add(ids, id);
    }
    g_ptr_array_sort(ids, cg_compare_strings);
    g_ptr_array_add(ids, NULL);
    g_autofree char *all = g_strjoinv(" ", (char **)ids->pdata);
    return short_hash(all);
}

/* --- A build --- */

gboolean cg_is_program(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
}

gboolean cg_toolchain_has_tool(const cg_toolchain_t *toolchain, const char *name)
{
    return cg_is_program(cg_phrase("%s/%s", toolchain->tools, name));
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
    return cg_phrase("%s (%.12s)", toolchain->version, toolchain->revision);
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
