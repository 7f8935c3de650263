#include "coordinator/lib/store/records.h"
#include "coordinator/lib/store/bisection.h"

const char *const cg_run_state_names[] = {"running", "lost", "stopped", "complete", NULL};
const char *const cg_run_phase_names[] = {"listing",    "compiling", "growing",
                                          "diagnosing", "checking",  NULL};
const char *const cg_gate_names[] = {"passed", "failed", "undecided", NULL};

static CG_DEFINE_RECORD(cg_dead_config, "a configuration that was left out",
                        CG_NESTED(cg_dead_config_t, config, &cg_config_record, FALSE),
                        CG_FIELD(cg_dead_config_t, message));

CG_DEFINE_RECORD(
    cg_sweep_description, "a sweep", CG_OPTIONAL(cg_sweep_description_t, number),
    CG_OPTIONAL(cg_sweep_description_t, started),

    CG_FIELDS(cg_sweep_description_t, parts, identity, corpus, builds, cpu_ms, memory_mb),
    CG_OPTIONAL(cg_sweep_description_t, baseline), CG_OPTIONAL(cg_sweep_description_t, tested),
    CG_OPTIONAL(cg_sweep_description_t, has_every_target),
    CG_OPTIONAL(cg_sweep_description_t, failure), CG_OPTIONAL(cg_sweep_description_t, is_gate),
    CG_LIST(cg_sweep_description_t, configs, NULL, FALSE),
    CG_LIST(cg_sweep_description_t, dead, &cg_dead_config_record, FALSE));

CG_DEFINE_RECORD(cg_gate_result, "the result of a gate", CG_FIELD(cg_gate_result_t, tested),
                 CG_ENUM(cg_gate_result_t, result, cg_gate_names, FALSE));

CG_DEFINE_RECORD(cg_run_progress, "a run", CG_OPTIONAL(cg_run_progress_t, run),
                 CG_OPTIONAL(cg_run_progress_t, sweep), CG_OPTIONAL(cg_run_progress_t, part),
                 CG_OPTIONAL(cg_run_progress_t, updated), CG_DEFAULTED(cg_run_progress_t, bugs),
                 CG_ENUM(cg_run_progress_t, phase, cg_run_phase_names, TRUE),
                 CG_OPTIONAL(cg_run_progress_t, diagnosed),
                 CG_OPTIONAL(cg_run_progress_t, undiagnosed),
                 CG_OPTIONAL(cg_run_progress_t, questions), CG_OPTIONAL(cg_run_progress_t, tries),
                 CG_DEFAULTED(cg_run_progress_t, host), CG_DEFAULTED(cg_run_progress_t, jobs),
                 CG_DEFAULTED(cg_run_progress_t, jobs_done),
                 CG_DEFAULTED(cg_run_progress_t, jobs_per_second),
                 CG_DEFAULTED(cg_run_progress_t, jobs_reused),
                 CG_DEFAULTED(cg_run_progress_t, listing_done),
                 CG_DEFAULTED(cg_run_progress_t, modules), CG_DEFAULTED(cg_run_progress_t, ranks),
                 CG_DEFAULTED(cg_run_progress_t, seconds),
                 CG_NULLABLE("seconds_left", cg_run_progress_t, seconds_left),
                 CG_DEFAULTED(cg_run_progress_t, slots),
                 CG_ENUM(cg_run_progress_t, state, cg_run_state_names, FALSE));

CG_DEFINE_RECORD(cg_history, "the record of a sweep",
                 CG_FIELDS(cg_history_t, version, sweep, order, started, complete, seconds),
                 CG_FIELDS(cg_history_t, corpus, builds, versions),
                 CG_NULLABLE("revisions", cg_history_t, revisions),
                 CG_FIELDS(cg_history_t, modules, duplicates, left_out, jobs, outcomes, verdicts),
                 CG_FIELDS(cg_history_t, new, regressed, fixed, ids),
                 CG_FIELDS(cg_history_t, findings, passing, reproduced, superseded, became),
                 CG_OPTIONAL(cg_history_t, noise), CG_OPTIONAL(cg_history_t, passing_on));

static CG_DEFINE_RECORD(cg_anchor, "a mark's bug", CG_OPTIONAL(cg_anchor_t, id),
                        CG_OPTIONAL(cg_anchor_t, keys));

static CG_DEFINE_RECORD(cg_mark_values, "what a mark sets", CG_OPTIONAL(cg_mark_values_t, verdict),
                        CG_OPTIONAL(cg_mark_values_t, note), CG_OPTIONAL(cg_mark_values_t, url),
                        CG_OPTIONAL(cg_mark_values_t, ignored));

CG_DEFINE_RECORD(cg_stored_mark, "a mark", CG_FIELD(cg_stored_mark_t, version),
                 CG_INLINE(cg_stored_mark_t, bug, &cg_anchor_record),
                 CG_NESTED(cg_stored_mark_t, set, &cg_mark_values_record, FALSE),
                 CG_NESTED(cg_stored_mark_t, merge, &cg_anchor_record, TRUE),
                 CG_OPTIONAL(cg_stored_mark_t, split));

CG_DEFINE_RECORD(cg_disagreements, "a count of disagreements",
                 CG_FIELDS(cg_disagreements_t, runner, count));

CG_DEFINE_RECORD(cg_finished_hang, "a hang that finished", CG_FIELD(cg_finished_hang_t, finding));

CG_DEFINE_RECORD(cg_folded, "the results of an old build",
                 CG_FIELDS(cg_folded_t, version, results));

static const char *const result_names[] = {"unreadable", "passes", "other-crash",
                                           "fails",      "flaky",  NULL};
const char *const cg_goal_names[] = {"first-bad", "fixing", NULL};

static CG_DEFINE_RECORD(cg_commit_replay, "a replay at a commit",
                        CG_FIELDS(cg_commit_replay_t, reproducer, runs),
                        CG_ENUM(cg_commit_replay_t, result, result_names, FALSE),
                        CG_OPTIONAL(cg_commit_replay_t, remark),
                        CG_OPTIONAL(cg_commit_replay_t, other_id));

CG_DEFINE_RECORD(cg_built_commit, "a built commit",
                 CG_FIELDS(cg_built_commit_t, commit, recipe, build, version, is_broken),
                 CG_LIST(cg_built_commit_t, replays, &cg_commit_replay_record, FALSE));

CG_DEFINE_RECORD(cg_commit, "a commit", CG_FIELDS(cg_commit_t, hash, subject, author, url),
                 CG_OPTIONAL(cg_commit_t, pull_request),
                 CG_OPTIONAL(cg_commit_t, pull_request_url));

CG_DEFINE_RECORD(cg_bisection, "a bisection", CG_ENUM(cg_bisection_t, goal, cg_goal_names, FALSE),
                 CG_FIELDS(cg_bisection_t, keys, build, time, bound, fails_at_bound),
                 CG_NESTED(cg_bisection_t, commit, &cg_commit_record, FALSE),
                 CG_FIELDS(cg_bisection_t, after, until, commits, why));

CG_DEFINE_RECORD(cg_reached_blocks, "the blocks that a run has reached",
                 CG_FIELDS(cg_reached_blocks_t, sweep, build, states));
