/* bisect.c - cgcorpus bisect: the first bad commit of each regression, and the fix of each fixed
 * bug. */
#include <stdio.h>

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/report/page.h"
#include "corpus-tools/bisect/bisection.h"
#include "corpus-tools/commands/command.h"
#include "corpus-tools/commands/query.h"
#include "corpus-tools/experiments/pool.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"

static const char usage[] =
    "bisect [ID...] --repo DIR [--range OLD..NEW] --build COMMAND --llvm PATH";

enum {
    BUILDERS_MAX = 1024,
    UNNAMED_SHOWN = 10 /* bugs, under a remark that names no commit */
};

static gboolean read_settings(cg_bisector_t *bisector, const cg_settings_t *settings,
                              GError **error)
{
    static cg_pattern_t outside = CG_PATTERN("^[/~]|(?:^|/)\\.\\.(?:/|$)");
    const char *repository = cg_settings_get(settings, "repo");
    const char *work = cg_settings_get(settings, "work");
    bisector->range = cg_settings_get(settings, "range");
    bisector->command = cg_settings_get(settings, "build");
    bisector->tools = cg_settings_get(settings, "llvm");
    bisector->paths = cg_settings_list(settings, "path");
    bisector->given_folders = cg_settings_list(settings, "builds");
    bisector->is_forced = cg_settings_switch(settings, "force");
    bisector->are_named = *cg_settings_arguments(settings) != NULL;
    bisector->folder = cg_phrase_take(
        cg_absolute_path(work ? work : cg_phrase("%s/bisect", cg_settings_get(settings, "state"))));
    const char *missing = !repository                                       ? "--repo"
                          : !bisector->command && !*bisector->given_folders ? "--build"
                          : bisector->command && !bisector->tools           ? "--llvm"
                                                                            : NULL;
    if (missing)
        return cg_fail(error, CG_ERROR_USAGE, "%s is missing; usage: cgcorpus %s", missing, usage);
    for (const char *const *folder = bisector->given_folders; *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return cg_fail(error, CG_ERROR_USAGE, "--builds: %s is not a folder", *folder);
    }
    if (bisector->tools && cg_pattern_matches(&outside, bisector->tools))
        return cg_fail(error, CG_ERROR_USAGE,
                       "--llvm %s: give the path within the checkout where --build leaves the "
                       "tools, such as 'build'",
                       bisector->tools);
    return cg_settings_count(settings, "builders", 1, BUILDERS_MAX, &bisector->builders, error) &&
           cg_settings_size(settings, "keep-size", &bisector->copies_bytes_max, error) &&
           cg_settings_seconds(settings, "time-limit", &bisector->seconds_max, error) &&
           cg_repository_open(&bisector->repository, repository, error);
}

/* Bugs with one answer. They are known by a finding, since the answers may regroup them. */
typedef struct {
    const char *heading;
    const cg_bisection_t *answer; /* or NULL */
    GArray *findings;             /* of guint32 */
    gboolean lacks_build;
} group_t;

static void clear_group(gpointer group)
{
    g_array_unref(((group_t *)group)->findings);
}

static group_t *add_to_group(GArray *groups, const char *heading, const cg_bisection_t *answer,
                             const cg_evidence_t *evidence)
{
    group_t *group = NULL;
    guint with_commits = 0;
    CG_EACH (group_t, other, groups) {
        group = g_str_equal(other->heading, heading) ? other : group;
        with_commits += *cg_bisected_hash(other->answer) != '\0';
    }
    guint place = *cg_bisected_hash(answer) ? with_commits : groups->len;
    if (!group) {
        g_array_insert_vals(groups, place,
                            &(group_t){heading, answer, .findings = CG_ROWS(guint32)}, 1);
        group = &g_array_index(groups, group_t, place);
    }
    g_array_append_val(group->findings, evidence->finding->number);
    return group;
}

/* That a bug has no fix is no news, unless nothing else is known of it. */
static void add_case(GArray *groups, const cg_bisector_t *bisector, const cg_case_t *one)
{
    gboolean is_told = FALSE;
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
        const cg_bisection_t *answer = one->answers[goal];
        gboolean has_place = answer && (*answer->commit.hash || *answer->until);
        if (!has_place && (is_told || !answer || !one->searches[goal].line))
            continue;
        group_t *group =
            add_to_group(groups, cg_bisection_heading(answer), answer, one->question.evidence);
        group->lacks_build |= cg_case_lacks_build(one, goal);
        is_told = TRUE;
    }
    const char *remark = one->remarks[CG_FIRST_BAD]
                             ? cg_phrase("Not bisected: %s", one->remarks[CG_FIRST_BAD])
                         : one->remarks[CG_FIXING]
                             ? cg_phrase("The fix is not bisected: %s", one->remarks[CG_FIXING])
                             : NULL;
    if (remark || (!is_told && bisector->are_named))
        add_to_group(groups, remark ? remark : "Not bisected: no build passes it, so give --range",
                     NULL, one->question.evidence);
}

static GArray *group_answers(const cg_bisector_t *bisector, const GPtrArray *bugs)
{
    GArray *groups = CG_ROWS(group_t);
    g_array_set_clear_func(groups, clear_group);
    CG_EACH_POINTER (const cg_case_t, one, bisector->cases)
        add_case(groups, bisector, one);
    CG_EACH_POINTER (const cg_bug_t, bug, bugs) {
        if (bug->confirmation >= CG_FLAKY || bug->verdict != CG_VERDICT_BUG)
            add_to_group(
                groups,
                cg_phrase("Not bisected: it is %s", bug->confirmation >= CG_FLAKY
                                                        ? cg_confirmation_name(bug->confirmation)
                                                        : "no bug"),
                NULL, bug->best);
    }
    return groups;
}

