#include "worker/lib/crash/excerpt.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"

enum {
    TITLES_MAX = 64 /* each is compared with every excerpt */
};

static gboolean starts_like(const char *whole, const char *part)
{
    static cg_rewrite_t ellipsis = {CG_PATTERN("(?:[\\s.]|\\xe2\\x80\\xa6)+$|' failed\\.$"), ""};
    g_autofree char *prefix = cg_rewrite(&ellipsis, 1, part);
    return *prefix && g_str_has_prefix(whole, prefix);
}

/* A title may be cut short. */
static gboolean is_title_of_another(const GArray *excerpts, const cg_excerpt_t *title)
{
    CG_EACH (const cg_excerpt_t, other, excerpts) {
        if (other != title && (!other->may_be_title || other->has_stack || other > title) &&
            other->has_llvm_output &&
            (starts_like(other->signature->normalised, title->signature->normalised) ||
             starts_like(other->signature->message, title->signature->message) ||
             title->signature->outcome == CG_SIGNAL))
            return TRUE;
    }
    return FALSE;
}

/* Reports quote their crash in the title and in sentences, and often show its message twice. */
static GArray *without_quotations(const GArray *excerpts)
{
    g_autoptr(GHashTable) shown_in_full = g_hash_table_new(g_str_hash, g_str_equal);
    gboolean any_output = FALSE;
    CG_EACH (const cg_excerpt_t, excerpt, excerpts) {
        any_output |= excerpt->has_llvm_output;
        if (excerpt->has_stack)
            g_hash_table_add(shown_in_full, excerpt->signature->normalised);
    }
    GArray *kept = g_array_new(FALSE, FALSE, sizeof(const cg_excerpt_t *));
    guint titles = 0;
    CG_EACH (const cg_excerpt_t, excerpt, excerpts) {
        gboolean is_quotation = FALSE;
        if (!excerpt->has_stack && !excerpt->has_llvm_output)
            is_quotation = any_output || kept->len;
        else if (!excerpt->has_stack && !excerpt->has_command)
            is_quotation = g_hash_table_contains(shown_in_full, excerpt->signature->normalised) ||
                           (excerpt->may_be_title && titles++ < TITLES_MAX &&
                            is_title_of_another(excerpts, excerpt));
        if (!is_quotation)
            g_array_append_val(kept, excerpt);
    }
    return kept;
}

static gboolean contradict(const char *a, const char *b)
{
    return *a && *b && !g_str_equal(a, b);
}

/* A report may show a crash again in another block, or under a debugger. */
static gboolean shows_again(const cg_excerpt_t *earlier, const cg_excerpt_t *later)
{
    const cg_signature_t *a = earlier->signature;
    const cg_signature_t *b = later->signature;
    if (contradict(a->function, b->function))
        return FALSE;
    if (later->is_debugged && !earlier->is_debugged)
        return cg_signature_same_failure(a, b) ||
               (a->outcome == b->outcome && g_str_equal(a->normalised, b->normalised) && a->opaque);
    return earlier->end[-1].fences != later->end[-1].fences &&
           !contradict(a->command, b->command) && cg_signature_same_failure(a, b);
}

static guint detail_of(const cg_signature_t *signature)
{
    return 4 * !signature->opaque + 2 * (*signature->pass != '\0') + (*signature->frames != NULL);
}

GPtrArray *cg_distinct_crashes(GArray *excerpts)
{
    g_autoptr(GArray) kept = without_quotations(excerpts);
    GPtrArray *crashes = g_ptr_array_new_with_free_func((GDestroyNotify)cg_signature_free);
    cg_excerpt_t *best = NULL;
    for (guint i = 0; i <= kept->len; i++) {
        cg_excerpt_t *next = i < kept->len ? g_array_index(kept, cg_excerpt_t *, i) : NULL;
        if (best && (!next || !shows_again(best, next))) {
            g_ptr_array_add(crashes, g_steal_pointer(&best->signature));
            best = next;
        } else if (!best || detail_of(next->signature) > detail_of(best->signature)) {
            best = next;
        }
    }
    CG_EACH (cg_excerpt_t, excerpt, excerpts)
        cg_signature_free(g_steal_pointer(&excerpt->signature));
    return crashes;
}
