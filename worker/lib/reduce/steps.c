#include "worker/lib/reduce/steps.h"

#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/exec/probe.h"
#include "worker/lib/ir/anonymize.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"

/* --- Delta debugging --- */

/* Tries to leave out each run of LENGTH of the items in LEFT. It starts at the end, since in IR
 * later items depend on earlier ones. Returns whether any went. */
static gboolean leave_out_runs(GArray *left, gboolean *kept, guint length, cg_subset_test_t test,
                               gpointer data)
{
    guint before = left->len;
    for (guint end = before, first = 0; end > 0; end = first) {
        first = end - MIN(end, length);
        for (guint i = first; i < end; i++)
            kept[g_array_index(left, guint, i)] = FALSE;
        if (test(kept, data)) {
            g_array_remove_range(left, first, end - first);
            continue;
        }
        for (guint i = first; i < end; i++)
            kept[g_array_index(left, guint, i)] = TRUE;
    }
    return left->len < before;
}

void cg_subset_shrink(guint count, cg_subset_test_t test, gpointer data)
{
    g_autofree gboolean *kept = g_new(gboolean, count);
    g_autoptr(GArray) left = g_array_new(FALSE, FALSE, sizeof(guint)); /* indices of kept items */
    for (guint i = 0; i < count; i++) {
        kept[i] = TRUE;
        g_array_append_val(left, i);
    }
    for (guint length = count / 2; length > 1; length = MIN(length, left->len) / 2)
        leave_out_runs(left, kept, length, test, data);
    while (leave_out_runs(left, kept, 1, test, data))
        continue;
}

/* --- Steps on a module's text --- */

enum {
    FEW_INSTRUCTIONS = 5, /* are not worth starting opt for */
    CHANGES_MAX = 48,     /* tests of one kind of change */
    CHANGED_INSTRUCTIONS_MAX = 200,
    FEATURES_AT_ONCE = 24,
};

static gboolean try_and_free(cg_reducer_t *reducer, char *module)
{
    gboolean is_kept = cg_reducer_try(reducer, module, NULL);
    g_free(module);
    return is_kept;
}

static void apply(cg_reducer_t *reducer, char *(*tidy)(const char *module))
{
    try_and_free(reducer, tidy(cg_reducer_best(reducer)->module));
}

void cg_step_isolate(cg_reducer_t *reducer)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    const char *function = reducer->expected->function;
    if (*function)
        try_and_free(reducer, cg_tidy_isolate(best->module, function, best->command.triple));
}

/* A module in pieces. With IS_MIR, as from cg_mir_split(), only every second one may go. */
struct pieces {
    cg_reducer_t *reducer;
    char **texts;
    gboolean is_mir;
};

static gboolean try_pieces(const gboolean *kept, gpointer data)
{
    const struct pieces *pieces = data;
    if (cg_reducer_is_over(pieces->reducer))
        return FALSE;
    GString *module = g_string_new(NULL);
    for (guint i = 0; pieces->texts[i]; i++) {
        if (pieces->is_mir && (i % 2 == 0 || kept[i / 2]))
            g_string_append(module, pieces->texts[i]);
        else if (!pieces->is_mir && kept[i] && *pieces->texts[i])
            g_string_append_c(g_string_append(module, pieces->texts[i]), '\n');
    }
    return try_and_free(pieces->reducer, g_string_free(module, FALSE));
}

/* Whole functions first, since none of their first or last lines can go alone. */
void cg_step_lines(cg_reducer_t *reducer)
{
    for (int by_line = 0; by_line < 2; by_line++) {
        const char *module = cg_reducer_best(reducer)->module;
        g_auto(GStrv) texts = by_line ? g_strsplit(module, "\n", -1) : cg_tidy_split(module);
        cg_subset_shrink(g_strv_length(texts), try_pieces, &(struct pieces){reducer, texts, FALSE});
    }
}

/* An unused global can cause the crash, so each strip is also tried with those kept. */
void cg_step_strip(cg_reducer_t *reducer)
{
    apply(reducer, cg_tidy_comments);
    apply(reducer, cg_tidy_use_orders);
    apply(reducer, cg_tidy_unused);
    for (guint kind = 0; !cg_reducer_is_over(reducer); kind++) {
        g_autofree char *stripped = cg_tidy_strip(cg_reducer_best(reducer)->module, kind);
        if (!stripped)
            return;
        if (!try_and_free(reducer, cg_tidy_unused(stripped)))
            cg_reducer_try(reducer, stripped, NULL);
    }
}

