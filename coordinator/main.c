/* main.c - cgsweep: rank 0 coordinates, and every rank can compile. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "coordinator/sweep/sweep.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/transport/link.h"
#include "worker/lib/exec/executor.h"
#include "worker/rank/worker.h"

/* If setup fails, how long to wait for the other ranks to stop. */
static const double leave_seconds = 60;

static volatile int caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
    cg_executor_stop_all();
}

/* Only rank 0 reacts to SLURM's warning signal. It saves its results and then stops the others. */
static void catch_signals(gboolean is_coordinator)
{
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    if (!is_coordinator)
        action.sa_handler = SIG_IGN;
    sigaction(SIGUSR1, &action, NULL);
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, NULL);
}

/* With --help or --version rank 0 exits without starting MPI, so the others must not start it. */
static gboolean only_asks_for_text(char **argv)
{
    static const char *const questions[] = {"--help", "--help-all", "-h", "-?", "--version", NULL};
    while (*++argv && !g_str_equal(*argv, "--")) {
        if (g_strv_contains(questions, *argv))
            return TRUE;
    }
    return FALSE;
}

static int coordinate(char **argv)
{
    g_autoptr(GError) usage_error = NULL;
    g_autoptr(cg_settings_t) settings =
        cg_settings_parse(&cg_sweep_command_line, argv, &usage_error);
    if (usage_error && only_asks_for_text(argv))
        return cg_report_error(usage_error);
    cg_live_report_t report = {0};
    gboolean is_ready = settings && cg_live_report_begin(&report, settings, &usage_error);
    g_autoptr(GError) error = NULL;
    guint ranks = cg_link_open(&error);
    if (!ranks) {
        cg_live_report_write(&report, &(cg_sweep_run_t){0}, error, NULL);
        return cg_report_error(error);
    }
    g_autoptr(cg_grid_t) grid = cg_grid_new(ranks);
    int status =
        is_ready ? cg_sweep(settings, grid, &report, &caught_signal) : cg_report_error(usage_error);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cg_note("cannot write the output: %s", g_strerror(errno));
        status = CG_EXIT_ENVIRONMENT;
    }
    cg_grid_stop(grid, leave_seconds);
    if (!cg_grid_has_ended(grid) || !cg_link_can_close())
        cg_link_abort(status, cg_grid_has_lost_host(grid));
    cg_link_close();
    return status;
}

int main(int argc, char **argv)
{
    (void)argc;
    g_set_prgname("cgsweep");
    cg_drop_relative_search_path();
    catch_signals(cg_link_rank() == 0);
    if (cg_link_rank() == 0)
        return coordinate(argv);
    /* Rank 0 reports a failure to start MPI. If this rank failed first, the launcher could kill
     * rank 0 before that. */
    if (only_asks_for_text(argv) || !cg_link_open(NULL))
        return CG_EXIT_DONE;
    cg_rank_serve(&caught_signal);
    /* Under ULFM only the survivors' statuses count, and the sweep must not look complete. */
    gboolean is_orphaned = cg_link_has_failed(0);
    if (is_orphaned && cg_link_rank() == 1)
        cg_note("rank 0 has died; the same command resumes");
    cg_link_close();
    return is_orphaned ? CG_EXIT_RESUMABLE : CG_EXIT_DONE;
}
