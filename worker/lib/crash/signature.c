/* signature.c - which facts of a crash make it one bug and not another, and its title. Any edit
 * that can change an id must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/signature.h"

#include <string.h>

#include "proto/base/bytes.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "worker/lib/crash/crash.h"
#include "worker/lib/crash/normalise.h"

enum {
    QUOTE_MAX_CHARACTERS = 110,
    FRAMES_MAX = 32,
    FRAMES_COMPARED = 3,
    INLINED_MAX = 12,
};

typedef struct {
    const char *message; /* LLVM's own words, with which the id begins; or NULL */
    GString *key;        /* the rest of what the id is made of */
    GString *title;
    gboolean shared;
    gboolean opaque;
    gboolean blames_caller;
    gboolean by_pass;      /* the id includes the pass */
    gboolean keeps_offset; /* the failing frame's address can tell causes apart */
} identity_t;

/* Fatal errors of code that serves every target. fcanonicalize fails on most of them because it
 * has no generic expansion. */
static cg_pattern_t shared_messages =
    CG_PATTERN("(?i)^(?:Do not know how to (?:soften|soft promote|split|widen|scalarize)|"
               "Cannot select fcanonicalize|unsupported library call|Instruction Combining)");

/* Errors that say nothing of the operation that failed. */
static cg_pattern_t vague_messages =
    CG_PATTERN("(?i)^(?:Do not know how to [^:]*$|unsupported library call|"
               "Unexpected node|Scalarization of|Unimplemented \\w+::|ran out of registers|"
               "Cannot select an unnamed)");

/* Shared code that checks or follows what a backend told it. Its failures are the backend's. */
static cg_pattern_t backend_driven = CG_PATTERN(
    "^(?:SelectionDAGLegalize::LegalizeOp|SelectionDAGISel::(?:SelectCodeCommon|DoInstruction|"
    "LowerArguments)|TargetLowering::Lower|InstrEmitter::|ScheduleDAG|CCState::|"
    "(?:Legalizer|RegBankSelect|InstructionSelect|VirtRegRewriter)(?:Legacy|Impl|Pass)?::|"
    "RegisterBankInfo::|constrain\\w+Reg|"
    "RegScavenger::|PEI|ExpandPostRA|AsmPrinter::emitFunctionBody|MC[A-Z]\\w+::|VLIW|DFA|"
    "Live(?:Variables|Intervals|IntervalCalc|RangeCalc)::|TargetInstrInfo::|"
    "getCopy(?:To|From)Parts|DAGTypeLegalizer::(?:CustomLower|ReplaceValueWith|run))");

/* Passes on IR that every backend runs, and that hardly depend on the target. */
static cg_pattern_t shared_ir_passes = CG_PATTERN(
    "^(?:Exception handling preparation|Windows exception handling preparation|Lower invoke|"
    "Pre-ISel Intrinsic Lowering|Lower constant intrinsics|Lower Garbage Collection|"
    "Shadow Stack GC|Remove unreachable blocks|Canonicalize )");

static void add_key(identity_t *identity, const char *text)
{
    g_string_append(g_string_append_c(identity->key, '\n'), cg_function_short_name(text));
}

static void add_title(identity_t *identity, const char *before, const char *text)
{
    if (*text)
        g_string_append(g_string_append(identity->title, before), cg_function_short_name(text));
}

static void add_quote(identity_t *identity, const char *before, const char *text)
{
    g_autofree char *line = cg_text_line(text);
    gboolean cut = g_utf8_strlen(line, -1) > QUOTE_MAX_CHARACTERS;
    if (cut)
        *g_utf8_offset_to_pointer(line, QUOTE_MAX_CHARACTERS) = '\0';
    g_string_append_printf(identity->title, "%s%s%s", before, line, cut ? "..." : "");
}

static gboolean is_shared_function(const char *name)
{
    const char *bare = cg_function_short_name(name);
    return *bare && !cg_backend_in_name(bare, NULL) && !cg_pattern_matches(&backend_driven, bare);
}

