/* distil.c - cgcorpus distil: the smallest pack that shows every known bug, and perhaps reaches
 * what the corpus does. */
#include <string.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/cover/cover.h"
#include "corpus-tools/experiments/pool.h"
#include "corpus-tools/filing/lit.h"
#include "corpus-tools/filing/save.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/ir/tidy.h"

static const char usage[] = "distil -o PACK [--all] [--coverage [CORPUS...]]";

enum {
    /* A bug is first tried on the modules of other bugs, within these limits. */
    SHARED_BYTES_MAX = 4096,
    SHARED_TRIES_MAX = 100,
    SHARED_MS = 200,
    THREADS_MAX = 1024
};

typedef struct {
    const cg_bug_t *bug;
    cg_finding_t *shown;       /* cg_bug_reproducer() */
    const cg_finding_t *found; /* what the sweep stored, without its reproducer */
    const cg_signature_t *signature;
    cg_executor_t *executor; /* NULL if its toolchain is gone */
} case_t;

typedef struct {
    char *name;
    GBytes *module;   /* text, unless LLVM cannot print it */
    GArray *commands; /* of cg_config_t */
} member_t;

typedef struct {
    cg_store_t *store;
    GPtrArray *members;
    guint unreduced;   /* bugs */
    guint commandless; /* bugs whose module is bitcode, which can hold no RUN: line */
    GError *error;     /* once set, nothing is compiled */
} suite_t;

static void clear_case(gpointer item)
{
    cg_finding_free(((case_t *)item)->shown);
}

static void free_member(gpointer data)
{
    member_t *member = data;
    g_free(member->name);
    g_bytes_unref(member->module);
    g_array_unref(member->commands);
    g_free(member);
}

static gboolean shows(suite_t *suite, const case_t *item, cg_job_t job)
{
    g_auto(cg_result_t) result = {0};
    return !suite->error && cg_executor_run(item->executor, &job, &result, &suite->error) &&
           result.signature && g_str_equal(result.signature->id, item->signature->id);
}

/* Whether MODULE shows the bug when it is compiled as the original matrix would compile it. HINT is
 * the triple of its first RUN: line. */
static gboolean shows_in_matrix(suite_t *suite, const case_t *item, GBytes *module,
                                const char *hint, cg_limits_t limits)
{
    const cg_config_t *config = &item->found->config;
    g_autoptr(cg_ir_t) ir = cg_ir_new(module, hint);
    g_autoptr(cg_support_t) support = cg_support_new(cg_executor_toolchain(item->executor));
    cg_fit_request_t request = {config->triple, !config->raw, config->opt,
                                .prober = cg_support_prober(support, config)};
    cg_fit_t fit = cg_ir_fit(ir, &request);
    g_autoptr(GBytes) fitted = fit.text;
    cg_job_t job = {.config = config, .module = fitted ? fitted : module, .limits = limits};
    return !fit.skip && shows(suite, item, job);
}

static const char *hint_of(const member_t *member)
{
    return g_array_index(member->commands, cg_config_t, 0).triple;
}

/* With an opaque message, another module could fail alike for another cause. The runner is tried
 * before the stock tool, because it is quicker. */
static gboolean can_share(suite_t *suite, const case_t *item, const member_t *member)
{
    if (!item->executor || item->signature->opaque || item->signature->outcome == CG_MEMORY ||
        !cg_config_suits_runner(&item->found->config) ||
        !*cg_executor_toolchain(item->executor)->library ||
        g_bytes_get_size(member->module) > SHARED_BYTES_MAX ||
        !g_str_has_suffix(member->name, ".ll"))
        return FALSE;
    cg_limits_t limits = {SHARED_MS * cg_executor_toolchain(item->executor)->slowness,
                          item->found->limits.memory_mb};
    cg_job_t written = {.config = &item->shown->config,
                        .module = member->module,
                        .limits = item->found->limits,
                        .stock = TRUE};
    return shows_in_matrix(suite, item, member->module, hint_of(member), limits) &&
           shows(suite, item, written);
}

/* Drops comments, which may hold other RUN: lines. Bitcode that cannot be printed stays bitcode. */
static GBytes *as_text(suite_t *suite, const case_t *item, GBytes *module)
{
    g_auto(cg_result_t) result = {0};
    if (cg_is_bitcode(module) && item->executor && !suite->error)
        cg_executor_print(item->executor, module, item->found->limits, &result, &suite->error);
    module = result.module ? result.module : module;
    if (cg_is_bitcode(module))
        return g_bytes_ref(module);
    g_autofree char *text = cg_bytes_to_string(module);
    char *plain = (cg_is_mir(cg_span_of(text)) ? cg_mir_without_comments : cg_tidy_comments)(text);
    return g_bytes_new_take(plain, strlen(plain));
}

static cg_pattern_t member_names =
    CG_PATTERN("(?s)^(?:[\\da-f]{10}(?:-original)?|coverage/.*:\\d+)\\.(?:ll|bc|mir)$");

