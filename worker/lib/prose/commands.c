#include "worker/lib/prose/commands.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/pasted.h"
#include "worker/lib/crash/signature.h"
#include "worker/lib/ir/source.h"
#include "worker/lib/lit/commands.h"
#include "worker/lib/lit/shell.h"

enum {
    COMMANDS_MAX = 16,
    LINE_MAX_BYTES = 4096,
    FRONT_END_LINE_MAX_BYTES = 32 << 10,
};

#define FOLDER "(?:(?:(?! -).)*[/\\\\])?"
#define TOOL "(?:llc|opt)(?:-[0-9.]+|\\.exe)?"
static cg_pattern_t arguments = CG_PATTERN("Program arguments: +" FOLDER "(" TOOL " .*)");

/* Where a report has a command, the most reliable place first. */
enum place {
    IN_DUMP,
    IN_SESSION,
    IN_SENTENCE,
    PLACES
};

/* The lines of TEXT, with those that a backslash continues joined. */
static char **joined_lines(const char *text)
{
    static cg_rewrite_t continuation = {CG_PATTERN("\\\\[ \\t]*\\n"), " "};
    g_autofree char *joined = cg_rewrite(&continuation, 1, text);
    return g_strsplit(joined, "\n", -1);
}

static void read_line(cg_script_t *scripts[PLACES], const char *line)
{
    /* What a front end pipes into the first tool is the module. */
    static cg_rewrite_t before_tool = {CG_PATTERN("^(?:|.*?[\\s/\\\\\"])(" TOOL ")\"?(?=\\s)"),
                                       "\\1"};
    static cg_pattern_t starts_with_tool = CG_PATTERN("^" TOOL "\\s");
    if (strstr(line, "Program arguments:")) {
        g_autofree char *dumped =
            strlen(line) > LINE_MAX_BYTES ? NULL : cg_pattern_find(&arguments, line);
        if (dumped)
            cg_script_add_line(scripts[IN_DUMP], dumped);
        return;
    }
    gboolean is_typed = FALSE;
    g_autofree char *command = cg_command_in_line(line, &is_typed);
    g_autofree char *stages = cg_rewrite(&before_tool, 1, command ? command : "");
    if (cg_pattern_matches(&starts_with_tool, stages))
        cg_script_add_line(scripts[is_typed ? IN_SESSION : IN_SENTENCE], stages);
}

static gboolean has_stages(const cg_script_t *script, guint least)
{
    for (guint i = 0; i < script->commands->len; i++) {
        if (g_array_index(script->commands, cg_config_t, i).stages->count >= least)
            return TRUE;
    }
    return FALSE;
}

static const cg_script_t *most_reliable(cg_script_t *scripts[PLACES])
{
    /* A dump shows only the stage that crashed. */
    if (has_stages(scripts[IN_SESSION], 2))
        return scripts[IN_SESSION];
    for (enum place place = 0; place < PLACES; place++) {
        if (has_stages(scripts[place], 1))
            return scripts[place];
    }
    return NULL;
}

static char *run_lines_of(const cg_script_t *script)
{
    GString *lines = g_string_new(NULL);
    for (guint i = 0, count = 0; i < script->commands->len && count < COMMANDS_MAX; i++) {
        const cg_stage_t *stages = g_array_index(script->commands, cg_config_t, i).stages;
        g_autofree char *command = cg_stages_to_shell(stages, " %s", "");
        g_autofree char *line = g_strconcat("; RUN: ", command, "\n", NULL);
        if (!strstr(lines->str, line)) {
            g_string_append(lines, line);
            count++;
        }
    }
    return g_string_free(lines, FALSE);
}

char *cg_reported_command(const char *text)
{
    g_auto(GStrv) lines = joined_lines(text);
    cg_script_t *scripts[PLACES] = {cg_script_new(), cg_script_new(), cg_script_new()};
    for (char **line = lines; *line; line++)
        read_line(scripts, *line);
    const cg_script_t *chosen = most_reliable(scripts);
    char *command = chosen ? run_lines_of(chosen) : NULL;
    for (enum place place = 0; place < PLACES; place++)
        cg_script_free(scripts[place]);
    return command;
}

#define CLANG_MARK "; Reported with: "
#define CLANG "(?:\\w+-){0,4}clang(?:\\+\\+|-cl)?(?:-[\\d.]+)?(?:\\.exe)?"

/* As cg_command_in_line(). That ends a command at the first word that could be English, unless the
 * word is the value of a flag of llc or opt. So clang's flags are first tied to their values. */
static char *command_with_clang_values(const char *line, gboolean *is_typed)
{
    static cg_rewrite_t tie = {CG_PATTERN("(?<![\\w-])(--?(?:target(?:-\\w+)?|triple|arch|include|"
                                          "i?sysroot|isystem|param|[DU])) +(?=[\\w+])"),
                               "\\1\x01"};
    g_autofree char *tied = cg_rewrite(&tie, 1, line);
    char *command = cg_command_in_line(tied, is_typed);
    return command ? g_strdelimit(command, "\x01", ' ') : NULL;
}

