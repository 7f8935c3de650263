#include "coordinator/lib/listing/regressions.h"

#include "coordinator/lib/listing/json.h"
#include "coordinator/lib/listing/lines.h"
#include "proto/base/text.h"

enum {
    MENDED_SHOWN = 8,
    MODULE_LINES = 40,
    TITLE_WIDTH = 160
};

static const char *headline(const cg_comparison_t *comparison)
{
    guint64 mended = comparison->counts[CG_JOB_MENDED];
    return cg_phrase(
        "From LLVM %s to %s: %s broke and %s %s mended, of %s compared.",
        cg_toolchain_label(comparison->baseline), cg_toolchain_label(comparison->tested),
        cg_phrase_count(comparison->counts[CG_JOB_BROKEN], "job"), cg_phrase_number(mended),
        mended == 1 ? "was" : "were", cg_phrase_number(comparison->compared));
}

static void add_not_counted(GPtrArray *sentences, const cg_comparison_t *comparison)
{
    static const char *const meanings[CG_JOB_CHANGE_KINDS] = {
        [CG_JOB_IGNORED] = "with an ignored bug",
        [CG_JOB_FLAKY] = "that stock tools do not repeat",
        [CG_JOB_NEAR_LIMIT] = "near a limit",
        [CG_JOB_LEFT_OUT] = "now left out in whole or in part"};
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    for (cg_job_change_kind_t kind = 0; kind < CG_JOB_CHANGE_KINDS; kind++) {
        if (meanings[kind] && comparison->counts[kind])
            cg_add_phrase(items, "%s %s", cg_phrase_count(comparison->counts[kind], "job"),
                          meanings[kind]);
    }
    if (items->len)
        cg_add_phrase(sentences, "Not counted: %s.", cg_phrase_list(items, G_MAXUINT));
}

static void add_not_compared(GPtrArray *sentences, const cg_omission_t *omission)
{
    const char *cause = omission->functions
                            ? cg_phrase("retargeting left them out (%s): %s in",
                                        *omission->reason ? omission->reason : "other",
                                        cg_phrase_count(omission->functions, "function"))
                            : cg_phrase("%s:", omission->reason);
    cg_add_phrase(sentences, "Not compared, since %s %s (%s%s).", cause,
                  cg_phrase_count(omission->count, omission->unit),
                  omission->count > 1 ? "such as " : "", omission->example);
}

GPtrArray *cg_comparison_sentences(const cg_comparison_t *comparison)
{
    GPtrArray *all = g_ptr_array_new();
    if (!comparison->tested) {
        cg_add_phrase(all, "Nothing was compared: %s.", comparison->obstacle);
        return all;
    }
    g_ptr_array_add(all, (gpointer)headline(comparison));
    add_not_counted(all, comparison);
    CG_EACH (const cg_omission_t, omission, comparison->omissions)
        add_not_compared(all, omission);
    guint64 unconfirmed = 0;
    CG_EACH (const cg_job_change_t, job, comparison->jobs)
        unconfirmed += job->kind == CG_JOB_BROKEN && !(job->check && job->check->has_run_baseline);
    if (unconfirmed)
        cg_add_phrase(all, "Judged by stored results, and not run again on both builds: %s.",
                      cg_phrase_count(unconfirmed, "broken job"));
    if (comparison->obstacle)
        cg_add_phrase(all, "More may have broken: %s.", comparison->obstacle);
    if (comparison->is_partial)
        cg_add_phrase(all, "This covers only the jobs that have run so far.");
    return all;
}

const char *cg_cause_reach(const cg_cause_t *cause)
{
    const cg_config_t *config = cause->example->config;
    const char *modules = cg_phrase(" of %s, such as", cg_phrase_count(cause->modules, "module"));
    return cg_phrase("%s%s %s (%s, %s)", cg_phrase_count(cause->jobs->len, "job"),
                     cause->jobs->len > 1 ? modules : ":", cause->example->module,
                     cg_config_target(config), cg_config_level(config));
}

const char *cg_cause_reproducer(const cg_cause_t *cause)
{
    return cause->example->check ? cause->example->check->module : NULL;
}

const char *cg_cause_lead(const cg_cause_t *cause)
{
    const cg_check_t *check = cause->example->check;
    if (!cg_cause_reproducer(cause))
        return check && cg_check_is_intermittent(check)
                   ? "It fails only now and then, so it is not reduced:"
                   : "Not reduced:";
    return check->has_run_baseline ? "This passes before, and fails after:" : "This fails now:";
}

const char *cg_cause_command(const cg_cause_t *cause)
{
    if (cg_cause_reproducer(cause))
        return cg_phrase_take(
            cg_config_command(&cause->example->check->config, NULL, "reduced.ll"));
    g_autofree char *file = cg_text_shell_word(cause->example->module);
    return cg_phrase_take(cg_stages_to_shell(cg_config_stages(cause->example->config),
                                             cg_phrase(" %s", file), " -o /dev/null"));
}

