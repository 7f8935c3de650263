/* section_growth.c - what growing has found, and whether it still pays. */
#include "coordinator/lib/report/page.h"

static const char *phrase_half(const cg_yield_t *half)
{
    return half->new_ids
               ? cg_phrase("%s (%s for each slot-hour)", cg_phrase_count(half->new_ids, "new id"),
                           cg_phrase_rate(half->per_slot_hour))
               : "no new id";
}

static void summarise(const cg_page_t *page, const cg_report_growth_t *growth)
{
    page->style->heading(page->out, 3, "Does growing pay?");
    cg_page_say(page,
                "In %s of slot time, growing found %s that no other module shows. It keeps %s that "
                "failed in a new way, and %s that reached something new.",
                cg_phrase_take(cg_text_duration(growth->all.slot_seconds)),
                cg_phrase_count(growth->bugs->len, "bug"),
                cg_phrase_count(growth->failing, "module"), cg_phrase_number(growth->passing));
    cg_page_say(page, "Sweep %u met %s in the first half of its growing, and %s in the second. %s",
                growth->latest_sweep, phrase_half(&growth->first_half),
                phrase_half(&growth->second_half),
                growth->second_half.new_ids
                    ? "It still pays."
                    : "Other targets, other IR or a newer LLVM may pay better than more time.");
}

void cg_section_growth(const cg_page_t *page, const cg_report_growth_t *growth)
{
    static const cg_column_t bugs[] = {
        CG_COLUMN("Bug", CG_SHOW_BUG, cg_growth_bug_t, id),
        CG_COLUMN("Status", CG_SHOW_TEXT, cg_growth_bug_t, status),
        CG_COLUMN("Title", CG_SHOW_TEXT, cg_growth_bug_t, title),
        CG_COLUMN("Grew from", CG_SHOW_NAME, cg_growth_bug_t, grew_from),
        {0}};
    static const cg_column_t runs[] = {
        CG_COLUMN("Sweep", CG_SHOW_COUNT, cg_growth_run_t, sweep),
        CG_COLUMN("Run", CG_SHOW_COUNT, cg_growth_run_t, number),
        CG_COLUMN("Slot time", CG_SHOW_SECONDS, cg_growth_run_t, yield.slot_seconds),
        CG_COLUMN("Functions", CG_SHOW_COUNT, cg_growth_run_t, functions),
        CG_COLUMN("Tries", CG_SHOW_COUNT, cg_growth_run_t, tries),
        CG_COLUMN("Failing", CG_SHOW_COUNT, cg_growth_run_t, failing),
        CG_COLUMN("Passing", CG_SHOW_COUNT, cg_growth_run_t, passing),
        CG_COLUMN("New ids", CG_SHOW_COUNT, cg_growth_run_t, yield.new_ids),
        CG_COLUMN("Per slot-hour", CG_SHOW_RATE, cg_growth_run_t, yield.per_slot_hour),
        {0}};
    static const cg_column_t backends[] = {
        CG_COLUMN("Backend", CG_SHOW_BACKEND, cg_growth_backend_t, backend),
        CG_COLUMN("Bugs", CG_SHOW_COUNT, cg_growth_backend_t, bugs),
        CG_COLUMN("Slot time", CG_SHOW_SECONDS, cg_growth_backend_t, all.slot_seconds),
        CG_COLUMN("New ids", CG_SHOW_COUNT, cg_growth_backend_t, all.new_ids),
        CG_COLUMN("Per slot-hour", CG_SHOW_RATE, cg_growth_backend_t, all.per_slot_hour),
        CG_COLUMN("In the latest sweep", CG_SHOW_RATE, cg_growth_backend_t, latest.per_slot_hour),
        {0}};
    if (!growth->runs->len)
        return;
    summarise(page, growth);
    cg_page_table(page, "Bugs that only grown modules show", NULL, bugs, growth->bugs);
    cg_page_table(
        page, "Growing by run",
        "A try is one function under one configuration. Failing and passing are the "
        "modules kept. New ids are counted as they appear: sweeping a kept module may show "
        "more, and diagnosis may join some or find them to be noise.",
        runs, growth->runs);
    cg_page_table(page, "Growing by backend", NULL, backends, growth->backends);
}
