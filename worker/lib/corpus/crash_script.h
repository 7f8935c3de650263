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
void cg_crash_script_free(cg_crash_script_t *parsed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_crash_script_t, cg_crash_script_free)

/* Whether a file called NAME could be a reproducer's source. */
gboolean cg_may_be_reproducer_source(const char *name);

/* The path of the script that stands beside the source at PATH, owned by the caller; or NULL. */
char *cg_crash_script_of(const char *path);
