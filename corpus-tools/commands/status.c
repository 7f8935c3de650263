/* status.c - cgcorpus status: how far the latest sweep, and any other that runs, has come. */
#include <math.h>
#include <stdio.h>

#include "coordinator/lib/catalog/catalog.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "proto/base/text.h"

enum {
    LIST_SHOWN_MAX = 5,
    PROGRESS_SECONDS = 10
};

static const char usage[] = "status [--json | --follow]";

typedef struct {
    guint32 sweep, parts;
    const char *state;
    gint64 started;
    GPtrArray *llvm, *revisions, *corpus;
    cg_run_progress_t total; /* its state is the first, in the enum's order, that any run has */
    GArray *runs;            /* of cg_run_progress_t */
    double grown_seconds;    /* summed over its runs, like the next two */
    guint64 grown_tries, grown_modules;
} status_t;

static CG_DEFINE_RECORD(status, "a status", CG_FIELDS(status_t, sweep, state, started, llvm),
                        CG_NULLABLE("revisions", status_t, revisions),
                        CG_FIELDS(status_t, parts, corpus),
                        CG_NAMED("modules", status_t, total.modules, FALSE),
                        CG_NAMED("jobs", status_t, total.jobs, FALSE),
                        CG_NAMED("jobs_done", status_t, total.jobs_done, FALSE),
                        CG_NAMED("jobs_reused", status_t, total.jobs_reused, FALSE),
                        CG_NAMED("jobs_per_second", status_t, total.jobs_per_second, FALSE),
                        CG_NULLABLE("seconds_left", status_t, total.seconds_left),
                        CG_FIELDS(status_t, grown_seconds, grown_tries, grown_modules),
                        CG_LIST(status_t, runs, &cg_run_progress_record, FALSE));

static void add_run(status_t *status, cg_run_progress_t run)
{
    g_array_append_val(status->runs, run);
    cg_run_progress_t *total = &status->total;
    total->state = MIN(total->state, run.state);
    total->modules += run.modules;
    total->jobs += run.jobs;
    total->jobs_done += run.jobs_done;
    total->jobs_reused += run.jobs_reused;
    if (run.state != CG_RUN_RUNNING)
        return;
    total->jobs_per_second += run.jobs_per_second;
    if (isnan(total->seconds_left) || run.seconds_left > total->seconds_left)
        total->seconds_left = run.seconds_left;
}

static status_t *describe(const cg_sweep_description_t *sweep, const GPtrArray *runs,
                          const GArray *toolchains)
{
    status_t *status = cg_record_new(&status_record);
    status->sweep = sweep->number;
    status->parts = sweep->parts;
    status->started = sweep->started;
    for (guint i = 0; i < sweep->corpus->len; i++)
        g_ptr_array_add(status->corpus, sweep->corpus->pdata[i]);
    for (guint i = 0; i < sweep->builds->len; i++) {
        const cg_toolchain_t *toolchain = cg_find_build(toolchains, sweep->builds->pdata[i]);
        if (!toolchain)
            continue;
        g_ptr_array_add(status->llvm, (gpointer)toolchain->version);
        g_ptr_array_add(status->revisions, (gpointer)toolchain->revision);
    }
    status->total.state = CG_RUN_COMPLETE;
    for (guint i = 0; i < runs->len; i++)
        add_run(status, *(cg_run_progress_t *)runs->pdata[i]);
    gboolean is_waiting = status->total.state == CG_RUN_COMPLETE && runs->len < sweep->parts;
    status->state = is_waiting ? "waiting" : cg_run_state_names[status->total.state];
    return status;
}

static void add_growth(status_t *status, const GPtrArray *runs)
{
    CG_EACH_POINTER (const cg_growth_t, run, runs) {
        if (run->sweep != status->sweep)
            continue;
        status->grown_seconds += run->seconds;
        status->grown_tries += run->counts.tries;
        status->grown_modules += run->kept + run->failing;
    }
}

