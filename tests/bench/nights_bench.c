/* nights_bench.c - writes a year of nightly builds through the real store, planner and catalog.
 * Only LLVM is made up: its jobs and experiments are answered at once.
 *   nights_bench [NIGHTS [BUGS [REPORTS]]]
 * It goes on from the nights that ./cgsweep-state has. It prints what triage cost rank 0 in the
 * second night and in the last. */
#include <stdio.h>
#include <string.h>

#include "coordinator/lib/listing/index.h"
#include "coordinator/lib/planning/planning.h"
#include "coordinator/lib/store/filed.h"
#include "proto/model/backend.h"

enum {
    TARGETS = 8,
    FRAMES = 16,
    FIXED_EVERY = 2 /* nights, in which one bug is fixed and another comes */
};

static const char *const triples[TARGETS] = {"aarch64", "amdgcn",  "arm",    "mips",
                                             "ppc64le", "riscv64", "wasm32", "x86_64"};

static cg_store_t *store;
static cg_catalog_t *catalog;
static guint bugs, night;
static guint asked[CG_EXPERIMENTS];

static void check(gboolean done, GError **error)
{
    if (!done)
        g_error("%s", (*error)->message);
}

static guint first_bug(guint in_night)
{
    return in_night / FIXED_EVERY;
}

/* Digits would be taken for details that vary. */
static const char *word_of(guint bug)
{
    char word[] = {'Q',
                   (char)('g' + bug % 20),
                   (char)('g' + bug / 20 % 20),
                   (char)('g' + bug / 400 % 20),
                   (char)('g' + bug / 8000 % 20),
                   '\0'};
    return g_intern_string(word);
}

static char *crash_text(guint bug)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "llc: /src/llvm/lib/CodeGen/%s.cpp:%u: void llvm::%s::visit(llvm::SDNode*): "
                    "Assertion `is%s(Node) && \"operand %s must have a legal type here\"' failed.\n"
                    "Stack dump:\n0.\tRunning pass 'Machine code sinking' on function '@f'\n",
                    word_of(bug), night + 1, word_of(bug), word_of(bug), word_of(bug));
    for (guint frame = 0; frame < FRAMES; frame++)
        g_string_append_printf(text,
                               " #%u 0x00007f00deadbe%02x llvm::%s::visit%s(llvm::SDNode*) "
                               "(/usr/lib/libLLVM.so+0x1%05x)\n",
                               frame, frame, word_of(bug), word_of(frame), night * FRAMES + frame);
    return g_string_free(text, FALSE);
}

static char *module_text(guint bug)
{
    return g_strdup_printf(
        "; %u\ndefine i32 @f(i32 %%a) {\n  %%v = call i32 @llvm.%s.i32(i32 %%a)\n"
        "  ret i32 %%v\n}\n",
        bug, word_of(bug));
}

static cg_finding_t *new_finding(guint bug, const cg_config_t *config)
{
    cg_finding_t *finding = g_new(cg_finding_t, 1);
    char *module = module_text(bug);
    *finding = (cg_finding_t){.key = (guint64)night << 32 | bug,
                              .weight = bug + 1,
                              .config = *config,
                              .module = g_strdup_printf("corpus/%u.ll", bug),
                              .own_triple = g_strdup(""),
                              .foreign = g_strdup(""),
                              .text = crash_text(bug),
                              .reproducer = g_bytes_new_take(module, strlen(module))};
    return finding;
}

static void clear_piece(gpointer piece)
{
    g_bytes_unref(((cg_row_piece_t *)piece)->piece);
}

