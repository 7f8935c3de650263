#include "worker/lib/corpus/run_lines.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/script.h"
#include "worker/lib/ir/source.h"

enum {
    DEFINITIONS_MAX = 256,
    EXPANDED_MAX_BYTES = 64 << 10,
};

static cg_pattern_t definition = CG_PATTERN("^\\s*(%\\{[\\w:-]+\\})\\s*=\\s*(.*)$");
/* Both branches of lit's "%if feature %{ ... %} %else %{ ... %}" are taken. */
static cg_rewrite_t conditional = {CG_PATTERN("%if\\s[^%]*%\\{|%else\\s*%\\{|%\\}"), ";"};

struct reading {
    cg_script_t *script;
    GPtrArray *names, *values; /* lit's substitutions, oldest first */
    GString *line;             /* the directive so far, while it is continued */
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

/* What follows KEYWORD in the line from AT to END, or NULL. */
static char *after_keyword(const char *at, const char *end, const char *keyword)
{
    size_t length = strlen(keyword);
    if ((size_t)(end - at) < length || memcmp(at, keyword, length) != 0)
        return NULL;
    return g_strstrip(g_strndup(at + length, (gsize)(end - at) - length));
}

static void read_line(struct reading *reading, const char *at, const char *end)
{
    static const char *const keywords[] = {"RUN:", "DEFINE:", "REDEFINE:"};
    while (at < end && strchr(" \t;#/", *at))
        at++;
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
        g_autofree char *text = after_keyword(at, end, keywords[i]);
        if (!text)
            continue;
        g_string_append(reading->line, text);
        if (g_str_has_suffix(text, "\\")) {
            reading->line->str[reading->line->len - 1] = ' ';
            return;
        }
        if (i == 0)
            run(reading, reading->line);
        else
            define(reading, reading->line->str);
        g_string_truncate(reading->line, 0);
    }
}

static void read_directives(cg_script_t *script, GBytes *module)
{
    g_autoptr(GBytes) text = cg_clean_text(module);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL);
    struct reading reading = {script, names, values, line};
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    for (gsize at = 0; at < size;) {
        const char *end = memchr(data + at, '\n', size - at);
        end = end ? end : data + size;
        read_line(&reading, data + at, end);
        at = (gsize)(end - data) + 1;
    }
    if (line->len)
        run(&reading, line);
}

GArray *cg_run_lines(GBytes *module, guint *unusable)
{
    g_autoptr(cg_script_t) script = cg_script_new();
    if (!cg_is_bitcode(module))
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
