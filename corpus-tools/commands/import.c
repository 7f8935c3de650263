/* import.c - cgcorpus import: adds the modules of folders, archives and other sources to a pack. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/import/project.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/format/pack.h"
#include "worker/lib/clang/clang.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/corpus/unpack.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"

enum {
    COMMIT_EVERY_US = 20 * G_USEC_PER_SEC,
    EXAMPLES = 3,
    THREADS_MAX = 1024
};

struct causes {
    guint64 total, counts[CG_REASONS];
    const char *examples[CG_REASONS][EXAMPLES]; /* interned */
};

/* What an import added to a pack, and what it left out and why. */
struct counts {
    guint64 found;                      /* modules, whether or not the pack had them */
    guint64 modules[CG_PACK_KNOWN + 1]; /* the same, by cg_pack_added_t */
    struct causes flawed, left_out;
};

static void count(struct causes *causes, cg_reason_t reason, const cg_entry_t *entry)
{
    causes->total++;
    guint64 earlier = causes->counts[reason]++;
    if (earlier >= EXAMPLES)
        return;
    gboolean says_more = *entry->detail && !g_str_equal(entry->detail, cg_reason_name(reason));
    g_autofree char *example =
        g_strconcat(entry->name, says_more ? ": " : NULL, entry->detail, NULL);
    causes->examples[reason][earlier] = cg_phrase_take(cg_text_line(example));
}

/* FLAW is why a sweep will not compile ENTRY's module, or CG_REASON_NONE. */
static void count_entry(struct counts *counts, const cg_entry_t *entry, cg_pack_added_t added,
                        cg_reason_t flaw)
{
    counts->found += !entry->reason;
    if (entry->reason)
        count(&counts->left_out, entry->reason, entry);
    else
        counts->modules[added]++;
    if (flaw)
        count(&counts->flawed, flaw, entry);
}

static void print_count(FILE *out, guint64 count, const char *what)
{
    fprintf(out, "%9s  %s\n", cg_phrase_number(count), what);
}

static void print_causes(FILE *out, const char *heading, const struct causes *causes)
{
    if (causes->total)
        fprintf(out, "%s:\n", heading);
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            print_count(out, causes->counts[reason], cg_reason_name(reason));
        for (size_t i = 0; i < MIN(causes->counts[reason], EXAMPLES); i++)
            fprintf(out, "%13s%s\n", "", causes->examples[reason][i]);
    }
}

static void print_text(const struct counts *counts)
{
    puts("Modules:");
    print_count(stdout, counts->modules[CG_PACK_NEW], "added");
    if (counts->modules[CG_PACK_DUPLICATE])
        print_count(stdout, counts->modules[CG_PACK_DUPLICATE], "duplicate, kept by name only");
    if (counts->modules[CG_PACK_KNOWN])
        print_count(stdout, counts->modules[CG_PACK_KNOWN], "already in the pack");
    print_causes(stdout, "Kept, but a sweep will not compile them", &counts->flawed);
    print_causes(stdout, "Left out", &counts->left_out);
}

static json_t *causes_to_json(const struct causes *causes)
{
    json_t *object = json_object();
    for (cg_reason_t reason = 0; reason < CG_REASONS; reason++) {
        if (causes->counts[reason])
            json_object_set_new(object, cg_reason_name(reason),
                                json_integer((json_int_t)causes->counts[reason]));
    }
    return object;
}

static void print_json(const struct counts *counts)
{
    g_autoptr(json_t) object =
        json_pack("{sI sI sI so so}", "added", (json_int_t)counts->modules[CG_PACK_NEW],
                  "duplicates", (json_int_t)counts->modules[CG_PACK_DUPLICATE], "known",
                  (json_int_t)counts->modules[CG_PACK_KNOWN], "flawed",
                  causes_to_json(&counts->flawed), "left_out", causes_to_json(&counts->left_out));
    g_autofree char *text = cg_json_dump(object);
    puts(text);
}

struct importer {
    const char *pack;
    const char *llvm; /* as --llvm; looked for only if it is needed */
    gboolean check;   /* parse every module with that LLVM, within LIMITS */
    cg_limits_t limits;
    guint threads; /* that compile C and C++ files */
    struct counts counts;
    cg_pack_writer_t *writer;
    cg_project_t *project;
    cg_toolchain_t toolchain;
    /* Empty until an LLVM is needed. TOOLCHAIN's executor comes first, and those of the other
     * installed LLVMs may follow. */
    GPtrArray *executors;
    gboolean has_installed;
    gint64 committed_at;
};

static gboolean find_llvm(struct importer *importer, GError **error)
{
    if (!importer->executors->len &&
        cg_toolchain_find(importer->llvm, NULL, &importer->toolchain, error))
        g_ptr_array_add(importer->executors, cg_executor_new(&importer->toolchain));
    return importer->executors->len > 0;
}

static gboolean compile(const cg_unit_t *unit, gpointer data, cg_compiled_t *compiled,
                        GError **error)
{
    struct importer *importer = data;
    return find_llvm(importer, error) &&
           cg_clang_reproduce(importer->executors->pdata[0], importer->limits, unit, compiled,
                              error);
}

/* Sets *FLAW if LLVM rejects MODULE. A crash of the parser is no flaw: a sweep reports it. */
static gboolean ask_llvm(const struct importer *importer, GBytes *module, cg_reason_t *flaw,
                         char **detail, GError **error)
{
    g_autoptr(GBytes) clean = cg_is_bitcode(module) ? g_bytes_ref(module) : cg_clean_text(module);
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_print(importer->executors->pdata[0], clean, importer->limits, &result, error))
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
        !importer->counts.found)
        return TRUE;
    importer->committed_at = g_get_monotonic_time();
    cg_note("%s modules so far", cg_phrase_number(importer->counts.found));
    return cg_pack_writer_commit(importer->writer, error);
}

