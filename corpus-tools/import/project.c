#include "corpus-tools/import/project.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "corpus-tools/import/database.h"
#include "corpus-tools/import/readable.h"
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
    GHashTable *readable;      /* by a database or by a folder of single files: its paths */
};

cg_project_t *cg_project_new(const char *const *roots, const char *const *flags)
{
    cg_project_t *project = g_new(cg_project_t, 1);
    *project = (cg_project_t){
        roots,
        flags,
        realpath(".", NULL),
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_project_unit_free),
        g_ptr_array_new_with_free_func((GDestroyNotify)cg_project_unit_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    project->current = project->current ? project->current : g_strdup("/");
    return project;
}

void cg_project_free(cg_project_t *project)
{
    g_free(project->current);
    g_ptr_array_unref(project->listed);
    g_ptr_array_unref(project->loose);
    g_hash_table_unref(project->readable);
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

/* The named folder in which PATH was found, or NULL. */
static const char *root_of(const cg_project_t *project, const char *path)
{
    const char *found = NULL;
    for (const char *const *root = project->roots; *root; root++)
        found = cg_is_below(path, *root) ? *root : found;
    return found;
}

/* What the units of the file at PATH may read. */
static const GPtrArray *readable_from(cg_project_t *project, const char *path, const char *folder)
{
    gboolean is_named_database =
        cg_is_compilation_database(path) && g_strv_contains(project->roots, path);
    const char *key = is_named_database ? path : folder;
    GPtrArray *paths = g_hash_table_lookup(project->readable, key);
    if (paths)
        return paths;
    paths = cg_readable_from(folder, root_of(project, path) != NULL);
    if (is_named_database)
        cg_readable_add_sources(paths, folder, project->current);
    g_hash_table_insert(project->readable, g_strdup(key), paths);
    return paths;
}

gboolean cg_project_add(cg_project_t *project, const char *path, GError **error)
{
    const char *root = root_of(project, path);
    g_autofree char *own = g_path_get_dirname(path);
    g_autofree char *folder = realpath(root ? root : own, NULL);
    if (!folder)
        return cg_fail(error, CG_ERROR_INPUT, "%s", g_strerror(errno));
    const GPtrArray *readable = readable_from(project, path, folder);
    if (!cg_is_compilation_database(path)) {
        cg_project_unit_t *unit = cg_project_unit_new(project->current, path,
                                                      g_strdupv((char **)CG_WORDS("clang", "-O2")));
        unit->readable = readable;
        unit->may_read_file = !root || cg_is_below(unit->file, folder);
        g_ptr_array_add(project->loose, unit);
        return TRUE;
    }
    g_autoptr(GPtrArray) units = cg_database_read(path, error);
    if (!units)
        return FALSE;
    CG_EACH_POINTER (cg_project_unit_t, unit, units) {
        unit->readable = readable;
        unit->is_listed = TRUE;
        g_ptr_array_add(project->listed, unit);
    }
    g_ptr_array_set_free_func(units, NULL);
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
    name += current[1] && cg_is_below(name, current) ? strlen(current) + 1 : 0;
    if (compile->dropped && g_hash_table_add(build->announced, g_strdup(compile->dropped)))
        cg_note("%s and its like are compiled without what clang refuses or cannot find:%s", name,
                compile->dropped);
    const cg_compiled_t *compiled = &compile->compiled;
    g_autoptr(cg_entry_t) entry = compiled->module
                                      ? cg_entry_of_module(name, compiled->module)
                                      : cg_entry_left_out(name, compiled->reason, compiled->detail);
    /* If one source may not be read, all of them probably may not. */
    gboolean is_denied = entry->reason && strstr(entry->detail, "error reading '");
    if (entry->reason && entry->reason != CG_REASON_NOT_IR && !build->obstacle.reason &&
        g_hash_table_add(build->announced, g_strdup(is_denied ? "denied" : entry->detail)))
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