static member_t *add_member(suite_t *suite, const case_t *item, const char *suffix, GBytes *module)
{
    member_t *member = g_new(member_t, 1);
    *member = (member_t){g_strconcat(item->bug->id, suffix, cg_module_extension(module), NULL),
                         g_bytes_ref(module), g_array_new(FALSE, FALSE, sizeof(cg_config_t))};
    g_ptr_array_add(suite->members, member);
    return member;
}

static member_t *equal_member(const suite_t *suite, GBytes *module)
{
    CG_EACH_POINTER (member_t, member, suite->members) {
        if (g_bytes_equal(member->module, module))
            return member;
    }
    return NULL;
}

static member_t *sharing_member(suite_t *suite, const case_t *item)
{
    for (guint i = 0; i < MIN(suite->members->len, SHARED_TRIES_MAX); i++) {
        if (can_share(suite, item, suite->members->pdata[i]))
            return suite->members->pdata[i];
    }
    return NULL;
}

/* A reduced module may fail only under its reduced command, such as one that runs a single pass. */
static gboolean needs_original(suite_t *suite, const case_t *item, const member_t *member)
{
    return item->bug->reduced && item->executor && !cg_config_is_written(&item->found->config) &&
           item->signature->outcome != CG_TIMEOUT &&
           !shows_in_matrix(suite, item, member->module, hint_of(member), item->found->limits);
}

static void add_original(suite_t *suite, const case_t *item)
{
    g_autoptr(cg_finding_t) found =
        suite->error ? NULL : cg_store_finding(suite->store, item->found->number, &suite->error);
    if (!found)
        return;
    g_autoptr(GBytes) module = as_text(suite, item, found->reproducer);
    member_t *member = equal_member(suite, module);
    member = member ? member : add_member(suite, item, "-original", module);
    g_array_append_val(member->commands, found->config);
}

static void place(suite_t *suite, const case_t *item)
{
    g_autoptr(GBytes) module = as_text(suite, item, item->shown->reproducer);
    member_t *member = equal_member(suite, module);
    member = member ? member : sharing_member(suite, item);
    member = member ? member : add_member(suite, item, "", module);
    g_array_append_val(member->commands, item->shown->config);
    suite->unreduced += !item->bug->reduced;
    suite->commandless += cg_is_bitcode(member->module);
    if (needs_original(suite, item, member))
        add_original(suite, item);
}

static GBytes *with_run_lines(const member_t *member)
{
    if (cg_is_bitcode(member->module))
        return g_bytes_ref(member->module);
    g_autofree char *text = cg_bytes_to_string(member->module);
    char *test = cg_lit_test(text, (cg_config_t *)member->commands->data, member->commands->len);
    return g_bytes_new_take(test, strlen(test));
}

static gboolean write_member(cg_pack_writer_t *writer, const member_t *member, GError **error)
{
    g_autoptr(GBytes) module = with_run_lines(member);
    g_autoptr(cg_entry_t) entry = cg_entry_of_module(member->name, module);
    return cg_pack_writer_add(writer, entry, module, NULL, error);
}

/* Small modules come first, so that they are the ones to be shared. */
static int compare_cases(gconstpointer a, gconstpointer b)
{
    const case_t *left = a;
    const case_t *right = b;
    gsize left_size = g_bytes_get_size(left->shown->reproducer);
    gsize right_size = g_bytes_get_size(right->shown->reproducer);
    if (left_size != right_size)
        return left_size < right_size ? -1 : 1;
    return strcmp(left->bug->id, right->bug->id);
}

static GArray *load_cases(suite_t *suite, GHashTable *executors, const GPtrArray *bugs)
{
    GArray *cases = CG_ROWS(case_t);
    g_array_set_clear_func(cases, clear_case);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        const cg_evidence_t *evidence = bug->reduced ? bug->reduced : bug->best;
        cg_finding_t *shown = cg_bug_reproducer(bug, suite->store, &suite->error);
        if (!shown)
            break;
        CG_ADD_ROW(cases, case_t, bug, shown, evidence->finding, evidence->signature,
                   g_hash_table_lookup(executors, shown->config.build));
    }
    g_array_sort(cases, compare_cases);
    return cases;
}

static void note_result(const suite_t *suite, guint bugs, const char *path)
{
    g_autofree char *word = cg_text_shell_word(path);
    cg_note("%u bug%s in %u module%s; check a build with: cgsweep --llvm X --as-written %s", bugs,
            cg_plural(bugs), suite->members->len, cg_plural(suite->members->len), word);
    if (suite->unreduced)
        cg_note("%u not reduced; 'cgcorpus reduce --all' first gives a smaller pack",
                suite->unreduced);
    if (suite->commandless)
        cg_note("%u stayed bitcode, with no RUN: line, so --as-written skips them",
                suite->commandless);
}

static void write_pieces(cg_pack_writer_t *writer, const cg_cover_t *cover, GError **error)
{
    CG_EACH_POINTER (const cg_piece_t, piece, cover->pieces) {
        g_autofree char *name = g_strconcat("coverage/", piece->name, NULL);
        if (!write_member(writer, &(member_t){name, piece->text, piece->commands}, error))
            return;
    }
}

