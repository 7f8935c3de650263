#include "coordinator/lib/catalog/marks.h"

#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/error.h"
#include "proto/model/backend.h"

enum {
    TEXT_MAX_BYTES = 64 << 10,
    SHORT_KEY_LENGTH = 8
};

static const char *backend_of(const cg_evidence_t *evidence)
{
    return cg_backend_of(evidence->finding->config.triple);
}

static const char *site_of(const cg_evidence_t *evidence)
{
    return evidence->signature->code_offset;
}

static const char *pass_of(const cg_evidence_t *evidence)
{
    return evidence->signature->pass;
}

static const struct trait {
    const char *name;
    const char *(*of)(const cg_evidence_t *evidence);
} traits[] = {{"backend", backend_of}, {"site", site_of}, {"pass", pass_of}};

static const struct trait *trait_called(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        if (g_strcmp0(traits[i].name, name) == 0)
            return &traits[i];
    }
    return NULL;
}

/* A stored split is the name of a trait, or the keys of the findings that leave. */
char *cg_split_part(const json_t *split, const cg_evidence_t *evidence)
{
    const struct trait *trait = trait_called(json_string_value(split));
    if (trait)
        return g_strjoin(" ", trait->name, *trait->of(evidence) ? trait->of(evidence) : "unknown",
                         NULL);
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
    g_autofree char *first = cg_split_part(split, bug->best);
    for (guint i = 0; i < bug->evidence->len; i++) {
        g_autofree char *part = cg_split_part(split, bug->evidence->pdata[i]);
        if (g_strcmp0(part, first) != 0)
            return TRUE;
    }
    return FALSE;
}

static gboolean add_split(json_t *document, const cg_catalog_t *catalog, const cg_bug_t *bug,
                          const char *how, GError **error)
{
    json_t *split =
        trait_called(how) ? json_string(how) : keys_of_findings(catalog, bug, how, error);
    if (!split)
        return FALSE;
    json_object_set_new(document, "split", split);
    return divides(split, bug) ||
           cg_fail(error, CG_ERROR_USAGE, "--split '%s' leaves all findings of %s together", how,
                   bug->id);
}

/* Findings that were merged in are no anchors, or the mark would leave with them when that is
 * undone. */
static json_t *anchor_of(const cg_bug_t *bug)
{
    g_autoptr(json_t) own = json_array();
    g_autoptr(json_t) all = json_array();
    for (guint i = 0; i < bug->evidence->len; i++) {
        const cg_evidence_t *evidence = bug->evidence->pdata[i];
        json_array_append_new(all, json_string(evidence->key));
        if (g_str_equal(evidence->signature->id, bug->id))
            json_array_append_new(own, json_string(evidence->key));
    }
    return json_pack("{ss sO}", "id", bug->id, "keys", json_array_size(own) ? own : all);
}

static gboolean is_web_address(const char *url)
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
    if (mark->url && *mark->url && !is_web_address(mark->url))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--url takes an http:// or https:// address; not '%s'", mark->url);
    if (mark->merge_into == bug)
        return cg_fail(error, CG_ERROR_USAGE, "both ids are already the one bug %s", bug->id);
    if (mark->merge_into && (mark->split || mark->verdict || mark->ignored))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--merge goes with --note and --url only; mark %s itself afterwards",
                       mark->merge_into->id);
    return TRUE;
}

static json_t *settings_of(const cg_mark_t *mark)
{
    json_t *set = json_object();
    const char *const texts[][2] = {
        {"verdict", mark->verdict}, {"note", mark->note}, {"url", mark->url}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (texts[i][1])
            json_object_set_new(set, texts[i][0], cg_json_text(texts[i][1]));
    }
    if (mark->ignored)
        json_object_set_new(set, "ignored", json_boolean(*mark->ignored));
    return set;
}

/* The random part keeps both of two marks that are made at one moment. */
static char *next_key(json_t *marks)
{
    guint64 last = 0;
    const char *key = NULL;
    json_t *mark = NULL;
    json_object_foreach (marks, key, mark)
        last = MAX(last, g_ascii_strtoull(key, NULL, 10));
    return g_strdup_printf("%" G_GUINT64_FORMAT "-%08x", last + 1, g_random_int());
}

gboolean cg_marks_add(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                      const cg_mark_t *mark, GError **error)
{
    if (!check_mark(bug, mark, error))
        return FALSE;
    g_autoptr(json_t) document = anchor_of(bug);
    json_object_set_new(document, "version", json_integer(CG_CATALOG_FORMAT));
    json_object_set_new(document, "set", settings_of(mark));
    if (mark->merge_into)
        json_object_set_new(document, "merge", anchor_of(mark->merge_into));
    if (mark->split && !add_split(document, catalog, bug, mark->split, error))
        return FALSE;
    g_autofree char *key = next_key(catalog->tables->stored[CG_TABLE_MARKS]);
    return cg_store_put(store, CG_TABLE_MARKS, key, document, error);
}

static gboolean starts_with(const char *id, const char *start)
{
    return g_ascii_strncasecmp(id, start, strlen(start)) == 0;
}

/* A former id leads to one part of what it stood for, but its marks may touch only the others. */
gboolean cg_marks_clear(const cg_catalog_t *catalog, cg_store_t *store, const cg_bug_t *bug,
                        const char *id, guint *cleared, GError **error)
{
    g_autofree char *start = g_strstrip(g_strdup(id));
    const char *key = NULL;
    json_t *mark = NULL;
    *cleared = 0;
    json_object_foreach (catalog->tables->stored[CG_TABLE_MARKS], key, mark) {
        gboolean goes = starts_with(bug->id, start)
                            ? g_ptr_array_find_with_equal_func(bug->marks, key, g_str_equal, NULL)
                            : starts_with(cg_json_string(mark, "id"), start);
        if (goes && !cg_store_put(store, CG_TABLE_MARKS, key, NULL, error))
            return FALSE;
        *cleared += goes;
    }
    return TRUE;
}
