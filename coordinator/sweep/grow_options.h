/* grow_options.h - what the settings ask of growing. */
#pragma once

#include "coordinator/matrix/matrix.h"

typedef struct {
    double seconds;      /* 0 without --grow */
    gboolean takes_rest; /* SECONDS count from the start of the run, not of the phase */
    gboolean is_blind;
    guint32 seed, varies;
    double slowness; /* how much longer a task should last, for an LLVM that is slow to start one */
} cg_grow_options_t;

/* TIME_LIMIT is 0 if there is none. Fails with CG_ERROR_USAGE. */
gboolean cg_grow_options_read(cg_grow_options_t *options, const cg_settings_t *settings,
                              double time_limit, GError **error);

/* Gives each toolchain of MATRIX a library that builds modules. Fails with CG_ERROR_USAGE unless
 * MATRIX has a configuration to grow them for. */
gboolean cg_grow_options_fit(cg_grow_options_t *options, cg_matrix_t *matrix, cg_limits_t limits,
                             GError **error);
