/* error.h - the one error domain, its exit statuses, and messages for the user. */
#pragma once

#include <glib.h>

#define CG_ERROR cg_error_quark()
GQuark cg_error_quark(void);

typedef enum {
    CG_ERROR_USAGE,       /* wrong flags or settings */
    CG_ERROR_INPUT,       /* a file that cannot be used */
    CG_ERROR_FORMAT,      /* corrupt or newer stored data */
    CG_ERROR_ENVIRONMENT, /* LLVM, Redis, the disk, the launcher */
    CG_ERROR_STOPPED,     /* interrupted; the same command resumes */
    CG_ERROR_DAMAGED,     /* a pack or a stored record that is no longer as it was written */
} cg_error_t;

enum {
    CG_EXIT_DONE = 0,
    CG_EXIT_CONDITION = 1,
    CG_EXIT_USAGE = 2,
    CG_EXIT_ENVIRONMENT = 3,
    CG_EXIT_RESUMABLE = 75,
};

/* Sets ERROR and returns FALSE. */
gboolean cg_fail(GError **error, cg_error_t code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Prints "program: message" on stderr, with control characters made visible. */
void cg_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints ERROR and returns its exit status. Errors of other domains are the environment's. */
int cg_report_error(const GError *error);
