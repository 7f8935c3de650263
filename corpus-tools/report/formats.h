/* formats.h - the forms of a report. Each only presents the model, and appends to OUT. */
#pragma once

#include "proto/base/json.h"

typedef struct {
    const char *name; /* NULL ends the table */
    const char *extension;
    void (*write)(GString *out, const json_t *report);
} cg_format_t;

/* Text comes first. */
extern const cg_format_t cg_formats[];

/* The format called NAME, or without one, that of PATH's extension, or else text. Fails with
 * CG_ERROR_USAGE. */
const cg_format_t *cg_format_choose(const char *name, const char *path, GError **error);

void cg_write_text(GString *out, const json_t *report);
void cg_write_html(GString *out, const json_t *report);
void cg_write_json(GString *out, const json_t *report);
void cg_write_markdown(GString *out, const json_t *report);
void cg_write_junit(GString *out, const json_t *report);
void cg_write_prometheus(GString *out, const json_t *report);
