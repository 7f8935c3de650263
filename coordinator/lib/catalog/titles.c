/* titles.c - a bug's title. It names only what reducing has shown to be necessary: the backend or
 * the pass, the operation, and the flags and attributes that are left. */
#include "coordinator/lib/catalog/internal.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"

enum {
    BACKENDS_MAX = 2,
    CONDITIONS_WIDTH = 50,
    PLACEHOLDER_SLACK = 12,
    TITLE_WIDTH = 200
};

/* The title that the crash text gives, without its "[Backend] " and what only explains it. A
 * reduced module's own numbers and names are better than placeholders. */
static char *symptom_of(const cg_signature_t *signature)
{
    static cg_rewrite_t shorter[] = {{CG_PATTERN("^\\[[^]]*\\] "), ""},
                                     {CG_PATTERN("(?<=[a-z])\\. [A-Z].*\\.\\.\\."), ""},
                                     {CG_PATTERN("^((?!Crash).*) under \\S+"), "\\1"}};
    static cg_pattern_t varies = CG_PATTERN("0x|[%@<]|in function");
    char *symptom = cg_rewrite(shorter, G_N_ELEMENTS(shorter), signature->title);
    char *at = *signature->normalised ? strstr(symptom, signature->normalised) : NULL;
    if (!at || strlen(signature->message) > strlen(signature->normalised) + PLACEHOLDER_SLACK ||
        strlen(signature->message) < strlen(signature->normalised) ||
        cg_pattern_matches(&varies, signature->message))
        return symptom;
    g_autofree char *message = g_strdup(signature->message);
    g_autofree char *whole = symptom;
    *at = '\0';
    if (g_str_has_suffix(message, "!") || g_str_has_suffix(message, "."))
        message[strlen(message) - 1] = '\0';
    return g_strconcat(whole, message, at + strlen(signature->normalised), NULL);
}

static gboolean triggers_elsewhere(const cg_bug_t *bug, const cg_evidence_t *shown)
{
    CG_EACH_POINTER (const char, trigger, shown->diagnosis->triggers) {
        if (g_str_has_prefix(trigger, shown->signature->id) &&
            !g_ptr_array_find(bug->backends, g_intern_string(cg_trigger_backend(trigger)->name),
                              NULL))
            return TRUE;
    }
    return FALSE;
}

/* The pass of a pipeline, or else the few backends that fail. */
static void append_culprit(GString *title, const cg_bug_t *bug, const cg_evidence_t *shown)
{
    const cg_reduction_t *reduction = shown->reduction;
    gboolean is_opt = !cg_config_generates_code(&reduction->config);
    gboolean has_target = !is_opt || cg_stage_flag(reduction->config.stages, "mtriple", NULL) ||
                          strstr(reduction->module, "target triple");
    if (*cg_guilty_pass(reduction))
        g_string_append_printf(title, "[%s]", cg_guilty_pass(reduction));
    if (has_target && bug->backends->len <= BACKENDS_MAX && !triggers_elsewhere(bug, shown)) {
        CG_EACH_POINTER (const char, backend, bug->backends)
            g_string_append_printf(title, "[%s]", cg_backend_title(backend));
    }
    g_string_append(title, title->len ? " " : "");
}

/* The triple, flags and attributes of a reduced test, but for those that the title has in other
 * words. */
static char **conditions_of(const cg_evidence_t *evidence)
{
    static cg_rewrite_t said_otherwise[] = {
        {CG_PATTERN("(?<!\\S)--?(?:mtriple|march|passes|p|verify[\\w-]*|global-isel-abort|o|S)(?:="
                    "\\S*)?(?!\\S)"),
         ""},
        {CG_PATTERN("-m(?:attr|cpu)=|-unknown\\b"), ""},
        {CG_PATTERN("^ +| +$|(?<= ) +"), ""}};
    g_autofree char *flags = g_strjoinv(" ", (char **)evidence->reduction->config.stages->argv + 1);
    g_autofree char *all =
        g_strjoin(" ", evidence->diagnosis->needs_triple ? evidence->reduction->config.triple : "",
                  evidence->summary.conditions, flags, NULL);
    g_autofree char *left = cg_rewrite(said_otherwise, G_N_ELEMENTS(said_otherwise), all);
    return g_strsplit(left, " ", -1);
}

static gboolean is_needed_by_all(const cg_bug_t *bug, const char *condition)
{
    CG_EACH_POINTER (const cg_evidence_t, evidence, bug->evidence) {
        g_auto(GStrv) own =
            evidence->diagnosis && !cg_evidence_is_noise(evidence) ? conditions_of(evidence) : NULL;
        if (own && !g_strv_contains((const char *const *)own, condition))
            return FALSE;
    }
    return TRUE;
}

/* Some backends' CPU is never reduced away. The file type can matter before the printer only by
 * moving the heap. */
