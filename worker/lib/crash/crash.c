/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/crash.h"

#include <string.h>

#include "proto/base/each.h"
#include "proto/base/pattern.h"
#include "proto/model/backend.h"

/* "loop-unroll-full" is LoopFullUnrollPass. */
static gboolean is_named_like(const char *pass, const char *run)
{
    g_autofree char *method = g_ascii_strdown(run, -1);
    g_autofree char *name = g_ascii_strdown(pass, -1);
    g_auto(GStrv) words = g_strsplit(name, "-", -1);
    for (char **word = words; *word; word++) {
        if (!strstr(method, *word))
            return FALSE;
    }
    return TRUE;
}

/* For passes on loops and on call graph SCCs, a stack dump names only the adaptor around them, such
 * as "loop(licm,loop-rotate)". Returns the pass in PIPELINE, without adaptors and parameters. Of
 * several it is the one that is named like RUN, the run method on the stack; "" if there is none.
 * Owned by the caller. */
static char *pipeline_culprit(const char *pipeline, const char *run)
{
    static cg_rewrite_t wrappers[] = {
        {CG_PATTERN("<(?:[^<>]++|<[^<>]*+>)*+>?"), ""},
        {CG_PATTERN("(?<![\\w-])[\\w-]++\\(|\\)"), ""},
    };
    g_autofree char *list = cg_rewrite(wrappers, G_N_ELEMENTS(wrappers), pipeline);
    if (!strchr(list, ','))
        return g_steal_pointer(&list);
    g_auto(GStrv) passes = g_strsplit(list, ",", -1);
    const char *best = "";
    for (char **pass = passes; *pass; pass++) {
        if (strlen(*pass) > strlen(best) && is_named_like(*pass, run))
            best = *pass;
    }
    return g_strdup(best);
}

/* The pass that COMMAND runs, if it names only one that changes code; else NULL. Owned by the
 * caller. */
static char *only_pass_of(const char *command)
{
    static cg_pattern_t option = CG_PATTERN(
        "^[^|]* ['\"]?--?(?:passes|p|run-pass)[= ]['\"]?([^\\s'\"]+)[^|]*(?:\\| *FileCheck.*)?$");
    static cg_rewrite_t read_only_passes = {
        CG_PATTERN("(?<![\\w-])(?:verify|require|invalidate|print)(?:<[^<>]*>)?(?:,|(?![\\w-]))"),
        ""};
    static cg_rewrite_t last_comma = {CG_PATTERN(",(?=\\)*$)"), ""};
    static cg_pattern_t no_pass = CG_PATTERN("^(?:|none|default|(?:thin|fat)?lto(?:-pre-link)?)$");
    g_autofree char *pipeline = cg_pattern_find(&option, command);
    if (!pipeline)
        return NULL;
    g_autofree char *active = cg_rewrite(&read_only_passes, 1, pipeline);
    g_autofree char *list = cg_rewrite(&last_comma, 1, active);
    g_autofree char *pass = pipeline_culprit(list, "");
    return cg_pattern_matches(&no_pass, pass) ? NULL : g_steal_pointer(&pass);
}

typedef struct {
    const cg_line_t *begin, *end;
    const cg_line_t *first[CG_LINE_KINDS]; /* of each kind, or NULL */
} text_t;