static char *clang_command_in(const char *line, enum place *place)
{
    static cg_pattern_t dumped = CG_PATTERN("Program arguments: +\"?" FOLDER "(" CLANG "\"? .*)");
    static cg_pattern_t from_program = CG_PATTERN("^\"?" FOLDER "(" CLANG "\"? .*)");
    static cg_pattern_t compiles = CG_PATTERN(" \"?(?!-v\\b|-###)\\S");
    static cg_rewrite_t quote = {CG_PATTERN("^(\\S+)\" "), "\\1 "};
    if (!strstr(line, "clang") || strlen(line) > FRONT_END_LINE_MAX_BYTES)
        return NULL;
    g_autofree char *command = cg_pattern_find(&dumped, line);
    *place = IN_DUMP;
    if (!command) {
        gboolean is_typed = FALSE;
        g_autofree char *any = command_with_clang_values(line, &is_typed);
        command = any ? cg_pattern_find(&from_program, any) : NULL;
        *place = is_typed ? IN_SESSION : IN_SENTENCE;
    }
    return command && cg_pattern_matches(&compiles, command) ? cg_rewrite(&quote, 1, command)
                                                             : NULL;
}

/* A session that shows a passing and a failing command usually ends with the failing one. */
char **cg_reported_clang_command(const char *text)
{
    g_auto(GStrv) lines = joined_lines(text);
    char **best = NULL;
    enum place best_place = PLACES;
    for (char **line = lines; *line; line++) {
        enum place place = PLACES;
        g_autofree char *command = clang_command_in(*line, &place);
        g_auto(GStrv) words = command ? cg_shell_command(command) : NULL;
        if (words && *words &&
            (place < best_place || (place == IN_SESSION && best_place == IN_SESSION))) {
            g_strfreev(best);
            best = g_steal_pointer(&words);
            best_place = place;
        }
    }
    return best;
}

char *cg_reported_triple(const char *text)
{
    static cg_pattern_t target = CG_PATTERN("(?m)^\\s*Target: (\\w+-[\\w.-]+)\\s*$");
    return cg_pattern_find(&target, text);
}

/* rustc's flags may be spread over cargo's line, RUSTFLAGS and the note of an internal error. */
static char *rustc_flags_in(const char *text)
{
    static cg_pattern_t of_rust = CG_PATTERN(
        "\\brustc(?:\\.exe)? +[^ ]*.*(?<= )-\\w|\\bcargo +(?:\\+\\S+ +)?(?:build|run|test|rustc)\\b"
        "|RUSTFLAGS|compiler flags: -|\\brustc(?:\\.exe)? +-");
    g_auto(GStrv) lines = joined_lines(text);
    GString *flags = g_string_new(NULL);
    for (char **line = lines; *line && flags->len < FRONT_END_LINE_MAX_BYTES; line++) {
        if (strlen(*line) < FRONT_END_LINE_MAX_BYTES && cg_pattern_matches(&of_rust, *line))
            g_string_append_printf(flags, " %s", *line);
    }
    return g_string_free(flags, !flags->len);
}

/* The flags of clang and rustc that llc has too. Group 1 is the value. */
#define VALUE "([\\w+.,=-]*\\w)"
static struct {
    cg_pattern_t pattern;
    const char *llc;
} shared_flags[] = {
    {CG_PATTERN("(?: -mcpu=|target-cpu[= ])(?!native)([\\w.-]*\\w)"), "-mcpu="},
    {CG_PATTERN("target-feature[= ]['\"]?" VALUE), "-mattr="},
    {CG_PATTERN("(?: -mllvm |llvm-args=)['\"]?(?=-)" VALUE), ""},
    {CG_PATTERN("relocation-model[= ](static|pic|ropi|rwpi)\\b"), "-relocation-model="},
    {CG_PATTERN(" -f(global-isel)"), "-"},
};

static void append_shared_flags(GString *out, const char *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shared_flags); i++) {
        CG_EACH_MATCH (match, cg_pattern_match(&shared_flags[i].pattern, command)) {
            g_autofree char *value = g_match_info_fetch(match, 1);
            g_autofree char *flag = g_strconcat(" ", shared_flags[i].llc, value, NULL);
            if (!strstr(out->str, flag))
                g_string_append(out, flag);
        }
    }
}

/* The optimization level that COMMAND asks for; a NUL if there is no command. */
static char level_of(const char *command)
{
    static cg_pattern_t stated = CG_PATTERN(".*(?: -O|opt-level=['\"]?)([0-3sz])\\b");
    static cg_pattern_t highest = CG_PATTERN(" (-O|-Ofast|--release)(?!\\w)");
    if (!command)
        return '\0';
    g_autofree char *level = cg_pattern_find(&stated, command);
    if (level)
        return *level;
    return cg_pattern_matches(&highest, command) ? '3' : '0';
}

