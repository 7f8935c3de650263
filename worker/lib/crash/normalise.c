/* Any edit that can change a result must raise CG_SIGNATURE_VERSION. */
#include "worker/lib/crash/normalise.h"

#include <string.h>

#include "proto/base/pattern.h"

enum {
    MESSAGE_MAX_BYTES = 1000,
    TYPES_KEPT = 2,
};

#define NODE "(?:0x\\w+|t\\d+): [\\w,]+ = "

/* Messages that quote the module. The first that matches is all that is applied. */
static cg_rewrite_t quoting[] = {
    {CG_PATTERN("(?i)^(unable to (?:translate instruction: \\w+|lower \\w+|translate [a-z ]+?))"
                "(?::.*| \\(in function.*)?$"),
     "\\1"},
    {CG_PATTERN("(?i)^Cannot select: (?:target )?intrinsic %(llvm\\.[\\w.]+).*"),
     "Cannot select intrinsic \\1"},
    {CG_PATTERN("^" NODE ".*? ([A-Za-z][a-z]*(?: [a-z]+)+)$"), "\\1"},
    {CG_PATTERN("(?i)^(?!Cannot select)([a-z ]+?)(?: to)? " NODE ".*"), "\\1"},
    {CG_PATTERN("(?i)^exit status \\d+$"), "Failure without a message (\\0)"},
    {CG_PATTERN("(?i)^unimplemented opcode: \\d+"), "\\0"},
    {CG_PATTERN("(?i)^(unsupported libcall legalization|[^:'\"]* not supported(?=: )).*"), "\\1"},
    {CG_PATTERN("(?i)^call to .* (marked \"dontcall-error\").*"), "call to a function \\1"},
    {CG_PATTERN("(?i)^(A call to built-in function) '.*' (is not supported).*"), "\\1 \\2"},
    {CG_PATTERN("(?i)^(unsupported (?:\\w+ )?call to (?:\\w+ )?function) .*"), "\\1"},
    {CG_PATTERN("(?i)^(Instruction Combining did not reach a fixpoint).*"), "\\1"},
    {CG_PATTERN("(?i)^(Instruction Combining) on .* (did not reach a fixpoint).*"), "\\1 \\2"},
    {CG_PATTERN("(?i)^(Looks like the BPF stack limit).*"), "BPF stack limit exceeded"},
    {CG_PATTERN("^((?i:FastISel (?:missed|didn't lower))(?: [a-z]+)*).*"), "\\1"},
    {CG_PATTERN("(?i)^(Unsupported expression in static initializer|Invalid register name|"
                "Undefined (?:temporary|external) symbol|invalid operand in inline asm|"
                "invalid instruction(?=, did| mnemonic)|unrecognized instruction mnemonic|"
                "instruction requires|unknown token in expression|unknown directive).*"),
     "\\1"},
};

/* Applied in order. Opcodes, types and the names of intrinsics survive. */
static cg_rewrite_t varying_details[] = {
    {CG_PATTERN("(?i)^In function \\S+: |^\\S+: (?=Failed to config)| at line \\d+$"), ""},
    {CG_PATTERN("(?i)^Do not know how to "), "Do not know how to "},
    {CG_PATTERN(" \\(in function: .*| (?:in|for|of) function:? (?:['\"@].*|\\S+$)"), ""},
    {CG_PATTERN("(?<!\\w)(?:'(?!llvm\\.)[^']*'|\"[^\"]*\")(?! feature| attribute)"), "'...'"},
    {CG_PATTERN("(?:[A-Z]:\\\\|(?<![\\w>])\\.{0,2}/)[^\\s:]+"), "PATH"},
    {CG_PATTERN("([%@$])(?!llvm\\.)[\\w.$-]+"), "\\1X"},
    {CG_PATTERN("(?<![\\w.])(?:0x[[:xdigit:]]+|-?t?\\d+)\\b(?!-b(?:it|yte)|\\.\\d)"), "N"},
    {CG_PATTERN("[\\s.!:]+$|\\s(?=\\s)"), ""},
};

/* TEXT after the first of the RULES that matches it, or NULL. */
static char *rewrite_first(cg_rewrite_t *rules, size_t count, const char *text)
{
    for (cg_rewrite_t *rule = rules; rule < rules + count; rule++) {
        if (cg_pattern_matches(&rule->pattern, text))
            return cg_rewrite(rule, 1, text);
    }
    return NULL;
}

static char *scrub(const char *message)
{
    char *unquoted = rewrite_first(quoting, G_N_ELEMENTS(quoting), message);
    return unquoted ? unquoted
                    : cg_rewrite(varying_details, G_N_ELEMENTS(varying_details), message);
}

/* For "OPCODE TYPE STACK_ADDRESS_SPACE"; the first that matches is applied. One missing case
 * covers every width of a type, so a type is kept only for the nodes that fail for many reasons. */
