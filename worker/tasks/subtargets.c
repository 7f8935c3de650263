#include "worker/tasks/subtargets.h"

#include "proto/base/each.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/source.h"

/* What the module or the host supplies is named only by llc, or together with a CPU or features. */
static const char *triple_of(const cg_config_t *command, const char *own, const char *host)
{
    if (*command->triple)
        return command->triple;
    if (*command->cpu || *command->features)
        return own ? own : host;
    return cg_config_generates_code(command) ? own : NULL;
}

GArray *cg_subtargets(const GArray *commands, GBytes *module, const char *host_triple)
{
    GArray *subtargets = g_array_new(FALSE, FALSE, sizeof(cg_target_t));
    if (!commands->len)
        return subtargets;
    g_autofree char *own = cg_first_value(cg_span_of_bytes(module), "triple");
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    CG_EACH (const cg_config_t, command, commands) {
        cg_config_t named = *command;
        named.triple = g_intern_string(triple_of(command, own, host_triple));
        /* The ranks of a sweep may have different CPUs. */
        if (g_str_equal(named.cpu, "native"))
            named.cpu = g_intern_static_string("");
        if (!named.triple || command->expects_failure || g_str_equal(named.cpu, "help") ||
            g_str_has_suffix(named.features, "help") ||
            !g_hash_table_add(seen, (char *)cg_config_target(&named)))
            continue;
        cg_target_t subtarget = {.backend = cg_backend_of(named.triple),
                                 .triple = named.triple,
                                 .cpu = named.cpu,
                                 .features = named.features};
        g_array_append_val(subtargets, subtarget);
    }
    return subtargets;
}

gboolean cg_subtarget_is(const cg_target_t *subtarget, const cg_config_t *config)
{
    return g_str_equal(subtarget->triple, config->triple) &&
           g_str_equal(subtarget->cpu, config->cpu) &&
           g_str_equal(subtarget->features, config->features);
}

gboolean cg_subtarget_is_within(const cg_target_t *subtarget, const cg_config_t *config)
{
    if (cg_platform_of(subtarget->triple).architecture !=
            cg_platform_of(config->triple).architecture ||
        (*subtarget->cpu && !g_str_has_prefix(subtarget->cpu, "generic") &&
         !g_str_equal(subtarget->cpu, config->cpu)))
        return FALSE;
    g_auto(GStrv) needed = g_strsplit(subtarget->features, ",", -1);
    g_auto(GStrv) present = g_strsplit(config->features, ",", -1);
    for (char **feature = needed; *feature; feature++) {
        g_autofree char *enabled = g_strconcat("+", *feature + (**feature == '+'), NULL);
        if (**feature && **feature != '-' &&
            !g_strv_contains((const char *const *)present, enabled))
            return FALSE;
    }
    return TRUE;
}
