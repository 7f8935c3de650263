/* signature.h - from crash text to a bug's identity. Pure and thread-safe.
 * The same path serves text from a runner, from llc or opt, and from a pasted report. */
#pragma once

#include "proto/model/outcome.h"

/* Any change to the rules that can change an id or a verdict must raise this. */
#define CG_SIGNATURE_VERSION 7

enum {
    CG_ID_LENGTH = 10,
    CG_FORMER_IDS_MAX = 4
};

typedef char cg_id_t[CG_ID_LENGTH + 1]; /* hex */

/* What a crash text says is missing, where an experiment can check that. */
typedef enum {
    CG_CLAIM_NONE,
    CG_CLAIM_UNSUPPORTED, /* by a word that internal errors use too */
    CG_CLAIM_GLOBAL_ISEL, /* with fallback on, SelectionDAG would take over here */
    CG_CLAIM_INTRINSIC,   /* the feature for one of the backend's own */
    CG_CLAIM_SCALABLE,    /* a scalable vector type */
    CG_CLAIM_TAIL_CALL,
} cg_claim_t;

/* Strings are never NULL, and "" when unknown. */
typedef struct {
    cg_id_t id;
    cg_id_t former_ids[CG_FORMER_IDS_MAX]; /* that earlier rules gave this failure */
    guint former_count;
    cg_outcome_t outcome;    /* CG_INVALID if the tool rejected its input; never ok or skipped */
    cg_ending_kind_t ending; /* if the text is a job's; else CG_ENDING_NONE */
    char *message;           /* as LLVM printed it, one line */
    char *normalised;        /* without the details that vary */
    char *pass;              /* for a verifier, the pass before it */
    gboolean pass_is_from_command; /* and so not spelt as a stack dump has it */
    gboolean pass_is_unknown; /* the new pass manager names no machine pass, and no frame did */
    char *function;           /* the IR function being compiled, unquoted and without "@" */
    char **frames;            /* function names, innermost meaningful one first */
    char *command;
    char *backend;       /* as cg_backend_of() names it */
    char *code_offset;   /* of the failing frame in its page; tells causes apart within one build */
    char *title;         /* fit for an issue tracker */
    gboolean shared;     /* the failing code serves all targets, so the id leaves the backend out */
    gboolean opaque;     /* several causes give this text; reduction tells them apart */
    gboolean overflowed; /* the stack did */
    gboolean blames_caller; /* it failed in a helper, so only the stack shows the culprit */
    cg_verdict_t verdict;   /* from the text alone; "bug" when in doubt */
    char *reason;
    cg_claim_t claim;
} cg_signature_t;

/* The signature of one failed job's TEXT; never NULL. BACKEND is the job's, or NULL to read it
 * from the text. */
cg_signature_t *cg_signature_of(const char *text, const char *backend);

/* Every crash in a log, a Markdown page or mail HTML, in order, as cg_signature_t. */
GPtrArray *cg_signatures_in(const char *document);

/* Whether ID is SIGNATURE's, or was under earlier rules. */
gboolean cg_signature_has_id(const cg_signature_t *signature, const char *id);

/* Whether the IR or machine verifier complains, or itself fails on the code that it checks. */
gboolean cg_signature_is_from_verifier(const cg_signature_t *signature);

/* Whether one is a hang, and the other runs out of memory in the same pass. An endless loop that
 * allocates meets either limit first, depending on its speed. */
gboolean cg_signature_same_loop(const cg_signature_t *a, const cg_signature_t *b);

/* Whether A and B are one such loop, or one failure seen through different means, such as a runner
 * and llc, whose frames may be named differently. */
gboolean cg_signature_same_failure(const cg_signature_t *a, const cg_signature_t *b);

void cg_signature_free(cg_signature_t *signature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_signature_t, cg_signature_free)
