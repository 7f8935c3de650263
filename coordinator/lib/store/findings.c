/* findings.c - configurations and findings, which cells refer to by number. */
#include "coordinator/lib/store/rows.h"

#include "proto/base/error.h"
#include "proto/format/compression.h"

/* ARGV: a hash, and the names to number in it. */
static const char number_script[] = "local hash, numbers = ARGV[1], {}\n"
                                    "for i = 2, #ARGV do\n"
                                    "  local number = call('HGET', hash, ARGV[i])\n"
                                    "  if not number then\n"
                                    "    number = call('HINCRBY', 'meta', hash, 1)\n"
                                    "    call('HSET', hash, ARGV[i], number)\n"
                                    "  end\n"
                                    "  numbers[i - 1] = tonumber(number)\n"
                                    "end\n"
                                    "return numbers";

/* ARGV: number, weight, description and evidence of each finding. Weights are compared in halves
 * because Lua's numbers hold 53 bits. */
static const char findings_script[] =
    "local function half(weight, at) return tonumber(weight:sub(at, at + 7), 16) end\n"
    "local function lighter(a, b)\n"
    "  local at = half(a, 1) == half(b, 1) and 9 or 1\n"
    "  return half(a, at) < half(b, at)\n"
    "end\n"
    "for i = 1, #ARGV, 4 do\n"
    "  local old = call('HGET', 'findings', ARGV[i])\n"
    "  if not old or lighter(ARGV[i + 1], cjson.decode(old).weight) then\n"
    "    call('HSET', 'findings', ARGV[i], ARGV[i + 2])\n"
    "    call('HSET', 'evidence', ARGV[i], ARGV[i + 3])\n"
    "  end\n"
    "end";

static gboolean number_names(cg_store_t *store, const char *hash, const GPtrArray *names,
                             guint32 *numbers, GError **error)
{
    for (guint next = 0; next < names->len;) {
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, number_script);
        cg_request_add(request, hash);
        while (next < names->len && !cg_request_is_full(request))
            cg_request_add(request, names->pdata[next++]);
        g_autoptr(redisReply) reply = cg_session_write(store, request, error);
        if (!reply)
            return FALSE;
        for (size_t i = 0; i < reply->elements; i++)
            *numbers++ = cg_reply_number(reply->element[i]);
    }
    return TRUE;
}

