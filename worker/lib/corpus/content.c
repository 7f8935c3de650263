#include "worker/lib/corpus/content.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/format/pack.h"
#include "worker/lib/corpus/bitcode.h"
#include "worker/lib/corpus/corpus.h"

#define MAGIC(offset, bytes, content)                                                              \
    {                                                                                              \
        offset, sizeof(bytes) - 1, bytes, CG_CONTENT_##content                                     \
    }
static const struct {
    size_t offset, size;
    const char *bytes;
    cg_content_t content;
} magics[] = {
    MAGIC(0, "BC\xc0\xde", BITCODE),
    MAGIC(0, "\xde\xc0\x17\x0b", BITCODE), /* Darwin's wrapper */
    MAGIC(0, CG_PACK_MAGIC, PACK),
    MAGIC(0, "\x1f\x8b", CONTAINER),         /* gzip */
    MAGIC(0, "\xfd\x37zXZ", CONTAINER),      /* xz */
    MAGIC(0, "\x28\xb5\x2f\xfd", CONTAINER), /* zstd */
    MAGIC(0, "\x50\x2a\x4d\x18", CONTAINER), /* zstd, from pzstd */
    MAGIC(0, "\x04\x22\x4d\x18", CONTAINER), /* lz4 */
    MAGIC(4, "1AY&SY", CONTAINER),           /* bzip2 */
    MAGIC(0, "PK\x03\x04", CONTAINER),
    MAGIC(0, "!<arch>\n", CONTAINER),
    MAGIC(257, "ustar\0", CONTAINER),
    MAGIC(257, "ustar  \0", CONTAINER),
    MAGIC(0, "!<thin>\n", THIN_ARCHIVE),
    MAGIC(0, "\177ELF", OBJECT),
    MAGIC(1, "\xfa\xed\xfe", OBJECT),     /* Mach-O */
    MAGIC(0, "\xca\xfe\xba\xbe", OBJECT), /* Mach-O, universal */
    MAGIC(0, "\0asm", OBJECT),
    MAGIC(0, "\x64\x86", OBJECT), /* COFF: x86-64, AArch64, x86, and "bigobj" */
    MAGIC(0, "\x64\xaa", OBJECT),
    MAGIC(0, "\x4c\x01", OBJECT),
    MAGIC(0, "\0\0\xff\xff", OBJECT),
    MAGIC(0, "\xff\xfe", UTF16),
    MAGIC(0, "\xfe\xff", UTF16),
    MAGIC(0, "\0\x05\x16\x07", RESOURCE_FORK),
};

#define NAME "(\"[^\"]*\"|[-\\w$.]+)"
static cg_pattern_t top_level =
    CG_PATTERN("^\\s*((define|declare)\\s[^@;`]*@" NAME "\\s*\\("
               "|target\\s+(triple|datalayout)\\s*=|source_filename\\s*=\\s*\"|module\\s+asm\\s"
               "|attributes\\s+#\\d+\\s*=|uselistorder(_bb)?\\s"
               "|@" NAME "\\s*=[^;]*\\b(global|constant|alias|ifunc)\\b"
               "|%" NAME "\\s*=\\s*type\\b|\\$" NAME "\\s*=\\s*comdat\\b"
               "|![-\\w$.\\\\]+\\s*=\\s*(distinct\\s+)?!|\\^\\d+\\s*=\\s*\\w+:)");

/* Without its byte-order mark, ASCII in UTF-16 is every other byte zero. */
static gboolean is_bare_utf16(const guint8 *head, size_t size)
{
    enum {
        SAMPLE = 16
    };
    for (size_t i = 0; i < SAMPLE; i += 2) {
        if (size < SAMPLE || (head[i] && head[i + 1]) || !head[i] != !head[0] ||
            !(g_ascii_isprint(head[i] | head[i + 1]) || g_ascii_isspace(head[i] | head[i + 1])))
            return FALSE;
    }
    return TRUE;
}

cg_content_t cg_content_of(const guint8 *head, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(magics); i++) {
        if (size >= magics[i].offset + magics[i].size &&
            memcmp(head + magics[i].offset, magics[i].bytes, magics[i].size) == 0)
            return magics[i].content;
    }
    if (is_bare_utf16(head, size))
        return CG_CONTENT_UTF16;
    return size && memchr(head, 0, MIN(size, CG_HEAD_BYTES)) ? CG_CONTENT_BINARY : CG_CONTENT_TEXT;
}

gboolean cg_is_bitcode(GBytes *module)
{
    gsize size = 0;
    const guint8 *data = g_bytes_get_data(module, &size);
    return cg_content_of(data, MIN(size, 4)) == CG_CONTENT_BITCODE;
}

gboolean cg_is_top_level_ir(const char *line)
{
    return cg_pattern_matches(&top_level, line);
}

static const char *line_end(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));
    return newline ? newline : end;
}

/* The first character from AT on that is neither blank nor in a comment, or END. */
static const char *skip_comments(const char *at, const char *end)
{
    while (at < end && (*at == ';' || g_ascii_isspace(*at)))
        at = *at == ';' ? line_end(at, end) : at + 1;
    return at;
}

