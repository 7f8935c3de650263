#include "worker/lib/crash/pasted.h"

#include <string.h>

#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/model/config.h"

enum {
    LINE_MAX_BYTES = 4096,
};

#define BLANKS " \t"
#define WORD G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

/* A log prefix, and then the start of a line that LLVM prints. */
static cg_pattern_t known_line = CG_PATTERN(
    "^(.{0,300}?)(?:PLEASE submit a bug|Stack dump:$|(?<!\\S)\\d+\\.\\s+(?:Running pass|Program "
    "arguments:)|\\s?#\\d+ +0x\\w+ |(?:rustc-)?LLVM ERROR: |(?:fatal )?error: error in backend: |"
    "UNREACHABLE executed|\\*\\*\\* Bad machine code|error: <unknown>:0:|in expression starting)");

/* What stands before LLVM's words in one line. */
struct prefix {
    cg_span_t text;    /* without the blanks at its end */
    size_t gap;        /* those blanks */
    gboolean is_loose; /* it is so distinctive that its words may vary, as "[INFO]" does */
};

static gboolean has_any(cg_span_t span, const char *characters)
{
    while (span.start < span.end && !strchr(characters, *span.start))
        span.start++;
    return span.start < span.end;
}

static gboolean read_prefix(const char *line, struct prefix *prefix)
{
    g_autofree char *found = cg_pattern_find(&known_line, line);
    if (!found || !*found || strlen(found) >= cg_echo_start(line) ||
        found[strspn(found, BLANKS)] == ';')
        return FALSE;
    size_t length = strlen(found);
    prefix->text = (cg_span_t){line, line + strlen(g_strchomp(found))};
    prefix->gap = length - cg_span_length(prefix->text);
    prefix->is_loose = has_any(prefix->text, G_CSET_DIGITS "[|");
    return TRUE;
}

/* A word, a number or one other character. */
static cg_span_t next_token(const char *text)
{
    text += strspn(text, BLANKS);
    return (cg_span_t){text, text + MAX(strspn(text, WORD), *text ? 1 : 0)};
}

static gboolean are_alike(const struct prefix *prefix, cg_span_t known, cg_span_t other)
{
    if (prefix->is_loose && has_any(known, WORD))
        return has_any(other, has_any(known, G_CSET_DIGITS) ? G_CSET_DIGITS "abcdef" : WORD);
    return cg_span_length(known) == cg_span_length(other) &&
           !memcmp(known.start, other.start, cg_span_length(known));
}

/* The rest of LINE after something like PREFIX, or NULL if it has none. */
static const char *past_prefix(const struct prefix *prefix, const char *line)
{
    for (const char *at = prefix->text.start; at < prefix->text.end;) {
        cg_span_t known = next_token(at);
        cg_span_t other = next_token(line);
        if (!are_alike(prefix, known, other))
            return NULL;
        at = known.end;
        line = other.end;
    }
    size_t blanks = strspn(line, BLANKS);
    gboolean is_indentation = !cg_span_length(prefix->text);
    if (line[blanks] && blanks < (is_indentation ? prefix->gap : MIN(prefix->gap, 1)))
        return NULL;
    return line + MIN(blanks, prefix->gap);
}

static gboolean is_in_run(const struct prefix *prefix, const char *line)
{
    return !*line || past_prefix(prefix, line);
}

/* Strips the run of lines around LINES[AT], but none before FLOOR. Returns where it ends, or FLOOR
 * if no other line has the prefix. */
static guint strip_run(const char **lines, guint at, guint floor, const struct prefix *prefix)
{
    guint first = at;
    guint end = at + 1;
    guint sharing = 0;
    while (first > floor && is_in_run(prefix, lines[first - 1]))
        sharing += *lines[--first] != '\0';
    while (lines[end] && is_in_run(prefix, lines[end]))
        sharing += *lines[end++] != '\0';
    for (guint i = first; sharing && i < end; i++) {
        const char *rest = past_prefix(prefix, lines[i]);
        lines[i] = rest ? rest : lines[i];
    }
    return sharing ? end : floor;
}

