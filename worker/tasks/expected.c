#include "worker/tasks/expected.h"

#include "proto/model/backend.h"
#include "worker/lib/lit/lit.h"

/* Runs COMMAND only once for each module. Sets *FAILURE to NULL if it passes. */
static gboolean failure_of(cg_module_t *loaded, const cg_config_t *command,
                           const cg_signature_t **failure, GError **error)
{
    if (!loaded->own_failures)
        loaded->own_failures =
            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cg_signature_free);
    if (!g_hash_table_contains(loaded->own_failures, command->stages)) {
        cg_job_t job = {
            .config = command, .module = loaded->bytes, .limits = loaded->slot->rank->plan.limits};
        g_auto(cg_result_t) result = {0};
        if (!cg_slot_run(loaded->slot, loaded->toolchain->build, &job, &result, error))
            return FALSE;
        g_hash_table_insert(loaded->own_failures, (gpointer)command->stages,
                            g_steal_pointer(&result.signature));
    }
    *failure = g_hash_table_lookup(loaded->own_failures, command->stages);
    return TRUE;
}

gboolean cg_module_expects(cg_module_t *loaded, const cg_config_t *config,
                           const cg_signature_t *failure, gboolean *is_expected, GError **error)
{
    *is_expected = FALSE;
    for (guint i = 0; i < loaded->commands->len && !*is_expected; i++) {
        cg_config_t command = g_array_index(loaded->commands, cg_config_t, i);
        command.triple =
            cg_triple_as_written(&command, loaded->bytes, loaded->toolchain->host_triple);
        gboolean is_for_other_backend = cg_config_generates_code(&command) &&
                                        cg_backend(command.triple) != cg_backend(config->triple);
        if (is_for_other_backend ||
            (!command.expects_failure && loaded->expectation != CG_LIT_SHOULD_FAIL))
            continue;
        const cg_signature_t *own = NULL;
        if (!failure_of(loaded, &command, &own, error))
            return FALSE;
        *is_expected = own && cg_signature_same_failure(own, failure);
    }
    return TRUE;
}
