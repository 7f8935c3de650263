#include "proto/settings/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"

/* What a found file may say. A version picks among the installed LLVMs, where a path would name a
 * program. A pass names a file in a parameter that is no number, or is one that writes files. */
static const char plain[] = "^[\\w.:+, -]*$";
static const char version[] = "^\\d+(\\.\\d+)*$";
static const char pipeline[] = "^(?!.*\\b(dot|view|gcov|export|show)\\b)([\\w<>(),; -]|=\\d+\\b)*$";

static const struct setting {
    cg_option_t option;
    /* What each value must match in a file that was merely found. NULL, which is right for all that
     * does more than choose what to compile, leaves the setting to --config. */
    const char *if_found;
} table[] = {
    {{"llvm", 0, "X", "Major version, install prefix or build directory (default: newest found)",
      TRUE, NULL},
     version},
    {{"target", 0, "T", "all, native, a backend's name, or TRIPLE[:CPU[:FEATURES]] (default: all)",
      TRUE, NULL},
     plain},
    {{"opt", 0, "LIST", "Levels, of 0,1,2,3,s,z", FALSE, "0,1,2,3"}, plain},
    {{"isel", 0, "LIST", "Selectors, of default,dag,fast,global,global-fallback", FALSE, "default"},
     plain},
    {{"verify", 0, NULL, "Run the machine verifier", FALSE, NULL}, plain},
    {{"passes", 0, "P", "Add jobs that run this opt pipeline", TRUE, NULL}, pipeline},
    {{"optimize", 0, "P", "Add jobs that run this opt pipeline and compile its output", TRUE, NULL},
     pipeline},
    {{"llc-flag", 0, "FLAG", "Give this flag to every llc job", TRUE, NULL}, NULL},
    {{"preset", 0, "deep", "Triple and CPU variants, all selectors, the verifier and IR passes",
      FALSE, NULL},
     plain},
    {{"target-table", 0, "FILE", "Add to the table of targets, variants and passes", TRUE, NULL},
     NULL},
    {{"as-written", 0, NULL, "Run each module's own RUN: lines or reported command, raw", FALSE,
      NULL},
     plain},
    {{"raw", 0, NULL, "Do exactly what llc would: nothing retargeted or skipped", FALSE, NULL},
     plain},
    {{"unmask", 0, "N", "Go on past up to N crashing functions of a module (default: 3; raw: 0)",
      FALSE, NULL},
     plain},
    {{"reduce", 0, NULL, "At the end, reduce the bugs that have no reduced form", FALSE, NULL},
     NULL},
    {{"no-diagnose", 0, NULL, "List the failures as they are, without reducing and diagnosing them",
      FALSE, NULL},
     NULL},
    {{"diagnose-time", 0, "T", "The most time for diagnosing (default: until every bug is)", FALSE,
      NULL},
     NULL},
    {{"engine", 0, "fast|tools", "With tools, stock llc and opt compile every job", FALSE, "fast"},
     NULL},
    {{"grow", 0, "TIME|rest", "After the corpus, make and compile new modules for this long", FALSE,
      NULL},
     plain},
    {{"no-feedback", 0, NULL, "Grow blindly, to measure what feedback gains", FALSE, NULL}, plain},
    {{"seed", 0, "N", "Seed of growing, of the order of work, and of the rechecked sample", FALSE,
      "1"},
     plain},
    {{"jobs", 'j', "N",
      "Tasks at once in each process (default: 1 under a launcher, else all cores)", FALSE, NULL},
     NULL},
    {{"timeout", 0, "SECONDS",
      "CPU time limit of one job; longer by default for an unoptimized LLVM", FALSE, "10"},
     NULL},
    {{"memory", 0, "SIZE", "Memory limit of one job", FALSE, "2G"}, NULL},
    {{"node-memory", 0, "SIZE", "Memory for all ranks on a node (default: 80% of what it has)",
      FALSE, NULL},
     NULL},
    {{"containment", 0, "strict|best-effort|off",
      "With best-effort, also run what this kernel cannot contain", FALSE, "strict"},
     NULL},
    {{"allow-read", 0, "PATH", "Let the tools read and run this file or folder", TRUE, NULL}, NULL},
    {{"allow-write", 0, "PATH", "Let the tools write this file or folder", TRUE, NULL}, NULL},
    {{"time-limit", 0, "T", "Drain and exit 75 after this long, such as 90s, 20m or 8:00:00", FALSE,
      NULL},
     NULL},
    {{"part", 0, "I/N", "Sweep part I of N, counted from 1", FALSE, NULL}, NULL},
    {{"lease", 0, "T", "Give a silent rank's work to others after this long", FALSE, "20s"}, NULL},
    {{"force", 0, NULL, "Compile again what is already known", FALSE, NULL}, NULL},
    {{"coverage", 0, NULL, "Record which of LLVM's code the jobs reach; implies --force", FALSE,
      NULL},
     NULL},
    {{"dry-run", 0, NULL, "Print the matrix and the job count, and stop", FALSE, NULL}, NULL},
    {{"fail-on", 0, "new|regression",
      "Exit 1 for a new or regressed bug, or for a job that passes only on the baseline", FALSE,
      NULL},
     NULL},
    {{"compare", 0, "X",
      "Replay each bug on this LLVM too, or on none (default: all that are installed or swept)",
      TRUE, NULL},
     "^(none|\\d+(\\.\\d+)*)$"},
    {{"revision", 0, "HASH", "The commit of the last --llvm, if that build does not report it",
      FALSE, NULL},
     NULL},
    {{"keep-builds", 0, "N", "Keep a copy of the tools of this many swept builds", FALSE, "3"},
     NULL},
    {{"keep-size", 0, "SIZE", "The most room for all copies of builds", FALSE, "5G"}, NULL},
    {{"baseline", 0, "X",
      "sweep:N or llvm:X to compare with (default: the LLVM named or swept before)", FALSE, NULL},
     NULL},
    {{"report", 0, "PATH", "Keep this run's report at PATH, in the format of its extension", FALSE,
      NULL},
     NULL},
    {{"state", 0, "DIR", "Folder of the private Redis", FALSE, "cgsweep-state"}, NULL},
    {{"redis", 0, "URL",
      "Use this Redis: redis://[USER:PASSWORD@]HOST[:PORT][/DB], rediss:// or unix://PATH", FALSE,
      NULL},
     NULL},
    {{"namespace", 0, "NAME", "Keep this project's keys apart in a shared Redis", FALSE, "default"},
     NULL},
    {{"redis-wait", 0, "T", "How long to wait for a Redis that went away or is full", FALSE, "5m"},
     NULL},
    {{"redis-ca", 0, "FILE", "Certificates to trust for rediss://", FALSE, NULL}, NULL},
    {{"config", 0, "FILE", "Read the settings in this file, which you trust", FALSE, NULL}, NULL},
};

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        if (g_str_equal(table[i].option.name, name))
            return &table[i];
    }
    return NULL;
}

