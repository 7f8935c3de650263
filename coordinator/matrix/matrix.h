/* matrix.h - from settings to the toolchains and configurations of a sweep. */
#pragma once

#include <stdio.h>

#include "proto/settings/settings.h"
#include "worker/lib/toolchain/toolchain.h"

typedef struct {
    cg_config_t config;
    const char *cause; /* interned */
    gboolean is_swept; /* after the change that CAUSE ends with */
} cg_dead_t;

typedef struct {
    GArray *toolchains; /* of cg_toolchain_t */
    GArray *configs;    /* of cg_config_t: for every module, and each known to work */
    GArray *native;     /* of cg_config_t that lack a target, which each module supplies */
    GArray *models;     /* of guint: places in CONFIGS that are repeated for RUN lines' targets */
    gboolean as_written;
    GArray *dead; /* of cg_dead_t: asked for, but left out */
} cg_matrix_t;

/* BASELINE names one more LLVM, which comes first, or is NULL.
 * Probes on THREADS threads. Fails with CG_ERROR_USAGE for a target, CPU or pass that no toolchain
 * knows, or if nothing is left to do. */
cg_matrix_t *cg_matrix_new(const cg_settings_t *settings, const char *baseline, cg_limits_t limits,
                           guint threads, GError **error);
void cg_matrix_free(cg_matrix_t *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_matrix_t, cg_matrix_free)

/* A line for each target and selector, or pipeline. */
void cg_matrix_print(const cg_matrix_t *matrix, FILE *out);

/* Says on stderr what was left out, a line for each cause. */
void cg_matrix_report_dead(const cg_matrix_t *matrix);
