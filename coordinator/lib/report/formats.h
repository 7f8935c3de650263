/* formats.h - the output formats of a report. */
#pragma once

#include "coordinator/lib/report/model.h"
#include "proto/base/output.h"

/* Each format's name and file extension; the first is the default. The format NAME is the function
 * cg_write_NAME(), in NAME.c, which appends the report to OUT. */
// clang-format off
#define CG_FORMATS(FORMAT) \
    FORMAT(text, ".txt") \
    FORMAT(html, ".html") \
    FORMAT(json, ".json") \
    FORMAT(markdown, ".md") \
    FORMAT(junit, ".xml") \
    FORMAT(prometheus, ".prom")
// clang-format on

#define CG_DECLARE_FORMAT(name, extension)                                                         \
    void cg_write_##name(GString *out, const cg_report_t *report);
CG_FORMATS(CG_DECLARE_FORMAT)

/* The constant string "text, html, ...", followed by SUFFIX. */
#define CG_FORMAT_NAME(name, extension) ", " #name
// NOLINTNEXTLINE(bugprone-macro-parentheses): SUFFIX is joined to a string literal
#define CG_FORMAT_NAMES(suffix) &(CG_FORMATS(CG_FORMAT_NAME) suffix)[2]

typedef struct {
    const char *name; /* NULL ends the table */
    const char *extension;
    void (*write)(GString *out, const cg_report_t *report);
} cg_format_t;

extern const cg_format_t cg_formats[];

/* A report in any format, or the index of published ones. */
extern cg_output_kind_t cg_report_output;
#define CG_REPORT_SEAL "report"

/* The format called NAME. If NAME is NULL, the one with PATH's extension, or else the default.
 * Fails with CG_ERROR_USAGE. */
const cg_format_t *cg_format_choose(const char *name, const char *path, GError **error);

/* Appends a record as indented JSON. */
void cg_append_json(GString *out, const cg_record_t *record, const void *value);