static gboolean is_in_shared_pipeline(const cg_crash_t *crash)
{
    return crash->in_ir_pipeline && !cg_backend_in_name(crash->pass, NULL);
}

/* A function with a plain name may be a backend's own static one; then its caller tells. */
static gboolean is_shared_culprit(const cg_crash_t *crash)
{
    const cg_stack_t *stack = &crash->stack;
    if (!*stack->culprit)
        return is_in_shared_pipeline(crash) || cg_pattern_matches(&shared_ir_passes, crash->pass);
    return is_shared_function(stack->culprit) &&
           (strstr(stack->culprit, "::") ||
            !cg_backend_in_name(cg_function_short_name(stack->caller), NULL));
}

static void identify_by_name(identity_t *identity, const char *name)
{
    add_key(identity, name);
    add_quote(identity, "", name);
}

/* In a stripped build the culprit has no name, and the named frames around it stand in. */
static void identify_by_stack(identity_t *identity, const cg_crash_t *crash)
{
    const cg_stack_t *stack = &crash->stack;
    add_key(identity, stack->culprit);
    identity->shared = is_shared_culprit(crash);
    identity->opaque = !*stack->culprit;
    identity->blames_caller = TRUE;
    identity->by_pass = TRUE;
    identity->keeps_offset = TRUE;
    if (*stack->culprit) {
        add_title(identity, " in ", stack->culprit);
    } else {
        add_key(identity, stack->caller);
        add_title(identity, " under ", stack->caller);
    }
}

static void identify_signal(identity_t *identity, const cg_crash_t *crash, const char *normalised)
{
    const cg_stack_t *stack = &crash->stack;
    gboolean is_plain = !*normalised || g_str_has_suffix(normalised, "Sanitizer: SEGV");
    add_key(identity, is_plain ? "crash" : normalised);
    add_quote(identity, "", is_plain ? "Crash" : normalised);
    if (*stack->culprit) {
        add_key(identity, stack->caller);
    } else {
        add_key(identity, stack->helper);
        add_title(identity, " in ", stack->helper);
    }
    identify_by_stack(identity, crash);
}

static void identify_overflow(identity_t *identity, const cg_crash_t *crash)
{
    const GPtrArray *cycle = crash->stack.cycle;
    const char *shown = "";
    add_key(identity, "stack overflow");
    identity->shared = cycle->len > 0 || crash->in_ir_pipeline;
    for (guint i = 0; i < cycle->len; i++) {
        const char *name = cycle->pdata[i];
        add_key(identity, name);
        identity->shared &= is_shared_function(name);
        if (!*shown || (cg_function_is_helper(shown) && !cg_function_is_helper(name)))
            shown = name;
    }
    identity->shared &= crash->stack.cycle_is_named || crash->in_ir_pipeline;
    identity->opaque = identity->by_pass = cycle->len == 0;
    g_string_append(identity->title, "Stack overflow");
    add_title(identity, " in ", shown);
}

static const char *last_component(const char *name)
{
    const char *colon = strrchr(name, ':');
    return colon ? colon + 1 : name;
}

/* The function that asserted. Windows does not print it, and macOS prints no class. */
static char *asserting_function(const cg_crash_t *crash)
{
    g_autofree char *printed = cg_function_name(crash->cause->function);
    if (strstr(printed, "::"))
        return g_steal_pointer(&printed);
    gboolean is_useful = *printed && !g_str_equal(printed, "operator()");
    const GPtrArray *names = crash->stack.names;
    const char *top =
        names->len && (*crash->stack.culprit || *crash->stack.helper) ? names->pdata[0] : "";
    return g_strdup(is_useful && !g_str_equal(last_component(top), printed) ? printed : top);
}

/* An assertion's message, if it has one, says more than its condition. */
static void title_assertion(identity_t *identity, const char *expression)
{
    static cg_pattern_t words = CG_PATTERN("(?:&& |^!)\\(?(\"[^\"]{8,}\")\\)*$");
    g_autofree char *said = cg_pattern_find(&words, expression);
    add_quote(identity, said ? "Assertion " : "Assertion `", said ? said : expression);
    g_string_append(identity->title, said ? " failed" : "` failed");
}