/* Each bug has a module, which fails on one of the targets. Returns the last finding. */
static guint32 do_jobs(const cg_config_t *configs, const guint32 *numbers, guint32 run,
                       GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    g_array_set_clear_func(pieces, clear_piece);
    g_autofree guint64 *keys = g_new(guint64, bugs);
    g_autofree guint32 *finding_numbers = g_new(guint32, bugs);
    for (guint i = 0; i < bugs; i++) {
        guint bug = first_bug(night) + i;
        g_ptr_array_add(findings, new_finding(bug, &configs[bug % TARGETS]));
        keys[i] = ((cg_finding_t *)findings->pdata[i])->key;
    }
    check(cg_store_number_findings(store, keys, bugs, finding_numbers, error), error);
    for (guint i = 0; i < bugs; i++) {
        cg_finding_t *finding = findings->pdata[i];
        finding->number = finding_numbers[i];
        g_autoptr(cg_row_t) row = cg_row_new();
        for (guint target = 0; target < TARGETS; target++) {
            gboolean fails = configs[target].triple == finding->config.triple;
            cg_cell_t cell = {.config = numbers[target],
                              .finding = fails ? finding->number : 0,
                              .outcome = fails ? CG_ASSERTION : CG_OK};
            g_array_append_val(row->cells, cell);
        }
        GByteArray *bytes = g_byte_array_new();
        cg_row_encode(row, bytes);
        cg_entry_t *entry = cg_entry_new(finding->module);
        entry->hash = cg_hash(finding->module, strlen(finding->module));
        g_ptr_array_add(entries, entry);
        g_array_append_vals(pieces,
                            &(cg_row_piece_t){entry->hash, g_byte_array_free_to_bytes(bytes)}, 1);
    }
    check(cg_store_commit(store, findings, pieces, error) &&
              cg_store_put_listing(store, run, 0, entries, error),
          error);
    return finding_numbers[bugs - 1];
}

static void answer(const cg_experiment_request_t *request, GError **error)
{
    g_autoptr(cg_finding_t) finding = cg_store_experiment_input(store, request, error);
    check(finding != NULL, error);
    guint bug = (guint)finding->key;
    void *result = cg_record_new(cg_experiments[request->kind].record);
    *(guint64 *)result = finding->weight;
    if (request->kind == CG_REDUCE) {
        cg_reduction_t *reduction = result;
        reduction->module = module_text(bug);
        reduction->config = finding->config;
        reduction->text = crash_text(bug);
    } else if (request->kind == CG_DIAGNOSE) {
        ((cg_diagnosis_t *)result)->rules = CG_SIGNATURE_VERSION;
    } else if (request->kind == CG_REPLAY) {
        cg_replay_t *replay = result;
        replay->is_checked = TRUE;
        replay->result = bug < first_bug(night) ? CG_REPLAY_PASSES : CG_REPLAY_SAME;
        replay->text = replay->result == CG_REPLAY_SAME ? crash_text(bug) : g_strdup("");
    }
    check(cg_store_put_result(store, request, result, error), error);
    cg_record_unref(result);
    asked[request->kind]++;
}

/* What the planner asks for when little has changed. It saves most of the time of the nights that
 * are not measured, as the planner then has nothing to add. */
static void answer_ahead(const char *build, guint32 newest_finding, GError **error)
{
    CG_EACH_POINTER (const cg_bug_t, bug, catalog->bugs) {
        cg_experiment_request_t request = cg_request_for_reduced(CG_REPLAY, bug->best, build);
        answer(&request, error);
        if ((guint)bug->best->finding->key < first_bug(night))
            answer(&(cg_experiment_request_t){CG_REPLAY, bug->best->finding->number, build, 0},
                   error);
    }
    for (cg_experiment_kind_t kind = CG_EXAMINE; night % FIXED_EVERY == 0 && kind <= CG_DIAGNOSE;
         kind++) {
        if (kind != CG_REPLAY)
            answer(&(cg_experiment_request_t){kind, newest_finding, build,
                                              kind == CG_DIAGNOSE ? newest_finding : 0},
                   error);
    }
}