/* The first of these kinds that a text has tells how the job ended. */
static const struct {
    cg_line_kind_t kind;
    cg_outcome_t outcome;
} endings[] = {
    {CG_LINE_SLOW, CG_TIMEOUT},
    {CG_LINE_STUCK, CG_TIMEOUT},
    {CG_LINE_BAD_COMMAND, CG_DIAGNOSTIC},
    {CG_LINE_BAD_INPUT, CG_INVALID},
    {CG_LINE_NO_MEMORY, CG_MEMORY},
    {CG_LINE_BAD_MACHINE_CODE, CG_VERIFIER},
    {CG_LINE_ASSERTION, CG_ASSERTION},
    {CG_LINE_UNREACHABLE, CG_UNREACHABLE},
    {CG_LINE_FATAL, CG_FATAL},
    {CG_LINE_SANITIZER, CG_SIGNAL},
    {CG_LINE_ABORT, CG_SIGNAL},
    {CG_LINE_SIGNAL, CG_SIGNAL},
    {CG_LINE_FRAME, CG_SIGNAL},
    {CG_LINE_PASS, CG_SIGNAL},
    {CG_LINE_DUMP, CG_SIGNAL},
    {CG_LINE_EXCEPTION, CG_SIGNAL},
    {CG_LINE_ERROR, CG_DIAGNOSTIC},
    {CG_LINE_STATUS, CG_DIAGNOSTIC},
};

static const cg_line_t no_line = {.text = "", .what = "", .file = "", .function = ""};

static const char *first_what(const text_t *text, cg_line_kind_t kind)
{
    return text->first[kind] ? text->first[kind]->what : "";
}

static gboolean is_free_text(const cg_line_t *line)
{
    return line->kind == CG_LINE_OTHER && *line->text && !g_str_has_prefix(line->text, "```") &&
           !g_str_has_prefix(line->text, "warning: ");
}

/* A sanitizer goes on to print where the memory came from; only its first trace is the crash. */
static void read_frames(cg_crash_t *crash, const text_t *text)
{
    crash->frames = g_array_sized_new(FALSE, FALSE, sizeof(cg_frame_t), 32);
    for (const cg_line_t *line = text->first[CG_LINE_FRAME]; line && line < text->end; line++) {
        if (line->kind != CG_LINE_FRAME)
            continue;
        if (line->frame.number == 0 && crash->frames->len)
            break;
        g_array_append_val(crash->frames, line->frame);
    }
    cg_stack_init(&crash->stack, crash->frames,
                  text->first[CG_LINE_UNREACHABLE] || text->first[CG_LINE_FATAL]);
}

/* Takes NAME over. */
static void set_pass(cg_crash_t *crash, char *name)
{
    g_free(crash->pass_storage);
    crash->pass = crash->pass_storage = name;
}

/* Passes are listed from the outside in. The new pass manager names them as a pipeline does,
 * in lower case and with their parameters. */
static void read_pass(cg_crash_t *crash, const text_t *text)
{
    const char *run = cg_function_short_name(crash->stack.pass_run);
    for (const cg_line_t *line = text->first[CG_LINE_PASS]; line && line < text->end; line++) {
        if (line->kind == CG_LINE_FRAME)
            break;
        if (line->kind != CG_LINE_PASS)
            continue;
        crash->in_ir_pipeline = g_ascii_islower(*line->what) && !strchr(line->what, ' ');
        set_pass(crash,
                 crash->in_ir_pipeline ? pipeline_culprit(line->what, run) : g_strdup(line->what));
        if (*line->function)
            crash->function = line->function;
    }
    if (!*crash->pass && *run)
        set_pass(crash, g_strndup(run, strlen(run) - strlen("::run")));
    crash->in_ir_pipeline |= crash->stack.new_pass_manager && !text->first[CG_LINE_PASS];
}

static void read_ending(cg_crash_t *crash, const text_t *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        const cg_line_t *line = text->first[endings[i].kind];
        if (!line)
            continue;
        crash->outcome = endings[i].outcome;
        if (line->kind < CG_LINE_DUMP || line->kind > CG_LINE_FRAME) {
            crash->cause = line;
            crash->message = line->what;
        }
        return;
    }
}

