#include "worker/lib/ir/backport.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/ir/bitcode.h"
#include "worker/lib/ir/lexer.h"
#include "worker/lib/ir/tidy.h"

enum {
    /* This version reads "ptr" only under a flag, which turns typed pointers into opaque ones. */
    LLVM_WITH_POINTER_MODES = 14,
    LAST_LLVM_WITH_POINTER_FLAG = 16,
};

/* A floating-point constant as LLVM 23 prints it. Older versions read only hexadecimal forms
 * exactly. */
#define LITERAL                                                                                    \
    "(?:f0x(?<bits>[[:xdigit:]]{1,32})|[-+](?<special>inf|qnan|s?nan)(?:\\(0x(?<payload>"          \
    "[[:xdigit:]]{1,32})\\))?|[-+]?(?<decimal>\\d{1,99}\\.\\d{0,99})(?:e(?<power>[-+]?\\d{1,4}))?" \
    ")(?![\\w.:])"

__extension__ typedef unsigned __int128 bits_t;

/* A ppc_fp128 is a pair of doubles, and is given by the first. An x86_fp80 also stores the integer
 * bit that the others imply. */
static const struct format {
    const char *type;
    char letter; /* after "0x" */
    int exponent_bits, fraction_bits;
} formats[] = {
    {"half", 'H', 5, 10},       {"bfloat", 'R', 8, 7},   {"float", 0, 8, 23},
    {"double", 0, 11, 52},      {"fp128", 'L', 15, 112}, {"x86_fp80", 'K', 15, 63},
    {"ppc_fp128", 'M', 11, 52},
};

/* A fixed-point number that holds the range of every format. No C type does on every host. */
enum {
    LIMB_BITS = 32,
    LIMBS = 1100,
    POINT = LIMBS / 2 * LIMB_BITS
};
typedef struct {
    guint32 limbs[LIMBS];
} fixed_t;

/* NUMBER is an integer. */
static void multiply_by_ten(fixed_t *number, guint32 addend)
{
    guint64 carry = addend;
    for (int i = LIMBS / 2; i < LIMBS; i++, carry >>= LIMB_BITS) {
        carry += number->limbs[i] * (guint64)10;
        number->limbs[i] = (guint32)carry;
    }
}

static void divide_by_ten(fixed_t *number)
{
    guint64 rest = 0;
    for (int i = LIMBS; i-- > 0; rest %= 10) {
        rest = rest << LIMB_BITS | number->limbs[i];
        number->limbs[i] = (guint32)(rest / 10);
    }
}

static gboolean bit_at(const fixed_t *number, int place)
{
    return (number->limbs[place / LIMB_BITS] >> place % LIMB_BITS & 1) != 0;
}

/* DECIMAL times ten to the POWER, rounded to a significand with FRACTION_BITS. *EXPONENT is the
 * least that is allowed, and becomes that of the significand's integer bit. */
static bits_t round_decimal(const char *decimal, int power, int fraction_bits, int *exponent)
{
    fixed_t number = {{0}};
    for (const char *digit = decimal; *digit; digit++) {
        if (*digit == '.')
            power -= (int)strlen(digit + 1);
        else
            multiply_by_ten(&number, (guint32)(*digit - '0'));
    }
    for (; power > 0; power--)
        multiply_by_ten(&number, 0);
    for (; power < 0; power++)
        divide_by_ten(&number);
    int top = LIMBS * LIMB_BITS - 1;
    while (top > POINT + *exponent && !bit_at(&number, top))
        top--;
    *exponent = top - POINT;
    bits_t significand = 0;
    int place = top;
    for (; place >= top - fraction_bits; place--)
        significand = significand << 1 | (bits_t)bit_at(&number, place);
    gboolean is_half_or_more = bit_at(&number, place);
    gboolean is_tie = is_half_or_more;
    while (is_tie && place-- > 0)
        is_tie = !bit_at(&number, place);
    return significand + (is_tie ? significand & 1 : (bits_t)is_half_or_more);
}

