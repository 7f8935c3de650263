/* json.h - Jansson with the project's conventions. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A JSON string for any bytes: invalid UTF-8 becomes U+FFFD, and NULL becomes null. */
json_t *cg_json_text(const char *text);

/* An array of the same, for the NULL-terminated TEXTS. */
json_t *cg_json_texts(char *const *texts);

/* Compact text with sorted keys, so that equal values give equal bytes. Free with g_free. */
char *cg_json_dump(const json_t *value);
