/* Crash text as people paste it. */
#include <string.h>

#include "worker/lib/crash/pasted.h"
#include "worker/lib/crash/signature.h"

#define FIXTURES CG_SOURCE_DIR "/tests/fixtures/crashes"

enum {
    FILE_NAME,
    CAUSE,
    OUTCOME,
    VERDICT,
    TITLE,
    PASS,
    FRAME,
    COMMAND
};

static char *read_fixture(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(FIXTURES, folder, name, NULL);
    char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

/* One row for each crash, in the order of each file. */
static GPtrArray *read_expectations(void)
{
    g_autofree char *table = read_fixture("", "pasted.tsv");
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (char **line = lines + 1; **line; line++)
        g_ptr_array_add(rows, g_strsplit(*line, "\t", -1));
    return rows;
}

static void check_row(char **row, const cg_signature_t *crash)
{
    g_assert_cmpstr(cg_outcome_name(crash->outcome), ==, row[OUTCOME]);
    g_assert_cmpstr(cg_verdict_name(crash->verdict), ==, row[VERDICT]);
    g_assert_cmpstr(crash->title, ==, row[TITLE]);
    g_assert_cmpstr(crash->pass, ==, row[PASS]);
    g_assert_cmpstr(crash->frames[0] ? crash->frames[0] : "", ==, row[FRAME]);
    g_assert_cmpstr(crash->command, ==, row[COMMAND]);
}

static void test_every_layout(void)
{
    g_autoptr(GPtrArray) rows = read_expectations();
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    while (ids->len < rows->len) {
        const char *name = ((char **)rows->pdata[ids->len])[FILE_NAME];
        g_autofree char *text = read_fixture("pasted", name);
        g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
        g_assert_cmpuint(crashes->len, >, 0);
        g_assert_cmpuint(ids->len + crashes->len, <=, rows->len);
        for (guint i = 0; i < crashes->len; i++) {
            const cg_signature_t *crash = crashes->pdata[i];
            char **row = rows->pdata[ids->len];
            g_assert_cmpstr(row[FILE_NAME], ==, name);
            check_row(row, crash);
            g_ptr_array_add(ids, g_strdup(crash->id));
        }
    }
    for (guint a = 0; a < rows->len; a++) {
        for (guint b = 0; b < a; b++)
            g_assert_cmpint(
                g_str_equal(ids->pdata[a], ids->pdata[b]), ==,
                g_str_equal(((char **)rows->pdata[a])[CAUSE], ((char **)rows->pdata[b])[CAUSE]));
    }
}

static char *ids_in(const char *text)
{
    g_autoptr(GPtrArray) crashes = cg_signatures_in(text);
    GString *ids = g_string_new(NULL);
    for (guint i = 0; i < crashes->len; i++)
        g_string_append_printf(ids, "%s ", ((cg_signature_t *)crashes->pdata[i])->id);
    return g_string_free(ids, FALSE);
}

static void test_pasting_again_keeps_the_id(void)
{
    static const char *const changes[][2] = {
        {"\n", "\r\n"},
        {"(?m)^", "> "},
        {"(?m)^", "> > "},
        {"(?m)^", "12>"},
        {"(?m)^", "    "},
        {"\\A", "\xef\xbb\xbf"},
        {"[ \t]", "\xc2\xa0"},
        {"0x[0-9a-f]+", "0xdeadbeef"},
        {"(cpp|h|inc):\\d+", "\\1:9"},
        {"/src/", "/home/some one/work/"},
        {"\\./(?:nptl|stdlib|intl)/", "/elsewhere/"},
        {"Assertion `", "Assertion '"},
        {"Running pass '(.*)' on (\\w+) '(.*)'", "Running pass \"\\1\" on \\2 \"\\3\""},
        {">", "&gt;"},
        {"(?s).+", "Some words.\n```\n\\0\n```\nMore words.\n"},
    };
    g_autoptr(GPtrArray) rows = read_expectations();
    for (guint i = 0; i < rows->len; i++) {
        const char *name = ((char **)rows->pdata[i])[FILE_NAME];
        g_autofree char *text = read_fixture("pasted", name);
        g_autofree char *expected = ids_in(text);
        for (size_t j = 0; !g_str_has_suffix(name, ".html") && j < G_N_ELEMENTS(changes); j++) {
            g_autoptr(GRegex) regex = g_regex_new(changes[j][0], 0, 0, NULL);
            g_autofree char *changed = g_regex_replace(regex, text, -1, 0, changes[j][1], 0, NULL);
            g_autofree char *ids = ids_in(changed);
            g_test_message("%s with %s", name, changes[j][1]);
            g_assert_cmpstr(ids, ==, expected);
        }
    }
}

static void test_text_cut_anywhere_is_one_crash(void)
{
    g_autofree char *text = read_fixture("pasted", "assert-glibc.txt");
    g_autofree char *whole = ids_in(text);
    size_t message_end = (size_t)(strstr(text, "narrower!\"") - text) + strlen("narrower!\"");
    for (size_t length = strlen(text); length >= message_end; length--) {
        text[length] = '\0';
        g_autofree char *ids = ids_in(text);
        g_assert_cmpstr(ids, ==, whole);
    }
}

static void test_comments_of_an_extracted_module(void)
{
    g_autofree char *text = read_fixture("pasted", "header-add.txt");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *comments = g_strjoinv("\n; REPORTED: ", lines);
    g_autofree char *module = g_strconcat("declare void @f()\n; REPORTED: ", comments, NULL);
    g_autofree char *expected = ids_in(text);
    g_autofree char *ids = ids_in(module);
    g_assert_cmpstr(ids, ==, expected);
}

static void test_an_error_explains_only_its_own_run(void)
{
    static const char run[] = "error: POWI exponent does not match sizeof(int)\n"
                              "# After Machine LICM\n*** Bad machine code: Bad register ***\n"
                              "LLVM ERROR: Found 1 machine code errors.\n"
                              "Stack dump:\n0.\tProgram arguments: llc -mtriple=avr a.ll\n";
    g_autoptr(cg_signature_t) job = cg_signature_of(run, "avr");
    g_autofree char *alone = ids_in(run);
    g_assert_true(g_str_has_prefix(alone, job->id));

    g_autofree char *log = g_strconcat("Building\nerror: no rule\n", strchr(run, '#'), NULL);
    g_autofree char *in_log = ids_in(log);
    g_autofree char *without_error = ids_in(strchr(run, '#'));
    g_assert_cmpstr(in_log, ==, without_error);
}

static void test_other_text_holds_no_crash(void)
{
    static const char *const texts[] = {
        "",
        "a.c:3:5: error: expected ';'\nerror: linker command failed\n",
        "llc: error: llc: a.ll:1:1: error: expected top-level entity\n",
        "#1 is the best\n3 of 4 0x10 bytes\n$ llc a.ll\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *ids = ids_in(texts[i]);
        g_assert_cmpstr(ids, ==, "");
    }
}

static void test_plain_text_keeps_what_only_looks_like_html(void)
{
    g_autofree char *plain = cg_plain_text("<pre>\xef\xbb\xbf&gt; <b>%1</b> = add <8 x i16> "
                                           "isa<SelectInst>(I)\xc2\xa0&amp;&amp; &x;\r\n</pre>");
    g_assert_cmpstr(plain, ==, "\n%1 = add <8 x i16> isa<SelectInst>(I) && &x;\n\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/pasted/every-layout", test_every_layout);
    g_test_add_func("/pasted/again", test_pasting_again_keeps_the_id);
    g_test_add_func("/pasted/cut", test_text_cut_anywhere_is_one_crash);
    g_test_add_func("/pasted/extracted", test_comments_of_an_extracted_module);
    g_test_add_func("/pasted/error-first", test_an_error_explains_only_its_own_run);
    g_test_add_func("/pasted/no-crash", test_other_text_holds_no_crash);
    g_test_add_func("/pasted/plain-text", test_plain_text_keeps_what_only_looks_like_html);
    return g_test_run();
}