static gboolean is_common_source(const char *name)
{
    static cg_pattern_t common =
        CG_PATTERN("\\.h$|^(?:AP(?:Int|Float)|SelectionDAG|Value(?:Types)?|Type|Constants|"
                   "Instructions?|Machine(?:Instr|Operand|RegisterInfo|IRBuilder))\\.cpp$");
    return cg_pattern_matches(&common, name);
}

/* An assertion or an unreachable. In a helper it only says that some caller is wrong. */
static void identify_check(identity_t *identity, const cg_crash_t *crash, const char *normalised)
{
    const char *source = cg_last_path_component(crash->cause->file);
    g_autofree char *function = asserting_function(crash);
    identity->message = normalised;
    add_key(identity, source);
    if (crash->outcome == CG_ASSERTION)
        title_assertion(identity, normalised);
    else
        add_quote(identity,
                  g_str_has_prefix(normalised, "UNREACH") ? "" : "UNREACHABLE: ", normalised);

    if (!*source || is_common_source(source) || cg_function_is_helper(function)) {
        identify_by_stack(identity, crash);
        if (!crash->stack.names->len)
            add_title(identity, " in ", function);
    } else {
        add_key(identity, last_component(function));
        add_title(identity, " in ", *function ? function : source);
        identity->shared = !*function || is_shared_function(function);
        identity->keeps_offset = TRUE;
    }
    identity->shared &= !cg_backend_of_source(crash->cause->file) &&
                        !strstr(crash->detail, "ISD::") && !cg_node_intrinsic_owner(normalised);
}

static void identify_verifier(identity_t *identity, const cg_crash_t *crash, const char *normalised)
{
    gboolean is_machine_code = crash->cause->kind == CG_LINE_BAD_MACHINE_CODE;
    gboolean lacks_complaint = cg_line_ends_machine_verifier(crash->cause);
    identity->message = normalised;
    add_key(identity, crash->pass);
    if (lacks_complaint)
        add_title(identity, "", "Bad machine code");
    else
        add_quote(identity, is_machine_code ? "Bad machine code: " : "Broken IR: ", normalised);
    add_title(identity, " after ", crash->pass);
    identity->shared = is_in_shared_pipeline(crash);
    identity->opaque = lacks_complaint || !*crash->pass;
}

/* The message names the failure wherever it is raised, so the pass is left out. */
static void identify_error(identity_t *identity, const cg_crash_t *crash, const char *normalised)
{
    static cg_pattern_t global_isel =
        CG_PATTERN("^(?:(?i:unable to (?:legalize|map|translate|lower))|cannot select|instruction "
                   "is not legal) ");
    gboolean is_asm = strstr(crash->cause->file, "<inline asm>") != NULL;
    const char *message = is_asm ? "Inline asm does not assemble" : normalised;
    identity->message = message;
    add_quote(identity, cg_pattern_matches(&global_isel, message) ? "GlobalISel: " : "",
              *message ? message : "Failure without a message");
    identity->shared = (cg_pattern_matches(&shared_messages, message) &&
                        !strstr(message, "ISD::") && !cg_node_intrinsic_owner(message)) ||
                       (crash->cause->kind == CG_LINE_FATAL && is_in_shared_pipeline(crash));
    identity->opaque = cg_pattern_matches(&vague_messages, message);
    identity->keeps_offset = identity->opaque;
    if (cg_error_blames_caller(message))
        identify_by_stack(identity, crash);
}

