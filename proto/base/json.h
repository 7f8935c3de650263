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

typedef gboolean (*cg_json_take_t)(const json_t *entry, gpointer data, GError **error);

/* Gives TAKE each entry of the lists in TEXT, which may be nested or follow each other as pages do.
 * An entry may also stand alone. Only one is in memory at a time, since parsed JSON can take 80
 * times its size. Fails with CG_ERROR_INPUT and the line. */
gboolean cg_json_read_entries(const char *text, cg_json_take_t take, gpointer data, GError **error);
