#include "coordinator/schedule/scheduler.h"

#include "proto/model/backend.h"

enum {
    FIXED_COST = 2000, /* a job costs as much as its module's bytes plus this many */
    FOLDERS = 64,
    MODULES_MAX = 50000,
    MODULES_HARD_MAX = 150000,
    JOBS_MAX = 4000000,
    JOBS_PER_SLOT = 2000,
    SLOTS_PER_SHARD_US = 512,
    SCOUTED_MODULES = 20000,
};

static const double shard_us = 200e3, shard_min_us = 8e3, shard_max_us = 1.5e6;
/* Skipped jobs take no time. Without this floor, one shard would then take all the work. */
static const double us_per_cost_min = 0.05;
/* Scouting a module may cost this share of the average module, so small ones get more scouts. */
static const double scouting_share = 0.08;

/* Settles ties, so that a group's optimizing levels and variants take turns. */
static const double noise = 0.1;

/* The bugs that some kind of work has found, and what it has cost. */
struct tally {
    double bugs, cost;
};

/* The configurations of a backend with one selector, or of one opt pipeline. Its optimizing levels
 * mostly fail alike, but -O0 keeps operations that they fold away. So a module gets at most two
 * scouts from a group: one at -O0, and one that optimizes. */
struct group {
    struct tally tally;
    guint64 chosen_in[2]; /* when it was last chosen, at -O0 and optimizing */
};

struct config {
    const char *build;
    struct group *group;
    gboolean optimizes;
};

struct folder {
    struct tally tally;
    GSequence *unscouted; /* smallest first */
};

struct cg_pending {
    cg_entry_t *entry;    /* its configurations are those that wait */
    guint64 size, serial; /* the sort key, copied so that sorting reads no entry */
    struct folder *folder;
    guint unsettled;      /* jobs, waiting or in shards */
    guint in_shards;      /* how many shards hold some of its jobs */
    GSequenceIter *place; /* among the scouted, if it is there */
    GList *link;
};

struct cg_scheduler {
    GRand *random;
    GArray *configs;        /* of struct config, by number */
    GHashTable *groups;     /* by name */
    struct tally levels[2]; /* over all groups, by whether they optimize */
    struct folder folders[FOLDERS];
    guint unscouted;
    GSequence *scouted; /* smallest first */
    GQueue modules, first;
    guint64 jobs, picks, added, scoutings;
    double added_cost, unsettled_cost, waiting_cost;
    double charged_us, charged_cost, uncharged_cost;
};

cg_scheduler_t *cg_scheduler_new(guint32 seed)
{
    cg_scheduler_t *scheduler = g_new0(cg_scheduler_t, 1);
    scheduler->random = g_rand_new_with_seed(seed);
    scheduler->configs = g_array_new(FALSE, TRUE, sizeof(struct config));
    scheduler->groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (size_t i = 0; i < FOLDERS; i++)
        scheduler->folders[i].unscouted = g_sequence_new(NULL);
    scheduler->scouted = g_sequence_new(NULL);
    /* A guess of a microsecond a byte, which the first answers outweigh. */
    scheduler->charged_us = scheduler->charged_cost = 20e3;
    return scheduler;
}

static void free_pending(gpointer data)
{
    cg_pending_t *module = data;
    cg_entry_free(module->entry);
    g_free(module);
}

void cg_scheduler_free(cg_scheduler_t *scheduler)
{
    g_list_free_full(scheduler->modules.head, free_pending);
    g_queue_clear(&scheduler->first);
    g_rand_free(scheduler->random);
    g_array_unref(scheduler->configs);
    g_hash_table_unref(scheduler->groups);
    for (size_t i = 0; i < FOLDERS; i++)
        g_sequence_free(scheduler->folders[i].unscouted);
    g_sequence_free(scheduler->scouted);
    g_free(scheduler);
}

static struct config *config_of(const cg_scheduler_t *scheduler, guint32 number)
{
    return &g_array_index(scheduler->configs, struct config, number);
}

void cg_scheduler_declare(cg_scheduler_t *scheduler, guint32 number, const cg_config_t *config)
{
    g_autofree char *name = g_strdup_printf(
        "%s %s %d", config->build,
        cg_config_has_pipeline(config) ? config->passes : cg_backend_of(config->triple),
        config->isel);
    struct group *group = g_hash_table_lookup(scheduler->groups, name);
    if (!group) {
        group = g_new0(struct group, 1);
        g_hash_table_insert(scheduler->groups, g_steal_pointer(&name), group);
    }
    if (number >= scheduler->configs->len)
        g_array_set_size(scheduler->configs, number + 1);
    *config_of(scheduler, number) =
        (struct config){config->build, group, !g_str_equal(config->opt, "0")};
}