/* llc reads a module under its target's layout, which gives the default address spaces. */
void cg_step_layout(cg_reducer_t *reducer)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    if (!cg_config_generates_code(&best->command) || !cg_tidy_lacks_layout(best->module))
        return;
    g_autofree char *triple = g_strconcat("-mtriple=", best->command.triple, NULL);
    const char *words[] = {"llc", triple, "-stop-after=finalize-isel", NULL};
    g_autofree char *dump = cg_reducer_output(reducer, words, NULL);
    if (dump)
        try_and_free(reducer, cg_tidy_layout_from(best->module, dump));
}

gboolean cg_step_simplify(cg_reducer_t *reducer)
{
    static const char *const pipelines[] = {"-passes=instsimplify,simplifycfg,adce",
                                            "-passes=simplifycfg", "-passes=instsimplify,dce"};
    const char *module = cg_reducer_best(reducer)->module;
    guint count = cg_count_instructions(cg_span_of(module));
    g_autoptr(GBytes) input = g_bytes_new(module, strlen(module));
    for (size_t i = 0; i < G_N_ELEMENTS(pipelines); i++) {
        if (count <= FEW_INSTRUCTIONS || cg_reducer_is_over(reducer))
            break;
        const char *words[] = {"opt", "-S", pipelines[i], NULL};
        g_autofree char *simpler = cg_reducer_output(reducer, words, input);
        gboolean is_shorter = simpler && cg_count_instructions(cg_span_of(simpler)) < count;
        if (is_shorter && cg_reducer_try(reducer, simpler, NULL))
            return TRUE;
        /* The others are parts of the first. */
        if (i == 0 && simpler && !is_shorter)
            break;
    }
    return FALSE;
}

void cg_step_polish(cg_reducer_t *reducer)
{
    static char *(*const tidies[])(const char *) = {cg_tidy_spacing, cg_tidy_addresses,
                                                    cg_tidy_global_names, cg_tidy_local_names};
    char *polished = g_strdup(cg_reducer_best(reducer)->module);
    for (size_t i = 0; i < G_N_ELEMENTS(tidies); i++) {
        g_autofree char *before = polished;
        polished = tidies[i](before);
    }
    /* One test is usually enough, and for a hang each takes long. */
    if (try_and_free(reducer, polished))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tidies); i++)
        apply(reducer, tidies[i]);
}

/* Tries each change that MAKE offers for a small module. Returns whether it kept any. */
static gboolean try_changes(cg_reducer_t *reducer, char *(*make)(const cg_test_case_t *, guint))
{
    if (cg_count_instructions(cg_span_of(cg_reducer_best(reducer)->module)) >
        CHANGED_INSTRUCTIONS_MAX)
        return FALSE;
    /* A change that is kept leaves the list, so the next takes its number. */
    guint tests = 0;
    guint change = 0;
    for (char *changed; tests < CHANGES_MAX && (changed = make(cg_reducer_best(reducer), change));
         tests++)
        change += !try_and_free(reducer, changed);
    return change < tests;
}

static char *more_live(const cg_test_case_t *best, guint change)
{
    return cg_tidy_keep_live(best->module, change);
}

static char *fewer_values(const cg_test_case_t *best, guint change)
{
    return cg_tidy_fewer_values(best->module, change);
}

static char *fewer_keywords(const cg_test_case_t *best, guint change)
{
    return cg_tidy_fewer_keywords(best->module, change);
}

static char *plainer_operations(const cg_test_case_t *best, guint change)
{
    return cg_tidy_plainer_operations(best->module, change);
}

static char *plainer_types(const cg_test_case_t *best, guint change)
{
    return cg_tidy_plainer_types(best->module, change, best->command.triple);
}

void cg_step_keep_live(cg_reducer_t *reducer)
{
    if (try_changes(reducer, more_live))
        apply(reducer, cg_tidy_local_names);
}

void cg_step_needless(cg_reducer_t *reducer)
{
    gboolean has_changed = try_changes(reducer, plainer_operations);
    has_changed |= try_changes(reducer, fewer_values);
    has_changed |= try_changes(reducer, fewer_keywords);
    if (try_changes(reducer, plainer_types)) {
        if (try_changes(reducer, fewer_values))
            try_changes(reducer, plainer_types);
        has_changed = TRUE;
    }
    if (has_changed) {
        cg_step_strip(reducer);
        cg_step_polish(reducer);
    }
}

void cg_step_anonymize(cg_reducer_t *reducer)
{
    g_auto(GStrv) words = cg_identifying_words(cg_reducer_best(reducer)->module);
    for (char **word = words; *word && !cg_reducer_is_over(reducer); word++) {
        for (guint attempt = 0;; attempt++) {
            char *plainer = cg_anonymize_word(cg_reducer_best(reducer)->module, *word, attempt);
            if (!plainer || try_and_free(reducer, plainer))
                break;
        }
    }
    g_strfreev(reducer->needed_words);
    reducer->needed_words = cg_identifying_words(cg_reducer_best(reducer)->module);
}

