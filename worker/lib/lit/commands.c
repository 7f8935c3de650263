#include "worker/lib/lit/commands.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/backend.h"
#include "worker/lib/lit/shell.h"

enum {
    LINE_MAX_BYTES = 16 << 10,
    STAGES_MAX = 16,
    COMMANDS_MAX = 1024,
};

/* From --help-hidden of LLVM 15, 19 and 22. Flags are matched by naming convention, so that most
 * of those in later and private builds are caught too. */
static cg_pattern_t dropped =
    CG_PATTERN("^[Sfp]*o$" /* one-letter flags can be grouped */
               "|[/\\\\]|^$|^load$|plugin|^exec-on-|system-assembler|interactive-"
               "|(^|-)(?<!lsr-)(output|out)(-file(name)?|-path)?$|(^|-)(?<!dwarf-)(dir|directory)$"
               "|(^|-)(dot|export)(-|$)|dotcfg|(^|-)view|(filename|path)-prefix$"
               "|-write-(summary|mapping)$|^time-trace|^save-(stats|temps)"
               "|(log|stats|usage|bitcode|dump|trace|remarks|report)-file(-?name)?$"
               "|^print-.*-path$|-print-ir-path$|^print-changed|-print-partition-summaries$"
               "|^polly-(dump|show)|-dump-dep-graph$|^insert-gcov-profiling$"
               /* Only assertion builds know these, and they bury the crash text. */
               "|^debug(-only)?$");

static cg_pattern_t reads_a_file =
    CG_PATTERN("(?<!^split-dwarf|^profilegen|-per)-file(name)?$|-(use|csv|vocab|profile|only)-path$"
               "|-(read|import)-summary$|-inline-replay$|-abilist$|^chr-.*-list$|-workload-def$"
               "|^use-ctx-profile$");

static cg_pattern_t compiles_nothing = CG_PATTERN("^(h|help.*|version|print-passes)$");

static cg_pattern_t writing_pass =
    CG_PATTERN("(^|[,(])\\s*((dot|view)-|insert-gcov-profiling|polly-(export|dot|show))"
               "|export-jscop");

static gboolean names_passes(const char *name)
{
    return g_str_equal(name, "p") || g_str_has_prefix(name, "passes") ||
           g_str_has_suffix(name, "-pass") || g_str_has_suffix(name, "-passes");
}

cg_flag_use_t cg_flag_use(const char *name, const char *value)
{
    if (cg_pattern_matches(&dropped, name))
        return CG_FLAG_DROP;
    if (cg_pattern_matches(&compiles_nothing, name))
        return CG_FLAG_UNUSABLE;
    if (!value)
        return cg_flag_takes_value(name) ? CG_FLAG_DROP : CG_FLAG_KEEP;
    /* This one only puts the name in the object. Other flags may read what lit would substitute. */
    if (strchr(value, '%') && g_str_equal(name, "split-dwarf-file"))
        return CG_FLAG_DROP;
    if (strchr(value, '%') || cg_pattern_matches(&reads_a_file, name) ||
        (names_passes(name) && cg_pattern_matches(&writing_pass, value)))
        return CG_FLAG_UNUSABLE;
    return CG_FLAG_KEEP;
}

static gboolean is_on(const char *value)
{
    return value && !g_str_equal(value, "0") && g_ascii_strcasecmp(value, "false") != 0;
}

/* As llc does, -march replaces the architecture of the triple. */
static const char *triple_of(const cg_stage_t *stage)
{
    const char *triple = cg_stage_flag(stage, "mtriple", "");
    const char *architecture = cg_architecture_of_march(cg_stage_flag(stage, "march", ""));
    if (g_str_has_prefix(triple, architecture))
        return g_intern_string(triple);
    return cg_phrase("%s%s", architecture, triple + strcspn(triple, "-"));
}

static const char *features_of(const cg_stage_t *stage)
{
    g_autoptr(GString) features = g_string_new(NULL);
    for (const char *const *word = stage->argv + 1; *word; word++) {
        const char *value = g_str_has_prefix(*word, "-mattr=") ? strchr(*word, '=') + 1 : "";
        if (*value)
            g_string_append_printf(features, "%s%s", features->len ? "," : "", value);
    }
    return g_intern_string(features->str);
}

static const char *level_of(const cg_stage_t *stage)
{
    const char *level = NULL;
    for (const char *const *word = stage->argv + 1; *word; word++) {
        if (strlen(*word) == 3 && (*word)[1] == 'O' && strchr("0123sz", (*word)[2]))
            level = *word + 2;
    }
    return level;
}

static cg_isel_t selector_of(const cg_stage_t *stage)
{
    if (is_on(cg_stage_flag(stage, "global-isel", NULL)))
        return g_str_equal(cg_stage_flag(stage, "global-isel-abort", "1"), "1")
                   ? CG_ISEL_GLOBAL
                   : CG_ISEL_GLOBAL_FALLBACK;
    const char *fast = cg_stage_flag(stage, "fast-isel", NULL);
    if (!fast)
        return CG_ISEL_DEFAULT;
    return is_on(fast) ? CG_ISEL_FAST : CG_ISEL_DAG;
}

