#include "worker/slot/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "worker/lib/exec/child.h"
#include "worker/slot/cgroup.h"

enum {
    USED_PERCENT = 80,
    ALLOWANCE_MIN_MB = 128,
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

cg_memory_share_t cg_memory_split(guint64 budget_mb, guint node_slots, guint32 limit_mb)
{
    node_slots = MAX(node_slots, 1);
    if (budget_mb / node_slots >= limit_mb)
        return (cg_memory_share_t){limit_mb, 0};
    guint64 allowance = MAX(budget_mb / 2 / node_slots, ALLOWANCE_MIN_MB);
    return (cg_memory_share_t){(guint32)MIN(allowance, limit_mb),
                               (guint)MAX(budget_mb / 2 / limit_mb, 1)};
}

/* As Open MPI's launcher, MPICH's or srun tells it. */
static guint ranks_on_node(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                        "SLURM_STEP_TASKS_PER_NODE"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (number_in(g_getenv(names[i])))
            return (guint)number_in(g_getenv(names[i]));
    }
    return 1;
}

cg_memory_share_t cg_memory_share(guint64 budget, guint slots, guint32 limit_mb)
{
    return cg_memory_split(budget ? budget >> 20 : node_memory_mb() * USED_PERCENT / 100,
                           ranks_on_node() * slots, limit_mb);
}

/* A token is the name of an abstract socket: all ranks see it, it leaves no file, and it is given
 * back however its holder ends. The ranks of one job on one node have the same parent. */
int cg_memory_take_token(cg_memory_share_t share)
{
    int token = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (guint tried = 0; !cg_child_is_cancelled(); tried++) {
        struct sockaddr_un name = {.sun_family = AF_UNIX};
        g_snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "cgsweep-memory-%d-%u", getppid(),
                   tried % share.tokens);
        if (bind(token, (struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE)
            return token;
        if ((tried + 1) % share.tokens == 0)
            g_usleep(RETRY_US);
    }
    close(token);
    return -1;
}
