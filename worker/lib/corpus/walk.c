/* walk.c - lists the files below the roots, depth first and sorted by name. */
#include <dirent.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "worker/lib/corpus/corpus.h"
#include "worker/lib/corpus/reproducer.h"
#include "worker/lib/corpus/roots.h"
#include "worker/lib/corpus/stress.h"
#include "worker/lib/corpus/unpack.h"

struct folder {
    char *path;
    char *identity;      /* device and inode */
    GStringChunk *store; /* each name, prefixed with "f" if it is a regular file */
    GPtrArray *names;
    guint next;
};

struct cg_walk {
    cg_roots_t *roots;
    char *excluded;
    GPtrArray *open; /* of struct folder, outermost first */
    /* Folders entered, by identity, and files named as roots, by "folder's identity/name". Files
     * found in folders are not remembered. */
    GHashTable *seen;
};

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
    cg_roots_t *checked = cg_roots_new(roots, error);
    if (!checked)
        return NULL;
    cg_walk_t *walk = g_new0(cg_walk_t, 1);
    walk->roots = checked;
    walk->excluded = g_strdup(excluded);
    walk->open = g_ptr_array_new_with_free_func(free_folder);
    walk->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return walk;
}

void cg_walk_free(cg_walk_t *walk)
{
    cg_roots_free(walk->roots);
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
    g_autofree char *script = cg_reproducer_script_of(path);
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
        g_autofree char *root = cg_roots_next(walk->roots);
        if (!root)
            break;
        /* A crash reproducer is listed once, as its script. */
        g_autofree char *script = cg_reproducer_script_of(root);
        entry = visit_root(walk, script ? script : root);
    }
    return entry;
}
