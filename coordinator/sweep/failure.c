#include "coordinator/sweep/failure.h"

#include "proto/base/error.h"
#include "proto/base/text.h"

static gboolean follows_gate(cg_store_t *store)
{
    guint32 latest = 0;
    g_autoptr(cg_sweep_description_t) sweep = NULL;
    return cg_store_latest_sweep(store, &latest, NULL) &&
           cg_store_get(store, CG_TABLE_SWEEPS, latest, (void **)&sweep, NULL) && sweep &&
           (*sweep->tested || sweep->is_gate);
}

void cg_save_early_failure(cg_setup_t *setup, const GError *failure)
{
    static const volatile int no_waiting = 1;
    cg_sweep_run_t *run = &setup->run;
    const char *fail_on = cg_settings_get(setup->settings, "fail-on");
    gboolean is_gate =
        !g_strcmp0(fail_on, "regression") || cg_settings_get(setup->settings, "baseline");
    gboolean is_awaited = is_gate || fail_on;
    if (run->id.run || cg_settings_switch(setup->settings, "dry-run") ||
        !(is_awaited || g_error_matches(failure, CG_ERROR, CG_ERROR_ENVIRONMENT)))
        return;
    /* A wrong flag leaves no state behind. */
    gboolean makes_state = is_awaited && !g_error_matches(failure, CG_ERROR, CG_ERROR_USAGE);
    if (!run->store)
        run->store =
            cg_store_open(setup->settings, makes_state ? CG_STORE_CREATE : CG_STORE_EXISTING, NULL);
    if (!run->store)
        return;
    cg_store_set_interrupt(run->store, &no_waiting);
    if (!is_awaited && !follows_gate(run->store))
        return;
    g_autoptr(cg_sweep_description_t) sweep = cg_record_new(&cg_sweep_description_record);
    g_autofree char *message = cg_text_line(failure->message);
    sweep->failure = g_intern_string(message);
    sweep->is_gate = is_gate;
    if (setup->baseline.build) {
        sweep->baseline = setup->baseline.build;
        sweep->tested = setup->baseline.tested;
    }
    g_autofree char *identity = g_uuid_string_random(); /* nothing resumes it */
    cg_run_progress_t progress = {.state = CG_RUN_STOPPED, .host = g_get_host_name()};
    if (cg_store_begin_run(run->store, identity, 1, 1, sweep, &run->id, NULL))
        cg_store_update_run(run->store, &run->id, &progress, NULL);
}