/* The new bugs that a unit of cost can be expected to bring. Untried work is taken to be as good as
 * one bug in a hundred small jobs. */
static double expected_yield(struct tally tally)
{
    return (tally.bugs + 1) / (tally.cost + 100.0 * FIXED_COST);
}

static double job_cost(const cg_pending_t *module)
{
    return (double)module->size + FIXED_COST;
}

static double us_per_cost(const cg_scheduler_t *scheduler)
{
    return MAX(scheduler->charged_us / scheduler->charged_cost, us_per_cost_min);
}

static int by_size(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    const cg_pending_t *first = a;
    const cg_pending_t *second = b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return (first->serial > second->serial) - (first->serial < second->serial);
}

static void queue_scouted(cg_scheduler_t *scheduler, cg_pending_t *module)
{
    if (module->entry->configs->len && !module->place)
        module->place = g_sequence_insert_sorted(scheduler->scouted, module, by_size, NULL);
}

static void unqueue_if_drained(cg_pending_t *module)
{
    if (!module->entry->configs->len && module->place) {
        g_sequence_remove(module->place);
        module->place = NULL;
    }
}

/* Scouting costs a second parse and a second commit. With one group there is no choice to make, and
 * late in a large corpus it finds no bug sooner. It is then worth it only for a module that will be
 * split among shards, each of which would have to find out that it is invalid. */
static gboolean is_worth_scouting(const cg_scheduler_t *scheduler, double cost)
{
    return g_hash_table_size(scheduler->groups) > 1 &&
           (scheduler->added <= SCOUTED_MODULES || cost > shard_max_us / us_per_cost(scheduler));
}

static cg_pending_t *add_pending(cg_scheduler_t *scheduler, cg_entry_t *entry)
{
    g_autofree char *folder = g_path_get_dirname(entry->name);
    cg_pending_t *module = g_new0(cg_pending_t, 1);
    module->entry = entry;
    module->size = entry->size;
    module->serial = scheduler->added++;
    module->folder = &scheduler->folders[g_str_hash(folder) % FOLDERS];
    module->unsettled = entry->configs->len;
    g_queue_push_tail(&scheduler->modules, module);
    module->link = scheduler->modules.tail;
    double cost = job_cost(module) * module->unsettled;
    scheduler->jobs += module->unsettled;
    scheduler->added_cost += cost;
    scheduler->unsettled_cost += cost;
    scheduler->waiting_cost += cost;
    return module;
}

void cg_scheduler_add_first(cg_scheduler_t *scheduler, cg_entry_t *entry)
{
    g_queue_push_tail(&scheduler->first, add_pending(scheduler, entry));
}

void cg_scheduler_add(cg_scheduler_t *scheduler, cg_entry_t *entry)
{
    cg_pending_t *module = add_pending(scheduler, entry);
    if (!is_worth_scouting(scheduler, job_cost(module) * module->unsettled)) {
        queue_scouted(scheduler, module);
    } else {
        g_sequence_insert_sorted(module->folder->unscouted, module, by_size, NULL);
        scheduler->unscouted++;
    }
}

gboolean cg_scheduler_is_full(const cg_scheduler_t *scheduler, guint slots, guint64 coming)
{
    guint64 modules = scheduler->modules.length + coming;
    guint64 jobs = scheduler->jobs + coming * scheduler->jobs / MAX(scheduler->modules.length, 1);
    gboolean is_large = modules >= MODULES_MAX || jobs >= JOBS_MAX;
    return is_large && (jobs >= (guint64)slots * JOBS_PER_SLOT || modules >= MODULES_HARD_MAX);
}

gboolean cg_scheduler_is_empty(const cg_scheduler_t *scheduler)
{
    return scheduler->modules.length == 0;
}

gboolean cg_scheduler_has_shard(const cg_scheduler_t *scheduler)
{
    return scheduler->first.length || scheduler->unscouted ||
           !g_sequence_is_empty(scheduler->scouted);
}

static cg_pending_t *pop_unscouted(cg_scheduler_t *scheduler)
{
    GSequenceIter *best = NULL;
    double best_promise = 0;
    for (struct folder *folder = scheduler->folders; folder < scheduler->folders + FOLDERS;
         folder++) {
        GSequenceIter *first = g_sequence_get_begin_iter(folder->unscouted);
        double per_job = g_sequence_iter_is_end(first)
                             ? 0
                             : expected_yield(folder->tally) / job_cost(g_sequence_get(first));
        if (per_job > best_promise) {
            best = first;
            best_promise = per_job;
        }
    }
    cg_pending_t *module = g_sequence_get(best);
    g_sequence_remove(best);
    scheduler->unscouted--;
    return module;
}

