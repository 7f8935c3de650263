#include "worker/slot/recheck.h"

enum {
    /* After a disagreement, this many more passes of that configuration are rechecked at once, to
     * see whether it keeps disagreeing. */
    FOLLOW_UPS = 10,
    /* Until one is measured: what llc takes to start. */
    FIRST_OVERHEAD_US = 40000,
    SHORT_JOB_US = 100000,
};

struct config {
    guint turns, follow_ups;
};

struct cg_recheck {
    guint32 seed;
    GHashTable *configs; /* of struct config, by number */
    gint64 credit_us;
    guint64 overhead_us; /* what the tools took beyond the runner, last time */
    gboolean has_begun;
    guint32 chosen;
};

cg_recheck_t *cg_recheck_new(guint32 seed)
{
    cg_recheck_t *recheck = g_new0(cg_recheck_t, 1);
    recheck->seed = seed;
    recheck->configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    recheck->overhead_us = FIRST_OVERHEAD_US;
    return recheck;
}

void cg_recheck_free(cg_recheck_t *recheck)
{
    g_hash_table_unref(recheck->configs);
    g_free(recheck);
}

static struct config *config_numbered(cg_recheck_t *recheck, guint32 number)
{
    struct config *config = g_hash_table_lookup(recheck->configs, GUINT_TO_POINTER(number));
    if (!config) {
        config = g_new0(struct config, 1);
        g_hash_table_insert(recheck->configs, GUINT_TO_POINTER(number), config);
    }
    return config;
}

void cg_recheck_earn(cg_recheck_t *recheck, guint64 cpu_us)
{
    recheck->credit_us += (gint64)(cpu_us * CG_RECHECK_PERCENT / 100);
}

void cg_recheck_choose(cg_recheck_t *recheck, const cg_hash_t *module, const GArray *configs)
{
    recheck->chosen = 0;
    if (!configs->len || recheck->credit_us < (gint64)recheck->overhead_us)
        return;
    guint32 seeds[] = {recheck->seed, cg_hash_bucket(module)};
    GRand *random = g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));
    guint first = g_rand_int(random) % configs->len;
    g_rand_free(random);
    struct config *least = NULL;
    for (guint i = 0; i < configs->len; i++) {
        guint32 number = g_array_index(configs, guint32, (first + i) % configs->len);
        struct config *config = config_numbered(recheck, number);
        if (!least || config->turns < least->turns) {
            least = config;
            recheck->chosen = number;
        }
    }
    /* Counted even if the job does not pass, or a configuration that never does would take every
     * turn. */
    least->turns++;
}

gboolean cg_recheck_is_due(cg_recheck_t *recheck, guint32 config, guint64 cpu_us)
{
    if ((!recheck->has_begun && cpu_us < SHORT_JOB_US) ||
        config_numbered(recheck, config)->follow_ups)
        return TRUE;
    if (config != recheck->chosen)
        return FALSE;
    if (recheck->credit_us >= (gint64)(cpu_us + recheck->overhead_us))
        return TRUE;
    config_numbered(recheck, config)->turns--; /* it goes first once enough is saved */
    return FALSE;
}

void cg_recheck_record(cg_recheck_t *recheck, guint32 config, guint64 cpu_us, guint64 tools_us,
                       gboolean agrees)
{
    struct config *known = config_numbered(recheck, config);
    if (known->follow_ups)
        known->follow_ups--;
    else
        recheck->credit_us -= (gint64)tools_us;
    if (agrees)
        recheck->overhead_us = tools_us - MIN(cpu_us, tools_us);
    else
        known->follow_ups = FOLLOW_UPS;
    recheck->has_begun = TRUE;
}
