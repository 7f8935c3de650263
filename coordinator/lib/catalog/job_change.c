#include "coordinator/lib/catalog/job_change.h"

#include "coordinator/lib/catalog/internal.h"
#include "proto/base/pattern.h"

const char *cg_job_change_name(cg_job_change_kind_t kind)
{
    static const char *const names[CG_JOB_CHANGE_KINDS] = {
        "broken", "ignored", "flaky", "near-limit", "left-out", "mended", "other", "not-compared"};
    return names[kind];
}

char *cg_check_key(const cg_job_change_t *job)
{
    g_autofree char *module = cg_hash_hex(&job->hash);
    g_autofree char *before = cg_config_key(job->config_before);
    g_autofree char *after = cg_config_key(job->config);
    g_autofree char *all = g_strdup_printf("%s %s %s %u", module, before, after, job->limit);
    cg_hash_t hash = cg_hash(all, strlen(all));
    return cg_hash_hex(&hash);
}

/* Without the line and the names, so that modules which are rejected alike share it. */
static const char *rejection_of(const cg_row_t *row, const cg_cell_t *cell)
{
    static cg_rewrite_t particulars[] = {{CG_PATTERN("^.*?error: "), ""},
                                         {CG_PATTERN("'[%@][^']*'"), "NAME"}};
    g_autofree char *complaint =
        cg_rewrite(particulars, G_N_ELEMENTS(particulars), row->complaint ? row->complaint : "");
    g_autofree char *reason = g_strconcat(
        "The module is rejected: ", *complaint ? complaint : cg_reason_name(cell->reason), NULL);
    return g_intern_string(reason);
}

static const char *reason_of(const cg_job_pair_t *pair, const cg_cell_t *cell)
{
    if (cell && cell->outcome == CG_INVALID)
        return rejection_of(pair->row, cell);
    g_autofree char *reason =
        cell ? g_strconcat("Left out: ", cg_reason_name(cell->reason), NULL)
             : g_strconcat("An empty function fails: ", pair->dead->message, NULL);
    return g_intern_string(reason);
}

/* Ignoring one bug must not hide another that broke the same module. */
static void find_bug(const cg_catalog_t *catalog, const cg_cell_t *cell, cg_job_change_t *job)
{
    job->bug = cg_catalog_bug_of(catalog, cell->finding);
    for (guint i = 0; job->bug && job->bug->ignored && i < cell->unmasked_count; i++) {
        const cg_bug_t *behind = cg_catalog_bug_of(catalog, cell->unmasked[i]);
        job->is_masked = behind && !behind->ignored;
        job->bug = job->is_masked ? behind : job->bug;
    }
}

/* A limit says little, unless experiments have shown that the bug is an endless loop. */
static gboolean is_endless(const cg_bug_t *bug)
{
    return bug && bug->verdict == CG_VERDICT_BUG && bug->confirmation == CG_CONFIRMED;
}

static gboolean shows_on(const cg_bug_t *bug, const char *build)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        if (evidence->finding->config.build == build)
            return TRUE;
    }
    return FALSE;
}

/* Whether a build that was swept under limits of up to MOST may have had more than CELL met. */
static gboolean had_more_room(cg_limits_t most, const cg_cell_t *cell)
{
    return cg_outcome_is_limit(cell->outcome) &&
           (cell->outcome == CG_TIMEOUT ? most.cpu_ms : most.memory_mb) > cell->limit;
}

/* For a job that has no check of its own: what stock tools said of its finding. */
static cg_job_change_kind_t kind_by_finding(const cg_catalog_t *catalog, const cg_job_pair_t *pair,
                                            const cg_job_change_t *job)
{
    if (job->is_narrowed)
        return pair->dead ? CG_JOB_BROKEN : CG_JOB_LEFT_OUT;
    if (cg_outcome_is_limit(job->after) && !is_endless(job->bug))
        return CG_JOB_NEAR_LIMIT;
    const cg_evidence_t *evidence = cg_evidence_numbered(catalog, pair->after->finding);
    if (!evidence || !job->bug)
        return CG_JOB_BROKEN;
    cg_confirmation_t confirmation =
        evidence->examination ? evidence->examination->confirmation : job->bug->confirmation;
    gboolean is_chance = confirmation == CG_FLAKY && shows_on(job->bug, job->config_before->build);
    return is_chance || confirmation == CG_RUNNER_ONLY ? CG_JOB_FLAKY : CG_JOB_BROKEN;
}

