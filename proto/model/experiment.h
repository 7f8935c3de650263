/* experiment.h - the results of experiments on a finding, as they are sent and stored. */
#pragma once

#include "proto/model/backend.h"
#include "proto/model/finding.h"

/* Every result begins with the weight of the reproducer that the experiment ran. A result with
 * another weight is out of date, because a smaller reproducer has replaced that one. */

/* From the strongest evidence to the weakest. */
typedef enum {
    CG_CONFIRMED, /* stock llc or opt fails the same way */
    CG_UNEXAMINED,
    CG_FLAKY,
    CG_RUNNER_ONLY,
    CG_CONFIRMATIONS
} cg_confirmation_t;

extern const char *const cg_confirmation_names[];

typedef struct {
    guint64 weight;
    guint32 rules;                  /* the version of the rules that gave the verdict */
    cg_confirmation_t confirmation; /* a timeout that is no bug stays CG_UNEXAMINED */
    const char *verdict;            /* its name; "" leaves the verdict to the crash text */
    char *reason;
    /* The crash text with the verifier switched on or off, if the same function then fails in
     * another way; else NULL. */
    char *with_verifier, *without_verifier;
    gboolean finishes; /* a timeout got past its pass when it was given more time */
} cg_examination_t;
CG_DECLARE_RECORD(cg_examination)

typedef enum {
    CG_REPLAY_UNKNOWN, /* that LLVM rejects the module, or does not know all that it asks for */
    CG_REPLAY_PASSES,
    CG_REPLAY_SAME,
    CG_REPLAY_CHANGED, /* it fails in another way */
} cg_replay_result_t;

extern const char *const cg_replay_result_names[];

/* Begins the remark of a replay on a build that lacks something which the failure needs. */
#define CG_DOES_NOT_KNOW "it does not know "

typedef struct {
    guint64 weight;
    cg_replay_result_t result;
    char *text;           /* what the tool printed */
    const char *remark;   /* why the result is CG_REPLAY_UNKNOWN, else "" */
    gboolean is_invalid;  /* that LLVM parses the module, but its IR verifier rejects it */
    gboolean is_checked;  /* false if an earlier release stored it: only CG_REPLAY_SAME is sure */
    gboolean is_isolated; /* another function failed first, so only its own was compiled */
} cg_replay_t;
CG_DECLARE_RECORD(cg_replay)

/* Has either MODULE or ERROR. */
typedef struct {
    guint64 weight;
    char *module;           /* the reduced IR or MIR, as text */
    cg_config_t config;     /* the reduced command: one written stage */
    char *text;             /* the crash text of the two under stock tools */
    const char *cause;      /* a pipeline's guilty pass, else the operations; "" if not certain */
    const char *unfinished; /* why it may shrink further, or "" */
    const char *error;      /* why it could not be reduced */
    gboolean is_stripped;   /* it is finished, and the failure needs each name and string in it */
} cg_reduction_t;
CG_DECLARE_RECORD(cg_reduction)

/* What compiling a reduced module in other ways has shown. */
typedef struct {
    guint64 weight;
    guint32 rules;       /* the version of the rules that gave the ids in TRIGGERS */
    const char *verdict; /* its name, if the failure is noise after all; else "" */
    char *reason;
    GPtrArray *triggers;  /* of cg_trigger(): how it fails at other levels and on other backends */
    gboolean survives_o2; /* it still fails after the usual IR optimizations */
    gboolean needs_flags; /* it fails only under a selector, pass or flag that is not the default */
    gboolean needs_triple; /* it passes for its backend's usual triple */
} cg_diagnosis_t;
CG_DECLARE_RECORD(cg_diagnosis)

/* Stands for the failure with the signature ID on the backend of TRIPLE. Interned. */
const char *cg_trigger(const char *id, const char *triple);
const cg_backend_t *cg_trigger_backend(const char *trigger);

/* FINDING with the module, command and crash text of REDUCTION, which must have a module. It has a
 * weight of its own, so experiments can run on it as on any finding. Owned by the caller. */
cg_finding_t *cg_reduced_finding(const cg_finding_t *finding, const cg_reduction_t *reduction);
guint64 cg_reduced_weight(const cg_finding_t *finding, const cg_reduction_t *reduction);