static void identify(identity_t *identity, const cg_crash_t *crash, const char *normalised)
{
    cg_line_kind_t kind = crash->cause->kind;
    if (kind == CG_LINE_SLOW) {
        identify_by_name(identity, "Compilation is too slow for the time limit");
    } else if (kind == CG_LINE_STUCK || kind == CG_LINE_NO_MEMORY) {
        identify_by_name(identity, kind == CG_LINE_STUCK ? "Hang" : "Out of memory");
        identity->by_pass = TRUE;
        identity->opaque = kind == CG_LINE_STUCK;
        identity->shared = is_in_shared_pipeline(crash);
    } else if (kind == CG_LINE_BAD_COMMAND || kind == CG_LINE_BAD_INPUT) {
        identity->message = normalised;
        add_quote(identity, "", normalised);
        identity->shared = TRUE;
    } else if (cg_crash_is_from_unknown_cpu(crash)) {
        identify_by_name(identity, "Crash with a CPU of another target");
    } else if (cg_crash_is_error(crash)) {
        identify_error(identity, crash, normalised);
    } else if (crash->outcome == CG_VERIFIER) {
        identify_verifier(identity, crash, normalised);
    } else if (crash->outcome != CG_SIGNAL) {
        identify_check(identity, crash, normalised);
    } else if (crash->stack.overflowed) {
        identify_overflow(identity, crash);
    } else {
        identify_signal(identity, crash, normalised);
    }
}

static void add_pass_and_backend(identity_t *identity, const cg_crash_t *crash)
{
    if (identity->by_pass) {
        g_autofree char *pass = cg_generic_pass(crash->pass);
        add_key(identity, pass);
        gboolean has_place =
            strstr(identity->title->str, " in ") || strstr(identity->title->str, " under ");
        if (*pass)
            g_string_append_printf(identity->title, has_place ? " (%s)" : " in %s", pass);
    }
    if (identity->shared)
        return;
    add_key(identity, crash->backend);
    if (*crash->backend) {
        g_autofree char *tag = g_strdup_printf("[%s] ", cg_backend_title(crash->backend));
        g_string_prepend(identity->title, tag);
    }
}

static char *printed_message(const cg_crash_t *crash)
{
    if (crash->cause->kind == CG_LINE_ASSERTION) {
        g_autofree char *message = g_strdup_printf("Assertion `%s' failed.", crash->message);
        return cg_text_line(message);
    }
    return cg_text_line(crash->message);
}

static char **frame_names(const GPtrArray *names)
{
    guint count = MIN(names->len, FRAMES_MAX);
    char **frames = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        frames[i] = cg_text_line(names->pdata[i]);
    return frames;
}

/* MESSAGE may be NULL. */
static void make_id(cg_id_t id, const char *message, const char *key)
{
    g_autofree char *whole =
        message ? g_strconcat("\n", cg_function_short_name(message), key, NULL) : g_strdup(key);
    cg_hash_t hash = cg_hash(whole, strlen(whole));
    g_autofree char *hex = cg_hash_hex(&hash);
    g_strlcpy(id, hex, sizeof(cg_id_t));
}

gboolean cg_signature_has_id(const cg_signature_t *signature, const char *id)
{
    for (guint i = 0; i < signature->former_count; i++) {
        if (g_str_equal(signature->former_ids[i], id))
            return TRUE;
    }
    return g_str_equal(signature->id, id);
}

static void add_former_id(cg_signature_t *signature, const char *message, const char *key)
{
    cg_id_t id;
    make_id(id, message, key);
    if (!cg_signature_has_id(signature, id))
        g_strlcpy(signature->former_ids[signature->former_count++], id, sizeof id);
}

/* Version 5 of the rules took names and messages as printed, which another LLVM may have done in
 * the other case. It knew most errors only with a capital, and all else as one backend's. It took
 * the new pass manager's code generator for an IR pipeline. */
