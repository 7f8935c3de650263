#include "coordinator/lib/listing/lines.h"

#include "coordinator/lib/listing/upstream.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/executor.h"
#include "worker/lib/ir/source.h"

enum {
    TITLE_WIDTH = 90,
    BACKENDS_WIDTH = 16
};

CG_DEFINE_RECORD(cg_bug_entry, "a bug",
                 CG_FIELDS(cg_bug_entry_t, id, jobs, modules, title, backends),
                 CG_ENUM(cg_bug_entry_t, status, cg_status_names, TRUE),
                 CG_OPTIONAL(cg_bug_entry_t, verdict), CG_OPTIONAL(cg_bug_entry_t, labels),
                 CG_OPTIONAL(cg_bug_entry_t, addresses), CG_OPTIONAL(cg_bug_entry_t, ignored),
                 CG_OPTIONAL(cg_bug_entry_t, passes), CG_OPTIONAL(cg_bug_entry_t, history),
                 CG_OPTIONAL(cg_bug_entry_t, is_regression), CG_OPTIONAL(cg_bug_entry_t, origins),
                 CG_OPTIONAL(cg_bug_entry_t, tools), CG_OPTIONAL(cg_bug_entry_t, came));

const char *cg_confirmation_meaning(cg_confirmation_t confirmation)
{
    static const char *const meanings[CG_CONFIRMATIONS] = {
        [CG_CONFIRMED] = "stock llc or opt fails the same way",
        [CG_UNEXAMINED] = "not rerun under stock llc or opt",
        [CG_FLAKY] = "flaky: stock llc or opt does not always fail this way",
        [CG_RUNNER_ONLY] = "runner-only: stock llc or opt does not fail this way",
    };
    return meanings[confirmation];
}

const char *const cg_goal_labels[CG_GOALS] = {"Broken by", "Fixed by"};

const char *cg_phrase_bisection(const cg_bisection_t *bisection)
{
    if (!bisection)
        return "";
    if (*bisection->commit.hash)
        return cg_phrase("%.12s %s", bisection->commit.hash, bisection->commit.subject);
    if (!*bisection->until)
        return cg_phrase("no commit is named: %s", bisection->why);
    return cg_phrase("one of %s in %.12s..%.12s: %s", cg_phrase_count(bisection->commits, "commit"),
                     bisection->after, bisection->until, bisection->why);
}

void cg_append_text(GString *out, const char *text, glong most)
{
    g_autofree char *line = cg_text_line(text);
    gboolean cut = g_utf8_strlen(line, -1) > most;
    if (cut)
        *g_utf8_offset_to_pointer(line, most - 3) = '\0';
    g_string_append_printf(out, "%s%s", line, cut ? "..." : "");
}

static void append_related(GString *out, const char *label, const GPtrArray *bugs)
{
    if (!bugs->len)
        return;
    g_string_append_printf(out, "[%s: %s", label, ((cg_bug_t *)bugs->pdata[0])->id);
    if (bugs->len > 1)
        g_string_append_printf(out, " +%u", bugs->len - 1);
    g_string_append(out, "] ");
}

static void append_labels(GString *out, const cg_bug_t *bug)
{
    if (bug->confirmation >= CG_FLAKY)
        g_string_append_printf(out, "[%s] ", cg_confirmation_name(bug->confirmation));
    if (bug->passes_from && bug->status != CG_STATUS_FIXED && !bug->became)
        g_string_append_printf(out, "[fixed in %s] ", cg_toolchain_label(bug->passes_from));
    else if (!bug->passes_from && cg_bug_is_gone(bug) && bug->status != CG_STATUS_FIXED)
        g_string_append_printf(out, "[fixed in %.12s] ", cg_bug_commit(bug, CG_FIXING));
    else if (cg_bug_is_regression(bug) && !cg_bug_is_gone(bug) && !bug->became)
        g_string_append(out, "[regression] ");
    if (bug->lacks_diagnosis)
        g_string_append(out, "[not diagnosed] ");
    if (bug->ignored)
        g_string_append(out, "[ignored] ");
    if (*cg_known_label(bug))
        g_string_append_printf(out, "[%s] ", cg_known_label(bug));
    if (bug->became)
        g_string_append_printf(out, "[now %s] ", bug->became->id);
    append_related(out, "with verifier", bug->with_verifier);
    append_related(out, "without verifier", bug->without_verifier);
}