static cg_rewrite_t node_names[] = {
    {CG_PATTERN("^(?:fp_to_(bf16|fp16)|(bf16|fp16)_to_fp) .*"), "\\1\\2 conversions"},
    {CG_PATTERN("^(?:FrameIndex|dynamic_stackalloc) i64 5"), "a 64-bit stack address"},
    {CG_PATTERN("^Atomic(?:Load\\w+|Swap) .*"), "atomicrmw"},
    {CG_PATTERN("^([\\w.]+) nxv\\d.*"), "\\1 of a scalable vector"},
    {CG_PATTERN("^(load|bitcast|setcc|v?select\\w*|\\w+_extend\\w*|truncate) v\\d.*"),
     "\\1 of a vector"},
    {CG_PATTERN("^(load|bitcast|select\\w*) (?:b|ppc)?f\\d.*"), "\\1 of a float"},
    {CG_PATTERN("^ .*"), "an unnamed target node"},
    {CG_PATTERN(" .*"), ""},
};

/* From "t5: v4i1,ch = load<...> t0, t2". An intrinsic's node is called by its base name, which
 * has no type suffixes. */
static char *describe_node(const char *node, const char *backend)
{
    static cg_pattern_t syntax =
        CG_PATTERN("(?<type>\\w+)(?:,\\w+)* = (?:<<Unknown.*?>>|(?<opcode>llvm\\.[\\w.]+|[\\w:]+))"
                   "(?:.*?addrspace (?<space>\\d+))?");
    g_autoptr(GMatchInfo) match = cg_pattern_match(&syntax, node);
    if (!match)
        return NULL;
    g_autofree char *opcode = cg_pattern_group(match, "opcode");
    g_autofree char *type = cg_pattern_group(match, "type");
    const char *stack_space = cg_backend(backend)->traits & CG_STACK_IN_SPACE_5 ? "5" : "0";
    g_autofree char *typed = g_strjoin(" ", opcode, type, stack_space, NULL);
    g_autofree char *space = cg_pattern_group(match, "space");
    g_autofree char *name = rewrite_first(node_names, G_N_ELEMENTS(node_names), typed);
    return g_strconcat(name, *space ? " in address space " : "", space, NULL);
}

static char *machine_opcode(const char *instruction)
{
    /* Registers and flags come first, and are in lower case. */
    static cg_pattern_t opcode = CG_PATTERN(
        "^(?:\\d+B\\s+)?(?:[^=]*? = )?(?:(?:frame-\\w+|n[a-z]{2,9}|exact|disjoint|samesign|arcp|"
        "contract|afn|reassoc|inbounds|unpredictable|noconvergent) )*(\\w+)");
    return cg_pattern_find(&opcode, instruction);
}

static void append_types(GString *out, const char *instruction)
{
    static cg_pattern_t typed =
        CG_PATTERN("%[\\w.]+(?::\\w+)?\\((?:<(vscale x )?\\d+ x )?([sipf]\\d+)>?\\)");
    g_autoptr(GMatchInfo) match = cg_pattern_match(&typed, instruction);
    g_autofree char *last = NULL;
    for (int kept = 0; match && g_match_info_matches(match) && kept < TYPES_KEPT;
         g_match_info_next(match, NULL)) {
        g_autofree char *whole = g_match_info_fetch(match, 0);
        g_autofree char *scalable = g_match_info_fetch(match, 1);
        g_autofree char *element = g_match_info_fetch(match, 2);
        g_autofree char *type = strchr(whole, '<')
                                    ? g_strdup_printf("<%sN x %s>", scalable, element)
                                    : g_strdup(element);
        if (g_strcmp0(type, last) == 0)
            continue;
        g_string_append_printf(out, "%s%s", kept++ ? ", " : " ", type);
        g_free(last);
        last = g_steal_pointer(&type);
    }
}

/* "unable to legalize G_FCMP s64", or NULL if MESSAGE is not GlobalISel's about an instruction.
 * Both selectors "cannot select". From here on, only SelectionDAG's has a capital. */
static char *describe_global_isel(const char *message)
{
    static cg_pattern_t failure =
        CG_PATTERN("(?i)^(?<verb>unable to (?:legalize|map)|instruction is not legal|"
                   "cannot select(?=: (?:[%$]|.*(?:\\bG_|\\(in function))))"
                   "(?: instruction)?: (?<instruction>.*)");
    static cg_pattern_t intrinsic = CG_PATTERN("intrinsic\\(@(llvm\\.[\\w.]+)");
    g_autoptr(GMatchInfo) match = cg_pattern_match(&failure, message);
    if (!match)
        return NULL;
    g_autofree char *printed_verb = cg_pattern_group(match, "verb");
    g_autofree char *verb = g_ascii_strdown(printed_verb, -1);
    g_autofree char *instruction = cg_pattern_group(match, "instruction");
    g_autofree char *name = cg_pattern_find(&intrinsic, instruction);
    if (name)
        return g_strconcat(verb, " intrinsic ", name, NULL);
    g_autofree char *opcode = machine_opcode(instruction);
    GString *out = g_string_new(NULL);
    g_string_printf(out, "%s %s", verb, opcode ? opcode : "an instruction");
    append_types(out, instruction);
    return g_string_free(out, FALSE);
}

