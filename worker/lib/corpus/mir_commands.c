#include "worker/lib/corpus/mir_commands.h"

#include "proto/base/text.h"

gboolean cg_stage_reads_mir(const cg_stage_t *stage)
{
    return g_strv_contains(stage->argv, CG_MIR_FLAG);
}

gboolean cg_stage_writes_mir(const cg_stage_t *stage)
{
    return stage->tool == CG_TOOL_LLC &&
           (cg_stage_flag(stage, "run-pass", NULL) || cg_stage_flag(stage, "passes", NULL) ||
            cg_stage_flag(stage, "stop-before", NULL) || cg_stage_flag(stage, "stop-after", NULL));
}

const cg_stage_t *cg_stages_reading_mir(const cg_stage_t *stages, gboolean starts_with_mir)
{
    const cg_stage_t *flagged = NULL;
    for (guint i = 0; i < stages->count; i++) {
        const cg_stage_t *stage = cg_stages_at(stages, i);
        gboolean gets_mir = flagged ? cg_stage_writes_mir(flagged) : starts_with_mir;
        if (gets_mir && stage->tool != CG_TOOL_LLC)
            return NULL;
        gboolean lacks_flag = gets_mir && !cg_stage_reads_mir(stage);
        g_autofree const char **words =
            cg_words_concat(stage->argv, CG_WORDS(lacks_flag ? CG_MIR_FLAG : NULL));
        flagged = cg_stage(flagged, words);
    }
    return flagged;
}
