#include "worker/lib/coverage/census.h"

#include <elf.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/symbols.h"

enum {
    FUNCTIONS_LISTED = 10
};

static CG_DEFINE_RECORD(cg_unreached_function, "a function",
                        CG_FIELDS(cg_unreached_function_t, name, blocks));

static CG_DEFINE_RECORD(cg_code_share, "the coverage of a backend",
                        CG_OPTIONAL(cg_code_share_t, backend),
                        CG_FIELDS(cg_code_share_t, reached, total, grown, passes),
                        CG_LIST(cg_code_share_t, functions, &cg_unreached_function_record, FALSE));

CG_DEFINE_RECORD(cg_coverage, "a sweep's coverage",
                 CG_FIELDS(cg_coverage_t, sweep, build, llvm, unit),
                 CG_FIELDS(cg_coverage_t, reached, total, grown, has_symbols),
                 CG_NESTED(cg_coverage_t, shared, &cg_code_share_record, FALSE),
                 CG_LIST(cg_coverage_t, backends, &cg_code_share_record, FALSE));

static const char *name_of(const cg_block_map_t *map, const cg_code_function_t *function,
                           guint *binding)
{
    const cg_code_file_t *file = &g_array_index(map->files, cg_code_file_t, function->file);
    guint32 offset = g_array_index(map->blocks, guint32, function->first_block);
    return cg_function_at(file->path, file->place.address + (offset - file->place.offset), binding);
}

static gboolean names_local_functions(const cg_block_map_t *map)
{
    CG_EACH (const cg_code_function_t, function, map->functions) {
        guint binding = STB_GLOBAL;
        if (name_of(map, function, &binding) && binding == STB_LOCAL)
            return TRUE;
    }
    return FALSE;
}

/* --- Whose code a function is --- */

static const char *after_prefix(const char *name, const char *prefix)
{
    return g_str_has_prefix(name, prefix) ? name + strlen(prefix) : name;
}

/* The backend that the function's class, namespace or own name begins with; or NULL. */
static const char *backend_in(const char *name)
{
    static const char *const preambles[] = {"llvm::",     "(anonymous namespace)::", "create",
                                            "initialize", "LLVMInitialize",          "libLLVM"};
    for (size_t i = 0; i < G_N_ELEMENTS(preambles); i++)
        name = after_prefix(name, preambles[i]);
    return g_intern_string(cg_backend_in_name(name, NULL));
}

/* Its backend, "" for shared code, or NULL if its name does not tell. A backend exports little but
 * its initializers, while shared code exports functions such as X86::parseArchX86. */
static const char *owner_by_name(const cg_block_map_t *map, const cg_code_function_t *function)
{
    const char *shared = g_intern_static_string("");
    if (map->files->len > 2) { /* each backend has libraries of its own */
        const char *path = g_array_index(map->files, cg_code_file_t, function->file).path;
        const char *backend = backend_in(strrchr(path, '/') + 1);
        return backend ? backend : shared;
    }
    guint binding = STB_WEAK;
    const char *name = name_of(map, function, &binding);
    const char *backend = binding == STB_WEAK ? NULL : backend_in(name);
    if (binding == STB_LOCAL || (backend && g_str_has_prefix(name, "LLVMInitialize")))
        return backend;
    return binding == STB_GLOBAL && !backend ? shared : NULL;
}

/* A linker keeps each library's code together, so a function goes with the next one whose name
 * tells: even a stripped backend ends with its LLVMInitializeXTargetInfo. With symbols, the one
 * before must agree, since shared code has a few names such as ARMWinEHDecoder. Returns the
 * interned name of each function's backend, or "". */
static const char **owners_of_functions(const cg_toolchain_t *toolchain, const cg_block_map_t *map,
                                        gboolean has_symbols)
{
    const char *shared = g_intern_static_string("");
    const char **owners = g_new(const char *, map->functions->len);
    const char *before = shared;
    for (guint i = 0, unsettled = 0; i < map->functions->len; i++) {
        const char *own = owner_by_name(map, &g_array_index(map->functions, cg_code_function_t, i));
        owners[i] = shared;
        if (!own || (*own && !cg_has_backend(toolchain->architectures, own)))
            continue;
        for (guint k = has_symbols && own != before ? i : unsettled; k <= i; k++)
            owners[k] = own;
        before = own;
        unsettled = i + 1;
    }
    return owners;
}

/* --- Counting --- */

static cg_code_share_t *share_of(cg_coverage_t *coverage, const char *backend)
{
    if (!*backend)
        return &coverage->shared;
    CG_EACH (cg_code_share_t, share, coverage->backends) {
        if (share->backend == backend)
            return share;
    }
    cg_code_share_t *share = CG_ADD_ROW(coverage->backends, cg_code_share_t, 0);
    cg_record_init(&cg_code_share_record, share);
    share->backend = backend;
    return share;
}