gboolean cg_store_number_configs(cg_store_t *store, const cg_config_t *configs, guint count,
                                 guint32 *numbers, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_full(count, g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(names, cg_config_key(&configs[i]));
    return number_names(store, "configs", names, numbers, error);
}

gboolean cg_store_number_findings(cg_store_t *store, const guint64 *keys, guint count,
                                  guint32 *numbers, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_full(count, g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(names, g_strdup_printf("%016" G_GINT64_MODIFIER "x", keys[i]));
    return number_names(store, "finding-keys", names, numbers, error);
}

static void add_evidence(cg_request_t *request, const cg_finding_t *finding)
{
    g_autoptr(json_t) document = cg_record_to_json(&cg_finding_record, finding);
    g_autofree char *weight = g_strdup_printf("%016" G_GINT64_MODIFIER "x", finding->weight);
    g_autoptr(GByteArray) whole = g_byte_array_new();
    cg_finding_encode(finding, whole);
    g_autoptr(GBytes) evidence = cg_compress(whole->data, whole->len, CG_COMPRESS_FAST);
    cg_request_add_number(request, finding->number);
    cg_request_add(request, weight);
    cg_request_add_json(request, document);
    cg_request_add_bytes(request, evidence);
}

static gboolean commit_findings(cg_store_t *store, const GPtrArray *findings, GError **error)
{
    for (guint next = 0; findings && next < findings->len;) {
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, findings_script);
        while (next < findings->len && !cg_request_is_full(request))
            add_evidence(request, findings->pdata[next++]);
        if (!cg_session_do_write(store, request, error))
            return FALSE;
    }
    return TRUE;
}

gboolean cg_store_commit(cg_store_t *store, const GPtrArray *findings, const GArray *pieces,
                         GError **error)
{
    return commit_findings(store, findings, error) && cg_rows_append(store, pieces, error);
}

/* ARGV: the number and key of each finding, and for a replay "" and its key. */
static const char forget_script[] =
    "for i = 1, #ARGV, 2 do\n"
    "  local number, key = ARGV[i], ARGV[i + 1]\n"
    "  call('HDEL', number == '' and 'replays' or 'finding-keys', key)\n"
    "  for _, hash in ipairs{'findings', 'evidence', 'examinations', 'reductions'} do\n"
    "    call('HDEL', hash, number)\n"
    "  end\n"
    "  call('HDEL', 'machine-tests', 'reduced:' .. number)\n"
    "end";

gboolean cg_store_forget(cg_store_t *store, const GPtrArray *findings, const GPtrArray *replays,
                         GError **error)
{
    for (guint next = 0; next < replays->len + findings->len;) {
        g_autoptr(cg_request_t) request = cg_session_writing_script(store, forget_script);
        for (; next < replays->len && !cg_request_is_full(request); next++) {
            cg_request_add(request, "");
            cg_request_add(request, replays->pdata[next]);
        }
        for (; next < replays->len + findings->len && !cg_request_is_full(request); next++) {
            const cg_finding_t *finding = findings->pdata[next - replays->len];
            g_autofree char *key = g_strdup_printf("%016" G_GINT64_MODIFIER "x", finding->key);
            cg_request_add_number(request, finding->number);
            cg_request_add(request, key);
        }
        if (!cg_session_do_write(store, request, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_config(GArray *configs, const cg_scan_t *scan, GError **error)
{
    guint32 number = cg_reply_serial(scan->value);
    g_autoptr(GError) problem = NULL;
    g_autoptr(json_t) document = cg_reply_json(scan->field, &problem);
    cg_config_t config;
    if (!document || !cg_record_from_json(&cg_config_record, document, &config, &problem) ||
        !number)
        return cg_damage_set_aside(
            scan->store, cg_scanned(scan, problem ? problem->message : "it has no number"), error);
    for (cg_config_t blank = g_array_index(configs, cg_config_t, 0); configs->len <= number;)
        g_array_append_val(configs, blank);
    g_array_index(configs, cg_config_t, number) = config;
    return TRUE;
}

GArray *cg_store_configs(cg_store_t *store, GError **error)
{
    g_autoptr(GArray) configs = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    cg_config_t blank = cg_config_blank();
    g_array_append_val(configs, blank);
    g_auto(cg_scan_t) scan = {store, .hash = "configs"};
    while (cg_scan_next(&scan, error) && add_config(configs, &scan, error))
        continue;
    return scan.is_whole ? g_steal_pointer(&configs) : NULL;
}

/* Sets *FINDING, to NULL if the evidence is absent or damaged. */
static gboolean read_evidence(cg_store_t *store, const char *number, cg_finding_t **finding,
                              GError **error)
{
    g_autoptr(redisReply) value = cg_session_get(store, "evidence", number, error);
    if (!value || !value->str)
        return value != NULL;
    g_autoptr(GBytes) bytes = cg_reply_decompress(value, NULL);
    cg_reader_t in = bytes ? cg_reader_of(bytes) : cg_reader(NULL, 0);
    g_autoptr(cg_finding_t) decoded = cg_finding_decode(&in);
    if (!in.failed)
        *finding = g_steal_pointer(&decoded);
    return TRUE;
}

static gboolean is_same(const cg_finding_t *a, const cg_finding_t *b)
{
    g_autoptr(json_t) first = cg_record_to_json(&cg_finding_record, a);
    g_autoptr(json_t) second = cg_record_to_json(&cg_finding_record, b);
    return json_equal(first, second);
}

static gboolean store_again(cg_store_t *store, cg_finding_t *finding, GError **error)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, finding);
    return !store->is_repairing || commit_findings(store, one, error);
}

/* The evidence has a checksum and a copy of the description, so it decides what *FINDING is. It is
 * lighter than DESCRIBED if a running sweep has just replaced both. */
static gboolean check_finding(cg_store_t *store, cg_damage_t stored, const cg_finding_t *described,
                              cg_finding_t **finding, GError **error)
{
    if (!read_evidence(store, stored.field.start, finding, error))
        return FALSE;
    if (*finding && described &&
        ((*finding)->weight < described->weight || is_same(*finding, described)))
        return TRUE;
    stored.cause = *finding ? "its copy in 'evidence' is used" : "its evidence cannot be read";
    return cg_damage_set_aside(store, stored, error) &&
           (!*finding || store_again(store, *finding, error));
}

static gboolean add_finding(GPtrArray *findings, const cg_scan_t *scan, GError **error)
{
    const redisReply *value = scan->value;
    cg_parsed_t *parsed = &scan->store->parsed[CG_TABLES];
    guint32 number = cg_reply_serial(scan->field);
    cg_finding_t *described = number ? cg_parsed_get(parsed, value) : NULL;
    g_autoptr(json_t) document = number && !described ? cg_reply_json(value, NULL) : NULL;
    if (document)
        described = cg_record_read(&cg_finding_record, document, NULL);
    if (!described || !scan->store->has_checked_findings) {
        g_autoptr(cg_finding_t) finding = NULL;
        gboolean is_checked =
            check_finding(scan->store, cg_scanned(scan, NULL), described, &finding, error);
        g_autoptr(json_t) copy = finding ? cg_record_to_json(&cg_finding_record, finding) : NULL;
        if (!json_equal(copy, document))
            value = NULL;
        cg_record_unref(described);
        described = copy ? cg_record_read(&cg_finding_record, copy, NULL) : NULL;
        if (!described)
            return is_checked;
    }
    if (value)
        cg_parsed_put(parsed, value, described);
    if (findings->len <= number)
        g_ptr_array_set_size(findings, (int)number + 1);
    findings->pdata[number] = described;
    return TRUE;
}

GPtrArray *cg_store_findings(cg_store_t *store, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func(cg_record_unref);
    cg_parsed_renew(&store->parsed[CG_TABLES]);
    g_ptr_array_add(findings, NULL);
    /* In a large state only a sweep downloads the reproducers, to check them. */
    if (!store->is_repairing && !store->has_checked_findings) {
        g_autoptr(cg_request_t) request =
            cg_session_script(store, "return call('HLEN', 'findings')");
        g_autoptr(redisReply) count = cg_session_call(store, request, error);
        if (!count)
            return NULL;
        store->has_checked_findings = count->integer >= CG_MANY_FINDINGS;
    }
    g_auto(cg_scan_t) scan = {store, .hash = "findings"};
    while (cg_scan_next(&scan, error) && add_finding(findings, &scan, error))
        continue;
    if (!scan.is_whole)
        return NULL;
    store->has_checked_findings = store->is_repairing || !cg_store_damage(store);
    return g_steal_pointer(&findings);
}

cg_finding_t *cg_store_finding(cg_store_t *store, guint32 number, GError **error)
{
    g_autofree char *field = g_strdup_printf("%u", number);
    cg_finding_t *finding = NULL;
    if (read_evidence(store, field, &finding, error) && !finding)
        cg_fail(error, CG_ERROR_DAMAGED,
                "the stored record 'evidence %u' is corrupt or missing; the next sweep redoes it",
                number);
    return finding;
}