/* The IR verifier prints its complaints, each with the indented IR, and then gives up. */
static void read_broken_ir(cg_crash_t *crash, const text_t *text)
{
    static cg_pattern_t blamed = CG_PATTERN("(?i)after pass \"?([^\"<,]+)");
    crash->outcome = CG_VERIFIER;
    for (const cg_line_t *line = crash->cause; line > text->begin; line--) {
        const cg_line_t *before = line - 1;
        if (!is_free_text(before) && (*before->text || crash->message != crash->cause->what))
            break;
        if (!before->indented && g_ascii_isalpha(*before->text) &&
            g_ascii_strncasecmp(before->text, "in function ", strlen("in function ")) != 0 &&
            !g_str_has_prefix(before->text, "ptr "))
            crash->message = before->text;
    }
    char *pass = cg_pattern_find(&blamed, crash->cause->what);
    crash->in_ir_pipeline |= pass != NULL;
    set_pass(crash, pass ? pass : g_strdup(""));
}

static void read_bad_machine_code(cg_crash_t *crash, const text_t *text)
{
    crash->outcome = CG_VERIFIER;
    crash->pass = first_what(text, CG_LINE_VERIFIED_PASS);
    for (const cg_line_t *line = crash->cause + 1; line < text->end && *line->text == '-'; line++) {
        if (line->kind == CG_LINE_INSTRUCTION)
            crash->detail = line->what;
    }
}

/* A tool that only exits has usually said why on its last line. */
static void read_last_line(cg_crash_t *crash, const text_t *text)
{
    for (const cg_line_t *line = text->begin; line < text->end; line++) {
        if (is_free_text(line) && !line->indented)
            crash->message = line->text;
    }
}

static void read_message(cg_crash_t *crash, const text_t *text)
{
    const cg_line_t *cause = crash->cause;
    crash->detail = first_what(text, CG_LINE_NODE);
    if (cause->kind == CG_LINE_BAD_MACHINE_CODE || cg_line_ends_machine_verifier(cause)) {
        read_bad_machine_code(crash, text);
    } else if (cause->kind == CG_LINE_UNREACHABLE) {
        gboolean has_reason = cause > text->begin && is_free_text(cause - 1);
        crash->message = has_reason ? cause[-1].text : "UNREACHABLE executed";
    } else if (cause->kind == CG_LINE_FATAL) {
        static cg_pattern_t broken = CG_PATTERN("(?i)^Broken .*found");
        if (cg_pattern_matches(&broken, cause->what))
            read_broken_ir(crash, text);
    } else if (crash->outcome == CG_DIAGNOSTIC &&
               (cause->kind == CG_LINE_STATUS || cause == &no_line)) {
        read_last_line(crash, text);
    }
}

/* The stack dump escapes a name, and a diagnostic does not. */
static gboolean is_about_other_function(const cg_crash_t *crash, const cg_line_t *error)
{
    g_autofree char *name = cg_echo_unescape(crash->function);
    return *error->function && *name && !g_str_equal(error->function, name) &&
           !g_str_equal(error->function, crash->function);
}

/* After an error LLVM carries on with code that it has given up on, and often crashes in it. An
 * error about another function explains nothing. */
static void blame_earlier_error(cg_crash_t *crash, const text_t *text)
{
    if (cg_outcome_is_limit(crash->outcome) || crash->outcome == CG_INVALID ||
        crash->cause->kind == CG_LINE_BAD_COMMAND)
        return;
    const cg_line_t *end = text->first[CG_LINE_DUMP] ? text->first[CG_LINE_DUMP] : text->end;
    if (crash->cause != &no_line && crash->cause < end)
        end = crash->cause + 1;
    for (const cg_line_t *line = text->first[CG_LINE_ERROR]; line && line < end; line++) {
        if (line->kind != CG_LINE_ERROR || is_about_other_function(crash, line))
            continue;
        crash->cause = line;
        crash->message = line->what;
        crash->detail = "";
        if (!*crash->function)
            crash->function = line->function;
        return;
    }
}

const char *cg_last_path_component(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != '\\')
        name--;
    return name;
}

const char *cg_backend_of_source(const char *path)
{
    static cg_pattern_t folder = CG_PATTERN("\\blib[/\\\\]Target[/\\\\](\\w+)[/\\\\]");
    const char *backend = cg_backend_in_name(cg_last_path_component(path), NULL);
    g_autofree char *name = backend || !*path ? NULL : cg_pattern_find(&folder, path);
    return name ? cg_backend_of(name) : backend;
}

