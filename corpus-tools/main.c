/* main.c - cgcorpus: finds the verb and runs it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "corpus-tools/commands/command.h"
#include "proto/base/files.h"
#include "worker/lib/exec/containment.h"

/* In the order of --help. */
static const cg_command_t *const commands[] = {&cg_bugs_command,     &cg_show_command,
                                               &cg_replay_command,   &cg_results_command,
                                               &cg_mark_command,     &cg_diff_command,
                                               &cg_triage_command,   &cg_link_command,
                                               &cg_reduce_command,   &cg_bisect_command,
                                               &cg_distil_command,   &cg_grown_command,
                                               &cg_coverage_command, &cg_report_command,
                                               &cg_import_command,   &cg_pack_command,
                                               &cg_status_command,   &cg_export_command,
                                               &cg_restore_command,  &cg_prune_command,
                                               &cg_doctor_command,   NULL};

static void print_usage(FILE *out)
{
    fputs("Usage: cgcorpus [--state DIR | --redis URL] COMMAND [ARGUMENT...]\n\n", out);
    for (const cg_command_t *const *command = commands; *command; command++)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->line.summary);
    fputs("\n'cgcorpus COMMAND --help' lists a command's options.\n", out);
}

static gboolean takes_value(const char *flag)
{
    const cg_option_t *option = g_str_has_prefix(flag, "--") ? cg_setting_named(flag + 2) : NULL;
    return option && option->argument;
}

/* Settings may stand before the verb. */
static int find_verb(int argc, char **argv)
{
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += takes_value(argv[at]) ? 2 : 1;
    return at;
}

static int run(const cg_command_t *command, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cg_settings_t) settings = cg_settings_parse(&command->line, argv, &error);
    gboolean compiles = strstr(command->line.settings, CG_CONTAINMENT_SETTINGS) != NULL;
    gboolean is_ready = settings && (!compiles || cg_containment_configure(settings, &error));
    int status = is_ready ? command->run(settings, &error) : CG_EXIT_USAGE;
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        cg_fail(&error, CG_ERROR_ENVIRONMENT, "cannot write the output: %s", g_strerror(errno));
    return error ? cg_report_error(error) : status;
}

int main(int argc, char **argv)
{
    g_set_prgname("cgcorpus");
    cg_drop_relative_search_path();
    int at = find_verb(argc, argv);
    const char *verb = at < argc ? argv[at] : argv[argc - 1];
    for (const cg_command_t *const *command = commands; at < argc && *command; command++) {
        if (g_str_equal(verb, (*command)->name)) {
            memmove(&argv[at], &argv[at + 1], (size_t)(argc - at) * sizeof *argv);
            return run(*command, argv);
        }
    }
    if (g_str_equal(verb, "--version")) {
        puts("cgcorpus " CG_VERSION);
        return CG_EXIT_DONE;
    }
    if (g_str_equal(verb, "--help") || g_str_equal(verb, "-h") || g_str_equal(verb, "help")) {
        print_usage(stdout);
        return CG_EXIT_DONE;
    }
    if (at < argc)
        cg_note("unknown command '%s'", verb);
    print_usage(stderr);
    return CG_EXIT_USAGE;
}
