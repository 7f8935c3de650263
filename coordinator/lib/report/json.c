/* json.c - the report as JSON. records.c has its members. */
#include "coordinator/lib/report/formats.h"

static int append_piece(const char *piece, size_t size, void *out)
{
    g_string_append_len(out, piece, (gssize)size);
    return 0;
}

void cg_append_json(GString *out, const cg_record_t *record, const void *value)
{
    g_autoptr(json_t) object = cg_record_to_json(record, value);
    json_dump_callback(object, append_piece, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    g_string_append_c(out, '\n');
}

void cg_write_json(GString *out, const cg_report_t *report)
{
    cg_append_json(out, &cg_report_record, report);
}
