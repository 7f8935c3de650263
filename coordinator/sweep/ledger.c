#include "coordinator/sweep/ledger.h"

#include "proto/base/error.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/signature.h"

enum {
    COMMIT_US = 500000,
    COMMIT_PIECES = 1000,
    COMMIT_BYTES = 16 << 20
};
/* Timeouts at the full limit before later jobs that get stuck in the same place are cut short. */
enum {
    TIMEOUTS_TO_KNOW_A_HANG = 4
};

struct finding {
    cg_hint_t hint;
    guint32 number;
    const char *bug; /* interned id; NULL until there is evidence */
    gboolean is_bug, is_sighted;
    gboolean was_stored; /* when the run began */
    guint timeouts;
};

struct cg_ledger {
    cg_store_t *store;
    GHashTable *config_numbers; /* by key */
    GHashTable *configs;        /* by number */
    GHashTable *by_key, *by_number;
    GHashTable *known_bugs, *sighted_bugs, *bugs_with_leads;
    GArray *hints;
    GPtrArray *evidence;
    GArray *pieces;
    gsize evidence_bytes;
    gint64 committed_at;
};

static struct finding *add_finding(cg_ledger_t *ledger, guint64 key, guint32 number)
{
    struct finding *known = g_new0(struct finding, 1);
    known->hint = (cg_hint_t){key, G_MAXUINT64, 0};
    known->number = number;
    g_hash_table_insert(ledger->by_key, &known->hint.key, known);
    g_hash_table_insert(ledger->by_number, GUINT_TO_POINTER(number), known);
    return known;
}

static void learn_evidence(cg_ledger_t *ledger, struct finding *known, const cg_finding_t *finding)
{
    known->hint.weight = finding->weight;
    g_array_append_val(ledger->hints, known->hint);
    if (known->bug)
        return;
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(finding->text, cg_backend_of(finding->config.triple));
    known->bug = g_intern_string(signature->id);
    g_hash_table_add(ledger->known_bugs, (char *)known->bug);
    known->is_bug = signature->verdict == CG_VERDICT_BUG && !*finding->foreign &&
                    !finding->config.expects_failure;
}

static void clear_piece(gpointer data)
{
    g_bytes_unref(((cg_row_piece_t *)data)->piece);
}

cg_ledger_t *cg_ledger_new(cg_store_t *store, GError **error)
{
    g_autoptr(cg_ledger_t) ledger = g_new0(cg_ledger_t, 1);
    ledger->store = store;
    ledger->config_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ledger->configs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ledger->by_key = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    ledger->by_number = g_hash_table_new(NULL, NULL);
    ledger->known_bugs = g_hash_table_new(NULL, NULL);
    ledger->sighted_bugs = g_hash_table_new(NULL, NULL);
    ledger->bugs_with_leads = g_hash_table_new(NULL, NULL);
    ledger->hints = g_array_new(FALSE, FALSE, sizeof(cg_hint_t));
    ledger->evidence = g_ptr_array_new_with_free_func((GDestroyNotify)cg_finding_free);
    ledger->pieces = g_array_new(FALSE, FALSE, sizeof(cg_row_piece_t));
    g_array_set_clear_func(ledger->pieces, clear_piece);
    g_autoptr(GPtrArray) stored = store ? cg_store_findings(store, error) : g_ptr_array_new();
    for (guint i = 0; stored && i < stored->len; i++) {
        const cg_finding_t *finding = stored->pdata[i];
        if (!finding)
            continue;
        struct finding *known = add_finding(ledger, finding->key, finding->number);
        known->was_stored = TRUE;
        learn_evidence(ledger, known, finding);
    }
    return stored ? g_steal_pointer(&ledger) : NULL;
}

void cg_ledger_free(cg_ledger_t *ledger)
{
    g_hash_table_unref(ledger->config_numbers);
    g_hash_table_unref(ledger->configs);
    g_hash_table_unref(ledger->by_number);
    g_hash_table_unref(ledger->by_key);
    g_hash_table_unref(ledger->known_bugs);
    g_hash_table_unref(ledger->sighted_bugs);
    g_hash_table_unref(ledger->bugs_with_leads);
    g_array_unref(ledger->hints);
    g_ptr_array_unref(ledger->evidence);
    g_array_unref(ledger->pieces);
    g_free(ledger);
}

