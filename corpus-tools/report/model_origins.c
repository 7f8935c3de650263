/* model_origins.c - modules and their yield by folder, at a depth that a reader can take in. */
#include <string.h>

#include "corpus-tools/report/model_parts.h"

enum {
    ORIGINS_WANTED = 30, /* folders are merged into their parents until there are no more... */
    ORIGINS_MAX = 1000   /* ...but never into one, so the poorest may have to be left out */
};

typedef struct {
    guint64 modules, bytes, jobs;
    GHashTable *bugs; /* a set of cg_bug_t */
} origin_t;

struct cg_origins {
    GHashTable *by_folder; /* of origin_t */
};

static void free_origin(gpointer data)
{
    g_hash_table_unref(((origin_t *)data)->bugs);
    g_free(data);
}

static GHashTable *new_table(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_origin);
}

/* Takes FOLDER over. */
static origin_t *origin_of(GHashTable *by_folder, char *folder)
{
    origin_t *origin = g_hash_table_lookup(by_folder, folder);
    if (origin) {
        g_free(folder);
        return origin;
    }
    origin = g_new0(origin_t, 1);
    origin->bugs = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(by_folder, folder, origin);
    return origin;
}

cg_origins_t *cg_origins_new(void)
{
    cg_origins_t *origins = g_new(cg_origins_t, 1);
    origins->by_folder = new_table();
    return origins;
}

/* A generated module, such as "stress:7", has a source in place of a folder. */
static char *folder_of(const char *name)
{
    return !strchr(name, '/') && g_str_has_prefix(name, "stress:") ? g_strdup("stress")
                                                                   : g_path_get_dirname(name);
}

void cg_origins_add(cg_origins_t *origins, const cg_module_t *module, const GPtrArray *bugs)
{
    origin_t *origin = origin_of(origins->by_folder, folder_of(module->name));
    origin->modules++;
    origin->bytes += module->size;
    origin->jobs += module->row->cells->len;
    for (guint i = 0; i < bugs->len; i++) {
        if (((const cg_bug_t *)bugs->pdata[i])->verdict == CG_VERDICT_BUG)
            g_hash_table_add(origin->bugs, bugs->pdata[i]);
    }
}

static guint depth_of(const char *folder)
{
    guint depth = 0;
    for (const char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/'))
        depth++;
    return depth;
}

static void merge(origin_t *into, const origin_t *origin)
{
    into->modules += origin->modules;
    into->bytes += origin->bytes;
    into->jobs += origin->jobs;
    cg_add_all(into->bugs, origin->bugs);
}

/* The same modules, with the folders at DEPTH merged into their parents. */
static GHashTable *fold(GHashTable *by_folder, guint depth)
{
    GHashTable *folded = new_table();
    GHashTableIter each;
    gpointer folder = NULL;
    gpointer origin = NULL;
    for (g_hash_table_iter_init(&each, by_folder); g_hash_table_iter_next(&each, &folder, &origin);)
        merge(origin_of(folded,
                        depth_of(folder) < depth ? g_strdup(folder) : g_path_get_dirname(folder)),
              origin);
    return folded;
}

static void fold_to_fit(cg_origins_t *origins)
{
    guint depth = 0;
    g_autoptr(GList) folders = g_hash_table_get_keys(origins->by_folder);
    for (const GList *folder = folders; folder; folder = folder->next)
        depth = MAX(depth, depth_of(folder->data));
    for (; depth && g_hash_table_size(origins->by_folder) > ORIGINS_WANTED; depth--) {
        g_autoptr(GHashTable) folded = fold(origins->by_folder, depth);
        if (g_hash_table_size(folded) == 1)
            return;
        g_hash_table_unref(origins->by_folder);
        origins->by_folder = g_steal_pointer(&folded);
    }
}

/* From each bug to the one origin that shows it, or to NULL if several do. */
static GHashTable *sole_origins(GHashTable *by_folder)
{
    GHashTable *sole = g_hash_table_new(NULL, NULL);
    g_autoptr(GList) origins = g_hash_table_get_values(by_folder);
    for (const GList *origin = origins; origin; origin = origin->next) {
        g_autoptr(GList) bugs = g_hash_table_get_keys(((origin_t *)origin->data)->bugs);
        for (const GList *bug = bugs; bug; bug = bug->next)
            g_hash_table_insert(sole, bug->data,
                                g_hash_table_contains(sole, bug->data) ? NULL : origin->data);
    }
    return sole;
}

static json_t *describe(const char *folder, const origin_t *origin, GHashTable *sole)
{
    json_int_t only_here = 0;
    g_autoptr(GList) bugs = g_hash_table_get_keys(origin->bugs);
    for (const GList *bug = bugs; bug; bug = bug->next)
        only_here += g_hash_table_lookup(sole, bug->data) == origin;
    return json_pack("{so sI sI sI sI sI}", "origin", cg_json_text(folder), "modules",
                     (json_int_t)origin->modules, "bytes", (json_int_t)origin->bytes, "jobs",
                     (json_int_t)origin->jobs, "bugs", (json_int_t)g_hash_table_size(origin->bugs),
                     "bugs_only_here", only_here);
}

json_t *cg_origins_finish(cg_origins_t *origins)
{
    fold_to_fit(origins);
    g_autoptr(GHashTable) by_folder = origins->by_folder;
    g_free(origins);
    g_autoptr(GHashTable) sole = sole_origins(by_folder);
    g_autoptr(GList) folders = g_list_sort(g_hash_table_get_keys(by_folder), (GCompareFunc)strcmp);
    json_t *rows = json_array();
    for (const GList *folder = folders; folder; folder = folder->next)
        json_array_append_new(
            rows, describe(folder->data, g_hash_table_lookup(by_folder, folder->data), sole));
    cg_sort_by(rows, "modules");
    cg_sort_by(rows, "bugs");
    while (json_array_size(rows) > ORIGINS_MAX)
        json_array_remove(rows, json_array_size(rows) - 1);
    return rows;
}
