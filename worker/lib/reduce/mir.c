/* mir.c - the steps that work on MIR's text. */
#include "worker/lib/ir/mir.h"

#include "worker/lib/reduce/steps.h"
#include "worker/lib/reduce/subset.h"

struct pieces {
    cg_trial_t *trial;
    char **texts; /* as from cg_mir_split() */
};

static gboolean try_parts(const gboolean *kept, gpointer data)
{
    const struct pieces *pieces = data;
    if (cg_trial_is_over(pieces->trial))
        return FALSE;
    g_autoptr(GString) mir = g_string_new(NULL);
    for (guint i = 0; pieces->texts[i]; i++) {
        if (i % 2 == 0 || kept[i / 2])
            g_string_append(mir, pieces->texts[i]);
    }
    return cg_trial_try(pieces->trial, mir->str, NULL);
}

static void drop_parts(cg_trial_t *trial, cg_mir_part_t part)
{
    g_auto(GStrv) texts = cg_mir_split(cg_trial_best(trial)->module, part);
    cg_subset_shrink(g_strv_length(texts) / 2, try_parts, &(struct pieces){trial, texts});
}

void cg_step_strip_mir(cg_trial_t *trial)
{
    for (guint kind = 0;; kind++) {
        g_autofree char *stripped = cg_mir_strip(cg_trial_best(trial)->module, kind);
        if (!stripped)
            break;
        cg_trial_try(trial, stripped, NULL);
    }
    drop_parts(trial, CG_MIR_KEYS);
}

void cg_step_shrink_mir(cg_trial_t *trial)
{
    drop_parts(trial, CG_MIR_FUNCTIONS);
    cg_step_strip_mir(trial);
    drop_parts(trial, CG_MIR_LINES);
    /* llvm-reduce can cut a chain of definitions, but prints every key and some IR again. */
    cg_step_llvm_reduce(trial);
    cg_step_strip_mir(trial);
    drop_parts(trial, CG_MIR_LINES);
}