/* The status of the latest sweep, followed by those of the others that are running. */
static GPtrArray *gather(cg_store_t *store, GError **error)
{
    guint32 latest;
    if (!cg_store_latest_sweep(store, &latest, error))
        return NULL;
    g_autoptr(GPtrArray) sweeps = cg_store_records(store, CG_TABLE_SWEEPS, error);
    g_autoptr(GArray) toolchains = sweeps ? cg_store_toolchains(store, error) : NULL;
    g_autoptr(GPtrArray) growth =
        toolchains ? cg_store_records(store, CG_TABLE_GROWTH, error) : NULL;
    if (!growth)
        return NULL;
    g_autoptr(GPtrArray) statuses = g_ptr_array_new_with_free_func(cg_record_unref);
    CG_EACH_POINTER (const cg_sweep_description_t, sweep, sweeps) {
        g_autoptr(GPtrArray) runs = cg_store_sweep_runs(store, sweep->number, error);
        if (!runs)
            return NULL;
        status_t *status = describe(sweep, runs, toolchains);
        add_growth(status, growth);
        if (sweep->number == latest || status->total.state == CG_RUN_RUNNING)
            g_ptr_array_insert(statuses, sweep->number == latest ? 0 : -1, status);
        else
            cg_record_unref(status);
    }
    return g_steal_pointer(&statuses);
}

static void print_list(const char *label, const GPtrArray *list)
{
    printf("  %-8s%s\n", label, cg_phrase_line(cg_phrase_list(list, LIST_SHOWN_MAX)));
}

static void print_progress(const cg_run_progress_t *run)
{
    printf("%s of %s jobs (%d%%)", cg_phrase_number(run->jobs_done), cg_phrase_number(run->jobs),
           run->jobs ? (int)(100 * run->jobs_done / run->jobs) : 0);
    if (run->state != CG_RUN_RUNNING)
        return;
    printf(", %s jobs/s", cg_phrase_number((guint64)run->jobs_per_second));
    if (run->seconds_left > 0)
        printf(", %s left", cg_phrase_take(cg_text_duration(run->seconds_left)));
}

static void print_run(const cg_run_progress_t *run)
{
    g_autofree char *host = cg_text_line(run->host);
    g_autofree char *spent = cg_text_duration(run->seconds);
    printf("  part %-3u%s", run->part, cg_run_state_names[run->state]);
    if (*host) {
        printf(" on %s, %u rank%s, %s: ", host, run->ranks, cg_plural(run->ranks), spent);
        print_progress(run);
        printf(", %u bug%s", run->bugs, cg_plural(run->bugs));
    }
    if (run->state == CG_RUN_RUNNING && run->phase != CG_RUN_COMPILING)
        printf(", %s",
               run->listing_done ? cg_run_phase_names[run->phase] : "still listing the corpus");
    putchar('\n');
}

static void print_sweep(const status_t *status)
{
    printf("Sweep %u, started %s: %s\n", status->sweep, cg_phrase_date(status->started),
           status->state);
    print_list("corpus", status->corpus);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < status->llvm->len; i++)
        g_ptr_array_add(labels, (gpointer)cg_llvm_label((cg_llvm_t){status->llvm->pdata[i],
                                                                    status->revisions->pdata[i]}));
    print_list("LLVM", labels);
    gboolean can_resume = FALSE;
    CG_EACH (const cg_run_progress_t, run, status->runs) {
        print_run(run);
        can_resume |= run->state == CG_RUN_STOPPED || run->state == CG_RUN_LOST;
    }
    if (status->parts > 1) {
        printf("  %-8s", "total");
        print_progress(&status->total);
        if (status->runs->len < status->parts)
            printf("; %u of %u parts not begun", status->parts - status->runs->len, status->parts);
        putchar('\n');
    }
    if (status->grown_seconds > 0)
        printf("  %-8sfor %s: %s tries, %s kept\n", "grew",
               cg_phrase_take(cg_text_duration(status->grown_seconds)),
               cg_phrase_number(status->grown_tries),
               cg_phrase_count(status->grown_modules, "module"));
    if (can_resume)
        puts("Running the same cgsweep command again resumes it.");
}

static void print_text(const GPtrArray *statuses)
{
    if (!statuses->len)
        puts("This state holds no sweep.");
    for (guint i = 0; i < statuses->len; i++) {
        fputs(i ? "\n" : "", stdout);
        print_sweep(statuses->pdata[i]);
    }
}

