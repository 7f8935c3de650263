/* walk.c - lists the files that a user names, directly, in lists or by their folders. Folders are
 * walked depth first, sorted by name. */
#include "worker/lib/corpus/corpus.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "worker/lib/corpus/crash_script.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/corpus/unpack.h"

enum {
    LIST_MAX_BYTES = 1 << 30,
    /* Seed ranges are split, so that several ranks can run llvm-stress at once. */
    SEEDS_AT_ONCE = 50,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct folder {
    char *path;
    char *identity;      /* device and inode */
    GStringChunk *store; /* each name, prefixed with "f" if it is a regular file */
    GPtrArray *names;
    guint next;
};

struct cg_walk {
    GString *roots; /* each ends with a NUL; file lists are spelled out */
    size_t next_root;
    cg_stress_t seeds; /* what is left of a range, while its size is set */
    char *excluded;
    GPtrArray *open; /* of struct folder, outermost first */
    /* Folders entered, by identity, and files named as roots, by "folder's identity/name". Files
     * found in folders are not remembered. */
    GHashTable *seen;
};

static gboolean exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void add_name(GString *roots, const char *name)
{
    g_string_append_len(roots, name, (gssize)strlen(name) + 1);
}

/* The name on one line of a list. Unless a file has exactly that name, comments are skipped, and
 * surrounding blanks and quotes (as from "Copy as path") are removed. */
static char *name_in(const char *line, size_t size)
{
    size_t mark = cg_span_starts((cg_span_t){line, line + size}, byte_order_mark)
                      ? strlen(byte_order_mark)
                      : 0;
    char *name = g_strndup(line + mark, size - mark);
    size_t length = strlen(name);
    if (!length || (!strchr("# \t\"", *name) && !strchr(" \t", name[length - 1])) || exists(name))
        return name;
    length = strlen(g_strstrip(name));
    if (*name == '#') {
        *name = '\0';
    } else if (length > 1 && *name == '"' && name[length - 1] == '"') {
        memmove(name, name + 1, length - 2);
        name[length - 2] = '\0';
    }
    return name;
}

/* Names end with NULs, as from find -print0, or else with line ends. */
static size_t name_length(const char *at, size_t left, gboolean nul_ended)
{
    size_t length = 0;
    while (length < left && at[length] && (nul_ended || !strchr("\r\n", at[length])))
        length++;
    return length;
}

static gboolean add_list(GString *roots, const char *source, cg_stream_t *stream, GError **error)
{
    g_autoptr(GBytes) list = cg_stream_read_all(stream, LIST_MAX_BYTES);
    if (!list)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", source,
                       stream->problem ? stream->problem : "a file list may hold 1 GiB at most");
    gsize size = 0;
    const char *data = g_bytes_get_data(list, &size);
    if (cg_content_of((const guint8 *)data, size) == CG_CONTENT_UTF16)
        return cg_fail(error, CG_ERROR_INPUT, "%s: UTF-16 text; save it as UTF-8", source);
    gboolean nul_ended = size && memchr(data, 0, size);
    for (size_t at = 0, length = 0; at < size; at += length + 1) {
        length = name_length(data + at, size - at, nul_ended);
        g_autofree char *name = name_in(data + at, length);
        if (*name)
            add_name(roots, g_str_equal(name, "-") ? "./-" : name);
    }
    return TRUE;
}

/* Standard input is a list if it starts with the name of a file and is not a tar archive. */
static gboolean holds_a_list(cg_stream_t *input)
{
    cg_stream_peek(input, PATH_MAX);
    if (!input->head->len)
        return FALSE;
    const char *head = (const char *)input->head->data;
    g_autofree char *first = name_in(head, name_length(head, input->head->len, FALSE));
    return exists(first) &&
           cg_content_of(input->head->data, input->head->len) != CG_CONTENT_CONTAINER;
}