void cg_append_title(GString *out, const cg_bug_t *bug, glong most)
{
    append_labels(out, bug);
    cg_append_text(out, bug->title, most);
}

void cg_append_field(GString *out, const char *label, const char *value)
{
    g_autofree char *line = cg_text_line(value);
    if (*line)
        g_string_append_printf(out, "  %-10s%s\n", label, line);
}

static void add_related(GPtrArray *lines, const cg_bug_t *bug, const char *setting,
                        const GPtrArray *others)
{
    CG_EACH_POINTER (const cg_bug_t, other, others) {
        gboolean is_one = bug->unverified == other || other->unverified == bug;
        g_ptr_array_add(lines, g_strdup_printf("%s it, %s %s: %s", setting,
                                               is_one ? "this shows as" : "the same function shows",
                                               other->id, other->title));
    }
}

char **cg_verifier_lines(const cg_bug_t *bug)
{
    GPtrArray *lines = g_ptr_array_new();
    add_related(lines, bug, "with", bug->with_verifier);
    add_related(lines, bug, "without", bug->without_verifier);
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

static void append_columns(GString *out, const char *const columns[6], cg_line_flags_t flags)
{
    g_string_append_printf(out, "%-*s  %-9s  ", CG_ID_LENGTH, columns[0], columns[1]);
    if (flags & CG_LINE_VERDICT)
        g_string_append_printf(out, "%-8s  ", columns[2]);
    g_string_append_printf(out, "%7s  %7s  %-*s  ", columns[3], columns[4], BACKENDS_WIDTH,
                           columns[5]);
}

void cg_line_of_headings(GString *out, cg_line_flags_t flags)
{
    append_columns(out, (const char *[]){"ID", "STATUS", "VERDICT", "JOBS", "MODULES", "BACKENDS"},
                   flags);
    g_string_append(out, "TITLE\n");
}

static char *backends_of(const cg_bug_entry_t *bug)
{
    g_autoptr(GString) all = g_string_new(bug->backends->len ? "" : "-");
    for (guint i = 0; i < bug->backends->len; i++)
        g_string_append_printf(all, "%s%s", i ? "," : "", (char *)bug->backends->pdata[i]);
    if (all->len > BACKENDS_WIDTH && bug->backends->len > 1)
        g_string_printf(all, "%s +%u", (char *)bug->backends->pdata[0], bug->backends->len - 1);
    return cg_text_line(all->str);
}

/* A commit says more than the builds around it. */
static char *history_of(const cg_bug_t *bug)
{
    GString *text = g_string_new(NULL);
    for (cg_goal_t goal = 0; goal < CG_GOALS; goal++) {
        const cg_bisection_t *bisection = bug->bisections[goal];
        if (*cg_bisected_hash(bisection))
            g_string_append_printf(text, "%s%s by %s %s", text->len ? "; " : "",
                                   goal == CG_FIXING ? "fixed" : "broken",
                                   cg_phrase_bisection(bisection), bisection->commit.url);
    }
    if (!text->len && (bug->regressed_after || bug->passes_from))
        g_string_append(text, bug->short_history);
    return g_string_free(text, !text->len);
}

cg_bug_entry_t cg_bug_entry_of(const cg_bug_t *bug)
{
    GString *labels = g_string_new(NULL);
    append_labels(labels, bug);
    return (cg_bug_entry_t){g_intern_string(bug->id),
                            g_intern_string(cg_verdict_name(bug->verdict)),
                            bug->status,
                            bug->jobs,
                            bug->modules,
                            g_string_free(labels, FALSE),
                            g_strdup(bug->title),
                            g_ptr_array_ref(bug->backends),
                            cg_bug_addresses(bug),
                            bug->ignored,
                            cg_bug_is_regression(bug),
                            history_of(bug),
                            g_ptr_array_new(),
                            g_ptr_array_new(),
                            g_ptr_array_new(),
                            0};
}

void cg_line_of_entry(GString *out, const cg_bug_entry_t *entry, cg_line_flags_t flags)
{
    g_autofree char *jobs = cg_text_count(entry->jobs);
    g_autofree char *modules = cg_text_count(entry->modules);
    g_autofree char *backends = backends_of(entry);
    append_columns(out,
                   (const char *[]){entry->id, cg_status_name(entry->status), entry->verdict, jobs,
                                    modules, backends},
                   flags);
    g_string_append(out, entry->labels ? entry->labels : "");
    cg_append_text(out, entry->title, flags & CG_LINE_CUT ? TITLE_WIDTH : G_MAXLONG);
    if (entry->history && !(flags & CG_LINE_CUT))
        cg_append_text(g_string_append(out, "  -- "), entry->history, G_MAXLONG);
    if (entry->addresses->len && !(flags & CG_LINE_CUT))
        cg_append_text(g_string_append(out, "  "), entry->addresses->pdata[0], G_MAXLONG);
    g_string_append_c(out, '\n');
}

void cg_line_of_bug(GString *out, const cg_bug_t *bug, cg_line_flags_t flags)
{
    cg_bug_entry_t entry = cg_bug_entry_of(bug);
    cg_line_of_entry(out, &entry, flags);
    cg_record_clear(&cg_bug_entry_record, &entry);
}

char *cg_line_of_partial_sweep(const cg_catalog_t *catalog)
{
    const cg_sweep_t *sweep = catalog->sweep;
    if (sweep->complete)
        return NULL;
    if (*sweep->description->failure)
        return g_strdup_printf("sweep %u failed before its first job: %s", sweep->number,
                               sweep->description->failure);
    return g_strdup_printf("sweep %u has not finished: %s of the %s jobs listed so far have run",
                           sweep->number, cg_phrase_number(catalog->totals.jobs),
                           cg_phrase_number(sweep->jobs));
}

char *cg_line_of_progress(const cg_run_progress_t *run)
{
    GString *line = g_string_new(cg_run_phase_names[run->phase]);
    g_string_append(line, ": ");
    if (run->phase < CG_RUN_GROWING) {
        g_autofree char *done = cg_text_count(run->jobs_done);
        g_autofree char *all = cg_text_count(run->jobs);
        g_autofree char *rate = cg_text_count((guint64)run->jobs_per_second);
        g_string_append_printf(line, "%s/%s%s jobs, %s jobs/s", done, all,
                               run->listing_done ? "" : "+", rate);
    } else if (run->phase == CG_RUN_GROWING) {
        g_autofree char *tries = cg_text_count(run->tries);
        g_string_append_printf(line, "%s tries", tries);
    } else {
        g_string_append_printf(line, "%s in the queue",
                               cg_phrase_count(run->questions, "experiment"));
    }
    if (run->diagnosed || run->undiagnosed)
        g_string_append_printf(line, ", %u bug%s diagnosed, %u to go", run->diagnosed,
                               cg_plural(run->diagnosed), run->undiagnosed);
    else
        g_string_append_printf(line, ", %u likely bug%s", run->bugs, cg_plural(run->bugs));
    if (run->seconds_left >= 0) {
        g_autofree char *left = cg_text_duration(run->seconds_left);
        g_string_append_printf(line, ", about %s left", left);
    }
    return g_string_free(line, FALSE);
}

char *cg_line_of_diagnosis(const cg_bug_t *bug)
{
    g_autofree char *title = cg_text_line(bug->title);
    return g_strdup_printf("diagnosed %s  %s", bug->id, title);
}

char *cg_reproducer_name(const char *id, const cg_finding_t *finding)
{
    return g_strconcat(id, cg_module_extension(finding->reproducer), NULL);
}

char *cg_reproducer_command(const cg_toolchain_t *toolchain, const char *id,
                            const cg_finding_t *finding)
{
    g_autofree char *file = cg_reproducer_name(id, finding);
    g_autofree char *command =
        cg_config_command(&finding->config, toolchain ? toolchain->tools : NULL, file);
    g_autoptr(cg_signature_t) signature = cg_signature_of(finding->text, NULL);
    switch (signature->outcome) {
    case CG_TIMEOUT:
        return g_strdup_printf("timeout %u %s", (finding->limits.cpu_ms + 999) / 1000, command);
    case CG_MEMORY:
        return g_strdup_printf("(ulimit -d %" G_GUINT64_FORMAT "; %s)",
                               ((guint64)finding->limits.memory_mb + CG_TOOL_MEMORY_MB) << 10,
                               command);
    default:
        return g_steal_pointer(&command);
    }
}
