/* Any edit that can change a result must raise CG_SIGNATURE_VERSION.
 *
 * A message is put in lower case, and then given the capitals that it most likely had in LLVM 22.
 * The second step tells no messages apart. It keeps most of the ids that users already know. */
#include "worker/lib/crash/wording.h"

#include <string.h>

#include "proto/base/pattern.h"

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

static const char *const names[] = {
    "BPF",        "CPU",         "Combining", "Emscripten", "FastISel",    "FrameDestroy",
    "FrameSetup", "GHC",         "ISA",       "MBB",        "MCInst",      "MCOperand",
    "NVPTX",      "PHI",         "POWI",      "PTX",        "RV32",        "RV64",
    "SGPR",       "SmallVector", "Ty",        "VGPR",       "WebAssembly", "emitPrologue",
};

static gboolean append_word(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer unused)
{
    g_autofree char *word = g_match_info_fetch(match, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_ascii_strcasecmp(word, names[i]) == 0) {
            g_string_append(out, names[i]);
            return FALSE;
        }
    }
    for (const char *at = word; *at; at++)
        g_string_append_c(out, g_ascii_tolower(*at));
    return FALSE;
}

char *cg_usual_wording(const char *normalised)
{
    /* Not LLVM's prose: a node, an opcode, a C++ name, and what stands for a detail. */
    static cg_pattern_t words =
        CG_PATTERN("(?:^Cannot select .*|^UNREACHABLE executed$|\\b(?:G_\\w+|\\w+(?:::\\w+)+|N|X|"
                   "PATH)\\b)(*SKIP)(*FAIL)|\\w+");
    g_autofree char *reworded = cg_rewrite(rewordings, G_N_ELEMENTS(rewordings), normalised);
    char *usual =
        g_regex_replace_eval(cg_pattern_regex(&words), reworded, -1, 0, 0, append_word, NULL, NULL);
    if (!cg_pattern_matches(&lower_case_openings, usual))
        *usual = g_ascii_toupper(*usual);
    return usual;
}

char *cg_usual_assertion(const char *condition)
{
    g_auto(GStrv) pieces = g_strsplit(condition, "\"", -1);
    for (guint i = 1, count = g_strv_length(pieces); i < count; i += 2) {
        g_autofree char *string = pieces[i];
        pieces[i] = cg_usual_wording(string);
    }
    return g_strjoinv("\"", pieces);
}

char *cg_usual_names(const char *names)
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
