#include "worker/lib/toolchain/copies.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "worker/lib/toolchain/internal.h"

enum {
    BLOCK_BYTES = 1 << 20,
    ABANDONED_SECONDS = 86400 /* after which nobody is still writing a partial file */
};

static const char *const suffixes[CG_COPY_KINDS] = {".swept.tar.zst", ".bisected.tar.zst"};

typedef struct archive writer_t, reader_t;
typedef struct archive_entry entry_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(writer_t, archive_write_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(reader_t, archive_read_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(entry_t, archive_entry_free)

static gboolean fail_in(struct archive *archive, const char *path, GError **error)
{
    const char *cause = archive_error_string(archive);
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", path, cause ? cause : "it is damaged");
}

/* Interned, or NULL if there is none. */
static const char *archive_of(const char *folder, const char *build)
{
    for (cg_copy_kind_t kind = 0; kind < CG_COPY_KINDS; kind++) {
        const char *path = cg_phrase("%s/%s%s", folder, build, suffixes[kind]);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return path;
    }
    return NULL;
}

gboolean cg_copy_exists(const char *folder, const char *build)
{
    return archive_of(folder, build) != NULL;
}

/* --- Saving --- */

struct saver {
    const cg_copying_t *copying;
    const char *tools, *prefix, *path;
    gboolean has_scripts;
    writer_t *writer;
};

static const char *below(const char *path, const char *folder)
{
    return g_str_has_prefix(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                         : NULL;
}

/* Where FILE lies in the copy, or NULL. LLVM's tools look for their libraries in ../lib, but a
 * script goes on using the outside files that it names. */
static const char *place_of(const struct saver *saver, const char *file)
{
    if (below(file, saver->tools))
        return cg_phrase("bin/%s", below(file, saver->tools));
    if (below(file, saver->prefix) || saver->has_scripts)
        return below(file, saver->prefix);
    return cg_phrase("lib%s", strrchr(file, '/'));
}

/* Such a script may read files that are no part of the build's id, so its copy could do otherwise.
 */
static gboolean check_script(const struct saver *saver, const char *path, GError **error)
{
    static cg_pattern_t own_path = CG_PATTERN("\\$\\{?0|BASH_SOURCE|__file__");
    const char *tree = saver->copying->tree ? saver->copying->tree : saver->prefix;
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, error) &&
           ((!cg_pattern_matches(&own_path, text) && !strstr(text, cg_phrase("%s/", tree))) ||
            cg_fail(error, CG_ERROR_ENVIRONMENT, "the script %s depends on its folder", path));
}

static gboolean add_entry(const struct saver *saver, const char *place, const char *link,
                          gsize size, GError **error)
{
    g_autoptr(entry_t) entry = archive_entry_new();
    archive_entry_set_pathname(entry, place);
    archive_entry_set_mode(entry, (link ? AE_IFLNK : AE_IFREG) | 0755);
    archive_entry_set_symlink(entry, link);
    archive_entry_set_size(entry, (la_int64_t)size);
    return archive_write_header(saver->writer, entry) >= ARCHIVE_WARN ||
           fail_in(saver->writer, saver->path, error);
}

/* The file is read and not mapped, since a linker may truncate it meanwhile. */
static gboolean add_file(const struct saver *saver, const char *path, GError **error)
{
    g_auto(cg_descriptor_t) file = open(path, O_RDONLY | O_CLOEXEC);
    GStatBuf status;
    if (file < 0 || fstat(file, &status) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", path, g_strerror(errno));
    if (!add_entry(saver, place_of(saver, path), NULL, (gsize)status.st_size, error))
        return FALSE;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    for (ssize_t size; (size = read(file, block, BLOCK_BYTES)) != 0;) {
        if (size < 0 || archive_write_data(saver->writer, block, (size_t)size) < 0)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot copy %s: %s", path,
                           g_strerror(errno));
        if (*saver->copying->interrupt)
            return cg_fail(error, CG_ERROR_STOPPED, "stopped by a signal");
        if ((guint64)archive_filter_bytes(saver->writer, -1) > saver->copying->bytes_max)
            return cg_fail(error, CG_ERROR_ENVIRONMENT, "it is larger than --keep-size");
    }
    return TRUE;
}

static gboolean add_link_to_tool(const struct saver *saver, const char *name, GError **error)
{
    const char *path = cg_phrase("%s/%s", saver->tools, name);
    const char *real = cg_toolchain_real_path(path);
    const char *place = place_of(saver, real);
    return real == path || add_entry(saver, cg_phrase("bin/%s", name),
                                     place ? cg_phrase("../%s", place) : real, 0, error);
}

static gboolean write_archive(struct saver saver, char **code, GError **error)
{
    g_autoptr(writer_t) writer = saver.writer = archive_write_new();
    if (archive_write_add_filter_zstd(writer) != ARCHIVE_OK ||
        archive_write_set_format_gnutar(writer) != ARCHIVE_OK ||
        archive_write_open_filename(writer, saver.path) != ARCHIVE_OK)
        return fail_in(writer, saver.path, error);
    for (char **file = code; *file; file++) {
        if (place_of(&saver, *file) && !add_file(&saver, *file, error)) {
            archive_write_fail(writer); /* or it would pad the file to its size */
            return FALSE;
        }
    }
    return add_link_to_tool(&saver, "llc", error) && add_link_to_tool(&saver, "opt", error) &&
           add_link_to_tool(&saver, "llvm-reduce", error) &&
           (archive_write_close(writer) == ARCHIVE_OK || fail_in(writer, saver.path, error));
}

/* The state's Redis shares the disk, and needs its room more. Unpacking needs some too. */
static gboolean check_room(const struct saver *saver, char **code, GError **error)
{
    guint64 bytes = 0;
    for (char **file = code; *file; file++) {
        GStatBuf status;
        bytes +=
            place_of(saver, *file) && g_stat(*file, &status) == 0 ? (guint64)status.st_size : 0;
    }
    struct statvfs disk;
    return statvfs(saver->copying->folder, &disk) != 0 ||
           (guint64)disk.f_bavail * disk.f_frsize >= 2 * bytes ||
           cg_fail(error, CG_ERROR_ENVIRONMENT, "the disk of %s has too little room",
                   saver->copying->folder);
}

static const char *partial_path(const char *folder)
{
    return cg_phrase("%s/%s.partial", folder, cg_phrase_take(g_uuid_string_random()));
}

gboolean cg_copy_save(const cg_copying_t *copying, const cg_toolchain_t *toolchain, GError **error)
{
    const char *path =
        cg_phrase("%s/%s%s", copying->folder, toolchain->build, suffixes[copying->kind]);
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return TRUE;
    g_autofree char *parent = g_path_get_dirname(toolchain->tools);
    struct saver saver = {copying, toolchain->tools,
                          g_str_has_suffix(toolchain->tools, "/bin") ? parent : toolchain->tools,
                          .path = partial_path(copying->folder)};
    gboolean has_reducer =
        copying->kind == CG_COPY_OF_SWEEP && cg_toolchain_has_tool(toolchain, "llvm-reduce");
    const char *reducer = cg_toolchain_real_path(cg_phrase("%s/llvm-reduce", toolchain->tools));
    g_autofree char *files = g_strjoin("\n", toolchain->code, has_reducer ? reducer : NULL, NULL);
    g_auto(GStrv) code = g_strsplit(files, "\n", -1);
    for (char **file = code; *file; file++) {
        gboolean is_script = !cg_code_traits(*file).is_elf;
        saver.has_scripts |= is_script;
        if (is_script && !check_script(&saver, *file, error))
            return FALSE;
    }
    if (g_mkdir_with_parents(copying->folder, 0700) != 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", copying->folder, g_strerror(errno));
    gboolean is_saved = check_room(&saver, code, error) && write_archive(saver, code, error) &&
                        cg_toolchain_check(toolchain, error) &&
                        (g_rename(saver.path, path) == 0 ||
                         cg_fail(error, CG_ERROR_ENVIRONMENT, "%s: %s", path, g_strerror(errno)));
    g_unlink(saver.path);
    return is_saved;
}

/* --- Unpacking --- */

/* A shared lock on an archive says that its unpacked tools are in use. */
static GSList *held_locks;

static gboolean extract(const char *path, const char *destination, GError **error)
{
    static const int flags = ARCHIVE_EXTRACT_SECURE_NODOTDOT | ARCHIVE_EXTRACT_SECURE_SYMLINKS;
    g_autoptr(reader_t) reader = archive_read_new();
    archive_read_support_filter_zstd(reader);
    archive_read_support_format_tar(reader);
    int status = archive_read_open_filename(reader, path, BLOCK_BYTES);
    entry_t *entry = NULL;
    while (status == ARCHIVE_OK &&
           (status = archive_read_next_header(reader, &entry)) == ARCHIVE_OK) {
        g_autofree char *file = g_build_filename(destination, archive_entry_pathname(entry), NULL);
        archive_entry_set_pathname(entry, file);
        archive_entry_set_hardlink(entry, NULL);
        status = archive_read_extract(reader, entry, flags);
    }
    return status == ARCHIVE_EOF || fail_in(reader, path, error);
}

gboolean cg_copy_open(const char *folder, const char *build, cg_toolchain_t *copy, GError **error)
{
    const char *path = archive_of(folder, build);
    int lock = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0)
        return cg_fail(error, CG_ERROR_ENVIRONMENT, "no copy of it is kept");
    flock(lock, LOCK_SH);
    held_locks = g_slist_prepend(held_locks, GINT_TO_POINTER(lock));
    const char *unpacked = cg_phrase("%s/%s", folder, build);
    if (!g_file_test(unpacked, G_FILE_TEST_IS_DIR)) {
        const char *partial = partial_path(cg_toolchain_real_path(folder));
        /* If the name is taken by then, another process has unpacked the same. */
        gboolean is_whole = extract(path, partial, error);
        if (!is_whole || g_rename(partial, unpacked) != 0)
            cg_remove_tree(partial);
        if (!is_whole)
            return FALSE;
    }
    return cg_toolchain_find(unpacked, NULL, copy, error) &&
           (g_str_equal(copy->build, build) ||
            cg_fail(error, CG_ERROR_ENVIRONMENT, "its copy in %s loads other code", unpacked));
}

void cg_copies_release(void)
{
    for (const GSList *lock = held_locks; lock; lock = lock->next)
        close(GPOINTER_TO_INT(lock->data));
    g_clear_pointer(&held_locks, g_slist_free);
}

/* --- Removing --- */

typedef struct {
    const char *path, *build;
    cg_copy_kind_t kind;
    guint64 bytes;
    gint64 saved_ns;
} copy_t;

/* Those of sweeps come first, and of each kind the newest. */
static GArray *list_copies(const char *folder)
{
    GArray *copies = CG_ROWS(copy_t);
    for (cg_copy_kind_t kind = 0; kind < CG_COPY_KINDS; kind++) {
        g_autoptr(GArray) of_kind = CG_ROWS(copy_t);
        g_auto(GStrv) paths = cg_glob(folder, cg_phrase("[0-9a-f]*%s", suffixes[kind]));
        for (char **path = paths; *path; path++) {
            const char *name = strrchr(*path, '/') + 1;
            GStatBuf status;
            if (g_stat(*path, &status) == 0)
                CG_ADD_ROW(of_kind, copy_t, g_intern_string(*path),
                           cg_phrase("%.*s", (int)strcspn(name, "."), name), kind,
                           (guint64)status.st_size,
                           status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec);
        }
        CG_SORT_ROWS(of_kind, copy_t, saved_ns);
        g_array_append_vals(copies, of_kind->data, of_kind->len);
    }
    return copies;
}

/* Removes COPY's unpacked tools, and with IS_WHOLE its archive. FALSE if it is in use. */
static gboolean remove_copy(const char *folder, const copy_t *copy, gboolean is_whole)
{
    const char *locked = archive_of(folder, copy->build);
    g_auto(cg_descriptor_t) lock = locked ? open(locked, O_RDWR | O_CLOEXEC) : -1;
    if (lock < 0 || (flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
        return FALSE;
    const char *doomed = partial_path(folder);
    if (g_rename(cg_phrase("%s/%s", folder, copy->build), doomed) == 0)
        cg_remove_tree(doomed);
    return !is_whole || g_unlink(copy->path) == 0;
}

void cg_copies_trim(const char *folder, guint swept_max, guint64 bytes_max)
{
    g_autoptr(GArray) copies = list_copies(folder);
    guint swept = 0;
    guint64 bytes = 0;
    CG_EACH (const copy_t, copy, copies) {
        gboolean is_swept = copy->kind == CG_COPY_OF_SWEEP;
        gboolean is_surplus = (is_swept && ++swept > swept_max) || bytes + copy->bytes > bytes_max;
        is_surplus &= !is_swept || swept_max != CG_ALL_SWEPT;
        bytes += is_surplus ? 0 : copy->bytes;
        remove_copy(folder, copy, is_surplus);
    }
    g_auto(GStrv) partials = cg_glob(folder, "*-*-*-*-*.partial");
    for (char **path = partials; *path; path++) {
        GStatBuf status;
        if (g_lstat(*path, &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            cg_remove_tree(*path);
    }
}

guint cg_copies_drop(const char *folder, GHashTable *kept, gboolean is_dry)
{
    g_autoptr(GArray) copies = list_copies(folder);
    guint count = 0;
    CG_EACH (const copy_t, copy, copies) {
        if (!kept || (copy->kind == CG_COPY_OF_SWEEP && !g_hash_table_contains(kept, copy->build)))
            count += is_dry || remove_copy(folder, copy, TRUE);
    }
    return count;
}
