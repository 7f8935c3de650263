/* steering.h - tells which functions will only fail in a known way again, from the operations and
 * types of those that did. Its size is fixed. */
#pragma once

#include "proto/base/text.h"

enum {
    CG_STEERING_TRAITS = 1 << 15
};

typedef struct {
    struct {
        guint16 tries, waste;
    } traits[CG_STEERING_TRAITS]; /* by hash */
} cg_steering_t;

/* The traits of a function's CODE, as guint32. LANE sets apart selectors, which fail differently.
 */
GArray *cg_steering_traits(cg_span_t code, guint lane);

/* WASTE is 0 for a try that passed, 1 for a known failure, and more for one that took long. */
void cg_steering_learn(cg_steering_t *steering, const GArray *traits, guint waste);

/* The percentage of such functions to leave out; never all, so that it can change its mind. */
guint cg_steering_aversion(const cg_steering_t *steering, const GArray *traits);
