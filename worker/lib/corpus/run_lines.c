#include "worker/lib/corpus/run_lines.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/span.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/script.h"
#include "worker/lib/ir/source.h"

enum {
    DEFINITIONS_MAX = 256,
    EXPANDED_MAX_BYTES = 64 << 10,
};

static cg_pattern_t directive = CG_PATTERN("(?m)^[ \\t;#/]*+(RUN|DEFINE|REDEFINE):(.*)");
static cg_pattern_t definition = CG_PATTERN("^\\s*(%\\{[\\w:-]+\\})\\s*=\\s*(.*)$");
/* Both branches of lit's "%if feature %{ ... %} %else %{ ... %}" are taken. */
static cg_rewrite_t conditional = {CG_PATTERN("%if\\s[^%]*%\\{|%else\\s*%\\{|%\\}"), ";"};

struct reading {
    cg_script_t *script;
    GPtrArray *names, *values; /* lit's substitutions, oldest first */
};

static void define(struct reading *reading, const char *line)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(&definition, line);
    if (!match)
        return;
    g_autofree char *name = g_match_info_fetch(match, 1);
    guint at = 0;
    if (g_ptr_array_find_with_equal_func(reading->names, name, g_str_equal, &at)) {
        g_free(reading->values->pdata[at]);
        reading->values->pdata[at] = g_match_info_fetch(match, 2);
    } else if (reading->names->len < DEFINITIONS_MAX) {
        g_ptr_array_add(reading->names, g_steal_pointer(&name));
        g_ptr_array_add(reading->values, g_match_info_fetch(match, 2));
    }
}

static void substitute(GString *line, const char *name, const char *value)
{
    for (gsize from = 0; line->len < EXPANDED_MAX_BYTES && strstr(line->str + from, name);) {
        gssize at = strstr(line->str + from, name) - line->str;
        g_string_insert(g_string_erase(line, at, (gssize)strlen(name)), at, value);
        from = (gsize)at + strlen(value);
    }
}

static void run(struct reading *reading, GString *line)
{
    for (guint i = reading->names->len; i-- > 0;)
        substitute(line, reading->names->pdata[i], reading->values->pdata[i]);
    g_autofree char *valid = g_utf8_make_valid(line->str, -1);
    gboolean has_branches = g_str_has_prefix(g_strchug(valid), "%if");
    g_autofree char *plain = has_branches ? cg_rewrite(&conditional, 1, valid) : NULL;
    cg_script_add_line(reading->script, plain ? plain : valid);
}

static void read_directives(cg_script_t *script, GBytes *module)
{
    g_autoptr(GBytes) text = cg_clean_text(module);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL); /* the directive so far, while it is continued */
    struct reading reading = {script, names, values};
    cg_span_t span = cg_span_of_bytes(text);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(cg_pattern_regex(&directive), span.start, span.end - span.start, 0, 0,
                       &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_string_append(line, g_strstrip(groups[2]));
        if (g_str_has_suffix(groups[2], "\\")) {
            line->str[line->len - 1] = ' ';
            continue;
        }
        if (g_str_equal(groups[1], "RUN"))
            run(&reading, line);
        else
            define(&reading, line->str);
        g_string_truncate(line, 0);
    }
    if (line->len)
        run(&reading, line);
}

gboolean cg_may_have_run_lines(GBytes *module)
{
    cg_span_t text = cg_span_of_bytes(module);
    return text.start && !cg_is_bitcode(module) &&
           memmem(text.start, cg_span_length(text), "RUN:", strlen("RUN:"));
}

GArray *cg_run_lines(GBytes *module, guint *unusable)
{
    g_autoptr(cg_script_t) script = cg_script_new();
    if (cg_may_have_run_lines(module))
        read_directives(script, module);
    GArray *configs = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < script->commands->len; i++) {
        cg_config_t config = g_array_index(script->commands, cg_config_t, i);
        if (g_hash_table_add(seen, (gpointer)config.stages))
            g_array_append_val(configs, config);
    }
    *unusable = script->unusable;
    return configs;
}