static bits_t read_hex(const char *digits)
{
    bits_t bits = 0;
    for (; *digits; digits++)
        bits = bits << 4 | (bits_t)g_ascii_xdigit_value(*digits);
    return bits;
}

static guint64 bits_of(double value)
{
    guint64 bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* What the first double of a ppc_fp128 leaves of DECIMAL. */
static guint64 second_double(const char *decimal, int power, gboolean is_negative)
{
    enum {
        PAIR_FRACTION_BITS = 105
    };
    int exponent = DBL_MIN_EXP - 1 + DBL_MANT_DIG;
    bits_t whole = round_decimal(decimal, power, PAIR_FRACTION_BITS, &exponent);
    bits_t first = (bits_t)(double)whole;
    double rest = whole < first ? -(double)(first - whole) : (double)(whole - first);
    return whole == first
               ? 0
               : bits_of(ldexp(is_negative ? -rest : rest, exponent - PAIR_FRACTION_BITS));
}

/* The bits of the LITERAL in MATCH, as "f0x" would give them. */
static bits_t read_literal(const GMatchInfo *match, const struct format *format)
{
    g_autofree char *literal = g_match_info_fetch(match, 0);
    g_autofree char *hex = cg_pattern_group(match, "bits");
    g_autofree char *special = cg_pattern_group(match, "special");
    g_autofree char *payload = cg_pattern_group(match, "payload");
    g_autofree char *decimal = cg_pattern_group(match, "decimal");
    g_autofree char *power_text = cg_pattern_group(match, "power");
    if (*hex)
        return read_hex(hex);
    int power = (int)g_ascii_strtoll(power_text, NULL, 10);
    int least = 2 - (1 << (format->exponent_bits - 1));
    bits_t one = (bits_t)1 << format->fraction_bits;
    bits_t sign = one << format->exponent_bits;
    bits_t bits = 0;
    if (*special) {
        gboolean is_quiet = *special == 'q' || *special == 'n';
        bits = (sign - one) | (is_quiet ? one >> 1 : 0) | read_hex(payload);
    } else {
        int exponent = least;
        bits = round_decimal(decimal, power, format->fraction_bits, &exponent);
        bits += one * (bits_t)(exponent - least);
    }
    gboolean has_integer_bit = bits >= one;
    bits |= *literal == '-' ? sign : 0;
    if (format->letter == 'K')
        return ((bits >> format->fraction_bits) * 2 + (bits_t)has_integer_bit) * one +
               (bits & (one - 1));
    if (format->letter == 'M' && *decimal)
        bits |= (bits_t)second_double(decimal, power, *literal == '-') << 64;
    return bits;
}

/* A float is written as the double of the same value. The hardware would make a NaN quiet. */
static guint64 widen(guint32 bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    guint64 wide = bits_of(value);
    guint64 quiet = (guint64)1 << (DBL_MANT_DIG - 2);
    return isnan(value) && !(bits >> (FLT_MANT_DIG - 2) & 1) ? wide & ~quiet : wide;
}

static void append_older_form(GString *out, const struct format *format, bits_t bits)
{
    unsigned long long low = (guint64)bits;
    unsigned long long high = (guint64)(bits >> 64);
    if (!format->letter)
        g_string_append_printf(out, "0x%016llX", *format->type == 'f' ? widen((guint32)low) : low);
    else if (format->letter == 'K')
        g_string_append_printf(out, "0xK%04llX%016llX", high, low);
    else if (strchr("LM", format->letter))
        g_string_append_printf(out, "0x%c%016llX%016llX", format->letter, low, high);
    else
        g_string_append_printf(out, "0x%c%04llX", format->letter, low);
}

/* Whether TEXT begins with a floating-point constant that an LLVM before 23 may reject. */
static gboolean starts_newer_float(const char *text)
{
    static cg_pattern_t literal = CG_PATTERN("^" LITERAL);
    return cg_pattern_matches(&literal, text);
}

/* A constant has the last floating-point type before it, which DATA keeps. */
static gboolean respell(const GMatchInfo *match, GString *out, gpointer data)
{
    const struct format **format = data;
    g_autofree char *word = g_match_info_fetch(match, 0);
    gboolean is_type = FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && !is_type; i++) {
        is_type = g_str_equal(word, formats[i].type);
        *format = is_type ? &formats[i] : *format;
    }
    if (*format && starts_newer_float(word))
        append_older_form(out, *format, read_literal(match, *format));
    else
        g_string_append(out, word);
    return FALSE;
}

