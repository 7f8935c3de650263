/* filed.h - the record of a report in a bug tracker, as `cgcorpus link` has read and run it. */
#pragma once

#include "proto/base/record.h"
#include "worker/lib/crash/signature.h"

typedef enum {
    CG_FILED_UNKNOWN,
    CG_FILED_OPEN,
    CG_FILED_CLOSED,
} cg_filed_state_t;

/* What a report's modules do on one LLVM. Of several answers the greatest holds. */
typedef enum {
    CG_RERUN_PASSES,
    CG_RERUN_UNTRIED, /* nothing was run, or its passing says nothing */
    CG_RERUN_CHANGED, /* it fails, but not as reported */
    CG_RERUN_REPRODUCES,
} cg_rerun_t;

extern const char *const cg_filed_state_names[], *const cg_rerun_names[];

/* A crash that a report shows, or that its module gave. The signature is kept and not the text,
 * because every command would otherwise read a whole tracker's text again. */
typedef struct {
    const char *build;     /* that ran the module; "" for the report's own text */
    gboolean is_changed;   /* the module failed, but not as reported */
    GPtrArray *operations; /* in the failing function, or else in the report's modules */
    const char *id, *outcome, *verdict, *normalised, *pass, *function, *backend, *code_offset;
    GPtrArray *frames;
    gboolean pass_is_from_command, shared, opaque, blames_caller;
} cg_filed_crash_t;

typedef struct {
    guint32 version;
    char *address; /* its URL, or else its file */
    char *title;
    guint64 hash; /* of its text */
    cg_filed_state_t state;
    GArray *crashes;      /* of cg_filed_crash_t */
    GPtrArray *passes_on; /* the builds on which it would have shown its crash, and did not */
    cg_rerun_t rerun;     /* on LLVM, the label of the newest that it was run on */
    const char *llvm;
    const char *remark; /* why it is untried, or how it fails instead */
} cg_filed_t;
CG_DECLARE_RECORD(cg_filed)

/* Adds SIGNATURE to REPORT's crashes, and returns it there. OPERATIONS ends in NULL. */
cg_filed_crash_t *cg_filed_add_crash(cg_filed_t *report, const cg_signature_t *signature,
                                     const char *build, char **operations);

/* What comparing signatures needs of CRASH. Owned by the caller. */
cg_signature_t *cg_filed_signature(const cg_filed_crash_t *crash);
