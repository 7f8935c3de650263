#include "coordinator/lib/catalog/filter.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "coordinator/lib/catalog/upstream.h"
#include "proto/base/error.h"
#include "proto/model/backend.h"

/* A date alone means midnight, and a time without a zone is local. */
static GDateTime *parse_date(const char *text)
{
    const char *rest = "";
    if (strlen(text) == strlen("YYYY-MM-DD") || strlen(text) == strlen("YYYY-MM-DD HH:MM"))
        rest = strchr(text, ':') ? ":00" : "T00:00:00";
    g_autofree char *full = g_strconcat(text, rest, NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    return g_date_time_new_from_iso8601(full, local);
}

static gboolean parse_sweep(const char *text, guint64 *number)
{
    text += g_str_has_prefix(text, CG_SWEEP_PREFIX) ? strlen(CG_SWEEP_PREFIX) : 0;
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, number, NULL);
}

gboolean cg_names_sweep(const char *since)
{
    return parse_sweep(since, NULL);
}

gboolean cg_find_sweep_before(const cg_catalog_t *catalog, const char *since,
                              const cg_history_t **record, GError **error)
{
    guint64 number = 0;
    if (parse_sweep(since, &number)) {
        *record = cg_catalog_record_of(catalog, (guint32)number);
        return *record ||
               cg_fail(error, CG_ERROR_USAGE, "--since: no sweep %u ended before sweep %u",
                       (guint)number, catalog->sweep->number);
    }
    g_autoptr(GDateTime) date = parse_date(since);
    if (!date)
        return cg_fail(error, CG_ERROR_USAGE,
                       "--since: '%s' is neither a sweep's number nor a date such as 2025-03-31",
                       since);
    *record = NULL;
    CG_EACH_POINTER (const cg_history_t, each, catalog->history) {
        if (each->started < g_date_time_to_unix(date))
            *record = each;
    }
    return TRUE;
}

/* Such as "riscv", "RISC-V" or "riscv64-unknown-elf". */
static const char *backend_named(const cg_catalog_t *catalog, const char *word)
{
    const char *name = cg_backend_of(word);
    for (const cg_backend_t *backend = cg_backends; backend->name; backend++) {
        if (g_str_equal(backend->name, name) ||
            !g_ascii_strcasecmp(cg_backend_title(backend->name), word))
            return backend->name;
    }
    CG_EACH (const cg_config_t, config, catalog->configs) {
        if (*name && g_str_equal(cg_backend_of(config->triple), name))
            return name;
    }
    return NULL;
}

static const char *status_named(G_GNUC_UNUSED const cg_catalog_t *catalog, const char *word)
{
    for (cg_status_t status = 0; status < CG_STATUSES; status++) {
        if (g_str_equal(cg_status_name(status), word))
            return word;
    }
    return NULL;
}

static const char *verdict_named(G_GNUC_UNUSED const cg_catalog_t *catalog, const char *word)
{
    cg_verdict_t verdict = CG_VERDICT_BUG;
    return cg_verdict_parse(word, &verdict) ? word : NULL;
}

/* Fills NAMES with what NAMED makes of each item of LIST, interned. */
static gboolean read_list(const cg_catalog_t *catalog, const char *list,
                          const char *(*named)(const cg_catalog_t *, const char *),
                          const char *choices, GHashTable *names, GError **error)
{
    g_autofree char *lower = list ? g_ascii_strdown(list, -1) : NULL;
    g_auto(GStrv) words = list ? g_strsplit(*lower ? lower : " ", ",", -1) : NULL;
    for (char **word = words; word && *word; word++) {
        const char *name = named(catalog, g_strstrip(*word));
        if (!name)
            return cg_fail(error, CG_ERROR_USAGE, "%s; not '%s'", choices, *word);
        g_hash_table_add(names, (gpointer)g_intern_string(name));
    }
    return TRUE;
}

static gboolean admits(GHashTable *names, const char *name)
{
    return !g_hash_table_size(names) || g_hash_table_contains(names, g_intern_string(name));
}

static gboolean admits_any(GHashTable *names, const GPtrArray *candidates)
{
    CG_EACH_POINTER (const char, name, candidates) {
        if (admits(names, name))
            return TRUE;
    }
    return !g_hash_table_size(names);
}

static gboolean has_pass(const cg_bug_t *bug, const char *part)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (strcasestr(evidence->signature->pass, part))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_id_among(const cg_catalog_t *catalog, const cg_bug_t *bug, const GPtrArray *ids)
{
    CG_EACH_POINTER (const char, id, ids) {
        if (g_str_equal(id, bug->id) || cg_bug_formerly(catalog, id) == bug)
            return TRUE;
    }
    return FALSE;
}

/* Whether BUG, or the bug that it was, came or came back in a sweep after SINCE. */
static gboolean is_new_since(const cg_catalog_t *catalog, const cg_bug_t *bug,
                             const cg_history_t *since)
{
    gboolean is_after = !since;
    gboolean was_known = FALSE;
    CG_EACH_POINTER (const cg_history_t, record, catalog->history) {
        if (is_after && (has_id_among(catalog, bug, record->new) ||
                         has_id_among(catalog, bug, record->regressed)))
            return TRUE;
        was_known |= !is_after && (cg_bug_jobs_in(bug, record) ||
                                   (bug->was && cg_bug_jobs_in(bug->was, record)));
        is_after |= record == since;
    }
    /* A record has no events for noise, which a mark may have made a bug since. */
    gboolean is_gone = bug->status == CG_STATUS_FIXED || bug->status == CG_STATUS_CHANGED;
    return !since || (!was_known && !is_gone && bug->first_sweep);
}

GPtrArray *cg_filter_bugs(const cg_catalog_t *catalog, const cg_filter_t *filter, GError **error)
{
    g_autoptr(GHashTable) backends = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) statuses = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
    const cg_history_t *since = NULL;
    if (!read_list(catalog, filter->backends, backend_named,
                   "--backend takes names such as x86 or riscv", backends, error) ||
        !read_list(catalog, filter->statuses, status_named,
                   "--status takes new, open, fixed, regressed or changed", statuses, error) ||
        !read_list(catalog, filter->verdicts || filter->all ? filter->verdicts : "bug",
                   verdict_named, "--verdict takes bug, gap, foreign, invalid or resource",
                   verdicts, error) ||
        (filter->since && !cg_find_sweep_before(catalog, filter->since, &since, error)))
        return NULL;
    GPtrArray *bugs = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if ((filter->all || !bug->ignored) && admits(verdicts, cg_verdict_name(bug->verdict)) &&
            admits(statuses, cg_status_name(bug->status)) && admits_any(backends, bug->backends) &&
            (!filter->pass || has_pass(bug, filter->pass)) &&
            (!filter->unreported || !cg_bug_is_known(bug)) &&
            (!filter->url || cg_bug_has_link(bug, filter->url)) &&
            (!filter->since || is_new_since(catalog, bug, since)))
            g_ptr_array_add(bugs, bug);
    }
    return bugs;
}
