#include "worker/lib/corpus/tool_flags.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"

/* From --help-hidden of LLVM 15, 19 and 22. Flags are matched by naming convention, so that most
 * of those in later and private builds are caught too. */
static cg_pattern_t dropped =
    CG_PATTERN("^[Sfp]*o$" /* one-letter flags can be grouped */
               "|[/\\\\]|^$|^load$|plugin|^exec-on-|system-assembler|interactive-"
               "|(^|-)(?<!lsr-)(output|out)(-file(name)?|-path)?$|(^|-)(?<!dwarf-)(dir|directory)$"
               "|(^|-)(dot|export)(-|$)|dotcfg|(^|-)view|(filename|path)-prefix$"
               "|-write-(summary|mapping)$|^time-trace|^save-(stats|temps)"
               "|(log|stats|usage|bitcode|dump|trace|remarks|report)-file(-?name)?$"
               "|^print-.*-path$|-print-ir-path$|^print-changed|-print-partition-summaries$"
               "|^polly-(dump|show)|-dump-dep-graph$|^insert-gcov-profiling$"
               /* Only assertion builds know these, and they bury the crash text. */
               "|^debug(-only)?$");

static cg_pattern_t reads_a_file =
    CG_PATTERN("(?<!^split-dwarf|^profilegen|-per)-file(name)?$|-(use|csv|vocab|profile|only)-path$"
               "|-(read|import)-summary$|-inline-replay$|-abilist$|^chr-.*-list$|-workload-def$"
               "|^use-ctx-profile$");

static cg_pattern_t compiles_nothing = CG_PATTERN("^(h|help.*|version|print-passes)$");

static cg_pattern_t writing_pass =
    CG_PATTERN("(^|[,(])\\s*((dot|view)-|insert-gcov-profiling|polly-(export|dot|show))"
               "|export-jscop");

static gboolean names_passes(const char *name)
{
    return g_str_equal(name, "p") || g_str_has_prefix(name, "passes") ||
           g_str_has_suffix(name, "-pass") || g_str_has_suffix(name, "-passes");
}

cg_flag_use_t cg_flag_use(const char *name, const char *value)
{
    if (cg_pattern_matches(&dropped, name))
        return CG_FLAG_DROP;
    if (cg_pattern_matches(&compiles_nothing, name))
        return CG_FLAG_UNUSABLE;
    if (!value)
        return cg_flag_takes_value(name) ? CG_FLAG_DROP : CG_FLAG_KEEP;
    /* This one only puts the name in the object. Other flags may read what lit would substitute. */
    if (strchr(value, '%') && g_str_equal(name, "split-dwarf-file"))
        return CG_FLAG_DROP;
    if (strchr(value, '%') || cg_pattern_matches(&reads_a_file, name) ||
        (names_passes(name) && cg_pattern_matches(&writing_pass, value)))
        return CG_FLAG_UNUSABLE;
    return CG_FLAG_KEEP;
}

static gboolean is_on(const char *value)
{
    return value && !g_str_equal(value, "0") && g_ascii_strcasecmp(value, "false") != 0;
}

/* As llc does, -march replaces the architecture of the triple. */
static const char *triple_of(const cg_stage_t *stage)
{
    const char *triple = cg_stage_flag(stage, "mtriple", "");
    const char *architecture = cg_architecture_of_march(cg_stage_flag(stage, "march", ""));
    if (g_str_has_prefix(triple, architecture))
        return g_intern_string(triple);
    g_autofree char *replaced = g_strconcat(architecture, triple + strcspn(triple, "-"), NULL);
    return g_intern_string(replaced);
}

static const char *features_of(const cg_stage_t *stage)
{
    g_autoptr(GString) features = g_string_new(NULL);
    for (const char *const *word = stage->argv + 1; *word; word++) {
        const char *value = g_str_has_prefix(*word, "-mattr=") ? strchr(*word, '=') + 1 : "";
        if (*value)
            g_string_append_printf(features, "%s%s", features->len ? "," : "", value);
    }
    return g_intern_string(features->str);
}

static const char *level_of(const cg_stage_t *stage)
{
    const char *level = NULL;
    for (const char *const *word = stage->argv + 1; *word; word++) {
        if (strlen(*word) == 3 && (*word)[1] == 'O' && strchr("0123sz", (*word)[2]))
            level = *word + 2;
    }
    return level;
}

static cg_isel_t selector_of(const cg_stage_t *stage)
{
    if (is_on(cg_stage_flag(stage, "global-isel", NULL)))
        return g_str_equal(cg_stage_flag(stage, "global-isel-abort", "1"), "1")
                   ? CG_ISEL_GLOBAL
                   : CG_ISEL_GLOBAL_FALLBACK;
    const char *fast = cg_stage_flag(stage, "fast-isel", NULL);
    if (!fast)
        return CG_ISEL_DEFAULT;
    return is_on(fast) ? CG_ISEL_FAST : CG_ISEL_DAG;
}

cg_config_t cg_written_config(const cg_stage_t *stage)
{
    cg_config_t config = cg_config_blank();
    config.origin = CG_ORIGIN_WRITTEN;
    config.stages = stage;
    config.raw = TRUE;
    const char *level = level_of(stage);
    config.triple = triple_of(stage);
    config.cpu = g_intern_string(cg_stage_flag(stage, "mcpu", ""));
    config.features = features_of(stage);
    if (stage->tool == CG_TOOL_OPT) {
        g_autofree char *standard = level ? g_strdup_printf("default<O%s>", level) : g_strdup("");
        config.passes =
            g_intern_string(cg_stage_flag(stage, "passes", cg_stage_flag(stage, "p", standard)));
        return config;
    }
    config.opt = g_intern_string(level ? level : "2");
    config.isel = selector_of(stage);
    config.verify = is_on(cg_stage_flag(stage, "verify-machineinstrs", NULL));
    return config;
}
