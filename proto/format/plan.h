/* plan.h - what every worker must know of a sweep before its first task, and how it replies. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/containment.h"

typedef struct {
    /* These two went through g_strescape(), since a path is any bytes and JSON is not. */
    const char *folder;       /* relative paths start here */
    const char *spool;        /* where archives are unpacked */
    GPtrArray *roots;         /* the corpus paths that every node must see */
    GPtrArray *target_tables; /* the users' files */
    json_t *toolchains;       /* an array of toolchain records */
    json_t *configs;          /* the matrix: number to configuration */
    json_t *native;           /* configurations that lack a target, which each module supplies */
    json_t *models; /* numbers in the matrix: these are repeated for the targets of RUN lines */
    gboolean as_written;
    cg_limits_t limits;
    cg_containment_t containment;
    guint slots;         /* per rank */
    guint64 node_memory; /* 0 to go by what the node has */
    guint heartbeat_ms;
    guint seed;
} cg_plan_t;

/* The details of a READY or FAULT message. */
typedef struct {
    const char *host;
    guint slots;
    const char *fault; /* why it cannot work */
    guint code;        /* that fault's cg_error_t */
} cg_rank_status_t;

extern const cg_record_t cg_plan_record, cg_rank_status_record;
