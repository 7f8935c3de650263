#include "worker/slot/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "worker/lib/exec/child.h"
#include "worker/lib/exec/executor.h"
#include "worker/slot/cgroup.h"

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