gboolean cg_starts_as_ir(GBytes *text)
{
    enum {
        START_BYTES = 16 << 10
    };
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (!size)
        return FALSE;
    const char *code = skip_comments(data, data + size);
    size_t comments = (size_t)(code - data);
    g_autofree char *start = g_strndup(code, MIN(size - comments, START_BYTES));
    if (cg_is_top_level_ir(start))
        return TRUE;
    g_autofree char *heading = g_strndup(data, MIN(comments, START_BYTES));
    static cg_pattern_t module_comment = CG_PATTERN("; ModuleID = |RUN:.*\\b(llc|opt|llvm-as)\\b");
    return cg_pattern_matches(&module_comment, heading);
}

/* Appends the non-ASCII character at AT as LLVM's lexer needs it, and returns its length. */
static size_t append_exotic(GString *out, const char *at, size_t left)
{
    gunichar c = g_utf8_get_char_validated(at, (gssize)left);
    if ((gint32)c < 0) {
        g_string_append_c(out, *at == '\xa0' ? ' ' : *at); /* Latin-1's no-break space */
        return 1;
    }
    size_t length = (size_t)g_unichar_to_utf8(c, NULL);
    if (g_unichar_isspace(c))
        g_string_append_c(out, ' ');
    else if (g_unichar_type(c) != G_UNICODE_FORMAT)
        g_string_append_len(out, at, (gssize)length);
    return length;
}

/* The length of the terminal colour code at AT, or 0. */
static size_t colour_length(const char *at, size_t left)
{
    if (left < 3 || at[0] != '\033' || at[1] != '[')
        return 0;
    size_t length = 2;
    while (length < left && (g_ascii_isdigit(at[length]) || at[length] == ';'))
        length++;
    return length < left && at[length] == 'm' ? length + 1 : 0;
}

static gboolean is_clean(const char *data, size_t size)
{
    guint8 bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (guint8)data[i];
    return !size || (bits < 0x80 && !memchr(data, '\r', size) && !memchr(data, '\033', size));
}

GBytes *cg_clean_text(GBytes *text)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    if (is_clean(data, size))
        return g_bytes_ref(text);
    GString *out = g_string_sized_new(size);
    gboolean quoted = FALSE;
    gboolean comment = FALSE;
    for (size_t at = 0; at < size;) {
        char c = data[at];
        size_t handled = (guint8)c >= 0x80 && !quoted ? append_exotic(out, data + at, size - at)
                                                      : colour_length(data + at, size - at);
        at += handled;
        if (handled)
            continue;
        at++;
        if (c == '\r' && at < size && (data[at] == '\n' || (data[at] == '\r' && !quoted)))
            continue;
        if (c == '\r' && !quoted)
            c = '\n';
        comment = c != '\n' && (comment || (c == ';' && !quoted));
        quoted ^= c == '"' && !comment;
        g_string_append_c(out, c);
    }
    return g_string_free_to_bytes(out);
}

static gboolean starts_with(const char *at, const char *end, const char *word)
{
    return (size_t)(end - at) >= strlen(word) && memcmp(at, word, strlen(word)) == 0;
}

/* Whether the top-level text at AT defines a function, a variable or asm. *NAMED carries over
 * whether the name of a global came just before. */
static gboolean defines(const char *at, const char *end, gboolean starts_word, gboolean *named)
{
    gboolean is_variable = *named && *at == '=';
    *named = *at == '@' || (*named && *at != '=' && *at != ')');
    if (is_variable)
        return !starts_with(skip_comments(at + 1, end), end, "extern");
    return starts_word && (starts_with(at, end, "define") || starts_with(at, end, "module asm"));
}

static cg_reason_t text_flaw(const char *start, const char *end)
{
    gboolean has_code = FALSE;
    gboolean named = FALSE;
    gint64 depth = 0;
    for (const char *at = skip_comments(start, end); at < end; at = skip_comments(at + 1, end)) {
        if (*at == '"' && !(at = memchr(at + 1, '"', (size_t)(end - at - 1))))
            return CG_REASON_TRUNCATED;
        depth += (*at == '{' || *at == '(') - (*at == '}' || *at == ')');
        gboolean starts_word = at == start || g_ascii_isspace(at[-1]);
        has_code = has_code || (depth == 0 && defines(at, end, starts_word, &named));
    }
    if (depth > 0)
        return CG_REASON_TRUNCATED;
    return has_code ? CG_REASON_NONE : CG_REASON_NO_CODE;
}

cg_reason_t cg_module_flaw(GBytes *module)
{
    if (cg_is_bitcode(module))
        return cg_bitcode_flaw(module);
    g_autoptr(GBytes) text = cg_clean_text(module);
    gsize size = 0;
    const char *data = g_bytes_get_data(text, &size);
    return cg_starts_as_ir(text) ? text_flaw(data, data + size) : CG_REASON_NONE;
}
