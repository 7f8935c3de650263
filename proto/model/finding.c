#include "proto/model/finding.h"

CG_DEFINE_RECORD(cg_finding, "a finding", CG_HEX(cg_finding_t, key, FALSE),
                 CG_HEX(cg_finding_t, weight, FALSE),
                 CG_NESTED(cg_finding_t, config, &cg_config_record, FALSE),
                 CG_FIELDS(cg_finding_t, number, module, own_triple, foreign, text),
                 CG_NAMED("cpu_ms", cg_finding_t, limits.cpu_ms, FALSE),
                 CG_NAMED("memory_mb", cg_finding_t, limits.memory_mb, FALSE),
                 CG_OPTIONAL(cg_finding_t, is_minimal));

void cg_finding_free(cg_finding_t *finding)
{
    cg_record_clear(&cg_finding_record, finding);
    g_bytes_unref(finding->reproducer);
    g_free(finding);
}

cg_finding_t *cg_finding_from_json(const json_t *object, GError **error)
{
    g_autoptr(cg_finding_t) finding = g_new(cg_finding_t, 1);
    return cg_record_from_json(&cg_finding_record, object, finding, error)
               ? g_steal_pointer(&finding)
               : NULL;
}

void cg_finding_encode(const cg_finding_t *finding, GByteArray *out)
{
    g_autoptr(json_t) object = cg_record_to_json(&cg_finding_record, finding);
    cg_put_json(out, object);
    cg_put_bytes(out, finding->reproducer);
}

cg_finding_t *cg_finding_decode(cg_reader_t *in)
{
    g_autoptr(json_t) object = cg_get_json(in);
    cg_finding_t *finding = g_new(cg_finding_t, 1);
    in->failed |= !cg_record_from_json(&cg_finding_record, object, finding, NULL);
    finding->reproducer = cg_get_bytes(in);
    return finding;
}