static void triage(const cg_run_id_t *id, gboolean is_measured, GError **error)
{
    cg_run_progress_t complete = {.state = CG_RUN_COMPLETE, .listing_done = TRUE};
    check(cg_store_update_run(store, id, &complete, error), error);
    for (guint left = 1; left;) {
        g_clear_pointer(&catalog, cg_catalog_free);
        catalog = cg_catalog_load(store, id->sweep, CG_CATALOG_PLAIN, error);
        check(catalog != NULL, error);
        g_autoptr(GArray) requests =
            cg_plan_triage(catalog, (cg_triage_plan_t){TRUE, FALSE, TRUE, TRUE, NULL});
        left = requests->len;
        CG_EACH (const cg_experiment_request_t, request, requests)
            answer(request, error);
    }
    check(cg_history_save(catalog, store, error) && cg_fold_old_builds(catalog, store, error) &&
              (!is_measured || cg_index_update(catalog, store, error)),
          error);
}

static void sweep(gboolean is_measured, GError **error)
{
    g_autofree char *name = g_strdup_printf("%012x", night);
    cg_toolchain_t llvm = {.build = g_intern_string(name),
                           .version = g_intern_string("24.0.0git"),
                           .revision = g_intern_string(name),
                           .tools = "/nonexistent",
                           .assertions = TRUE};
    cg_config_t configs[TARGETS];
    guint32 numbers[TARGETS];
    for (guint i = 0; i < TARGETS; i++) {
        configs[i] = cg_config_blank();
        configs[i].build = llvm.build;
        configs[i].llvm = llvm.version;
        configs[i].triple = g_intern_string(triples[i]);
        configs[i].opt = g_intern_string("2");
    }
    check(cg_store_put(store, CG_TABLE_TOOLCHAINS, llvm.build, &llvm, error) &&
              cg_store_number_configs(store, configs, TARGETS, numbers, error),
          error);
    g_autoptr(cg_sweep_description_t) description = cg_record_new(&cg_sweep_description_record);
    g_ptr_array_add(description->builds, (gpointer)llvm.build);
    g_array_append_vals(description->configs, numbers, TARGETS);
    cg_run_id_t id;
    check(cg_store_begin_run(store, name, 1, 1, description, &id, error), error);
    guint32 newest_finding = do_jobs(configs, numbers, id.run, error);
    if (catalog && !is_measured)
        answer_ahead(llvm.build, newest_finding, error);
    memset(asked, 0, sizeof asked);
    g_autoptr(GTimer) timer = g_timer_new();
    triage(&id, is_measured, error);
    if (is_measured)
        printf("night %u: %.2f s of rank 0, %u replays, %u reductions\n", night,
               g_timer_elapsed(timer, NULL), asked[CG_REPLAY], asked[CG_REDUCE]);
}

/* Every fifth is of one of the bugs. */
static void link_reports(guint count, GError **error)
{
    for (guint i = 0; i < count; i++) {
        g_autoptr(cg_filed_t) report = cg_record_new(&cg_filed_record);
        g_autofree char *text = crash_text(i % 5 ? 20000 + i : i / 5);
        g_autoptr(cg_signature_t) signature = cg_signature_of(text, NULL);
        report->version = CG_RECORD_VERSION;
        report->address = g_strdup_printf("https://example.org/issues/%u", i);
        report->title = g_strdup(signature->title);
        cg_filed_add_crash(report, signature, "", (char *[]){NULL});
        check(cg_store_put(store, CG_TABLE_UPSTREAM, report->address, report, error), error);
    }
}

int main(int argc, char **argv)
{
    static const cg_command_line_t line = {"", "", CG_STORE_SETTINGS, NULL};
    guint sizes[] = {365, 2000, 5000};
    for (int i = 1; i < MIN(argc, 4); i++)
        sizes[i - 1] = (guint)g_ascii_strtoull(argv[i], NULL, 10);
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&line, (char *[]){argv[0], NULL}, &error);
    store = settings ? cg_store_open(settings, CG_STORE_CREATE, &error) : NULL;
    check(store != NULL, &error);
    bugs = sizes[1];
    link_reports(sizes[2], &error);
    check(cg_store_latest_sweep(store, &night, &error), &error);
    while (++night <= sizes[0])
        sweep(night == 2 || night == sizes[0], &error);
    g_clear_pointer(&catalog, cg_catalog_free);
    cg_store_close(store);
    return 0;
}