cg_config_t cg_written_config(const cg_stage_t *stage)
{
    cg_config_t config = cg_config_blank();
    config.origin = CG_ORIGIN_WRITTEN;
    config.stages = stage;
    config.raw = TRUE;
    const char *level = level_of(stage);
    config.triple = triple_of(stage);
    config.cpu = g_intern_string(cg_stage_flag(stage, "mcpu", ""));
    config.features = features_of(stage);
    if (stage->tool == CG_TOOL_OPT) {
        const char *standard = level ? cg_phrase("default<O%s>", level) : "";
        config.passes =
            g_intern_string(cg_stage_flag(stage, "passes", cg_stage_flag(stage, "p", standard)));
        return config;
    }
    config.opt = g_intern_string(level ? level : "2");
    config.isel = selector_of(stage);
    config.verify = is_on(cg_stage_flag(stage, "verify-machineinstrs", NULL));
    return config;
}

gboolean cg_stage_reads_mir(const cg_stage_t *stage)
{
    return g_strv_contains(stage->argv, CG_MIR_FLAG);
}

gboolean cg_stage_writes_mir(const cg_stage_t *stage)
{
    return stage->tool == CG_TOOL_LLC &&
           (cg_stage_flag(stage, "run-pass", NULL) || cg_stage_flag(stage, "passes", NULL) ||
            cg_stage_flag(stage, "stop-before", NULL) || cg_stage_flag(stage, "stop-after", NULL));
}

const cg_stage_t *cg_stages_reading_mir(const cg_stage_t *stages, gboolean starts_with_mir)
{
    const cg_stage_t *flagged = NULL;
    for (guint i = 0; i < stages->count; i++) {
        const cg_stage_t *stage = cg_stages_at(stages, i);
        gboolean gets_mir = flagged ? cg_stage_writes_mir(flagged) : starts_with_mir;
        if (gets_mir && stage->tool != CG_TOOL_LLC)
            return NULL;
        gboolean lacks_flag = gets_mir && !cg_stage_reads_mir(stage);
        g_autofree const char **words =
            cg_words_concat(stage->argv, CG_WORDS(lacks_flag ? CG_MIR_FLAG : NULL));
        flagged = cg_stage(flagged, words);
    }
    return flagged;
}

static cg_pattern_t compiler = CG_PATTERN("(?:^|[/\\\\(%])(llc|opt)(?:-[0-9.]+|\\.exe|_dwarf)?$");
static cg_pattern_t copier = CG_PATTERN("(^|[/(])(llvm-as|llvm-dis|cat|tee)(-[0-9.]+|\\.exe)?$");
static cg_pattern_t wrapper =
    CG_PATTERN("^(\\(?not|!|--crash|env|time|timeout|nice|[0-9.]+[smh]?|\\w+=.*|\\(|gdb|--args)$");
static cg_pattern_t mentions_compiler = CG_PATTERN("(^|[\\s|/])(llc|opt)(-[0-9.]+)?\\s");
static cg_pattern_t file_name = CG_PATTERN("^%|^-$|^<\\w+>$|[/\\\\]|\\.(ll|bc|ir|mir|txt)$");

/* One command of a pipeline. Its strings are borrowed from the tokens. */
struct command {
    GPtrArray *words; /* the program, then its arguments */
    const char *input, *output;
    gboolean negated;
};

/* A file or a pipe holds the output of a list of stages. That is NULL for the module itself, and
 * &unknown for anything that is not IR or cannot be made again. */
static const cg_stage_t unknown;

cg_script_t *cg_script_new(void)
{
    cg_script_t *script = g_new0(cg_script_t, 1);
    script->commands = g_array_new(FALSE, FALSE, sizeof(cg_config_t));
    script->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return script;
}

void cg_script_free(cg_script_t *script)
{
    g_array_unref(script->commands);
    g_hash_table_unref(script->files);
    g_free(script);
}

/* A plain file name that no earlier command wrote is taken to be the module. */
static const cg_stage_t *contents_of(const cg_script_t *script, const char *file)
{
    gpointer stages = NULL;
    if (g_hash_table_lookup_extended(script->files, file, NULL, &stages))
        return stages;
    if (g_str_equal(file, "%s"))
        return NULL;
    return strchr(file, '%') || g_str_has_suffix(file, ".mir") ? &unknown : NULL;
}

/* Whether the word after the bare flag NAME at AT is its value. We have no complete list of
 * flags that take a value, so any word counts as one unless it could be the input file. */
static gboolean value_follows(const struct command *command, guint at, const char *name,
                              gboolean piped)
{
    if (at + 1 == command->words->len)
        return FALSE;
    const char *next = command->words->pdata[at + 1];
    if (cg_flag_takes_value(name))
        return *next != '@';
    if (*next == '-' || *next == '@' || *name == 'O' || cg_pattern_matches(&file_name, next))
        return FALSE;
    return piped || command->input || at + 2 < command->words->len;
}

