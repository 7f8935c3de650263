/* json.h - bugs as the commands print them in JSON. Results are owned by the caller. */
#pragma once

#include "coordinator/lib/catalog/catalog.h"

/* BUG as `cgcorpus bugs --json` gives it. */
json_t *cg_bug_to_json(const cg_bug_t *bug);
json_t *cg_bug_ids(const GPtrArray *bugs);

/* The members that stand for CONFIG in `cgcorpus results`. */
json_t *cg_config_to_json(const cg_catalog_t *catalog, const cg_config_t *config);

/* Sets "revision" in OBJECT, to null for "". Returns OBJECT. */
json_t *cg_with_revision(json_t *object, const char *revision);

/* Its commit, or else its range and why; null for NULL. */
json_t *cg_bisection_to_json(const cg_bisection_t *bisection);
