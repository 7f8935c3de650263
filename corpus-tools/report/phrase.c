#include "corpus-tools/report/phrase.h"

#include "coordinator/lib/listing/lines.h"
#include "proto/base/text.h"

enum {
    CELL_ITEMS_MAX = 4,
    FACT_ITEMS_MAX = 8
};

char *cg_phrase_counted(const json_t *object, const char *key, const char *noun)
{
    GString *out = g_string_new(NULL);
    cg_append_count(out, (guint64)cg_json_int(object, key), noun);
    return g_string_free(out, FALSE);
}

char *cg_phrase_list(const json_t *value, size_t most)
{
    GString *out = g_string_new(json_string_value(value));
    size_t count = json_array_size(value);
    for (size_t i = 0; i < MIN(count, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "",
                               json_string_value(json_array_get(value, i)));
    if (count > most)
        g_string_append_printf(out, " and %zu more", count - most);
    return g_string_free(out, FALSE);
}

static const char *label_of(const json_t *object, const char *version_key, const char *revision_key)
{
    return cg_llvm_label(
        (cg_llvm_t){cg_json_string(object, version_key), cg_json_string(object, revision_key)});
}

char *cg_phrase_llvm(const json_t *object, const char *key, size_t most)
{
    const json_t *versions = json_object_get(object, key);
    if (!json_is_array(versions))
        return g_strdup(label_of(object, key, "revision"));
    g_autoptr(json_t) labels = json_array();
    for (size_t i = 0; i < json_array_size(versions); i++)
        json_array_append_new(labels, json_string(cg_llvm_label_at(
                                          versions, json_object_get(object, "revisions"), i)));
    return cg_phrase_list(labels, most);
}

char *cg_phrase_date(gint64 seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);
    return date ? g_date_time_format(date, "%Y-%m-%d %H:%M %Z") : g_strdup("");
}

/* Never rounds to none or to all. */
static char *phrase_share(double share)
{
    if (share > 0 && share < 0.001)
        return g_strdup("<0.1%");
    if (share < 1 && share > 0.999)
        return g_strdup(">99.9%");
    return g_strdup_printf("%.*f%%", share > 0 && share < 1, 100 * share);
}

static char *phrase_square(const json_t *square)
{
    gint64 hit = cg_json_int(square, "hit");
    gint64 passed = cg_json_int(square, "passed");
    gint64 other = cg_json_int(square, "failed_otherwise");
    if (hit)
        return g_strdup_printf("%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, hit, hit + passed + other);
    if (other)
        return g_strdup("other");
    return g_strdup(passed ? "ok" : "-");
}

const json_t *cg_column_value(const cg_column_t *column, const json_t *row)
{
    const json_t *value = json_object_get(row, column->key);
    if (column->show >= CG_SHOW_HEAT)
        value = json_object_get(value, column->heading);
    if (column->show == CG_SHOW_HEAT)
        value = json_object_get(value, "bug_share");
    return json_is_null(value) ? NULL : value;
}

char *cg_phrase_cell(const cg_column_t *column, const json_t *row)
{
    const json_t *value = cg_column_value(column, row);
    if (!value)
        return g_strdup("-");
    switch (column->show) {
    case CG_SHOW_LLVM:
        return cg_phrase_llvm(row, column->key, CELL_ITEMS_MAX);
    case CG_SHOW_DATE:
        return cg_phrase_date(json_integer_value(value));
    case CG_SHOW_COUNT:
        return cg_text_count((guint64)json_number_value(value));
    case CG_SHOW_SIZE:
        return g_format_size((guint64)json_integer_value(value));
    case CG_SHOW_SECONDS:
        return json_number_value(value) < 1
                   ? g_strdup_printf("%.0f ms", 1000 * json_number_value(value))
                   : cg_text_duration(json_number_value(value));
    case CG_SHOW_SHARE:
    case CG_SHOW_BAR:
    case CG_SHOW_HEAT:
        return phrase_share(json_number_value(value));
    case CG_SHOW_SQUARE:
        return phrase_square(value);
    default:
        if (json_is_boolean(value))
            return g_strdup(json_is_true(value) ? "yes" : "no");
        return cg_phrase_list(value, CELL_ITEMS_MAX);
    }
}

static gboolean tells_nothing(const cg_column_t *column, const json_t *rows)
{
    gboolean is_llvm = g_str_equal(column->key, "llvm");
    if (!is_llvm && !g_str_equal(column->key, "selector"))
        return FALSE;
    const char *usual = is_llvm ? label_of(json_array_get(rows, 0), "llvm", "revision") : "default";
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!g_str_equal(is_llvm ? label_of(row, "llvm", "revision")
                                 : cg_json_string(row, "selector"),
                         usual))
            return FALSE;
    }
    return TRUE;
}

static void add_columns(GArray *all, const cg_column_t *columns, const json_t *rows)
{
    for (; columns && columns->heading; columns++) {
        if (!tells_nothing(columns, rows))
            g_array_append_vals(all, columns, 1);
    }
}

cg_column_t *cg_columns_with_levels(const cg_column_t *before, const json_t *levels, cg_show_t show,
                                    const cg_column_t *after, const json_t *rows)
{
    GArray *all = g_array_new(TRUE, FALSE, sizeof(cg_column_t));
    add_columns(all, before, rows);
    for (size_t i = 0; i < json_array_size(levels); i++) {
        cg_column_t level = {json_string_value(json_array_get(levels, i)), "levels", show};
        g_array_append_val(all, level);
    }
    add_columns(all, after, rows);
    return (cg_column_t *)(void *)g_array_free(all, FALSE);
}

