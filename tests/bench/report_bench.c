/* report_bench.c - writes a synthetic state for the report benchmark, through the real store:
 * two sweeps, the second of 10 million jobs that show 5,000 bugs. */
#include <string.h>

#include "coordinator/lib/catalog/catalog.h"
#include "proto/base/error.h"
#include "proto/model/row.h"
#include "worker/lib/toolchain/toolchain.h"

enum {
    MODULES = 100000,
    MODULES_AT_FIRST = 50000,
    BLOCK = 1000,
    TARGETS = 25,
    LEVELS = 4,
    CONFIGS = TARGETS * LEVELS,
    OWN_BUGS = 4500,
    SHARED_BUGS = 500,
    SHARED_SPREAD = 5, /* the targets of each shared bug */
    FINDINGS = OWN_BUGS + SHARED_BUGS * SHARED_SPREAD,
    FINDINGS_AT_FIRST = FINDINGS - 100 * SHARED_SPREAD,
    FAILING_PERCENT = 13,
    FRAMES = 16,
    REPRODUCER_LINES = 50
};

static const char *const triples[TARGETS] = {
    "aarch64", "amdgcn",      "arm",   "avr",   "bpf",    "csky",    "hexagon",
    "lanai",   "loongarch64", "m68k",  "mips",  "msp430", "nvptx64", "ppc64le",
    "riscv32", "riscv64",     "s390x", "sparc", "thumb",  "ve",      "wasm32",
    "x86_64",  "i686",        "xcore", "xtensa"};

typedef struct {
    cg_store_t *store;
    GRand *random;
    cg_config_t configs[CONFIGS];
    guint32 config_numbers[CONFIGS];
    guint32 finding_numbers[FINDINGS]; /* finding F is on target F % TARGETS */
} state_t;

static void check(gboolean done, GError **error)
{
    if (!done)
        g_error("%s", (*error)->message);
}

static char *crash_text(guint index)
{
    guint bug = index < OWN_BUGS ? index : OWN_BUGS + (index - OWN_BUGS) / SHARED_SPREAD;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "llc: /src/llvm/lib/CodeGen/Combiner%u.cpp:%u: void llvm::Combiner%u::visit("
                    "llvm::SDNode*): Assertion `Node->hasOneUse() && \"operand kind%u must have a "
                    "legal type here\"' failed.\nStack dump:\n"
                    "0.\tRunning pass 'Machine code sinking' on function '@f'\n",
                    bug, bug + 1, bug, bug);
    for (guint frame = 0; frame < FRAMES; frame++)
        g_string_append_printf(text,
                               " #%u 0x00007f00deadbe%02x llvm::Combiner%u::visitOperandsOfKind%u("
                               "llvm::SDNode*) (/usr/lib/libLLVM.so+0x1%05x)\n",
                               frame, frame, bug, frame, bug * FRAMES + frame);
    return g_string_free(text, FALSE);
}

static GBytes *reproducer(guint index)
{
    GString *text = g_string_new("define <4 x i32> @f(<4 x i32> %v0) {\n");
    for (guint line = 0; line < REPRODUCER_LINES; line++)
        g_string_append_printf(text, "  %%v%u = add <4 x i32> %%v%u, splat (i32 %u)\n", line + 1,
                               line, index);
    g_string_append(text, "  ret <4 x i32> %v1\n}\n");
    return g_string_free_to_bytes(text);
}

static void add_findings(state_t *state, GError **error)
{
    g_autofree guint64 *keys = g_new(guint64, FINDINGS);
    for (guint i = 0; i < FINDINGS; i++)
        keys[i] = i + 1;
    check(cg_store_number_findings(state->store, keys, FINDINGS, state->finding_numbers, error),
          error);
    g_autoptr(GArray) no_pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    for (guint i = 0; i < FINDINGS; i++) {
        cg_finding_t *finding = g_new(cg_finding_t, 1);
        *finding = (cg_finding_t){.key = keys[i],
                                  .number = state->finding_numbers[i],
                                  .config = state->configs[(size_t)i % TARGETS * LEVELS],
                                  .module = g_strdup("corpus/module.ll"),
                                  .own_triple = g_strdup(""),
                                  .foreign = g_strdup(""),
                                  .text = crash_text(i),
                                  .reproducer = reproducer(i)};
        g_ptr_array_add(findings, finding);
    }
    check(cg_store_commit(state->store, findings, no_pieces, error), error);
}

