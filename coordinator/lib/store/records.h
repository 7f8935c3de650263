/* records.h - the records in the store's tables, other than findings and experiments' results.
 * Lists of strings hold interned ones. */
#pragma once

#include "proto/model/config.h"

/* The "version" of history records and marks. A record with a higher one is refused. */
enum {
    CG_RECORD_VERSION = 1
};

/* Stands for the grown modules, among a sweep's corpus and a report's origins. */
#define CG_GROWN_ORIGIN "grown"

/* A configuration that was asked for, but that fails on a trivial module. */
typedef struct {
    cg_config_t config;
    const char *message;
} cg_dead_config_t;

/* What a sweep was asked to do. */
typedef struct {
    guint32 number; /* the store sets these four */
    gint64 started;
    guint32 parts;
    const char *identity;
    GPtrArray *corpus, *builds;
    GArray *configs;               /* of guint32: the matrix */
    GArray *dead;                  /* of cg_dead_config_t */
    guint32 cpu_ms, memory_mb;     /* for each job */
    const char *baseline, *tested; /* the builds that it compares job by job, or "" */
    gboolean has_every_target;     /* --target is "all" */
    /* A run that fails before its first job is stored as a sweep of nothing, with its error. */
    const char *failure;
    gboolean is_gate; /* that run was to compare two builds */
} cg_sweep_description_t;
CG_DECLARE_RECORD(cg_sweep_description)

typedef enum {
    CG_GATE_PASSED,
    CG_GATE_FAILED,
    CG_GATE_UNDECIDED, /* nothing is known to have broken, but evidence is missing */
    CG_GATE_RESULTS
} cg_gate_t;

extern const char *const cg_gate_names[];

/* How a build fared against one baseline, on one corpus and matrix. It outlives pruning. */
typedef struct {
    const char *tested;
    cg_gate_t result;
} cg_gate_result_t;
CG_DECLARE_RECORD(cg_gate_result)

typedef enum {
    CG_RUN_RUNNING,
    CG_RUN_LOST, /* never stored: it is running, but has been silent for too long */
    CG_RUN_STOPPED,
    CG_RUN_COMPLETE,
} cg_run_state_t;

extern const char *const cg_run_state_names[];

typedef enum {
    CG_RUN_LISTING, /* and compiling what is listed */
    CG_RUN_COMPILING,
    CG_RUN_GROWING,
    CG_RUN_DIAGNOSING,
    CG_RUN_CHECKING, /* the jobs that seem to have broken */
} cg_run_phase_t;

extern const char *const cg_run_phase_names[];

/* How far a run has come. One that has only just begun has a state and no counts. */
typedef struct {
    guint32 run, sweep, part; /* the store sets these four */
    gint64 updated;
    cg_run_state_t state;
    const char *host;
    cg_run_phase_t phase;
    guint32 ranks, slots, bugs;
    guint32 diagnosed, undiagnosed, questions; /* bugs; experiments that are waiting or running */
    guint64 tries;                             /* of growing */
    guint64 modules, jobs, jobs_done, jobs_reused;
    gboolean listing_done; /* the whole corpus has been listed */
    double jobs_per_second, seconds;
    double seconds_left; /* NaN while there is no estimate */
} cg_run_progress_t;
CG_DECLARE_RECORD(cg_run_progress)

/* What a sweep found. It is small, and is kept when the sweep is pruned. */
typedef struct {
    guint32 version, sweep;
    guint32 order; /* sweeps are ordered by when they first finished */
    gint64 started;
    gboolean complete;
    double seconds;
    GPtrArray *corpus;
    GPtrArray *builds, *versions, *revisions; /* oldest LLVM first; see cg_history_revisions() */
    guint64 modules, duplicates, left_out;
    guint64 jobs;                       /* that have run */
    json_t *outcomes;                   /* name to the number of jobs */
    json_t *verdicts;                   /* name to the number of distinct bugs */
    GPtrArray *new, *regressed, *fixed; /* ids of the listed bugs that became so in this sweep */
    json_t *ids; /* a bug id that no earlier record has, to a finding's key */
    /* Maps from findings' keys, which stay valid when findings are grouped in another way: */
    json_t *findings;   /* to the number of jobs that showed it */
    json_t *noise;      /* to true, if its bug's verdict was not "bug" */
    json_t *passing;    /* to the version on which its bug turned out to be fixed */
    json_t *passing_on; /* to that version's build */
    json_t *reproduced; /* to the version on which its bug came back */
    json_t *superseded; /* to true, if later results have replaced all that showed it */
    json_t *became;     /* to a key of the bug that its bug shows as in a later LLVM */
} cg_history_t;
CG_DECLARE_RECORD(cg_history)

/* A bug as a mark names it. The findings' keys still lead to it if its id changes. */
typedef struct {
    const char *id;
    GPtrArray *keys;
} cg_anchor_t;

/* What a user can set on a bug. NULL means not set. */
typedef struct {
    char *verdict, *note, *url;
    json_t *ignored; /* true or false */
} cg_mark_values_t;

/* One `cgcorpus mark`. */
typedef struct {
    guint32 version;
    cg_anchor_t bug;
    cg_mark_values_t set;
    cg_anchor_t merge; /* the bug to merge it into; its id is "" for none */
    json_t *split; /* "backend", "site" or "pass", the keys of the findings to split off, or NULL */
} cg_stored_mark_t;
CG_DECLARE_RECORD(cg_stored_mark)

/* The results of an old build, in the short form of catalog/folding.c. */
typedef struct {
    guint32 version;
    char *results; /* base64 */
} cg_folded_t;
CG_DECLARE_RECORD(cg_folded)

/* How often the stock tools failed a job of one configuration that a runner had passed. */
typedef struct {
    guint32 runner; /* its version */
    guint32 count;
} cg_disagreements_t;
CG_DECLARE_RECORD(cg_disagreements)

/* A finding that looked like a hang, but where a job has been seen to go on. */
typedef struct {
    guint32 finding;
} cg_finished_hang_t;
CG_DECLARE_RECORD(cg_finished_hang)

/* The blocks of one build that one run has reached, until its sweep is complete. */
typedef struct {
    guint32 sweep;
    const char *build;
    char *states; /* a cg_reach_state_t for each block, as base64 of a zstd frame */
} cg_reached_blocks_t;
CG_DECLARE_RECORD(cg_reached_blocks)
