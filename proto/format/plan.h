/* plan.h - what every worker must know of a sweep before its first task. */
#pragma once

#include "proto/model/config.h"

/* Strings are interned. */
typedef struct {
    const char *folder; /* relative paths start here */
    const char *spool;
    json_t *roots;         /* the corpus paths that every node must see */
    json_t *toolchains;    /* as cg_toolchain_to_json() gives them */
    json_t *target_tables; /* the users' files */
    json_t *configs;       /* the matrix: number to configuration */
    json_t *native;        /* configurations that lack a target, which each module supplies */
    gboolean as_written;
    cg_limits_t limits;
    guint slots;         /* per rank */
    guint64 node_memory; /* 0 to go by what the node has */
    guint heartbeat_ms;
    guint seed;
} cg_plan_t;

json_t *cg_plan_to_json(const cg_plan_t *plan);

/* The result borrows from OBJECT. */
cg_plan_t cg_plan_from_json(const json_t *object);
