#include "corpus-tools/import/database.h"

#include <stdlib.h>
#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "worker/lib/corpus/reproducer.h"
#include "worker/lib/ir/source.h"

static char *resolve(const char *folder, const char *path)
{
    char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : folder, path, NULL);
    char *real = realpath(joined, NULL);
    if (!real)
        return joined;
    g_free(joined);
    return real;
}

cg_project_unit_t *cg_project_unit_new(const char *directory, const char *file, char **command)
{
    cg_project_unit_t *unit = g_new0(cg_project_unit_t, 1);
    unit->directory = g_strdup(directory);
    unit->file = resolve(directory, file);
    unit->command = command;
    /* clang reads @FILE before it enters the directory. */
    for (char **word = command; *word; word++) {
        g_autofree char *path = **word == '@' ? resolve(directory, *word + 1) : NULL;
        if (path) {
            g_free(*word);
            *word = g_strconcat("@", path, NULL);
        }
    }
    return unit;
}

void cg_project_unit_free(cg_project_unit_t *unit)
{
    g_free(unit->file);
    g_free(unit->directory);
    g_strfreev(unit->command);
    g_free(unit);
}

/* The format has no operators: only '"' and '\' are special. Meson also writes single quotes, which
 * clang's own reader takes. One that is never closed is an apostrophe. */
static char **split_command(const char *at)
{
    static const char blanks[] = " \t\r\n";
    GPtrArray *words = g_ptr_array_new();
    while (*(at += strspn(at, blanks))) {
        GString *word = g_string_new(NULL);
        for (gboolean is_quoted = FALSE; *at && (is_quoted || !strchr(blanks, *at)); at++) {
            const char *close = *at == '\'' && !is_quoted ? strchr(at + 1, '\'') : NULL;
            if (close) {
                g_string_append_len(word, at + 1, close - at - 1);
                at = close;
            } else if (*at == '"') {
                is_quoted = !is_quoted;
            } else {
                at += *at == '\\' && at[1];
                g_string_append_c(word, *at);
            }
        }
        g_ptr_array_add(words, g_string_free(word, FALSE));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static char **command_of(const json_t *entry)
{
    const json_t *arguments = json_object_get(entry, "arguments");
    const char *line = json_string_value(json_object_get(entry, "command"));
    if (!json_array_size(arguments))
        return split_command(line ? line : "");
    char **words = g_new0(char *, json_array_size(arguments) + 1);
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *word = json_string_value(json_array_get(arguments, i));
        words[i] = g_strdup(word ? word : "");
    }
    return words;
}

struct database {
    const char *path, *folder; /* absolute */
    GPtrArray *units;
};

static gboolean add_unit(const json_t *entry, gpointer data, G_GNUC_UNUSED GError **error)
{
    const struct database *database = data;
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    g_autofree char *resolved = resolve(database->folder, directory ? directory : ".");
    g_autofree char *unnamed = g_strdup_printf("%s/%u", database->path, database->units->len + 1);
    g_ptr_array_add(database->units,
                    cg_project_unit_new(resolved, file ? file : unnamed,
                                        file ? command_of(entry) : g_new0(char *, 1)));
    return TRUE;
}

GPtrArray *cg_database_read(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = cg_reproducer_read(path);
    if (!bytes) {
        cg_fail(error, CG_ERROR_INPUT, "it cannot be read, or is larger than 256 MiB");
        return NULL;
    }
    g_autoptr(GBytes) clean = cg_clean_text(bytes);
    g_autofree char *text = cg_bytes_to_string(clean);
    g_autofree char *absolute = cg_absolute_path(path);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autoptr(GPtrArray) units =
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_project_unit_free);
    if (strlen(text) < g_bytes_get_size(clean)) {
        cg_fail(error, CG_ERROR_INPUT, "binary or UTF-16 data; save it as JSON in UTF-8");
        return NULL;
    }
    if (!cg_json_read_entries(text, add_unit, &(struct database){absolute, folder, units}, error))
        return NULL;
    if (!units->len)
        cg_fail(error, CG_ERROR_INPUT, "it is no list of compile commands, or an empty one");
    return units->len ? g_steal_pointer(&units) : NULL;
}