static cg_job_change_kind_t kind_after_passing(const cg_catalog_t *catalog,
                                               const cg_job_pair_t *pair,
                                               const cg_job_change_t *job)
{
    if (job->bug && job->bug->ignored)
        return CG_JOB_IGNORED;
    gboolean is_settled =
        job->check && (job->check->has_run_baseline || job->check->outcome == CG_OK);
    if (pair->after && had_more_room(pair->most_before, pair->after) && !is_settled)
        return CG_JOB_NOT_COMPARED;
    if (!job->check || job->check->result == CG_CHECK_UNDECIDED)
        return kind_by_finding(catalog, pair, job);
    if (job->check->result == CG_CHECK_BROKEN)
        return CG_JOB_BROKEN;
    if (job->is_narrowed)
        return CG_JOB_LEFT_OUT;
    if (job->is_widened)
        return CG_JOB_NOT_COMPARED;
    return job->check->result == CG_CHECK_NEAR_LIMIT ? CG_JOB_NEAR_LIMIT : CG_JOB_FLAKY;
}

static void judge_after_passing(const cg_catalog_t *catalog, const cg_job_pair_t *pair,
                                cg_job_change_t *job)
{
    GHashTable *checks = catalog->tables->stored[CG_TABLE_CHECKS];
    if (pair->after)
        find_bug(catalog, pair->after, job);
    job->reason = job->bug ? "" : reason_of(pair, pair->after);
    g_autofree char *key = g_hash_table_size(checks) ? cg_check_key(job) : NULL;
    job->check = key ? g_hash_table_lookup(checks, key) : NULL;
    job->kind = kind_after_passing(catalog, pair, job);
    if (job->is_narrowed && job->check && job->check->result == CG_CHECK_BROKEN)
        job->after = job->check->outcome;
}

static void judge_after_failing(const cg_catalog_t *catalog, const cg_job_pair_t *pair,
                                cg_job_change_t *job)
{
    job->bug = cg_catalog_bug_of(catalog, pair->after->finding);
    job->bug = job->bug ? job->bug : cg_catalog_bug_of(catalog, pair->before->finding);
    job->reason = job->bug ? "" : reason_of(pair, pair->before);
    if (!cg_cell_was_compiled(pair->before) || !cg_cell_was_compiled(pair->after) ||
        had_more_room(pair->most_after, pair->before))
        job->kind = CG_JOB_NOT_COMPARED;
    /* A job is not mended by leaving out the function that failed. */
    else if (job->after != CG_OK || pair->after->dropped > pair->before->dropped)
        job->kind = CG_JOB_OTHER;
    else if (cg_outcome_is_limit(job->before) && !is_endless(job->bug))
        job->kind = CG_JOB_NEAR_LIMIT;
    else
        job->kind = job->bug && job->bug->confirmation >= CG_FLAKY ? CG_JOB_FLAKY : CG_JOB_MENDED;
}

gboolean cg_judge_job(const cg_catalog_t *catalog, const cg_job_pair_t *pair, cg_job_change_t *job)
{
    const cg_cell_t *before = pair->before;
    const cg_cell_t *after = pair->after;
    gboolean is_narrowed =
        before->outcome == CG_OK && (!after || after->outcome == CG_SKIPPED ||
                                     (after->outcome == CG_OK && after->dropped > before->dropped));
    if (!is_narrowed && (!after || after->outcome == before->outcome))
        return FALSE;
    *job = (cg_job_change_t){
        .module = pair->module->name,
        .hash = pair->module->hash,
        .size = pair->module->size,
        .config_before = cg_catalog_config(catalog, before->config),
        .config = after ? cg_catalog_config(catalog, after->config) : &pair->dead->config,
        .before = before->outcome,
        .after = after ? after->outcome : CG_SKIPPED,
        .limit = after ? after->limit : 0,
        .is_narrowed = is_narrowed,
        .is_widened = before->outcome == CG_OK && after && cg_outcome_is_failure(after->outcome) &&
                      after->dropped < before->dropped,
    };
    (before->outcome == CG_OK ? judge_after_passing : judge_after_failing)(catalog, pair, job);
    return TRUE;
}