static void print_group(const cg_catalog_t *catalog, const group_t *group)
{
    g_autoptr(GPtrArray) bugs = cg_bugs_holding(catalog, group->findings);
    gboolean has_commit = *cg_bisected_hash(group->answer) != '\0';
    printf("%s\n", cg_phrase_line(group->heading));
    if (has_commit)
        printf("  written by %s; %s\n", cg_phrase_line(group->answer->commit.author),
               group->answer->commit.url);
    else if (group->lacks_build)
        puts("  If you have mended the command's files since, give --force.");
    guint shown = has_commit ? bugs->len : MIN(bugs->len, UNNAMED_SHOWN);
    for (guint i = 0; i < shown; i++) {
        const cg_bug_t *bug = bugs->pdata[i];
        printf("  %s  %s\n", bug->id, cg_phrase_line(bug->title));
    }
    if (shown < bugs->len)
        printf("  and %u more\n", bugs->len - shown);
    putchar('\n');
}

static void print_json(const cg_catalog_t *catalog, const GArray *groups, guint builds)
{
    json_t *answers = json_array();
    CG_EACH (const group_t, group, groups) {
        g_autoptr(GPtrArray) bugs = cg_bugs_holding(catalog, group->findings);
        json_array_append_new(
            answers, json_pack("{so ss? so so}", "text", cg_json_text(group->heading), "goal",
                               group->answer ? cg_goal_names[group->answer->goal] : NULL, "answer",
                               cg_bisection_to_json(group->answer), "bugs", cg_bug_ids(bugs)));
    }
    g_autoptr(json_t) object = json_pack("{si so}", "builds", builds, "answers", answers);
    cg_print_json(object);
}

static int run(const cg_settings_t *settings, GError **error)
{
    g_auto(cg_query_t) query = {0};
    g_auto(cg_bisector_t) bisector = {0};
    if (!read_settings(&bisector, settings, error) ||
        !cg_query_open(&query, settings, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    cg_stop_on_signals(query.store);
    bisector.results = (cg_results_t){query.catalog, .store = query.store};
    g_autoptr(GPtrArray) bugs =
        bisector.are_named ? cg_bugs_named(query.catalog, cg_settings_arguments(settings), error)
                           : cg_listed_bugs(query.catalog);
    if (!bugs || !cg_bisector_plan(&bisector, bugs, error))
        return CG_EXIT_USAGE;
    g_autoptr(GError) problem = NULL;
    cg_bisector_run(&bisector, &problem);
    if (cg_child_is_cancelled() || g_error_matches(problem, CG_ERROR, CG_ERROR_STOPPED)) {
        static const volatile int never = 0;
        cg_store_set_interrupt(query.store, &never);
    } else if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return CG_EXIT_USAGE;
    }
    g_autoptr(GArray) groups =
        cg_bisector_conclude(&bisector, error) ? group_answers(&bisector, bugs) : NULL;
    if (!groups || !cg_query_load(&query, 0, CG_CATALOG_PLAIN, error))
        return CG_EXIT_USAGE;
    if (cg_settings_switch(settings, "json")) {
        print_json(query.catalog, groups, bisector.builds);
    } else {
        CG_EACH (const group_t, group, groups)
            print_group(query.catalog, group);
        printf("%s%s.\n", groups->len ? "" : "No bug came or went between the builds. ",
               cg_phrase_count(bisector.builds, "build"));
    }
    if (problem)
        cg_fail(error, CG_ERROR_STOPPED, "%s; the same command resumes", problem->message);
    return cg_index_update(query.catalog, query.store, problem ? NULL : error)
               ? CG_EXIT_DONE
               : CG_EXIT_ENVIRONMENT;
}

/* These are options and not settings: they name commands, and the sweep's --llvm and --time-limit
 * mean something else. */
static const cg_option_t options[] = {
    {"repo", 0, "DIR", "Your git repository of LLVM, which is only read", FALSE, NULL},
    {"range", 0, "OLD..NEW", "The commits to search (default: between each bug's builds)", FALSE,
     NULL},
    {"build", 0, "COMMAND", "Builds llc and opt; a shell runs it in a checkout of its own", FALSE,
     NULL},
    {"llvm", 0, "PATH", "Where in that checkout the command leaves the tools", FALSE, NULL},
    {"builds", 0, "DIR", "A folder of builds that you have, to use before any is made", TRUE, NULL},
    {"builders", 0, "N", "Builds at once (default: one for each node of the SLURM job)", FALSE,
     NULL},
    {"work", 0, "DIR", "Where the checkouts are kept (default: bisect in the state folder)", FALSE,
     NULL},
    {"path", 0, "PATHSPEC",
     "What the tools are built from (default: all but tests, documents and other projects)", TRUE,
     NULL},
    {"time-limit", 0, "T", "Stop after this long, and exit 75", FALSE, NULL},
    {"force", 0, NULL, "Forget what is known of these commits, and ask again", FALSE, NULL},
    {"json", 0, NULL, "Print a JSON object", FALSE, NULL},
    {0},
};

const cg_command_t cg_bisect_command = {
    "bisect",
    {usage, "Find the commit that broke or fixed each bug",
     "keep-size " CG_CONTAINMENT_SETTINGS " " CG_STORE_SETTINGS, options},
    run,
};
