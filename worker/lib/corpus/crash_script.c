#include "worker/lib/corpus/crash_script.h"

#include <fcntl.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/entry.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/shell.h"

enum {
    SCRIPT_MAX_BYTES = 1 << 20,
    KEPT_MAX_BYTES = 1 << 30,
    /* Files with other names are rarely reproducers, and an archive of a project has many. */
    OTHERS_MAX_BYTES = 64 << 20,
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
    cg_crash_script_t *reproducer = g_new(cg_crash_script_t, 1);
    reproducer->name = g_strdup(name);
    reproducer->clang_major = major ? (guint)g_ascii_strtoull(major, NULL, 10) : 0;
    reproducer->sources = source_names(name, input_of(command));
    reproducer->command = g_steal_pointer(&command);
    return reproducer;
}

void cg_crash_script_free(cg_crash_script_t *reproducer)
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

char *cg_crash_script_of(const char *path)
{
    static const char *const extensions[] = {".sh", ".sh.txt"};
    g_autofree char *stem = cg_pattern_find(&source_name, path);
    for (size_t i = 0; stem && i < G_N_ELEMENTS(extensions); i++) {
        g_autofree char *script = g_strconcat(stem, extensions[i], NULL);
        g_autoptr(GBytes) text = cg_reproducer_read(script);
        g_autoptr(cg_crash_script_t) reproducer = text ? cg_crash_script_parse(script, text) : NULL;
        if (reproducer && g_strv_contains((const char *const *)reproducer->sources, path))
            return g_steal_pointer(&script);
    }
    return NULL;
}

struct source {
    char *name;
    GBytes *text;
    gboolean is_paired;
};

struct cg_pairing {
    GPtrArray *scripts, *sources;
    GHashTable *by_name; /* of SOURCES */
    size_t kept_bytes;
};

static void free_source(gpointer data)
{
    struct source *source = data;
    g_free(source->name);
    g_bytes_unref(source->text);
    g_free(source);
}

cg_pairing_t *cg_pairing_new(void)
{
    cg_pairing_t *pairing = g_new0(cg_pairing_t, 1);
    pairing->scripts = g_ptr_array_new_with_free_func((GDestroyNotify)cg_crash_script_free);
    pairing->sources = g_ptr_array_new_with_free_func(free_source);
    pairing->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return pairing;
}

void cg_pairing_free(cg_pairing_t *pairing)
{
    g_ptr_array_unref(pairing->scripts);
    g_ptr_array_unref(pairing->sources);
    g_hash_table_unref(pairing->by_name);
    g_free(pairing);
}

gboolean cg_pairing_keep(cg_pairing_t *pairing, const char *name, GBytes *text, gboolean is_member)
{
    static cg_pattern_t named_by_clang = CG_PATTERN("-[0-9a-f]{6}\\.[\\w.]+$");
    size_t most = cg_pattern_matches(&named_by_clang, name) ? KEPT_MAX_BYTES : OTHERS_MAX_BYTES;
    if (pairing->kept_bytes + g_bytes_get_size(text) > most)
        return FALSE;
    cg_crash_script_t *script = cg_crash_script_parse(name, text);
    if (script) {
        g_ptr_array_add(pairing->scripts, script);
    } else if (is_member && cg_may_be_reproducer_source(name)) {
        struct source *source = g_new(struct source, 1);
        *source = (struct source){g_strdup(name), g_bytes_ref(text), FALSE};
        g_ptr_array_add(pairing->sources, source);
        g_hash_table_insert(pairing->by_name, source->name, source);
    } else {
        return FALSE;
    }
    pairing->kept_bytes += g_bytes_get_size(text);
    return TRUE;
}

static GBytes *find_source(cg_pairing_t *pairing, const char *name)
{
    struct source *source = g_hash_table_lookup(pairing->by_name, name);
    if (!source)
        return cg_reproducer_read(name);
    source->is_paired = TRUE;
    return g_bytes_ref(source->text);
}

void cg_pairing_finish(cg_pairing_t *pairing, cg_pair_taker_t take, gpointer data)
{
    CG_EACH_POINTER (cg_crash_script_t, script, pairing->scripts) {
        g_autoptr(GBytes) source = NULL;
        char **name = script->sources;
        while (*name && !(source = find_source(pairing, *name)))
            name++;
        take(source ? *name : script->name, script, source, data);
    }
    CG_EACH_POINTER (struct source, source, pairing->sources) {
        if (!source->is_paired)
            take(source->name, NULL, source->text, data);
    }
}