gboolean cg_ledger_number_configs(cg_ledger_t *ledger, const cg_config_t *configs, guint count,
                                  guint32 *numbers, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    gboolean are_known = TRUE;
    for (guint i = 0; i < count; i++) {
        g_ptr_array_add(keys, cg_config_key(&configs[i]));
        numbers[i] = GPOINTER_TO_UINT(g_hash_table_lookup(ledger->config_numbers, keys->pdata[i]));
        are_known &= numbers[i] != 0;
    }
    if (are_known)
        return TRUE;
    if (ledger->store && !cg_store_number_configs(ledger->store, configs, count, numbers, error))
        return FALSE;
    for (guint i = 0; i < count; i++) {
        numbers[i] = numbers[i] ? numbers[i] : g_hash_table_size(ledger->configs) + 1;
        cg_config_t *copy = g_new(cg_config_t, 1);
        *copy = configs[i];
        g_hash_table_insert(ledger->configs, GUINT_TO_POINTER(numbers[i]), copy);
        g_hash_table_insert(ledger->config_numbers, g_steal_pointer(&keys->pdata[i]),
                            GUINT_TO_POINTER(numbers[i]));
    }
    return TRUE;
}

const cg_config_t *cg_ledger_config(const cg_ledger_t *ledger, guint32 number)
{
    return g_hash_table_lookup(ledger->configs, GUINT_TO_POINTER(number));
}

static gboolean number_findings(cg_ledger_t *ledger, const GArray *hints, GError **error)
{
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(guint64));
    CG_EACH (const cg_hint_t, hint, hints) {
        if (!g_hash_table_contains(ledger->by_key, &hint->key))
            g_array_append_val(keys, hint->key);
    }
    if (!keys->len)
        return TRUE;
    g_autofree guint32 *numbers = g_new(guint32, keys->len);
    if (!cg_store_number_findings(ledger->store, (guint64 *)keys->data, keys->len, numbers, error))
        return FALSE;
    for (guint i = 0; i < keys->len; i++)
        add_finding(ledger, g_array_index(keys, guint64, i), numbers[i]);
    return TRUE;
}

static void raise_flags(cg_ledger_t *ledger, struct finding *known, guint32 flags)
{
    if (flags & ~known->hint.flags) {
        known->hint.flags |= flags;
        g_array_append_val(ledger->hints, known->hint);
    }
}

static void take_evidence(cg_ledger_t *ledger, GPtrArray *findings)
{
    for (guint i = 0; i < findings->len; i++) {
        cg_finding_t *finding = findings->pdata[i];
        struct finding *known = g_hash_table_lookup(ledger->by_key, &finding->key);
        if (!known || finding->weight >= known->hint.weight)
            continue;
        finding->number = known->number;
        learn_evidence(ledger, known, finding);
        ledger->evidence_bytes += g_bytes_get_size(finding->reproducer);
        g_ptr_array_add(ledger->evidence, g_steal_pointer(&findings->pdata[i]));
    }
}

/* Returns whether all of the cell's findings have evidence. */
static gboolean renumber(cg_ledger_t *ledger, cg_cell_t *cell, struct finding *const *mentioned)
{
    gboolean has_evidence = TRUE;
    for (guint i = 0; i < cell->unmasked_count; i++) {
        has_evidence &= mentioned[cell->unmasked[i] - 1]->bug != NULL;
        cell->unmasked[i] = mentioned[cell->unmasked[i] - 1]->number;
    }
    if (!cg_outcome_is_failure(cell->outcome))
        return has_evidence;
    struct finding *known = mentioned[cell->finding - 1];
    cell->finding = known->number;
    if (cell->outcome == CG_TIMEOUT && !cell->cut_short &&
        ++known->timeouts >= TIMEOUTS_TO_KNOW_A_HANG)
        raise_flags(ledger, known, CG_HINT_HANGS);
    return has_evidence && known->bug;
}

gboolean cg_ledger_accept(cg_ledger_t *ledger, cg_message_t *answer, GError **error)
{
    if (!number_findings(ledger, answer->hints, error))
        return FALSE;
    take_evidence(ledger, answer->findings);
    g_autofree struct finding **mentioned = g_new(struct finding *, answer->hints->len + 1);
    for (guint i = 0; i < answer->hints->len; i++) {
        const cg_hint_t *hint = &g_array_index(answer->hints, cg_hint_t, i);
        mentioned[i] = g_hash_table_lookup(ledger->by_key, &hint->key);
        raise_flags(ledger, mentioned[i], hint->flags);
    }
    CG_EACH (const cg_item_t, item, answer->items) {
        for (guint k = 0; item->row && k < item->row->cells->len; k++) {
            if (!renumber(ledger, &g_array_index(item->row->cells, cg_cell_t, k), mentioned))
                return cg_fail(error, CG_ERROR_FORMAT,
                               "a worker reported a crash with no evidence");
        }
    }
    return TRUE;
}

