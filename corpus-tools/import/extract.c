#include "corpus-tools/import/extract.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"

#include "worker/lib/corpus/stream.h"
#include "worker/lib/ir/source.h"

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

gboolean cg_extract_module(const char *folder, const cg_entry_t *entry, GBytes *module,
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
