/* phrase.h - the model's values in words, the same in every format.
 * Results are not yet escaped, and owned by the caller. */
#pragma once

#include "corpus-tools/report/page.h"

/* "1,200 jobs" for the member KEY of OBJECT and the noun "job". */
char *cg_phrase_counted(const json_t *object, const char *key, const char *noun);

/* A string, or the first MOST of an array of strings and how many are left. */
char *cg_phrase_list(const json_t *value, size_t most);

/* The same for the LLVM versions at KEY, each with its revision from "revision" or "revisions". */
char *cg_phrase_llvm(const json_t *object, const char *key, size_t most);

char *cg_phrase_date(gint64 seconds);

/* What ROW holds in COLUMN: borrowed, and possibly NULL. */
const json_t *cg_column_value(const cg_column_t *column, const json_t *row);
char *cg_phrase_cell(const cg_column_t *column, const json_t *row);

/* BEFORE, a column of kind SHOW for each of LEVELS, and AFTER (or NULL), as one list. Leaves out
 * the LLVM and the selector where ROWS do not differ in them. Free with g_free. */
cg_column_t *cg_columns_with_levels(const cg_column_t *before, const json_t *levels, cg_show_t show,
                                    const cg_column_t *after, const json_t *rows);

/* The columns of a bug's grid. Free with g_free. */
cg_column_t *cg_grid_columns(const json_t *grid);

/* Such as "097d05f900 without the verifier", or "". */
char *cg_phrase_looks(const json_t *bug);

/* What there is to say of BUG, as an object from label to text, the verdict first. */
json_t *cg_phrase_bug_facts(const json_t *bug);

/* The array of strings FRAMES, one a line. */
char *cg_phrase_stack(const json_t *frames);
