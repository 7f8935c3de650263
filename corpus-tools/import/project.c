#include "corpus-tools/import/project.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/bytes.h"
#include "proto/base/each.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"

enum {
    /* Results wait in memory for those before them. */
    AHEAD_PER_THREAD = 16,
    PROGRESS_US = 5 * G_USEC_PER_SEC,
};

/* One source file of a project. */
typedef struct {
    char *file, *directory; /* absolute */
    char **command;
    const GPtrArray *readable; /* the paths that its compile may read; borrowed */
    gboolean is_listed;        /* by a database */
    gboolean may_read_file;    /* wherever that is, since no database chose it */
    /* What its compile gives: */
    cg_compiled_t compiled;
    char *dropped; /* the flags that clang refused, or NULL */
    GError *error; /* a fault of the environment */
    gboolean is_done;
} unit_t;

static char *resolve(const char *folder, const char *path)
{
    char *joined = g_build_filename(g_path_is_absolute(path) ? "/" : folder, path, NULL);
    char *real = realpath(joined, NULL);
    if (!real)
        return joined;
    g_free(joined);
    return real;
}

/* COMMAND is taken over. A relative FILE lies in DIRECTORY. */
static unit_t *unit_new(const char *directory, const char *file, char **command)
{
    unit_t *unit = g_new0(unit_t, 1);
    unit->directory = g_strdup(directory);
    unit->file = resolve(directory, file);
    unit->command = command;
    /* clang reads @FILE before it enters the directory. */
    for (char **word = command; *word; word++) {
        g_autofree char *path = **word == '@' ? resolve(directory, *word + 1) : NULL;
        if (path) {
            g_free(*word);
            *word = g_strconcat("@", path, NULL);
        }
    }
    return unit;
}

static void unit_free(unit_t *unit)
{
    g_free(unit->file);
    g_free(unit->directory);
    g_strfreev(unit->command);
    cg_compiled_clear(&unit->compiled);
    g_free(unit->dropped);
    g_clear_error(&unit->error);
    g_free(unit);
}

/* The format has no operators: only '"' and '\' are special. Meson also writes single quotes, which
 * clang's own reader takes. One that is never closed is an apostrophe. */
