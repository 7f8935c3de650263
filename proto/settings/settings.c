#include "proto/settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/error.h"

static const char settings_file[] = "cgsweep.conf";

struct value {
    const cg_option_t *option;
    char **words; /* NULL until the user sets it */
    gboolean on;
};

struct cg_settings {
    GPtrArray *values;
    char **arguments;
};

static void free_value(gpointer data)
{
    struct value *value = data;
    g_strfreev(value->words);
    g_free(value);
}

void cg_settings_free(cg_settings_t *settings)
{
    g_ptr_array_unref(settings->values);
    g_strfreev(settings->arguments);
    g_free(settings);
}

static const cg_option_t *find_setting(const char *name)
{
    for (const cg_option_t *option = cg_settings_table; option->name; option++) {
        if (g_str_equal(option->name, name))
            return option;
    }
    return NULL;
}

static void add_value(cg_settings_t *settings, const cg_option_t *option)
{
    struct value *value = g_new0(struct value, 1);
    value->option = option;
    g_ptr_array_add(settings->values, value);
}

/* GOption reads "-j 4" but not "-j4". */
static char **split_short_values(const cg_settings_t *settings, char **argv)
{
    GPtrArray *words = g_ptr_array_new();
    for (gboolean flags = TRUE; *argv; argv++) {
        const char *word = *argv;
        flags &= !g_str_equal(word, "--");
        for (guint i = 0; flags && i < settings->values->len; i++) {
            const cg_option_t *option = ((struct value *)settings->values->pdata[i])->option;
            if (option->letter && option->argument && word[0] == '-' && word[1] == option->letter &&
                word[2]) {
                g_ptr_array_add(words, g_strndup(word, 2));
                word += 2;
                break;
            }
        }
        g_ptr_array_add(words, g_strdup(word));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

/* In the C locale GLib would print the ellipsis of its usage line as "?". */
static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

static gboolean parse_flags(cg_settings_t *settings, const cg_command_line_t *line, char **argv,
                            GError **error)
{
    guint count = settings->values->len;
    g_autofree GOptionEntry *entries = g_new0(GOptionEntry, count + 3);
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        struct value *value = settings->values->pdata[i];
        const cg_option_t *option = value->option;
        g_ptr_array_add(helps, option->fallback ? g_strdup_printf("%s (default: %s)", option->help,
                                                                  option->fallback)
                                                : g_strdup(option->help));
        entries[i] = (GOptionEntry){
            .long_name = option->name,
            .short_name = option->letter,
            .arg = option->argument ? G_OPTION_ARG_FILENAME_ARRAY : G_OPTION_ARG_NONE,
            .arg_data = option->argument ? (gpointer)&value->words : &value->on,
            .description = helps->pdata[i],
            .arg_description = option->argument,
        };
    }
    gboolean version = FALSE;
    entries[count] =
        (GOptionEntry){"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL};
    entries[count + 1] = (GOptionEntry){
        G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &settings->arguments, NULL, NULL};

    g_autoptr(GOptionContext) context = g_option_context_new(line->usage);
    g_option_context_set_summary(context, line->summary);
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) words = split_short_values(settings, argv);
    g_autoptr(GError) problem = NULL;
    g_set_print_handler(print_unconverted);
    gboolean parsed = g_option_context_parse_strv(context, &words, &problem);
    g_set_print_handler(NULL);
    if (!parsed) {
        /* What follows "=" could be a password. */
        problem->message[strcspn(problem->message, "=")] = '\0';
        return cg_fail(error, CG_ERROR_USAGE, "%s (see --help)", problem->message);
    }
    if (version) {
        printf("%s %s\n", g_get_prgname(), CG_VERSION);
        exit(CG_EXIT_DONE);
    }
    return TRUE;
}

static gboolean set_from_text(struct value *value, const char *text, const char *source,
                              GError **error)
{
    static const char *const yes[] = {"1", "true", "yes", "on", NULL};
    static const char *const no[] = {"0", "false", "no", "off", NULL};
    const char *name = value->option->name;
    if (!value->option->argument) {
        g_autofree char *bare = g_shell_unquote(text, NULL);
        g_autofree char *lower = g_ascii_strdown(bare ? bare : text, -1);
        value->on = g_strv_contains(yes, lower);
        return value->on || g_strv_contains(no, lower) ||
               cg_fail(error, CG_ERROR_USAGE, "%s: %s is '%s'; write true or false", source, name,
                       text);
    }
    if (value->option->repeats)
        return g_shell_parse_argv(text, NULL, &value->words, NULL) ||
               cg_fail(error, CG_ERROR_USAGE, "%s: %s has unbalanced quotes", source, name);
    value->words = g_new0(char *, 2);
    value->words[0] = *text == '"' || *text == '\'' ? g_shell_unquote(text, NULL) : g_strdup(text);
    return value->words[0] ||
           cg_fail(error, CG_ERROR_USAGE, "%s: %s has unbalanced quotes", source, name);
}

/* "state" and "redis" both choose the store. So --state overrides a "redis" that comes from the
 * environment or the file. */
static gboolean is_settled(const cg_settings_t *settings, const struct value *value)
{
    if (value->words || value->on)
        return TRUE;
    return g_str_equal(value->option->name, "redis") && cg_settings_given(settings, "state");
}

static gboolean fill(cg_settings_t *settings, guint count, GHashTable *file, GError **error)
{
    g_autofree gboolean *settled = g_new(gboolean, count + 1);
    for (guint i = 0; i < count; i++)
        settled[i] = is_settled(settings, settings->values->pdata[i]);
    for (guint i = 0; i < count; i++) {
        struct value *value = settings->values->pdata[i];
        g_autofree char *upper = g_ascii_strup(value->option->name, -1);
        g_autofree char *variable = g_strconcat("CGSWEEP_", g_strdelimit(upper, "-", '_'), NULL);
        const char *text = g_getenv(variable);
        if (file)
            text = text && *text ? NULL : g_hash_table_lookup(file, value->option->name);
        if (!settled[i] && text && *text &&
            !set_from_text(value, text, file ? settings_file : variable, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_line(GHashTable *file, char *line, guint number, GError **error)
{
    g_strstrip(line);
    if (!*line || strchr("#;[", *line))
        return TRUE;
    char *text = strchr(line, '=');
    if (!text)
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: expected NAME = VALUE", settings_file,
                       number);
    *text++ = '\0';
    char *comment = strstr(text, " #");
    if (comment)
        *comment = '\0';
    g_autofree char *name = g_ascii_strdown(g_strdelimit(g_strstrip(line), "_", '-'), -1);
    const cg_option_t *option = find_setting(name);
    if (!option)
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: unknown setting '%s'", settings_file, number,
                       line);
    const char *earlier = g_hash_table_lookup(file, option->name);
    if (earlier && !option->repeats)
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: %s is set twice", settings_file, number,
                       name);
    g_hash_table_insert(file, (char *)option->name,
                        g_strstrip(g_strjoin(" ", earlier ? earlier : "", text, NULL)));
    return TRUE;
}

/* Not GKeyFile: it drops all but the last of a repeated key, and prints a bad line, which may
 * hold a password. */
static gboolean read_file(GHashTable *file, GError **error)
{
    if (!g_file_test(settings_file, G_FILE_TEST_EXISTS))
        return TRUE;
    g_auto(GStrv) lines = cg_settings_read_lines(settings_file, error);
    for (guint i = 0; lines && lines[i]; i++) {
        if (!read_line(file, lines[i], i + 1, error))
            return FALSE;
    }
    return lines != NULL;
}

char **cg_settings_read_lines(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize size;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, &text, &size, &problem)) {
        cg_fail(error, CG_ERROR_INPUT, "%s", problem->message);
        return NULL;
    }
    if (!g_utf8_validate(text, (gssize)size, NULL)) {
        cg_fail(error, CG_ERROR_INPUT, "%s: not UTF-8 text; save it as UTF-8", path);
        return NULL;
    }
    g_autoptr(GRegex) spaces = g_regex_new("[\\x{feff}\\x{a0}\\x{202f}\\x{200b}]", 0, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(spaces, text, -1, 0, " ", 0, NULL);
    return g_regex_split_simple("\\R", plain, 0, 0);
}

cg_settings_t *cg_settings_parse(const cg_command_line_t *line, char **argv, GError **error)
{
    g_autoptr(cg_settings_t) settings = g_new0(cg_settings_t, 1);
    settings->values = g_ptr_array_new_with_free_func(free_value);
    g_auto(GStrv) names = g_strsplit(line->settings ? line->settings : "", " ", -1);
    for (char **name = names; *name; name++)
        add_value(settings, find_setting(*name));
    guint shared = settings->values->len;
    for (const cg_option_t *option = line->options; option && option->name; option++)
        add_value(settings, option);

    g_autoptr(GHashTable) file = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (!parse_flags(settings, line, argv, error) || !fill(settings, shared, NULL, error) ||
        !read_file(file, error) || !fill(settings, shared, file, error))
        return NULL;
    return g_steal_pointer(&settings);
}

static const struct value *find_value(const cg_settings_t *settings, const char *name)
{
    static const cg_option_t no_option;
    static const struct value unset = {.option = &no_option};
    for (guint i = 0; i < settings->values->len; i++) {
        const struct value *value = settings->values->pdata[i];
        if (g_str_equal(value->option->name, name))
            return value;
    }
    return &unset;
}

static const char *const *or_empty(char **words)
{
    static const char *const empty[] = {NULL};
    return words ? (const char *const *)words : empty;
}

const char *const *cg_settings_arguments(const cg_settings_t *settings)
{
    return or_empty(settings->arguments);
}

const char *const *cg_settings_list(const cg_settings_t *settings, const char *name)
{
    return or_empty(find_value(settings, name)->words);
}

const char *cg_settings_get(const cg_settings_t *settings, const char *name)
{
    const struct value *value = find_value(settings, name);
    return value->words ? value->words[g_strv_length(value->words) - 1] : value->option->fallback;
}

gboolean cg_settings_switch(const cg_settings_t *settings, const char *name)
{
    return find_value(settings, name)->on;
}

gboolean cg_settings_given(const cg_settings_t *settings, const char *name)
{
    const struct value *value = find_value(settings, name);
    return value->words || value->on;
}
