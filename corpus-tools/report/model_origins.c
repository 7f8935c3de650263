/* model_origins.c - modules and their bugs by folder, with deep folders merged into parents. */
#include <string.h>

#include "corpus-tools/report/builder.h"

enum {
    ORIGINS_WANTED = 30, /* folders are merged until only this many are left, but never into one */
    ORIGINS_MAX = 1000   /* beyond this many, those with the fewest bugs are left out */
};

/* The builder's ORIGINS maps a folder's name to one of these. */
typedef struct {
    guint64 modules, bytes, jobs;
    GHashTable *bugs; /* a set of cg_bug_t */
} origin_t;

static void free_origin(gpointer data)
{
    g_hash_table_unref(((origin_t *)data)->bugs);
    g_free(data);
}

GHashTable *cg_origins_new(void)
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

/* A generated module, such as "stress:7", counts as in the folder "stress". */
static char *folder_of(const char *name)
{
    return !strchr(name, '/') && g_str_has_prefix(name, "stress:") ? g_strdup("stress")
                                                                   : g_path_get_dirname(name);
}

void cg_count_origin(cg_builder_t *builder, const cg_module_t *module, const GPtrArray *bugs)
{
    origin_t *origin = origin_of(builder->origins, folder_of(module->name));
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
    GHashTable *folded = cg_origins_new();
    GHashTableIter each;
    gpointer folder = NULL;
    gpointer origin = NULL;
    for (g_hash_table_iter_init(&each, by_folder); g_hash_table_iter_next(&each, &folder, &origin);)
        merge(origin_of(folded,
                        depth_of(folder) < depth ? g_strdup(folder) : g_path_get_dirname(folder)),
              origin);
    return folded;
}

static void fold_to_fit(cg_builder_t *builder)
{
    guint depth = 0;
    g_autoptr(GList) folders = g_hash_table_get_keys(builder->origins);
    for (const GList *folder = folders; folder; folder = folder->next)
        depth = MAX(depth, depth_of(folder->data));
    for (; depth && g_hash_table_size(builder->origins) > ORIGINS_WANTED; depth--) {
        g_autoptr(GHashTable) folded = fold(builder->origins, depth);
        if (g_hash_table_size(folded) == 1)
            return;
        g_hash_table_unref(builder->origins);
        builder->origins = g_steal_pointer(&folded);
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

void cg_build_origins(cg_builder_t *builder)
{
    fold_to_fit(builder);
    g_autoptr(GHashTable) by_folder = g_steal_pointer(&builder->origins);
    g_autoptr(GHashTable) sole = sole_origins(by_folder);
    g_autoptr(GList) folders = g_list_sort(g_hash_table_get_keys(by_folder), (GCompareFunc)strcmp);
    GArray *rows = builder->report->corpus.origins;
    for (const GList *folder = folders; folder; folder = folder->next) {
        const origin_t *origin = g_hash_table_lookup(by_folder, folder->data);
        guint64 only_here = 0;
        g_autoptr(GList) bugs = g_hash_table_get_keys(origin->bugs);
        for (const GList *bug = bugs; bug; bug = bug->next)
            only_here += g_hash_table_lookup(sole, bug->data) == origin;
        CG_ADD_ROW(rows, cg_report_origin_t, g_intern_string(folder->data), origin->modules,
                   origin->bytes, origin->jobs, g_hash_table_size(origin->bugs), only_here);
    }
    CG_SORT_ROWS(rows, cg_report_origin_t, modules);
    CG_SORT_ROWS(rows, cg_report_origin_t, bugs);
    g_array_set_size(rows, MIN(rows->len, ORIGINS_MAX));
}
