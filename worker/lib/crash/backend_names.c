#include "worker/lib/crash/backend_names.h"

#include "proto/base/pattern.h"

static gboolean begins_with_word(const char *name, const char *word)
{
    if (g_ascii_toupper(*name) != *word)
        return FALSE;
    size_t length = strlen(word);
    if (g_ascii_strncasecmp(name, word, length) != 0 || g_ascii_islower(name[length]))
        return FALSE;
    /* Two letters also begin SIMD and VECTOR. */
    const char *rest = name + length;
    return length > 2 || !g_ascii_isupper(rest[0]) || !g_ascii_isupper(rest[1]) ||
           g_str_has_prefix(rest, "ISD") || g_str_has_prefix(rest, "ISel") ||
           g_str_has_prefix(rest, "DAG");
}

const char *cg_backend_in_name(const char *name, size_t *length)
{
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        for (const char *const *word = backend->prefixes; *word; word++) {
            if (!begins_with_word(name, *word))
                continue;
            if (length)
                *length = strlen(*word);
            return backend->name;
        }
    }
    return NULL;
}

const char *cg_source_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

const char *cg_backend_of_source(const char *path)
{
    static cg_pattern_t folder = CG_PATTERN("\\blib[/\\\\]Target[/\\\\](\\w+)[/\\\\]");
    const char *backend = cg_backend_in_name(cg_source_name(path), NULL);
    g_autofree char *name = backend || !*path ? NULL : cg_pattern_find(&folder, path);
    return name ? cg_backend_of(name) : backend;
}
