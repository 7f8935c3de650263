/* settings.h - a command's options: from the flag, else CGSWEEP_<NAME>, else the settings file. */
#pragma once

#include "proto/model/config.h"

typedef struct {
    const char *name;     /* without dashes; NULL ends a table */
    char letter;          /* the short form, or 0 */
    const char *argument; /* its name in --help; NULL for a switch */
    const char *help;
    gboolean repeats;
    const char *fallback; /* the default, or NULL */
} cg_option_t;

typedef struct {
    const char *usage;   /* such as "show ID" */
    const char *summary; /* one line */
    /* The names, separated by spaces, of the settings that it takes besides "config". Only
     * these are also read from the environment and the file. */
    const char *settings;
    const cg_option_t *options; /* its own flags, or NULL */
} cg_command_line_t;

#define CG_STORE_SETTINGS "state redis namespace redis-wait redis-ca"
#define CG_LIMIT_SETTINGS "timeout memory"
#define CG_CONTAINMENT_SETTINGS "containment allow-read allow-write"

/* The setting NAME, or NULL. */
const cg_option_t *cg_setting_named(const char *name);

typedef struct cg_settings cg_settings_t;

/* Exits after printing --help or --version. Fails with CG_ERROR_USAGE. */
cg_settings_t *cg_settings_parse(const cg_command_line_t *line, char **argv, GError **error);
void cg_settings_free(cg_settings_t *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_settings_t, cg_settings_free)

/* The lines of a file that a person typed, without byte-order mark, CRs or no-break spaces.
 * Owned by the caller. Fails with CG_ERROR_INPUT. */
char **cg_settings_read_lines(const char *path, GError **error);

/* Results are borrowed. Lists are NULL-terminated, and empty rather than NULL. */
const char *const *cg_settings_arguments(const cg_settings_t *settings);
const char *const *cg_settings_list(const cg_settings_t *settings, const char *name);
const char *cg_settings_get(const cg_settings_t *settings, const char *name); /* or NULL */
gboolean cg_settings_switch(const cg_settings_t *settings, const char *name);
/* Whether the user set NAME, as opposed to its default applying. */
gboolean cg_settings_given(const cg_settings_t *settings, const char *name);

/* Each leaves its result alone if NAME has no value, and names the setting in its error. */
gboolean cg_settings_count(const cg_settings_t *settings, const char *name, guint least, guint most,
                           guint *count, GError **error);
/* "90", "1.5s", "20m", "8h", "2d", or SLURM's "[D-]HH:MM:SS" and "MM:SS". */
gboolean cg_settings_seconds(const cg_settings_t *settings, const char *name, double *seconds,
                             GError **error);
/* "512M", "2G", "2GiB"; a bare number is bytes. */
gboolean cg_settings_size(const cg_settings_t *settings, const char *name, guint64 *bytes,
                          GError **error);
typedef enum {
    CG_FAIL_ON_NEW,
    CG_FAIL_ON_REGRESSION,
    CG_FAIL_NEVER,
} cg_fail_on_t;

/* From "fail-on". Always sets its result. */
gboolean cg_settings_fail_on(const cg_settings_t *settings, cg_fail_on_t *condition,
                             GError **error);
/* From CG_LIMIT_SETTINGS. */
gboolean cg_settings_limits(const cg_settings_t *settings, cg_limits_t *limits, GError **error);
/* From CG_CONTAINMENT_SETTINGS. Clear the record afterwards, even on failure. */
gboolean cg_settings_containment(const cg_settings_t *settings, cg_containment_t *containment,
                                 GError **error);
