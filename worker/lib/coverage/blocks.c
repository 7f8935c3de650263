#include "worker/lib/coverage/blocks.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/error.h"

/* --- The blocks of one function --- */

#if defined(__x86_64__) && defined(CG_HAS_ZYDIS)
#include <Zydis/Zydis.h>

const char *const cg_coverage_unit = "blocks";

enum {
    IS_TARGET = 1,
    CAN_TRAP = 2 /* an instruction begins here, and is neither padding nor a trap itself */
};

/* A block begins at each target of a jump, and after each jump or return. The latter also finds the
 * cases of a jump table. Returns a mark for each byte, or NULL if the code cannot be decoded. */
static guint8 *mark_instructions(const guint8 *code, guint32 size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    g_autofree guint8 *marks = g_malloc0(size);
    gboolean follows_jump = TRUE;
    ZydisDecodedInstruction next;
    for (guint32 at = 0; at < size; at += next.length) {
        if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code + at, size - at, &next)))
            return NULL;
        if (next.mnemonic == ZYDIS_MNEMONIC_UD2 || next.mnemonic == ZYDIS_MNEMONIC_INT3 ||
            (next.mnemonic == ZYDIS_MNEMONIC_NOP && follows_jump)) {
            follows_jump = TRUE;
            continue;
        }
        marks[at] |= CAN_TRAP | (follows_jump ? IS_TARGET : 0);
        gboolean has_target = next.raw.imm[0].is_relative && next.mnemonic != ZYDIS_MNEMONIC_CALL;
        gint64 target = (gint64)at + next.length + next.raw.imm[0].value.s;
        if (has_target && target >= 0 && target < size)
            marks[target] |= IS_TARGET;
        follows_jump = has_target || next.mnemonic == ZYDIS_MNEMONIC_JMP ||
                       next.mnemonic == ZYDIS_MNEMONIC_RET;
    }
    return g_steal_pointer(&marks);
}

static void add_blocks(GArray *blocks, const guint8 *code, guint32 size, guint32 offset)
{
    g_autofree guint8 *marks = mark_instructions(code, size);
    for (guint32 at = 0; marks && at < size; at++) {
        if (marks[at] == (IS_TARGET | CAN_TRAP))
            g_array_append_vals(blocks, &(guint32){offset + at}, 1);
    }
}
#else
const char *const cg_coverage_unit = "functions";

static void add_blocks(GArray *blocks, const guint8 *code, guint32 size, guint32 offset)
{
    /* A shorter one may be nothing but a trap of its own. */
    if (size > sizeof(guint32) && memcmp(code, CG_TRAP, CG_TRAP_BYTES) != 0)
        g_array_append_val(blocks, offset);
}
#endif

/* --- The functions of one library --- */

typedef struct {
    guint64 address;
    const guint8 *bytes;
    guint64 size;
} section_t;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Empty if there is none. */
static section_t find_section(GMappedFile *content, const char *name)
{
    char *bytes = g_mapped_file_get_contents(content);
    size_t size = g_mapped_file_get_length(content);
    g_autoptr(Elf) elf = elf_memory(bytes, size);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(elf, names, header.sh_name), name) == 0 &&
            header.sh_offset <= size && header.sh_size <= size - header.sh_offset)
            return (section_t){header.sh_addr, (guint8 *)bytes + header.sh_offset, header.sh_size};
    }
    return (section_t){0};
}

/* 0 outside SECTION. */
static gint32 word_at(section_t section, guint64 address)
{
    gint32 word = 0;
    if (section.size >= sizeof word && address - section.address <= section.size - sizeof word)
        memcpy(&word, section.bytes + (address - section.address), sizeof word);
    return word;
}

/* Even a stripped library has the unwinder's sorted table of its functions. A row gives one's start
 * and its entry in .eh_frame, whose fourth word is its size. */
static void add_functions(cg_block_map_t *map, const cg_code_file_t *file, section_t text)
{
    enum {
        COUNT_AT = 8,
        ROWS_AT = 12,
        ROW_BYTES = 8,
        SIZE_AT = 12
    };
    section_t table = find_section(file->content, ".eh_frame_hdr");
    section_t frames = find_section(file->content, ".eh_frame");
    gboolean is_usual = table.size > ROWS_AT && table.bytes[2] == DW_EH_PE_udata4 &&
                        table.bytes[3] == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
    guint64 done = text.address;
    for (gint32 i = 0; is_usual && i < word_at(table, table.address + COUNT_AT); i++) {
        guint64 row = table.address + ROWS_AT + (guint64)i * ROW_BYTES;
        guint64 start = table.address + (guint64)word_at(table, row);
        guint64 entry = table.address + (guint64)word_at(table, row + sizeof(gint32));
        guint32 size = (guint32)word_at(frames, entry + SIZE_AT);
        if (start < done || start + size > text.address + text.size)
            continue;
        done = start + size;
        cg_code_function_t function = {map->files->len - 1, map->blocks->len, 0};
        add_blocks(map->blocks, text.bytes + (start - text.address), size,
                   file->place.offset + (guint32)(start - file->place.address));
        function.blocks = map->blocks->len - function.first_block;
        if (function.blocks)
            g_array_append_val(map->functions, function);
    }
}

