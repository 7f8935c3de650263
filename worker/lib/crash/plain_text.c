#include "worker/lib/crash/plain_text.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "worker/lib/crash/log_prefix.h"

/* Mails leave the < and > of the report unescaped, so only known tags can be taken for tags. */
#define ATTRIBUTES "(?:\\s+[\\w-]+=(?:\"[^\"\\n]*\"|'[^'\\n]*'|[^\\s>]+)){0,20}\\s*/?>"
static cg_rewrite_t tags[] = {
    {CG_PATTERN("(?i)<(?:br|/p|/div|/li|/tr|/h[1-6])" ATTRIBUTES "(?:\\r?\\n)?"), "\n"},
    {CG_PATTERN("(?i)</?(?:pre|blockquote)" ATTRIBUTES), "\n"},
    {CG_PATTERN("(?i)</?(?:html|head|meta|body|title|table|thead|tbody|tr|th|td|div|span|font|code|"
                "tt|details|summary|strong|em|ul|ol|li|h[1-6]|hr|img|(?-i:[abip]))" ATTRIBUTES),
     ""},
};

static cg_rewrite_t characters[] = {
    {CG_PATTERN("\\r+\\n?"), "\n"},
    {CG_PATTERN("\\xef\\xbb\\xbf|\\xe2\\x80\\x8b|\\x1b\\[[0-9;]*[mK]"), ""},
    {CG_PATTERN("\\xc2\\xa0|\\xe2\\x80[\\x87\\xaf]"), " "},
    {CG_PATTERN("\\xe2\\x80[\\x98\\x99]"), "'"},
    {CG_PATTERN("\\xe2\\x80[\\x9c\\x9d]"), "\""},
    /* The commonest prefixes go even from a lone line, and from IR. */
    {CG_PATTERN(
         "(?m)^(?:"
         " {0,8}\\d{0,4}> ?" /* mail, MSBuild */
         "|# \\| ?"          /* lit */
         "| {0,8}\\[?(?:\\d{4}-\\d\\d-\\d\\d[T ])?\\d\\d:\\d\\d:\\d\\d[\\d.,]*Z?\\]? " /* CI */
         "|\\[\\d+,\\d+\\]<std(?:err|out)>: ?"                                         /* mpirun */
         "){1,16}"),
     ""},
};

static const struct {
    const char *name;
    gunichar character;
} entities[] = {
    {"lt", '<'},    {"gt", '>'},     {"amp", '&'},    {"quot", '"'},  {"apos", '\''}, {"nbsp", ' '},
    {"grave", '`'}, {"lsquo", '\''}, {"rsquo", '\''}, {"ldquo", '"'}, {"rdquo", '"'},
};

/* 0 for an entity that is not known. */
static gunichar entity_character(const char *name)
{
    if (name[0] == '#') {
        gboolean hex = g_ascii_tolower(name[1]) == 'x';
        return (gunichar)g_ascii_strtoull(name + 1 + hex, NULL, hex ? 16 : 10);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(entities); i++) {
        if (g_str_equal(name, entities[i].name))
            return entities[i].character;
    }
    return 0;
}

static gboolean append_entity(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer unused)
{
    g_autofree char *name = g_match_info_fetch(match, 1);
    gunichar character = entity_character(name);
    if (character && g_unichar_validate(character))
        g_string_append_unichar(out, character);
    else
        g_string_append_printf(out, "&%s;", name);
    return FALSE;
}

static gboolean append_escape(const GMatchInfo *match, GString *out, G_GNUC_UNUSED gpointer unused)
{
    g_autofree char *digits = g_match_info_fetch(match, 1);
    if (digits && *digits)
        g_string_append_c(out, (char)g_ascii_strtoull(digits, NULL, 16));
    return FALSE;
}

/* Mail is stored quoted-printable, which would turn every "=" of the IR into "=3D". */
static char *decode_mail(const char *text)
{
    static cg_pattern_t header = CG_PATTERN("(?im)^Content-Transfer-Encoding: *quoted-printable");
    static cg_pattern_t escape = CG_PATTERN("=(?:\\r?\\n|([0-9A-F]{2}))");
    char *decoded = cg_pattern_matches(&header, text)
                        ? g_regex_replace_eval(cg_pattern_regex(&escape), text, -1, 0, 0,
                                               append_escape, NULL, NULL)
                        : NULL;
    return decoded ? decoded : g_strdup(text);
}

char *cg_plain_text(const char *document)
{
    static cg_pattern_t html =
        CG_PATTERN("(?i)</(?:pre|p|div|td|code|body|html|details|span)>|<(?:pre|br ?/?)>");
    /* A mail of a report that already held entities has them escaped twice. */
    static cg_pattern_t entity =
        CG_PATTERN("&(?:amp;)?(#\\d{1,7}|#[xX][[:xdigit:]]{1,6}|[a-z]{2,5});");

    g_autofree char *text = decode_mail(document);
    size_t tag_rules = cg_pattern_matches(&html, text) ? G_N_ELEMENTS(tags) : 0;
    g_autofree char *untagged = cg_rewrite(tags, tag_rules, text);
    g_autofree char *decoded = g_regex_replace_eval(cg_pattern_regex(&entity), untagged, -1, 0, 0,
                                                    append_entity, NULL, NULL);
    g_autofree char *clean =
        cg_rewrite(characters, G_N_ELEMENTS(characters), decoded ? decoded : untagged);
    return cg_without_log_prefix(clean);
}