static char **split_command(const char *at)
{
    static const char blanks[] = " \t\r\n";
    GPtrArray *words = g_ptr_array_new();
    while (*(at += strspn(at, blanks))) {
        GString *word = g_string_new(NULL);
        for (gboolean is_quoted = FALSE; *at && (is_quoted || !strchr(blanks, *at)); at++) {
            const char *close = *at == '\'' && !is_quoted ? strchr(at + 1, '\'') : NULL;
            if (close) {
                g_string_append_len(word, at + 1, close - at - 1);
                at = close;
            } else if (*at == '"') {
                is_quoted = !is_quoted;
            } else {
                at += *at == '\\' && at[1];
                g_string_append_c(word, *at);
            }
        }
        g_ptr_array_add(words, g_string_free(word, FALSE));
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

static char **command_of(const json_t *entry)
{
    const json_t *arguments = json_object_get(entry, "arguments");
    const char *line = json_string_value(json_object_get(entry, "command"));
    if (!json_array_size(arguments))
        return split_command(line ? line : "");
    char **words = g_new0(char *, json_array_size(arguments) + 1);
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *word = json_string_value(json_array_get(arguments, i));
        words[i] = g_strdup(word ? word : "");
    }
    return words;
}

struct database {
    const char *path, *folder; /* absolute */
    const GPtrArray *readable;
    GPtrArray *units;
    guint count; /* of its entries so far */
};

static gboolean add_unit(const json_t *entry, gpointer data, G_GNUC_UNUSED GError **error)
{
    struct database *database = data;
    const char *file = json_string_value(json_object_get(entry, "file"));
    const char *directory = json_string_value(json_object_get(entry, "directory"));
    g_autofree char *resolved = resolve(database->folder, directory ? directory : ".");
    g_autofree char *unnamed = g_strdup_printf("%s/%u", database->path, ++database->count);
    unit_t *unit =
        unit_new(resolved, file ? file : unnamed, file ? command_of(entry) : g_new0(char *, 1));
    unit->readable = database->readable;
    unit->is_listed = TRUE;
    g_ptr_array_add(database->units, unit);
    return TRUE;
}

/* Adds the entries of the compile_commands.json at PATH to UNITS, or fails and adds none. Their
 * commands are parsed, never run. */
static gboolean read_database(const char *path, const GPtrArray *readable, GPtrArray *units,
                              GError **error)
{
    g_autoptr(GBytes) bytes = cg_read_regular_file(path);
    if (!bytes)
        return cg_fail(error, CG_ERROR_INPUT, "it cannot be read, or is larger than 256 MiB");
    g_autoptr(GBytes) clean = cg_clean_text(bytes);
    g_autofree char *text = cg_bytes_to_string(clean);
    if (strlen(text) < g_bytes_get_size(clean))
        return cg_fail(error, CG_ERROR_INPUT, "binary or UTF-16 data; save it as JSON in UTF-8");
    g_autofree char *absolute = cg_absolute_path(path);
    g_autofree char *folder = g_path_get_dirname(absolute);
    struct database database = {absolute, folder, readable, units, 0};
    if (!cg_json_read_entries(text, add_unit, &database, error)) {
        g_ptr_array_set_size(units, (gint)(units->len - database.count));
        return FALSE;
    }
    return database.count ||
           cg_fail(error, CG_ERROR_INPUT, "it is no list of compile commands, or an empty one");
}

static gboolean is_below(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length && g_str_has_prefix(path, folder) &&
           (path[length] == '/' || folder[length - 1] == '/');
}

/* A home, a folder above it, or one like /tmp: a file that was saved there is no part of it. */
static gboolean holds_everything(const char *folder)
{
    g_autofree char *home = realpath(g_get_home_dir(), NULL);
    g_autofree char *in_home = g_build_filename(home ? home : "/", "file", NULL);
    struct stat status;
    return is_below(in_home, folder) || stat(folder, &status) != 0 || status.st_mode & S_ISVTX;
}

/* Hidden entries, such as .git and .env, hold credentials. A rule for a link would open what it
 * leads to. One rule does for a folder that hides nothing, however large. */
static void add_visible(GPtrArray *paths, const char *folder)
{
    guint before = paths->len;
    gboolean hides = FALSE;
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        hides |= *name == '.';
        if (*name != '.' && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    if (listing && !hides) {
        g_ptr_array_set_size(paths, (gint)before);
        g_ptr_array_add(paths, g_strdup(folder));
    }
}

static gboolean is_source_tree(const char *folder)
{
    static cg_pattern_t sign =
        CG_PATTERN("^(CMakeLists\\.txt|meson\\.build|Makefile|configure|\\.git|src|include)$");
    g_autoptr(GDir) listing = holds_everything(folder) ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        if (cg_pattern_matches(&sign, name) || cg_source_language(name))
            return TRUE;
    }
    return FALSE;
}

/* Adds to PATHS the source tree of the build that FOLDER holds, if it is in or beside one. */
static void add_source_tree(GPtrArray *paths, const char *folder, const char *current)
{
    /* "build", or one of several configurations such as "out/Release". */
    static cg_pattern_t build_folder =
        CG_PATTERN("(?si)^(.*/(?:(?:_|cmake-)?build(?:dir|[-_.][^/]*)?|out))(?:/[^/]+)?$");
    g_autofree char *build = cg_pattern_find(&build_folder, folder);
    if (!build)
        return;
    /* A clone is a project of its own, whatever its name. */
    g_autofree char *own_clone = g_build_filename(folder, ".git", NULL);
    g_autofree char *clone = g_build_filename(build, ".git", NULL);
    if (g_file_test(own_clone, G_FILE_TEST_EXISTS) || g_file_test(clone, G_FILE_TEST_EXISTS))
        return;
    g_autofree char *above = g_path_get_dirname(build);
    g_autofree char *above_current = g_path_get_dirname(current);
    if (is_source_tree(above))
        add_visible(paths, above);
    else if (g_str_equal(above, above_current) && is_source_tree(current))
        add_visible(paths, current);
}

/* With these, IR has intrinsics that only a link-time optimizer lowers. */
static const char link_time_flags[] = "-flto* -fsplit-lto-unit -fwhole-program-vtables "
                                      "-fvirtual-function-elimination -ffat-lto-objects";

/* Folders of headers, forced headers, response files, profiles and so on, in the user's own WORDS.
 * A database chooses the folder that a relative one starts from, so that opens nothing. */
static void allow_named_paths(const unit_t *unit, const char *const *words, GPtrArray *readable)
{
    static cg_pattern_t path =
        CG_PATTERN("(?s)^(?:@|-[IF]|-i(?:system|quote)|-[\\w-]+=|(?!-))(.+)");
    for (guint i = 0; words[i]; i++) {
        g_autofree char *named = cg_pattern_find(&path, words[i]);
        if (named && !(i && cg_span_in(cg_span_of(words[i - 1]), "-D -U -isysroot")) &&
            !g_str_equal(named, "/") && (g_path_is_absolute(named) || !unit->is_listed))
            g_ptr_array_add(readable, g_steal_pointer(&named));
    }
}

/* The value that COMMAND gives the variable NAME before its flags, or NULL. */
static const char *assigned(const char *const *command, const char *name)
{
    const char *value = NULL;
    for (; *command && **command != '-'; command++) {
        if (g_str_has_prefix(*command, name) && (*command)[strlen(name)] == '=')
            value = *command + strlen(name) + 1;
    }
    return value;
}

/* clang gets no environment, so the folders in the variable NAME become values of FLAG. Those
 * that the user has exported may be read. */
static void add_search_variable(const char *const *command, const char *name, const char *flag,
                                cg_clang_flags_t *flags, GPtrArray *readable)
{
    const char *own = assigned(command, name);
    const char *value = own ? own : g_getenv(name);
    g_auto(GStrv) folders = g_strsplit(value ? value : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_ptr_array_add(flags->words, g_strconcat(flag, **folder ? *folder : ".", NULL));
        if (!own && g_path_is_absolute(*folder))
            g_ptr_array_add(readable, g_strdup(*folder));
    }
}

/* A report's toolchain is on another machine, so cg_clang_flags_new() leaves it out. A project's
 * has its C++ headers. */
static void add_gcc_toolchain(const char *const *command, const char *directory,
                              cg_clang_flags_t *flags)
{
    static cg_pattern_t flag = CG_PATTERN("(?s)^--?gcc-toolchain(?:=|$)(.*)");
    for (; *command; command++) {
        g_autofree char *joined = cg_pattern_find(&flag, *command);
        if (!joined)
            continue;
        const char *value = *joined || !command[1] ? joined : command[1];
        g_autofree char *folder =
            g_build_filename(g_path_is_absolute(value) ? "/" : directory, value, NULL);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            g_ptr_array_add(flags->words, g_strconcat("--gcc-toolchain=", folder, NULL));
        else
            g_string_append_printf(flags->dropped, " --gcc-toolchain=%s", value);
    }
}

/* The driver lists a toolchain's folders to find its headers, and says nothing if it may not. */
static void explain_missing_header(const char *const *command, cg_compiled_t *why_not)
{
    static cg_pattern_t names_toolchain = CG_PATTERN("^--?(gcc-toolchain|gcc-install-dir|sysroot)");
    while (*command && !cg_pattern_matches(&names_toolchain, *command))
        command++;
    if (!*command || !strstr(why_not->detail, "file not found"))
        return;
    g_autofree char *detail = why_not->detail;
    why_not->detail = g_strdup_printf("%s (%s may need --allow-read)", detail, *command);
}

/* Sets the reason in the unit's result if it cannot be given to clang. */
static void check_unit(unit_t *unit)
{
    const char *recipe = cg_source_recipe(unit->file);
    if (g_strv_length(unit->command) < 2)
        cg_compiled_refuse(&unit->compiled, CG_REASON_UNREADABLE,
                           "its entry lacks a file or a whole command");
    else if (!cg_source_language(unit->file))
        cg_compiled_refuse(&unit->compiled, CG_REASON_NOT_IR, "%s",
                           recipe ? recipe : "neither C nor C++");
    else if (access(unit->file, R_OK) != 0)
        cg_compiled_refuse(&unit->compiled, CG_REASON_UNREADABLE, "%s", g_strerror(errno));
}

/* Compiles UNIT to the bitcode that the optimizer would receive, with the user's EXTRA flags after
 * its own. Thread-safe. */
static void compile_unoptimized(const cg_clang_t *clang, unit_t *unit, const char *const *extra)
{
    cg_compiled_t *compiled = &unit->compiled;

    g_autofree const char **command = cg_words_concat((const char *const *)unit->command, extra);
    g_autoptr(cg_clang_flags_t) flags = cg_clang_flags_new((char *const *)command);
    /* A directory that is gone holds nothing that the command could need. */
    const char *directory =
        g_file_test(unit->directory, G_FILE_TEST_IS_DIR) ? unit->directory : "/";
    g_autoptr(GPtrArray) readable = g_ptr_array_new_with_free_func(g_free);
    CG_EACH_POINTER (const char, path, unit->readable)
        g_ptr_array_add(readable, g_strdup(path));
    if (unit->may_read_file)
        g_ptr_array_add(readable, g_strdup(unit->file));
    allow_named_paths(unit, extra, readable);
    gboolean is_cxx = strstr(cg_source_language(unit->file), "++") ||
                      cg_clang_has_flag(flags, "--driver-mode=g++");
    add_search_variable(command, "CPATH", "-I", flags, readable);
    add_search_variable(command, is_cxx ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH", "-isystem",
                        flags, readable);
    add_gcc_toolchain(command, directory, flags);
    g_ptr_array_add(readable, NULL);
    cg_clang_t contained = *clang;
    contained.readable = (const char *const *)readable->pdata;
    contained.reports_denials = TRUE;
    gboolean is_like_msvc = cg_clang_has_flag(flags, "--driver-mode=cl");
    g_autofree char *entering =
        g_strconcat(is_like_msvc ? "/clang:" : "", "-working-directory=", directory, NULL);
    if (!flags->is_cc1)
        cg_clang_ask_driver(&contained, &flags, CG_WORDS(entering, "--", unit->file), compiled,
                            &unit->error);
    if (unit->error || compiled->reason)
        return;

    cg_clang_remove_flags(flags, link_time_flags);
    g_auto(cg_result_t) result = {0};
    if (!cg_clang_run(&contained, flags,
                      CG_WORDS("-working-directory", directory, "-emit-llvm-bc",
                               "-disable-llvm-passes", "-disable-O0-optnone", "-w", "-o", "-",
                               unit->file),
                      NULL, &result, &unit->error))
        return;
    compiled->module = g_steal_pointer(&result.module);
    if (!compiled->module) {
        cg_clang_explain(&result, compiled);
        explain_missing_header(command, compiled);
    }
    if (compiled->module && flags->dropped->len)
        unit->dropped = g_strdup(flags->dropped->str);
}

struct cg_project {
    const char *const *roots, *const *flags;
    char *current;
    GPtrArray *listed, *loose; /* of unit_t: from databases, and single files */
    GHashTable *readable;      /* by a database or by a folder of single files: its paths */
};

cg_project_t *cg_project_new(const char *const *roots, const char *const *flags)
{
    cg_project_t *project = g_new(cg_project_t, 1);
    *project = (cg_project_t){
        roots,
        flags,
        realpath(".", NULL),
        g_ptr_array_new_with_free_func((GDestroyNotify)unit_free),
        g_ptr_array_new_with_free_func((GDestroyNotify)unit_free),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref)};
    project->current = project->current ? project->current : g_strdup("/");
    return project;
}

