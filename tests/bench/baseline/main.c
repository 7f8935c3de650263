/* main.c - baseline llc|bare: does the jobs that "cgcorpus results" lists on stdin, which must come
 * from a raw sweep, and prints the cost and every job that ends otherwise than in the sweep. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/settings/settings.h"
#include "tests/bench/baseline/baseline.h"
#include "worker/lib/exec/probe.h"

static const cg_command_line_t command_line = {"llc|bare < RESULTS",
                                               "Does a sweep's jobs in another way.",
                                               "llvm jobs " CG_LIMIT_SETTINGS, NULL};

void confine(const work_t *work)
{
    rlim_t bytes = ((rlim_t)work->limits.memory_mb + 64) << 20;
    if (!work->toolchain.sanitized)
        setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

void start_timer(const work_t *work)
{
    long ms = work->limits.cpu_ms;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value = {ms / 1000, ms % 1000 * 1000}}, NULL);
}

/* Results do not say which backends write assembly only. */
static gboolean writes_assembly(cg_executor_t *executor, GHashTable *known, cg_config_t config)
{
    if (!g_hash_table_contains(known, config.triple)) {
        cg_probe_t result;
        g_autofree char *cause = NULL;
        cg_probe(executor, &config, 1024, &result, &cause, NULL);
        g_hash_table_insert(known, (char *)config.triple, GINT_TO_POINTER(config.assembly));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(known, config.triple));
}

static GArray *read_jobs(const cg_toolchain_t *toolchain, json_t *results)
{
    g_autoptr(cg_executor_t) executor = cg_executor_new(toolchain);
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(job_t));
    for (json_t *result; (result = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));) {
        json_array_append_new(results, result);
        job_t job = {.module = json_string_value(json_object_get(result, "module"))};
        if (!cg_record_from_json(&cg_config_record, result, &job.config, NULL))
            g_error("standard input is not from cgcorpus results");
        job.config.assembly = writes_assembly(executor, known, job.config);
        g_array_append_val(jobs, job);
    }
    return jobs;
}

static json_t *measure(const work_t *work, guint processes, void (*loop)(const work_t *))
{
    gint64 start = g_get_monotonic_time();
    for (guint i = 0; i < processes; i++) {
        if (fork() == 0) {
            loop(work);
            _exit(0);
        }
    }
    double cpu = 0;
    long peak_kb = 0;
    for (struct rusage usage; wait4(-1, NULL, 0, &usage) > 0;) {
        cpu += (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
               (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
        peak_kb = MAX(peak_kb, usage.ru_maxrss);
    }
    return json_pack("{si sf sf sI}", "jobs", work->count, "wall",
                     (double)(g_get_monotonic_time() - start) / 1e6, "cpu", cpu, "peak_kb",
                     (json_int_t)peak_kb);
}

int main(int argc, char **argv)
{
    (void)argc;
    g_set_prgname("baseline");
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&command_line, argv, &error);
    work_t work = {0};
    guint processes = g_get_num_processors();
    if (!settings || !cg_settings_limits(settings, &work.limits, &error) ||
        !cg_settings_count(settings, "jobs", 1, 1024, &processes, &error) ||
        !cg_toolchain_find(cg_settings_get(settings, "llvm"), NULL, &work.toolchain, &error))
        return cg_report_error(error);

    g_autoptr(json_t) results = json_array();
    g_autoptr(GArray) jobs = read_jobs(&work.toolchain, results);
    work.jobs = (const job_t *)jobs->data;
    work.count = jobs->len;
    work.board = mmap(NULL, sizeof(board_t) + jobs->len, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    gboolean is_bare = g_strcmp0(*cg_settings_arguments(settings), "bare") == 0;
    g_autoptr(json_t) report = measure(&work, processes, is_bare ? bare_loop : llc_loop);

    json_t *disagreements = json_array();
    for (guint i = 0; i < jobs->len; i++) {
        json_t *result = json_array_get(results, i);
        if (work.board->passed[i] !=
            g_str_equal(json_string_value(json_object_get(result, "outcome")), "ok"))
            json_array_append(disagreements, result);
    }
    json_object_set_new(report, "disagreements", disagreements);
    g_autofree char *text = cg_json_dump(report);
    puts(text);
    return CG_EXIT_DONE;
}
