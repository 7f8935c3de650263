/* paths.h - a report's paths, made relative to the corpus. */
#pragma once

#include "coordinator/lib/report/model.h"

/* The folders of REPORT's corpus and of earlier sweeps', for cg_relative_paths(). */
GArray *cg_corpus_roots(const cg_report_t *report, const cg_catalog_t *catalog);

/* TEXT, which is a path or may hold some, with each relative to its root. Of a path elsewhere only
 * the last name is left. The result is TEXT itself, or interned. */
const char *cg_relative_paths(const GArray *roots, const char *text);
