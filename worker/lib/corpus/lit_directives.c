#include "worker/lib/corpus/lit_directives.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/ir/source.h"

enum {
    DEFINITIONS_MAX = 256,
    EXPANDED_MAX_BYTES = 64 << 10,
};

const char *const cg_lit_keywords[] = {"RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", NULL};

#define DIRECTIVE "(?m)^[ \\t;#/]*+(RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|REDEFINE):(.*)"
static cg_pattern_t definition = CG_PATTERN("^\\s*(%\\{[\\w:-]+\\})\\s*=\\s*(.*)$");
/* Both branches of lit's "%if feature %{ ... %} %else %{ ... %}" are taken. */
static cg_rewrite_t conditional = {CG_PATTERN("%if\\s[^%]*%\\{|%else\\s*%\\{|%\\}"), ";"};

struct reading {
    GArray *directives;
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

static char *expand(const struct reading *reading, GString *line)
{
    for (guint i = reading->names->len; i-- > 0;)
        substitute(line, reading->names->pdata[i], reading->values->pdata[i]);
    g_autofree char *valid = g_utf8_make_valid(line->str, -1);
    return cg_rewrite(&conditional, g_str_has_prefix(g_strchug(valid), "%if") ? 1 : 0, valid);
}

static void add(struct reading *reading, const char *keyword, GString *line)
{
    guint index = 0;
    if (cg_words_find(cg_lit_keywords, keyword, &index)) {
        cg_lit_directive_t directive = {index, expand(reading, line)};
        g_array_append_val(reading->directives, directive);
    } else {
        define(reading, line->str);
    }
    g_string_truncate(line, 0);
}

static void clear_directive(gpointer directive)
{
    g_free(((cg_lit_directive_t *)directive)->text);
}

GArray *cg_lit_directives(GBytes *test)
{
    static cg_pattern_t directive = CG_PATTERN(DIRECTIVE "|^[ \\t;#/]*+END\\.[ \\t]*$");
    g_autoptr(GBytes) text = cg_clean_text(test);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) line = g_string_new(NULL); /* the directive so far, while it is continued */
    struct reading reading = {g_array_new(FALSE, FALSE, sizeof(cg_lit_directive_t)), names, values};
    g_array_set_clear_func(reading.directives, clear_directive);
    cg_span_t span = cg_span_of_bytes(text);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(cg_pattern_regex(&directive), span.start, span.end - span.start, 0, 0,
                       &match, NULL);
    /* "END." has no groups, and ends the directives. */
    for (; g_match_info_get_match_count(match) > 1; g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        g_string_append(line, g_strstrip(groups[2]));
        if (g_str_has_suffix(groups[2], "\\"))
            line->str[line->len - 1] = ' ';
        else
            add(&reading, groups[1], line);
    }
    if (line->len)
        add(&reading, "RUN", line);
    return reading.directives;
}

char *cg_lit_strip(const char *text)
{
    static cg_rewrite_t blank = {CG_PATTERN(DIRECTIVE), ""};
    return cg_rewrite(&blank, 1, text);
}
