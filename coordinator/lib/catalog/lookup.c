/* lookup.c - finds things in a catalog by number, key or id. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "coordinator/lib/catalog/upstream.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "worker/lib/crash/normalise.h"

const void *cg_stored(const cg_catalog_t *catalog, cg_table_t table, guint32 number)
{
    g_autofree char *key = g_strdup_printf("%u", number);
    return g_hash_table_lookup(catalog->tables->stored[table], key);
}

/* Parsing crash text is most of the work, and a sweep loads its catalog again and again. So each
 * catalog takes over the signatures that it can from the one before. */
cg_signature_t *cg_parsed_signature(const cg_catalog_t *catalog, const char *text,
                                    const char *backend)
{
    const struct cg_catalog_tables *tables = catalog->tables;
    g_autofree char *name = g_strconcat(backend, " ", text, NULL);
    GBytes *shared = g_hash_table_lookup(tables->signatures, name);
    if (!shared) {
        shared = tables->earlier_signatures ? g_hash_table_lookup(tables->earlier_signatures, name)
                                            : NULL;
        cg_signature_t *parsed = shared ? NULL : cg_signature_of(text, backend);
        shared = shared ? g_bytes_ref(shared)
                        : g_bytes_new_with_free_func(parsed, sizeof *parsed,
                                                     (GDestroyNotify)cg_signature_free, parsed);
        g_hash_table_insert(tables->signatures, g_steal_pointer(&name), shared);
    }
    return (cg_signature_t *)g_bytes_get_data(shared, NULL);
}

cg_evidence_t *cg_evidence_numbered(const cg_catalog_t *catalog, guint32 finding)
{
    return finding < catalog->evidence->len ? catalog->evidence->pdata[finding] : NULL;
}

const cg_bug_t *cg_catalog_bug_of(const cg_catalog_t *catalog, guint32 finding)
{
    const cg_evidence_t *evidence = cg_evidence_numbered(catalog, finding);
    return evidence ? evidence->bug : NULL;
}

const cg_config_t *cg_catalog_config(const cg_catalog_t *catalog, guint32 number)
{
    return &g_array_index(catalog->configs, cg_config_t,
                          number < catalog->configs->len ? number : 0);
}

cg_evidence_t *cg_evidence_with_key(const cg_catalog_t *catalog, const char *key)
{
    return key ? g_hash_table_lookup(catalog->tables->by_key, key) : NULL;
}

gboolean cg_evidence_is_noise(const cg_evidence_t *evidence)
{
    cg_verdict_t verdict = evidence->signature->verdict;
    if (evidence->examination)
        cg_verdict_parse(evidence->examination->verdict, &verdict);
    return (verdict != CG_VERDICT_BUG && !evidence->implemented_in) ||
           (evidence->diagnosed && *evidence->diagnosed->diagnosis->verdict);
}

void cg_groups_add(GHashTable *groups, char *name, gconstpointer item)
{
    GPtrArray *group = g_hash_table_lookup(groups, name);
    if (group)
        g_free(name);
    else
        g_hash_table_insert(groups, name, group = g_ptr_array_new());
    g_ptr_array_add(group, (gpointer)item);
}

void cg_remember_id(cg_catalog_t *catalog, const char *id, cg_evidence_t *evidence)
{
    cg_groups_add(catalog->tables->by_former_id, g_strdup(id), evidence);
}

cg_bug_t *cg_bug_formerly(const cg_catalog_t *catalog, const char *id)
{
    const GPtrArray *evidence = g_hash_table_lookup(catalog->tables->by_former_id, id);
    cg_bug_t *heir = NULL;
    for (guint i = 0; evidence && i < evidence->len; i++) {
        cg_bug_t *bug = ((cg_evidence_t *)evidence->pdata[i])->bug;
        if (bug && (!heir || bug->rank < heir->rank ||
                    (bug->rank == heir->rank && strcmp(bug->id, heir->id) < 0)))
            heir = bug;
    }
    return heir;
}

/* Former ids count only if no present one matches. */
static GPtrArray *bugs_with_prefix(const cg_catalog_t *catalog, const char *prefix)
{
    GPtrArray *matches = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (g_str_has_prefix(bug->id, prefix))
            g_ptr_array_add(matches, bug);
    }
    if (matches->len)
        return matches;
    g_autofree gpointer *ids = g_hash_table_get_keys_as_array(catalog->tables->by_former_id, NULL);
    for (gpointer *id = ids; *id; id++) {
        const cg_bug_t *heir = g_str_has_prefix(*id, prefix) ? cg_bug_formerly(catalog, *id) : NULL;
        if (heir)
            cg_add_once(matches, heir);
    }
    return matches;
}