static gboolean add_flag(GPtrArray *flags, const char *name, const char *value)
{
    cg_flag_use_t use = cg_flag_use(name, value);
    g_autofree char *flag =
        g_strconcat("-", name, value && strcmp(name, "O") != 0 ? "=" : "", value, NULL);
    gboolean repeated = !value && g_ptr_array_find_with_equal_func(flags, flag, g_str_equal, NULL);
    if (use == CG_FLAG_KEEP && !repeated)
        g_ptr_array_add(flags, g_steal_pointer(&flag));
    return use != CG_FLAG_UNUSABLE;
}

/* Moves COMMAND's files to its INPUT and OUTPUT, and its safe flags to FLAGS. Returns FALSE if
 * the command cannot run as it was meant. */
static gboolean read_arguments(struct command *command, gboolean piped, GPtrArray *flags)
{
    gboolean usable = TRUE;
    for (guint at = 1; at < command->words->len; at++) {
        const char *word = command->words->pdata[at];
        usable &= *word != '@'; /* flags in a file that we lack */
        if (*word == '@' || !*word || g_str_equal(word, "-"))
            continue;
        if (*word != '-') {
            usable &= !command->input || g_str_equal(command->input, word);
            command->input = word;
            continue;
        }
        word += strspn(word, "-");
        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
        if (!value && value_follows(command, at, name, piped))
            value = command->words->pdata[++at];
        if (g_str_equal(name, "o") && g_strcmp0(value, "-") != 0)
            command->output = value;
        usable &= add_flag(flags, name, value) && !strchr(name, '%');
    }
    return usable;
}

/* The state of one pipeline, between its commands. */
struct flow {
    const cg_stage_t *stages; /* what the next command reads */
    gboolean piped;
    gboolean continues; /* the next stage extends the script's last command */
};

static void add_command(cg_script_t *script, struct flow *flow, const cg_stage_t *stages,
                        gboolean negated)
{
    g_array_set_size(script->commands, script->commands->len + !flow->continues);
    cg_config_t *last = &g_array_index(script->commands, cg_config_t, script->commands->len - 1);
    negated |= flow->continues && last->expects_failure;
    *last = cg_written_config(stages);
    last->expects_failure = negated;
    flow->continues = TRUE;
}

/* Returns what COMMAND writes. */
static const cg_stage_t *follow(cg_script_t *script, struct flow *flow, struct command *command)
{
    const char *program = command->words->len ? command->words->pdata[0] : "";
    g_autofree char *tool = cg_pattern_find(&compiler, program);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(flags, g_strdup(tool ? tool : program));
    gboolean usable = read_arguments(command, flow->piped, flags);
    g_ptr_array_add(flags, NULL);
    if (!tool && !cg_pattern_matches(&copier, program))
        return &unknown;

    const cg_stage_t *stages = flow->stages;
    if (command->input && !g_str_equal(program, "tee")) {
        stages = contents_of(script, command->input);
        flow->continues = FALSE;
    }
    if (!tool)
        return usable ? stages : &unknown;
    if (!usable || stages == &unknown || (stages && stages->count == STAGES_MAX) ||
        script->commands->len == COMMANDS_MAX) {
        script->unusable++;
        return &unknown;
    }
    stages = cg_stage(stages, (const char *const *)flags->pdata);
    add_command(script, flow, stages, command->negated);
    return cg_tools[stages->tool].generates_code && !cg_stage_writes_mir(stages) ? &unknown
                                                                                 : stages;
}

/* Returns the token that ends COMMAND. */
static const cg_shell_token_t *read_command(const cg_shell_token_t *token, struct command *command)
{
    for (; token->text; token++) {
        if (token->kind == CG_SHELL_INPUT)
            command->input = token->text;
        else if (token->kind == CG_SHELL_OUTPUT)
            command->output = token->text;
        else if (command->words->len || !cg_pattern_matches(&wrapper, token->text))
            g_ptr_array_add(command->words, token->text);
        else if (g_str_has_suffix(token->text, "not") || *token->text == '!')
            command->negated = TRUE;
    }
    return token;
}

/* Returns the token that ends the pipeline. */
static const cg_shell_token_t *read_pipeline(cg_script_t *script, const cg_shell_token_t *token)
{
    struct flow flow = {0};
    for (;; token++, flow.piped = TRUE) {
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        struct command command = {.words = words};
        token = read_command(token, &command);
        flow.stages = follow(script, &flow, &command);
        if (command.output && !g_str_equal(command.output, "%s")) {
            g_hash_table_insert(script->files, g_strdup(command.output), (gpointer)flow.stages);
            flow.stages = &unknown;
        }
        if (token->kind == CG_SHELL_END)
            return token;
    }
}

void cg_script_add_line(cg_script_t *script, const char *line)
{
    g_autoptr(GArray) tokens = strlen(line) <= LINE_MAX_BYTES ? cg_shell_words(line) : NULL;
    if (!tokens) {
        script->unusable += (guint)cg_pattern_matches(&mentions_compiler, line);
        return;
    }
    const cg_shell_token_t *token = (const cg_shell_token_t *)tokens->data;
    for (const cg_shell_token_t *end = token + tokens->len; token < end; token++)
        token = read_pipeline(script, token);
}
