/* growth.h - what passes between the coordinator and the slots that grow modules, and what is
 * stored of it. See docs/growing.md. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/entry.h"

enum {
    CG_GROWTH_VERSION = 1,  /* of the stored records */
    CG_REACH_BITS = 1 << 16 /* for each backend: one for each form of instruction, by its hash */
};

/* The parts of a configuration that no flag has fixed. */
enum {
    CG_VARIES_SELECTOR = 1,
    CG_VARIES_VERIFIER = 2,
    CG_VARIES_OPTIMIZER = 4,
    CG_VARIES_MODELS = 8,
};

/* The details of a GROW message. Its items are the parents. */
typedef struct {
    guint64 seed;
    guint32 ms;
    GArray *configs; /* of guint32: those of the matrix for one backend and LLVM */
    guint32 varies;
    char *reached; /* CG_REACH_BITS in base64; NULL to grow blindly */
} cg_grow_task_t;
CG_DECLARE_RECORD(cg_grow_task)

/* A try is one function under one configuration. */
typedef struct {
    guint64 made, invalid; /* functions; the verifier rejected the invalid ones */
    guint64 tries;
    guint64 repeats;         /* tries that failed in a known way */
    guint64 avoided;         /* not tried, being too like a known failure */
    guint64 unsuited;        /* not tried, as they use what the target lacks */
    guint64 rejected;        /* tries whose text the target's parser or verifier refused */
    guint64 too_slow;        /* given up while making progress */
    guint64 probes, refused; /* plain calls of intrinsics, and those that a subtarget lacks */
    guint64 lost_orders;     /* LLVM or the mutator crashed while making a batch */
    guint64 compiling_us, making_us;
} cg_grow_counts_t;
extern const cg_record_t cg_grow_counts_record;

void cg_grow_counts_add(cg_grow_counts_t *sum, const cg_grow_counts_t *more);

/* A module that a slot proposes to keep. */
typedef struct {
    char *text;
    guint32 parent;  /* 1 + the place of the task's item, or 0 */
    GArray *reached; /* of guint32: the bits that it was the first to reach */
    /* If it fails in a way that the slot did not know: */
    guint64 key; /* each bug id and build has a few keys, and one module is kept for each */
    json_t *config;
    const char *bug; /* the id, unless the text shows it to be noise */
} cg_proposal_t;
extern const cg_record_t cg_proposal_record;

/* The details of the answer. */
typedef struct {
    cg_grow_counts_t counts;
    GArray *proposals; /* of cg_proposal_t */
} cg_grow_result_t;
CG_DECLARE_RECORD(cg_grow_result)

/* A kept module, stored under the hash of its text and its key. */
typedef struct {
    guint32 version;
    guint32 part; /* of the sweep that kept it, and that lists it if it fails */
    char *text;
    char *parent; /* the name of the module that it was made from, or NULL */
    char *origin; /* the name of its first ancestor, if that was not grown */
    const char *backend;
    guint64 key; /* this and CONFIG are as in cg_proposal_t */
    json_t *config;
} cg_grown_t;
CG_DECLARE_RECORD(cg_grown)

/* An entry that carries GROWN's text, and is named "grown:HASH", or "grown:HASH from ORIGIN". */
cg_entry_t *cg_grown_entry(const cg_grown_t *grown);
gboolean cg_is_grown_name(const char *name);

/* Sets GROWN's parent and origin from the NAME of an entry. */
void cg_grown_set_parent(cg_grown_t *grown, const char *name);

/* What growing has done for one backend in one run. */
typedef struct {
    const char *backend;
    double seconds; /* summed over the slots */
    guint32 bugs;   /* new ids, before any experiment has judged or joined them */
} cg_backend_yield_t;
extern const cg_record_t cg_backend_yield_record;

/* One run's growing, stored under its number. */
typedef struct {
    guint32 version, sweep, part;
    double seconds;
    guint64 tasks;
    cg_grow_counts_t counts;
    guint32 kept, failing; /* modules that reached something new, or failed in a new way */
    GArray *backends;      /* of cg_backend_yield_t */
    GArray *found_at;      /* of guint32: the second at which each new id appeared */
} cg_growth_t;
CG_DECLARE_RECORD(cg_growth)

/* What has been reached on one backend, stored under its name. */
typedef struct {
    guint32 version;
    char *bits; /* in base64 */
} cg_reach_t;
CG_DECLARE_RECORD(cg_reach)

/* CG_REACH_BITS bits, owned by the caller; none is set if BASE64 is NULL or damaged. */
guint8 *cg_reach_decode(const char *base64);

/* Sets BIT, and returns whether it was clear. */
gboolean cg_reach_add(guint8 *reached, guint32 bit);
