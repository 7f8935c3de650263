/* finding.h - the stored evidence for one kind of failure.
 *
 * A finding is narrower than a bug: it is one signature on one backend of one LLVM build, at one
 * code site. Cells point to findings, and findings are grouped into bugs whenever they are read,
 * from their raw text, so better rules regroup what is already stored. */
#pragma once

#include "proto/base/bytes.h"
#include "proto/model/config.h"

typedef struct {
    guint64 key;        /* the same on every rank and run */
    guint32 number;     /* what cells call it; given by the store */
    guint64 weight;     /* grows with its size; of two with one key, the lighter is kept */
    cg_config_t config; /* the job's; compiling REPRODUCER with it, unchanged, gives TEXT */
    char *module;       /* where it came from */
    char *own_triple;   /* the target that the module was written for, or "" */
    char *foreign; /* what in it belongs to another target, such as "target-cpu x86-64"; or "" */
    char *text;    /* the raw crash text, valid UTF-8 */
    cg_limits_t limits;
    gboolean is_minimal; /* a finished reduction, so the failure needs all that is in it */
    GBytes *reproducer;  /* text or bitcode; NULL where only the description was loaded */
} cg_finding_t;

void cg_finding_free(cg_finding_t *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cg_finding_t, cg_finding_free)

/* Everything but the reproducer. */
extern const cg_record_t cg_finding_record;
cg_finding_t *cg_finding_from_json(const json_t *object, GError **error);

/* Everything, for the wire. */
void cg_finding_encode(const cg_finding_t *finding, GByteArray *out);
cg_finding_t *cg_finding_decode(cg_reader_t *in);
