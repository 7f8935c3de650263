/* model_parts.h - the parts of cg_report_build(). Results are owned by the caller. */
#pragma once

#include "corpus-tools/report/model.h"

static inline void cg_set_count(json_t *object, const char *key, guint64 count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static inline void cg_set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, cg_json_text(text));
}

/* Null where WHOLE is 0. */
static inline void cg_set_share(json_t *object, const char *key, guint64 part, guint64 whole)
{
    json_object_set_new(object, key, whole ? json_real((double)part / (double)whole) : json_null());
}

/* Adds TEXT, unless it is "" or there already, to an array of strings, which stays sorted. */
void cg_add_to_set(json_t *set, const char *text);

/* Adds the members of one hash set to another. */
void cg_add_all(GHashTable *set, GHashTable *more);

/* Sorts an array of objects by the number KEY, the largest first, and keeps the order of equals. */
void cg_sort_by(json_t *rows, const char *key);

/* What a report calls TARGET, which is "" for a module that names none. */
const char *cg_target_label(const char *target);

json_t *cg_model_bugs(const cg_catalog_t *catalog, cg_store_t *store, GError **error);
json_t *cg_model_gaps(const cg_catalog_t *catalog);
json_t *cg_model_changes(const cg_catalog_t *catalog, const json_t *baseline);
json_t *cg_model_trends(const cg_catalog_t *catalog);

/* Of a sweep in which MODULES modules have results. */
json_t *cg_model_discovery(const cg_catalog_t *catalog, guint64 modules);

/* Each survey is shown every module of the catalog's sweep, and is freed by finishing it. */
typedef struct cg_backend_survey cg_backend_survey_t;
cg_backend_survey_t *cg_backend_survey_new(const cg_catalog_t *catalog);
void cg_backend_survey_add(cg_backend_survey_t *survey, const cg_module_t *module);
/* Sets the members "backends" and "matrix". */
void cg_backend_survey_finish(cg_backend_survey_t *survey, json_t *report);

typedef struct cg_corpus_survey cg_corpus_survey_t;
cg_corpus_survey_t *cg_corpus_survey_new(const cg_catalog_t *catalog);
void cg_corpus_survey_add(cg_corpus_survey_t *survey, const cg_module_t *module);
/* Sets the members "corpus" and "discovery". */
void cg_corpus_survey_finish(cg_corpus_survey_t *survey, json_t *report);

/* Modules and their yield by folder. BUGS are the cg_bug_t that MODULE shows. */
typedef struct cg_origins cg_origins_t;
cg_origins_t *cg_origins_new(void);
void cg_origins_add(cg_origins_t *origins, const cg_module_t *module, const GPtrArray *bugs);
json_t *cg_origins_finish(cg_origins_t *origins);
