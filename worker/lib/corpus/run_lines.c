#include "worker/lib/corpus/run_lines.h"

#include "proto/base/each.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/lit_directives.h"
#include "worker/lib/corpus/mir_commands.h"
#include "worker/lib/corpus/script.h"
#include "worker/lib/corpus/tool_flags.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/source.h"

static void read_directives(cg_script_t *script, GBytes *module)
{
    g_autoptr(GArray) directives = cg_lit_directives(module);
    CG_EACH (const cg_lit_directive_t, directive, directives) {
        if (directive->keyword == CG_LIT_RUN)
            cg_script_add_line(script, directive->text);
    }
}

gboolean cg_may_have_run_lines(GBytes *module)
{
    cg_span_t text = cg_span_of_bytes(module);
    return text.start && !cg_is_bitcode(module) &&
           memmem(text.start, cg_span_length(text), "RUN:", strlen("RUN:"));
}

const char *cg_triple_as_written(const cg_config_t *command, GBytes *module, const char *host)
{
    for (const cg_stage_t *stage = command->stages; stage; stage = stage->previous) {
        const char *triple = cg_written_config(stage).triple;
        if (*triple)
            return triple;
    }
    g_autofree char *stated = cg_first_value(cg_span_of_bytes(module), "triple");
    return g_intern_string(stated ? stated : host);
}

GArray *cg_run_lines(GBytes *module, guint *unusable)
{
    g_autoptr(cg_script_t) script = cg_script_new();
    if (cg_may_have_run_lines(module))
        read_directives(script, module);
    GArray *configs = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gboolean is_mir = cg_is_mir(cg_span_of_bytes(module));
    for (guint i = 0; i < script->commands->len; i++) {
        cg_config_t config = g_array_index(script->commands, cg_config_t, i);
        config.stages = cg_stages_reading_mir(config.stages, is_mir);
        if (!config.stages)
            script->unusable++;
        else if (g_hash_table_add(seen, (gpointer)config.stages))
            g_array_append_val(configs, config);
    }
    *unusable = script->unusable;
    return configs;
}
