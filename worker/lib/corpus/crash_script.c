#include "worker/lib/corpus/crash_script.h"

#include "proto/base/bytes.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/shell.h"

enum {
    SCRIPT_MAX_BYTES = 1 << 20,
};

/* GitHub takes no .sh or .c as an attachment, so people add ".txt". */
static cg_pattern_t source_name =
    CG_PATTERN("(?s)^(.*)\\.(?:c|cc|cpp|cxx|cppm|ii?|mm?|mii?|cl|clcpp|cu|hip)(?:\\.txt)?$");

gboolean cg_may_be_reproducer_source(const char *name)
{
    return cg_pattern_matches(&source_name, name);
}

/* The words of the first command. */
static char **command_in(const char *script)
{
    static cg_rewrite_t continuation = {CG_PATTERN("\\\\\\n"), " "};
    g_autofree char *joined = cg_rewrite(&continuation, 1, script);
    g_auto(GStrv) lines = g_strsplit(joined, "\n", -1);
    char **line = lines;
    while (*line && strchr("#", *g_strchug(*line)))
        line++;
    return cg_shell_command(*line ? *line : "");
}

/* The input follows "-x LANGUAGE". Only its last component counts, so no script names a file
 * outside its own folder. */
static const char *input_of(char **command)
{
    guint count = g_strv_length(command);
    const char *input = command[count - 1];
    for (guint i = 0; i + 2 < count; i++) {
        if (g_str_equal(command[i], "-x") && *command[i + 2] != '-')
            input = command[i + 2];
    }
    while (strpbrk(input, "/\\"))
        input = strpbrk(input, "/\\") + 1;
    return input;
}

/* The source has the name that the script gives it, or was renamed along with the script. */
static char **source_names(const char *script, const char *input)
{
    static cg_rewrite_t to_folder = {CG_PATTERN("[^/]+$"), ""};
    static cg_rewrite_t to_stem = {CG_PATTERN("(\\.sh)?(\\.txt)?$"), ""};
    GPtrArray *names = g_ptr_array_new();
    if (cg_may_be_reproducer_source(input)) {
        g_autofree char *folder = cg_rewrite(&to_folder, 1, script);
        g_autofree char *stem = cg_rewrite(&to_stem, 1, script);
        g_ptr_array_add(names, g_strconcat(folder, input, NULL));
        g_ptr_array_add(names, g_strconcat(folder, input, ".txt", NULL));
        g_ptr_array_add(names, g_strconcat(stem, strrchr(input, '.'), NULL));
        g_ptr_array_add(names, g_strconcat(stem, strrchr(input, '.'), ".txt", NULL));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
}

cg_crash_script_t *cg_crash_script_parse(const char *name, GBytes *text)
{
    static cg_pattern_t version = CG_PATTERN("# Crash reproducer for .*?clang version (\\d+)");
    cg_span_t all = cg_span_of_bytes(text);
    if (cg_span_length(all) > SCRIPT_MAX_BYTES ||
        !memmem(all.start, cg_span_length(all), "-cc1", strlen("-cc1")) ||
        g_str_has_suffix(name, ".md"))
        return NULL;
    g_autoptr(GBytes) clean = cg_clean_text(text);
    g_autofree char *script = cg_bytes_to_string(clean);
    g_auto(GStrv) command = command_in(script);
    if (g_strv_length(command) < 3 || !g_str_equal(command[1], "-cc1"))
        return NULL;
    g_autofree char *major = cg_pattern_find(&version, script);
    cg_crash_script_t *parsed = g_new(cg_crash_script_t, 1);
    parsed->name = g_strdup(name);
    parsed->clang_major = major ? (guint)g_ascii_strtoull(major, NULL, 10) : 0;
    parsed->sources = source_names(name, input_of(command));
    parsed->command = g_steal_pointer(&command);
    return parsed;
}

void cg_crash_script_free(cg_crash_script_t *parsed)
{
    g_free(parsed->name);
    g_strfreev(parsed->command);
    g_strfreev(parsed->sources);
    g_free(parsed);
}

char *cg_crash_script_of(const char *path)
{
    static const char *const extensions[] = {".sh", ".sh.txt"};
    g_autofree char *stem = cg_pattern_find(&source_name, path);
    for (size_t i = 0; stem && i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *script = g_strconcat(stem, extensions[i], NULL);
        g_autoptr(GBytes) text = cg_read_regular_file(script);
        g_autoptr(cg_crash_script_t) parsed = text ? cg_crash_script_parse(script, text) : NULL;
        if (parsed && g_strv_contains((const char *const *)parsed->sources, path))
            return g_steal_pointer(&script);
    }
    return NULL;
}