static void add_matrix(state_t *state, GError **error)
{
    static const char *const levels[LEVELS] = {"0", "1", "2", "3"};
    cg_toolchain_t llvm = {
        .build = g_intern_string("5eed"), .version = g_intern_string("19.1.0"), .assertions = TRUE};
    check(cg_store_put(state->store, CG_TABLE_TOOLCHAINS, llvm.build, &llvm, error), error);
    for (guint i = 0; i < CONFIGS; i++) {
        cg_config_t *config = &state->configs[i];
        *config = cg_config_blank();
        config->build = llvm.build;
        config->llvm = llvm.version;
        config->triple = g_intern_string(triples[i / LEVELS]);
        config->opt = g_intern_string(levels[i % LEVELS]);
    }
    check(cg_store_number_configs(state->store, state->configs, CONFIGS, state->config_numbers,
                                  error),
          error);
}

/* A few bugs are common and most are rare. The last modules show every one, so that none is missed.
 */
static guint32 pick_finding(const state_t *state, guint module, guint target)
{
    guint choices = (module < MODULES_AT_FIRST ? FINDINGS_AT_FIRST : FINDINGS) / TARGETS;
    guint from_end = MODULES - 1 - module;
    if (from_end < FINDINGS && from_end % TARGETS == target)
        return state->finding_numbers[from_end];
    if (g_rand_int_range(state->random, 0, 100) >= FAILING_PERCENT)
        return 0;
    double rarity = g_rand_double(state->random);
    guint choice = (guint)(choices * rarity * rarity * rarity);
    return state->finding_numbers[choice * TARGETS + target];
}

static GBytes *make_row(const state_t *state, guint module)
{
    g_autoptr(cg_row_t) row = cg_row_new();
    guint32 finding = 0;
    for (guint i = 0; i < CONFIGS; i++) {
        if (i % LEVELS == 0)
            finding = pick_finding(state, module, i / LEVELS);
        cg_cell_t cell = {.config = state->config_numbers[i],
                          .finding = finding,
                          .outcome = finding ? CG_ASSERTION : CG_OK};
        g_array_append_val(row->cells, cell);
    }
    row->slowest_ms = (guint32)g_rand_int_range(state->random, 1, 5000);
    row->slowest_config = state->config_numbers[module % CONFIGS];
    GByteArray *bytes = g_byte_array_new();
    cg_row_encode(row, bytes);
    return g_byte_array_free_to_bytes(bytes);
}

static void add_block(const state_t *state, guint32 run, guint block, gboolean with_rows,
                      GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)cg_entry_free);
    g_autoptr(GPtrArray) no_findings = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    for (guint module = block * BLOCK; module < (block + 1) * BLOCK; module++) {
        g_autofree char *name = g_strdup_printf("corpus/project%u/part%u/module%u.ll", module % 20,
                                                module % 700, module);
        cg_entry_t *entry = cg_entry_new(name);
        entry->hash = cg_hash(name, strlen(name));
        entry->size = (guint64)500 << module % 10;
        g_ptr_array_add(entries, entry);
        if (with_rows) {
            cg_row_piece_t piece = {entry->hash, make_row(state, module)};
            g_ptr_array_add(rows, piece.piece);
            g_array_append_val(pieces, piece);
        }
    }
    check(cg_store_put_listing(state->store, run, block, entries, error) &&
              cg_store_commit(state->store, no_findings, pieces, error),
          error);
}

/* The first KNOWN of its MODULES have their rows already. */
static void add_sweep(const state_t *state, guint known, guint modules, GError **error)
{
    g_autoptr(cg_sweep_description_t) sweep = cg_record_new(&cg_sweep_description_record);
    g_ptr_array_add(sweep->corpus, "corpus");
    g_ptr_array_add(sweep->builds, (gpointer)state->configs[0].build);
    g_array_append_vals(sweep->configs, state->config_numbers, CONFIGS);
    cg_run_progress_t progress = {.state = CG_RUN_COMPLETE};
    cg_run_id_t id;
    check(cg_store_begin_run(state->store, "benchmark", 1, 1, sweep, &id, error), error);
    for (guint block = 0; block < modules / BLOCK; block++)
        add_block(state, id.run, block, block >= known / BLOCK, error);
    check(cg_store_update_run(state->store, &id, &progress, error), error);
    g_autoptr(cg_catalog_t) catalog =
        cg_catalog_load(state->store, id.sweep, CG_CATALOG_PLAIN, error);
    check(catalog && cg_history_save(catalog, state->store, error), error);
}

int main(int argc, char **argv)
{
    (void)argc;
    static const cg_command_line_t line = {"[--state DIR]", "Write the report benchmark's state",
                                           CG_STORE_SETTINGS, NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&line, argv, &error);
    g_autoptr(cg_store_t) store =
        settings ? cg_store_open(settings, CG_STORE_CREATE, &error) : NULL;
    if (!store)
        return cg_report_error(error);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree state_t *state = g_new(state_t, 1);
    *state = (state_t){.store = store, .random = random};
    add_matrix(state, &error);
    add_findings(state, &error);
    add_sweep(state, 0, MODULES_AT_FIRST, &error);
    add_sweep(state, MODULES_AT_FIRST, MODULES, &error);
    return CG_EXIT_DONE;
}