static gboolean add_source(GString *roots, const char *source, GError **error)
{
    cg_stream_t *input = cg_standard_input();
    if (g_str_equal(source, "-") || g_str_equal(source, "/dev/stdin")) {
        if (input->head)
            return cg_fail(error, CG_ERROR_INPUT, "standard input is named twice");
        if (holds_a_list(input))
            return add_list(roots, "standard input", input, error);
        add_name(roots, "-");
        return TRUE;
    }
    if (g_str_equal(source, "@-"))
        return add_list(roots, "standard input", input, error);
    if (*source == '@' && !exists(source)) {
        g_auto(cg_stream_t) list = cg_stream_of_descriptor(open(source + 1, O_RDONLY | O_CLOEXEC));
        return add_list(roots, source + 1, &list, error);
    }
    cg_stress_t seeds;
    if (cg_is_stress(source) && !cg_stress_parse(source, &seeds, error))
        return FALSE;
    if (!cg_is_stress(source) && access(source, F_OK) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", source,
                       errno == ELOOP ? "symlink loop" : g_strerror(errno));
    add_name(roots, source);
    return TRUE;
}

/* The next path, "-", or short seed range, owned by the caller; NULL at the end. */
static char *next_root(cg_walk_t *walk)
{
    if (!walk->seeds.size) {
        if (walk->next_root == walk->roots->len)
            return NULL;
        const char *name = walk->roots->str + walk->next_root;
        walk->next_root += strlen(name) + 1;
        cg_stress_t seeds;
        if (!cg_is_stress(name) || !cg_stress_parse(name, &seeds, NULL))
            return g_strdup(name);
        walk->seeds = seeds;
    }
    cg_stress_t batch = walk->seeds;
    batch.last = MIN(batch.last, batch.first + SEEDS_AT_ONCE - 1);
    walk->seeds.first = batch.last + 1;
    if (batch.last == walk->seeds.last)
        walk->seeds.size = 0;
    return cg_stress_name(batch);
}

static void free_folder(gpointer data)
{
    struct folder *folder = data;
    g_free(folder->path);
    g_free(folder->identity);
    g_string_chunk_free(folder->store);
    g_ptr_array_unref(folder->names);
    g_free(folder);
}

cg_walk_t *cg_walk_new(const char *const *roots, const char *excluded, GError **error)
{
    g_autoptr(cg_walk_t) walk = g_new0(cg_walk_t, 1);
    walk->roots = g_string_new(NULL);
    walk->excluded = g_strdup(excluded);
    walk->open = g_ptr_array_new_with_free_func(free_folder);
    walk->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *roots; roots++) {
        if (!add_source(walk->roots, *roots, error))
            return NULL;
    }
    return g_steal_pointer(&walk);
}

void cg_walk_free(cg_walk_t *walk)
{
    g_string_free(walk->roots, TRUE);
    g_free(walk->excluded);
    g_ptr_array_unref(walk->open);
    g_hash_table_unref(walk->seen);
    g_free(walk);
}

