#include "worker/lib/exec/containment.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/ir/bitcode.h"

static cg_containment_t current;

void cg_containment_set(const cg_containment_t *containment)
{
    cg_record_clear(&cg_containment_record, &current);
    current = *containment;
    g_ptr_array_ref(current.readable);
    g_ptr_array_ref(current.writable);
}

gboolean cg_containment_configure(const cg_settings_t *settings, GError **error)
{
    cg_record_clear(&cg_containment_record, &current);
    return cg_settings_containment(settings, &current, error);
}

const cg_containment_t *cg_containment(void)
{
    return &current;
}

static void allow_all(cg_ruleset_t *ruleset, cg_right_t right, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        cg_ruleset_allow(ruleset, right, CG_WORDS(paths->pdata[i]));
}

gboolean cg_containment_limits_files(void)
{
    return current.mode != CG_CONTAINMENT_OFF && cg_landlock_version();
}

gboolean cg_containment_ruleset(cg_ruleset_t **ruleset, GError **error)
{
    *ruleset = NULL;
    if (!cg_containment_limits_files())
        return TRUE;
    *ruleset = cg_ruleset_new(error);
    if (!*ruleset)
        return FALSE;
    allow_all(*ruleset, CG_MAY_RUN, current.readable);
    allow_all(*ruleset, CG_MAY_WRITE, current.writable);
    return TRUE;
}

gboolean cg_containment_filter(cg_calls_t calls, int *filter, GError **error)
{
    gboolean is_used = current.mode != CG_CONTAINMENT_OFF && cg_has_seccomp();
    *filter = is_used ? cg_filter_for(calls, error) : -1;
    return !is_used || *filter >= 0;
}

cg_calls_t cg_containment_further_calls(void)
{
    if (current.writable && current.writable->len)
        return CG_CALLS_READ | CG_CALLS_WRITE;
    return current.readable && current.readable->len ? CG_CALLS_READ : 0;
}

gboolean cg_containment_distrusts_tools(void)
{
    return current.mode == CG_CONTAINMENT_STRICT && !cg_landlock_version();
}

gboolean cg_containment_admit(const char *what, GError **error)
{
    return !cg_containment_distrusts_tools() ||
           cg_fail(error, CG_ERROR_ENVIRONMENT,
                   "%s could read your files, since the kernel of %s has no Landlock; if you "
                   "trust the input, give --containment best-effort",
                   what, g_get_host_name());
}

static gboolean holds(GBytes *bytes, const char *text)
{
    gsize size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return size && memmem(data, size, text, strlen(text));
}

/* As LLVM's lexer finds it: a keyword can follow a number, as in "i32asm", but not a letter. */
static gboolean holds_keyword(GBytes *bytes, const char *keyword)
{
    gsize size = 0;
    const char *text = g_bytes_get_data(bytes, &size);
    size_t length = strlen(keyword);
    for (const char *at = text;
         size && (at = memmem(at, size - (size_t)(at - text), keyword, length)); at++) {
        if ((at == text || !g_ascii_isalpha(at[-1])) &&
            (at + length == text + size || !g_ascii_isalnum(at[length])))
            return TRUE;
    }
    return FALSE;
}

/* Macros and operands can spell a directive in pieces, so its name proves nothing. But its file
 * must be in quotes, and those come only from an escape or from a symbol that needs them. */
gboolean cg_may_name_files(GBytes *ir)
{
    return holds(ir, "!llvm.gcov") || holds(ir, "INLINEASM") ||
           (holds_keyword(ir, "asm") && (holds(ir, "\\22") || holds(ir, "@\"")));
}

gboolean cg_containment_distrusts_runner(GBytes *module)
{
    return cg_containment_distrusts_tools() && !cg_has_seccomp() &&
           (cg_is_bitcode(module) || cg_may_name_files(module));
}

/* Landlock gives the first of these errors, and seccomp the second. The third is for a file that
 * would have been denied if it existed. The assembler names no error. */
static cg_pattern_t denial =
    CG_PATTERN("Permission denied|Function not implemented|[Nn]o such file or directory"
               "|Could not find inc(lude|bin) file");

gboolean cg_is_denial(const cg_signature_t *failure)
{
    return (failure->outcome == CG_DIAGNOSTIC || failure->outcome == CG_FATAL) &&
           cg_pattern_matches(&denial, failure->message);
}

gboolean cg_containment_fail(GError **error, const char *what, const char *text)
{
    g_autofree char *complaint = g_strchomp(g_strdup(text));
    gboolean was_denied = current.mode != CG_CONTAINMENT_OFF && cg_pattern_matches(&denial, text);
    return cg_fail(error, CG_ERROR_ENVIRONMENT, "%s %s%s", what, complaint,
                   was_denied ? "; compiles are contained, so a wrapper or a flag may need "
                                "--allow-read, --allow-write or --containment off"
                              : "");
}
