#include "corpus-tools/import/project.h"

#include <stdlib.h>
#include <string.h>

#include "corpus-tools/import/database.h"
#include "corpus-tools/import/unoptimized.h"
#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/source_kinds.h"

enum {
    /* Results wait in memory for those before them. */
    AHEAD_PER_THREAD = 16,
    PROGRESS_US = 5 * G_USEC_PER_SEC
};

struct cg_project {
    const char *const *roots, *const *flags;
    char *current;
    GPtrArray *listed, *loose; /* of cg_project_unit_t: from databases, and single files */
};

cg_project_t *cg_project_new(const char *const *roots, const char *const *flags)
{
    cg_project_t *project = g_new(cg_project_t, 1);
    *project = (cg_project_t){roots, flags, realpath(".", NULL),
                              g_ptr_array_new_with_free_func((GDestroyNotify)cg_project_unit_free),
                              g_ptr_array_new_with_free_func((GDestroyNotify)cg_project_unit_free)};
    project->current = project->current ? project->current : g_strdup("/");
    return project;
}

void cg_project_free(cg_project_t *project)
{
    g_free(project->current);
    g_ptr_array_unref(project->listed);
    g_ptr_array_unref(project->loose);
    g_free(project);
}

gboolean cg_is_project_file(const char *path)
{
    return cg_source_language(path) || cg_is_compilation_database(path);
}

gboolean cg_project_is_empty(const cg_project_t *project)
{
    return !project->listed->len && !project->loose->len;
}

static gboolean is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && g_str_has_prefix(path, folder) &&
           (path[length] == '/' || folder[length - 1] == '/');
}

/* The named folder in which PATH was found, or else its own. */
static char *folder_of(const cg_project_t *project, const char *path)
{
    g_autofree char *own = g_path_get_dirname(path);
    const char *folder = own;
    for (const char *const *root = project->roots; *root; root++)
        folder = is_below(path, *root) ? *root : folder;
    char *real = realpath(folder, NULL);
    return real ? real : g_strdup(project->current);
}

/* The folder that holds all sources outside the BUILD folder; NULL if that takes in a home. */
static char *source_tree(const GPtrArray *units, const char *build)
{
    g_autofree char *tree = NULL;
    CG_EACH_POINTER (cg_project_unit_t, unit, units) {
        if (is_below(unit->file, build))
            continue;
        tree = tree ? tree : g_path_get_dirname(unit->file);
        while (!is_below(unit->file, tree)) {
            g_autofree char *child = tree;
            tree = g_path_get_dirname(child);
        }
    }
    g_autofree char *in_home = g_build_filename(g_get_home_dir(), "file", NULL);
    return tree && !is_below(in_home, tree) ? g_steal_pointer(&tree) : NULL;
}

/* A database that the user names is trusted to say where its sources and headers are. One that
 * turns up in a folder may be anyone's. */
static gboolean add_database(cg_project_t *project, const char *path, const char *folder,
                             GError **error)
{
    g_autoptr(GPtrArray) units = cg_database_read(path, error);
    if (!units)
        return FALSE;
    gboolean is_named = g_strv_contains(project->roots, path);
    g_autofree char *tree = is_named ? source_tree(units, folder) : NULL;
    CG_EACH_POINTER (cg_project_unit_t, unit, units) {
        unit->may_read_what_it_names = is_named;
        cg_project_unit_allow(unit, folder);
        if (tree)
            cg_project_unit_allow(unit, tree);
        g_ptr_array_add(project->listed, unit);
    }
    g_ptr_array_set_free_func(units, NULL);
    return TRUE;
}

gboolean cg_project_add(cg_project_t *project, const char *path, GError **error)
{
    g_autofree char *folder = folder_of(project, path);
    if (cg_is_compilation_database(path))
        return add_database(project, path, folder, error);
    cg_project_unit_t *unit =
        cg_project_unit_new(project->current, path, g_strdupv((char **)CG_WORDS("clang", "-O2")));
    cg_project_unit_allow(unit, folder);
    cg_project_unit_allow(unit, unit->file);
    g_ptr_array_add(project->loose, unit);
    return TRUE;
}

struct compile {
    cg_project_unit_t *unit;
    cg_compiled_t compiled;
    char *dropped;
    GError *error;
    gboolean is_done;
};