void cg_project_free(cg_project_t *project)
{
    g_free(project->current);
    g_ptr_array_unref(project->listed);
    g_ptr_array_unref(project->loose);
    g_hash_table_unref(project->readable);
    g_free(project);
}

gboolean cg_is_project_file(const char *path)
{
    return cg_source_language(path) || cg_is_compilation_database(path);
}

gboolean cg_project_is_empty(const cg_project_t *project)
{
    return !project->listed->len && !project->loose->len;
}

/* The named folder in which PATH was found, or NULL. */
static const char *root_of(const cg_project_t *project, const char *path)
{
    const char *found = NULL;
    for (const char *const *root = project->roots; *root; root++)
        found = is_below(path, *root) ? *root : found;
    return found;
}

/* What the units of the file at PATH may read. That can end in the pack, so it follows from where
 * the project lies, and never from what its files say. FOLDER has no links. */
static const GPtrArray *readable_from(cg_project_t *project, const char *path, const char *folder)
{
    gboolean is_named_database =
        cg_is_compilation_database(path) && g_strv_contains(project->roots, path);
    const char *key = is_named_database ? path : folder;
    GPtrArray *paths = g_hash_table_lookup(project->readable, key);
    if (paths)
        return paths;
    paths = g_ptr_array_new_with_free_func(g_free);
    /* A root is a folder that the user gave itself, and not by a file in it. */
    if (root_of(project, path) || !holds_everything(folder))
        add_visible(paths, folder);
    if (is_named_database)
        add_source_tree(paths, folder, project->current);
    g_hash_table_insert(project->readable, g_strdup(key), paths);
    return paths;
}