static char *identity_of(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return g_strdup("");
    return g_strdup_printf("%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static gint by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a + 1, *(char *const *)b + 1);
}

/* Returns 0 or an errno. */
static int read_names(struct folder *folder)
{
    DIR *stream = opendir(folder->path);
    if (!stream)
        return errno;
    g_autoptr(GString) name = g_string_new(NULL);
    const struct dirent *item = NULL;
    while (errno = 0, (item = readdir(stream))) {
        if (g_str_equal(item->d_name, ".") || g_str_equal(item->d_name, "..") ||
            cg_is_housekeeping(item->d_name))
            continue;
        g_string_append(g_string_assign(name, item->d_type == DT_REG ? "f" : "?"), item->d_name);
        g_ptr_array_add(folder->names, g_string_chunk_insert(folder->store, name->str));
    }
    int problem = errno;
    closedir(stream);
    g_ptr_array_sort(folder->names, by_name);
    return problem;
}

/* Whether the folder PATH is being listed, or is a link to a folder around the link itself. */
static gboolean leads_back(const cg_walk_t *walk, const char *path, const char *identity)
{
    for (guint i = 0; i < walk->open->len; i++) {
        if (g_str_equal(((struct folder *)walk->open->pdata[i])->identity, identity))
            return TRUE;
    }
    if (!walk->open->len || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return FALSE;
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *from = realpath(parent, NULL);
    g_autofree char *to = realpath(path, NULL);
    return from && to && g_str_has_prefix(from, to) && (!to[1] || from[strlen(to)] == '/');
}

static cg_entry_t *enter(cg_walk_t *walk, const char *path)
{
    g_autofree char *identity = identity_of(path);
    if (leads_back(walk, path, identity))
        return cg_entry_left_out(path, CG_REASON_UNSAFE,
                                 "symlink loop: it leads to a folder that holds it");
    /* Looked up each time, since it may be made after the walk has begun. */
    g_autofree char *excluded = identity_of(walk->excluded);
    if ((walk->open->len && g_str_equal(identity, excluded)) ||
        !g_hash_table_add(walk->seen, g_strdup(identity)))
        return NULL;
    struct folder *folder = g_new0(struct folder, 1);
    folder->path = g_strdup(path);
    folder->identity = g_steal_pointer(&identity);
    folder->store = g_string_chunk_new(4096);
    folder->names = g_ptr_array_new();
    g_ptr_array_add(walk->open, folder);
    int problem = read_names(folder);
    return problem ? cg_entry_left_out(path, CG_REASON_READ_ERROR, g_strerror(problem)) : NULL;
}

static cg_entry_t *leave_out_missing(const char *path, int problem)
{
    if (problem == ELOOP)
        return cg_entry_left_out(path, CG_REASON_UNSAFE, "symlink loop");
    gboolean is_broken_link =
        (problem == ENOENT || problem == ENOTDIR) && g_file_test(path, G_FILE_TEST_IS_SYMLINK);
    return cg_entry_left_out(path, is_broken_link ? CG_REASON_UNREADABLE : CG_REASON_READ_ERROR,
                             g_strerror(problem));
}

/* NULL if PATH gives no entry of its own. */
static cg_entry_t *visit(cg_walk_t *walk, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return leave_out_missing(path, errno);
    if (S_ISDIR(status.st_mode))
        return enter(walk, path);
    if (S_ISREG(status.st_mode))
        return cg_entry_new(path);
    return cg_entry_left_out(path, CG_REASON_NOT_IR, CG_NOT_A_FILE);
}

static cg_entry_t *visit_root(cg_walk_t *walk, const char *root)
{
    if (g_str_equal(root, "-") || cg_is_stress(root))
        return g_hash_table_add(walk->seen, g_strdup(root)) ? cg_entry_new(root) : NULL;
    if (g_file_test(root, G_FILE_TEST_IS_DIR))
        return enter(walk, root);
    g_autofree char *parent = g_path_get_dirname(root);
    g_autofree char *name = g_path_get_basename(root);
    g_autofree char *identity = identity_of(parent);
    if (g_hash_table_contains(walk->seen, identity) && g_file_test(root, G_FILE_TEST_EXISTS))
        return NULL;
    char *key = g_strconcat(*identity ? identity : parent, "/", name, NULL);
    return g_hash_table_add(walk->seen, key) ? visit(walk, root) : NULL;
}

static cg_entry_t *visit_next_name(cg_walk_t *walk)
{
    struct folder *folder = walk->open->pdata[walk->open->len - 1];
    if (folder->next == folder->names->len) {
        g_ptr_array_remove_index(walk->open, walk->open->len - 1);
        return NULL;
    }
    const char *name = folder->names->pdata[folder->next++];
    g_autofree char *key = g_strconcat(folder->identity, "/", name + 1, NULL);
    if (g_hash_table_contains(walk->seen, key))
        return NULL;
    g_autofree char *path = g_build_filename(folder->path, name + 1, NULL);
    g_autofree char *script = cg_crash_script_of(path);
    if (script)
        return NULL;
    return *name == 'f' ? cg_entry_new(path) : visit(walk, path);
}

cg_entry_t *cg_walk_next(cg_walk_t *walk)
{
    cg_entry_t *entry = NULL;
    while (!entry) {
        if (walk->open->len) {
            entry = visit_next_name(walk);
            continue;
        }
        g_autofree char *root = next_root(walk);
        if (!root)
            break;
        /* A crash reproducer is listed once, as its script. */
        g_autofree char *script = cg_crash_script_of(root);
        entry = visit_root(walk, script ? script : root);
    }
    return entry;
}
