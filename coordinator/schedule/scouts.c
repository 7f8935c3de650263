#include "coordinator/schedule/scouts.h"

#include "proto/model/backend.h"

/* Settles ties, so that a lane's optimizing levels and variants take turns. */
static const double noise = 0.1;

struct lane {
    cg_yield_t yield;
    guint64 chosen_in[2]; /* when it was last chosen, at -O0 and optimizing */
};

struct config {
    struct lane *lane;
    gboolean optimizes;
};

struct bid {
    double promise;
    guint place;
};

struct cg_scouts {
    GRand *random;
    GHashTable *lanes;    /* by name */
    GArray *configs;      /* by number */
    cg_yield_t levels[2]; /* over all lanes, by whether they optimize */
    guint64 choices;
};

/* Untried work is taken to be as good as one bug in a hundred small jobs. */
double cg_expected_yield(cg_yield_t yield)
{
    return (yield.bugs + 1) / (yield.cost + 100.0 * CG_FIXED_COST);
}

cg_scouts_t *cg_scouts_new(GRand *random)
{
    cg_scouts_t *scouts = g_new0(cg_scouts_t, 1);
    scouts->random = random;
    scouts->lanes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    scouts->configs = g_array_new(FALSE, TRUE, sizeof(struct config));
    return scouts;
}

void cg_scouts_free(cg_scouts_t *scouts)
{
    g_hash_table_unref(scouts->lanes);
    g_array_unref(scouts->configs);
    g_free(scouts);
}

static struct config *config_of(const cg_scouts_t *scouts, guint32 number)
{
    return &g_array_index(scouts->configs, struct config, number);
}

void cg_scouts_declare(cg_scouts_t *scouts, guint32 number, const cg_config_t *config)
{
    g_autofree char *name = g_strdup_printf(
        "%s %s %d", config->build,
        cg_config_has_pipeline(config) ? config->passes : cg_backend_of(config->triple),
        config->isel);
    struct lane *lane = g_hash_table_lookup(scouts->lanes, name);
    if (!lane) {
        lane = g_new0(struct lane, 1);
        g_hash_table_insert(scouts->lanes, g_steal_pointer(&name), lane);
    }
    if (number >= scouts->configs->len)
        g_array_set_size(scouts->configs, number + 1);
    *config_of(scouts, number) = (struct config){lane, !g_str_equal(config->opt, "0")};
}

guint cg_scouts_lanes(const cg_scouts_t *scouts)
{
    return g_hash_table_size(scouts->lanes);
}

gboolean cg_scouts_share_lane(const cg_scouts_t *scouts, guint32 first, guint32 second)
{
    return config_of(scouts, first)->lane == config_of(scouts, second)->lane;
}

static int best_first(gconstpointer a, gconstpointer b)
{
    const struct bid *first = a;
    const struct bid *second = b;
    return (first->promise < second->promise) - (first->promise > second->promise);
}

static GArray *rank(const cg_scouts_t *scouts, const GArray *waiting)
{
    GArray *bids = g_array_sized_new(FALSE, FALSE, sizeof(struct bid), waiting->len);
    for (guint i = 0; i < waiting->len; i++) {
        const struct config *config = config_of(scouts, g_array_index(waiting, guint32, i));
        struct bid bid = {cg_expected_yield(config->lane->yield) *
                              cg_expected_yield(scouts->levels[config->optimizes]) *
                              g_rand_double_range(scouts->random, 1 - noise, 1 + noise),
                          i};
        g_array_append_val(bids, bid);
    }
    g_array_sort(bids, best_first);
    return bids;
}

void cg_scouts_choose(cg_scouts_t *scouts, guint count, double job_cost, GArray *waiting,
                      GArray *chosen)
{
    g_autoptr(GArray) bids = rank(scouts, waiting);
    g_autofree gboolean *is_chosen = g_new0(gboolean, waiting->len);
    scouts->choices++;
    for (guint i = 0; i < bids->len && count; i++) {
        guint place = g_array_index(bids, struct bid, i).place;
        const struct config *config = config_of(scouts, g_array_index(waiting, guint32, place));
        if (config->lane->chosen_in[config->optimizes] == scouts->choices)
            continue;
        config->lane->chosen_in[config->optimizes] = scouts->choices;
        config->lane->yield.cost += job_cost;
        scouts->levels[config->optimizes].cost += job_cost;
        is_chosen[place] = TRUE;
        count--;
    }
    guint kept = 0;
    for (guint i = 0; i < waiting->len; i++) {
        guint32 number = g_array_index(waiting, guint32, i);
        if (is_chosen[i])
            g_array_append_val(chosen, number);
        else
            g_array_index(waiting, guint32, kept++) = number;
    }
    g_array_set_size(waiting, kept);
}

void cg_scouts_reward(cg_scouts_t *scouts, guint32 number)
{
    const struct config *config = config_of(scouts, number);
    config->lane->yield.bugs++;
    scouts->levels[config->optimizes].bugs++;
}