/* Removes what a build tool, CI system or logger has put before each line. The format is learnt
 * from the text before a line that LLVM is known to print, and must be shared by the lines next to
 * it. Comments of IR stay. Owned by the caller. */
static char *without_log_prefix(const char *text)
{
    g_autofree char *storage = g_strdup(text);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (char *rest = storage; rest;)
        g_ptr_array_add(all, strsep(&rest, "\n"));
    g_ptr_array_add(all, NULL);
    const char **lines = (const char **)all->pdata;
    for (guint at = 0, floor = 0; lines[at]; at = MAX(at + 1, floor)) {
        struct prefix prefix;
        if (read_prefix(lines[at], &prefix))
            floor = strip_run(lines, at, floor, &prefix);
    }
    return g_strjoinv("\n", (char **)all->pdata);
}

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
    return without_log_prefix(clean);
}

/* Such as "LINK : ", "ld.lld: error: " or "ERROR: LoadError: ", but no heading of a report. */
#define LABELS "(?:(?!(?i:title|subject|summary|re):)(?:fatal )?(?:[A-Z]:)?[^\\s:`;]+ ?: +){0,4}"
#define LINKER "\\S*?\\b(?:ld|lld|ld64|link|LINK)(?:[.-][\\w.-]+)? ?: +"
#define POWERSHELL_PLACE "(?!\\+).*:\\d+ \\w+:\\d+\\n"
#define JULIA_SIGNAL                                                                               \
    "(?:(?:\\[\\d+\\] )?signal \\(?(?:[4678]|1[01])\\b[^:\\n]*: .*|Exception: EXCEPTION_.*)\\n"
#define JULIA_FRAME                                                                                \
    "(?:(\\S+|operator .*?) at (.*?)(?: \\(unknown line\\)| \\[inlined\\])?|unknown function "     \
    "\\(ip.*)$"

/* Each rule is tried, in order, if the text has its hint. */
static struct wrapper {
    const char *hint;
    cg_rewrite_t rewrite;
} wrappers[] = {
    /* PowerShell wraps the first line of stderr, and then shows the command and the line again. */
    {"FullyQualifiedErrorId",
     {CG_PATTERN("(?m)(^\\S+ : .*|\\G(?!\\A).+)\\n(?=(?:.+\\n){1,8}?" POWERSHELL_PLACE
                 "\\+ )(?!" POWERSHELL_PLACE ")"),
      "\\1"}},
    {"FullyQualifiedErrorId",
     {CG_PATTERN("(?m)^\\S+ : (.*)\\n(?:" POWERSHELL_PLACE "\\+ (.*)\\n)?(?:.*\\n){0,8}?.*\\+ "
                 "FullyQualifiedErrorId.*(?:\\n *$)?"),
      "$ \\2\n\\1"}},
    /* MSBuild */
    {"proj]", {CG_PATTERN("(?m) \\[[A-Z]:\\\\[^]\\n]*proj\\]$"), ""}},
    /* swiftc */
    {"fatal error encountered",
     {CG_PATTERN("(?m)^.*error: fatal error encountered during compilation.*\\n+.*?note: "),
      "LLVM ERROR: "}},
    /* swiftc takes the "%llvm" of an intrinsic for a format. */
    {"<<INTERNAL ERROR", {CG_PATTERN("(?<=intrinsic )<<INTERNAL ERROR[^>\\n]*>>"), "%llvm"}},
    /* The dialog of Windows' C library becomes the line that it prints on a console. */
    {"Assertion failed!",
     {CG_PATTERN("Assertion failed!\\s+Program: .*\\s+File: (.*?),?\\s+Line:? (\\d+)\\s+"
                 "Expression: (.*)"),
      "Assertion failed: \\3, file \\1, line \\2"}},
    /* Julia's trace, if LLVM is near its top. */
    {" at ",
     {CG_PATTERN("(?m)^" JULIA_SIGNAL
                 "(?:.*in expression starting.*\\n)?(?=(?:.*\\n){0,12}.*(?i:llvm))"),
      "Stack dump:\n"}},
    {" at ",
     {CG_PATTERN("(?m)(^Stack dump:\\n|\\G(?!\\A)\\n)" JULIA_FRAME), "\\1#1 0x0 \\2 (\\3)"}},
    {"",
     {CG_PATTERN("(?m)^ *" LABELS "(?:(?i:LLVM error) ?|error in backend): +"), "LLVM ERROR: "}},
    {"error",
     {CG_PATTERN("(?m)^ *" LINKER "(?:fatal )?error ?: (?:LLVM gold plugin: )?(?!ld returned)"),
      "error: "}},
    /* A sentence goes on after its quotation. */
    {"`", {CG_PATTERN("(`(?:LLVM ERROR|(?:fatal error: )?error in backend): [^`\\n]*)`"), "\\1\n"}},
    /* A module keeps its crash in comments. */
    {";", {CG_PATTERN("(?m)^;+ (?:REPORTED: )?"), ""}},
};

