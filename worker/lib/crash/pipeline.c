/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/pipeline.h"

#include <string.h>

#include "proto/base/pattern.h"

/* "loop-unroll-full" is LoopFullUnrollPass. */
static gboolean is_named_like(const char *pass, const char *run)
{
    g_autofree char *method = g_ascii_strdown(run, -1);
    g_autofree char *name = g_ascii_strdown(pass, -1);
    g_auto(GStrv) words = g_strsplit(name, "-", -1);
    for (char **word = words; *word; word++) {
        if (!strstr(method, *word))
            return FALSE;
    }
    return TRUE;
}

char *cg_pipeline_culprit(const char *pipeline, const char *run)
{
    static cg_rewrite_t wrappers[] = {
        {CG_PATTERN("<(?:[^<>]++|<[^<>]*+>)*+>?"), ""},
        {CG_PATTERN("(?<![\\w-])[\\w-]++\\(|\\)"), ""},
    };
    g_autofree char *list = cg_rewrite(wrappers, G_N_ELEMENTS(wrappers), pipeline);
    if (!strchr(list, ','))
        return g_steal_pointer(&list);
    g_auto(GStrv) passes = g_strsplit(list, ",", -1);
    const char *best = "";
    for (char **pass = passes; *pass; pass++) {
        if (strlen(*pass) > strlen(best) && is_named_like(*pass, run))
            best = *pass;
    }
    return g_strdup(best);
}

char *cg_only_pass_of(const char *command)
{
    static cg_pattern_t option = CG_PATTERN(
        "^[^|]* ['\"]?--?(?:passes|p|run-pass)[= ]['\"]?([^\\s'\"]+)[^|]*(?:\\| *FileCheck.*)?$");
    static cg_rewrite_t bystanders = {
        CG_PATTERN("(?<![\\w-])(?:verify|require|invalidate|print)(?:<[^<>]*>)?(?:,|(?![\\w-]))"),
        ""};
    static cg_rewrite_t last_comma = {CG_PATTERN(",(?=\\)*$)"), ""};
    static cg_pattern_t no_pass = CG_PATTERN("^(?:|none|default|(?:thin|fat)?lto(?:-pre-link)?)$");
    g_autofree char *pipeline = cg_pattern_find(&option, command);
    if (!pipeline)
        return NULL;
    g_autofree char *active = cg_rewrite(&bystanders, 1, pipeline);
    g_autofree char *list = cg_rewrite(&last_comma, 1, active);
    g_autofree char *pass = cg_pipeline_culprit(list, "");
    return cg_pattern_matches(&no_pass, pass) ? NULL : g_steal_pointer(&pass);
}