/* A flawed module is still added: another LLVM may read it, and a sweep of the pack must give the
 * same results as a sweep of its sources. */
static gboolean take(const cg_entry_t *found, GBytes *module, gpointer data, GError **error)
{
    struct importer *importer = data;
    cg_reason_t flaw = module ? cg_module_flaw(module) : CG_REASON_NONE;
    g_autofree char *detail = NULL;
    if (module && !flaw && importer->check && !ask_llvm(importer, module, &flaw, &detail, error))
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
    count_entry(&importer->counts, &entry, added, flaw);
    return commit_now_and_then(importer, error);
}

/* An old report may have syntax that only an old LLVM reads. */
static void add_installed(struct importer *importer)
{
    g_autoptr(GArray) installed = cg_toolchain_list();
    CG_EACH (const cg_toolchain_t, toolchain, installed) {
        if (toolchain->build != importer->toolchain.build)
            g_ptr_array_add(importer->executors, cg_executor_new(toolchain));
    }
    importer->has_installed = TRUE;
}

/* Sets *REFUSAL, which the caller owns, if there are LLVMs on this host and none parses BLOCK. */
static gboolean try_parsers(struct importer *importer, GBytes *block, char **refusal,
                            GError **error)
{
    static cg_pattern_t complaint = CG_PATTERN("error: (?:.*error: )?(.*)");
    if (!find_llvm(importer, importer->llvm ? error : NULL))
        return !importer->llvm;
    g_autofree char *first_complaint = NULL;
    for (guint i = 0; i < importer->executors->len; i++) {
        g_auto(cg_result_t) result = {0};
        if (!cg_executor_print(importer->executors->pdata[i], block, importer->limits, &result,
                               error))
            return FALSE;
        if (result.outcome != CG_INVALID || result.reason != CG_REASON_SYNTAX)
            return TRUE;
        if (!first_complaint)
            first_complaint = cg_pattern_find(&complaint, result.text);
        if (!importer->has_installed)
            add_installed(importer);
    }
    if (first_complaint)
        *refusal = g_strconcat("a block that no LLVM here parses: ", first_complaint, NULL);
    return TRUE;
}

static gboolean take_quoted(const cg_entry_t *found, GBytes *block, gpointer data, GError **error)
{
    g_autofree char *refusal = NULL;
    if (!cg_is_mir(cg_span_of_bytes(block)) && !cg_module_flaw(block) &&
        !try_parsers(data, block, &refusal, error))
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
    stat(importer->pack, &output);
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
           cg_project_compile(importer->project, &importer->toolchain, importer->limits,
                              importer->threads, sink, error);
}

/* A long import commits as it goes, so after a failure the same import adds only the rest. */
static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *sources = cg_settings_arguments(settings);
    g_autoptr(GPtrArray) executors =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_executor_free);
    struct importer importer = {.pack = cg_settings_get(settings, "output"),
                                .llvm = cg_settings_get(settings, "llvm"),
                                .check = cg_settings_switch(settings, "check"),
                                .threads = g_get_num_processors(),
                                .executors = executors,
                                .committed_at = g_get_monotonic_time()};
    if (!*sources || !importer.pack || g_str_equal(importer.pack, "-"))
        return cg_fail(error, CG_ERROR_USAGE, "name sources and a file: import SOURCE... -o PACK");
    if (!cg_settings_limits(settings, &importer.limits, error) ||
        !cg_settings_count(settings, "jobs", 1, THREADS_MAX, &importer.threads, error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_walk_t) walk = cg_walk_new(sources, cg_settings_get(settings, "state"), error);
    if (!walk || (importer.check && !find_llvm(&importer, error)))
        return CG_EXIT_USAGE;
    g_autoptr(cg_project_t) project =
        cg_project_new(sources, cg_settings_list(settings, "clang-flag"));
    g_autoptr(cg_pack_writer_t) writer = cg_pack_writer_open(importer.pack, CG_PACK_LASTING, error);
    importer.project = project;
    importer.writer = writer;
    if (writer && take_all(&importer, walk, error) && !importer.counts.found)
        cg_fail(error, CG_ERROR_INPUT, "found no module; nothing was written to %s", importer.pack);
    if (!importer.counts.found)
        print_causes(stderr, "Left out", &importer.counts.left_out);
    if (*error || !cg_pack_writer_commit(writer, error))
        return CG_EXIT_USAGE;
    (cg_settings_switch(settings, "json") ? print_json : print_text)(&importer.counts);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "PACK", "The pack to make or to add to", FALSE, NULL},
    {"check", 0, NULL, "Parse every module with LLVM, and count those it rejects", FALSE, NULL},
    {"clang-flag", 0, "FLAG", "Give this to clang for each C or C++ file", TRUE, NULL},
    {"json", 0, NULL, "Print the counts as JSON", FALSE, NULL},
    {0},
};

const cg_command_t cg_import_command = {
    .name = "import",
    .line = {.usage = "import SOURCE... -o PACK",
             .summary =
                 "Pack folders, archives, reports, C projects, @LIST, - or stress:FIRST-LAST",
             .settings = "llvm " CG_LIMIT_SETTINGS " " CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS
                         " jobs",
             .options = options},
    .run = run,
};