cg_column_t *cg_grid_columns(const json_t *grid)
{
    static const cg_column_t names[] = {{"LLVM", "llvm", CG_SHOW_LLVM},
                                        {"Target", "target", CG_SHOW_NAME},
                                        {"Selector", "selector", CG_SHOW_TEXT},
                                        {0}};
    return cg_columns_with_levels(names, json_object_get(grid, "levels"), CG_SHOW_SQUARE, NULL,
                                  json_object_get(grid, "rows"));
}

/* Takes TEXT over. */
static void add_fact(json_t *facts, const char *label, char *text)
{
    if (*text)
        json_object_set_new(facts, label, cg_json_text(text));
    g_free(text);
}

static void add_member(json_t *facts, const char *label, const json_t *bug, const char *key)
{
    add_fact(facts, label, cg_phrase_list(json_object_get(bug, key), FACT_ITEMS_MAX));
}

static char *phrase_status(const json_t *bug)
{
    GString *out = g_string_new(cg_json_string(bug, "status"));
    if (json_is_true(json_object_get(bug, "ignored")))
        g_string_append(out, ", ignored");
    if (cg_json_int(bug, "first_sweep"))
        g_string_append_printf(out, "; first seen in sweep %d",
                               (int)cg_json_int(bug, "first_sweep"));
    const json_t *builds = json_object_get(bug, "builds");
    g_autoptr(json_t) labels = json_array();
    for (size_t i = 0; i < json_array_size(builds); i++)
        json_array_append_new(
            labels, json_string(label_of(json_array_get(builds, i), "version", "revision")));
    g_autofree char *versions = cg_phrase_list(labels, FACT_ITEMS_MAX);
    if (*versions)
        g_string_append_printf(out, "; fails on LLVM %s", versions);
    if (*cg_json_string(bug, "fixed_version"))
        g_string_append_printf(out, "; passed on %s",
                               label_of(bug, "fixed_version", "fixed_revision"));
    return g_string_free(out, FALSE);
}

static char *phrase_reach(const json_t *bug)
{
    if (!cg_json_int(bug, "sweep_count"))
        return g_strdup("not in this sweep");
    g_autofree char *jobs = cg_phrase_counted(bug, "sweep_count", "job");
    g_autofree char *modules = cg_phrase_counted(bug, "sweep_modules", "module");
    g_autofree char *examples = cg_phrase_list(json_object_get(bug, "examples"), FACT_ITEMS_MAX);
    gboolean has_all = (gint64)json_array_size(json_object_get(bug, "examples")) >=
                       cg_json_int(bug, "sweep_modules");
    return g_strdup_printf("%s of %s%s %s", jobs, modules, has_all ? ":" : ", such as", examples);
}

static char *phrase_confirmation(const json_t *bug)
{
    for (cg_confirmation_t each = 0; each < CG_CONFIRMATIONS; each++) {
        if (g_str_equal(cg_json_string(bug, "confirmation"), cg_confirmation_name(each)))
            return g_strdup(cg_confirmation_meaning(each));
    }
    return g_strdup("");
}

static char *phrase_history(const json_t *history)
{
    GString *out = g_string_new(NULL);
    size_t count = json_array_size(history);
    for (size_t i = 0; count > 1 && i < count; i++) {
        g_autofree char *jobs =
            cg_text_count((guint64)json_integer_value(json_array_get(history, i)));
        g_string_append_printf(out, "%s%s", i ? " → " : "", jobs);
    }
    if (out->len)
        g_string_append_printf(out, " jobs in the last %zu sweeps", count);
    return g_string_free(out, FALSE);
}

char *cg_phrase_looks(const json_t *bug)
{
    static const char *const kinds[][2] = {{"with_verifier", "with"},
                                           {"without_verifier", "without"}};
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *ids = cg_phrase_list(json_object_get(bug, kinds[i][0]), FACT_ITEMS_MAX);
        if (*ids)
            g_string_append_printf(out, "%s%s %s the verifier", out->len ? ", " : "", ids,
                                   kinds[i][1]);
    }
    return g_string_free(out, FALSE);
}

json_t *cg_phrase_bug_facts(const json_t *bug)
{
    json_t *facts = json_object();
    add_fact(facts, "Verdict",
             g_strjoin(": ", cg_json_string(bug, "verdict"), cg_json_string(bug, "reason"), NULL));
    add_fact(facts, "Status", phrase_status(bug));
    add_fact(facts, "Evidence", phrase_confirmation(bug));
    add_member(facts, "Pass", bug, "pass");
    add_member(facts, "Function", bug, "function");
    gboolean has_many = json_array_size(json_object_get(bug, "targets")) > CELL_ITEMS_MAX;
    add_fact(facts, has_many ? "Backends" : "Targets",
             cg_phrase_list(json_object_get(bug, has_many ? "backends" : "targets"), G_MAXSIZE));
    add_fact(facts, "Seen", phrase_reach(bug));
    add_fact(facts, "History", phrase_history(json_object_get(bug, "history")));
    add_member(facts, "Was", bug, "was");
    add_member(facts, "Became", bug, "became");
    add_fact(facts, "Shows as", cg_phrase_looks(bug));
    add_member(facts, "Upstream", bug, "url");
    add_member(facts, "Note", bug, "note");
    return facts;
}

char *cg_phrase_stack(const json_t *frames)
{
    GString *out = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(frames); i++)
        g_string_append_printf(out, "%s%s", i ? "\n" : "",
                               json_string_value(json_array_get(frames, i)));
    return g_string_free(out, FALSE);
}
