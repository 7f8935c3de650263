/* upstream.h - what a tracker knows of the bugs, as text and JSON. Strings are interned. */
#pragma once

#include "coordinator/lib/catalog/upstream.h"

/* Such as "https://... (open; certain: its module fails this way)". */
const char *cg_link_phrase(const cg_match_t *link);

/* Such as "known" or "likely known, closed"; "" unless a tracker was linked and BUG is known. */
const char *cg_known_label(const cg_bug_t *bug);

/* If a tracker was linked, appends how many bugs it knows. Then come at most MOST of its open
 * reports that no longer reproduce, and of its closed ones that still do. */
void cg_lines_of_upstream(GString *out, const cg_catalog_t *catalog, guint most);

json_t *cg_filed_to_json(const cg_filed_t *report);

/* An array of BUG's reports, the surest first. */
json_t *cg_links_to_json(const cg_bug_t *bug);
