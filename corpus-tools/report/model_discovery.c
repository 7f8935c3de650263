/* model_discovery.c - distinct bugs against jobs: would more compute pay?
 *
 * The order in which jobs happened to run says little, and nothing once results are reused. So
 * the curve is the mean over every order of the modules, which follows exactly from how many
 * modules show each bug. */
#include <math.h>

#include "corpus-tools/report/model_parts.h"

enum {
    CURVE_STEPS = 32
};

/* The chance that SAMPLE of ALL modules hold none of SHOWING. */
static double chance_to_miss(double showing, double sample, double all)
{
    if (showing + sample > all)
        return 0;
    return exp(lgamma(all - showing + 1) - lgamma(all - showing - sample + 1) - lgamma(all + 1) +
               lgamma(all - sample + 1));
}

static double bugs_in_sample(const GArray *reaches, guint64 sample, guint64 all)
{
    double bugs = 0;
    for (guint i = 0; sample && i < reaches->len; i++)
        bugs += 1 - chance_to_miss(g_array_index(reaches, double, i), (double)sample, (double)all);
    return bugs;
}

/* The bias-corrected Chao estimate of the bugs not yet seen, from those seen ONCE and TWICE, and
 * the part of them that as many modules again would show. */
static double more_if_doubled(double once, double twice, double modules)
{
    double unseen =
        modules > 1 ? (modules - 1) / modules * once * (once - 1) / (2 * (twice + 1)) : 0;
    return unseen > 0 ? unseen * (1 - pow(1 - once / (modules * unseen + once), modules)) : 0;
}

/* The points are closer at the start, where the curve bends. */
static json_t *describe_curve(const GArray *reaches, guint64 modules, guint64 jobs)
{
    json_t *curve = json_array();
    guint64 last = G_MAXUINT64;
    for (guint64 step = 0; modules && step <= CURVE_STEPS; step++) {
        guint64 sample = modules * step * step / CURVE_STEPS / CURVE_STEPS;
        if (sample == last)
            continue;
        last = sample;
        json_array_append_new(
            curve, json_pack("{sI sI sf}", "modules", (json_int_t)sample, "jobs",
                             (json_int_t)llround((double)jobs * (double)sample / (double)modules),
                             "bugs", round(100 * bugs_in_sample(reaches, sample, modules)) / 100));
    }
    return curve;
}

json_t *cg_model_discovery(const cg_catalog_t *catalog, guint64 modules)
{
    g_autoptr(GArray) reaches = g_array_new(FALSE, FALSE, sizeof(double));
    int once = 0;
    int twice = 0;
    for (guint i = 0; i < catalog->bugs->len; i++) {
        const cg_bug_t *bug = catalog->bugs->pdata[i];
        double reach = (double)bug->sweep_modules;
        if (bug->verdict != CG_VERDICT_BUG || !bug->sweep_modules)
            continue;
        g_array_append_val(reaches, reach);
        once += bug->sweep_modules == 1;
        twice += bug->sweep_modules == 2;
    }
    return json_pack("{si si si si so}", "bugs", (int)reaches->len, "in_one_module", once,
                     "at_half", (int)lround(bugs_in_sample(reaches, modules / 2, modules)),
                     "more_if_doubled", (int)lround(more_if_doubled(once, twice, (double)modules)),
                     "curve", describe_curve(reaches, modules, catalog->totals.jobs));
}
