#include "corpus-tools/import/parsers.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/exec/executor.h"

void cg_parsers_clear(cg_parsers_t *parsers)
{
    g_clear_pointer(&parsers->executors, g_ptr_array_unref);
}

static gboolean add_first(cg_parsers_t *parsers, GError **error)
{
    cg_toolchain_t first;
    parsers->executors = g_ptr_array_new_with_free_func((GDestroyNotify)cg_executor_free);
    if (!cg_toolchain_find(parsers->llvm, NULL, &first, parsers->llvm ? error : NULL))
        return !parsers->llvm;
    g_ptr_array_add(parsers->executors, cg_executor_new(&first));
    return TRUE;
}

/* An old report may have syntax that only an old LLVM reads. */
static void add_installed(cg_parsers_t *parsers)
{
    g_autoptr(GArray) installed = cg_toolchain_list();
    CG_EACH (const cg_toolchain_t, toolchain, installed) {
        if (toolchain->build != cg_executor_toolchain(parsers->executors->pdata[0])->build)
            g_ptr_array_add(parsers->executors, cg_executor_new(toolchain));
    }
    parsers->has_installed = TRUE;
}

gboolean cg_parsers_try(cg_parsers_t *parsers, GBytes *block, char **refusal, GError **error)
{
    static cg_pattern_t complaint = CG_PATTERN("error: (?:.*error: )?(.*)");
    if (!parsers->executors && !add_first(parsers, error))
        return FALSE;
    g_autofree char *first_complaint = NULL;
    for (guint i = 0; i < parsers->executors->len; i++) {
        g_auto(cg_result_t) result = {0};
        if (!cg_executor_print(parsers->executors->pdata[i], block, parsers->limits, &result,
                               error))
            return FALSE;
        if (result.outcome != CG_INVALID || result.reason != CG_REASON_SYNTAX)
            return TRUE;
        if (!first_complaint)
            first_complaint = cg_pattern_find(&complaint, result.text);
        if (!parsers->has_installed)
            add_installed(parsers);
    }
    if (first_complaint)
        *refusal = g_strconcat("a block that no LLVM here parses: ", first_complaint, NULL);
    return TRUE;
}
