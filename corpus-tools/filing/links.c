#include "corpus-tools/filing/links.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/model/backend.h"
#include "worker/lib/crash/stack.h"
#include "worker/lib/ir/operations.h"
#include "worker/lib/reduce/command.h"

enum {
    ADDRESS_BYTES_MAX = 8000,
    PHRASE_CHARACTERS_MAX = 120,
    OPERATIONS_MAX = 2 /* a search finds only issues that have every term */
};

char *cg_link_to_compiler_explorer(const char *module, const cg_config_t *command)
{
    g_autofree char *compiler = g_strconcat(command->stages->argv[0], "-assertions-trunk", NULL);
    g_autofree char *options = cg_command_flags(command);
    g_autoptr(json_t) state = json_pack(
        "{s[{si ss so s[{ss so}]}]}", "sessions", "id", 1, "language", "llvm", "source",
        cg_json_text(module), "compilers", "id", compiler, "options", cg_json_text(options));
    char *text = json_dumps(state, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    free(text);
    g_autofree char *escaped = g_uri_escape_string(encoded, NULL, FALSE);
    return strlen(escaped) > ADDRESS_BYTES_MAX
               ? NULL
               : g_strconcat("https://godbolt.org/clientstate/", escaped, NULL);
}

/* The first plain words of MESSAGE, which other reports of the bug are likely to quote. */
static char *phrase_of(const char *message)
{
    static cg_pattern_t steady = CG_PATTERN("([A-Za-z][A-Za-z' -]{4,}[A-Za-z])(?!\\w)");
    char *phrase = cg_pattern_find(&steady, message);
    if (phrase && strlen(phrase) > PHRASE_CHARACTERS_MAX)
        phrase[PHRASE_CHARACTERS_MAX] = '\0';
    return phrase;
}

static void add_term(GString *query, const char *term)
{
    g_autofree char *plain = g_strdelimit(g_strdup(term ? term : ""), "\"\\", ' ');
    if (*plain)
        g_string_append_printf(query, " \"%s\"", plain);
}

/* Among many common operations none stands out, but a selector names the node that it refuses. */
static void add_operations(GString *query, const char *module, const char *message)
{
    static cg_pattern_t refused_node =
        CG_PATTERN("[Cc]annot select: \\w+: \\S+ = (\\w+(?:::\\w+)?)");
    g_auto(GStrv) rare = cg_operations(cg_span_of(module), CG_OPERATION_RARE);
    g_auto(GStrv) common = cg_operations(cg_span_of(module), CG_OPERATION_COMMON);
    char **operations = *rare ? rare : common;
    guint count = g_strv_length(operations);
    g_autofree char *node = cg_pattern_find(&refused_node, message);
    if (node && count != 1 && !*rare)
        add_term(query, node);
    else if (*rare || count <= OPERATIONS_MAX)
        for (guint i = 0; i < MIN(count, OPERATIONS_MAX); i++)
            add_term(query, operations[i]);
}

char *cg_link_to_duplicates(const cg_signature_t *signature, const char *module,
                            gboolean has_one_backend)
{
    g_autoptr(GString) query = g_string_new("is:issue");
    gboolean has_message = signature->outcome != CG_SIGNAL &&
                           !cg_outcome_is_limit(signature->outcome) &&
                           signature->outcome != CG_ASSERTION;
    g_autofree char *phrase = has_message ? phrase_of(signature->message) : NULL;
    if (phrase)
        add_term(query, phrase);
    else if (*signature->frames && !signature->opaque)
        add_term(query, cg_function_short_name(*signature->frames));
    else
        add_term(query, signature->pass);
    if (signature->outcome == CG_TIMEOUT)
        g_string_append(query, " hang");
    add_operations(query, module, signature->message);
    if (!signature->shared && has_one_backend)
        add_term(query, cg_backend_title(signature->backend));
    g_autofree char *escaped = g_uri_escape_string(query->str, NULL, FALSE);
    return g_strconcat("https://github.com/llvm/llvm-project/issues?q=", escaped, NULL);
}
