/* model_history.c - what changed since an earlier sweep, and the trends across sweeps. */
#include <string.h>

#include "coordinator/lib/catalog/changes.h"
#include "corpus-tools/report/model_parts.h"
#include "proto/base/error.h"

/* A date alone is its first moment, and a time without a zone is local. */
static GDateTime *parse_date(const char *text)
{
    const char *rest = "";
    if (strlen(text) == strlen("YYYY-MM-DD") || strlen(text) == strlen("YYYY-MM-DD HH:MM"))
        rest = strchr(text, ':') ? ":00" : "T00:00:00";
    g_autofree char *full = g_strconcat(text, rest, NULL);
    g_autoptr(GTimeZone) local = g_time_zone_new_local();
    return g_date_time_new_from_iso8601(full, local);
}

static json_t *last_before(const json_t *history, gint64 moment)
{
    for (size_t i = json_array_size(history) - 1; i-- > 0;) {
        if (cg_json_int(json_array_get(history, i), "started") < moment)
            return json_incref(json_array_get(history, i));
    }
    return json_null();
}

static json_t *numbered(const cg_catalog_t *catalog, guint32 number, GError **error)
{
    json_t *record = cg_catalog_record_of(catalog, number);
    if (record && number != catalog->sweep->number)
        return json_incref(record);
    cg_fail(error, CG_ERROR_USAGE,
            "--since: no sweep %u ended before sweep %u, which this report is of", number,
            catalog->sweep->number);
    return NULL;
}

json_t *cg_report_baseline(const cg_catalog_t *catalog, const char *since, GError **error)
{
    if (!since)
        return last_before(catalog->history, G_MAXINT64);
    guint64 number = 0;
    const char *digits = g_str_has_prefix(since, "sweep:") ? strchr(since, ':') + 1 : since;
    if (g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT32, &number, NULL))
        return numbered(catalog, (guint32)number, error);
    g_autoptr(GDateTime) date = parse_date(since);
    if (date)
        return last_before(catalog->history, g_date_time_to_unix(date));
    cg_fail(error, CG_ERROR_USAGE,
            "--since: '%s' is neither a sweep's number nor a date such as 2025-03-31", since);
    return NULL;
}

static json_t *describe_record(const cg_catalog_t *catalog, const json_t *record)
{
    static const char *const copied[] = {"sweep", "started", "seconds", "modules", "jobs"};
    static const char *const counted[] = {"new", "regressed", "fixed"};
    json_t *row = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(copied); i++)
        json_object_set(row, copied[i], json_object_get(record, copied[i]));
    json_object_set(row, "llvm", json_object_get(record, "versions"));
    json_object_set_new(row, "revisions", cg_record_revisions(catalog, record));
    cg_set_text(row, "state",
                json_is_true(json_object_get(record, "complete")) ? "complete" : "partial");
    guint64 failed = 0;
    for (cg_outcome_t outcome = 0; outcome < CG_OUTCOMES; outcome++) {
        if (cg_outcome_is_failure(outcome))
            failed +=
                (guint64)cg_json_int(json_object_get(record, "outcomes"), cg_outcome_name(outcome));
    }
    cg_set_share(row, "failed_share", failed, (guint64)cg_json_int(record, "jobs"));
    cg_set_count(row, "bugs", (guint64)cg_json_int(json_object_get(record, "verdicts"), "bug"));
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
        cg_set_count(row, counted[i], json_array_size(json_object_get(record, counted[i])));
    return row;
}

json_t *cg_model_trends(const cg_catalog_t *catalog)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(catalog->history); i++)
        json_array_append_new(rows, describe_record(catalog, json_array_get(catalog->history, i)));
    return rows;
}

/* With nothing to compare with, all that the sweep shows is new. */
static GArray *everything_as_new(const cg_catalog_t *catalog)
{
    GArray *changes = g_array_new(FALSE, FALSE, sizeof(cg_change_t));
    for (guint i = 0; i < catalog->bugs->len; i++) {
        cg_change_t change = {CG_CHANGE_NEW, catalog->bugs->pdata[i], .cause = "unknown"};
        if (change.bug->sweep_jobs)
            g_array_append_val(changes, change);
    }
    return changes;
}

static json_t *describe_change(const cg_change_t *change)
{
    return json_pack("{ss so ss ss so}", "id", change->bug->id, "title",
                     cg_json_text(change->bug->title), "status",
                     cg_status_name(change->bug->status), "cause", change->cause, "was",
                     cg_json_text(change->was ? change->was->id : NULL));
}

json_t *cg_model_changes(const cg_catalog_t *catalog, const json_t *baseline)
{
    json_t *model = json_pack("{sn sn}", "since", "same_llvm");
    g_autoptr(GArray) changes = NULL;
    if (json_is_null(baseline)) {
        changes = everything_as_new(catalog);
    } else {
        const json_t *record = cg_catalog_record(catalog);
        cg_side_t from = cg_side_of_record(baseline);
        cg_side_t to = cg_side_of_record(record);
        changes = cg_changes(catalog, &from, &to);
        json_object_set_new(model, "since", describe_record(catalog, baseline));
        json_object_set_new(model, "same_llvm",
                            json_boolean(json_equal(json_object_get(baseline, "builds"),
                                                    json_object_get(record, "builds"))));
    }
    json_t *counts = json_object();
    json_object_set_new(model, "counts", counts);
    for (cg_change_kind_t kind = 0; kind < CG_CHANGE_KINDS; kind++) {
        json_t *list = json_array();
        for (guint i = 0; i < changes->len; i++) {
            const cg_change_t *change = &g_array_index(changes, cg_change_t, i);
            if (change->kind == kind && cg_change_is_listed(change))
                json_array_append_new(list, describe_change(change));
        }
        cg_set_count(counts, cg_change_name(kind), json_array_size(list));
        json_object_set_new(model, cg_change_name(kind), list);
    }
    return model;
}
