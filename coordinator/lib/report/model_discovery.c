/* model_discovery.c - distinct bugs against jobs, which tells whether more compute would pay.
 *
 * The order in which jobs ran is arbitrary, and reused results have none. So the curve is the mean
 * over every order of the modules, computed exactly from how many modules show each bug. */
#include "coordinator/lib/report/builder.h"

enum {
    CURVE_STEPS = 32
};

/* A grown module is kept because it shows something new, so it is no sample of the corpus. */
void cg_count_sample(cg_builder_t *builder, const cg_module_t *module, const GPtrArray *bugs)
{
    if (!cg_is_grown_name(module->name)) {
        builder->modules_with_results += module->row->cells->len > 0;
        return;
    }
    builder->grown_jobs += module->row->cells->len;
    CG_EACH_POINTER (const cg_bug_t, bug, bugs)
        builder->grown_modules[bug->rank]++;
}

/* The chance that a SAMPLE of ALL modules has none of the modules SHOWING a bug. */
static double chance_to_miss(double showing, double sample, double all)
{
    if (showing + sample > all)
        return 0;
    return exp(lgamma(all - showing + 1) - lgamma(all - showing - sample + 1) - lgamma(all + 1) +
               lgamma(all - sample + 1));
}

/* REACHES has, for each bug, how many modules show it. */
static double bugs_in_sample(const GArray *reaches, guint64 sample, guint64 all)
{
    double bugs = 0;
    for (guint i = 0; sample && i < reaches->len; i++)
        bugs += 1 - chance_to_miss(g_array_index(reaches, double, i), (double)sample, (double)all);
    return bugs;
}

/* Estimates the unseen bugs from those seen ONCE and TWICE (bias-corrected Chao), and returns how
 * many of them a second corpus of the same size would show. */
static double more_if_doubled(double once, double twice, double modules)
{
    double unseen =
        modules > 1 ? (modules - 1) / modules * once * (once - 1) / (2 * (twice + 1)) : 0;
    return unseen > 0 ? unseen * (1 - pow(1 - once / (modules * unseen + once), modules)) : 0;
}

/* The points are closer at the start, where the curve bends. */
static void build_curve(GArray *curve, const GArray *reaches, guint64 modules, guint64 jobs)
{
    guint64 last = G_MAXUINT64;
    for (guint64 step = 0; modules && step <= CURVE_STEPS; step++) {
        guint64 sample = modules * step * step / CURVE_STEPS / CURVE_STEPS;
        if (sample != last)
            CG_ADD_ROW(curve, cg_curve_point_t, sample,
                       (guint64)llround((double)jobs * (double)sample / (double)modules),
                       round(100 * bugs_in_sample(reaches, sample, modules)) / 100);
        last = sample;
    }
}

void cg_build_discovery(const cg_builder_t *builder)
{
    cg_discovery_t *discovery = &builder->report->discovery;
    guint64 modules = builder->modules_with_results;
    g_autoptr(GArray) reaches = CG_ROWS(double);
    int twice = 0;
    for (guint i = 0; i < builder->catalog->bugs->len; i++) {
        const cg_bug_t *bug = builder->catalog->bugs->pdata[i];
        guint64 showing = bug->sweep_modules - MIN(builder->grown_modules[i], bug->sweep_modules);
        if (bug->verdict != CG_VERDICT_BUG || !showing)
            continue;
        CG_ADD_ROW(reaches, double, (double)showing);
        discovery->in_one_module += showing == 1;
        twice += showing == 2;
    }
    discovery->bugs = reaches->len;
    discovery->at_half = (guint64)lround(bugs_in_sample(reaches, modules / 2, modules));
    discovery->more_if_doubled =
        (guint64)lround(more_if_doubled((double)discovery->in_one_module, twice, (double)modules));
    guint64 jobs = builder->catalog->totals.jobs;
    build_curve(discovery->curve, reaches, modules, jobs - MIN(builder->grown_jobs, jobs));
}