static void append_line(GString *out, const char *indent, const char *text)
{
    cg_append_text(g_string_append(out, *text ? indent : ""), text, G_MAXLONG);
    g_string_append_c(out, '\n');
}

static void append_cause(GString *out, const char *word, const cg_cause_t *cause)
{
    g_string_append_printf(out, "  %-6s  ", word);
    if (cause->bug)
        g_string_append_printf(out, "%s  ", cause->bug->id);
    if (cause->bug && cause->bug->verdict != CG_VERDICT_BUG)
        g_string_append_printf(out, "[%s] ", cg_verdict_name(cause->bug->verdict));
    cg_append_text(out, cause->title, TITLE_WIDTH);
    append_line(g_string_append_c(out, '\n'), "          ", cg_cause_reach(cause));
}

static void append_reproducer(GString *out, const cg_cause_t *cause)
{
    const char *module = cg_cause_reproducer(cause);
    append_line(out, "          ", cg_cause_lead(cause));
    append_line(out, "            $ ", cg_cause_command(cause));
    g_autofree char *text = g_strchomp(g_strdup(module ? module : ""));
    g_auto(GStrv) lines = g_strsplit(text, "\n", MODULE_LINES + 1);
    for (guint i = 0; lines[i]; i++)
        append_line(out, "            ",
                    i < MODULE_LINES ? lines[i] : "... (cgcorpus report has the rest)");
}

char *cg_comparison_text(const cg_comparison_t *comparison)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) sentences = cg_comparison_sentences(comparison);
    append_line(out, "", sentences->pdata[0]);
    CG_EACH (const cg_cause_t, cause, comparison->broken) {
        append_cause(out, "broke", cause);
        append_reproducer(out, cause);
    }
    for (guint i = 0; i < MIN(comparison->mended->len, MENDED_SHOWN); i++)
        append_cause(out, "mended", &g_array_index(comparison->mended, cg_cause_t, i));
    if (comparison->mended->len > MENDED_SHOWN)
        g_string_append_printf(out, "  ... and %u more mended\n",
                               comparison->mended->len - MENDED_SHOWN);
    for (guint i = 1; i < sentences->len; i++)
        append_line(out, "", sentences->pdata[i]);
    return g_string_free(out, FALSE);
}

static json_t *causes_to_json(const GArray *causes)
{
    json_t *list = json_array();
    CG_EACH (const cg_cause_t, cause, causes) {
        json_array_append_new(
            list, json_pack("{so so si si so so so}", "bug",
                            cg_json_text(cause->bug ? cause->bug->id : NULL), "title",
                            cg_json_text(cause->title), "jobs", (int)cause->jobs->len, "modules",
                            (int)cause->modules, "example", cg_json_text(cause->example->module),
                            "command", cg_json_text(cg_cause_command(cause)), "reproducer",
                            cg_json_text(cg_cause_reproducer(cause))));
    }
    return list;
}

static json_t *toolchain_to_json(const cg_toolchain_t *toolchain)
{
    if (!toolchain)
        return json_null();
    return cg_with_revision(
        json_pack("{ss ss}", "version", toolchain->version, "build", toolchain->build),
        toolchain->revision);
}

static json_t *omissions_to_json(const GArray *omissions)
{
    json_t *list = json_array();
    CG_EACH (const cg_omission_t, omission, omissions) {
        gboolean are_files = g_str_equal(omission->unit, "file");
        json_array_append_new(list,
                              json_pack("{ss sI sI sI sI so}", "reason", omission->reason, "jobs",
                                        (json_int_t)(are_files ? 0 : omission->count), "files",
                                        (json_int_t)(are_files ? omission->count : 0), "functions",
                                        (json_int_t)omission->functions, "suspects",
                                        (json_int_t)omission->suspects, "example",
                                        cg_json_text(omission->example)));
    }
    return list;
}

json_t *cg_comparison_to_json(const cg_comparison_t *comparison)
{
    json_t *counts = json_object();
    for (cg_job_change_kind_t kind = 0; kind < CG_JOB_CHANGE_KINDS; kind++)
        json_object_set_new(counts, cg_job_change_name(kind),
                            json_integer((json_int_t)comparison->counts[kind]));
    return json_pack(
        "{ss so so so sI so so so so}", "result", cg_gate_names[cg_comparison_gate(comparison)],
        "obstacle", cg_json_text(comparison->obstacle), "baseline",
        toolchain_to_json(comparison->baseline), "tested", toolchain_to_json(comparison->tested),
        "compared", (json_int_t)comparison->compared, "not_compared",
        omissions_to_json(comparison->omissions), "jobs", counts, "broken",
        causes_to_json(comparison->broken), "mended", causes_to_json(comparison->mended));
}
