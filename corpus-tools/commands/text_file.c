#include "corpus-tools/commands/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "proto/base/error.h"

enum {
    FILE_MAX_MIB = 256,
    SNIFFED_BYTES = 64,
};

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
