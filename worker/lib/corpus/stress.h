/* stress.h - the source "stress:FIRST[-LAST][:SIZE]": modules that llvm-stress makes. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 first, last; /* seeds, inclusive */
    guint64 size;
} cg_stress_t;

/* Whether SOURCE is meant as such a range, and is not the name of a file. */
gboolean cg_is_stress(const char *source);

/* Fails with CG_ERROR_INPUT. */
gboolean cg_stress_parse(const char *source, cg_stress_t *range, GError **error);

/* RANGE as a source, owned by the caller. */
char *cg_stress_name(cg_stress_t range);

/* Runs the llvm-stress in the folder TOOLS. Fails with CG_ERROR_ENVIRONMENT if it cannot start,
 * and with CG_ERROR_INPUT if it gives no module for this seed. */
GBytes *cg_stress_module(const char *tools, guint64 seed, guint64 size, GError **error);
