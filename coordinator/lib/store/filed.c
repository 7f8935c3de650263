#include "coordinator/lib/store/filed.h"

const char *const cg_filed_state_names[] = {"unknown", "open", "closed", NULL};
const char *const cg_rerun_names[] = {"passes", "untried", "changed", "reproduces", NULL};

static CG_DEFINE_RECORD(cg_filed_crash, "a report's crash",
                        CG_FIELDS(cg_filed_crash_t, build, is_changed, operations),
                        CG_FIELDS(cg_filed_crash_t, id, outcome, verdict, normalised, pass),
                        CG_FIELDS(cg_filed_crash_t, function, backend, code_offset, frames),
                        CG_FIELDS(cg_filed_crash_t, pass_is_from_command, shared, opaque,
                                  blames_caller));

CG_DEFINE_RECORD(cg_filed, "a tracker's report", CG_FIELDS(cg_filed_t, version, address, title),
                 CG_HEX(cg_filed_t, hash, FALSE),
                 CG_ENUM(cg_filed_t, state, cg_filed_state_names, FALSE),
                 CG_LIST(cg_filed_t, crashes, &cg_filed_crash_record, FALSE),
                 CG_ENUM(cg_filed_t, rerun, cg_rerun_names, FALSE),
                 CG_FIELDS(cg_filed_t, passes_on, llvm, remark));

static GPtrArray *interned(char **words)
{
    GPtrArray *list = g_ptr_array_new();
    for (; *words; words++)
        g_ptr_array_add(list, (gpointer)g_intern_string(*words));
    return list;
}

cg_filed_crash_t *cg_filed_add_crash(cg_filed_t *report, const cg_signature_t *signature,
                                     const char *build, char **operations)
{
    cg_filed_crash_t crash = {
        .build = g_intern_string(build),
        .operations = interned(operations),
        .id = g_intern_string(signature->id),
        .outcome = g_intern_string(cg_outcome_name(signature->outcome)),
        .verdict = g_intern_string(cg_verdict_name(signature->verdict)),
        .normalised = g_intern_string(signature->normalised),
        .pass = g_intern_string(signature->pass),
        .function = g_intern_string(signature->function),
        .backend = g_intern_string(signature->backend),
        .code_offset = g_intern_string(signature->code_offset),
        .frames = interned(signature->frames),
        .pass_is_from_command = signature->pass_is_from_command,
        .shared = signature->shared,
        .opaque = signature->opaque,
        .blames_caller = signature->blames_caller,
    };
    g_array_append_val(report->crashes, crash);
    return &g_array_index(report->crashes, cg_filed_crash_t, report->crashes->len - 1);
}

cg_signature_t *cg_filed_signature(const cg_filed_crash_t *crash)
{
    cg_signature_t *signature = g_new(cg_signature_t, 1);
    *signature = (cg_signature_t){
        .normalised = g_strdup(crash->normalised),
        .pass = g_strdup(crash->pass),
        .function = g_strdup(crash->function),
        .backend = g_strdup(crash->backend),
        .code_offset = g_strdup(crash->code_offset),
        .frames = g_new0(char *, crash->frames->len + 1),
        .pass_is_from_command = crash->pass_is_from_command,
        .shared = crash->shared,
        .opaque = crash->opaque,
        .blames_caller = crash->blames_caller,
    };
    g_strlcpy(signature->id, crash->id, sizeof signature->id);
    while (signature->outcome + 1 < CG_OUTCOMES &&
           !g_str_equal(cg_outcome_name(signature->outcome), crash->outcome))
        signature->outcome++;
    cg_verdict_parse(crash->verdict, &signature->verdict);
    for (guint i = 0; i < crash->frames->len; i++)
        signature->frames[i] = g_strdup(crash->frames->pdata[i]);
    return signature;
}
