#include "worker/slot/cgroup.h"

#include <string.h>

#include "proto/base/pattern.h"

/* How a version of cgroups shows in the files "cgroup" and "mountinfo" of a process. */
static struct version {
    cg_pattern_t membership, mount;
    const char *limit_file;
} versions[] = {
    {CG_PATTERN("(?m)^\\d+:(?:[^:\\n]*,)?memory(?:,[^:\\n]*)?:(/.*)$"),
     CG_PATTERN("(?m)^(?:\\S+ ){3}(?<root>\\S+) (?<at>\\S+) .* - cgroup \\S+ \\S*\\bmemory\\b"),
     "memory.limit_in_bytes"},
    {CG_PATTERN("(?m)^0::(/.*)$"),
     CG_PATTERN("(?m)^(?:\\S+ ){3}(?<root>\\S+) (?<at>\\S+) .* - cgroup2 "), "memory.max"},
};

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* mountinfo writes spaces and backslashes in octal. */
static char *path_in(const GMatchInfo *mount, const char *group)
{
    g_autofree char *escaped = cg_pattern_group(mount, group);
    return g_strcompress(escaped);
}

/* The least limit from the cgroup mounted AT down to its descendant BELOW. */
static guint64 least_along(const char *at, const char *below, const char *limit_file)
{
    guint64 least = G_MAXUINT64;
    g_autoptr(GString) folder = g_string_new(at);
    g_auto(GStrv) steps = g_strsplit(below, "/", -1);
    for (char **step = steps;; step++) {
        g_autofree char *text = read_text(folder->str, limit_file);
        if (g_ascii_isdigit(*text))
            least = MIN(least, g_ascii_strtoull(text, NULL, 10));
        if (!*step)
            return least;
        g_string_append_printf(folder, "/%s", *step);
    }
}

/* A container mounts only its own part of the tree, which begins at the mount's root. */
static guint64 limit_under(struct version *version, const char *memberships, const char *mounts)
{
    g_autofree char *own = cg_pattern_find(&version->membership, memberships);
    g_autoptr(GMatchInfo) mount = own ? cg_pattern_match(&version->mount, mounts) : NULL;
    guint64 least = G_MAXUINT64;
    for (; mount && g_match_info_matches(mount); g_match_info_next(mount, NULL)) {
        g_autofree char *root = path_in(mount, "root");
        g_autofree char *at = path_in(mount, "at");
        guint64 limit = g_str_has_prefix(own, root)
                            ? least_along(at, own + strlen(root), version->limit_file)
                            : G_MAXUINT64;
        least = MIN(least, limit);
    }
    return least;
}

guint64 cg_cgroup_memory_limit(const char *process)
{
    g_autofree char *memberships = read_text(process, "cgroup");
    g_autofree char *mounts = read_text(process, "mountinfo");
    guint64 under_v1 = limit_under(&versions[0], memberships, mounts);
    guint64 under_v2 = limit_under(&versions[1], memberships, mounts);
    return MIN(under_v1, under_v2);
}