/* Programs that embed or start LLVM report its failures in their own words. Returns the plain TEXT
 * with those failures as llc would print them. Owned by the caller. */
static char *unwrap(const char *text)
{
    char *result = cg_echo_fold(text);
    for (struct wrapper *rule = wrappers; rule < wrappers + G_N_ELEMENTS(wrappers); rule++) {
        if (!strstr(result, rule->hint))
            continue;
        g_autofree char *wrapped = result;
        result = cg_rewrite(&rule->rewrite, 1, wrapped);
    }
    return result;
}

/* Group 1 is a program with its folder, as a word of its own. */
#define PROGRAM(names)                                                                             \
    "(?<![^\\s`'\"(*;$>])(?!/opt\\s)((?:\"[^\"]*[/\\\\](?=[^\"\\s]+\" )|\"(?=\\S+\" "              \
    ")|[^\\s`'\"()*>]*[/\\\\])?(?:" names                                                          \
    ")(?:-\\d+(?:\\.\\d+)*)?(?:\\.exe)?(?:\"(?= ))?)(?![\\w/\\\\+-]|\\.\\w|: \\S+:)"
static cg_pattern_t backend_tool = CG_PATTERN(PROGRAM("llc|opt"));
static cg_pattern_t compiler =
    CG_PATTERN(PROGRAM("llc|opt|clang\\+\\+|clang-cl|clang|flang(?:-new)?|rustc|swiftc"));

/* The end of a prompt, or of what a tracing shell or lit prints before a command. Other prompts
 * need no rule, since a command that has only arguments up to the line's end is plain to see. */
static cg_pattern_t prompt =
    CG_PATTERN("(?:\\$|(?<!\\d)%|[\\w\\]~/\\\\] ?[#>]|\\xe2\\x9d\\xaf|^\\++|RUN:(?: at line "
               "\\d+\\S*)?|executed "
               "command:) *(?:(?:not|--crash|time|env|\\w+=\\S*) +)*$");

static cg_pattern_t flag_word = CG_PATTERN("^['\"]?--?([A-Za-z][\\w-]*)");
static cg_pattern_t file_word =
    CG_PATTERN("\\.(?:ll|bc|ir|mir|[cimos]|cc|cpp|cxx|ii|cu|rs|swift|f90|"
               "obj)\\b|^[<\"]?(?:[.~]*/|%\\w)|^<\\w+>$");
static cg_pattern_t shell_syntax = CG_PATTERN("^(?:[\\d&]?[|<>&\\\\]|-$|\\d+$)");

