/* flags.c - drops what a command does not need. */
#include "worker/lib/reduce/command.h"
#include "worker/lib/reduce/steps.h"
#include "worker/lib/reduce/subset.h"

struct choice {
    cg_trial_t *trial;
    const char *const *words;
    guint place;                 /* of the -mattr word whose features are being chosen */
    const char *const *features; /* of that word */
};

static gboolean try_words(cg_trial_t *trial, const char *const *words)
{
    cg_config_t command = cg_command_of(words, &cg_trial_best(trial)->command);
    return cg_trial_try(trial, NULL, &command);
}

/* Borrows its strings from ITEMS. */
static const char **chosen(const char *const *items, const gboolean *kept)
{
    GPtrArray *list = g_ptr_array_new();
    for (guint i = 0; items[i]; i++) {
        if (kept[i])
            g_ptr_array_add(list, (char *)items[i]);
    }
    g_ptr_array_add(list, NULL);
    return (const char **)g_ptr_array_free(list, FALSE);
}

static gboolean try_flags(const gboolean *kept, gpointer data)
{
    const struct choice *choice = data;
    g_autofree const char **words = chosen(choice->words, kept);
    return kept[0] && try_words(choice->trial, words);
}

static gboolean try_features(const gboolean *kept, gpointer data)
{
    const struct choice *choice = data;
    g_autofree const char **features = chosen(choice->features, kept);
    g_autofree char *list = g_strjoinv(",", (char **)features);
    g_auto(GStrv) words = g_strdupv((char **)cg_trial_best(choice->trial)->command.stages->argv);
    g_free(words[choice->place]);
    words[choice->place] = g_strconcat("-mattr=", list, NULL);
    return *list && try_words(choice->trial, (const char *const *)words);
}

void cg_step_flags(cg_trial_t *trial)
{
    const char *const *all = cg_trial_best(trial)->command.stages->argv;
    cg_subset_shrink(g_strv_length((char **)all), try_flags,
                     &(struct choice){.trial = trial, .words = all});

    const char *const *words = cg_trial_best(trial)->command.stages->argv;
    for (guint i = 0; words[i]; i++) {
        if (!g_str_has_prefix(words[i], "-mattr="))
            continue;
        g_auto(GStrv) features = g_strsplit(words[i] + sizeof "-mattr", ",", -1);
        cg_subset_shrink(g_strv_length(features), try_features,
                         &(struct choice){.trial = trial,
                                          .place = i,
                                          .features = (const char *const *)features});
    }
}