static void print_json(const GPtrArray *statuses)
{
    g_autoptr(json_t) latest = statuses->len ? cg_record_to_json(&status_record, statuses->pdata[0])
                                             : json_pack("{sn ss}", "sweep", "state", "none");
    json_t *others = json_array();
    for (guint i = 1; i < statuses->len; i++)
        json_array_append_new(others, cg_record_to_json(&status_record, statuses->pdata[i]));
    json_object_set_new(latest, "also_running", others);
    cg_print_json(latest);
}

/* LOGGED is a set of the findings of the bugs that have had their line. */
static gboolean print_diagnosed(cg_store_t *store, guint32 sweep, GHashTable *logged,
                                GError **error)
{
    g_autoptr(cg_catalog_t) catalog = cg_catalog_load(store, sweep, CG_CATALOG_PLAIN, error);
    for (guint i = 0; catalog && i < catalog->bugs->len; i++) {
        const cg_bug_t *bug = catalog->bugs->pdata[i];
        gboolean is_news = cg_bug_is_listed(bug) && bug->is_diagnosed && bug->first_sweep == sweep;
        for (guint k = 0; bug->is_diagnosed && k < bug->evidence->len; k++) {
            const cg_evidence_t *evidence = bug->evidence->pdata[k];
            is_news &= g_hash_table_add(logged, GUINT_TO_POINTER(evidence->finding->number));
        }
        g_autofree char *line = is_news ? cg_line_of_diagnosis(bug) : NULL;
        if (line)
            puts(line);
    }
    return catalog != NULL;
}

/* Until no part of the sweep that is the latest at first is running. */
static gboolean follow(cg_store_t *store, GError **error)
{
    guint32 sweep = 0;
    g_autoptr(GHashTable) logged = g_hash_table_new(NULL, NULL);
    if (!cg_store_latest_sweep(store, &sweep, error))
        return FALSE;
    for (guint round = 0, diagnosed = 0, phases = 0; sweep; round++) {
        g_autoptr(GPtrArray) runs = cg_store_sweep_runs(store, sweep, error);
        if (!runs)
            return FALSE;
        guint running = 0;
        guint diagnosed_now = 0;
        guint phases_now = 0;
        CG_EACH_POINTER (const cg_run_progress_t, run, runs) {
            running += run->state == CG_RUN_RUNNING;
            diagnosed_now += run->diagnosed;
            phases_now += run->phase;
        }
        if (diagnosed_now != diagnosed && !print_diagnosed(store, sweep, logged, error))
            return FALSE;
        CG_EACH_POINTER (const cg_run_progress_t, run, runs) {
            g_autofree char *line = cg_line_of_progress(run);
            if (run->state == CG_RUN_RUNNING &&
                (round % PROGRESS_SECONDS == 0 || phases_now != phases))
                printf("%s%s\n", runs->len > 1 ? cg_phrase("part %u: ", run->part) : "", line);
        }
        if (fflush(stdout) != 0 || !running)
            break;
        diagnosed = diagnosed_now;
        phases = phases_now;
        g_usleep(G_USEC_PER_SEC);
    }
    return TRUE;
}

static int run(const cg_settings_t *settings, GError **error)
{
    gboolean follows = cg_settings_switch(settings, "follow");
    if (follows && cg_settings_switch(settings, "json"))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--follow prints text; for JSON, run 'status --json' again");
    if (!cg_expect_arguments(settings, 0, usage, error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_store_t) store = cg_store_open(settings, CG_STORE_EXISTING, error);
    g_autoptr(GPtrArray) statuses =
        store && (!follows || follow(store, error)) ? gather(store, error) : NULL;
    if (!statuses)
        return CG_EXIT_USAGE;
    (cg_settings_switch(settings, "json") ? print_json : print_text)(statuses);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print JSON", FALSE, NULL},
    {"follow", 0, NULL, "Until the sweep ends, print its progress and each bug that it diagnoses",
     FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_status_command = {
    "status",
    {usage, "Show the progress of a running sweep, or how the latest ended", CG_STORE_SETTINGS,
     options},
    run,
};