/* --- Steps on MIR's text --- */

static void drop_parts(cg_reducer_t *reducer, cg_mir_part_t part)
{
    g_auto(GStrv) texts = cg_mir_split(cg_reducer_best(reducer)->module, part);
    cg_subset_shrink(g_strv_length(texts) / 2, try_pieces, &(struct pieces){reducer, texts, TRUE});
}

void cg_step_strip_mir(cg_reducer_t *reducer)
{
    for (guint kind = 0;; kind++) {
        g_autofree char *stripped = cg_mir_strip(cg_reducer_best(reducer)->module, kind);
        if (!stripped)
            break;
        cg_reducer_try(reducer, stripped, NULL);
    }
    drop_parts(reducer, CG_MIR_KEYS);
}

void cg_step_shrink_mir(cg_reducer_t *reducer)
{
    drop_parts(reducer, CG_MIR_FUNCTIONS);
    cg_step_strip_mir(reducer);
    drop_parts(reducer, CG_MIR_LINES);
    /* llvm-reduce can cut a chain of definitions, but prints every key and some IR again. */
    cg_step_llvm_reduce(reducer);
    cg_step_strip_mir(reducer);
    drop_parts(reducer, CG_MIR_LINES);
}

/* --- Dropping flags and features --- */

struct choice {
    cg_reducer_t *reducer;
    char **items; /* the command's words, or the features of one -mattr flag */
    guint mattr;  /* the index of that flag, or 0 */
};

static gboolean try_items(const gboolean *kept, gpointer data)
{
    const struct choice *choice = data;
    const cg_config_t *best = &cg_reducer_best(choice->reducer)->command;
    g_auto(GStrv) words = g_new0(char *, g_strv_length(choice->items) + 1);
    for (guint i = 0, count = 0; choice->items[i]; i++) {
        if (kept[i])
            words[count++] = g_strdup(choice->items[i]);
    }
    /* The tool's name must stay, and so must one feature. */
    g_autofree char *features = g_strjoinv(",", words);
    if (choice->mattr ? !*features : !kept[0])
        return FALSE;
    if (choice->mattr) {
        g_strfreev(words);
        words = g_strdupv((char **)best->stages->argv);
        g_free(words[choice->mattr]);
        words[choice->mattr] = g_strconcat("-mattr=", features, NULL);
    }
    cg_config_t command = cg_command_of((const char *const *)words, best);
    return cg_reducer_try(choice->reducer, NULL, &command);
}

static void drop_flags(cg_reducer_t *reducer)
{
    char **words = (char **)cg_reducer_best(reducer)->command.stages->argv;
    cg_subset_shrink(g_strv_length(words), try_items, &(struct choice){reducer, words, 0});
}

static void drop_features(cg_reducer_t *reducer)
{
    char **words = (char **)cg_reducer_best(reducer)->command.stages->argv;
    for (guint i = 1; words[i]; i++) {
        if (!g_str_has_prefix(words[i], "-mattr="))
            continue;
        g_auto(GStrv) features = g_strsplit(words[i] + sizeof "-mattr", ",", -1);
        cg_subset_shrink(g_strv_length(features), try_items,
                         &(struct choice){reducer, features, i});
    }
}

/* Joins two lists of features. Interned. */
static const char *both_features(const char *first, const char *second)
{
    return cg_phrase("%s%s%s", first, *first && *second ? "," : "", second);
}

/* Moves the functions' CPU and features to the command, where they can be reduced. */
static void move_subtarget_to_flags(cg_reducer_t *reducer)
{
    const cg_test_case_t *best = cg_reducer_best(reducer);
    g_autofree char *code = cg_tidy_code_with_attributes(best->module);
    g_autofree char *cpu = cg_first_value(cg_span_of(code), "target-cpu");
    g_autofree char *features = cg_first_value(cg_span_of(code), "target-features");
    if (!cpu && !features)
        return;
    cg_config_t command =
        cg_command_for_subtarget(&best->command, cpu ? cpu : best->command.cpu,
                                 both_features(features ? features : "", best->command.features));
    g_autofree char *module = cg_tidy_subtarget(best->module);
    if (cg_reducer_try(reducer, module, &command)) {
        cg_step_strip(reducer);
        apply(reducer, cg_tidy_spacing);
    }
}

