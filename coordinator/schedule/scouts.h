/* scouts.h - which configurations to try first on a module, going by the bugs found so far.
 *
 * A lane is a backend with one selector, or one opt pipeline. Its optimizing levels mostly fail
 * alike, but -O0 keeps operations that they fold away. So a module gets at most two scouts from a
 * lane: one at -O0, and one that optimizes. */
#pragma once

#include "proto/model/config.h"

/* A job costs as much as its module's bytes plus this many. */
enum {
    CG_FIXED_COST = 2000
};

/* The bugs that some kind of work has found, and what it has cost. */
typedef struct {
    double bugs, cost;
} cg_yield_t;

/* The new bugs that a unit of its cost can be expected to bring. */
double cg_expected_yield(cg_yield_t yield);

typedef struct cg_scouts cg_scouts_t;

/* Borrows RANDOM. */
cg_scouts_t *cg_scouts_new(GRand *random);
void cg_scouts_free(cg_scouts_t *scouts);

void cg_scouts_declare(cg_scouts_t *scouts, guint32 number, const cg_config_t *config);
guint cg_scouts_lanes(const cg_scouts_t *scouts);
gboolean cg_scouts_share_lane(const cg_scouts_t *scouts, guint32 first, guint32 second);

/* Moves up to COUNT of the configurations in WAITING to CHOSEN, in their order. */
void cg_scouts_choose(cg_scouts_t *scouts, guint count, double job_cost, GArray *waiting,
                      GArray *chosen);

/* Tells it that the configuration NUMBER showed a new bug. */
void cg_scouts_reward(cg_scouts_t *scouts, guint32 number);