const cg_option_t *cg_setting_named(const char *name)
{
    const struct setting *setting = find_setting(name);
    return setting ? &setting->option : NULL;
}

enum {
    FILE_MAX_MIB = 16
};

static const char found_file[] = "cgsweep.conf";

struct value {
    const cg_option_t *option;
    char **words; /* NULL until the user sets it */
    gboolean on;
};

struct cg_settings {
    GPtrArray *values;
    char **arguments;
};

struct file {
    const char *path;
    gboolean is_found;  /* in the current folder, so anyone may have written it */
    GHashTable *values; /* a setting's name to a GString, with the text of all its lines */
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

static gboolean fill(cg_settings_t *settings, guint count, const struct file *file, GError **error)
{
    g_autofree gboolean *settled = g_new(gboolean, count + 1);
    for (guint i = 0; i < count; i++)
        settled[i] = is_settled(settings, settings->values->pdata[i]);
    for (guint i = 0; i < count; i++) {
        struct value *value = settings->values->pdata[i];
        g_autofree char *upper = g_ascii_strup(value->option->name, -1);
        g_autofree char *variable = g_strconcat("CGSWEEP_", g_strdelimit(upper, "-", '_'), NULL);
        const char *text = g_getenv(variable);
        if (file) {
            const GString *line = g_hash_table_lookup(file->values, value->option->name);
            text = line && !(text && *text) ? line->str : NULL;
        }
        if (!settled[i] && text && *text &&
            !set_from_text(value, text, file ? file->path : variable, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_line(const struct file *file, char *line, guint number, GError **error)
{
    g_strstrip(line);
    if (!*line || strchr("#;[", *line))
        return TRUE;
    char *text = strchr(line, '=');
    if (!text)
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: expected NAME = VALUE", file->path, number);
    *text++ = '\0';
    char *comment = strstr(text, " #");
    if (comment)
        *comment = '\0';
    g_autofree char *name = g_ascii_strdown(g_strdelimit(g_strstrip(line), "_", '-'), -1);
    const cg_option_t *option = cg_setting_named(name);
    if (!option || g_str_equal(name, "config"))
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: unknown setting '%s'", file->path, number,
                       line);
    GString *all = g_hash_table_lookup(file->values, option->name);
    if (all && !option->repeats)
        return cg_fail(error, CG_ERROR_USAGE, "%s:%u: %s is set twice", file->path, number, name);
    if (!all)
        g_hash_table_insert(file->values, (char *)option->name, all = g_string_new(NULL));
    if (*g_strstrip(text))
        g_string_append(g_string_append(all, all->len ? " " : ""), text);
    return TRUE;
}

static gboolean refuse_found_file(const char *what, const char *rule, GError **error)
{
    return cg_fail(error, CG_ERROR_USAGE,
                   "./%s %s, but a file that is merely found %s. If you trust it, give --config %s "
                   "or set CGSWEEP_CONFIG; to go without it, give --config /dev/null",
                   found_file, what, rule, found_file);
}

static gboolean check_found_value(const cg_settings_t *settings, const char *name, const char *text,
                                  GError **error)
{
    g_autofree char *what = g_strconcat("sets ", name, NULL);
    if (cg_settings_given(settings, "fail-on"))
        return refuse_found_file(what, "may set nothing under --fail-on", error);
    const struct setting *setting = find_setting(name);
    const char *pattern = setting->if_found;
    struct value value = {.option = &setting->option};
    if (pattern && *text && !set_from_text(&value, text, found_file, error))
        return FALSE;
    g_auto(GStrv) words = value.words;
    gboolean is_allowed = pattern != NULL;
    for (char **word = words; is_allowed && word && *word; word++)
        is_allowed = g_regex_match_simple(pattern, *word, G_REGEX_RAW, 0);
    return is_allowed ||
           refuse_found_file(what, "may only choose what to compile, and name no path", error);
}

/* All of the file is checked, so that every command gives one answer about it. */
static gboolean check_found_file(const cg_settings_t *settings, GHashTable *values, GError **error)
{
    GHashTableIter each;
    gpointer name;
    gpointer text;
    for (g_hash_table_iter_init(&each, values); g_hash_table_iter_next(&each, &name, &text);) {
        if (!check_found_value(settings, name, ((GString *)text)->str, error))
            return FALSE;
    }
    return TRUE;
}

/* Not GKeyFile: it drops all but the last of a repeated key, and prints a bad line, which may
 * hold a password. */
static gboolean read_file(const cg_settings_t *settings, const struct file *file, GError **error)
{
    struct stat status;
    if (file->is_found && lstat(file->path, &status) != 0)
        return TRUE;
    /* A message could quote the private file that a link leads to. */
    if (file->is_found && !S_ISREG(status.st_mode))
        return refuse_found_file("is a link or a special file", "must be a plain one", error);
    g_auto(GStrv) lines = cg_settings_read_lines(file->path, error);
    for (guint i = 0; lines && lines[i]; i++) {
        if (!read_line(file, lines[i], i + 1, error))
            return FALSE;
    }
    if (!lines || (file->is_found && !check_found_file(settings, file->values, error)))
        return FALSE;
    g_autofree char *absolute = cg_absolute_path(file->path);
    cg_note("settings are read from %s", absolute);
    return TRUE;
}

static GString *read_text(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(cg_descriptor_t) file = open(path, O_RDONLY | O_CLOEXEC);
    char block[BUFSIZ];
    gssize size = -1;
    while (file >= 0 && text->len <= FILE_MAX_MIB << 20 &&
           (size = read(file, block, sizeof block)) > 0)
        g_string_append_len(text, block, size);
    if (size < 0)
        cg_fail(error, CG_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    else if (size > 0)
        cg_fail(error, CG_ERROR_INPUT, "%s: larger than %d MiB", path, FILE_MAX_MIB);
    else if (!g_utf8_validate(text->str, (gssize)text->len, NULL))
        cg_fail(error, CG_ERROR_INPUT, "%s: not UTF-8 text; save it as UTF-8", path);
    else
        return g_steal_pointer(&text);
    return NULL;
}

char **cg_settings_read_lines(const char *path, GError **error)
{
    /* These match bytes. In UTF-8 mode, GRegex checks the rest of the text again at each match. */
    static cg_rewrite_t plain[] = {
        {CG_PATTERN("\ufeff|\u00a0|\u202f|\u200b"), " "},
        {CG_PATTERN("\r\n?|[\v\f]|\xc2\x85|\u2028|\u2029"), "\n"},
    };
    g_autoptr(GString) text = read_text(path, error);
    g_autofree char *clean = text ? cg_rewrite(plain, G_N_ELEMENTS(plain), text->str) : NULL;
    return clean ? g_strsplit_set(clean, "\n", -1) : NULL;
}

/* Below the state, the folders that cgsweep keeps to their owner. No checkout has that mode. */
static const char *const private_folders[] = {"redis", "builds", "bisect", NULL};

/* The links in a private folder are cgsweep's own. */
static int stop_at_link(const char *path, G_GNUC_UNUSED const struct stat *status, int kind,
                        struct FTW *place)
{
    if (place->level == 1 && g_strv_contains(private_folders, path + place->base))
        return FTW_SKIP_SUBTREE;
    return kind == FTW_SL ? FTW_STOP : FTW_CONTINUE;
}

/* A state says which programs to run, and its links would redirect what is written and removed.
 * Only a private Redis shows that all of the folder is this user's. */
static gboolean check_found_state(const cg_settings_t *settings, GError **error)
{
    const char *state = cg_settings_get(settings, "state");
    if (!state || cg_settings_given(settings, "state"))
        return TRUE;
    struct stat status;
    gboolean is_foreign =
        lstat(cg_phrase("%s/redis", state), &status) != 0 &&
        nftw(cg_phrase("%s/.", state), stop_at_link, 8, FTW_PHYS | FTW_ACTIONRETVAL) == FTW_STOP;
    for (const char *const *name = private_folders; *name; name++)
        is_foreign |= lstat(cg_phrase("%s/%s", state, *name), &status) == 0 &&
                      status.st_mode & (S_IRWXG | S_IRWXO);
    return !is_foreign ||
           cg_fail(
               error, CG_ERROR_USAGE,
               "./%s is not as cgsweep leaves a state, so it may have come with a checkout, and "
               "a state names programs to run. If you trust it, give --state %s; else remove "
               "it, or give another --state",
               state, state);
}

static void free_text(gpointer text)
{
    g_string_free(text, TRUE);
}

cg_settings_t *cg_settings_parse(const cg_command_line_t *line, char **argv, GError **error)
{
    g_autoptr(cg_settings_t) settings = g_new0(cg_settings_t, 1);
    settings->values = g_ptr_array_new_with_free_func(free_value);
    g_auto(GStrv) names = g_strsplit(line->settings ? line->settings : "", " ", -1);
    for (char **name = names; *name; name++)
        add_value(settings, cg_setting_named(*name));
    add_value(settings, cg_setting_named("config"));
    guint shared = settings->values->len;
    for (const cg_option_t *option = line->options; option && option->name; option++)
        add_value(settings, option);
    if (!parse_flags(settings, line, argv, error) || !fill(settings, shared, NULL, error))
        return NULL;

    const char *named = cg_settings_get(settings, "config");
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_text);
    struct file file = {named ? named : found_file, !named, values};
    if (!read_file(settings, &file, error) || !fill(settings, shared, &file, error) ||
        !check_found_state(settings, error))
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
