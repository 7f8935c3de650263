#include "corpus-tools/commands/diff_jobs.h"

#include <stdio.h>

#include "coordinator/lib/listing/json.h"
#include "proto/base/error.h"

static const cg_toolchain_t *toolchain_of(const cg_catalog_t *catalog, const cg_diff_end_t *end)
{
    const cg_toolchain_t *swept = cg_catalog_toolchain(catalog, end->side.build);
    return swept || !end->toolchain.build ? swept : &end->toolchain;
}

gboolean cg_job_diff_load(cg_job_diff_t *diff, const cg_query_t *query, const cg_diff_end_t *from,
                          const cg_diff_end_t *to, GError **error)
{
    const cg_catalog_t *catalog = query->catalog;
    const cg_toolchain_t *baseline = toolchain_of(catalog, from);
    const cg_toolchain_t *tested = toolchain_of(catalog, to);
    const cg_sweep_description_t *latest = cg_latest_sweep_with(catalog, to->side.build, FALSE);
    guint32 number = to->side.record ? to->side.record->sweep : 0;
    number = number || !latest ? number : latest->number;
    if (!baseline || !tested || !number)
        return cg_fail(error, CG_ERROR_INPUT,
                       "the state has no jobs of LLVM %s to compare; sweep it with --baseline",
                       baseline ? to->side.version : from->side.version);
    diff->sweep = cg_sweep_load(query->store, number, error);
    if (diff->sweep)
        diff->comparison =
            cg_comparison_new(catalog, query->store, diff->sweep, baseline, tested, error);
    return diff->comparison != NULL;
}

void cg_job_diff_clear(cg_job_diff_t *diff)
{
    g_clear_pointer(&diff->comparison, cg_comparison_free);
    g_clear_pointer(&diff->sweep, cg_sweep_free);
}

static void print_job(const cg_catalog_t *catalog, const cg_job_change_t *job)
{
    g_autoptr(json_t) line = json_pack("{so}", "module", cg_json_text(job->module));
    g_autoptr(json_t) config = cg_config_to_json(catalog, job->config);
    g_autoptr(json_t) result =
        json_pack("{ss ss so ss}", "before", cg_outcome_name(job->before), "after",
                  cg_outcome_name(job->after), "bug", cg_json_text(job->bug ? job->bug->id : NULL),
                  "change", cg_job_change_name(job->kind));
    json_object_update(line, config);
    json_object_update(line, result);
    json_dumpf(line, stdout, JSON_COMPACT);
    putchar('\n');
}

void cg_job_diff_print(const cg_job_diff_t *diff, const cg_catalog_t *catalog)
{
    CG_EACH (const cg_job_change_t, job, diff->comparison->jobs) {
        if (job->before != job->after)
            print_job(catalog, job);
    }
    if (diff->comparison->obstacle)
        cg_note("more may have broken: %s", diff->comparison->obstacle);
}