/* Adds to OWN those of the COUNT features in NAMES that CPU has. No tool lists them, but the
 * inliner refuses a callee that has a feature which its caller lacks. FALSE if the backend gives
 * up, as it does on a feature that contradicts the CPU. */
static gboolean find_features(cg_reducer_t *reducer, const char *cpu, char **names, guint count,
                              GString *own)
{
    g_autoptr(GString) module = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(
            module,
            "define void @c%u() \"target-cpu\"=\"%s\" \"target-features\"=\"+%s\" { ret void }\n",
            i, cpu, names[i]);
    g_string_append_printf(module, "define void @f() \"target-cpu\"=\"%s\" {\n", cpu);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(module, "call void @c%u()\n", i);
    g_string_append(module, "ret void }\n");
    g_auto(cg_result_t) inlined = {0};
    g_auto(cg_result_t) printed = {0};
    if (!cg_reducer_run_passes(reducer, module->str, "inline", TRUE, &inlined) || !inlined.module ||
        !cg_executor_print(reducer->executor, inlined.module, reducer->finding->limits, &printed,
                           &reducer->error) ||
        !printed.module)
        return FALSE;
    g_autofree char *text = cg_span_dup(cg_span_of_bytes(printed.module));
    for (guint i = 0; i < count; i++) {
        if (!strstr(text, cg_phrase("call void @c%u()", i)))
            g_string_append_printf(own, "%s+%s", own->len ? "," : "", names[i]);
    }
    return TRUE;
}

static int compare_lengths(gconstpointer a, gconstpointer b)
{
    size_t first = strlen(*(char *const *)a);
    size_t second = strlen(*(char *const *)b);
    return first == second ? cg_compare_strings(a, b) : first < second ? -1 : 1;
}

/* Another LLVM may not know the CPU. Short names are tried first: those are the broad features that
 * every version has, while the long ones mostly tune. */
static void replace_cpu(cg_reducer_t *reducer)
{
    cg_config_t command = cg_reducer_best(reducer)->command;
    if (!*command.cpu || (cg_backend(command.triple)->traits & CG_NEEDS_CPU) ||
        cg_reducer_is_over(reducer) || cg_reducer_needs_subtarget(reducer))
        return;
    g_autoptr(GPtrArray) names =
        cg_list_features(reducer->executor, command.triple, NULL, &reducer->error);
    if (!names)
        return;
    g_ptr_array_sort(names, compare_lengths);
    g_autoptr(GString) own = g_string_new(NULL);
    for (guint at = 0, count = FEATURES_AT_ONCE; at < names->len && !cg_reducer_is_over(reducer);) {
        count = MIN(count, names->len - at);
        if (!find_features(reducer, command.cpu, (char **)names->pdata + at, count, own) &&
            count > 1) {
            count /= 2;
            continue;
        }
        at += count;
        count = FEATURES_AT_ONCE;
        cg_config_t next =
            cg_command_for_subtarget(&command, "", both_features(own->str, command.features));
        if (cg_reducer_try(reducer, NULL, &next))
            return;
    }
}

void cg_step_flags(cg_reducer_t *reducer)
{
    gboolean is_ir = !cg_stage_reads_mir(cg_reducer_best(reducer)->command.stages);
    if (is_ir)
        move_subtarget_to_flags(reducer);
    drop_flags(reducer);
    if (is_ir)
        replace_cpu(reducer);
    drop_features(reducer);
}

/* --- From a pipeline such as default<O2> to the failing pass and that pass's input --- */

/* The best test case runs the passes from FIRST up to, but not including, END. */
struct cut {
    cg_reducer_t *reducer;
    const cg_passes_t *passes;
    guint first, end;
};

static gboolean try_pipeline(cg_reducer_t *reducer, const char *module, const char *pipeline)
{
    cg_config_t command = cg_command_with_pipeline(&cg_reducer_best(reducer)->command, pipeline);
    return *pipeline && cg_reducer_try(reducer, module, &command);
}

static gboolean try_range(const struct cut *cut, const char *module, guint first, guint end)
{
    g_autofree char *pipeline = cg_passes_print(cut->passes, first, end, NULL);
    return try_pipeline(cut->reducer, module, pipeline);
}

/* The standard output of opt with the flags of COMMAND and FLAG, on MODULE; or NULL. */
static char *run_opt(cg_reducer_t *reducer, const cg_config_t *command, const char *flag,
                     const char *module)
{
    g_autoptr(GBytes) input = g_bytes_new_static(module, strlen(module));
    return cg_reducer_output(reducer, cg_command_with_flag(command, flag).stages->argv, input);
}

/* A pass that is given broken IR is not to blame for what it does. Bisects for the shortest start
 * of PIPELINE that fails, and goes on with that if it is the verifier that fails. */