/* TEXT as if the module's names were plain words, which the rules above know how to drop. */
static char *with_plain_names(const char *text, const char *function)
{
    static cg_rewrite_t names[] = {
        {CG_PATTERN(" \\(in function: .*"), " (in function: f)"},
        {CG_PATTERN("([@%]|%ir\\.|%ir-block\\.)\"[^\"]*\""), "\\1x"},
    };
    g_autofree char *name = cg_echo_unescape(function);
    if (!strpbrk(name, " '\""))
        return cg_rewrite(names, G_N_ELEMENTS(names), text);
    /* A name may also be some of LLVM's own words, so it counts only where a name is due. */
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *source = g_strconcat("(?<=function |function: |')", escaped, "(?!\\w)", NULL);
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW, 0, NULL);
    g_autofree char *plain =
        regex ? g_regex_replace_literal(regex, text, -1, 0, "f", 0, NULL) : NULL;
    return cg_rewrite(names, G_N_ELEMENTS(names), plain ? plain : text);
}

static char *normalise(const cg_crash_t *crash, const char *printed)
{
    /* C libraries space an assertion differently, but nothing else in it varies. */
    static cg_rewrite_t spacing = {CG_PATTERN("\\s+"), " "};
    if (crash->cause->kind == CG_LINE_ASSERTION)
        return cg_rewrite(&spacing, 1, printed);
    g_autofree char *message = with_plain_names(printed, crash->function);
    char *described = describe_global_isel(message);
    if (described)
        return described;
    static cg_pattern_t unselected = CG_PATTERN("(?i)^Cannot select: ");
    g_autofree char *node =
        cg_pattern_matches(&unselected, message) ? describe_node(message, crash->backend) : NULL;
    if (node)
        return g_strconcat("Cannot select ", node, NULL);

    g_autofree char *scrubbed = scrub(message);
    if (crash->cause->kind == CG_LINE_BAD_MACHINE_CODE || !*crash->detail)
        return g_steal_pointer(&scrubbed);
    g_autofree char *detail = with_plain_names(crash->detail, "");
    g_autofree char *node_name = describe_node(detail, crash->backend);
    return g_strconcat(scrubbed, node_name ? ": " : "", node_name, NULL);
}

/* Where the culprit has no name, Windows' code for the exception tells crashes apart. An access
 * violation is the plain crash of other systems. */
static char *describe_exception(const cg_crash_t *crash)
{
    g_autofree char *code = g_ascii_strup(crash->exception, -1);
    if (!*code || *crash->stack.culprit || g_str_equal(code, "C0000005"))
        return g_strdup("");
    return g_strconcat("Exception 0x", code, NULL);
}

char *cg_normalised_message(const cg_crash_t *crash)
{
    switch (crash->cause->kind) {
    case CG_LINE_OTHER:
        if (crash->outcome != CG_DIAGNOSTIC)
            return describe_exception(crash);
        break;
    case CG_LINE_SIGNAL: /* only an executor or a shell knows the signal */
    case CG_LINE_ABORT:  /* a corrupt heap shows in many ways */
        return g_strdup("");
    case CG_LINE_NO_MEMORY:
        return g_strdup("out of memory");
    case CG_LINE_BAD_COMMAND:
        return g_strdup(crash->message);
    default:
        break;
    }
    g_autofree char *message = g_strndup(crash->message, MESSAGE_MAX_BYTES);
    return normalise(crash, message);
}

const cg_backend_t *cg_node_intrinsic_owner(const char *normalised)
{
    const char *node = strstr(normalised, ": llvm.");
    return node && g_str_has_prefix(normalised, "Do not know how to ")
               ? cg_backend_owning(CG_INTRINSICS, cg_span_of(node + strlen(": ")))
               : NULL;
}

char *cg_generic_pass(const char *pass)
{
    if (g_str_has_suffix(pass, "Instruction Selection"))
        return g_strdup("Instruction Selection");
    size_t length = 0;
    if (!cg_backend_in_name(pass, &length))
        return g_strdup(pass);
    return g_strdup(pass + length + strspn(pass + length, " -"));
}

