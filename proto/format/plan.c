#include "proto/format/plan.h"

CG_DEFINE_RECORD(cg_plan, "the plan of a sweep",
                 CG_FIELDS(cg_plan_t, folder, spool, roots, target_tables, toolchains, configs),
                 CG_FIELDS(cg_plan_t, native, models),
                 CG_FIELDS(cg_plan_t, as_written, slots, node_memory, heartbeat_ms, seed),
                 CG_NESTED(cg_plan_t, containment, &cg_containment_record, FALSE),
                 CG_NAMED("cpu_ms", cg_plan_t, limits.cpu_ms, FALSE),
                 CG_NAMED("memory_mb", cg_plan_t, limits.memory_mb, FALSE));

CG_DEFINE_RECORD(cg_rank_status, "a rank's status",
                 CG_FIELDS(cg_rank_status_t, host, slots, fault, code));