/* MODULE with the bits of each such constant in the older hexadecimal forms, which are exact.
 * Owned by the caller. */
static char *with_older_floats(const char *module)
{
    static cg_pattern_t words =
        CG_PATTERN("(?:\"[^\"]*+\"|;.*|[%@!$][-\\w.$]++)(*SKIP)(*FAIL)|" LITERAL "|[-\\w.$]++:?");
    const struct format *format = NULL;
    return g_regex_replace_eval(cg_pattern_regex(&words), module, -1, 0, 0, respell, &format, NULL);
}

#define MASKED_ACCESS "@llvm\\.masked\\.(?:load|store|gather|scatter)\\.[^(]*\\("
#define DENORMAL_MODE "\"denormal-fp-math(?:-f32)?\"=\""
#define BEFORE_MASK ", (?=<[^>]* x i1>)"

/* Where in MODULE the parser stopped, or NULL if COMPLAINT is not the parser's. */
static const char *place_in(const char *module, const char *complaint)
{
    static cg_pattern_t position = CG_PATTERN(":(\\d+:\\d+): error: ");
    g_autofree char *numbers = cg_pattern_find(&position, complaint);
    if (!numbers)
        return NULL;
    char *colon = NULL;
    guint64 line = g_ascii_strtoull(numbers, &colon, 10);
    guint64 column = g_ascii_strtoull(colon + 1, NULL, 10);
    cg_span_t rest = cg_span_of(module);
    for (; line > 1 && cg_span_length(rest); line--)
        cg_lex_line(&rest);
    return column && column <= cg_span_length(rest) ? rest.start + column - 1 : NULL;
}

static char *line_around(const char *module, const char *place)
{
    const char *start = place;
    while (start > module && start[-1] != '\n')
        start--;
    return g_strndup(start, strcspn(start, "\n"));
}

