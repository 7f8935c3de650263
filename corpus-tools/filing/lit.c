#include "corpus-tools/filing/lit.h"

#include <string.h>

#include "proto/base/text.h"

char *cg_lit_command(const cg_config_t *config, const char *input)
{
    g_autofree char *redirection = g_strconcat(" < ", input, NULL);
    return cg_stages_to_shell(cg_config_stages(config), redirection, " -o /dev/null");
}

char *cg_lit_test(const char *module, const cg_config_t *configs, guint count)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *command = cg_lit_command(&configs[i], "%s");
        g_autofree char *line = cg_text_line(command);
        g_string_append_printf(out, "; RUN: %s\n", line);
    }
    /* lit takes its keywords from anywhere, even from a string constant. */
    if (g_regex_match_simple("(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|ALLOW_RETRIES):", module,
                             G_REGEX_RAW, 0))
        g_string_append(out, "; END.\n");
    g_string_append(out, module);
    if (!g_str_has_suffix(out->str, "\n"))
        g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

guint cg_count_lines(const char *text)
{
    guint lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n' || !at[1];
    return lines;
}
