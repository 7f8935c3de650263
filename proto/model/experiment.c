#include "proto/model/experiment.h"

#include <string.h>

#include "proto/base/bytes.h"

const char *const cg_confirmation_names[] = {"confirmed", "unexamined", "flaky", "runner-only",
                                             NULL};
const char *const cg_replay_result_names[] = {"unknown", "passes", "same", "changed", NULL};

CG_DEFINE_RECORD(cg_examination, "an examination", CG_HEX(cg_examination_t, weight, FALSE),
                 CG_ENUM(cg_examination_t, confirmation, cg_confirmation_names, FALSE),
                 CG_OPTIONAL(cg_examination_t, verdict), CG_OPTIONAL(cg_examination_t, reason),
                 CG_OPTIONAL(cg_examination_t, finishes), CG_OPTIONAL(cg_examination_t, rules),
                 CG_OPTIONAL(cg_examination_t, with_verifier),
                 CG_OPTIONAL(cg_examination_t, without_verifier));

CG_DEFINE_RECORD(cg_replay, "a replay", CG_HEX(cg_replay_t, weight, FALSE),
                 CG_ENUM(cg_replay_t, result, cg_replay_result_names, FALSE),
                 CG_FIELD(cg_replay_t, text), CG_OPTIONAL(cg_replay_t, remark),
                 CG_OPTIONAL(cg_replay_t, is_invalid), CG_OPTIONAL(cg_replay_t, is_checked),
                 CG_OPTIONAL(cg_replay_t, is_isolated));

CG_DEFINE_RECORD(cg_reduction, "a reduction", CG_HEX(cg_reduction_t, weight, FALSE),
                 CG_OPTIONAL(cg_reduction_t, module),
                 CG_NESTED(cg_reduction_t, config, &cg_config_record, TRUE),
                 CG_OPTIONAL(cg_reduction_t, text), CG_OPTIONAL(cg_reduction_t, cause),
                 CG_OPTIONAL(cg_reduction_t, unfinished), CG_OPTIONAL(cg_reduction_t, error),
                 CG_OPTIONAL(cg_reduction_t, is_stripped));

CG_DEFINE_RECORD(cg_diagnosis, "a diagnosis", CG_HEX(cg_diagnosis_t, weight, FALSE),
                 CG_OPTIONAL(cg_diagnosis_t, rules), CG_OPTIONAL(cg_diagnosis_t, verdict),
                 CG_OPTIONAL(cg_diagnosis_t, reason), CG_OPTIONAL(cg_diagnosis_t, needs_triple),
                 CG_FIELDS(cg_diagnosis_t, triggers, survives_o2, needs_flags));

const char *cg_trigger(const char *id, const char *triple)
{
    g_autofree char *trigger = g_strconcat(id, " ", cg_backend_of(triple), NULL);
    return g_intern_string(trigger);
}

const cg_backend_t *cg_trigger_backend(const char *trigger)
{
    const char *space = strchr(trigger, ' ');
    return cg_backend(space ? space + 1 : "");
}

static cg_config_t reduced_config(const cg_finding_t *finding, const cg_reduction_t *reduction)
{
    cg_config_t config = reduction->config;
    config.build = finding->config.build;
    config.llvm = finding->config.llvm;
    return config;
}

guint64 cg_reduced_weight(const cg_finding_t *finding, const cg_reduction_t *reduction)
{
    cg_config_t config = reduced_config(finding, reduction);
    g_autofree char *command = cg_config_key(&config);
    return cg_hash64(reduction->module) ^ cg_hash64(command);
}

cg_finding_t *cg_reduced_finding(const cg_finding_t *finding, const cg_reduction_t *reduction)
{
    cg_finding_t changed = *finding;
    changed.text = reduction->text;
    changed.is_minimal = !reduction->unfinished || !*reduction->unfinished;
    changed.config = reduced_config(finding, reduction);
    changed.weight = cg_reduced_weight(finding, reduction);
    g_autoptr(json_t) description = cg_record_to_json(&cg_finding_record, &changed);
    cg_finding_t *reduced = cg_finding_from_json(description, NULL);
    reduced->reproducer = g_bytes_new(reduction->module, strlen(reduction->module));
    return reduced;
}
