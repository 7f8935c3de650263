#include "corpus-tools/import/importer.h"

#include <string.h>
#include <sys/stat.h>

#include "corpus-tools/import/parsers.h"
#include "corpus-tools/import/project.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/clang/reproduce.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/corpus/unpack.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"

enum {
    COMMIT_EVERY_US = 20 * G_USEC_PER_SEC
};

struct importer {
    const cg_import_t *import;
    cg_census_t *census;
    cg_pack_writer_t *writer;
    cg_project_t *project;
    cg_toolchain_t toolchain;
    cg_executor_t *executor; /* NULL until the toolchain is needed */
    cg_parsers_t *parsers;
    gint64 committed_at;
};

static gboolean find_llvm(struct importer *importer, GError **error)
{
    if (!importer->executor &&
        cg_toolchain_find(importer->import->llvm, NULL, &importer->toolchain, error))
        importer->executor = cg_executor_new(&importer->toolchain);
    return importer->executor != NULL;
}

static gboolean compile(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                        GError **error)
{
    struct importer *importer = data;
    return find_llvm(importer, error) &&
           cg_clang_reproduce(importer->executor, importer->import->limits, unit, compiled, error);
}

/* Sets *FLAW if LLVM rejects MODULE. A crash of the parser is no flaw: a sweep reports it. */
static gboolean ask_llvm(const struct importer *importer, GBytes *module, cg_reason_t *flaw,
                         char **detail, GError **error)
{
    g_autoptr(GBytes) clean = cg_is_bitcode(module) ? g_bytes_ref(module) : cg_clean_text(module);
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_print(importer->executor, clean, importer->import->limits, &result, error))
        return FALSE;
    if (result.outcome == CG_OK) {
        *flaw = cg_module_flaw(result.module);
    } else if (result.outcome == CG_INVALID || result.outcome == CG_SKIPPED) {
        *flaw = result.reason;
        *detail = g_strdup_printf("%s on LLVM %u: %.*s", cg_reason_name(result.reason),
                                  importer->toolchain.major, (int)strcspn(result.text, "\n"),
                                  result.text);
    }
    return TRUE;
}

static gboolean commit_now_and_then(struct importer *importer, GError **error)
{
    if (g_get_monotonic_time() - importer->committed_at < COMMIT_EVERY_US ||
        !importer->census->found)
        return TRUE;
    importer->committed_at = g_get_monotonic_time();
    g_autofree char *count = cg_text_count(importer->census->found);
    cg_note("%s modules so far", count);
    return cg_pack_writer_commit(importer->writer, error);
}

/* A flawed module is still added: another LLVM may read it, and a sweep of the pack must give the
 * same results as a sweep of its sources. */
static gboolean take(const cg_entry_t *found, GBytes *module, gpointer data, GError **error)
{
    struct importer *importer = data;
    cg_reason_t flaw = module ? cg_module_flaw(module) : CG_REASON_NONE;
    g_autofree char *detail = NULL;
    if (module && !flaw && importer->import->check &&
        !ask_llvm(importer, module, &flaw, &detail, error))
        return FALSE;
    cg_entry_t entry = *found;
    /* The new pack is whole, and sweeps of it may pass. */
    if (entry.reason == CG_REASON_DAMAGED || entry.reason == CG_REASON_READ_ERROR)
        entry.reason = CG_REASON_UNREADABLE;
    if (flaw)
        entry.detail = detail ? detail : (char *)cg_reason_name(flaw);
    cg_pack_added_t added = CG_PACK_NEW;
    if (!cg_pack_writer_add(importer->writer, &entry, module, &added, error))
        return FALSE;
    cg_census_add(importer->census, &entry, added, flaw);
    return commit_now_and_then(importer, error);
}

static gboolean take_quoted(const cg_entry_t *found, GBytes *block, gpointer data, GError **error)
{
    const struct importer *importer = data;
    g_autofree char *refusal = NULL;
    if (!cg_is_mir(cg_span_of_bytes(block)) && !cg_module_flaw(block) &&
        !cg_parsers_try(importer->parsers, block, &refusal, error))
        return FALSE;
    if (!refusal)
        return take(found, block, data, error);
    g_autoptr(cg_entry_t) left_out = cg_entry_left_out(found->name, CG_REASON_NOT_IR, refusal);
    return take(left_out, NULL, data, error);
}

static gboolean is_same_file(const char *path, const struct stat *other)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_ino == other->st_ino &&
           status.st_dev == other->st_dev;
}

static gboolean add_to_project(struct importer *importer, const char *path, GError **error)
{
    g_autoptr(GError) problem = NULL;
    if (cg_project_add(importer->project, path, &problem))
        return TRUE;
    g_autoptr(cg_entry_t) entry = cg_entry_left_out(path, CG_REASON_UNREADABLE, problem->message);
    return take(entry, NULL, importer, error);
}

static gboolean take_all(struct importer *importer, cg_walk_t *walk, GError **error)
{
    struct stat output = {0};
    stat(importer->import->pack, &output);
    cg_sink_t sink = {take, importer, take_quoted, {compile, importer}};
    gboolean going = TRUE;
    while (going) {
        g_autoptr(cg_entry_t) file = cg_walk_next(walk);
        if (!file)
            break;
        if (file->reason)
            going = take(file, NULL, importer, error);
        else if (cg_is_project_file(file->name))
            going = add_to_project(importer, file->name, error);
        else if (!is_same_file(file->name, &output))
            going = (!cg_is_stress(file->name) || find_llvm(importer, error)) &&
                    cg_unpack(file->name, importer->toolchain.tools, sink, error);
    }
    if (!going || cg_project_is_empty(importer->project))
        return going;
    return find_llvm(importer, error) &&
           cg_project_compile(importer->project, &importer->toolchain, importer->import->limits,
                              importer->import->threads, sink, error);
}

gboolean cg_import(const cg_import_t *import, cg_census_t *census, GError **error)
{
    struct importer importer = {
        .import = import, .census = census, .committed_at = g_get_monotonic_time()};
    g_autoptr(cg_walk_t) walk = cg_walk_new(import->sources, import->excluded, error);
    if (!walk || (import->check && !find_llvm(&importer, error)))
        return FALSE;
    g_autoptr(cg_project_t) project = cg_project_new(import->sources, import->clang_flags);
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(import->pack, CG_PACK_LASTING, error);
    g_auto(cg_parsers_t) parsers = {.llvm = import->llvm, .limits = import->limits};
    importer.parsers = &parsers;
    importer.project = project;
    importer.writer = writer;
    gboolean is_taken = writer && take_all(&importer, walk, error);
    g_clear_pointer(&importer.executor, cg_executor_free);
    if (!is_taken)
        return FALSE;
    if (!census->found)
        return cg_fail(error, CG_ERROR_INPUT, "found no module; nothing was written to %s",
                       import->pack);
    return cg_pack_writer_commit(writer, error);
}