static char *replace_matches(const char *source, const char *module, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(source, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(regex, module, -1, 0, replacement, 0, NULL);
}

/* The parser has said which word it does not know. The code depends on a type or a calling
 * convention, so those stay. Without an opcode the module still does not parse. */
static char *without_word(const char *module, const char *place)
{
    g_autofree char *word =
        g_strndup(place, strspn(place, "abcdefghijklmnopqrstuvwxyz_0123456789"));
    cg_token_t token = cg_lex_peek(cg_span_of(word));
    if (!g_ascii_islower(*word) || cg_token_starts_type(token) || g_str_has_suffix(word, "cc") ||
        place == module || !strchr(" (", place[-1]))
        return NULL;
    /* A word such as "errnomem:" is part of an attribute, which then goes as a whole. */
    gboolean is_inner = place[strlen(word)] == ':' || place[-1] == '(';
    g_autofree char *source = g_strdup_printf(
        is_inner ? "\"[^\"]*+\"(*SKIP)(*FAIL)| [a-z_]+\\([^()\\n]*\\b%s\\b[^()\\n]*\\)"
                 : "\"[^\"]*+\"(*SKIP)(*FAIL)| %s(\\((?:[^()\\n]++|(?1))*\\))?(?![\\w.:])",
        word);
    return replace_matches(source, module, "");
}

/* The lanes are those of the last vector type before "splat" on its line. */
static gboolean expand_splat(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer data)
{
    g_autofree char *start = cg_pattern_group(match, "start");
    g_autofree char *lanes = cg_pattern_group(match, "lanes");
    g_autofree char *element = cg_pattern_group(match, "element");
    g_string_append(out, start);
    for (guint64 i = 0, count = g_ascii_strtoull(lanes, NULL, 10); i < count; i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "<", element);
    g_string_append_c(out, '>');
    return FALSE;
}

static char *without_splats(const char *module)
{
    static cg_pattern_t splat = CG_PATTERN("(?<start><(?<lanes>\\d{1,4}) x [^<>\\n]*>[^<>\\n]*?)"
                                           "\\bsplat \\((?<element>[^()\\n]*)\\)");
    return g_regex_replace_eval(cg_pattern_regex(&splat), module, -1, 0, 0, expand_splat, NULL,
                                NULL);
}

/* LLVM 22 took the size out of lifetime markers, and made a masked access's alignment an
 * attribute. */
static char *with_older_intrinsics(const char *module, const char *complaint)
{
    static cg_rewrite_t lifetimes[] = {
        {CG_PATTERN("(?m)^(declare .*@llvm\\.lifetime\\.[^(]*\\()(?=ptr)"), "\\1i64, "},
        {CG_PATTERN("(@llvm\\.lifetime\\.[^(]*\\()(?=ptr)"), "\\1i64 -1, "},
    };
    static cg_rewrite_t masked[] = {
        {CG_PATTERN("(?m)^(declare .*" MASKED_ACCESS ".*?ptr[^,]*)" BEFORE_MASK), "\\1, i32, "},
        {CG_PATTERN("(" MASKED_ACCESS ".*?ptr[^,]*?) align (\\d+)( [^,]*)" BEFORE_MASK),
         "\\1\\3, i32 \\2, "},
        {CG_PATTERN("(" MASKED_ACCESS ".*?ptr[^,]*)" BEFORE_MASK), "\\1, i32 1, "},
    };
    if (strstr(complaint, "@llvm.lifetime."))
        return cg_rewrite(lifetimes, G_N_ELEMENTS(lifetimes), module);
    return strstr(complaint, "@llvm.masked.") ? cg_rewrite(masked, G_N_ELEMENTS(masked), module)
                                              : NULL;
}

/* LLVM 23 gave each block of assembly a target, and several lines. */
static char *with_older_module_asm(const char *module)
{
    static cg_rewrite_t blocks[] = {
        {CG_PATTERN("(?m)^module asm\\s*(?:\\((?:\"[^\"]*\"|[^\")])*\\))?\\s*"), "module asm "},
        {CG_PATTERN("(?m)(?:^module asm |\\G(?!\\A))\"[^\"]*\"\\K\\s+(?=\")"), "\nmodule asm "},
    };
    return cg_rewrite(blocks, G_N_ELEMENTS(blocks), module);
}

/* Before LLVM 23 this was two string attributes. It chooses instructions, so it is no hint. */
static char *with_older_denormal_modes(const char *module)
{
    static cg_rewrite_t modes[] = {
        {CG_PATTERN("\\bdenormal_fpenv\\(([\\w|]+), (float: )"),
         "denormal_fpenv(\\1) denormal_fpenv(\\2"},
        {CG_PATTERN("\\bdenormal_fpenv\\(float: ([\\w|]+)\\)"), "\"denormal-fp-math-f32\"=\"\\1\""},
        {CG_PATTERN("\\bdenormal_fpenv\\(([\\w|]+)\\)"), "\"denormal-fp-math\"=\"\\1\""},
        {CG_PATTERN(DENORMAL_MODE "\\w+\\K\\|"), ","},
        {CG_PATTERN(DENORMAL_MODE "(?:preserve|positive)\\K(?=sign|zero)"), "-"},
        {CG_PATTERN(DENORMAL_MODE "[\\w-]+,(?:preserve|positive)\\K(?=sign|zero)"), "-"},
    };
    return cg_rewrite(modes, G_N_ELEMENTS(modes), module);
}

/* LLVM gives an intrinsic its attributes whatever the module says, so those are no loss. */
static char *without_intrinsics(const char *module)
{
    g_autofree char *rest = replace_matches("(?m)^declare .*@llvm\\..*\\n?", module, "");
    return cg_tidy_unused(rest);
}

static char *dropping_word(const char *module, const char *place, char **dropped)
{
    char *older = without_word(module, place);
    g_autofree char *before = older && dropped ? without_intrinsics(module) : NULL;
    g_autofree char *after = before ? without_intrinsics(older) : NULL;
    if (before && !g_str_equal(before, after))
        *dropped = g_strndup(place, strcspn(place, " ,:()\n"));
    return older;
}

static char *step_at(const char *module, const char *place, char **dropped)
{
    static cg_pattern_t debug_info = CG_PATTERN("^ +#dbg_|^!\\d+ = (?:distinct )?!DI");
    g_autofree char *line = line_around(module, place);
    if (cg_pattern_matches(&debug_info, line)) {
        g_autofree char *stripped = cg_tidy_debug_info(module);
        if (dropped)
            *dropped = g_strdup("this form of debug info");
        return cg_tidy_unused(stripped);
    }
    if (g_str_has_prefix(line, "target datalayout"))
        return replace_matches("(?m)^target datalayout = .*\\n", module, "");
    if (g_str_has_prefix(line, "module asm") || line[strspn(line, " ")] == '"')
        return with_older_module_asm(module);
    if (starts_newer_float(place))
        return with_older_floats(module);
    if (g_str_has_prefix(place, "denormal_fpenv("))
        return with_older_denormal_modes(module);
    return g_str_has_prefix(place, "splat ") ? without_splats(module)
                                             : dropping_word(module, place, dropped);
}

char *cg_backport(const char *module, const char *complaint, char **dropped)
{
    const char *place = place_in(module, complaint);
    g_autofree char *older =
        place ? step_at(module, place, dropped) : with_older_intrinsics(module, complaint);
    return older && !g_str_equal(older, module) ? g_steal_pointer(&older) : NULL;
}

const char *cg_pointer_flag(guint major, GBytes *module)
{
    static cg_pattern_t opaque_pointer =
        CG_PATTERN("(?:\"[^\"]*+\"|;.*)(*SKIP)(*FAIL)|(?<![-\\w.%@!$])ptr(?![-\\w.:$])");
    if (major != LLVM_WITH_POINTER_MODES || !module || cg_is_bitcode(module))
        return NULL;
    g_autoptr(GMatchInfo) match = cg_pattern_match_span(&opaque_pointer, cg_span_of_bytes(module));
    return match ? CG_OPAQUE_POINTERS : NULL;
}

static void set_flag(GPtrArray *words, const char *flag, gboolean is_wanted)
{
    guint place = 0;
    gboolean is_there = g_ptr_array_find_with_equal_func(words, flag, g_str_equal, &place);
    if (is_there && !is_wanted)
        g_ptr_array_remove_index(words, place);
    else if (is_wanted && !is_there)
        g_ptr_array_add(words, (char *)flag);
}

cg_config_t cg_config_on(const cg_config_t *config, const char *version, GBytes *module)
{
    guint major = (guint)g_ascii_strtoull(version, NULL, 10);
    gboolean knows_flag = major >= LLVM_WITH_POINTER_MODES && major <= LAST_LLVM_WITH_POINTER_FLAG;
    gboolean needs_flag = cg_pointer_flag(major, module) != NULL;
    cg_config_t fitted = *config;
    fitted.llvm = version;
    fitted.stages = NULL;
    for (guint i = 0; i < config->stages->count; i++) {
        const cg_stage_t *stage = cg_stages_at(config->stages, i);
        g_autoptr(GPtrArray) words = g_ptr_array_new();
        for (const char *const *word = stage->argv; *word; word++)
            g_ptr_array_add(words, (char *)*word);
        if (needs_flag || !knows_flag)
            set_flag(words, CG_OPAQUE_POINTERS, needs_flag);
        gboolean is_new = cg_may_use_new_pass_manager(stage, version);
        if (config->verify && cg_config_is_written(config) &&
            is_new != cg_may_use_new_pass_manager(stage, config->llvm)) {
            set_flag(words, "-verify-machineinstrs", TRUE);
            set_flag(words, CG_VERIFY_EACH, is_new);
        }
        g_ptr_array_add(words, NULL);
        fitted.stages = cg_stage(fitted.stages, (const char *const *)words->pdata);
    }
    return fitted;
}
