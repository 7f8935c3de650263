/* wire.h - the messages between the coordinator and its workers. See docs/wire-format.md. */
#pragma once

#include "proto/model/config.h"
#include "proto/model/entry.h"
#include "proto/model/finding.h"
#include "proto/model/row.h"

enum {
    CG_WIRE_VERSION = 4
};

/* After this long, a slot starts no further module of its shard, and other slots get the rest. */
enum {
    CG_SHARD_OVERDUE_US = 3000000
};

typedef enum {
    /* to a worker */
    CG_MESSAGE_PLAN,
    CG_MESSAGE_SCAN,
    CG_MESSAGE_COMPILE,
    CG_MESSAGE_EXPERIMENT,
    CG_MESSAGE_CHECK,
    CG_MESSAGE_GROW,
    CG_MESSAGE_STOP,
    /* from a worker */
    CG_MESSAGE_READY,
    CG_MESSAGE_ANSWER,
    CG_MESSAGE_FAULT,
    CG_MESSAGE_ALIVE,
    CG_MESSAGE_BYE,
    CG_MESSAGE_KINDS
} cg_message_kind_t;

/* A file to scan, a module to compile, or the answer for one. In the answer to any task, an ENTRY
 * that is left out as a read failure asks the grid to try the item at PLACE on another node. */
typedef struct {
    guint32 place;        /* in an answer, the index of the task's item */
    guint64 count;        /* if not 0, the item is this many entries of ENTRY's pack */
    cg_entry_t *entry;    /* or NULL */
    cg_row_t *row;        /* or NULL; a cell's finding counts the message's hints from 1 */
    gboolean is_rejected; /* the module is invalid for every target of ROW's LLVM */
} cg_item_t;

enum {
    CG_HINT_HANGS = 1,    /* job after job has run into the time limit here */
    CG_HINT_FINISHES = 2, /* a job that looked stuck here went on to finish */
    CG_HINT_MOVED = 4,    /* a configuration's jobs now go through the tools */
    CG_HINT_GROWN = 8,    /* a failing grown module is kept under this key */
};

/* What the sender knows about a finding. With it, a worker sends only evidence that is new, and
 * stops a known hang early. */
typedef struct {
    guint64 key;
    guint64 weight; /* of the smallest reproducer so far */
    guint32 flags;
} cg_hint_t;

/* The hint that MODULE has used up the whole time limit at the finding KEY. */
cg_hint_t cg_hint_of_hang(guint64 key, const cg_hash_t *module);

/* The hint that the configuration numbered CONFIG has moved to the tools. */
cg_hint_t cg_hint_of_move(guint32 config);

/* The hint that a failing grown module is kept under KEY. */
cg_hint_t cg_hint_of_growth(guint64 key);

/* Owns everything that it points to. */
typedef struct {
    cg_message_kind_t kind;
    guint64 task;
    gboolean is_last;    /* of the answers to TASK */
    guint64 cpu_us;      /* spent on what this answer holds */
    json_t *details;     /* or NULL */
    GArray *items;       /* of cg_item_t */
    GArray *hints;       /* of cg_hint_t */
    GPtrArray *findings; /* of cg_finding_t */
    /* Of guint64, rising: blocks that the sender's node has newly reached. Each has the place of
     * its LLVM in the plan above its 32 bits. */
    GArray *reached;
} cg_message_t;

cg_message_t *cg_message_new(cg_message_kind_t kind, guint64 task);
void cg_message_free(cg_message_t *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_message_t, cg_message_free)

/* Takes what ITEM points to. */
void cg_message_add_item(cg_message_t *message, cg_item_t item);

/* Answers that the task's item at PLACE, called NAME, was left undone. */
void cg_message_add_undone(cg_message_t *answer, guint32 place, const char *name,
                           cg_reason_t reason, const char *detail);

/* One zstd frame. */
GBytes *cg_message_encode(const cg_message_t *message);
cg_message_t *cg_message_decode(GBytes *frame, GError **error);

/* Decodes what a frame holds. Fails with CG_ERROR_FORMAT. */
cg_message_t *cg_message_parse(GBytes *content, GError **error);

/* The details of a PLAN message: what every worker must know of a sweep before its first task. */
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
    gboolean as_written, coverage;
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
