/* rename.c - plain names for printed IR, so that two reductions of one bug read alike. */
#include "worker/lib/ir/edits.h"
#include "worker/lib/ir/index.h"
#include "worker/lib/ir/tidy.h"

/* NAMES maps old names to new ones, both with their sigil. */
static GHashTable *new_names(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

/* A label is spelt as its uses are. */
static char *key_of(cg_token_t token)
{
    g_autofree char *text = cg_span_dup(token.text);
    return g_strconcat(token.kind == CG_TOKEN_LABEL ? "%" : "", text, NULL);
}

static void give_name(GHashTable *names, cg_token_t token, const char *stem, guint *count)
{
    char *name = *count ? g_strdup_printf("%s%u", stem, *count) : g_strdup(stem);
    g_hash_table_insert(names, key_of(token), name);
    ++*count;
}

static void apply_names(cg_edits_t *edits, cg_span_t text, GHashTable *names)
{
    char previous = '\n';
    for (cg_token_t token; (token = cg_lex(&text)).kind; previous = token.kind) {
        /* The fields of metadata look like labels too. */
        gboolean is_label = token.kind == CG_TOKEN_LABEL && previous == '\n';
        g_autofree char *key = is_label || strchr("%@", token.kind) ? key_of(token) : NULL;
        const char *name = key ? g_hash_table_lookup(names, key) : NULL;
        if (name)
            cg_edits_replace(edits, token.text, "%s", name + is_label);
    }
}

char *cg_tidy_global_names(const char *module)
{
    g_autoptr(GHashTable) names = new_names();
    guint functions = 0;
    guint variables = 0;
    guint types = 0;
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t entity = cg_entity_of_line(cg_lex_line(&rest));
        cg_token_t name = cg_lex_peek(entity.name);
        gboolean is_function = entity.kind == CG_ENTITY_FUNCTION;
        if (name.kind == '%')
            give_name(names, name, "%T", &types);
        else if (name.kind == '@' && !cg_span_starts(name.text, "@llvm."))
            give_name(names, name, is_function ? "@f" : "@g",
                      is_function ? &functions : &variables);
    }
    g_autoptr(cg_edits_t) edits = cg_edits_new(cg_span_of(module));
    apply_names(edits, cg_span_of(module), names);
    return g_string_free(cg_edits_apply(edits), FALSE);
}

/* An argument's name stands last before its comma; a type's does not. Returns how many arguments
 * had only a number. */
static guint name_arguments(GHashTable *names, cg_span_t list)
{
    guint count = 0;
    guint numbered = 0;
    cg_lex(&list);
    for (cg_token_t token; (token = cg_lex_peek(list)).kind && token.kind != ')';) {
        if (!cg_lex_group(&list) && cg_lex(&list).kind == '%' &&
            strchr(",)", cg_lex_peek(list).kind)) {
            numbered += g_ascii_isdigit(token.text.start[1]);
            give_name(names, token, "%a", &count);
        }
    }
    return numbered;
}

/* Takes the body from REST. The entry block gets a label only if there are other blocks. */
static void rename_in_function(cg_edits_t *edits, const cg_entity_t *function, cg_span_t *rest)
{
    g_autoptr(GHashTable) names = new_names();
    guint numbered = name_arguments(names, (cg_span_t){function->name.end, function->text.end});
    cg_token_t entry = cg_lex_peek(*rest);
    gboolean has_label = entry.kind == CG_TOKEN_LABEL;
    g_hash_table_insert(names, has_label ? key_of(entry) : g_strdup_printf("%%%u", numbered),
                        g_strdup("%entry"));
    cg_span_t label = has_label ? cg_lex_line(rest) : (cg_span_t){rest->start, rest->start};
    guint blocks = 1;
    guint values = 0;
    while (rest->start < rest->end && *rest->start != '}') {
        cg_span_t line = cg_lex_line(rest);
        cg_token_t token = cg_lex(&line);
        if (token.kind == CG_TOKEN_LABEL)
            give_name(names, token, "%bb", &blocks);
        else if (token.kind == '%' && cg_lex(&line).kind == '=')
            give_name(names, token, "%v", &values);
    }
    cg_edits_replace(edits, label, "%s", blocks > 1 ? "entry:\n" : "");
    apply_names(edits, (cg_span_t){function->text.start, rest->start}, names);
}

char *cg_tidy_local_names(const char *module)
{
    g_autoptr(cg_edits_t) edits = cg_edits_new(cg_span_of(module));
    for (cg_span_t rest = cg_span_of(module); rest.start < rest.end;) {
        cg_entity_t entity = cg_entity_of_line(cg_lex_line(&rest));
        if (entity.kind == CG_ENTITY_FUNCTION && entity.is_defined)
            rename_in_function(edits, &entity, &rest);
    }
    return g_string_free(cg_edits_apply(edits), FALSE);
}
