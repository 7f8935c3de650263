/* phrase.h - the model's values in words, the same in every format.
 * Results are not yet escaped. They are interned, so that callers can nest them and free nothing.
 */
#pragma once

#include "coordinator/lib/report/model.h"
#include "proto/base/text.h"

/* Interns TEXT, and frees it. */
const char *cg_phrase_take(char *text);
#define cg_phrase(...) cg_phrase_take(g_strdup_printf(__VA_ARGS__))

/* TEXT as one line. Control characters become \xNN, and bytes that are not UTF-8 become U+FFFD. */
const char *cg_phrase_line(const char *text);

/* "1,200", and "1,200 jobs" for the noun "job". */
#define cg_phrase_number(count) cg_phrase_take(cg_text_count(count))
const char *cg_phrase_count(guint64 count, const char *noun);

/* "1,200", "3.4" or "0.012". */
const char *cg_phrase_rate(double rate);

/* The first MOST of TEXTS, and how many are left. */
const char *cg_phrase_list(const GPtrArray *texts, guint most);
const char *cg_phrase_backends(const GPtrArray *backends, guint most); /* as LLVM spells them */
const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most);

/* All of WORDS, with spaces between. */
const char *cg_phrase_words(const GPtrArray *words);

const char *cg_phrase_date(gint64 seconds);
