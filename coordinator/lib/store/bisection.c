#include "coordinator/lib/store/bisection.h"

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
