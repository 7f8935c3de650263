/* cuts.c - the steps that work on a module's text. */
#include <string.h>

#include "worker/lib/ir/anonymize.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/reduce/helper.h"
#include "worker/lib/reduce/steps.h"
#include "worker/lib/reduce/subset.h"

enum {
    FEW_INSTRUCTIONS = 5, /* are not worth starting opt for */
    LIVEN_TESTS_MAX = 24,
    LIVEN_INSTRUCTIONS_MAX = 200
};

static gboolean try_and_free(cg_trial_t *trial, char *module)
{
    gboolean is_kept = cg_trial_try(trial, module, NULL);
    g_free(module);
    return is_kept;
}

static void apply(cg_trial_t *trial, char *(*tidy)(const char *module))
{
    try_and_free(trial, tidy(cg_trial_best(trial)->module));
}

void cg_step_isolate(cg_trial_t *trial)
{
    const cg_form_t *best = cg_trial_best(trial);
    const char *function = trial->expected->function;
    if (*function)
        try_and_free(trial, cg_tidy_isolate(best->module, function, best->command.triple));
}

struct lines {
    cg_trial_t *trial;
    char **texts;
};

static gboolean try_lines(const gboolean *kept, gpointer data)
{
    const struct lines *lines = data;
    if (cg_trial_is_over(lines->trial))
        return FALSE;
    GString *module = g_string_new(NULL);
    for (guint i = 0; lines->texts[i]; i++) {
        if (kept[i] && *lines->texts[i])
            g_string_append_c(g_string_append(module, lines->texts[i]), '\n');
    }
    return try_and_free(lines->trial, g_string_free(module, FALSE));
}

/* Whole functions first, since none of their first or last lines can go alone. */
void cg_step_lines(cg_trial_t *trial)
{
    for (int by_line = 0; by_line < 2; by_line++) {
        const char *module = cg_trial_best(trial)->module;
        g_auto(GStrv) texts = by_line ? g_strsplit(module, "\n", -1) : cg_tidy_split(module);
        cg_subset_shrink(g_strv_length(texts), try_lines, &(struct lines){trial, texts});
    }
}

/* An unused global can cause the crash, so each strip is also tried with those kept. */
void cg_step_strip(cg_trial_t *trial)
{
    apply(trial, cg_tidy_comments);
    apply(trial, cg_tidy_use_orders);
    apply(trial, cg_tidy_unused);
    for (guint kind = 0; !cg_trial_is_over(trial); kind++) {
        g_autofree char *stripped = cg_tidy_strip(cg_trial_best(trial)->module, kind);
        if (!stripped)
            return;
        if (!try_and_free(trial, cg_tidy_unused(stripped)))
            cg_trial_try(trial, stripped, NULL);
    }
}

/* llc reads a module under its target's layout, which gives the default address spaces. */
void cg_step_layout(cg_trial_t *trial)
{
    const cg_form_t *best = cg_trial_best(trial);
    if (!cg_config_generates_code(&best->command) || !cg_tidy_lacks_layout(best->module))
        return;
    g_autofree char *triple = g_strconcat("-mtriple=", best->command.triple, NULL);
    const char *words[] = {"llc", triple, "-stop-after=finalize-isel", NULL};
    g_autofree char *dump = cg_helper_output(trial, words, NULL);
    if (dump)
        try_and_free(trial, cg_tidy_layout_from(best->module, dump));
}

gboolean cg_step_simplify(cg_trial_t *trial)
{
    static const char *const pipelines[] = {"-passes=instsimplify,simplifycfg,adce",
                                            "-passes=simplifycfg", "-passes=instsimplify,dce"};
    const char *module = cg_trial_best(trial)->module;
    guint count = cg_count_instructions(cg_span_of(module));
    g_autoptr(GBytes) input = g_bytes_new(module, strlen(module));
    for (size_t i = 0; i < G_N_ELEMENTS(pipelines); i++) {
        if (count <= FEW_INSTRUCTIONS || cg_trial_is_over(trial))
            break;
        const char *words[] = {"opt", "-S", pipelines[i], NULL};
        g_autofree char *simpler = cg_helper_output(trial, words, input);
        gboolean is_shorter = simpler && cg_count_instructions(cg_span_of(simpler)) < count;
        if (is_shorter && cg_trial_try(trial, simpler, NULL))
            return TRUE;
        /* The others are parts of the first. */
        if (i == 0 && simpler && !is_shorter)
            break;
    }
    return FALSE;
}

void cg_step_polish(cg_trial_t *trial)
{
    static char *(*const tidies[])(const char *) = {cg_tidy_spacing, cg_tidy_addresses,
                                                    cg_tidy_global_names, cg_tidy_local_names};
    char *polished = g_strdup(cg_trial_best(trial)->module);
    for (size_t i = 0; i < G_N_ELEMENTS(tidies); i++) {
        g_autofree char *before = polished;
        polished = tidies[i](before);
    }
    /* One test is usually enough, and for a hang each takes long. */
    if (try_and_free(trial, polished))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(tidies); i++)
        apply(trial, tidies[i]);
}

void cg_step_liven(cg_trial_t *trial)
{
    if (cg_count_instructions(cg_span_of(cg_trial_best(trial)->module)) > LIVEN_INSTRUCTIONS_MAX)
        return;
    /* A change that is kept leaves the list, so the next takes its number. */
    for (guint tests = 0, change = 0; tests < LIVEN_TESTS_MAX; tests++) {
        char *livelier = cg_tidy_keep_live(cg_trial_best(trial)->module, change);
        if (!livelier)
            break;
        change += !try_and_free(trial, livelier);
    }
    apply(trial, cg_tidy_local_names);
}

void cg_step_own_words(cg_trial_t *trial)
{
    g_auto(GStrv) words = cg_identifying_words(cg_trial_best(trial)->module);
    for (char **word = words; *word && !cg_trial_is_over(trial); word++) {
        for (guint attempt = 0;; attempt++) {
            char *plainer = cg_anonymize_word(cg_trial_best(trial)->module, *word, attempt);
            if (!plainer || try_and_free(trial, plainer))
                break;
        }
    }
    g_strfreev(trial->needed_words);
    trial->needed_words = cg_identifying_words(cg_trial_best(trial)->module);
}
