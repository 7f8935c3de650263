/* crash_script.h - the script and the source that clang writes when it crashes. */
#pragma once

#include <glib.h>

typedef struct {
    char *name;     /* the script's */
    char **command; /* its -cc1 line */
    guint clang_major;
    char **sources; /* the names that its source may have, the likeliest first */
} cg_crash_script_t;

/* NULL unless TEXT, from the file NAME, is such a script. It is parsed, never run. */
cg_crash_script_t *cg_crash_script_parse(const char *name, GBytes *text);
void cg_crash_script_free(cg_crash_script_t *reproducer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_crash_script_t, cg_crash_script_free)

/* Whether a file called NAME could be a reproducer's source. */
gboolean cg_may_be_reproducer_source(const char *name);

/* The path of the script that stands beside the source at PATH, owned by the caller; or NULL. */
char *cg_crash_script_of(const char *path);

/* The content of the regular file at PATH; NULL if it is missing or over the size limit. */
GBytes *cg_reproducer_read(const char *path);

typedef struct cg_pairing cg_pairing_t;

cg_pairing_t *cg_pairing_new(void);
void cg_pairing_free(cg_pairing_t *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_pairing_t, cg_pairing_free)

/* Keeps the file NAME if it is a script, or if it is a member of an archive and may be a script's
 * source. Returns whether it did. */
gboolean cg_pairing_keep(cg_pairing_t *pairing, const char *name, GBytes *text, gboolean is_member);

/* Gets a script with its source, or either alone. NAME is the source's if there is one. */
typedef void (*cg_pair_taker_t)(const char *name, const cg_crash_script_t *script, GBytes *source,
                                gpointer data);

/* Hands over all that was kept. A source that was not kept is looked for on disk. */
void cg_pairing_finish(cg_pairing_t *pairing, cg_pair_taker_t take, gpointer data);
