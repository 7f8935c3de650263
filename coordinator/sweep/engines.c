#include "coordinator/sweep/engines.h"

#include "proto/base/error.h"
#include "proto/base/text.h"
#include "proto/runner/protocol.h"

enum {
    DISAGREEMENTS_TO_MOVE = 3
};

struct cg_engines {
    cg_store_t *store;
    cg_ledger_t *ledger;
    gboolean only_tools;
    GHashTable *disagreements; /* counts over all sweeps, by configuration number */
    GHashTable *told;          /* interned notices */
};

static guint disagreements_of(const cg_engines_t *engines, guint32 config)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(engines->disagreements, GUINT_TO_POINTER(config)));
}

static void set_disagreements(cg_engines_t *engines, guint32 config, guint count)
{
    g_hash_table_insert(engines->disagreements, GUINT_TO_POINTER(config), GUINT_TO_POINTER(count));
    if (count >= DISAGREEMENTS_TO_MOVE)
        cg_ledger_announce(engines->ledger, cg_hint_of_move(config));
}

cg_engines_t *cg_engines_new(cg_store_t *store, cg_ledger_t *ledger, gboolean only_tools,
                             GError **error)
{
    g_autoptr(GHashTable) stored =
        store ? cg_store_table(store, CG_TABLE_DISAGREEMENTS, error) : g_hash_table_new(NULL, NULL);
    if (!stored)
        return NULL;
    cg_engines_t *engines = g_new(cg_engines_t, 1);
    *engines = (cg_engines_t){store, ledger, only_tools, g_hash_table_new(NULL, NULL),
                              g_hash_table_new(NULL, NULL)};
    g_autoptr(GList) configs = cg_table_keys(stored);
    for (const GList *config = configs; config; config = config->next) {
        /* A later runner starts from zero. */
        const cg_disagreements_t *known = g_hash_table_lookup(stored, config->data);
        if (known->runner == CG_RUNNER_VERSION)
            set_disagreements(engines, (guint32)g_ascii_strtoull(config->data, NULL, 10),
                              known->count);
    }
    return engines;
}

void cg_engines_free(cg_engines_t *engines)
{
    g_hash_table_unref(engines->disagreements);
    g_hash_table_unref(engines->told);
    g_free(engines);
}

static void tell_once(cg_engines_t *engines, const char *notice)
{
    if (g_hash_table_add(engines->told, (char *)g_intern_string(notice)))
        cg_note("%s", notice);
}

gboolean cg_engines_accept(cg_engines_t *engines, const cg_cell_t *cell)
{
    if (cell->source == CG_SOURCE_RUNNER)
        return !engines->only_tools &&
               disagreements_of(engines, cell->config) < DISAGREEMENTS_TO_MOVE;
    if (cell->source != CG_SOURCE_UNKNOWN ||
        !cg_config_suits_runner(cg_ledger_config(engines->ledger, cell->config)))
        return TRUE;
    tell_once(engines, "results of an earlier cgsweep are compiled again, once: its runner could "
                       "pass a job that fails under llc");
    return FALSE;
}

static gboolean count_disagreement(cg_engines_t *engines, guint32 config, GError **error)
{
    guint count = disagreements_of(engines, config) + 1;
    set_disagreements(engines, config, count);
    if (count == DISAGREEMENTS_TO_MOVE) {
        const cg_config_t *moved = cg_ledger_config(engines->ledger, config);
        g_autofree char *command = cg_config_command(moved, NULL, "FILE");
        g_autofree char *line = cg_text_line(command);
        cg_note(
            "the fast path passed %u jobs that fail under LLVM %s's tools, so these now go through "
            "the tools: %s; the same command, run again, redoes those that passed before",
            count, moved->llvm, line);
    }
    g_autofree char *key = g_strdup_printf("%u", config);
    cg_disagreements_t record = {CG_RUNNER_VERSION, count};
    return cg_store_put(engines->store, CG_TABLE_DISAGREEMENTS, key, &record, error);
}

gboolean cg_engines_observe(cg_engines_t *engines, const cg_message_t *answer, GError **error)
{
    const char *reason; /* the keys of the answer's details */
    const json_t *unused;
    json_object_foreach (answer->details, reason, unused) {
        g_autofree char *notice =
            g_strconcat("some jobs go through llc and opt, which is slower: ", reason, NULL);
        tell_once(engines, notice);
    }
    for (guint i = 0; i < answer->items->len; i++) {
        const cg_row_t *row = g_array_index(answer->items, cg_item_t, i).row;
        for (guint k = 0; row && k < row->cells->len; k++) {
            const cg_cell_t *cell = &g_array_index(row->cells, cg_cell_t, k);
            if (cell->source == CG_SOURCE_TOOLS_DISAGREE &&
                !count_disagreement(engines, cell->config, error))
                return FALSE;
        }
    }
    return TRUE;
}
