#include "coordinator/lib/catalog/marks.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"
#include "proto/model/backend.h"

enum {
    TEXT_MAX_BYTES = 64 << 10,
    SHORT_KEY_LENGTH = 8
};

/* What EVIDENCE has for the trait NAME that a bug can be split by, or NULL if that is no trait. */
static const char *trait_of(const cg_evidence_t *evidence, const char *name)
{
    if (g_strcmp0(name, "backend") == 0)
        return cg_backend_of(evidence->finding->config.triple);
    if (g_strcmp0(name, "site") == 0)
        return evidence->signature->code_offset;
    return g_strcmp0(name, "pass") == 0 ? evidence->signature->pass : NULL;
}

char *cg_split_qualifier(const json_t *split, const cg_evidence_t *evidence)
{
    const char *trait = trait_of(evidence, json_string_value(split));
    if (trait)
        return g_strjoin(" ", json_string_value(split), *trait ? trait : "unknown", NULL);
    for (size_t i = 0; i < json_array_size(split); i++) {
        if (g_strcmp0(json_string_value(json_array_get(split, i)), evidence->key) == 0)
            return g_strdup_printf("part %.*s", SHORT_KEY_LENGTH,
                                   json_string_value(json_array_get(split, 0)));
    }
    return NULL;
}

static json_t *keys_of_findings(const cg_catalog_t *catalog, const cg_bug_t *bug, const char *list,
                                GError **error)
{
    g_autoptr(json_t) keys = json_array();
    g_auto(GStrv) words = g_strsplit(list, ",", -1);
    for (char **word = words; *word; word++) {
        guint64 number = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 1, G_MAXUINT32, &number, NULL) ||
            cg_catalog_bug_of(catalog, (guint32)number) != bug) {
            cg_fail(error, CG_ERROR_USAGE,
                    "--split takes backend, site, pass, or findings that 'show %s' lists; not '%s'",
                    bug->id, *word);
            return NULL;
        }
        const cg_evidence_t *evidence = catalog->evidence->pdata[number];
        json_array_append_new(keys, json_string(evidence->key));
    }
    return g_steal_pointer(&keys);
}

static gboolean divides(const json_t *split, const cg_bug_t *bug)
{
    g_autofree char *first = cg_split_qualifier(split, bug->best);
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        g_autofree char *other = cg_split_qualifier(split, evidence);
        if (g_strcmp0(other, first) != 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean add_split(cg_stored_mark_t *stored, const cg_catalog_t *catalog,
                          const cg_bug_t *bug, const char *how, GError **error)
{
    stored->split =
        trait_of(bug->best, how) ? json_string(how) : keys_of_findings(catalog, bug, how, error);
    if (!stored->split)
        return FALSE;
    return divides(stored->split, bug) ||
           cg_fail(error, CG_ERROR_USAGE, "--split '%s' leaves all findings of %s together", how,
                   bug->id);
}

/* Findings that were merged in are left out, or the mark would follow them if that were undone. */
static void set_anchor(cg_anchor_t *anchor, const cg_bug_t *bug)
{
    anchor->id = bug->id;
    for (int only_own = TRUE; only_own >= FALSE && !anchor->keys->len; only_own--) {
        CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
            if (!only_own || !evidence->is_merged)
                g_ptr_array_add(anchor->keys, evidence->key);
        }
    }
}

cg_mark_values_t cg_mark_values_over(cg_mark_values_t own, cg_mark_values_t inherited)
{
    return (cg_mark_values_t){
        own.verdict ? own.verdict : inherited.verdict, own.note ? own.note : inherited.note,
        own.url ? own.url : inherited.url, own.ignored ? own.ignored : inherited.ignored};
}

gboolean cg_is_web_address(const char *url)
{
    return g_utf8_validate(url, -1, NULL) &&
           g_regex_match_simple("^https?://[^/\\s\\p{C}\\p{Z}<>\"][^\\s\\p{C}\\p{Z}<>\"]*\\z", url,
                                G_REGEX_CASELESS, 0);
}

static gboolean check_mark(const cg_bug_t *bug, const cg_mark_t *mark, GError **error)
{
    cg_verdict_t verdict = CG_VERDICT_BUG;
    if (mark->verdict && !cg_verdict_parse(mark->verdict, &verdict))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--verdict takes bug, gap, foreign, invalid or resource; not '%s'",
                       mark->verdict);
    if ((mark->note && strlen(mark->note) > TEXT_MAX_BYTES) ||
        (mark->url && strlen(mark->url) > TEXT_MAX_BYTES))
        return cg_fail(error, CG_ERROR_USAGE, "a note or URL may have %d bytes", TEXT_MAX_BYTES);
    if (mark->url && *mark->url && !cg_is_web_address(mark->url))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--url takes an http:// or https:// address; not '%s'", mark->url);
    if (mark->merge_into && mark->merge_into == bug)
        return cg_fail(error, CG_ERROR_USAGE, "both ids are already the one bug %s", bug->id);
    if (mark->merge_into && (mark->split || mark->verdict || mark->ignored))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--merge goes with --note and --url only; mark %s itself afterwards",
                       mark->merge_into->id);
    return TRUE;
}

/* The random suffix keeps two marks that are made at the same moment from sharing a key. */
static char *next_key(GHashTable *marks)
{
    g_autoptr(GList) keys = cg_table_keys(marks);
    guint64 last = keys ? g_ascii_strtoull(g_list_last(keys)->data, NULL, 10) : 0;
    return g_strdup_printf("%" G_GUINT64_FORMAT "-%08x", last + 1, g_random_int());
}

gboolean cg_marks_add(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                      const cg_mark_t *mark, GError **error)
{
    if (!check_mark(bug, mark, error))
        return FALSE;
    g_autoptr(cg_stored_mark_t) stored = cg_record_new(&cg_stored_mark_record);
    stored->version = CG_RECORD_VERSION;
    set_anchor(&stored->bug, bug);
    stored->set =
        (cg_mark_values_t){g_strdup(mark->verdict), g_strdup(mark->note), g_strdup(mark->url),
                           mark->ignored ? json_boolean(*mark->ignored) : NULL};
    if (mark->merge_into)
        set_anchor(&stored->merge, mark->merge_into);
    if (mark->split && !add_split(stored, catalog, bug, mark->split, error))
        return FALSE;
    g_autofree char *key = next_key(catalog->tables->stored[CG_TABLE_MARKS]);
    return cg_store_put(store, CG_TABLE_MARKS, key, stored, error);
}

static gboolean starts_with(const char *id, const char *start)
{
    return g_ascii_strncasecmp(id, start, strlen(start)) == 0;
}

/* A former id leads to only one of the bugs that it was split into, so its marks go by that id. */
gboolean cg_marks_clear(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                        const char *id, guint *cleared, GError **error)
{
    g_autofree char *start = g_strstrip(g_strdup(id));
    GHashTable *marks = catalog->tables->stored[CG_TABLE_MARKS];
    g_autoptr(GList) keys = cg_table_keys(marks);
    *cleared = 0;
    for (const GList *each = keys; each; each = each->next) {
        const char *key = each->data;
        const cg_stored_mark_t *mark = g_hash_table_lookup(marks, key);
        gboolean goes = starts_with(bug->id, start)
                            ? g_ptr_array_find_with_equal_func(bug->marks, key, g_str_equal, NULL)
                            : starts_with(mark->bug.id, start);
        if (goes && !cg_store_put(store, CG_TABLE_MARKS, key, NULL, error))
            return FALSE;
        *cleared += goes;
    }
    return TRUE;
}