/* For the newest of the sweep's builds. The corpus is where the sweep found it, unless ROOTS say.
 */
static gboolean find_cover(const cg_query_t *query, const cg_settings_t *settings,
                           cg_cover_t *cover, GError **error)
{
    const cg_sweep_t *sweep = query->catalog->sweep;
    g_autoptr(GPtrArray) swept = g_ptr_array_new();
    CG_EACH_POINTER (char, root, sweep->description->corpus) {
        if (!g_str_equal(root, CG_GROWN_ORIGIN))
            g_ptr_array_add(swept, root);
    }
    g_ptr_array_add(swept, NULL);
    const char *const *roots = cg_settings_arguments(settings);
    cg_cover_request_t request = {
        query->store, query->catalog,
        cg_query_toolchain(query, cg_catalog_newest(query->catalog)->build, error),
        *roots ? roots : (const char *const *)swept->pdata, g_get_num_processors()};
    if (!request.toolchain ||
        !cg_settings_count(settings, "jobs", 1, THREADS_MAX, &request.threads, error))
        return FALSE;
    if (!*request.toolchain->library)
        return cg_fail(error, CG_ERROR_USAGE, "--coverage needs the fast path, which LLVM %s lacks",
                       cg_toolchain_label(request.toolchain));
    if (!cg_cover_find(&request, cover, error))
        return FALSE;
    if (!cover->modules)
        return cg_fail(error, CG_ERROR_INPUT,
                       "found no module of sweep %u; name its corpus after --coverage",
                       sweep->number);
    if (cover->modules - cover->whole_only < sweep->modules)
        cg_note("left out of the sweep's %s: %s grown, changed or not found, and %s that %s",
                cg_phrase_count(sweep->modules, "module"),
                cg_phrase_number(sweep->modules - cover->modules),
                cg_phrase_number(cover->whole_only), "cannot be cut into functions");
    cg_note("%s of %s reach at least %s of the %s %s that all do",
            cg_phrase_number(cover->pieces->len), cg_phrase_count(cover->tried, "piece"),
            cg_phrase_number(cover->kept), cg_phrase_number(cover->reached), cg_coverage_unit);
    return TRUE;
}

/* Writes modules that show BUGS (of cg_bug_t), both under their RUN: lines and under the
 * configurations that found them, and the pieces of COVER if it has any. */
static void write_suite(cg_store_t *store, const cg_catalog_t *catalog, const GPtrArray *bugs,
                        const cg_cover_t *cover, const char *path, GError **error)
{
    g_autoptr(cg_pack_writer_t) writer = cg_pack_open_output(path, &member_names, error);
    if (!writer)
        return;
    g_autoptr(GHashTable) executors =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_executor_free);
    CG_EACH (const cg_toolchain_t, toolchain, catalog->toolchains) {
        if (cg_toolchain_check(toolchain, NULL))
            g_hash_table_insert(executors, (char *)toolchain->build, cg_executor_new(toolchain));
    }
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(free_member);
    suite_t suite = {store, .members = members};
    g_autoptr(GArray) cases = load_cases(&suite, executors, bugs);
    for (guint i = 0; !suite.error && i < cases->len; i++)
        place(&suite, &g_array_index(cases, case_t, i));
    for (guint i = 0; !suite.error && i < members->len; i++)
        write_member(writer, members->pdata[i], &suite.error);
    if (!suite.error && cover->pieces)
        write_pieces(writer, cover, &suite.error);
    if (suite.error)
        g_propagate_error(error, suite.error);
    else if (cg_pack_writer_commit(writer, error))
        note_result(&suite, bugs->len, path);
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *path = cg_settings_get(settings, "output");
    gboolean covers = cg_settings_switch(settings, "coverage");
    if (!path || g_str_equal(path, "-") || (*cg_settings_arguments(settings) && !covers))
        return cg_fail(error, CG_ERROR_USAGE, "usage: cgcorpus %s", usage);
    g_auto(cg_query_t) query = {0};
    if (!cg_pack_check_output(path, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    cg_stop_on_signals(query.store);
    g_autoptr(GPtrArray) bugs = cg_settings_switch(settings, "all")
                                    ? g_ptr_array_ref(query.catalog->bugs)
                                    : cg_listed_bugs(query.catalog);
    g_auto(cg_cover_t) cover = {0};
    if (!covers || find_cover(&query, settings, &cover, error))
        write_suite(query.store, query.catalog, bugs, &cover, path, error);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"output", 'o', "PACK", "The pack to write; one that holds other modules is added to", FALSE,
     NULL},
    {"all", 0, NULL, "Take every verdict, and ignored bugs too", FALSE, NULL},
    {"coverage", 0, NULL, "Add the few functions that reach what the latest sweep's corpus does",
     FALSE, NULL},
    {0},
};

const cg_command_t cg_distil_command = {
    "distil",
    {usage, "Write the smallest pack that shows every known bug", "jobs " CG_STORE_SETTINGS,
     options},
    run,
};
