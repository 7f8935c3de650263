/* fingerprint.c - the rare operations of a function. */
#include "worker/lib/ir/index.h"

static const char rare_instructions[] = "frem atomicrmw cmpxchg va_arg indirectbr callbr";

/* Hints that leave no code behind. */
static const char silent_intrinsics[] =
    "llvm.dbg.* llvm.lifetime.* llvm.invariant.* llvm.assume llvm.expect* llvm.donothing "
    "llvm.sideeffect llvm.pseudoprobe llvm.experimental.noalias.*";

static gboolean append_key(gpointer key, G_GNUC_UNUSED gpointer value, gpointer data)
{
    GString *list = data;
    g_string_append_printf(list, "%s%s", list->len ? " " : "", (const char *)key);
    return FALSE;
}

static int compare_names(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
    return strcmp(a, b);
}

char *cg_ir_fingerprint(const cg_ir_t *ir, const char *function)
{
    const cg_entity_t *entity = cg_ir_function(ir, function);
    if (!entity)
        return g_strdup("");
    g_autoptr(GTree) found = g_tree_new_full(compare_names, NULL, g_free, NULL);
    for (cg_span_t rest = entity->text; rest.start < rest.end;) {
        cg_token_t token = cg_lex(&rest);
        if (token.kind == CG_TOKEN_WORD && cg_span_in(token.text, rare_instructions))
            g_tree_insert(found, cg_span_dup(token.text), NULL);
    }
    for (guint i = entity->uses.first; i < entity->uses.end; i++) {
        const cg_entity_t *used = ir->uses->pdata[i];
        cg_span_t name = cg_span_bare(used->name);
        if (cg_span_starts(name, "llvm.") && !cg_span_in(name, silent_intrinsics))
            g_tree_insert(found, cg_span_without_types(used->name), NULL);
    }
    GString *list = g_string_new(NULL);
    g_tree_foreach(found, append_key, list);
    return g_string_free(list, FALSE);
}
