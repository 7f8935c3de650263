#include "worker/lib/corpus/reproducer.h"

#include <fcntl.h>

#include "proto/base/bytes.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/entry.h"
#include "worker/lib/corpus/shell_words.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"

enum {
    SCRIPT_MAX_BYTES = 1 << 20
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

cg_reproducer_t *cg_reproducer_parse(const char *name, GBytes *text)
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
    cg_reproducer_t *reproducer = g_new(cg_reproducer_t, 1);
    reproducer->name = g_strdup(name);
    reproducer->clang_major = major ? (guint)g_ascii_strtoull(major, NULL, 10) : 0;
    reproducer->sources = source_names(name, input_of(command));
    reproducer->command = g_steal_pointer(&command);
    return reproducer;
}

void cg_reproducer_free(cg_reproducer_t *reproducer)
{
    g_free(reproducer->name);
    g_strfreev(reproducer->command);
    g_strfreev(reproducer->sources);
    g_free(reproducer);
}

GBytes *cg_reproducer_read(const char *path)
{
    g_auto(cg_descriptor_t) descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return NULL;
    g_auto(cg_stream_t) stream = cg_stream_of_descriptor(descriptor);
    return stream.seekable ? cg_stream_read_all(&stream, CG_MODULE_MAX_BYTES) : NULL;
}

char *cg_reproducer_script_of(const char *path)
{
    static const char *const extensions[] = {".sh", ".sh.txt"};
    g_autofree char *stem = cg_pattern_find(&source_name, path);
    for (size_t i = 0; stem && i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *script = g_strconcat(stem, extensions[i], NULL);
        g_autoptr(GBytes) text = cg_reproducer_read(script);
        g_autoptr(cg_reproducer_t) reproducer = text ? cg_reproducer_parse(script, text) : NULL;
        if (reproducer && g_strv_contains((const char *const *)reproducer->sources, path))
            return g_steal_pointer(&script);
    }
    return NULL;
}
