/* model_origins.c - modules and their bugs by folder, with deep folders merged into parents. */
#include <string.h>

#include "coordinator/lib/report/builder.h"

enum {
    ORIGINS_WANTED = 30, /* folders are merged until only this many are left, but never into one */
    ORIGINS_MAX = 1000   /* beyond this many, those with the fewest bugs are left out */
};

/* The builder's ORIGINS maps a folder's interned name to one of these. */
typedef struct {
    cg_report_origin_t row;
    GHashTable *bugs; /* a set of cg_bug_t */
} origin_t;

static void free_origin(gpointer data)
{
    g_hash_table_unref(((origin_t *)data)->bugs);
    g_free(data);
}

GHashTable *cg_origins_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_origin);
}

/* Adds the counts of MORE to the origin that it names. */
static origin_t *add_to(GHashTable *origins, cg_report_origin_t more)
{
    origin_t *origin = g_hash_table_lookup(origins, more.origin);
    if (!origin) {
        origin = g_new(origin_t, 1);
        *origin = (origin_t){{.origin = more.origin}, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(origins, (gpointer)more.origin, origin);
    }
    origin->row.modules += more.modules;
    origin->row.bytes += more.bytes;
    origin->row.jobs += more.jobs;
    return origin;
}

void cg_count_origin(cg_builder_t *builder, const cg_module_t *module, const GPtrArray *bugs)
{
    /* A generated module, such as "stress:7", counts as in the folder "stress". */
    gboolean is_generated = !strchr(module->name, '/') && g_str_has_prefix(module->name, "stress:");
    char *folder = cg_is_grown_name(module->name) ? g_strdup(CG_GROWN_ORIGIN)
                   : is_generated                 ? g_strdup("stress")
                                                  : g_path_get_dirname(module->name);
    origin_t *origin =
        add_to(builder->origins, (cg_report_origin_t){cg_phrase_take(folder), 1, module->size,
                                                      .jobs = module->row->cells->len});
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

/* The same modules, with the folders at DEPTH merged into their parents. */
static GHashTable *fold(GHashTable *origins, guint depth)
{
    GHashTable *folded = cg_origins_new();
    g_autoptr(GList) all = g_hash_table_get_values(origins);
    for (const GList *each = all; each; each = each->next) {
        const origin_t *origin = each->data;
        cg_report_origin_t row = origin->row;
        if (depth_of(row.origin) >= depth)
            row.origin = cg_phrase_take(g_path_get_dirname(row.origin));
        cg_add_all(add_to(folded, row)->bugs, origin->bugs);
    }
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

void cg_build_origins(cg_builder_t *builder)
{
    fold_to_fit(builder);
    g_autoptr(GHashTable) origins = g_steal_pointer(&builder->origins);
    g_autoptr(GList) folders = g_list_sort(g_hash_table_get_keys(origins), (GCompareFunc)strcmp);
    GArray *rows = builder->report->corpus.origins;
    /* By a bug's rank: 0, or 1 + the row of the only origin that shows it, or G_MAXUINT. */
    g_autofree guint *only_in = g_new0(guint, builder->catalog->bugs->len);
    for (const GList *folder = folders; folder; folder = folder->next) {
        origin_t *origin = g_hash_table_lookup(origins, folder->data);
        origin->row.bugs = g_hash_table_size(origin->bugs);
        g_array_append_val(rows, origin->row);
        g_autoptr(GList) bugs = g_hash_table_get_keys(origin->bugs);
        for (const GList *bug = bugs; bug; bug = bug->next) {
            guint *row = &only_in[((cg_bug_t *)bug->data)->rank];
            *row = *row ? G_MAXUINT : rows->len;
        }
    }
    for (guint rank = 0; rank < builder->catalog->bugs->len; rank++) {
        if (only_in[rank] && only_in[rank] != G_MAXUINT)
            g_array_index(rows, cg_report_origin_t, only_in[rank] - 1).bugs_only_here++;
    }
    CG_SORT_ROWS(rows, cg_report_origin_t, modules);
    CG_SORT_ROWS(rows, cg_report_origin_t, bugs);
    g_array_set_size(rows, MIN(rows->len, ORIGINS_MAX));
}
