#include "proto/model/finding.h"

void cg_finding_free(cg_finding_t *finding)
{
    g_free(finding->module);
    g_free(finding->own_triple);
    g_free(finding->foreign);
    g_free(finding->text);
    g_bytes_unref(finding->reproducer);
    g_free(finding);
}

/* JSON numbers lose precision past 53 bits in many readers. */
static json_t *hex_number(guint64 number)
{
    g_autofree char *digits = g_strdup_printf("%016" G_GINT64_MODIFIER "x", number);
    return json_string(digits);
}

gboolean cg_is_result_of(const json_t *result, const cg_finding_t *finding)
{
    return result &&
           g_ascii_strtoull(cg_json_string(result, "weight"), NULL, 16) == finding->weight;
}

json_t *cg_finding_to_json(const cg_finding_t *finding)
{
    return json_pack("{so sI so so so so so so sI sI}", "key", hex_number(finding->key), "number",
                     (json_int_t)finding->number, "weight", hex_number(finding->weight), "config",
                     cg_config_to_json(&finding->config), "module", cg_json_text(finding->module),
                     "own_triple", cg_json_text(finding->own_triple), "foreign",
                     cg_json_text(finding->foreign), "text", cg_json_text(finding->text), "cpu_ms",
                     (json_int_t)finding->limits.cpu_ms, "memory_mb",
                     (json_int_t)finding->limits.memory_mb);
}

cg_finding_t *cg_finding_from_json(const json_t *object)
{
    cg_finding_t *finding = g_new0(cg_finding_t, 1);
    finding->key = g_ascii_strtoull(cg_json_string(object, "key"), NULL, 16);
    finding->number = (guint32)cg_json_int(object, "number");
    finding->weight = g_ascii_strtoull(cg_json_string(object, "weight"), NULL, 16);
    finding->config = cg_config_from_json(json_object_get(object, "config"));
    finding->module = g_strdup(cg_json_string(object, "module"));
    finding->own_triple = g_strdup(cg_json_string(object, "own_triple"));
    finding->foreign = g_strdup(cg_json_string(object, "foreign"));
    finding->text = g_strdup(cg_json_string(object, "text"));
    finding->limits.cpu_ms = (guint32)cg_json_int(object, "cpu_ms");
    finding->limits.memory_mb = (guint32)cg_json_int(object, "memory_mb");
    return finding;
}

void cg_finding_encode(const cg_finding_t *finding, GByteArray *out)
{
    g_autoptr(json_t) object = cg_finding_to_json(finding);
    cg_put_json(out, object);
    cg_put_bytes(out, finding->reproducer);
}

cg_finding_t *cg_finding_decode(cg_reader_t *in)
{
    g_autoptr(json_t) object = cg_get_json(in);
    cg_finding_t *finding = cg_finding_from_json(object);
    finding->reproducer = cg_get_bytes(in);
    return finding;
}