/* Tells other slots that this module hangs here, so that they can cut its other jobs short. That is
 * needless once the finding has flags of its own, which hold for every module. */
static void tell_of_hangs(cg_ledger_t *ledger, const cg_hash_t *module, const cg_row_t *row)
{
    CG_EACH (const cg_cell_t, cell, row->cells) {
        if (cell->outcome != CG_TIMEOUT || cell->cut_short)
            continue;
        const struct finding *known =
            g_hash_table_lookup(ledger->by_number, GUINT_TO_POINTER(cell->finding));
        cg_hint_t hint = cg_hint_of_hang(known->hint.key, module);
        if (!known->hint.flags)
            g_array_append_val(ledger->hints, hint);
    }
}

void cg_ledger_record(cg_ledger_t *ledger, const cg_hash_t *module, const cg_row_t *row)
{
    tell_of_hangs(ledger, module, row);
    GByteArray *bytes = g_byte_array_sized_new(64);
    cg_row_encode(row, bytes);
    cg_row_piece_t piece = {*module, g_byte_array_free_to_bytes(bytes)};
    g_array_append_val(ledger->pieces, piece);
}

static gboolean was_stored(const cg_ledger_t *ledger, guint32 finding)
{
    const struct finding *known = g_hash_table_lookup(ledger->by_number, GUINT_TO_POINTER(finding));
    return known && known->was_stored;
}

gboolean cg_ledger_had_findings(const cg_ledger_t *ledger, const cg_cell_t *cell)
{
    for (guint i = 0; i < cell->unmasked_count; i++) {
        if (!was_stored(ledger, cell->unmasked[i]))
            return FALSE;
    }
    return !cell->finding || was_stored(ledger, cell->finding);
}

gboolean cg_ledger_sight(cg_ledger_t *ledger, guint32 finding)
{
    struct finding *known = g_hash_table_lookup(ledger->by_number, GUINT_TO_POINTER(finding));
    if (!known || known->is_sighted)
        return FALSE;
    known->is_sighted = TRUE;
    if (!known->is_bug || !g_hash_table_add(ledger->sighted_bugs, (char *)known->bug))
        return FALSE;
    ledger->committed_at = 0; /* so that the bug is stored before any progress line counts it */
    return TRUE;
}

gboolean cg_ledger_is_first_lead(cg_ledger_t *ledger, guint32 finding)
{
    const struct finding *known = g_hash_table_lookup(ledger->by_number, GUINT_TO_POINTER(finding));
    return known && known->is_bug && g_hash_table_add(ledger->bugs_with_leads, (char *)known->bug);
}

gboolean cg_ledger_knows_bug(const cg_ledger_t *ledger, const char *bug)
{
    return g_hash_table_contains(ledger->known_bugs, bug);
}

gboolean cg_ledger_commit(cg_ledger_t *ledger, gboolean now, GError **error)
{
    gboolean is_due = now || ledger->pieces->len >= COMMIT_PIECES ||
                      ledger->evidence_bytes >= COMMIT_BYTES ||
                      g_get_monotonic_time() - ledger->committed_at >= COMMIT_US;
    if (!is_due || (!ledger->pieces->len && !ledger->evidence->len))
        return TRUE;
    if (!cg_store_commit(ledger->store, ledger->evidence, ledger->pieces, error))
        return FALSE;
    g_ptr_array_set_size(ledger->evidence, 0);
    g_array_set_size(ledger->pieces, 0);
    ledger->evidence_bytes = 0;
    ledger->committed_at = g_get_monotonic_time();
    return TRUE;
}

guint32 cg_ledger_finding_number(const cg_ledger_t *ledger, guint64 key)
{
    return ((const struct finding *)g_hash_table_lookup(ledger->by_key, &key))->number;
}

void cg_ledger_flag(cg_ledger_t *ledger, guint32 finding, guint32 flags)
{
    struct finding *known = g_hash_table_lookup(ledger->by_number, GUINT_TO_POINTER(finding));
    if (known)
        raise_flags(ledger, known, flags);
}

void cg_ledger_announce(cg_ledger_t *ledger, cg_hint_t hint)
{
    g_array_append_val(ledger->hints, hint);
}

const GArray *cg_ledger_hints(const cg_ledger_t *ledger)
{
    return ledger->hints;
}
