/* keeping.h - copies the swept builds while the sweep runs, before their tree is rebuilt. */
#pragma once

#include "proto/settings/settings.h"
#include "worker/lib/toolchain/copies.h"

/* Start from {0}. */
typedef struct {
    guint builds_max;
    cg_copying_t copying;
    GArray *toolchains;
    GThread *thread;
} cg_keeping_t;

gboolean cg_keeping_read(cg_keeping_t *keeping, const cg_settings_t *settings, GError **error);

/* The newest of TOOLCHAINS comes last. */
void cg_keeping_start(cg_keeping_t *keeping, const char *folder, GArray *toolchains,
                      const volatile int *signal);

/* Waits for the copies, and removes the oldest. A copy that fails is only noted. */
void cg_keeping_finish(cg_keeping_t *keeping);
