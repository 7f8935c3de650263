#include "corpus-tools/filing/lit.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/ir/mir.h"
#include "worker/lib/ir/tidy.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/reduce/command.h"

/* lit takes its keywords from anywhere, even from a string constant. */
static cg_pattern_t lit_keyword =
    CG_PATTERN("(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|DEFINE|ALLOW_RETRIES):");

/* How a command's output reaches FileCheck, and how it shows a function's name. */
typedef struct {
    const char *flag, *filter;
    const char *before_name, *after_name;
} check_t;

static void spell_as_ir(GString *out, guchar byte)
{
    g_string_append_printf(out, "\\%02X", byte);
}

char *cg_lit_visible(const char *module)
{
    g_auto(GStrv) lines = g_strsplit(module, "\r\n", -1);
    g_autofree char *joined = g_strjoinv("\n", lines);
    return cg_text_escape(joined, "\n\t", spell_as_ir);
}

char *cg_lit_command(const cg_config_t *config, const char *input)
{
    g_autofree char *redirection = g_strconcat(" < ", input, NULL);
    return cg_stages_to_shell(cg_config_stages(config), redirection, " -o /dev/null");
}

char *cg_lit_test(const char *module, const cg_config_t *configs, guint count)
{
    char comment = cg_is_mir(cg_span_of(module)) ? '#' : ';';
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *command = cg_lit_command(&configs[i], "%s");
        g_autofree char *line = cg_text_line(command);
        g_string_append_printf(out, "%c RUN: %s\n", comment, line);
    }
    if (cg_pattern_matches(&lit_keyword, module))
        g_string_append_printf(out, "%c END.\n", comment);
    g_string_append(out, module);
    if (!g_str_has_suffix(out->str, "\n"))
        g_string_append_c(out, '\n');
    return g_string_free(out, FALSE);
}

static check_t check_for_opt(const cg_reduction_t *reduction)
{
    if (cg_stage_flag(reduction->config.stages, "S", NULL))
        return (check_t){"", "", "@", "("};
    /* With -S, a crash while writing bitcode would not happen. */
    if (strstr(reduction->text, "BitcodeWriter"))
        return (check_t){"", " | llvm-dis", "@", "("};
    return (check_t){" -S", "", "@", "("};
}

static check_t check_for_llc(const cg_config_t *command)
{
    const cg_stage_t *stage = command->stages;
    if (cg_stage_writes_mir(stage))
        return (check_t){"", "", "name: ", ""};
    gboolean has_labels = !(cg_backend(command->triple)->traits & CG_NO_FUNCTION_LABELS);
    const char *filetype = cg_stage_flag(stage, "filetype", "asm");
    if (g_str_equal(filetype, "asm"))
        return has_labels ? (check_t){"", "", "", ":"} : (check_t){"", "", "Begin function ", ""};
    if (g_str_equal(filetype, "obj") && has_labels)
        return (check_t){"", " | llvm-nm -", "", "{{$}}"};
    return (check_t){NULL};
}

static gboolean would_confuse_lit(const char *module)
{
    return strstr(module, "CHECK") || cg_pattern_matches(&lit_keyword, module);
}

/* The test is written as LLVM's own are: llc recognises MIR by the file's name, with no flag. */
static char *mir_test(const char *mir, const cg_config_t *command)
{
    static cg_pattern_t language = CG_PATTERN("^" CG_MIR_FLAG "$");
    g_autofree char *name = cg_mir_function(mir);
    check_t check = check_for_llc(command);
    if (!name || !check.flag || would_confuse_lit(mir))
        return cg_lit_test(mir, command, 1);
    g_autofree char *shell =
        cg_stages_to_shell(cg_command_without(command, &language).stages, " %s", " -o -");
    g_autofree char *line = cg_text_line(shell);
    return g_strdup_printf("# RUN: %s%s | FileCheck %%s\n\n# CHECK-LABEL: %s%s%s\n%s", line,
                           check.filter, check.before_name, name, check.after_name, mir);
}

char *cg_lit_regression_test(const cg_reduction_t *reduction)
{
    const char *module = reduction->module;
    const cg_config_t *command = &reduction->config;
    if (cg_stage_reads_mir(command->stages))
        return mir_test(module, command);
    g_autoptr(cg_signature_t) signature =
        cg_signature_of(reduction->text, cg_backend_of(command->triple));
    g_autofree char *name = NULL;
    const char *body = cg_tidy_find_body(module, signature->function, &name);
    check_t check =
        cg_config_generates_code(command) ? check_for_llc(command) : check_for_opt(reduction);
    if (!body || !check.flag || cg_stage_flag(command->stages, "disable-output", NULL) ||
        would_confuse_lit(module))
        return cg_lit_test(module, command, 1);
    g_autofree char *shell = cg_stages_to_shell(cg_config_stages(command), " < %s", check.flag);
    g_autofree char *line = cg_text_line(shell);
    return g_strdup_printf("; RUN: %s%s | FileCheck %%s\n\n%.*s; CHECK-LABEL: %s%s%s\n%s%s", line,
                           check.filter, (int)(body - module), module, check.before_name, name,
                           check.after_name, body, g_str_has_suffix(module, "\n") ? "" : "\n");
}

const char *cg_lit_file_name(const cg_config_t *command)
{
    return cg_stage_reads_mir(command->stages) ? "reduced.mir" : "reduced.ll";
}

guint cg_count_lines(const char *text)
{
    guint lines = 0;
    for (const char *at = text; *at; at++)
        lines += *at == '\n' || !at[1];
    return lines;
}