static cg_job_omission_t omit(const char *words, cg_reason_t reason, gboolean is_suspect)
{
    g_autofree char *text =
        reason ? g_strdup_printf("%s (%s)", words, cg_reason_name(reason)) : NULL;
    return (cg_job_omission_t){g_intern_string(text ? text : words), is_suspect};
}

gboolean cg_is_new_bug(const cg_bug_t *bug, const char *baseline)
{
    return bug && cg_bug_is_listed(bug) && bug->confirmation != CG_RUNNER_ONLY &&
           !shows_on(bug, baseline);
}

static gboolean shows_new_bug(const cg_catalog_t *catalog, const cg_job_pair_t *pair)
{
    return cg_is_new_bug(cg_catalog_bug_of(catalog, pair->after->finding),
                         cg_catalog_config(catalog, pair->before->config)->build);
}

static cg_job_omission_t omission_after_passing(const cg_catalog_t *catalog,
                                                const cg_job_pair_t *pair,
                                                const cg_job_change_t *job)
{
    const cg_cell_t *after = pair->after;
    gboolean is_near_limit = job->kind == CG_JOB_NEAR_LIMIT;
    if (job->kind == CG_JOB_NOT_COMPARED && cg_outcome_is_limit(job->after))
        return omit("the limits differ and the baseline cannot confirm its result", 0, TRUE);
    if (job->kind == CG_JOB_NOT_COMPARED)
        return omit("the failure is in a function that the baseline left out", 0,
                    shows_new_bug(catalog, pair));
    if (is_near_limit && !job->check)
        return omit("a limit is now met, and no sweep with this baseline has checked why", 0, TRUE);
    if (is_near_limit && job->check->outcome != CG_OK)
        return omit("both builds are at a limit", 0, FALSE);
    if (job->kind == CG_JOB_LEFT_OUT && !job->check)
        return omit("more is left out now, and no sweep that ran the baseline has checked why",
                    after ? after->reason : 0, TRUE);
    if (job->kind == CG_JOB_LEFT_OUT && job->after == CG_SKIPPED)
        return omit("the build under test skips the job", after ? after->reason : 0, FALSE);
    return (cg_job_omission_t){0};
}

cg_job_omission_t cg_job_omission(const cg_catalog_t *catalog, const cg_job_pair_t *pair,
                                  const cg_job_change_t *job)
{
    const cg_cell_t *before = pair->before;
    const cg_cell_t *after = pair->after;
    if (before->outcome == CG_OK)
        return job ? omission_after_passing(catalog, pair, job) : (cg_job_omission_t){0};
    if (!after)
        return omit("the build under test skips the job", CG_REASON_DEAD_TARGET, FALSE);
    gboolean is_alike = before->outcome == after->outcome;
    if (before->outcome == CG_INVALID)
        return omit(is_alike ? "neither build reads the module"
                             : "the baseline cannot read the module",
                    0, shows_new_bug(catalog, pair));
    if (before->outcome == CG_SKIPPED)
        return omit(is_alike ? "both builds skip the job" : "the baseline skips the job",
                    before->reason, FALSE);
    if (after->outcome == CG_INVALID)
        return omit("the build under test cannot read the module", 0, FALSE);
    if (after->outcome == CG_SKIPPED)
        return omit("the build under test skips the job", after->reason, FALSE);
    if (cg_outcome_is_limit(before->outcome) && !(job && job->kind == CG_JOB_MENDED))
        return omit("the baseline meets a limit", 0,
                    !cg_outcome_is_limit(after->outcome) && shows_new_bug(catalog, pair));
    return (cg_job_omission_t){0};
}