/* Ends WORD before the punctuation of the sentence around it. Returns whether there was any. */
static gboolean cut_punctuation(char *word)
{
    size_t length = strlen(word);
    size_t whole = length;
    while (length &&
           (strchr(".,:;!?*", word[length - 1]) || (word[length - 1] == ')' && !strchr(word, '('))))
        word[--length] = '\0';
    return length < whole;
}

static gboolean is_argument(const char *word, const char *previous)
{
    static cg_pattern_t lone_operator = CG_PATTERN("^[\\d&]?[|<>&]+$");
    g_autofree char *name = strchr(previous, '=') ? NULL : cg_pattern_find(&flag_word, previous);
    if (cg_pattern_matches(&flag_word, word) || cg_pattern_matches(&file_word, word))
        return TRUE;
    if (cg_pattern_matches(&shell_syntax, word))
        return *previous || *word == '<';
    return *word &&
           (name ? cg_flag_takes_value(name) : cg_pattern_matches(&lone_operator, previous));
}

/* Returns the place past those words at the start of TEXT that can be arguments. */
static const char *past_arguments(const char *text)
{
    static cg_pattern_t next_word =
        CG_PATTERN("^(\\s*(?:(?<=[\\s=])(?:'[^'`]*'|\"[^\"`]*\")|[^\\s`'\"])+)");
    g_autofree char *previous = g_strdup("");
    for (gboolean ended = FALSE; !ended;) {
        g_autofree char *spaced = cg_pattern_find(&next_word, text);
        if (!spaced)
            break;
        ended = cut_punctuation(spaced);
        const char *word = spaced + strspn(spaced, " \t");
        if (!is_argument(word, previous))
            break;
        text += strlen(spaced);
        g_free(previous);
        previous = g_strdup(word);
    }
    return text;
}

/* The first of PROGRAMS in LINE that has arguments. */
static char *command_with_arguments(cg_pattern_t *programs, const char *line, gboolean *is_typed)
{
    CG_EACH_MATCH (match, cg_pattern_match(programs, line)) {
        cg_span_t program = cg_match_span(match, 1, line);
        g_autofree char *before = cg_span_dup((cg_span_t){line, program.start});
        gboolean has_prompt = cg_pattern_matches(&prompt, before) && *program.end == ' ';
        const char *rest = has_prompt ? strchrnul(program.end, '`') : past_arguments(program.end);
        if (rest == program.end)
            continue;
        char *command = g_strchomp(cg_span_dup((cg_span_t){program.start, rest}));
        rest += strspn(rest, " \t`");
        *is_typed = (!*rest || *rest == '#') &&
                    (has_prompt || !before[strspn(before, " \t`")] ||
                     cg_pattern_matches(&file_word, command + cg_span_length(program)));
        return command;
    }
    return NULL;
}

/* Flags that stand apart from their program, as in "opt fails with `-a` and `-b`". */
static void append_loose_flags(GString *command, const char *sentence)
{
    static cg_pattern_t first =
        CG_PATTERN("^(?:(?!(?i:\\b(?:not|without|works|unless|buil[dt]))\\b).)*?(?:`|[,:] "
                   "+(?=(?:-\\S+ *)+$)|(?i:\\b(?:with|using|"
                   "pass(?:ing)?|add(?:ing)?|under|at|given|via|flags?|options?)):? "
                   "+['\"(*]*)(?=--?[A-Za-z])(.*)");
    static cg_pattern_t further =
        CG_PATTERN("^[`'\"*]*,? +(?:(?:and|with|plus) +)?[`'\"*]*(?=--?[A-Za-z])(.*)");
    for (char *flags = cg_pattern_find(&first, sentence); flags;) {
        g_autofree char *run = flags;
        const char *rest = past_arguments(run);
        g_string_append_printf(command, " %.*s", (int)(rest - run), run);
        flags = cg_pattern_find(&further, rest);
    }
}

