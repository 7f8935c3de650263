/* Grouping and verdicts on real failures with model-labelled causes. It prints the figures of
 * docs/grouping.md, beside those of two common ways to group crashes. */
#include <string.h>

#include "worker/lib/crash/signature.h"

#define SAMPLE_MARK "\n=== "

static const double pairwise_least = 0.95;
static const double held_out_recall_least = 0.93;
static const double real_bugs_least = 0.90;

enum {
    BY_SIGNATURE,
    BY_FIRST_LINE,
    BY_TOP_FRAMES,
    METHODS
};
static const char *const method_names[METHODS] = {"signature", "first line", "top three frames"};

typedef struct {
    char *cause;
    cg_verdict_t labelled, judged;
    char *buckets[METHODS];
} sample_t;

static void clear_sample(gpointer data)
{
    sample_t *sample = data;
    g_free(sample->cause);
    for (int method = 0; method < METHODS; method++)
        g_free(sample->buckets[method]);
}

/* The first line that reports an error, without addresses; else the first line. */
static char *first_line(const char *text)
{
    g_autoptr(GRegex) error =
        g_regex_new("^.*(?:ERROR|error:|Bad machine).*", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GRegex) address = g_regex_new("0x[0-9a-f]+", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *line = g_regex_match(error, text, 0, &match)
                                ? g_match_info_fetch(match, 0)
                                : g_strndup(text, strcspn(text, "\n"));
    return g_regex_replace_literal(address, line, -1, 0, "", 0, NULL);
}

static char *top_frames(char **frames)
{
    GString *joined = g_string_new(NULL);
    for (int i = 0; i < 3 && frames[i]; i++)
        g_string_append_printf(joined, "%s\n", frames[i]);
    return g_string_free(joined, FALSE);
}

/* A line "CAUSE VERDICT BACKEND JOB", a line on what the reduced module holds, then the text. */
static sample_t read_sample(const char *record)
{
    g_auto(GStrv) lines = g_strsplit(record, "\n", 3);
    g_auto(GStrv) label = g_strsplit(lines[0], " ", 4);
    g_autoptr(cg_signature_t) signature = cg_signature_of(lines[2], label[2]);
    sample_t sample = {
        .cause = g_strdup(label[0]),
        .judged = signature->verdict,
        .buckets = {g_strdup(signature->id), first_line(lines[2]), top_frames(signature->frames)},
    };
    g_assert_true(cg_verdict_parse(label[1], &sample.labelled));
    if (sample.judged != sample.labelled)
        g_test_message("%s is judged %s", lines[0], cg_verdict_name(sample.judged));
    return sample;
}

static GArray *read_samples(const char *const *files)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(sample_t));
    g_array_set_clear_func(samples, clear_sample);
    for (; *files; files++) {
        g_autofree char *path =
            g_build_filename(CG_SOURCE_DIR, "tests/fixtures/crashes", *files, NULL);
        g_autofree char *text = NULL;
        g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
        g_auto(GStrv) records = g_strsplit(text, SAMPLE_MARK, -1);
        for (char **record = records + 1; *record; record++) {
            sample_t sample = read_sample(*record);
            g_array_append_val(samples, sample);
        }
    }
    return samples;
}

typedef struct {
    double precision, recall;
} score_t;

static score_t score_pairs(const GArray *samples, int method)
{
    guint grouped = 0, related = 0, both = 0, buckets = 0, causes = 0;
    for (guint i = 0; i < samples->len; i++) {
        const sample_t *a = &g_array_index(samples, sample_t, i);
        guint grouped_before = grouped, related_before = related;
        for (const sample_t *b = a - i; b < a; b++) {
            gboolean one_bucket = g_str_equal(a->buckets[method], b->buckets[method]);
            gboolean one_cause = g_str_equal(a->cause, b->cause);
            grouped += one_bucket;
            related += one_cause;
            both += one_bucket && one_cause;
        }
        buckets += grouped == grouped_before;
        causes += related == related_before;
    }
    score_t score = {(double)both / grouped, (double)both / related};
    g_print("# %-16s %3u buckets for %u causes, precision %.3f, recall %.3f\n",
            method_names[method], buckets, causes, score.precision, score.recall);
    return score;
}

static void check_verdicts(const GArray *samples)
{
    guint called_bugs = 0, real = 0, lost = 0;
    for (guint i = 0; i < samples->len; i++) {
        const sample_t *sample = &g_array_index(samples, sample_t, i);
        gboolean called_bug = sample->judged == CG_VERDICT_BUG;
        called_bugs += called_bug;
        real += called_bug && sample->labelled == CG_VERDICT_BUG;
        lost += !called_bug && sample->labelled == CG_VERDICT_BUG;
    }
    g_print("# %u failures; %u of %u bug verdicts are real; %u real bugs filed as noise\n",
            samples->len, real, called_bugs, lost);
    g_assert_cmpfloat((double)real / called_bugs, >=, real_bugs_least);
    g_assert_cmpuint(lost, ==, 0);
}

static score_t measure(const char *const *files)
{
    g_autoptr(GArray) samples = read_samples(files);
    score_t ours = score_pairs(samples, BY_SIGNATURE);
    for (int baseline = BY_SIGNATURE + 1; baseline < METHODS; baseline++) {
        score_t theirs = score_pairs(samples, baseline);
        g_assert_cmpfloat(ours.precision * ours.recall, >, theirs.precision * theirs.recall);
    }
    check_verdicts(samples);
    return ours;
}

static void test_whole_set(void)
{
    score_t score = measure((const char *const[]){"tuning.txt", "held-out.txt", NULL});
    g_assert_cmpfloat(score.precision, >=, pairwise_least);
    g_assert_cmpfloat(score.recall, >=, pairwise_least);
}

/* This part alone is below pairwise_least in recall; it must not get worse. */
static void test_held_out(void)
{
    score_t score = measure((const char *const[]){"held-out.txt", NULL});
    g_assert_cmpfloat(score.precision, >=, pairwise_least);
    g_assert_cmpfloat(score.recall, >=, held_out_recall_least);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/grouping/whole-set", test_whole_set);
    g_test_add_func("/grouping/held-out", test_held_out);
    return g_test_run();
}