static gboolean is_incidental(const cg_evidence_t *shown, const char *condition)
{
    const char *pass = shown->signature->pass;
    if (g_str_has_prefix(condition, "-filetype"))
        return *pass && !strstr(pass, "Printer");
    return shown->backend->traits & CG_NEEDS_CPU &&
           g_str_equal(condition, shown->reduction->config.cpu);
}

/* An unfinished reduction may have kept anything. So may one that has kept -O2, which is llc's
 * default, or the source's name: its crash depends on the heap. */
static char *needs_of(const cg_bug_t *bug, const cg_evidence_t *shown)
{
    GString *needs = g_string_new(NULL);
    g_auto(GStrv) conditions = conditions_of(shown);
    const cg_config_t *command = &shown->reduction->config;
    gboolean is_sure =
        !*shown->reduction->unfinished && !strstr(shown->reduction->module, "source_filename =") &&
        !(cg_config_generates_code(command) && g_strv_contains(command->stages->argv, "-O2"));
    for (char **each = conditions; *each && is_sure; each++) {
        if (!is_incidental(shown, *each) && needs->len + strlen(*each) < CONDITIONS_WIDTH &&
            is_needed_by_all(bug, *each))
            g_string_append_printf(needs, "%s%s", needs->len ? " " : " with ", *each);
    }
    return g_string_free(needs, FALSE);
}

/* A stripped module keeps a callee's name only if LLVM knows that function, as it does sin. A
 * finished reduction keeps constants only if arguments will not do. */
static const char *operation_of(const cg_evidence_t *shown)
{
    static cg_pattern_t known = CG_PATTERN("\\bcall [^@\\n]*@(?![fgn]\\d*\\()(\\w+)\\(");
    if (shown->summary.has_only_constants && !*shown->reduction->unfinished &&
        !strchr(shown->summary.operation, '+'))
        return cg_phrase("%s of a constant", shown->summary.operation);
    g_autofree char *callee = shown->reduction->is_stripped &&
                                      g_str_equal(shown->summary.name, "call") &&
                                      g_str_has_prefix(shown->summary.operation, "call")
                                  ? cg_pattern_find(&known, shown->reduction->module)
                                  : NULL;
    return callee ? cg_phrase("call to %s%s", callee, shown->summary.operation + strlen("call"))
                  : shown->summary.operation;
}

/* The node that cannot be selected, or "" if the operation tells as much. An intrinsic does when it
 * stands alone, but a common operation is lowered in many ways. */
static const char *other_node(const cg_evidence_t *shown, const cg_signature_t *signature)
{
    const cg_ir_summary_t *summary = &shown->summary;
    gboolean stands_alone = !summary->has_only_constants && !strchr(summary->operation, '+');
    if (!g_str_has_prefix(signature->normalised, "Cannot select ") ||
        (summary->is_rare && stands_alone))
        return "";
    const char *node = signature->normalised + strlen("Cannot select ");
    return g_str_equal(node, summary->name) ? "" : node;
}

static void append_diagnosed(GString *title, const cg_bug_t *bug, const cg_evidence_t *shown)
{
    const cg_signature_t *signature =
        shown->bug == bug ? shown->reduced_signature : bug->best->signature;
    const char *refusal = cg_refusal_in(signature);
    g_autofree char *symptom = symptom_of(signature);
    g_autofree char *needs = needs_of(bug, shown);
    g_autofree char *pass = g_strdup_printf(" (%s)", cg_guilty_pass(shown->reduction));
    if (g_str_has_suffix(symptom, pass))
        symptom[strlen(symptom) - strlen(pass)] = '\0';
    append_culprit(title, bug, shown);
    if (!shown->summary.is_clear || !shown->summary.stands_out)
        g_string_append_printf(title, "%s%s", symptom, needs);
    else if (!refusal)
        g_string_append_printf(title, "%s%s: %s", operation_of(shown), needs, symptom);
    else if (*other_node(shown, signature))
        g_string_append_printf(title, "%s %s%s (%s)", operation_of(shown), refusal, needs,
                               other_node(shown, signature));
    else
        g_string_append_printf(title, "%s %s%s", operation_of(shown), refusal, needs);
}

char *cg_title_of(const cg_bug_t *bug)
{
    /* A diagnosis that comes from another bug holds for that one's backend and flags. */
    const cg_evidence_t *shown =
        bug->reduced && bug->reduced->diagnosis ? bug->reduced : bug->best->diagnosed;
    GString *title = g_string_new(shown ? "" : bug->best->signature->title);
    if (shown)
        append_diagnosed(title, bug, shown);
    if (g_utf8_strlen(title->str, -1) > TITLE_WIDTH) {
        g_string_truncate(title,
                          (gsize)(g_utf8_offset_to_pointer(title->str, TITLE_WIDTH) - title->str));
        const char *space = strrchr(title->str, ' ');
        g_string_append(g_string_truncate(title, space ? (gsize)(space - title->str) : title->len),
                        "...");
    }
    if (bug->qualifier && !(shown && bug->is_split_by_cause))
        g_string_append_printf(title, " (%s)", bug->qualifier);
    return g_string_free(title, FALSE);
}
