#include "coordinator/schedule/yield.h"

#include <math.h>

#include "proto/model/backend.h"

/* What is assumed of a backend before it is tried. */
static const double assumed_bugs = 2, assumed_seconds = 10;

cg_backend_yield_t *cg_yield_of(GArray *yields, const char *backend)
{
    CG_EACH (cg_backend_yield_t, yield, yields) {
        if (yield->backend == backend)
            return yield;
    }
    g_array_append_vals(yields, &(cg_backend_yield_t){.backend = backend}, 1);
    return &g_array_index(yields, cg_backend_yield_t, yields->len - 1);
}

/* The root keeps one backend with many shallow bugs from taking all the time. */
static double weight_of(const cg_backend_yield_t *yield)
{
    double rate = (yield->bugs + assumed_bugs) / (yield->seconds + assumed_seconds);
    return sqrt(rate) * (1 + cg_backend(yield->backend)->usage);
}

guint cg_yield_choose(const GArray *yields, gboolean is_blind, GRand *random)
{
    guint chosen = 0;
    double total = 0;
    for (guint i = 0; i < yields->len; i++) {
        double weight = is_blind ? 1 : weight_of(&g_array_index(yields, cg_backend_yield_t, i));
        total += weight;
        if (g_rand_double(random) * total < weight)
            chosen = i;
    }
    return chosen;
}