static const char *backend_of_command(const char *command)
{
    /* -march overrides the triple in llc; in clang it names a CPU. */
    static cg_pattern_t options[] = {
        CG_PATTERN("^\\S*\\bllc\\b.* --?march[= ]['\"]?([\\w-]+)"),
        CG_PATTERN(" --?(?:mtriple|triple|target)[= ]['\"]?(\\w+)"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autofree char *triple = cg_pattern_find(&options[i], command);
        if (triple)
            return cg_backend_of(triple);
    }
    return strstr(command, "-mcpu=gfx") ? cg_backend_of("amdgcn") : NULL;
}

/* The owner of the intrinsic or target node that TEXT is about, or NULL. */
static const char *backend_of_operation(const char *text)
{
    static cg_pattern_t operation = CG_PATTERN(
        "^[^='\"]*?(?:intrinsic %|(?:= )?[\\w ]*intrinsic\\(@|= )(llvm\\.[\\w.]+|\\w+ISD::)");
    g_autofree char *name = cg_pattern_find(&operation, text);
    const cg_backend_t *owner = name ? cg_backend_owning(CG_INTRINSICS, cg_span_of(name)) : NULL;
    return owner ? owner->name : cg_backend_in_name(name ? name : "", NULL);
}

static const char *find_backend(const cg_crash_t *crash, const cg_crash_context_t *context)
{
    gboolean is_only_mentioned = crash->command == context->mentioned;
    const char *backend = is_only_mentioned ? NULL : backend_of_command(crash->command);
    if (!backend)
        backend = cg_backend_in_name(crash->pass, NULL);
    if (!backend)
        backend = cg_backend_of_source(crash->cause->file);
    for (guint i = 0; !backend && i < crash->stack.names->len; i++)
        backend = cg_backend_in_name(cg_function_short_name(crash->stack.names->pdata[i]), NULL);
    if (!backend)
        backend = backend_of_command(crash->command);
    if (!backend && context->triple)
        backend = cg_backend_of(context->triple);
    if (!backend)
        backend = backend_of_operation(*crash->detail ? crash->detail : crash->message);
    return backend ? backend : cg_backend_of("");
}

static gboolean is_broken_ir(const cg_crash_t *crash)
{
    return crash->outcome == CG_VERIFIER && crash->cause->kind == CG_LINE_FATAL &&
           !cg_line_ends_machine_verifier(crash->cause);
}

/* If nothing else points to the code at fault, a command that runs only one pass does. A job's text
 * is left alone, since it has a command only if the stock tools ran it. */
static void take_pass_of_command(cg_crash_t *crash)
{
    gboolean is_bare =
        !crash->stack.names->len && crash->outcome != CG_FATAL && crash->outcome != CG_DIAGNOSTIC;
    char *pass = !*crash->pass && !crash->ending && (is_broken_ir(crash) || is_bare)
                     ? only_pass_of(crash->command)
                     : NULL;
    if (!pass)
        return;
    set_pass(crash, pass);
    crash->pass_is_from_command = TRUE;
    crash->in_ir_pipeline = !strstr(crash->command, "-run-pass");
}

static gboolean is_new_code_generator(const cg_crash_t *crash, const text_t *text)
{
    static cg_pattern_t llc = CG_PATTERN("^\\S*\\bllc\\b[^\\s/\\\\]*(?: |$)");
    static cg_pattern_t pipeline = CG_PATTERN("\\bmachine-function\\(|,gc-lowering\\)");
    return crash->stack.generates_code ||
           cg_pattern_matches(&pipeline, first_what(text, CG_LINE_PASS)) ||
           (crash->in_ir_pipeline && cg_pattern_matches(&llc, first_what(text, CG_LINE_ARGUMENTS)));
}

/* The stack dump lists all machine passes together, so only the frames tell which one ran. A
 * backend's own pass has no named frame in a stripped build, but its printer calls shared code. */
static char *running_pass(const cg_crash_t *crash, const text_t *text)
{
    const char *innermost = "";
    for (const cg_line_t *line = text->first[CG_LINE_PASS]; line && line < text->end; line++)
        innermost = line->kind == CG_LINE_PASS ? line->what : innermost;
    if (*innermost && !strchr(innermost, ','))
        return g_strdup(crash->pass);
    const char *run = cg_function_short_name(crash->stack.pass_run);
    if (*run)
        return g_strndup(run, strcspn(run, ":"));
    CG_EACH_POINTER (const char, name, crash->stack.names) {
        if (strstr(name, "verifyMachineFunction") || strstr(name, "MachineVerifier::"))
            return g_strdup("MachineVerifierPass");
        if (strstr(name, "AsmPrinter::"))
            return g_strdup("AsmPrinter");
        if (strstr(name, "SelectionDAGISel::"))
            return g_strdup("SelectionDAGISelPass");
    }
    return g_strdup("");
}

/* The legacy pass manager blames no pass for broken IR, and first checks machine code when
 * selection is finalized. */
static char *verified_pass(const cg_crash_t *crash)
{
    if (is_broken_ir(crash) && !crash->pass_is_from_command)
        return g_strdup("");
    return g_strdup(strstr(crash->pass, "ISelPass") ? "Instruction Selection" : crash->pass);
}

/* Reads the crash as the legacy pass manager would have shown it, which has no "run" method. */
static void take_legacy_names(cg_crash_t *crash, const text_t *text)
{
    cg_stack_t *stack = &crash->stack;
    g_autofree char *name =
        crash->outcome == CG_VERIFIER ? verified_pass(crash) : running_pass(crash, text);
    crash->new_pass_name = g_strdup(crash->pass);
    crash->in_ir_pipeline = FALSE;
    set_pass(crash, cg_pass_title(name, crash->backend));
    if (stack->caller == stack->pass_run)
        stack->caller = "";
    if (stack->culprit != stack->pass_run)
        g_ptr_array_remove(stack->names, (char *)stack->pass_run);
}

void cg_crash_init(cg_crash_t *crash, const cg_line_t *lines, size_t count,
                   const cg_crash_context_t *context)
{
    text_t text = {.begin = lines, .end = lines + count};
    for (size_t i = count; i-- > 0;) {
        /* A line quoted in a sentence counts only if LLVM's own line is missing. */
        const cg_line_t **first = &text.first[lines[i].kind];
        if (!*first || !lines[i].in_prose)
            *first = &lines[i];
    }
    *crash = (cg_crash_t){.outcome = CG_DIAGNOSTIC,
                          .cause = &no_line,
                          .message = "",
                          .pass = "",
                          .function = "",
                          .command = first_what(&text, CG_LINE_ARGUMENTS),
                          .exception = first_what(&text, CG_LINE_EXCEPTION),
                          .unknown_cpu = first_what(&text, CG_LINE_UNKNOWN_CPU)};
    if (!*crash->command && (context->command || context->mentioned))
        crash->command = context->command ? context->command : context->mentioned;
    for (size_t i = count; i-- > 0 && !crash->ending;)
        crash->ending = lines[i].ending;
    read_frames(crash, &text);
    read_pass(crash, &text);
    read_ending(crash, &text);
    read_message(crash, &text);
    blame_earlier_error(crash, &text);
    take_pass_of_command(crash);
    crash->backend =
        context->backend && *context->backend ? context->backend : find_backend(crash, context);
    if (is_new_code_generator(crash, &text))
        take_legacy_names(crash, &text);
}

void cg_crash_clear(cg_crash_t *crash)
{
    cg_stack_clear(&crash->stack);
    g_array_unref(crash->frames);
    g_free(crash->pass_storage);
    g_free(crash->new_pass_name);
}
