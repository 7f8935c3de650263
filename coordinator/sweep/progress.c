#include "coordinator/sweep/progress.h"

#include <unistd.h>

#include "proto/base/text.h"

static const double terminal_seconds = 0.2, log_seconds_least = 3, log_seconds_most = 60;

static char *describe(const cg_sweep_run_t *run, guint experiments)
{
    const cg_run_counts_t *tally = &run->tally;
    guint64 done = tally->jobs_compiled + tally->jobs_reused;
    g_autofree char *done_text = cg_text_count(done);
    g_autofree char *all_text = cg_text_count(tally->jobs);
    g_autofree char *rate =
        cg_text_count((guint64)((double)tally->jobs_compiled / cg_run_seconds(run)));
    g_autofree char *time_left = cg_text_duration(cg_run_seconds_left(run));
    GString *line = g_string_new(NULL);
    if (cg_run_seconds(run) < tally->grows_until) {
        g_autofree char *tries = cg_text_count(tally->tries);
        g_string_printf(line, "growing: %s tries, %u likely bug%s, %s left", tries, tally->bugs,
                        cg_plural(tally->bugs), time_left);
        return g_string_free(line, FALSE);
    }
    g_string_printf(line, "%s/%s%s jobs, %s jobs/s, %u likely bug%s", done_text, all_text,
                    tally->is_listed ? "" : "+", rate, tally->bugs, cg_plural(tally->bugs));
    if (!tally->is_listed)
        g_string_append(line, ", still listing the corpus");
    else if (done == tally->jobs)
        g_string_append_printf(line, ", %u finding%s left to check", experiments,
                               cg_plural(experiments));
    else if (cg_run_seconds_left(run) >= 0)
        g_string_append_printf(line, ", about %s left", time_left);
    return g_string_free(line, FALSE);
}

void cg_progress_show(cg_progress_t *progress, const cg_sweep_run_t *run, guint experiments)
{
    double now = cg_run_seconds(run);
    if (now - progress->shown_at < terminal_seconds || !(run->tally.jobs || run->tally.tries))
        return;
    /* Under mpirun a person may be watching a log, so its first lines come sooner. */
    gboolean is_terminal = isatty(STDERR_FILENO);
    if (!is_terminal &&
        now - progress->shown_at < CLAMP(now / 5, log_seconds_least, log_seconds_most))
        return;
    g_autofree char *line = describe(run, experiments);
    /* The cursor goes back to the start, so that a message overwrites the line. */
    fprintf(stderr, is_terminal ? "%s\033[K\r" : "cgsweep: %s\n", line);
    *progress = (cg_progress_t){now, is_terminal};
}

void cg_progress_end(cg_progress_t *progress)
{
    if (progress->is_on_screen)
        fputs("\033[K", stderr);
    progress->is_on_screen = FALSE;
}