static char *command_in_sentence(const char *sentence)
{
    static cg_pattern_t of_opt = CG_PATTERN("-passes[= ]");
    static cg_pattern_t of_llc = CG_PATTERN("-(?:mtriple|run-pass|verify-machineinstrs)\\b");
    g_autofree char *program = cg_pattern_find(&compiler, sentence);
    if (!program && cg_pattern_matches(&of_opt, sentence))
        program = g_strdup("opt");
    if (!program && cg_pattern_matches(&of_llc, sentence))
        program = g_strdup("llc");
    if (!program)
        return NULL;
    GString *command = g_string_new(program);
    append_loose_flags(command, sentence);
    return g_string_free(command, command->len == strlen(program));
}

static char *find_command(const char *line, gboolean *is_typed)
{
    static cg_pattern_t full_stop = CG_PATTERN("(?<=[.!?])\\s");
    g_autofree char *first = command_with_arguments(&compiler, line, is_typed);
    if (*is_typed)
        return g_steal_pointer(&first);
    char *command = command_with_arguments(&backend_tool, line, is_typed);
    if (command || first)
        return command ? command : g_steal_pointer(&first);
    g_auto(GStrv) sentences = g_regex_split(cg_pattern_regex(&full_stop), line, 0);
    for (char **sentence = sentences; sentence && *sentence && !command; sentence++)
        command = command_in_sentence(*sentence);
    return command;
}

char *cg_command_in_line(const char *line, gboolean *is_typed)
{
    static cg_pattern_t hint = CG_PATTERN("llc|opt|lang|rustc|swiftc|-pass|-mtriple|-verify-m");
    static cg_pattern_t compiles_nothing = CG_PATTERN(" --?version\\b");
    *is_typed = FALSE;
    if (strlen(line) > LINE_MAX_BYTES || !cg_pattern_matches(&hint, line) ||
        cg_pattern_matches(&compiles_nothing, line))
        return NULL;
    return find_command(line, is_typed);
}

/* "Stack dump:" is LLVM's own only if LLVM's words stand next to it. */
static gboolean is_label(const cg_lines_t *lines, const cg_line_t *dump)
{
    const cg_line_t *next = dump + 1;
    const cg_line_t *end = lines->lines + lines->count;
    while (next < end && !*next->text)
        next++;
    if (dump > lines->lines && strstr(dump[-1].text, " submit a bug"))
        return FALSE;
    return next == end || (next->kind != CG_LINE_FRAME && !g_ascii_isdigit(*next->text));
}

static void read_command(const cg_lines_t *lines, cg_line_t *line)
{
    if (line + 1 < lines->lines + lines->count && cg_echo_is_caret(line[1].text))
        return;
    gboolean is_typed = FALSE;
    g_autofree char *own = g_strndup(line->text, cg_echo_start(line->text));
    line->command = cg_command_in_line(own, &is_typed);
    if (is_typed && line->kind == CG_LINE_OTHER)
        line->kind = CG_LINE_PROMPT;
}

cg_lines_t *cg_pasted_lines(const char *plain)
{
    static cg_pattern_t fence = CG_PATTERN("^(?:```|~~~)(?!.*```)");
    static cg_pattern_t debugger = CG_PATTERN(
        "^(?:\\((?:gdb|lldb)\\)|Process \\d+ (?:stopped|launched)|Starting program: |\\* thread #|"
        "(?:Program|Thread .*) received signal )");
    g_autofree char *text = unwrap(plain);
    cg_lines_t *lines = cg_lines_read(text);
    guint fences = 0;
    for (cg_line_t *line = lines->lines; line < lines->lines + lines->count; line++) {
        fences += (guint)cg_pattern_matches(&fence, line->text);
        line->fences = fences;
        if (line->kind == CG_LINE_DUMP && is_label(lines, line))
            line->kind = CG_LINE_OTHER;
        else if (line->kind == CG_LINE_OTHER && cg_pattern_matches(&debugger, line->text))
            line->kind = CG_LINE_DEBUGGER;
        else if (line->kind == CG_LINE_OTHER || line->in_prose)
            read_command(lines, line);
    }
    return lines;
}