gboolean cg_project_add(cg_project_t *project, const char *path, GError **error)
{
    const char *root = root_of(project, path);
    g_autofree char *own = g_path_get_dirname(path);
    g_autofree char *folder = realpath(root ? root : own, NULL);
    if (!folder)
        return cg_fail(error, CG_ERROR_INPUT, "%s", g_strerror(errno));
    const GPtrArray *readable = readable_from(project, path, folder);
    if (cg_is_compilation_database(path))
        return read_database(path, readable, project->listed, error);
    unit_t *unit = unit_new(project->current, path, g_strdupv((char **)CG_WORDS("clang", "-O2")));
    unit->readable = readable;
    unit->may_read_file = !root || is_below(unit->file, folder);
    g_ptr_array_add(project->loose, unit);
    return TRUE;
}

struct build {
    const cg_project_t *project;
    cg_clang_t clang;
    cg_compiled_t no_clang; /* has a reason if there is no clang to run */
    GAsyncQueue *done;
    /* Dropped flags and errors are shown once, since a header's error hits many units. */
    GHashTable *announced;
    guint failed;
    gint64 shown_at;
};

static void compile_unit(gpointer task, gpointer data)
{
    unit_t *unit = task;
    const struct build *build = data;
    if (build->no_clang.reason)
        cg_compiled_refuse(&unit->compiled, build->no_clang.reason, "%s", build->no_clang.detail);
    else
        check_unit(unit);
    if (!unit->compiled.reason)
        compile_unoptimized(&build->clang, unit, build->project->flags);
    g_async_queue_push(build->done, unit);
}

