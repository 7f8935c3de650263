#include "coordinator/matrix/single_passes.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"

/* An empty function would not make a pass ask for what it lacks. */
static const char ordinary_module[] =
    "@total = global i32 0\n"
    "declare i32 @other(i32)\n"
    "define i32 @probe(ptr %p, i32 %n) {\n"
    "entry:\n"
    "  br label %loop\n"
    "loop:\n"
    "  %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n"
    "  %at = getelementptr i32, ptr %p, i32 %i\n"
    "  %v = load i32, ptr %at\n"
    "  switch i32 %v, label %latch [ i32 1, label %call  i32 2, label %early ]\n"
    "call:\n"
    "  %r = call i32 @other(i32 %v)\n"
    "  %small = icmp ult i32 %r, 7\n"
    "  %s = select i1 %small, i32 %r, i32 %i\n"
    "  store i32 %s, ptr @total\n"
    "  br label %latch\n"
    "latch:\n"
    "  %next = add i32 %i, 1\n"
    "  %more = icmp slt i32 %next, %n\n"
    "  br i1 %more, label %loop, label %done\n"
    "early:\n"
    "  ret i32 %i\n"
    "done:\n"
    "  ret i32 0\n"
    "}\n";

/* The standard output of opt --print-passes, or NULL if it fails. */
static gboolean print_passes(const cg_toolchain_t *toolchain, cg_limits_t limits, char **listing,
                             GError **error)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    cg_config_t config = cg_config_blank();
    config.stages = cg_stage(NULL, CG_WORDS("opt", "-print-passes"));
    limits.cpu_ms = CG_ENGINE_CHECK_MS;
    cg_job_t job = {&config, nothing, limits, .stock = TRUE, .wants_output = TRUE};
    g_auto(cg_result_t) result = {0};
    if (!cg_executor_run(executor, &job, &result, error))
        return FALSE;
    *listing = result.module ? cg_bytes_to_string(result.module) : NULL;
    return TRUE;
}

/* ENTRY is "NAME" or "NAME<PARAMETER;...>". */
static void add_pass(GPtrArray *passes, const cg_target_table_t *table, const char *entry)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "<"));
    /* Alone, instcombine aborts if one round is not enough, which is meant for its own tests. */
    g_autofree char *pipeline =
        g_strconcat(name, strstr(entry, "no-verify-fixpoint") ? "<no-verify-fixpoint>" : "", NULL);
    const char *pass = g_intern_string(pipeline);
    if (*name && !cg_target_table_matches(table->omitted, name) &&
        !g_ptr_array_find(passes, pass, NULL))
        g_ptr_array_add(passes, (char *)pass);
}

GPtrArray *cg_single_passes(const cg_toolchain_t *toolchain, const cg_target_table_t *table,
                            cg_limits_t limits, GError **error)
{
    /* The other headings are those of analyses, and of machine passes, which opt cannot run. */
    static cg_pattern_t heading = CG_PATTERN("^(Module|CGSCC|Function|Loop|LoopNest) passes");
    g_autofree char *listing = NULL;
    if (!print_passes(toolchain, limits, &listing, error))
        return NULL;
    GPtrArray *passes = g_ptr_array_new();
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);
    gboolean lists_passes = FALSE;
    for (char **line = lines; *line; line++) {
        if (**line != ' ')
            lists_passes = cg_pattern_matches(&heading, *line);
        else if (lists_passes)
            add_pass(passes, table, g_strstrip(*line));
    }
    if (!passes->len)
        cg_note("opt --print-passes of LLVM %s lists no pass, so only the table's pipelines run",
                cg_toolchain_label(toolchain));
    return passes;
}

gboolean cg_probe_single_pass(cg_executor_t *executor, const cg_config_t *config,
                              cg_candidate_t *candidate, guint32 memory_mb, GError **error)
{
    g_auto(cg_result_t) result = {0};
    if (!cg_probe_compile(executor, config, ordinary_module, (cg_limits_t){CG_PROBE_MS, memory_mb},
                          &result, error))
        return FALSE;
    if (result.outcome == CG_OK && !*result.text)
        return TRUE;
    candidate->result = CG_PROBE_DEAD;
    candidate->cause = g_strdup(result.outcome == CG_OK ? "the pass prints"
                                                        : "alone, the pass fails on a plain loop");
    return TRUE;
}
