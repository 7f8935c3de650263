#include "worker/lib/corpus/roots.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "worker/lib/corpus/content.h"
#include "worker/lib/corpus/stream.h"
#include "worker/lib/corpus/stress.h"

enum {
    LIST_MAX_BYTES = 1 << 30,
    /* Seed ranges are split, so that several ranks can run llvm-stress at once. */
    SEEDS_AT_ONCE = 50,
};

static const char byte_order_mark[] = "\xef\xbb\xbf";

struct cg_roots {
    GString *names; /* each ends with a NUL */
    size_t next;
    cg_stress_t seeds; /* what is left of a range, while its size is set */
};

static gboolean exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

static void add_name(cg_roots_t *roots, const char *name)
{
    g_string_append_len(roots->names, name, (gssize)strlen(name) + 1);
}

/* The name on one line of a list. Unless a file has exactly that name, comments are skipped, and
 * surrounding blanks and quotes (as from "Copy as path") are removed. */
static char *name_in(const char *line, size_t size)
{
    char *name = g_strndup(line, size);
    if (g_str_has_prefix(name, byte_order_mark))
        memmove(name, name + strlen(byte_order_mark), strlen(name) - strlen(byte_order_mark) + 1);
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

static gboolean add_list(cg_roots_t *roots, const char *source, cg_stream_t *stream, GError **error)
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

static gboolean add_list_file(cg_roots_t *roots, const char *path, GError **error)
{
    g_auto(cg_descriptor_t) descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    g_auto(cg_stream_t) stream = cg_stream_of_descriptor(descriptor);
    return add_list(roots, path, &stream, error);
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

static gboolean add_source(cg_roots_t *roots, const char *source, GError **error)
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
    if (*source == '@' && !exists(source))
        return add_list_file(roots, source + 1, error);
    cg_stress_t seeds;
    if (cg_is_stress(source) && !cg_stress_parse(source, &seeds, error))
        return FALSE;
    if (!cg_is_stress(source) && access(source, F_OK) != 0)
        return cg_fail(error, CG_ERROR_INPUT, "%s: %s", source,
                       errno == ELOOP ? "symlink loop" : g_strerror(errno));
    add_name(roots, source);
    return TRUE;
}

cg_roots_t *cg_roots_new(const char *const *sources, GError **error)
{
    cg_roots_t *roots = g_new0(cg_roots_t, 1);
    roots->names = g_string_new(NULL);
    for (; *sources; sources++) {
        if (!add_source(roots, *sources, error)) {
            cg_roots_free(roots);
            return NULL;
        }
    }
    return roots;
}

void cg_roots_free(cg_roots_t *roots)
{
    g_string_free(roots->names, TRUE);
    g_free(roots);
}

char *cg_roots_next(cg_roots_t *roots)
{
    if (!roots->seeds.size) {
        if (roots->next == roots->names->len)
            return NULL;
        const char *name = roots->names->str + roots->next;
        roots->next += strlen(name) + 1;
        cg_stress_t seeds;
        if (!cg_is_stress(name) || !cg_stress_parse(name, &seeds, NULL))
            return g_strdup(name);
        roots->seeds = seeds;
    }
    cg_stress_t batch = roots->seeds;
    batch.last = MIN(batch.last, batch.first + SEEDS_AT_ONCE - 1);
    roots->seeds.first = batch.last + 1;
    if (batch.last == roots->seeds.last)
        roots->seeds.size = 0;
    return cg_stress_name(batch);
}