/* The units to compile, borrowed. */
static GPtrArray *list_units(const cg_project_t *project)
{
    GPtrArray *units = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    CG_EACH_POINTER (unit_t, unit, project->listed) {
        g_hash_table_add(listed, unit->file);
        g_ptr_array_add(units, unit);
    }
    CG_EACH_POINTER (unit_t, unit, project->loose) {
        if (!g_hash_table_contains(listed, unit->file))
            g_ptr_array_add(units, unit);
    }
    return units;
}

static gboolean hand_over(struct build *build, unit_t *unit, cg_sink_t sink, GError **error)
{
    while (!unit->is_done)
        ((unit_t *)g_async_queue_pop(build->done))->is_done = TRUE;
    if (unit->error) {
        g_propagate_error(error, g_steal_pointer(&unit->error));
        return FALSE;
    }
    const char *name = unit->file;
    const char *current = build->project->current;
    name += current[1] && is_below(name, current) ? strlen(current) + 1 : 0;
    if (unit->dropped && g_hash_table_add(build->announced, g_strdup(unit->dropped)))
        cg_note("%s and its like are compiled without what clang refuses or cannot find:%s", name,
                unit->dropped);
    const cg_compiled_t *compiled = &unit->compiled;
    g_autoptr(cg_entry_t) entry = compiled->module
                                      ? cg_entry_of_module(name, compiled->module)
                                      : cg_entry_left_out(name, compiled->reason, compiled->detail);
    /* If one source may not be read, all of them probably may not. */
    gboolean is_denied = entry->reason && strstr(entry->detail, "error reading '");
    if (entry->reason && entry->reason != CG_REASON_NOT_IR && !build->no_clang.reason &&
        g_hash_table_add(build->announced, g_strdup(is_denied ? "denied" : entry->detail)))
        cg_note("%s is left out: %s", name, entry->detail);
    build->failed += !compiled->module;
    gboolean is_taken = sink.take(entry, compiled->module, sink.data, error);
    cg_compiled_clear(&unit->compiled);
    return is_taken;
}

static void show_progress(struct build *build, guint done, guint count)
{
    if (done < count && g_get_monotonic_time() - build->shown_at < PROGRESS_US)
        return;
    build->shown_at = g_get_monotonic_time();
    cg_note("%u of %u source file%s done, %u left out", done, count, cg_plural(count),
            build->failed);
}

gboolean cg_project_compile(cg_project_t *project, const cg_toolchain_t *toolchain,
                            cg_limits_t limits, guint threads, cg_sink_t sink, GError **error)
{
    g_autoptr(GPtrArray) units = list_units(project);
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    g_autoptr(GHashTable) announced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct build build = {project, .done = done, .announced = announced,
                          .shown_at = g_get_monotonic_time()};
    build.clang = cg_clang_find(toolchain, 0, limits, &build.no_clang);
    GThreadPool *pool = g_thread_pool_new(compile_unit, &build, (gint)threads, TRUE, NULL);
    gboolean going = TRUE;
    for (guint i = 0, started = 0; going && i < units->len; i++) {
        while (started < MIN(units->len, i + threads * AHEAD_PER_THREAD))
            g_thread_pool_push(pool, units->pdata[started++], NULL);
        going = hand_over(&build, units->pdata[i], sink, error);
        show_progress(&build, i + 1, units->len);
    }
    g_thread_pool_free(pool, TRUE, TRUE);
    cg_compiled_clear(&build.no_clang);
    return going;
}