static guint64 round_up(guint64 number, guint64 unit)
{
    return (number + unit - 1) / unit * unit;
}

static gboolean add_file(cg_block_map_t *map, const char *path, GError **error)
{
    struct stat status = {0};
    stat(path, &status);
    CG_EACH (const cg_code_file_t, known, map->files) {
        if (known->place.device == status.st_dev && known->place.inode == status.st_ino)
            return TRUE;
    }
    g_autoptr(GMappedFile) content = g_mapped_file_new(path, FALSE, error);
    if (!content)
        return FALSE;
    section_t text = find_section(content, ".text");
    guint64 page = (guint64)sysconf(_SC_PAGESIZE);
    guint64 before = text.address % page;
    guint64 size = round_up(before + text.size, page);
    if (!text.size)
        return TRUE;
    if (map->files->len == CG_COVERED_FILES_MAX || map->end + size > G_MAXINT32)
        return cg_fail(error, CG_ERROR_ENVIRONMENT,
                       "%s: coverage is limited to 2 GiB of code in %d libraries", path,
                       CG_COVERED_FILES_MAX);
    cg_code_file_t file = {
        g_intern_string(path),
        g_mapped_file_ref(content),
        (guint64)((const char *)text.bytes - g_mapped_file_get_contents(content)) - before,
        {status.st_dev, status.st_ino, text.address - before, map->end, (guint32)size}};
    g_array_append_val(map->files, file);
    map->end = (guint32)round_up(map->end + size, CG_COVERAGE_ALIGNMENT);
    add_functions(map, &file, text);
    return TRUE;
}

/* --- The map of a build --- */

static GHashTable *maps; /* by build */
G_LOCK_DEFINE_STATIC(maps);

static void free_map(gpointer data)
{
    cg_block_map_t *map = data;
    CG_EACH (cg_code_file_t, file, map->files)
        g_mapped_file_unref(file->content);
    g_array_unref(map->files);
    g_array_unref(map->functions);
    g_array_unref(map->blocks);
    g_free(map);
}

/* A build of shared components has its code in many libraries. */
static cg_block_map_t *read_map(const cg_toolchain_t *toolchain, GError **error)
{
    cg_block_map_t *map = g_new(cg_block_map_t, 1);
    *map = (cg_block_map_t){CG_ROWS(cg_code_file_t), CG_ROWS(cg_code_function_t), CG_ROWS(guint32),
                            CG_COVERAGE_ALIGNMENT};
    elf_version(EV_CURRENT);
    gboolean is_read = add_file(map, toolchain->library, error);
    g_auto(GStrv) paths = g_strsplit(toolchain->code, "\n", -1);
    for (char **path = paths; is_read && *path; path++) {
        if (g_str_has_prefix(strrchr(*path, '/'), "/libLLVM"))
            is_read = add_file(map, *path, error);
    }
    if (is_read && !map->blocks->len)
        is_read = cg_fail(error, CG_ERROR_ENVIRONMENT,
                          "%s has no unwind tables, by which coverage finds its functions; build "
                          "LLVM with LLVM_ENABLE_UNWIND_TABLES",
                          toolchain->library);
    if (!is_read)
        g_clear_pointer(&map, free_map);
    return map;
}

const cg_block_map_t *cg_block_map(const cg_toolchain_t *toolchain, GError **error)
{
    G_LOCK(maps);
    if (!maps)
        maps = g_hash_table_new(NULL, NULL);
    cg_block_map_t *map = g_hash_table_lookup(maps, toolchain->build);
    if (!map && (map = read_map(toolchain, error)))
        g_hash_table_insert(maps, (gpointer)toolchain->build, map);
    G_UNLOCK(maps);
    return map;
}

static int compare_offsets(const void *a, const void *b)
{
    return CG_ORDER(*(const guint32 *)a, *(const guint32 *)b);
}

gboolean cg_block_number(const cg_block_map_t *map, guint32 offset, guint32 *number)
{
    const guint32 *all = (const guint32 *)map->blocks->data;
    const guint32 *found = bsearch(&offset, all, map->blocks->len, sizeof offset, compare_offsets);
    *number = found ? (guint32)(found - all) : 0;
    return found != NULL;
}
