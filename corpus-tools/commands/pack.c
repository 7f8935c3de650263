/* pack.c - cgcorpus pack: lists, verifies and extracts a pack. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "corpus-tools/commands/command.h"
#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/format/pack.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"

/* --- Writing modules as files, which stay inside one folder whatever their names are --- */

enum {
    NAME_MAX_BYTES = 240 /* leaves room for a number and an extension */
};

/* The file holds the plain module, so "a.ll.gz" becomes "a.ll" and "bug.md" "bug.md.ll". */
static char *file_name(const char *component, GBytes *module)
{
    static cg_rewrite_t compression[] = {{CG_PATTERN("\\.(gz|xz|zst|bz2|lz4)$"), ""}};
    static cg_pattern_t module_name = CG_PATTERN("(?i)\\.(ll|bc|mir)$");
    g_autofree char *plain = cg_rewrite(compression, G_N_ELEMENTS(compression), component);
    if (cg_pattern_matches(&module_name, plain))
        return g_steal_pointer(&plain);
    return g_strconcat(plain, cg_module_extension(module), NULL);
}

static GPtrArray *safe_components(const char *name, GBytes *module)
{
    GPtrArray *components = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) all = g_strsplit(name, "/", -1);
    for (char **component = all; *component; component++) {
        if (**component && !g_str_equal(*component, ".") && !g_str_equal(*component, ".."))
            g_ptr_array_add(components, g_strndup(*component, NAME_MAX_BYTES));
    }
    if (!components->len)
        g_ptr_array_add(components, g_strdup("unnamed"));
    g_autofree char *last = components->pdata[components->len - 1];
    components->pdata[components->len - 1] = file_name(last, module);
    return components;
}

static char *numbered(const char *name, guint attempt)
{
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    return attempt == 1 ? g_strdup(name)
                        : g_strdup_printf("%.*s~%u%s", stem, name, attempt, name + stem);
}

/* Creates and opens a subfolder. Returns a descriptor, or -1 with errno set. */
static int enter(int parent, const char *component)
{
    for (guint attempt = 1;; attempt++) {
        g_autofree char *name = numbered(component, attempt);
        if (mkdirat(parent, name, 0777) != 0 && errno != EEXIST)
            return -1;
        int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder >= 0 || (errno != ENOTDIR && errno != ELOOP))
            return folder;
    }
}

static gboolean holds(int folder, const char *name, GBytes *module)
{
    g_auto(cg_stream_t) stream = cg_stream_of_descriptor(
        openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    g_autoptr(GBytes) content =
        stream.seekable ? cg_stream_read_all(&stream, g_bytes_get_size(module)) : NULL;
    return content && g_bytes_equal(content, module);
}

/* Returns 0 or an errno. */
static int fill(int descriptor, GBytes *module)
{
    FILE *file = fdopen(descriptor, "w");
    if (!file)
        return errno;
    gsize size = 0;
    const void *data = g_bytes_get_data(module, &size);
    int problem = fwrite(data, 1, size, file) == size ? 0 : errno;
    return fclose(file) == 0 ? problem : errno;
}

/* Returns 0 or an errno. */
static int write_file(int folder, const char *component, GBytes *module)
{
    for (guint attempt = 1;; attempt++) {
        g_autofree char *name = numbered(component, attempt);
        int descriptor = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            int problem = fill(descriptor, module);
            if (problem)
                unlinkat(folder, name, 0);
            return problem;
        }
        if (errno != EEXIST)
            return errno;
        if (holds(folder, name, module))
            return 0;
    }
}

/* Writes MODULE below FOLDER under ENTRY's name, without its leading "/" and its "..". Nothing is
 * overwritten and no link is followed: a name that is taken by other content gets "~2" and so on.
 * Fails with CG_ERROR_ENVIRONMENT. */
static gboolean extract_module(const char *folder, const cg_entry_t *entry, GBytes *module,
                               GError **error)
{
    g_autoptr(GPtrArray) components = safe_components(entry->name, module);
    g_auto(cg_descriptor_t) at = g_mkdir_with_parents(folder, 0777) == 0
                                     ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                                     : -1;
    for (guint i = 0; at >= 0 && i + 1 < components->len; i++) {
        g_auto(cg_descriptor_t) parent = at;
        at = enter(parent, components->pdata[i]);
    }
    int problem = at < 0 ? errno : write_file(at, components->pdata[components->len - 1], module);
    return !problem || cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot write %s into %s: %s",
                               entry->name, folder, g_strerror(problem));
}

/* --- The command --- */

enum {
    LIST,
    VERIFY,
    EXTRACT
};

struct visit {
    guint verb;
    const cg_settings_t *settings;
    const char *const *patterns;
    gboolean *matched; /* for each pattern */
    guint64 modules, damaged;
    const char *last_damage; /* interned */
};

