#include "worker/lib/ir/float_literals.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "proto/base/pattern.h"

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
    if (*format && cg_starts_newer_float(word))
        append_older_form(out, *format, read_literal(match, *format));
    else
        g_string_append(out, word);
    return FALSE;
}

gboolean cg_starts_newer_float(const char *text)
{
    static cg_pattern_t literal = CG_PATTERN("^" LITERAL);
    return cg_pattern_matches(&literal, text);
}

char *cg_with_older_floats(const char *module)
{
    static cg_pattern_t words =
        CG_PATTERN("(?:\"[^\"]*+\"|;.*|[%@!$][-\\w.$]++)(*SKIP)(*FAIL)|" LITERAL "|[-\\w.$]++:?");
    const struct format *format = NULL;
    return g_regex_replace_eval(cg_pattern_regex(&words), module, -1, 0, 0, respell, &format, NULL);
}