/* What later releases say in other words, or with another register. */
static cg_rewrite_t rewordings[] = {
    {CG_PATTERN("(?i)^could not (allocate (?:in|out)put reg)"), "couldn't \\1"},
    {CG_PATTERN("(?i)^(no libcall available for \\w+) with type \\w+$"), "\\1"},
    {CG_PATTERN("(?i)^(error while trying to spill) \\w+"), "\\1 a register"},
};

/* Messages that begin in lower case. All others begin with a capital. */
static cg_pattern_t lower_case_openings = CG_PATTERN(
    "^(?:unable to|cannot select G_|cannot select intrinsic|instruction is not legal|no libcall|"
    "ran out of|couldn't|stack |defined with|too many|only |aggregate |illegal \\wGPR|fixup |"
    "out of|return address|call to|failed to perform|inline as\\w+ requires|invalid operand|"
    "unimplemented op|unsupported (?:libcall|signed|dynamic|call|indirect|initializer)|"
    "input module|expected (?!a constant)|use of|\\w*(?:trunc|ext) source|"
    "(?:dyn_)?cast<|isa<|emitPrologue|llvm\\.)");

static const char *const proper_names[] = {
    "BPF",        "CPU",         "Combining", "Emscripten", "FastISel",    "FrameDestroy",
    "FrameSetup", "GHC",         "ISA",       "MBB",        "MCInst",      "MCOperand",
    "NVPTX",      "PHI",         "POWI",      "PTX",        "RV32",        "RV64",
    "SGPR",       "SmallVector", "Ty",        "VGPR",       "WebAssembly", "emitPrologue",
};

static gboolean append_word(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer unused)
{
    g_autofree char *word = g_match_info_fetch(match, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(proper_names); i++) {
        if (g_ascii_strcasecmp(word, proper_names[i]) == 0) {
            g_string_append(out, proper_names[i]);
            return FALSE;
        }
    }
    for (const char *at = word; *at; at++)
        g_string_append_c(out, g_ascii_tolower(*at));
    return FALSE;
}

/* A message is put in lower case, and then given the capitals that it most likely had in LLVM 22.
 * The second step tells no messages apart. It keeps most of the ids that users already know. */
char *cg_canonical_message(const char *normalised)
{
    /* Not LLVM's prose: a node, an opcode, a C++ name, and what stands for a detail. */
    static cg_pattern_t words =
        CG_PATTERN("(?:^Cannot select .*|^UNREACHABLE executed$|\\b(?:G_\\w+|\\w+(?:::\\w+)+|N|X|"
                   "PATH)\\b)(*SKIP)(*FAIL)|\\w+");
    g_autofree char *reworded = cg_rewrite(rewordings, G_N_ELEMENTS(rewordings), normalised);
    char *canonical =
        g_regex_replace_eval(cg_pattern_regex(&words), reworded, -1, 0, 0, append_word, NULL, NULL);
    if (!cg_pattern_matches(&lower_case_openings, canonical))
        *canonical = g_ascii_toupper(*canonical);
    return canonical;
}

char *cg_canonical_assertion(const char *condition)
{
    g_auto(GStrv) pieces = g_strsplit(condition, "\"", -1);
    for (guint i = 1, count = g_strv_length(pieces); i < count; i += 2) {
        g_autofree char *string = pieces[i];
        pieces[i] = cg_canonical_message(string);
    }
    return g_strjoinv("\"", pieces);
}

char *cg_canonical_names(const char *names)
{
    /* InstCombinerImpl has had its name for longer than any LLVM that is swept. */
    static cg_rewrite_t suffixes = {
        CG_PATTERN("(?m)(?<=\\w)(?<!InstCombiner)(?:Legacy|Impl)(?=::|$)"), ""};
    return cg_rewrite(&suffixes, 1, names);
}

char *cg_other_case(const char *text, gboolean is_assertion)
{
    char *other = g_strdup(text);
    gboolean is_in_string = FALSE;
    for (char *at = other; *at; at++) {
        if (is_assertion ? is_in_string && at[-1] == '"' : at == other)
            *at = g_ascii_islower(*at) ? g_ascii_toupper(*at) : g_ascii_tolower(*at);
        is_in_string ^= *at == '"';
    }
    return other;
}

gboolean cg_say_the_same(const char *a, const char *b)
{
    if (g_ascii_strcasecmp(a, b) == 0)
        return TRUE;
    g_autofree char *left = cg_rewrite(rewordings, G_N_ELEMENTS(rewordings), a);
    g_autofree char *right = cg_rewrite(rewordings, G_N_ELEMENTS(rewordings), b);
    return g_ascii_strcasecmp(left, right) == 0;
}

char *cg_message_stem(const char *normalised)
{
    const char *end = strstr(normalised, ": ");
    g_autofree char *start = g_ascii_strdown(normalised, end ? end - normalised : -1);
    return cg_rewrite(rewordings, G_N_ELEMENTS(rewordings), start);
}
