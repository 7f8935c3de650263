#include "worker/lib/crash/frame.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

enum {
    MANGLED_MAX = 1000
};

static const char *const unnamed_scopes[] = {
    "(anonymous namespace)::", "{anonymous}::",   "`anonymous namespace'::",
    "`anonymous-namespace'::", "decltype(auto) ", "non-virtual thunk to ",
};

/* A frame is in system code if its library or source path contains one of these. */
static const char *const system_locations[] = {
    "libc.so",  "libc-2.",    "libpthread",  "libstdc++",  "libc++",     "libgcc_s",
    "ld-musl",  "libsystem_", "ucrtbase",    "KERNELBASE", "ntdll",      "/sysdeps/",
    "./nptl/",  "./stdlib/",  "./malloc/",   "./assert/",  "./intl/",    "./libio/",
    "./debug/", "/glibc-",    "compiler-rt", "libasan",    "linux-vdso", "cgsweep-runner",
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t");
}

static gboolean skip(const char **text, const char *prefix)
{
    if (**text != *prefix || !g_str_has_prefix(*text, prefix))
        return FALSE;
    *text += strlen(prefix);
    return TRUE;
}

static gboolean skip_unnamed_scope(const char **text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unnamed_scopes); i++) {
        if (skip(text, unnamed_scopes[i]))
            return TRUE;
    }
    return FALSE;
}

static const char *skip_template_arguments(const char *text)
{
    for (int depth = 0; *text; text++) {
        depth += (*text == '<') - (*text == '>');
        if (depth == 0)
            return text + 1;
    }
    return text;
}

/* Whether the word at TEXT is a library or source location, which follows a function's name. */
static gboolean is_location(const char *text)
{
    if (g_str_has_prefix(text, "at ") || g_str_has_prefix(text, "from "))
        return TRUE;
    if (strchr("+([", *text))
        return !skip_unnamed_scope(&text);
    char after_word = text[strcspn(text, " (<./\\")];
    return after_word && strchr("./\\", after_word);
}

char *cg_function_name(const char *declaration)
{
    GString *name = g_string_sized_new(64);
    const char *at = is_location(declaration) ? "" : declaration;
    while (*at) {
        if (skip_unnamed_scope(&at))
            continue;
        size_t word = strcspn(at, " <([*&.`{");
        g_string_append_len(name, at, (gssize)word);
        at += word;
        if (g_str_has_suffix(name->str, "operator")) {
            size_t symbol = g_str_has_prefix(at, "()") ? 2 : strcspn(at, "(");
            g_string_append_len(name, at, (gssize)symbol);
            break;
        }
        if (*at == '<') {
            at = skip_template_arguments(at);
        } else if (*at == '*' || *at == '&' || (*at == ' ' && !is_location(at + 1))) {
            g_string_truncate(name, 0);
            at++;
        } else if (!skip_unnamed_scope(&at)) {
            break;
        }
    }
    return g_string_free(name, FALSE);
}

const char *cg_function_short_name(const char *name)
{
    skip(&name, "llvm::");
    return name;
}

static char *symbol_name(const char *symbol)
{
    /* Mach-O adds an underscore. */
    const char *start = symbol + g_str_has_prefix(symbol, "__Z");
    size_t length = strcspn(start, " +).");
    if (!g_str_has_prefix(start, "_Z") || length > MANGLED_MAX)
        return cg_function_name(symbol);
    g_autofree char *mangled = g_strndup(start, length);
    char *demangled = __cxa_demangle(mangled, NULL, NULL, NULL);
    char *name = cg_function_name(demangled ? demangled : mangled);
    free(demangled);
    return name;
}

static gboolean is_system_location(const char *place, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(system_locations); i++) {
        if (memmem(place, length, system_locations[i], strlen(system_locations[i])))
            return TRUE;
    }
    return FALSE;
}

static gboolean read_address(const char **text, cg_frame_t *frame)
{
    if (!g_str_has_prefix(*text, "0x"))
        return FALSE;
    /* A paste may have its addresses blanked out. */
    frame->address = g_ascii_strtoull(*text, NULL, 16);
    *text = skip_spaces(*text + strcspn(*text, " \t"));
    return TRUE;
}

static gboolean read_number(const char **text, cg_frame_t *frame)
{
    size_t digits = strspn(*text, G_CSET_DIGITS);
    if (digits == 0 || digits > 6 || !(*text)[digits] || !strchr(" \t:", (*text)[digits]))
        return FALSE;
    frame->number = (int)g_ascii_strtoull(*text, NULL, 10);
    *text = skip_spaces(*text + digits + 1);
    return TRUE;
}

/* "#4 0x7f12 [in] name(int) PLACE"; gdb may leave out the address, lldb puts "llc`" first. */
static gboolean parse_numbered(const char *at, cg_frame_t *frame)
{
    if (!read_number(&at, frame))
        return FALSE;
    if (!read_address(&at, frame) && !strstr(at, ") at "))
        return FALSE;
    skip(&at, "in ");
    size_t module = strcspn(at, "` (");
    if (module > 0 && at[module] == '`') {
        frame->system = is_system_location(at, module);
        at += module + 1;
    } else {
        const char *build_id = strstr(at, " (BuildId");
        const char *end = build_id ? build_id : at + strlen(at);
        const char *space = memrchr(at, ' ', (size_t)(end - at));
        const char *place = space ? space : at;
        frame->system = is_system_location(place, (size_t)(end - place));
        frame->in_header = strstr(place, "include/llvm/") && strstr(place, ".h:");
    }
    frame->name = symbol_name(skip(&at, "??") ? "" : at);
    return TRUE;
}

/* "4  libLLVM.so 0x7f12 name(int) + 54", printed where there is no symbolizer. */
static gboolean parse_columns(const char *at, cg_frame_t *frame)
{
    if (!read_number(&at, frame))
        return FALSE;
    const char *module = at;
    size_t length = strcspn(module, " \t");
    at = skip_spaces(module + length);
    if (!read_address(&at, frame))
        return FALSE;
    frame->system = is_system_location(module, length);
    frame->name = symbol_name(at);
    return TRUE;
}

/* "/lib/libLLVM.so(_ZN4llvm3fooEv+0x12)[0x7f12]", from backtrace_symbols() in rustc. */
static gboolean parse_bracketed(const char *line, cg_frame_t *frame)
{
    const char *address = g_str_has_suffix(line, "]") ? strrchr(line, '[') : NULL;
    const char *symbol = strrchr(line, '(');
    if (!address || !symbol || symbol > address || !strstr(symbol, "+0x"))
        return FALSE;
    address++;
    if (!read_address(&address, frame))
        return FALSE;
    g_autofree char *bare = g_strndup(symbol + 1, strcspn(symbol + 1, "+"));
    frame->system = is_system_location(line, (size_t)(symbol - line));
    frame->name = symbol_name(bare);
    return TRUE;
}

gboolean cg_frame_parse(const char *line, cg_frame_t *frame)
{
    *frame = (cg_frame_t){.number = -1};
    if (skip(&line, "#") || skip(&line, "frame #") || skip(&line, "* frame #"))
        return parse_numbered(line, frame);
    return g_ascii_isdigit(*line) ? parse_columns(line, frame) : parse_bracketed(line, frame);
}
