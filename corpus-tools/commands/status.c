/* status.c - cgcorpus status: how far the latest sweep, and any other that runs, has come. */
#include <stdio.h>

#include "coordinator/lib/catalog/catalog.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "proto/base/text.h"

static gboolean is_in_state(const json_t *document, const char *state)
{
    return g_str_equal(cg_json_string(document, "state"), state);
}

static double number_in(const json_t *document, const char *name)
{
    return json_number_value(json_object_get(document, name));
}

static gint64 count_in_state(const json_t *runs, const char *state)
{
    gint64 count = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        count += is_in_state(json_array_get(runs, i), state);
    return count;
}

static const char *state_of(const json_t *runs, gint64 parts)
{
    static const char *const telling[] = {"running", "lost", "stopped"};
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++) {
        if (count_in_state(runs, telling[i]))
            return telling[i];
    }
    return count_in_state(runs, "complete") == parts ? "complete" : "waiting";
}

static void add_totals(json_t *status, const json_t *runs)
{
    static const char *const summed[] = {"modules", "jobs", "jobs_done", "jobs_reused"};
    for (size_t name = 0; name < G_N_ELEMENTS(summed); name++) {
        gint64 sum = 0;
        for (size_t i = 0; i < json_array_size(runs); i++)
            sum += cg_json_int(json_array_get(runs, i), summed[name]);
        json_object_set_new(status, summed[name], json_integer(sum));
    }
    double rate = 0;
    double left = -1;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        json_t *run = json_array_get(runs, i);
        json_object_del(run, "curve");
        if (!is_in_state(run, "running"))
            continue;
        rate += number_in(run, "jobs_per_second");
        if (json_is_number(json_object_get(run, "seconds_left")))
            left = MAX(left, number_in(run, "seconds_left"));
    }
    json_object_set_new(status, "jobs_per_second", json_real(rate));
    json_object_set_new(status, "seconds_left", left < 0 ? json_null() : json_real(left));
}

static json_t *describe(const json_t *sweep, json_t *runs, const json_t *toolchains)
{
    json_t *versions = json_array();
    json_t *revisions = json_array();
    const json_t *builds = json_object_get(sweep, "builds");
    for (size_t i = 0; i < json_array_size(builds); i++) {
        const char *build = json_string_value(json_array_get(builds, i));
        const json_t *toolchain = json_object_get(toolchains, build);
        if (!toolchain)
            continue;
        const char *revision = cg_json_string(toolchain, "revision");
        json_array_append(versions, json_object_get(toolchain, "version"));
        json_array_append_new(revisions, cg_json_text(*revision ? revision : NULL));
    }
    gint64 parts = cg_json_int(sweep, "parts");
    json_t *status =
        json_pack("{sI ss sI so so sI}", "sweep", (json_int_t)cg_json_int(sweep, "number"), "state",
                  state_of(runs, parts), "started", (json_int_t)cg_json_int(sweep, "started"),
                  "llvm", versions, "revisions", revisions, "parts", (json_int_t)parts);
    json_object_set(status, "corpus", json_object_get(sweep, "corpus"));
    add_totals(status, runs);
    json_object_set(status, "runs", runs);
    return status;
}

/* The latest sweep's status, with those of the others that run under "also_running". */
static json_t *gather(cg_store_t *store, GError **error)
{
    guint32 latest;
    if (!cg_store_latest_sweep(store, &latest, error))
        return NULL;
    g_autoptr(json_t) sweeps = cg_store_table(store, CG_TABLE_SWEEPS, error);
    g_autoptr(json_t) toolchains =
        sweeps ? cg_store_table(store, CG_TABLE_TOOLCHAINS, error) : NULL;
    if (!toolchains)
        return NULL;
    g_autoptr(json_t) whole = json_pack("{sn ss}", "sweep", "state", "none");
    g_autoptr(json_t) others = json_array();
    const char *key;
    json_t *sweep;
    json_object_foreach (sweeps, key, sweep) {
        guint32 number = (guint32)cg_json_int(sweep, "number");
        g_autoptr(json_t) runs = cg_store_sweep_runs(store, number, error);
        if (!runs)
            return NULL;
        g_autoptr(json_t) status = describe(sweep, runs, toolchains);
        if (number == latest)
            json_object_update(whole, status);
        else if (is_in_state(status, "running"))
            json_array_append(others, status);
    }
    json_object_set(whole, "also_running", others);
    return g_steal_pointer(&whole);
}

