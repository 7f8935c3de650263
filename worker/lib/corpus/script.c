#include "worker/lib/corpus/script.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/shell_words.h"
#include "worker/lib/corpus/tool_flags.h"

enum {
    LINE_MAX_BYTES = 16 << 10,
    STAGES_MAX = 16,
    PIPES_MAX = 1024,
};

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

/* What flows out of a command is the list of stages that made it from the module: empty for the
 * module itself, and NULL for anything that is not IR or cannot be made again. */
static GPtrArray *new_stages(const GPtrArray *earlier)
{
    GPtrArray *stages = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; earlier && i < earlier->len; i++)
        g_ptr_array_add(stages, g_strdupv(earlier->pdata[i]));
    return stages;
}

static void drop_stages(gpointer stages)
{
    if (stages)
        g_ptr_array_unref(stages);
}

static void free_pipe(gpointer data)
{
    cg_pipe_t *pipe = data;
    g_ptr_array_unref(pipe->stages);
    g_free(pipe);
}

cg_script_t *cg_script_new(void)
{
    cg_script_t *script = g_new0(cg_script_t, 1);
    script->pipes = g_ptr_array_new_with_free_func(free_pipe);
    script->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_stages);
    return script;
}

void cg_script_free(cg_script_t *script)
{
    g_ptr_array_unref(script->pipes);
    g_hash_table_unref(script->files);
    g_free(script);
}

char *cg_pipe_text(const cg_pipe_t *pipe, const char *input)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < pipe->stages->len; i++) {
        g_autofree char *stage = cg_text_shell_command(pipe->stages->pdata[i]);
        g_string_append_printf(text, "%s%s", i ? " | " : "", stage);
        if (i == 0 && input)
            g_string_append_printf(text, " %s", input);
    }
    return g_string_free(text, FALSE);
}

/* A plain name that no earlier command wrote is what the author called the module. */
static GPtrArray *contents_of(const cg_script_t *script, const char *file)
{
    gpointer stages = NULL;
    if (g_hash_table_lookup_extended(script->files, file, NULL, &stages))
        return stages ? new_stages(stages) : NULL;
    if (g_str_equal(file, "%s"))
        return new_stages(NULL);
    return strchr(file, '%') || g_str_has_suffix(file, ".mir") ? NULL : new_stages(NULL);
}

/* Whether the word after the bare flag NAME at AT is its value. Nothing lists every flag that
 * takes one, so any word is, unless it can be the input. */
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

/* Moves COMMAND's files to its INPUT and OUTPUT, and its safe flags to FLAGS. Returns whether it
 * still means the same. */
static gboolean read_arguments(struct command *command, gboolean piped, GPtrArray *flags)
{
    gboolean usable = TRUE;
    for (guint at = 1; at < command->words->len; at++) {
        const char *word = command->words->pdata[at];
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
    GPtrArray *stages; /* what the next command reads */
    gboolean piped;
    cg_pipe_t *open; /* the script's last pipe, if the next stage continues it */
};

static void add_pipe(cg_script_t *script, struct flow *flow, const GPtrArray *stages,
                     gboolean negated)
{
    if (flow->open) {
        g_ptr_array_unref(flow->open->stages);
    } else {
        flow->open = g_new0(cg_pipe_t, 1);
        g_ptr_array_add(script->pipes, flow->open);
    }
    flow->open->stages = new_stages(stages);
    flow->open->expects_failure |= negated;
}

/* Returns what COMMAND writes. */
static GPtrArray *follow(cg_script_t *script, struct flow *flow, struct command *command)
{
    const char *program = command->words->len ? command->words->pdata[0] : "";
    g_autofree char *tool = cg_pattern_find(&compiler, program);
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(flags, g_strdup(tool ? tool : program));
    gboolean usable = read_arguments(command, flow->piped, flags);
    g_ptr_array_add(flags, NULL);
    if (!tool && !cg_pattern_matches(&copier, program))
        return NULL;

    g_autoptr(GPtrArray) stages = g_steal_pointer(&flow->stages);
    if (command->input && !g_str_equal(program, "tee")) {
        drop_stages(stages);
        stages = contents_of(script, command->input);
        flow->open = NULL;
    }
    if (!tool)
        return usable ? g_steal_pointer(&stages) : NULL;
    if (!usable || !stages || stages->len == STAGES_MAX || script->pipes->len == PIPES_MAX) {
        script->unusable++;
        return NULL;
    }
    g_ptr_array_add(stages, g_strdupv((char **)flags->pdata));
    add_pipe(script, flow, stages, command->negated);
    return g_str_equal(tool, "opt") ? g_steal_pointer(&stages) : NULL;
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
    struct flow flow = {.stages = new_stages(NULL)};
    for (;; token++, flow.piped = TRUE) {
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        struct command command = {.words = words};
        token = read_command(token, &command);
        GPtrArray *written = follow(script, &flow, &command);
        g_clear_pointer(&flow.stages, g_ptr_array_unref);
        if (command.output && !g_str_equal(command.output, "%s"))
            g_hash_table_insert(script->files, g_strdup(command.output), written);
        else
            flow.stages = written;
        if (token->kind == CG_SHELL_END)
            break;
    }
    drop_stages(flow.stages);
    return token;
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