static gboolean stop_at_broken_ir(cg_reducer_t *reducer, const char *pipeline)
{
    cg_config_t command = cg_reducer_best(reducer)->command;
    g_autoptr(cg_passes_t) passes = cg_passes_parse(pipeline);
    cg_config_t shortest = command;
    for (guint sound = 0, end = passes->leaves->len;
         end - sound > 1 && !cg_reducer_is_over(reducer);) {
        guint middle = (sound + end) / 2;
        g_autofree char *head = cg_passes_print(passes, 0, middle, NULL);
        cg_config_t shorter = cg_command_with_pipeline(&command, head);
        gboolean fails = !cg_reducer_passes(reducer, &shorter);
        shortest = fails ? shorter : shortest;
        *(fails ? &end : &sound) = middle;
    }
    return shortest.stages != command.stages && cg_reducer_turn_to_broken_ir(reducer, &shortest);
}

/* Expands the pipeline into single passes. opt also prints the verifier that it adds itself, and
 * fails if it has added a pass to write the output. */
static cg_passes_t *expand(cg_reducer_t *reducer)
{
    static cg_rewrite_t verifier = {CG_PATTERN("(?:,verify)?\\s*$"), ""};
    cg_config_t command =
        cg_command_with_flag(&cg_reducer_best(reducer)->command, "-disable-output");
    g_autofree char *printed = run_opt(reducer, &command, "-print-pipeline-passes", "");
    g_autofree char *expanded = printed ? cg_rewrite(&verifier, 1, printed) : NULL;
    if (expanded && strchr(expanded, ',') && !try_pipeline(reducer, NULL, expanded))
        stop_at_broken_ir(reducer, expanded);
    return cg_passes_parse(cg_reducer_best(reducer)->command.passes);
}

static void drop_later_passes(struct cut *cut)
{
    for (guint too_few = 0; cut->end - too_few > 1;) {
        guint middle = (too_few + cut->end) / 2;
        *(try_range(cut, NULL, 0, middle) ? &cut->end : &too_few) = middle;
    }
}

/* Replaces the module by the output of the earlier passes. The last pass may depend on analyses
 * that they cached, so ever longer tails are tried. */
static void run_earlier_passes(struct cut *cut)
{
    for (guint tail = 1; tail < cut->end && !cg_reducer_is_over(cut->reducer); tail *= 2) {
        const cg_test_case_t *best = cg_reducer_best(cut->reducer);
        g_autofree char *head = cg_passes_print(cut->passes, 0, cut->end - tail, NULL);
        cg_config_t command = cg_command_with_pipeline(&best->command, head);
        g_autofree char *input = run_opt(cut->reducer, &command, "-S", best->module);
        if (input && try_range(cut, input, cut->end - tail, cut->end)) {
            cut->first = cut->end - tail;
            return;
        }
    }
}

static gboolean try_subset(const gboolean *kept, gpointer data)
{
    const struct cut *cut = data;
    g_autofree char *pipeline = cg_passes_print(cut->passes, cut->first, cut->end, kept);
    return try_pipeline(cut->reducer, NULL, pipeline);
}

static void drop_adaptors_and_parameters(cg_reducer_t *reducer)
{
    static cg_rewrite_t parameters = {CG_PATTERN("(?<!require|invalidate)<[^>]*>"), ""};
    g_autoptr(cg_passes_t) passes = cg_passes_parse(cg_reducer_best(reducer)->command.passes);
    g_autoptr(GString) bare = g_string_new(NULL);
    for (guint i = 0; i < passes->leaves->len; i++)
        g_string_append_printf(bare, "%s%s", i ? "," : "",
                               ((cg_pass_t *)passes->leaves->pdata[i])->name);
    try_pipeline(reducer, NULL, bare->str);
    g_autofree char *plain = cg_rewrite(&parameters, 1, cg_reducer_best(reducer)->command.passes);
    try_pipeline(reducer, NULL, plain);
}

void cg_step_pipeline(cg_reducer_t *reducer)
{
    if (!cg_config_has_pipeline(&cg_reducer_best(reducer)->command) || cg_reducer_is_over(reducer))
        return;
    do {
        g_autoptr(cg_passes_t) passes = expand(reducer);
        struct cut cut = {reducer, passes, 0, passes->leaves->len};
        drop_later_passes(&cut);
        run_earlier_passes(&cut);
        cg_subset_shrink(cut.end - cut.first, try_subset, &cut);
        drop_adaptors_and_parameters(reducer);
    } while (stop_at_broken_ir(reducer, cg_reducer_best(reducer)->command.passes));
}