static void add_former_ids(cg_signature_t *signature, const identity_t *identity,
                           const cg_crash_t *crash)
{
    const char *message = identity->message;
    /* The case of "cannot select" is ours, and tells the two selectors apart. */
    static cg_pattern_t described = CG_PATTERN("^[Cc]annot select ");
    add_former_id(signature, message, identity->key->str);
    if (message && !cg_pattern_matches(&described, message)) {
        g_autofree char *other = cg_other_case(message, crash->outcome == CG_ASSERTION);
        g_autofree char *backend = g_strconcat("\n", crash->backend, NULL);
        add_former_id(signature, other, identity->key->str);
        if (cg_crash_is_error(crash) && !crash->in_ir_pipeline)
            add_former_id(signature, g_ascii_islower(*message) ? message : other, backend);
    }
    if (!crash->new_pass_name)
        return;
    cg_crash_t as_pipeline = *crash;
    as_pipeline.pass = crash->new_pass_name;
    as_pipeline.in_ir_pipeline = TRUE;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) title = g_string_new(NULL);
    identity_t former = {.key = key, .title = title};
    identify(&former, &as_pipeline, signature->normalised);
    add_pass_and_backend(&former, &as_pipeline);
    g_autofree char *printed =
        former.message && g_ascii_islower(*crash->message) != g_ascii_islower(*former.message)
            ? cg_other_case(former.message, FALSE)
            : g_strdup(former.message);
    add_former_id(signature, printed, key->str);
}

cg_signature_t *cg_signature_of_crash(const cg_crash_t *crash)
{
    g_autofree char *words = cg_normalised_message(crash);
    char *normalised = cg_text_line(words);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) title = g_string_new(NULL);
    identity_t identity = {.key = key, .title = title};
    identify(&identity, crash, normalised);
    add_pass_and_backend(&identity, crash);

    cg_signature_t *signature = g_new(cg_signature_t, 1);
    *signature = (cg_signature_t){
        .outcome = crash->outcome,
        .ending = crash->ending,
        .message = printed_message(crash),
        .normalised = normalised,
        .pass = cg_text_line(crash->pass),
        .pass_is_from_command = crash->pass_is_from_command,
        .pass_is_unknown = crash->new_pass_name && !*crash->pass,
        .function = g_strdup(crash->function),
        .frames = frame_names(crash->stack.names),
        .command = cg_text_line(crash->command),
        .backend = g_strdup(crash->backend),
        .code_offset = g_strdup(identity.keeps_offset ? crash->stack.code_offset : ""),
        .title = cg_text_line(title->str),
        .shared = identity.shared,
        .opaque = identity.opaque,
        .overflowed = crash->outcome == CG_SIGNAL && crash->stack.overflowed,
        .blames_caller = identity.blames_caller,
    };
    cg_judge(crash, signature);
    g_autofree char *canonical = NULL;
    if (identity.message)
        canonical = (crash->outcome == CG_ASSERTION ? cg_canonical_assertion
                                                    : cg_canonical_message)(identity.message);
    g_autofree char *place = cg_canonical_names(key->str);
    make_id(signature->id, canonical, place);
    add_former_ids(signature, &identity, crash);
    return signature;
}

cg_signature_t *cg_signature_of(const char *text, const char *backend)
{
    g_autoptr(cg_lines_t) lines = cg_lines_read(text);
    g_auto(cg_crash_t) crash;
    cg_crash_init(&crash, lines->lines, lines->count, &(cg_crash_context_t){.backend = backend});
    return cg_signature_of_crash(&crash);
}

gboolean cg_signature_is_from_verifier(const cg_signature_t *signature)
{
    /* The register allocator and the scheduler call the verifier from inside their own pass. */
    for (char **frame = signature->frames; *frame; frame++) {
        if (strstr(*frame, "MachineVerifier::"))
            return TRUE;
    }
    return signature->outcome == CG_VERIFIER ||
           g_str_equal(signature->pass, "Verify generated machine code");
}

static gboolean agree(const char *a, const char *b)
{
    return !*a || !*b || g_str_equal(a, b);
}

/* Whether SPARSE could be FULL with some of its names missing. */
static gboolean frames_fit(char **sparse, char **full)
{
    return !*sparse || !*full || g_strv_contains((const char *const *)full, *sparse);
}