static char *json_line(const cg_entry_t *entry, const char *hash)
{
    gboolean is_module = !entry->reason;
    g_autoptr(json_t) object =
        json_pack("{so so so so so}", "name", cg_json_text(entry->name), "hash",
                  cg_json_text(is_module ? hash : NULL), "size",
                  is_module ? json_integer((json_int_t)entry->size) : json_null(), "left_out",
                  cg_json_text(is_module ? NULL : cg_reason_name(entry->reason)), "detail",
                  cg_json_text(entry->detail));
    return cg_json_dump(object);
}

static char *text_line(const cg_entry_t *entry, const char *hash)
{
    g_autofree char *name = cg_text_line(entry->name);
    g_autofree char *detail = cg_text_line(entry->detail);
    if (entry->reason)
        return g_strdup_printf("left out: %-32s  %s  (%s)", cg_reason_name(entry->reason), name,
                               detail);
    return g_strdup_printf("%s %9" G_GUINT64_FORMAT "  %s%s%s%s", hash, entry->size, name,
                           *detail ? "  (" : "", detail, *detail ? ")" : "");
}

static gboolean is_wanted(struct visit *visit, const char *name)
{
    gboolean matches = !*visit->patterns;
    for (size_t i = 0; visit->patterns[i]; i++) {
        if (g_str_equal(visit->patterns[i], name) || fnmatch(visit->patterns[i], name, 0) == 0)
            matches = visit->matched[i] = TRUE;
    }
    return matches;
}

/* A damaged page fails all its entries with the same message, which is printed once. */
static void note_damage(struct visit *visit, const cg_entry_t *entry, const GError *damage)
{
    const char *text =
        cg_phrase("%s%s%s", entry ? entry->name : "", entry ? ": " : "", damage->message);
    if (text != visit->last_damage)
        cg_note("%s", text);
    visit->last_damage = text;
    visit->damaged++;
}

/* Damage does not stop the command, so that the intact modules can be saved. */
static gboolean visit_entry(struct visit *visit, cg_pack_t *pack, guint64 index, GError **error)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, index, &damage);
    if (entry && !is_wanted(visit, entry->name))
        return TRUE;
    g_autoptr(GBytes) module =
        entry && !entry->reason && visit->verb != LIST ? cg_pack_read(pack, index, &damage) : NULL;
    if (!entry || damage) {
        note_damage(visit, entry, damage);
        return TRUE;
    }
    visit->modules += !entry->reason;
    if (visit->verb == LIST) {
        g_autofree char *hash = cg_hash_hex(&entry->hash);
        g_autofree char *line =
            (cg_settings_switch(visit->settings, "json") ? json_line : text_line)(entry, hash);
        puts(line);
    }
    return visit->verb != EXTRACT || !module ||
           extract_module(cg_settings_get(visit->settings, "output"), entry, module, error);
}

static gboolean visit_pack(const cg_settings_t *settings, guint verb, GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    g_autofree gboolean *matched = g_new0(gboolean, g_strv_length((char **)arguments));
    struct visit visit = {verb, settings, .patterns = arguments + 2, .matched = matched};
    g_autoptr(cg_pack_t) pack = cg_pack_open(arguments[1], error);
    gboolean going = pack != NULL;
    for (guint64 index = 0; going && index < cg_pack_count(pack); index++)
        going = visit_entry(&visit, pack, index, error);
    if (!going)
        return FALSE;
    if (verb != LIST)
        printf("%s %s\n", cg_phrase_count(visit.modules, "module"),
               verb == VERIFY ? "verified" : "extracted");
    if (visit.damaged)
        return cg_fail(error, CG_ERROR_INPUT,
                       "%s: damaged entries: %s; importing it into a new pack saves the rest",
                       arguments[1], cg_phrase_number(visit.damaged));
    for (size_t i = 0; visit.patterns[i]; i++) {
        if (!matched[i])
            return cg_fail(error, CG_ERROR_INPUT, "%s has no module named %s", arguments[1],
                           visit.patterns[i]);
    }
    return TRUE;
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    guint verb = LIST;
    if (!cg_words_find(CG_WORDS("list", "verify", "extract"), arguments[0], &verb) || !arguments[1])
        return cg_fail(error, CG_ERROR_USAGE, "write: pack list|verify|extract PACK [PATTERN...]");
    if (verb == EXTRACT && !cg_settings_get(settings, "output"))
        return cg_fail(error, CG_ERROR_USAGE, "name a folder: pack extract PACK -o DIR");
    return visit_pack(settings, verb, error) ? CG_EXIT_DONE : CG_EXIT_USAGE;
}

static const cg_option_t options[] = {
    {"output", 'o', "DIR", "The folder to extract into", FALSE, NULL},
    {"json", 0, NULL, "List as JSON Lines", FALSE, NULL},
    {0},
};

const cg_command_t cg_pack_command = {
    .name = "pack",
    .line = {.usage = "pack list|verify|extract PACK [PATTERN...]",
             .summary = "List, verify or extract a pack's modules",
             .settings = CG_STORE_SETTINGS,
             .options = options},
    .run = run,
};
