#include "worker/lib/reduce/command.h"

#include "proto/base/text.h"
#include "worker/lib/lit/commands.h"

cg_config_t cg_command_of(const char *const *words, const cg_config_t *base)
{
    cg_config_t command = cg_written_config(cg_stage(NULL, words));
    command.build = base->build;
    command.llvm = base->llvm;
    command.verify |= cg_config_generates_code(&command) && g_strv_contains(words, CG_VERIFY_EACH);
    return command;
}

char *cg_command_flags(const cg_config_t *command)
{
    return cg_text_shell_command(cg_config_stages(command)->argv + 1);
}

cg_config_t cg_command_without(const cg_config_t *command, cg_pattern_t *unwanted)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (const char *const *word = command->stages->argv; *word; word++) {
        if (!cg_pattern_matches(unwanted, *word))
            g_ptr_array_add(words, (char *)*word);
    }
    g_ptr_array_add(words, NULL);
    return cg_command_of((const char *const *)words->pdata, command);
}

cg_config_t cg_command_of_target(const cg_config_t *command)
{
    g_autofree char *triple = g_strconcat("-mtriple=", command->triple, NULL);
    g_autofree char *cpu = g_strconcat("-mcpu=", command->cpu, NULL);
    g_autofree char *features = g_strconcat("-mattr=", command->features, NULL);
    return cg_command_of(CG_WORDS("llc", triple, cpu, features), command);
}

cg_config_t cg_command_with_flag(const cg_config_t *command, const char *flag)
{
    const char *const *own = command->stages->argv;
    g_autofree const char **words =
        cg_words_concat(own, CG_WORDS(g_strv_contains(own, flag) ? NULL : flag));
    return cg_command_of(words, command);
}

static cg_config_t with_value(const cg_config_t *command, const char *name, const char *value)
{
    g_autofree char *flag = g_strconcat(name, value, NULL);
    return *value ? cg_command_with_flag(command, flag) : *command;
}

cg_config_t cg_command_for_subtarget(const cg_config_t *command, const char *cpu,
                                     const char *features)
{
    static cg_pattern_t subtarget = CG_PATTERN("^-m(?:cpu|attr)=");
    cg_config_t bare = cg_command_without(command, &subtarget);
    cg_config_t with_cpu = with_value(&bare, "-mcpu=", cpu);
    return with_value(&with_cpu, "-mattr=", features);
}

cg_config_t cg_command_with_pipeline(const cg_config_t *command, const char *pipeline)
{
    static cg_pattern_t names_passes = CG_PATTERN("^-(?:p=|passes=|O[0-3sz]$)");
    cg_config_t bare = cg_command_without(command, &names_passes);
    return with_value(&bare, "-passes=", pipeline);
}

/* --- An opt pipeline as a list of its passes --- */

/* Like opt, this splits at commas and parentheses even inside "<>". */
cg_passes_t *cg_passes_parse(const char *pipeline)
{
    cg_passes_t *passes = g_new(cg_passes_t, 1);
    *passes = (cg_passes_t){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new()};
    const cg_pass_t *open = NULL;
    for (const char *at = pipeline; *at; at += *at != '\0') {
        size_t length = strcspn(at, ",()\n");
        g_autofree char *name = g_strndup(at, length);
        cg_pass_t *node = g_new(cg_pass_t, 1);
        *node = (cg_pass_t){g_intern_string(name), open};
        g_ptr_array_add(passes->nodes, node);
        at += length;
        if (*at == '(')
            open = node;
        else if (length)
            g_ptr_array_add(passes->leaves, node);
        if (*at == ')' && open)
            open = open->adaptor;
    }
    return passes;
}

void cg_passes_free(cg_passes_t *passes)
{
    g_ptr_array_unref(passes->nodes);
    g_ptr_array_unref(passes->leaves);
    g_free(passes);
}

static gboolean encloses(const cg_pass_t *adaptor, const cg_pass_t *node)
{
    while (node && node != adaptor)
        node = node->adaptor;
    return node == adaptor;
}

/* Closes adaptors from OPEN outward until one encloses NEXT, which may be NULL, and returns it. */
static const cg_pass_t *close_adaptors(GString *out, const cg_pass_t *open, const cg_pass_t *next)
{
    for (; !encloses(open, next); open = open->adaptor)
        g_string_append_c(out, ')');
    return open;
}

const char *cg_first_pass(const char *pipeline)
{
    g_autoptr(cg_passes_t) passes = cg_passes_parse(pipeline);
    for (guint i = 0; i < passes->leaves->len; i++) {
        const char *name = ((cg_pass_t *)passes->leaves->pdata[i])->name;
        cg_span_t bare = {name, name + strcspn(name, "<")};
        if (i + 1 == passes->leaves->len || !cg_span_in(bare, "require invalidate verify print"))
            return cg_phrase_take(cg_span_dup(bare));
    }
    return "";
}

char *cg_passes_print(const cg_passes_t *passes, guint first, guint end, const gboolean *kept)
{
    GString *out = g_string_new(NULL);
    const cg_pass_t *open = NULL;
    for (guint i = first; i < end; i++) {
        const cg_pass_t *pass = passes->leaves->pdata[i];
        if (kept && !kept[i - first])
            continue;
        const cg_pass_t *shared = close_adaptors(out, open, pass);
        g_string_append(out, out->len ? "," : "");
        gssize start = (gssize)out->len;
        for (const cg_pass_t *adaptor = pass->adaptor; adaptor != shared;
             adaptor = adaptor->adaptor)
            g_string_insert(g_string_insert_c(out, start, '('), start, adaptor->name);
        g_string_append(out, pass->name);
        open = pass->adaptor;
    }
    close_adaptors(out, open, NULL);
    return g_string_free(out, FALSE);
}