static cg_shard_item_t new_part(cg_pending_t *module)
{
    return (cg_shard_item_t){
        module, module->entry,
        g_array_sized_new(FALSE, FALSE, sizeof(guint32), module->entry->configs->len)};
}

struct bid {
    double promise;
    guint place;
};

static int best_first(gconstpointer a, gconstpointer b)
{
    const struct bid *first = a;
    const struct bid *second = b;
    return (first->promise < second->promise) - (first->promise > second->promise);
}

static GArray *rank(const cg_scheduler_t *scheduler, const GArray *waiting)
{
    GArray *bids = g_array_sized_new(FALSE, FALSE, sizeof(struct bid), waiting->len);
    for (guint i = 0; i < waiting->len; i++) {
        const struct config *config = config_of(scheduler, g_array_index(waiting, guint32, i));
        struct bid bid = {expected_yield(config->group->tally) *
                              expected_yield(scheduler->levels[config->optimizes]) *
                              g_rand_double_range(scheduler->random, 1 - noise, 1 + noise),
                          i};
        g_array_append_val(bids, bid);
    }
    g_array_sort(bids, best_first);
    return bids;
}

/* Moves up to COUNT of the configurations in WAITING to CHOSEN, in their order. */
static void choose_scouts(cg_scheduler_t *scheduler, guint count, double cost, GArray *waiting,
                          GArray *chosen)
{
    g_autoptr(GArray) bids = rank(scheduler, waiting);
    g_autofree gboolean *is_chosen = g_new0(gboolean, waiting->len);
    scheduler->scoutings++;
    for (guint i = 0; i < bids->len && count; i++) {
        guint place = g_array_index(bids, struct bid, i).place;
        const struct config *config = config_of(scheduler, g_array_index(waiting, guint32, place));
        if (config->group->chosen_in[config->optimizes] == scheduler->scoutings)
            continue;
        config->group->chosen_in[config->optimizes] = scheduler->scoutings;
        config->group->tally.cost += cost;
        scheduler->levels[config->optimizes].cost += cost;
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

/* The module's other jobs wait for the scouts' first answer, which may show that it is invalid. */
static cg_shard_item_t scout(cg_scheduler_t *scheduler, double room)
{
    cg_shard_item_t assigned = new_part(pop_unscouted(scheduler));
    double cost = job_cost(assigned.module);
    double budget = MIN(scouting_share * scheduler->added_cost / (double)scheduler->added, room);
    guint count = (guint)(budget / cost + g_rand_double(scheduler->random));
    choose_scouts(scheduler, MAX(count, 1), cost, assigned.entry->configs, assigned.configs);
    assigned.module->folder->tally.cost += cost * assigned.configs->len;
    return assigned;
}

static cg_pending_t *pick_scouted(cg_scheduler_t *scheduler)
{
    int count = g_sequence_get_length(scheduler->scouted);
    int at = scheduler->picks++ % 2 ? g_rand_int_range(scheduler->random, 0, count) : count - 1;
    return g_sequence_get(g_sequence_get_iter_at_pos(scheduler->scouted, at));
}

/* A group's jobs share a parse, so they stay together as far as GROUP_ROOM allows. */
static cg_shard_item_t take_rest(cg_scheduler_t *scheduler, double room, double group_room)
{
    cg_shard_item_t assigned = new_part(pick_scouted(scheduler));
    GArray *waiting = assigned.entry->configs;
    const guint32 *numbers = (const guint32 *)waiting->data;
    double cost = job_cost(assigned.module);
    guint count = (guint)CLAMP(room / cost, 1, waiting->len);
    while (count < waiting->len && (count + 1) * cost <= group_room &&
           config_of(scheduler, numbers[count])->group ==
               config_of(scheduler, numbers[count - 1])->group)
        count++;
    g_array_append_vals(assigned.configs, numbers, count);
    g_array_remove_range(waiting, 0, count);
    unqueue_if_drained(assigned.module);
    return assigned;
}

static cg_shard_item_t take_first(cg_scheduler_t *scheduler)
{
    cg_shard_item_t assigned = new_part(g_queue_pop_head(&scheduler->first));
    GArray *waiting = assigned.entry->configs;
    g_array_append_vals(assigned.configs, waiting->data, waiting->len);
    g_array_set_size(waiting, 0);
    return assigned;
}

GArray *cg_scheduler_take(cg_scheduler_t *scheduler, guint slots)
{
    if (!cg_scheduler_has_shard(scheduler))
        return NULL;
    /* Shards grow with the grid, to spare the coordinator, and shrink toward the end. */
    double full_us = CLAMP(shard_us * slots / SLOTS_PER_SHARD_US, shard_us, shard_max_us);
    double fair_cost = scheduler->waiting_cost / (4.0 * slots);
    double room =
        CLAMP(fair_cost, shard_min_us / us_per_cost(scheduler), full_us / us_per_cost(scheduler));
    /* What the first scouts find steers the next. */
    if (scheduler->unscouted)
        room = MIN(room, scheduler->charged_cost / 4);
    GArray *shard = g_array_new(FALSE, FALSE, sizeof(cg_shard_item_t));
    for (double left = room; left > 0 && cg_scheduler_has_shard(scheduler);) {
        cg_shard_item_t assigned = scheduler->first.length ? take_first(scheduler)
                                   : scheduler->unscouted
                                       ? scout(scheduler, full_us / us_per_cost(scheduler))
                                       : take_rest(scheduler, room, fair_cost);
        double cost = job_cost(assigned.module) * assigned.configs->len;
        assigned.module->in_shards++;
        scheduler->waiting_cost -= cost;
        left -= cost;
        g_array_append_val(shard, assigned);
    }
    return shard;
}

static void reject_waiting(cg_scheduler_t *scheduler, cg_pending_t *module, cg_row_t *row)
{
    cg_cell_t cell = g_array_index(row->cells, cg_cell_t, row->cells->len - 1);
    const char *build = config_of(scheduler, cell.config)->build;
    GArray *waiting = module->entry->configs;
    guint kept = 0;
    for (guint i = 0; i < waiting->len; i++) {
        cell.config = g_array_index(waiting, guint32, i);
        if (config_of(scheduler, cell.config)->build == build && cell.outcome == CG_INVALID)
            g_array_append_val(row->cells, cell);
        else
            g_array_index(waiting, guint32, kept++) = cell.config;
    }
    scheduler->waiting_cost -= job_cost(module) * (waiting->len - kept);
    g_array_set_size(waiting, kept);
    unqueue_if_drained(module);
}

gboolean cg_scheduler_settle(cg_scheduler_t *scheduler, cg_shard_item_t *assigned, cg_row_t *row,
                             gboolean is_rejected)
{
    GArray *owed = g_array_sized_new(FALSE, FALSE, sizeof(cg_cell_t), assigned->configs->len);
    guint kept = 0;
    g_array_set_size(owed, assigned->configs->len);
    for (guint i = 0; i < assigned->configs->len; i++) {
        guint32 number = g_array_index(assigned->configs, guint32, i);
        const cg_cell_t *cell = cg_row_find(row, number);
        if (cell)
            g_array_index(owed, cg_cell_t, i - kept) = *cell;
        else
            g_array_index(assigned->configs, guint32, kept++) = number;
    }
    g_array_set_size(owed, assigned->configs->len - kept);
    g_array_set_size(assigned->configs, kept);
    g_array_unref(row->cells);
    row->cells = owed;

    cg_pending_t *module = assigned->module;
    scheduler->uncharged_cost += job_cost(module) * owed->len;
    if (is_rejected && owed->len)
        reject_waiting(scheduler, module, row);
    queue_scouted(scheduler, module);
    module->unsettled -= owed->len;
    scheduler->jobs -= owed->len;
    scheduler->unsettled_cost -= job_cost(module) * owed->len;
    return owed->len && !module->unsettled;
}

void cg_scheduler_release(cg_scheduler_t *scheduler, GArray *shard)
{
    for (guint i = 0; i < shard->len; i++) {
        cg_shard_item_t *assigned = &g_array_index(shard, cg_shard_item_t, i);
        cg_pending_t *module = assigned->module;
        g_array_append_vals(module->entry->configs, assigned->configs->data,
                            assigned->configs->len);
        scheduler->waiting_cost += job_cost(module) * assigned->configs->len;
        g_array_unref(assigned->configs);
        queue_scouted(scheduler, module);
        if (!--module->in_shards && !module->unsettled) {
            g_queue_delete_link(&scheduler->modules, module->link);
            free_pending(module);
        }
    }
    g_array_unref(shard);
}

void cg_scheduler_charge(cg_scheduler_t *scheduler, guint64 cpu_us)
{
    scheduler->charged_us += (double)cpu_us;
    scheduler->charged_cost += scheduler->uncharged_cost;
    scheduler->uncharged_cost = 0;
}

void cg_scheduler_reward(cg_scheduler_t *scheduler, const cg_shard_item_t *assigned, guint32 config)
{
    const struct config *found_by = config_of(scheduler, config);
    found_by->group->tally.bugs++;
    scheduler->levels[found_by->optimizes].bugs++;
    assigned->module->folder->tally.bugs++;
}

double cg_scheduler_share_left(const cg_scheduler_t *scheduler)
{
    return scheduler->added_cost > 0 ? scheduler->unsettled_cost / scheduler->added_cost : 0;
}