struct build {
    const cg_project_t *project;
    cg_clang_t clang;
    cg_compiled_t obstacle; /* why there is no clang to run */
    GAsyncQueue *done;
    GHashTable
        *announced; /* flags that were dropped, and errors; a header's error hits many units */
    guint failed;
    gint64 shown_at;
};

static void compile_unit(gpointer task, gpointer data)
{
    struct compile *compile = task;
    const struct build *build = data;
    if (build->obstacle.reason)
        compile->compiled = (cg_compiled_t){.reason = build->obstacle.reason,
                                            .detail = g_strdup(build->obstacle.detail)};
    else
        cg_compile_unoptimized(&build->clang, compile->unit, build->project->flags,
                               &compile->compiled, &compile->dropped, &compile->error);
    g_async_queue_push(build->done, compile);
}

static void clear_compile(gpointer data)
{
    struct compile *compile = data;
    cg_compiled_clear(&compile->compiled);
    g_clear_pointer(&compile->dropped, g_free);
    g_clear_error(&compile->error);
}

static GArray *list_compiles(const cg_project_t *project)
{
    GArray *compiles = g_array_new(FALSE, TRUE, sizeof(struct compile));
    g_array_set_clear_func(compiles, clear_compile);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH_POINTER (cg_project_unit_t, unit, project->listed) {
        g_hash_table_add(listed, unit->file);
        g_array_append_vals(compiles, &(struct compile){.unit = unit}, 1);
    }
    CG_EACH_POINTER (cg_project_unit_t, unit, project->loose) {
        if (!g_hash_table_contains(listed, unit->file))
            g_array_append_vals(compiles, &(struct compile){.unit = unit}, 1);
    }
    return compiles;
}

static gboolean hand_over(struct build *build, struct compile *compile, cg_sink_t sink,
                          GError **error)
{
    while (!compile->is_done)
        ((struct compile *)g_async_queue_pop(build->done))->is_done = TRUE;
    if (compile->error) {
        g_propagate_error(error, g_steal_pointer(&compile->error));
        return FALSE;
    }
    const char *name = compile->unit->file;
    const char *current = build->project->current;
    name += current[1] && is_below(name, current) ? strlen(current) + 1 : 0;
    if (compile->dropped && g_hash_table_add(build->announced, g_strdup(compile->dropped)))
        cg_note("%s and its like are compiled without what clang refuses:%s", name,
                compile->dropped);
    const cg_compiled_t *compiled = &compile->compiled;
    g_autoptr(cg_entry_t) entry = compiled->module
                                      ? cg_entry_of_module(name, compiled->module)
                                      : cg_entry_left_out(name, compiled->reason, compiled->detail);
    if (entry->reason && entry->reason != CG_REASON_NOT_IR && !build->obstacle.reason &&
        g_hash_table_add(build->announced, g_strdup(entry->detail)))
        cg_note("%s is left out: %s", name, entry->detail);
    build->failed += !compiled->module;
    gboolean is_taken = sink.take(entry, compiled->module, sink.data, error);
    clear_compile(compile);
    return is_taken;
}

static void show_progress(struct build *build, guint done, guint count)
{
    if (done < count && g_get_monotonic_time() - build->shown_at < PROGRESS_US)
        return;
    build->shown_at = g_get_monotonic_time();
    cg_note("%u of %u source file%s done, %u left out", done, count, cg_plural(count),
            build->failed);
}

gboolean cg_project_compile(cg_project_t *project, const cg_toolchain_t *toolchain,
                            cg_limits_t limits, guint threads, cg_sink_t sink, GError **error)
{
    g_autoptr(GArray) compiles = list_compiles(project);
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    g_autoptr(GHashTable) announced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct build build = {project, .done = done, .announced = announced,
                          .shown_at = g_get_monotonic_time()};
    build.clang = cg_clang_find(toolchain, 0, limits, &build.obstacle);
    GThreadPool *pool = g_thread_pool_new(compile_unit, &build, (gint)threads, TRUE, NULL);
    gboolean going = TRUE;
    for (guint i = 0, started = 0; going && i < compiles->len; i++) {
        while (started < MIN(compiles->len, i + threads * AHEAD_PER_THREAD))
            g_thread_pool_push(pool, &g_array_index(compiles, struct compile, started++), NULL);
        going = hand_over(&build, &g_array_index(compiles, struct compile, i), sink, error);
        show_progress(&build, i + 1, compiles->len);
    }
    g_thread_pool_free(pool, TRUE, TRUE);
    cg_compiled_clear(&build.obstacle);
    return going;
}
