#include "coordinator/sweep/coverage.h"

#include "coordinator/lib/report/page.h"
#include "proto/base/error.h"
#include "proto/format/compression.h"

static const double saving_seconds = 5;

struct build {
    const cg_toolchain_t *toolchain;
    const cg_block_map_t *map; /* NULL if the tools do all its jobs */
    guint8 *states;            /* a cg_reach_state_t for each block */
    gboolean is_unsaved;
};

struct cg_coverage_merger {
    cg_sweep_run_t *run;
    GArray *builds; /* of struct build, as in the plan */
    double saved_at;
};

void cg_coverage_merger_free(cg_coverage_merger_t *merger)
{
    CG_EACH (struct build, build, merger->builds)
        g_free(build->states);
    g_array_unref(merger->builds);
    g_free(merger);
}

cg_coverage_merger_t *cg_coverage_merger_new(cg_sweep_run_t *run, const GArray *toolchains,
                                             GError **error)
{
    cg_coverage_merger_t *merger = g_new(cg_coverage_merger_t, 1);
    *merger = (cg_coverage_merger_t){run, CG_ROWS(struct build), 0};
    gboolean records = FALSE;
    CG_EACH (const cg_toolchain_t, toolchain, toolchains) {
        const cg_block_map_t *map =
            *toolchain->library && !*error ? cg_block_map(toolchain, error) : NULL;
        CG_ADD_ROW(merger->builds, struct build, toolchain, map,
                   .states = map ? g_malloc0(map->blocks->len) : NULL);
        records |= map != NULL;
    }
    CG_EACH (const struct build, build, merger->builds) {
        if (records && !*build->toolchain->library)
            cg_note("no coverage is recorded for LLVM %s, since its jobs go through llc and opt",
                    cg_toolchain_label(build->toolchain));
    }
    if (!records && !*error)
        cg_fail(error, CG_ERROR_USAGE,
                "--coverage needs the fast path, but every job would go through llc and opt");
    if (*error)
        g_clear_pointer(&merger, cg_coverage_merger_free);
    return merger;
}

static gboolean save_blocks(cg_coverage_merger_t *merger, GError **error)
{
    const cg_sweep_run_t *run = merger->run;
    merger->saved_at = cg_run_seconds(run);
    CG_EACH (struct build, build, merger->builds) {
        if (!build->is_unsaved)
            continue;
        g_autoptr(GBytes) frame =
            cg_compress(build->states, build->map->blocks->len, CG_COMPRESS_FAST);
        g_autofree char *states =
            g_base64_encode(g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
        const char *id = build->toolchain->build;
        if (!cg_store_put(run->store, CG_TABLE_BLOCKS,
                          cg_phrase("%u:%u:%s", run->id.sweep, run->id.run, id),
                          &(cg_reached_blocks_t){run->id.sweep, id, states}, error))
            return FALSE;
        build->is_unsaved = FALSE;
    }
    return TRUE;
}

gboolean cg_coverage_merge(cg_coverage_merger_t *merger, cg_reach_state_t by, GError **error)
{
    GArray *reached = cg_grid_reached(merger->run->grid);
    CG_EACH (const guint64, block, reached) {
        guint64 place = *block >> 32;
        struct build *build = place < merger->builds->len
                                  ? &g_array_index(merger->builds, struct build, place)
                                  : NULL;
        guint32 number = 0;
        if (build && build->map && cg_block_number(build->map, (guint32)*block, &number) &&
            build->states[number] < by) {
            build->states[number] = by;
            build->is_unsaved = TRUE;
        }
    }
    g_array_set_size(reached, 0);
    return cg_run_seconds(merger->run) - merger->saved_at < saving_seconds ||
           save_blocks(merger, error);
}

/* A cgsweep that counts other units has numbered them differently, and its runs are left out. */
static void add_stored(struct build *build, const cg_reached_blocks_t *stored)
{
    gsize size = 0;
    guchar *bytes = g_base64_decode(stored->states, &size);
    g_autoptr(GBytes) frame = g_bytes_new_take(bytes, size);
    g_autoptr(GBytes) content = cg_decompress(frame, build->map->blocks->len, NULL);
    const guint8 *states = content ? g_bytes_get_data(content, &size) : NULL;
    for (gsize i = 0; states && size == build->map->blocks->len && i < size; i++)
        build->states[i] = MAX(build->states[i], MIN(states[i], CG_REACHED_BY_CORPUS));
}

/* Another part may have stored a later census meanwhile. */
static gboolean save_census(const cg_sweep_run_t *run, const struct build *build, GHashTable *known,
                            GString *summary, GError **error)
{
    g_autoptr(cg_coverage_t) census =
        cg_coverage_census(build->toolchain, build->map, build->states);
    census->sweep = run->id.sweep;
    const char *key = cg_phrase("%u:%s", census->sweep, census->build);
    const cg_coverage_t *other = g_hash_table_lookup(known, key);
    if (summary)
        g_string_append_printf(summary, "%s\n", cg_phrase_coverage(census));
    return (other && other->reached > census->reached) ||
           cg_store_put(run->store, CG_TABLE_COVERAGE, key, census, error);
}

gboolean cg_coverage_save(cg_coverage_merger_t *merger, GString *summary, GError **error)
{
    const cg_sweep_run_t *run = merger->run;
    g_autoptr(GPtrArray) runs =
        save_blocks(merger, error) ? cg_store_records(run->store, CG_TABLE_BLOCKS, error) : NULL;
    g_autoptr(GHashTable) known =
        runs ? cg_store_table(run->store, CG_TABLE_COVERAGE, error) : NULL;
    if (!known)
        return FALSE;
    CG_EACH (struct build, build, merger->builds) {
        CG_EACH_POINTER (const cg_reached_blocks_t, stored, runs) {
            if (build->map && stored->sweep == run->id.sweep &&
                stored->build == build->toolchain->build)
                add_stored(build, stored);
        }
        if (build->map && !save_census(run, build, known, summary, error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_coverage_forget_blocks(const cg_sweep_run_t *run, GError **error)
{
    g_autoptr(GHashTable) table = cg_store_table(run->store, CG_TABLE_BLOCKS, error);
    g_autoptr(GList) keys = table ? cg_table_keys(table) : NULL;
    for (const GList *key = keys; key; key = key->next) {
        const cg_reached_blocks_t *stored = g_hash_table_lookup(table, key->data);
        if (stored->sweep == run->id.sweep &&
            !cg_store_put(run->store, CG_TABLE_BLOCKS, key->data, NULL, error))
            return FALSE;
    }
    return table != NULL;
}