static void print_list(const char *label, const json_t *list)
{
    enum {
        SHOWN_MAX = 5
    };
    printf("  %-8s", label);
    for (size_t i = 0; i < MIN(json_array_size(list), SHOWN_MAX); i++) {
        g_autofree char *text = cg_text_line(json_string_value(json_array_get(list, i)));
        printf("%s%s", i ? ", " : "", text);
    }
    if (json_array_size(list) > SHOWN_MAX)
        printf(" and %zu more", json_array_size(list) - SHOWN_MAX);
    putchar('\n');
}

/* DOCUMENT is a run's, or the totals of a sweep. */
static void print_progress(const json_t *document)
{
    gint64 done = cg_json_int(document, "jobs_done");
    gint64 jobs = cg_json_int(document, "jobs");
    g_autofree char *done_text = cg_text_count((guint64)done);
    g_autofree char *jobs_text = cg_text_count((guint64)jobs);
    printf("%s of %s jobs (%d%%)", done_text, jobs_text, jobs ? (int)(100 * done / jobs) : 0);
    if (!is_in_state(document, "running"))
        return;
    g_autofree char *rate = cg_text_count((guint64)number_in(document, "jobs_per_second"));
    printf(", %s jobs/s", rate);
    if (number_in(document, "seconds_left") > 0) {
        g_autofree char *left = cg_text_duration(number_in(document, "seconds_left"));
        printf(", %s left", left);
    }
}

static void print_run(const json_t *run)
{
    g_autofree char *host = cg_text_line(cg_json_string(run, "host"));
    g_autofree char *spent = cg_text_duration(number_in(run, "seconds"));
    int ranks = (int)cg_json_int(run, "ranks");
    int bugs = (int)cg_json_int(run, "bugs");
    printf("  part %-3d%s", (int)cg_json_int(run, "part"), cg_json_string(run, "state"));
    if (*host) {
        printf(" on %s, %d rank%s, %s: ", host, ranks, cg_plural((guint64)ranks), spent);
        print_progress(run);
        printf(", %d bug%s", bugs, cg_plural((guint64)bugs));
    }
    gboolean listing =
        is_in_state(run, "running") && !json_is_true(json_object_get(run, "listing_done"));
    puts(listing ? ", still listing the corpus" : "");
}

static void print_sweep(const json_t *status)
{
    g_autoptr(GDateTime) started = g_date_time_new_from_unix_local(cg_json_int(status, "started"));
    g_autofree char *date = g_date_time_format(started, "%Y-%m-%d %H:%M %Z");
    printf("Sweep %d, started %s: %s\n", (int)cg_json_int(status, "sweep"), date,
           cg_json_string(status, "state"));
    print_list("corpus", json_object_get(status, "corpus"));
    const json_t *versions = json_object_get(status, "llvm");
    g_autoptr(json_t) labels = json_array();
    for (size_t i = 0; i < json_array_size(versions); i++)
        json_array_append_new(labels, json_string(cg_llvm_label_at(
                                          versions, json_object_get(status, "revisions"), i)));
    print_list("LLVM", labels);
    const json_t *runs = json_object_get(status, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        print_run(json_array_get(runs, i));
    int parts = (int)cg_json_int(status, "parts");
    int begun = (int)json_array_size(runs);
    if (parts > 1) {
        printf("  %-8s", "total");
        print_progress(status);
        if (begun < parts)
            printf("; %d of %d parts not begun", parts - begun, parts);
        putchar('\n');
    }
    if (count_in_state(runs, "stopped") || count_in_state(runs, "lost"))
        puts("Running the same cgsweep command again resumes it.");
}

static void print_text(const json_t *status)
{
    if (is_in_state(status, "none"))
        puts("This state holds no sweep.");
    else
        print_sweep(status);
    const json_t *others = json_object_get(status, "also_running");
    for (size_t i = 0; i < json_array_size(others); i++) {
        putchar('\n');
        print_sweep(json_array_get(others, i));
    }
}

static int run(const cg_settings_t *settings, GError **error)
{
    if (!cg_expect_arguments(settings, 0, "status [--json]", error))
        return CG_EXIT_USAGE;
    g_autoptr(cg_store_t) store = cg_store_open(settings, CG_STORE_EXISTING, error);
    g_autoptr(json_t) status = store ? gather(store, error) : NULL;
    if (!status)
        return CG_EXIT_USAGE;
    if (cg_settings_switch(settings, "json"))
        cg_print_json(status);
    else
        print_text(status);
    return CG_EXIT_DONE;
}

static const cg_option_t options[] = {
    {"json", 0, NULL, "Print JSON", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_status_command = {
    "status",
    {"status [--json]", "Show the progress of a running sweep, or how the latest ended",
     CG_STORE_SETTINGS, options},
    run,
};
