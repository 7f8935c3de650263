#include "proto/base/files.h"

#include <errno.h>
#include <ftw.h>
#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"

enum {
    FILE_MAX_MIB = 256,
    SNIFFED_BYTES = 64,
};

char *cg_installed_path(const char *relative)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program ? program : ".");
    g_autofree char *prefix = g_path_get_dirname(folder);
    return g_build_filename(prefix, relative, NULL);
}

char *cg_absolute_path(const char *path)
{
    if (g_path_is_absolute(path))
        return g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, path, NULL);
}

void cg_drop_relative_search_path(void)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ? g_getenv("PATH") : "", ":", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **folder = folders; *folder; folder++) {
        if (g_path_is_absolute(*folder))
            g_string_append_printf(kept, "%s%s", kept->len ? ":" : "", *folder);
    }
    /* To GLib an empty or absent PATH includes the current folder. */
    g_setenv("PATH", kept->len ? kept->str : "/usr/bin:/bin", TRUE);
}

cg_descriptor_t cg_memory_file(GBytes *content, GError **error)
{
    gsize size = 0;
    const void *data = content ? g_bytes_get_data(content, &size) : NULL;
    int file = memfd_create("module", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file >= 0 && (!size || pwrite(file, data, size, 0) == (ssize_t)size))
        return file;
    cg_fail(error, CG_ERROR_ENVIRONMENT, "cannot hold a module in memory: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}

GBytes *cg_memory_file_read(cg_descriptor_t file, GError **error)
{
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, error);
    return mapped
               ? g_bytes_new(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped))
               : NULL;
}

void cg_remove_files(const char *folder, const char *kept)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_strcmp0(name, kept) != 0)
            unlink(path);
    }
}

static int remove_one(const char *path, G_GNUC_UNUSED const struct stat *status,
                      G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    remove(path);
    return 0;
}

gboolean cg_remove_tree(const char *path)
{
    return nftw(path, remove_one, 8, FTW_DEPTH | FTW_PHYS) == 0;
}

cg_scratch_t cg_scratch_new(GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("cgsweep-XXXXXX", error);
    return folder ? cg_absolute_path(folder) : NULL;
}

void cg_scratch_remove(cg_scratch_t scratch)
{
    cg_remove_tree(scratch);
    g_free(scratch);
}

char **cg_glob(const char *folder, const char *pattern)
{
    static cg_rewrite_t escape = {CG_PATTERN("[][*?\\\\]"), "\\\\\\0"};
    g_autofree char *literal = cg_rewrite(&escape, 1, folder);
    g_autofree char *whole = g_build_filename(literal, pattern, NULL);
    glob_t found = {0};
    char **paths =
        glob(whole, 0, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : g_new0(char *, 1);
    globfree(&found);
    return paths;
}

static gboolean read_stream(FILE *in, const char *path, GString *text, GError **error)
{
    char block[BUFSIZ];
    while (!feof(in) && !ferror(in)) {
        g_string_append_len(text, block, (gssize)fread(block, 1, sizeof block, in));
        if (memchr(text->str, '\0', MIN(text->len, SNIFFED_BYTES)))
            return cg_fail(error, CG_ERROR_INPUT,
                           "%s: binary, compressed or UTF-16 data; save it as UTF-8 text", path);
        if (text->len > (gsize)FILE_MAX_MIB << 20)
            return cg_fail(error, CG_ERROR_INPUT, "%s: larger than %d MiB; split it", path,
                           FILE_MAX_MIB);
    }
    return !ferror(in) || cg_fail(error, CG_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
}

char *cg_read_text_file(const char *path, GError **error)
{
    FILE *in = g_str_equal(path, "-") ? stdin : fopen(path, "rb");
    if (!in) {
        cg_fail(error, CG_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    GString *text = g_string_new(NULL);
    gboolean read = read_stream(in, path, text, error);
    if (in != stdin)
        fclose(in);
    /* A log that several processes wrote to can contain runs of NUL bytes. */
    for (gsize i = 0; i < text->len; i++) {
        if (!text->str[i])
            text->str[i] = ' ';
    }
    return g_string_free(text, !read);
}