static char *plain_link(const char *link)
{
    static cg_rewrite_t trimmings[] = {{CG_PATTERN("^\\s*https?://(?:www\\.)?"), ""},
                                       {CG_PATTERN("(?<=.)/?(?:#.*)?\\s*$"), ""}};
    g_autofree char *lower = g_ascii_strdown(link, -1);
    return cg_rewrite(trimmings, G_N_ELEMENTS(trimmings), lower);
}

gboolean cg_is_link_to(const char *address, const char *link)
{
    g_autofree char *own = plain_link(address);
    g_autofree char *wanted = plain_link(link);
    const char *last = strrchr(own, '/');
    return *wanted == '#' ? last && g_str_equal(last + 1, wanted + 1) : g_str_equal(own, wanted);
}

GPtrArray *cg_bug_addresses(const cg_bug_t *bug)
{
    GPtrArray *addresses = g_ptr_array_new();
    CG_EACH (const cg_match_t, match, bug->links) {
        if (match->certainty >= CG_LIKELY)
            g_ptr_array_add(addresses, (gpointer)g_intern_string(match->report->address));
    }
    if (*bug->url)
        g_ptr_array_add(addresses, (gpointer)g_intern_string(bug->url));
    return addresses;
}

gboolean cg_bug_has_link(const cg_bug_t *bug, const char *link)
{
    g_autoptr(GPtrArray) addresses = cg_bug_addresses(bug);
    return g_ptr_array_find_with_equal_func(addresses, link, (GEqualFunc)cg_is_link_to, NULL);
}

/* A bug hands its link on to the one that it became, which is then the one meant. */
static GPtrArray *bugs_with_link(const cg_catalog_t *catalog, const char *link)
{
    GPtrArray *matches = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, bug, catalog->bugs) {
        if (cg_bug_has_link(bug, link) && !(bug->became && cg_bug_has_link(bug->became, link)))
            g_ptr_array_add(matches, bug);
    }
    return matches;
}

const cg_bug_t *cg_catalog_find(const cg_catalog_t *catalog, const char *id, GError **error)
{
    g_autofree char *prefix = g_strstrip(g_ascii_strdown(id, -1));
    gboolean is_id = *prefix && !strpbrk(prefix, "/#");
    g_autoptr(GPtrArray) matches =
        is_id ? bugs_with_prefix(catalog, prefix) : bugs_with_link(catalog, prefix);
    if (matches->len == 1)
        return matches->pdata[0];
    if (matches->len)
        cg_fail(error, CG_ERROR_USAGE, "'%s' could be any of %u bugs, such as %s and %s", id,
                matches->len, ((cg_bug_t *)matches->pdata[0])->id,
                ((cg_bug_t *)matches->pdata[1])->id);
    else
        cg_fail(error, CG_ERROR_USAGE, "there is no bug '%s'; 'cgcorpus bugs --all' lists them",
                id);
    return NULL;
}

const cg_bug_t *cg_catalog_match(const cg_catalog_t *catalog, const cg_signature_t *signature)
{
    return cg_bug_formerly(catalog, signature->id);
}

char *cg_kind_of_failure(const cg_signature_t *signature)
{
    return cg_outcome_is_limit(signature->outcome) ? g_strdup("limit")
                                                   : cg_message_stem(signature->normalised);
}

GPtrArray *cg_evidence_like(const cg_catalog_t *catalog, const cg_signature_t *signature)
{
    g_autofree char *kind = cg_kind_of_failure(signature);
    const GPtrArray *groups[] = {g_hash_table_lookup(catalog->tables->by_kind, kind),
                                 g_hash_table_lookup(catalog->tables->by_former_id, signature->id)};
    GPtrArray *alike = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        for (guint k = 0; groups[i] && k < groups[i]->len; k++) {
            cg_evidence_t *evidence = groups[i]->pdata[k];
            if (cg_signature_same_failure(signature, evidence->signature))
                g_ptr_array_add(alike, evidence);
        }
    }
    return alike;
}
