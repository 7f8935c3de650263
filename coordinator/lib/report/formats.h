/* formats.h - the output formats of a report, and publishing it in all of them. */
#pragma once

#include "coordinator/lib/report/model.h"
#include "proto/base/output.h"

/* Each appends the report to OUT. */
typedef void cg_format_writer_t(GString *out, const cg_report_t *report);
cg_format_writer_t cg_write_text, cg_write_html, cg_write_markdown, cg_write_junit,
    cg_write_prometheus;

typedef struct {
    const char *name; /* NULL ends the table */
    const char *extension;
    cg_format_writer_t *write;
} cg_report_format_t;

/* The first is the default. */
extern const cg_report_format_t cg_formats[];
#define CG_FORMAT_NAMES "text, html, json, markdown, junit, prometheus"

/* A report in any format, or the index of published ones. */
extern cg_output_kind_t cg_report_output;
#define CG_REPORT_SEAL "report"

/* The format called NAME. If NAME is NULL, the one with PATH's extension, or else the default.
 * Fails with CG_ERROR_USAGE. */
const cg_report_format_t *cg_format_choose(const char *name, const char *path, GError **error);

/* Appends a record as indented JSON. */
void cg_append_json(GString *out, const cg_record_t *record, const void *value);

/* Writes REPORT into a dated folder in FOLDER and, if its sweep is the newest there, as the files
 * latest.*; then lists all that FOLDER holds in index.html. */
gboolean cg_report_publish(const cg_report_t *report, const char *folder, GError **error);

/* Fails if publishing would replace a file of FOLDER that is not cgsweep's. Call it first. */
gboolean cg_publish_check(const char *folder, GError **error);