/* Rust's names of RISC-V targets list their extensions. */
static char *triple_for(const char *text, const char *command, const cg_signature_t *crash)
{
    static cg_pattern_t flag = CG_PATTERN(" (?:--?target[= ]|-triple )(\\w[\\w.-]*\\w)(?<!json)");
    static cg_rewrite_t extensions = {CG_PATTERN("^(riscv\\d\\d)[a-z]+"), "\\1"};
    g_autofree char *named = cg_pattern_find(&flag, command);
    if (named)
        return cg_rewrite(&extensions, 1, named);
    char *printed = cg_reported_triple(text);
    if (printed || !crash || !*crash->backend)
        return printed;
    return g_strdup(cg_usual_triple(cg_backend(crash->backend)));
}

/* The new pass manager names a pass by one word, and the code generator by several. */
static gboolean is_in_optimizer(const cg_signature_t *crash)
{
    static cg_pattern_t of_pipeline = CG_PATTERN("^[a-z][\\w-]*$|^\\w+Pass$");
    return crash && cg_pattern_matches(&of_pipeline, crash->pass);
}

static void append_llc_flags(GString *flags, const cg_signature_t *crash)
{
    static cg_pattern_t global_isel =
        CG_PATTERN("GlobalISel|IRTranslator|Legalizer\\b|RegBankSelect|InstructionSelect\\b");
    if (crash && cg_pattern_matches(&global_isel, crash->title) &&
        !strstr(crash->title, "TypeLegalizer") && !strstr(flags->str, "-global-isel"))
        g_string_append(flags, " -global-isel");
    if (crash && strstr(crash->title, "Bad machine code"))
        g_string_append(flags, " -verify-machineinstrs");
}

/* A report rarely says whether its IR is from before or after the optimizer, so both are tried. */
static void append_runs(GString *out, char level, GString *flags, const cg_signature_t *crash)
{
    g_autofree char *opt =
        g_strdup_printf("; RUN: opt '-passes=default<O%c>'%s %%s", level ? level : '2', flags->str);
    if (is_in_optimizer(crash)) {
        if (!level && g_ascii_islower(*crash->pass))
            g_string_append_printf(out, "; RUN: opt -passes=%s%s %%s\n", crash->pass, flags->str);
        g_string_append_printf(out, "%s\n", opt);
        return;
    }
    append_llc_flags(flags, crash);
    g_autofree char *llc =
        level ? g_strdup_printf("llc -O%c%s", g_ascii_isdigit(level) ? level : '2', flags->str)
              : g_strconcat("llc", flags->str, NULL);
    g_string_append_printf(out, "; RUN: %s %%s\n", llc);
    if (level && level != '0')
        g_string_append_printf(out, "%s | %s\n", opt, llc);
}

char *cg_implied_command(const char *text)
{
    g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
    const cg_signature_t *crash = crashes->len ? crashes->pdata[0] : NULL;
    g_auto(GStrv) clang = cg_reported_clang_command(text);
    g_autofree char *command = clang ? g_strjoinv(" ", clang) : rustc_flags_in(text);
    g_autofree char *stated = cg_first_value(cg_span_of(text), "triple");
    g_autofree char *triple = stated ? NULL : triple_for(text, command ? command : "", crash);
    g_autoptr(GString) flags = g_string_new(triple && *triple ? " -mtriple=" : "");
    g_string_append(flags, triple ? triple : "");
    append_shared_flags(flags, command ? command : "");

    gboolean tells_nothing = !command && !stated && !triple && !is_in_optimizer(crash);
    GString *lines = g_string_new(tells_nothing ? CG_NO_TARGET_MARK "\n" : "");
    if (clang) {
        g_autofree char *quoted = cg_text_shell_command((const char *const *)clang);
        gboolean lacks_target =
            triple && *triple && !strstr(command, "-target") && !strstr(command, "-cc1");
        g_string_append_printf(lines, CLANG_MARK "%s%s%s\n", quoted,
                               lacks_target ? " --target=" : "", lacks_target ? triple : "");
    }
    append_runs(lines, level_of(command), flags, crash);
    return g_string_free(lines, FALSE);
}

char **cg_clang_command_of(GBytes *module, GBytes **ir)
{
    static cg_pattern_t head = CG_PATTERN("^(" CLANG_MARK ".*\\n(?:; RUN: .*\\n)+)");
    if (!cg_span_starts(cg_span_of_bytes(module), CLANG_MARK))
        return NULL;
    g_autofree char *text = cg_bytes_to_string(module);
    g_autofree char *lines = cg_pattern_find(&head, text);
    if (!lines)
        return NULL;
    *ir = g_bytes_new_from_bytes(module, strlen(lines), g_bytes_get_size(module) - strlen(lines));
    lines[strcspn(lines, "\n")] = '\0';
    return cg_shell_command(lines + strlen(CLANG_MARK));
}
