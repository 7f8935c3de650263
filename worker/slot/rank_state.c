#include "worker/slot/rank_state.h"

#include <errno.h>
#include <unistd.h>

#include "proto/base/error.h"

void cg_configs_load(GHashTable *table, json_t *object)
{
    const char *number;
    json_t *value;
    json_object_foreach (object, number, value) {
        cg_config_t *config = g_new(cg_config_t, 1);
        *config = cg_config_from_json(value);
        g_hash_table_insert(table, GUINT_TO_POINTER(g_ascii_strtoull(number, NULL, 10)), config);
    }
}

static gboolean check_paths(const cg_plan_t *plan, GError **error)
{
    if (chdir(plan->folder) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", plan->folder, g_strerror(errno));
    for (size_t i = 0; i < json_array_size(plan->roots); i++) {
        const char *root = json_string_value(json_array_get(plan->roots, i));
        if (access(root, F_OK) != 0)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", root, g_strerror(errno));
    }
    return TRUE;
}

static gboolean load_toolchains(cg_site_t *site, GError **error)
{
    for (size_t i = 0; i < json_array_size(site->plan.toolchains); i++) {
        cg_toolchain_t toolchain = cg_toolchain_from_json(json_array_get(site->plan.toolchains, i));
        if (!cg_toolchain_check(&toolchain, error))
            return FALSE;
        cg_toolchain_restamp(&toolchain);
        g_array_append_val(site->toolchains, toolchain);
    }
    return TRUE;
}

static cg_target_table_t *load_targets(const json_t *files, GError **error)
{
    g_autofree const char **paths = g_new0(const char *, json_array_size(files) + 1);
    for (size_t i = 0; i < json_array_size(files); i++)
        paths[i] = json_string_value(json_array_get(files, i));
    return cg_target_table_load(paths, error);
}

cg_site_t *cg_site_new(json_t *plan, GError **error)
{
    g_autoptr(cg_site_t) site = g_new0(cg_site_t, 1);
    site->source = json_incref(plan);
    site->plan = cg_plan_from_json(plan);
    site->toolchains = g_array_new(FALSE, FALSE, sizeof(cg_toolchain_t));
    site->configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    site->news = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_mutex_init(&site->lock);
    if (!check_paths(&site->plan, error) || !load_toolchains(site, error))
        return NULL;
    site->targets = load_targets(site->plan.target_tables, error);
    if (!site->targets)
        return NULL;
    cg_configs_load(site->configs, site->plan.configs);
    site->memory =
        cg_memory_share(site->plan.node_memory, site->plan.slots, site->plan.limits.memory_mb);
    return g_steal_pointer(&site);
}

void cg_site_free(cg_site_t *site)
{
    json_decref(site->source);
    g_array_unref(site->toolchains);
    g_hash_table_unref(site->configs);
    g_hash_table_unref(site->news);
    g_clear_pointer(&site->targets, cg_target_table_free);
    g_mutex_clear(&site->lock);
    g_free(site);
}

void cg_site_learn(cg_site_t *site, cg_news_t news)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&site->lock);
    cg_news_t *known = g_hash_table_lookup(site->news, &news.key);
    if (!known) {
        known = g_new(cg_news_t, 1);
        *known = news;
        g_hash_table_insert(site->news, &known->key, known);
    }
    known->weight = MIN(known->weight, news.weight);
    known->flags |= news.flags;
}

cg_news_t cg_site_news(cg_site_t *site, guint64 key)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&site->lock);
    const cg_news_t *known = g_hash_table_lookup(site->news, &key);
    return known ? *known : (cg_news_t){key, G_MAXUINT64, 0};
}