/* Whether the innermost frames of SPARSE all stand, in order, near the top of FULL. */
static gboolean is_inlined_into(char **sparse, char **full)
{
    guint found = 0;
    for (guint i = 0; full[i] && i < INLINED_MAX && sparse[found] && found < FRAMES_COMPARED; i++)
        found += g_str_equal(full[i], sparse[found]);
    return found == FRAMES_COMPARED || !sparse[found];
}

static gboolean passes_agree(const cg_signature_t *a, const cg_signature_t *b)
{
    g_autofree char *pass_a = cg_generic_pass(a->pass);
    g_autofree char *pass_b = cg_generic_pass(b->pass);
    gboolean are_spelt_alike = a->pass_is_from_command == b->pass_is_from_command ||
                               g_ascii_islower(*pass_a) == g_ascii_islower(*pass_b);
    return agree(pass_a, pass_b) || (!are_spelt_alike && *a->normalised);
}

/* Only an assertion build names the operation that an opaque message is about. */
static gboolean adds_operation(const cg_signature_t *full, const cg_signature_t *vague)
{
    return vague->opaque && *vague->normalised &&
           g_ascii_strncasecmp(full->normalised, vague->normalised, strlen(vague->normalised)) ==
               0 &&
           g_str_has_prefix(full->normalised + strlen(vague->normalised), ": ");
}

static gboolean backends_agree(const cg_signature_t *a, const cg_signature_t *b)
{
    gboolean lacks_culprit = a->blames_caller && b->blames_caller && (a->opaque || b->opaque);
    if (!lacks_culprit)
        return a->shared || b->shared || agree(a->backend, b->backend);
    /* Any code can trip a check in a common header, so its text alone is no evidence. */
    if (*a->backend && *b->backend)
        return (a->shared && b->shared) || g_str_equal(a->backend, b->backend);
    return (*a->pass && *b->pass) || (*a->frames && *b->frames);
}

static gboolean is_hang(const cg_signature_t *signature)
{
    return signature->outcome == CG_TIMEOUT && signature->verdict != CG_VERDICT_RESOURCE;
}

gboolean cg_signature_same_loop(const cg_signature_t *a, const cg_signature_t *b)
{
    return ((is_hang(a) && b->outcome == CG_MEMORY) || (is_hang(b) && a->outcome == CG_MEMORY)) &&
           *a->pass && *b->pass && passes_agree(a, b) && backends_agree(a, b);
}

gboolean cg_signature_same_failure(const cg_signature_t *a, const cg_signature_t *b)
{
    if (cg_signature_has_id(a, b->id) || cg_signature_has_id(b, a->id) ||
        cg_signature_same_loop(a, b))
        return TRUE;
    if (a->outcome != b->outcome || !backends_agree(a, b))
        return FALSE;
    gboolean say_the_same = cg_say_the_same(a->normalised, b->normalised) || adds_operation(a, b) ||
                            adds_operation(b, a);
    if (!say_the_same || !passes_agree(a, b))
        return FALSE;
    /* Two crashes that say nothing at all have nothing in common. */
    if (!*a->normalised && !(*a->pass && *b->pass) && !(*a->frames && *b->frames))
        return FALSE;
    /* A bad pointer may fault in the culprit on one run, and in a helper of it on the next. */
    if (a->opaque && b->opaque && *a->code_offset && g_str_equal(a->code_offset, b->code_offset))
        return TRUE;
    /* Where both name the code at fault, only inlining can make it look different. */
    if (!a->opaque && !b->opaque && *a->frames && *b->frames)
        return is_inlined_into(a->frames, b->frames) || is_inlined_into(b->frames, a->frames);
    return frames_fit(a->frames, b->frames) || frames_fit(b->frames, a->frames);
}

void cg_signature_free(cg_signature_t *signature)
{
    if (!signature)
        return;
    g_free(signature->message);
    g_free(signature->normalised);
    g_free(signature->pass);
    g_free(signature->function);
    g_strfreev(signature->frames);
    g_free(signature->command);
    g_free(signature->backend);
    g_free(signature->code_offset);
    g_free(signature->title);
    g_free(signature->reason);
    g_free(signature);
}
