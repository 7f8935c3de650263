/* bug.c - one bug: its description, grid and reproducer. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "coordinator/lib/catalog/upstream.h"
#include "proto/model/backend.h"
#include "worker/lib/ir/backport.h"

const char *const cg_status_names[] = {"new", "open", "fixed", "regressed", "changed", NULL};

const char *cg_status_name(cg_status_t status)
{
    return cg_status_names[status];
}

const char *cg_confirmation_name(cg_confirmation_t confirmation)
{
    return cg_confirmation_names[confirmation];
}

cg_bug_t *cg_bug_new(const char *id)
{
    cg_bug_t *bug = g_new0(cg_bug_t, 1);
    g_strlcpy(bug->id, id, sizeof bug->id);
    bug->evidence = g_ptr_array_new();
    bug->examples = g_ptr_array_new();
    bug->targets = g_ptr_array_new();
    bug->backends = g_ptr_array_new();
    bug->llvms = g_array_new(FALSE, FALSE, sizeof(cg_llvm_t));
    bug->with_verifier = g_ptr_array_new();
    bug->without_verifier = g_ptr_array_new();
    bug->timeline = g_array_new(FALSE, FALSE, sizeof(cg_stretch_t));
    bug->join_rules = g_ptr_array_new();
    bug->marks = g_ptr_array_new();
    bug->links = g_array_new(FALSE, FALSE, sizeof(cg_match_t));
    bug->tallies = g_array_new(FALSE, FALSE, sizeof(cg_tally_t));
    bug->first = bug->last = bug->last_good = bug->fixed = (cg_llvm_t){"", ""};
    return bug;
}

void cg_bug_free(cg_bug_t *bug)
{
    g_ptr_array_unref(bug->evidence);
    g_ptr_array_unref(bug->examples);
    g_ptr_array_unref(bug->targets);
    g_ptr_array_unref(bug->backends);
    g_array_unref(bug->llvms);
    g_ptr_array_unref(bug->with_verifier);
    g_ptr_array_unref(bug->without_verifier);
    g_ptr_array_unref(bug->marks);
    g_array_unref(bug->links);
    g_array_unref(bug->tallies);
    g_free(bug->title);
    g_free(bug->why);
    g_array_unref(bug->timeline);
    g_free(bug->history);
    g_free(bug->short_history);
    g_ptr_array_unref(bug->join_rules);
    g_free(bug->qualifier);
    g_free(bug);
}

const char *cg_evidence_cause(const cg_evidence_t *evidence)
{
    const cg_evidence_t *reduced = evidence->diagnosed ? evidence->diagnosed : evidence;
    return reduced->reduction ? reduced->reduction->cause : "";
}

gboolean cg_bug_has_build(const cg_bug_t *bug, const char *build)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence) {
        if (cg_is_shown_on(evidence, build))
            return TRUE;
    }
    return FALSE;
}

gboolean cg_bug_is_listed(const cg_bug_t *bug)
{
    return bug->verdict == CG_VERDICT_BUG && !bug->ignored;
}

gboolean cg_bug_is_new_or_regressed(const cg_bug_t *bug)
{
    return bug->status == CG_STATUS_NEW || bug->status == CG_STATUS_REGRESSED;
}

gboolean cg_bug_is_of_sweep(const cg_bug_t *bug)
{
    return cg_bug_is_listed(bug) && (bug->sweep_jobs || cg_bug_is_new_or_regressed(bug));
}

static void add_config(const cg_catalog_t *catalog, cg_bug_t *bug, const cg_config_t *config)
{
    if (*config->triple && !g_ptr_array_find(bug->targets, config->triple, NULL)) {
        g_ptr_array_add(bug->targets, (gpointer)config->triple);
        if (*cg_backend_of(config->triple))
            cg_add_once(bug->backends, g_intern_string(cg_backend_of(config->triple)));
    }
    cg_llvm_t llvm = cg_catalog_llvm(catalog, config);
    guint at = bug->llvms->len;
    int order = 1;
    while (at && (order = cg_llvm_compare(catalog, llvm,
                                          g_array_index(bug->llvms, cg_llvm_t, at - 1))) < 0)
        at--;
    if (order && *llvm.version)
        g_array_insert_val(bug->llvms, at, llvm);
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return cg_version_compare(*(const char *const *)a, *(const char *const *)b);
}

void cg_bug_describe(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    CG_EACH_POINTER (cg_evidence_t, evidence, bug->evidence)
        add_config(catalog, bug, &evidence->finding->config);
    CG_EACH (const cg_tally_t, tally, bug->tallies) {
        if (tally->hit)
            add_config(catalog, bug, cg_catalog_config(catalog, tally->config));
    }
    g_ptr_array_sort(bug->targets, compare_names);
    g_ptr_array_sort(bug->backends, compare_names);
    bug->is_diagnosed = bug->best->diagnosed != NULL;
    bug->title = cg_title_of(bug);
    if (bug->llvms->len) {
        bug->first = g_array_index(bug->llvms, cg_llvm_t, 0);
        bug->last = g_array_index(bug->llvms, cg_llvm_t, bug->llvms->len - 1);
    }
}

const char *cg_config_level(const cg_config_t *config)
{
    g_autofree char *level =
        g_strconcat(config->passes, *config->passes ? " | O" : "O", config->opt, NULL);
    if (cg_config_has_pipeline(config))
        return config->passes;
    return g_intern_string(*config->opt ? level : "as written");
}

static int compare_squares(gconstpointer a, gconstpointer b, gpointer catalog)
{
    const cg_square_t *left = a;
    const cg_square_t *right = b;
    int order = cg_llvm_compare(catalog, left->llvm, right->llvm);
    if (!order)
        order = strcmp(left->target, right->target);
    if (!order)
        order = CG_ORDER(left->isel, right->isel);
    return order ? order : strcmp(left->level, right->level);
}

GArray *cg_bug_grid(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GArray *grid = g_array_sized_new(FALSE, FALSE, sizeof(cg_square_t), bug->tallies->len);
    CG_EACH (const cg_tally_t, tally, bug->tallies) {
        const cg_config_t *config = cg_catalog_config(catalog, tally->config);
        cg_square_t square = {cg_catalog_llvm(catalog, config),
                              cg_config_target(config),
                              cg_config_level(config),
                              config->isel,
                              tally->hit,
                              tally->passed,
                              tally->failed_otherwise,
                              tally->not_compiled,
                              cg_config_has_pipeline(config),
                              cg_config_optimizes_first(config)};
        g_array_append_val(grid, square);
    }
    g_array_sort_with_data(grid, compare_squares, (gpointer)catalog);
    cg_square_t *squares = (cg_square_t *)grid->data;
    guint kept = 0;
    for (guint i = 0; i < grid->len; i++) {
        if (!kept || compare_squares(&squares[kept - 1], &squares[i], (gpointer)catalog)) {
            squares[kept++] = squares[i];
            continue;
        }
        squares[kept - 1].hit += squares[i].hit;
        squares[kept - 1].passed += squares[i].passed;
        squares[kept - 1].failed_otherwise += squares[i].failed_otherwise;
        squares[kept - 1].not_compiled += squares[i].not_compiled;
    }
    return g_array_set_size(grid, kept);
}

static gboolean look_alike(const cg_bug_t *one, const cg_bug_t *other)
{
    if (*cg_bug_commit(one, CG_FIXING) &&
        cg_bug_commit(one, CG_FIXING) == cg_bug_commit(other, CG_FIXING))
        return TRUE;
    const cg_evidence_t *a = one->reduced;
    const cg_evidence_t *b = other->reduced;
    return a && b &&
           (g_str_equal(a->reduction->module, b->reduction->module) ||
            (*cg_evidence_cause(a) && g_str_equal(cg_evidence_cause(a), cg_evidence_cause(b)) &&
             g_str_equal(a->signature->pass, b->signature->pass)));
}

GPtrArray *cg_bug_lookalikes(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GPtrArray *alike = g_ptr_array_new();
    CG_EACH_POINTER (cg_bug_t, other, catalog->bugs) {
        if (other != bug && look_alike(bug, other))
            g_ptr_array_add(alike, other);
    }
    return alike;
}

cg_finding_t *cg_bug_reproducer(const cg_bug_t *bug, cg_store_t *store, GError **error)
{
    if (bug->reduced)
        return cg_reduced_finding(bug->reduced->finding, bug->reduced->reduction);
    cg_finding_t *finding = cg_store_finding(store, bug->best->finding->number, error);
    if (finding)
        finding->config = cg_config_on(&finding->config, finding->config.llvm, finding->reproducer);
    return finding;
}
