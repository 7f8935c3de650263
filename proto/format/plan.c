#include "proto/format/plan.h"

/* A path is any bytes, which JSON is not. */
static json_t *escaped(const char *path)
{
    g_autofree char *text = g_strescape(path, NULL);
    return json_string(text);
}

static const char *unescaped(const json_t *object, const char *name)
{
    g_autofree char *path = g_strcompress(cg_json_string(object, name));
    return g_intern_string(path);
}

json_t *cg_plan_to_json(const cg_plan_t *plan)
{
    return json_pack("{so so sO sO sO sO sO sb sI sI sI sI sI sI}", "folder", escaped(plan->folder),
                     "spool", escaped(plan->spool), "roots", plan->roots, "toolchains",
                     plan->toolchains, "target_tables", plan->target_tables, "configs",
                     plan->configs, "native", plan->native, "as_written", plan->as_written,
                     "cpu_ms", (json_int_t)plan->limits.cpu_ms, "memory_mb",
                     (json_int_t)plan->limits.memory_mb, "slots", (json_int_t)plan->slots,
                     "node_memory", (json_int_t)plan->node_memory, "heartbeat_ms",
                     (json_int_t)plan->heartbeat_ms, "seed", (json_int_t)plan->seed);
}

cg_plan_t cg_plan_from_json(const json_t *object)
{
    return (cg_plan_t){
        .folder = unescaped(object, "folder"),
        .spool = unescaped(object, "spool"),
        .roots = json_object_get(object, "roots"),
        .toolchains = json_object_get(object, "toolchains"),
        .target_tables = json_object_get(object, "target_tables"),
        .configs = json_object_get(object, "configs"),
        .native = json_object_get(object, "native"),
        .as_written = json_is_true(json_object_get(object, "as_written")),
        .limits = {(guint32)cg_json_int(object, "cpu_ms"),
                   (guint32)cg_json_int(object, "memory_mb")},
        .slots = (guint)cg_json_int(object, "slots"),
        .node_memory = (guint64)cg_json_int(object, "node_memory"),
        .heartbeat_ms = (guint)cg_json_int(object, "heartbeat_ms"),
        .seed = (guint)cg_json_int(object, "seed"),
    };
}
