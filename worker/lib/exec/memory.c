#include "worker/lib/exec/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "proto/base/pattern.h"
#include "worker/lib/exec/executor.h"

/* --- The limit of cgroups --- */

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
    guint64 least = G_MAXUINT64;
    CG_EACH_MATCH (mount, own ? cg_pattern_match(&version->mount, mounts) : NULL) {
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

/* --- Sharing out the memory --- */

enum {
    USED_PERCENT = 80,
    ALLOWANCE_MIN_MB = 64,
    LIMIT_MIN_MB = 128,
    AMPLE_KEPT_MB = 1024, /* more than the runners of a deep sweep hold */
    TOKENS_PART = 4,      /* of the budget */
    RETRY_US = 50000
};

static guint64 number_in(const char *text)
{
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static guint64 node_memory_mb(void)
{
    const guint64 bounds[] = {
        cg_cgroup_memory_limit("/proc/self") >> 20,
        number_in(g_getenv("SLURM_MEM_PER_NODE")),
        number_in(g_getenv("SLURM_MEM_PER_CPU")) * number_in(g_getenv("SLURM_CPUS_ON_NODE")),
    };
    guint64 least = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE) >> 20;
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++)
        least = bounds[i] ? MIN(least, bounds[i]) : least;
    return least;
}

guint64 cg_memory_budget_mb(guint64 given)
{
    return given ? given >> 20 : node_memory_mb() * USED_PERCENT / 100;
}

guint cg_memory_fit_slots(guint64 budget_mb, guint wanted)
{
    return (guint)CLAMP(budget_mb / CG_SLOT_MIN_MB, 1, wanted);
}

guint32 cg_memory_fit_limit(guint64 budget_mb, guint node_slots, guint32 limit_mb)
{
    guint64 for_slots = MIN((guint64)node_slots * CG_SLOT_MIN_MB, budget_mb / 2);
    return (guint32)MIN(limit_mb, MAX(budget_mb - for_slots, LIMIT_MIN_MB));
}

static cg_memory_share_t divide(guint64 share_mb, guint32 limit_mb, guint tokens)
{
    guint64 spare = share_mb - MIN(share_mb / 2, AMPLE_KEPT_MB);
    guint32 allowance = (guint32)MIN(MAX(spare, ALLOWANCE_MIN_MB), limit_mb);
    return (cg_memory_share_t){allowance, share_mb - MIN(allowance, share_mb), tokens, 0};
}

cg_memory_share_t cg_memory_split(guint64 budget_mb, guint node_slots, guint32 limit_mb)
{
    node_slots = MAX(node_slots, 1); /* the rank 0 of a large grid has none */
    guint64 share_mb = budget_mb / node_slots;
    cg_memory_share_t ample = divide(share_mb, limit_mb, 0);
    if (ample.allowance_mb == limit_mb)
        return ample;
    guint tokens = (guint)MAX(budget_mb / TOKENS_PART / limit_mb, 1);
    guint64 for_tokens = MIN(tokens * ((guint64)limit_mb + CG_BARE_SLOT_MB), budget_mb);
    if (tokens < node_slots)
        share_mb = MIN(share_mb, (budget_mb - for_tokens) / (node_slots - tokens));
    return divide(share_mb, limit_mb, tokens);
}

/* A token is the name of an abstract socket: all ranks see it, it leaves no file, and it is given
 * back however its holder ends. */
int cg_memory_take_token(cg_memory_share_t share)
{
    cg_runners_end();
    int token = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (guint tried = 0; !cg_child_is_cancelled(); tried++) {
        struct sockaddr_un name = {.sun_family = AF_UNIX};
        g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "cgsweep-memory-%x-%u",
                   share.node_id, tried % share.tokens);
        if (bind(token, (struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE)
            return token;
        if ((tried + 1) % share.tokens == 0)
            g_usleep(RETRY_US);
    }
    close(token);
    return -1;
}