/* The pass that the function NAME is the entry of, interned; or NULL. */
static const char *pass_entered_by(const char *name)
{
    static cg_pattern_t entry =
        CG_PATTERN("^(?:llvm::|\\(anonymous "
                   "namespace\\)::)*(\\w+)(?<!PrinterPass|ViewerPass)::(?:(?<=Pass::)run|runOn(?:"
                   "MachineFunction|Function|Module|Loop))\\(");
    g_autofree char *pass = strstr(name, "::run") ? cg_pattern_find(&entry, name) : NULL;
    return g_intern_string(pass);
}

/* Many passes have a class for each pass manager. */
static const char *stem_of(const char *pass)
{
    static cg_rewrite_t suffixes = {CG_PATTERN("(?:Legacy|Wrapper|Pass)+$"), ""};
    return cg_phrase_take(cg_rewrite(&suffixes, 1, pass));
}

static void note_unreached(cg_code_share_t *share, const char *name, guint32 blocks)
{
    GArray *largest = share->functions;
    if (largest->len == FUNCTIONS_LISTED &&
        blocks <= g_array_index(largest, cg_unreached_function_t, FUNCTIONS_LISTED - 1).blocks)
        return;
    /* An instance of a template says little of what to test. */
    static cg_pattern_t plain =
        CG_PATTERN("^(?:llvm::|\\(anonymous namespace\\)::)*+(?!std::|LLVMInit)([\\w:]{1,200})\\(");
    const char *bare = cg_phrase_take(cg_pattern_find(&plain, name));
    if (!bare)
        return;
    CG_ADD_ROW(largest, cg_unreached_function_t, bare, blocks);
    CG_SORT_ROWS(largest, cg_unreached_function_t, blocks);
    g_array_set_size(largest, MIN(largest->len, FUNCTIONS_LISTED));
}

static void settle_lists(cg_code_share_t *share, GHashTable *entered_passes)
{
    for (guint i = share->passes->len; i-- > 0;) {
        if (!share->reached || g_hash_table_contains(entered_passes, share->passes->pdata[i]))
            g_ptr_array_remove_index(share->passes, i);
    }
    if (!share->reached)
        g_array_set_size(share->functions, 0);
}

static int by_backend(gconstpointer a, gconstpointer b)
{
    return strcmp(((const cg_code_share_t *)a)->backend, ((const cg_code_share_t *)b)->backend);
}

cg_coverage_t *cg_coverage_census(const cg_toolchain_t *toolchain, const cg_block_map_t *map,
                                  const guint8 *states)
{
    cg_coverage_t *coverage = cg_record_new(&cg_coverage_record);
    coverage->build = toolchain->build;
    coverage->llvm = cg_toolchain_label(toolchain);
    coverage->unit = g_intern_static_string(cg_coverage_unit);
    coverage->total = map->blocks->len;
    coverage->has_symbols = names_local_functions(map);
    g_autofree const char **owners = owners_of_functions(toolchain, map, coverage->has_symbols);
    g_autoptr(GHashTable) entered_passes = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < map->functions->len; i++) {
        const cg_code_function_t *function = &g_array_index(map->functions, cg_code_function_t, i);
        guint32 counts[CG_REACHED_BY_CORPUS + 1] = {0};
        for (guint32 block = 0; block < function->blocks; block++)
            counts[states[function->first_block + block]]++;
        guint32 reached = function->blocks - counts[CG_UNREACHED];
        cg_code_share_t *share = share_of(coverage, owners[i]);
        share->total += function->blocks;
        share->reached += reached;
        share->grown += counts[CG_REACHED_BY_GROWING];
        coverage->reached += reached;
        coverage->grown += counts[CG_REACHED_BY_GROWING];
        const char *name = name_of(map, function, NULL);
        /* Without symbols, a pass's class for one pass manager may have a name and the other none.
         */
        const char *pass = name && coverage->has_symbols ? pass_entered_by(name) : NULL;
        if (name && !reached && (coverage->has_symbols || share == &coverage->shared))
            note_unreached(share, name, function->blocks);
        if (pass && reached)
            g_hash_table_add(entered_passes, (gpointer)stem_of(pass));
        else if (pass)
            cg_add_to_set(share->passes, stem_of(pass));
    }
    settle_lists(&coverage->shared, entered_passes);
    CG_EACH (cg_code_share_t, share, coverage->backends)
        settle_lists(share, entered_passes);
    g_array_sort(coverage->backends, by_backend);
    return coverage;
}
