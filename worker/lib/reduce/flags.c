/* flags.c - drops the flags and features that a command does not need. */
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/steps.h"
#include "worker/lib/reduce/subset.h"

struct choice {
    cg_trial_t *trial;
    char **items; /* the command's words, or the features of one -mattr flag */
    guint mattr;  /* the index of that flag, or 0 */
};

static gboolean try_items(const gboolean *kept, gpointer data)
{
    const struct choice *choice = data;
    const cg_config_t *best = &cg_trial_best(choice->trial)->command;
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
    return cg_trial_try(choice->trial, NULL, &command);
}

void cg_step_flags(cg_trial_t *trial)
{
    char **words = (char **)cg_trial_best(trial)->command.stages->argv;
    cg_subset_shrink(g_strv_length(words), try_items, &(struct choice){trial, words, 0});

    words = (char **)cg_trial_best(trial)->command.stages->argv;
    for (guint i = 1; words[i]; i++) {
        if (!g_str_has_prefix(words[i], "-mattr="))
            continue;
        g_auto(GStrv) features = g_strsplit(words[i] + sizeof "-mattr", ",", -1);
        cg_subset_shrink(g_strv_length(features), try_items, &(struct choice){trial, features, i});
    }
}
