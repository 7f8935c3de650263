/* bug.c - one bug: its description, grid and reproducer. */
#include <string.h>

#include "coordinator/lib/catalog/internal.h"
#include "proto/model/backend.h"
#include "worker/lib/corpus/corpus.h"
#include "worker/lib/exec/executor.h"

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
    bug->marks = g_ptr_array_new();
    bug->tallies = g_array_new(FALSE, FALSE, sizeof(cg_tally_t));
    bug->first = bug->last = bug->fixed = (cg_llvm_t){"", ""};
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
    g_array_unref(bug->tallies);
    g_free(bug->title);
    g_free(bug->part);
    g_free(bug);
}

const char *cg_evidence_cause(const cg_evidence_t *evidence)
{
    return evidence->reduction ? evidence->reduction->cause : "";
}

gboolean cg_bug_has_build(const cg_bug_t *bug, const char *build)
{
    for (guint i = 0; i < bug->evidence->len; i++) {
        if (((cg_evidence_t *)bug->evidence->pdata[i])->finding->config.build == build)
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

static void add_sorted(GPtrArray *names, const char *interned)
{
    if (!*interned || g_ptr_array_find(names, interned, NULL))
        return;
    guint at = names->len;
    while (at && cg_version_compare(interned, names->pdata[at - 1]) < 0)
        at--;
    g_ptr_array_insert(names, (int)at, (gpointer)interned);
}

static void add_llvm(const cg_catalog_t *catalog, GArray *llvms, cg_llvm_t llvm)
{
    guint at = llvms->len;
    int order = 1;
    while (at &&
           (order = cg_llvm_compare(catalog, llvm, g_array_index(llvms, cg_llvm_t, at - 1))) < 0)
        at--;
    if (order && *llvm.version)
        g_array_insert_val(llvms, at, llvm);
}

static void add_config(const cg_catalog_t *catalog, cg_bug_t *bug, const cg_config_t *config)
{
    if (!g_ptr_array_find(bug->targets, config->triple, NULL))
        add_sorted(bug->backends, g_intern_string(cg_backend_of(config->triple)));
    add_sorted(bug->targets, config->triple);
    add_llvm(catalog, bug->llvms, cg_catalog_llvm(catalog, config));
}

void cg_bug_describe(const cg_catalog_t *catalog, cg_bug_t *bug)
{
    const char *title = bug->best->signature->title;
    bug->title = bug->part ? g_strdup_printf("%s (%s)", title, bug->part) : g_strdup(title);
    for (guint i = 0; i < bug->evidence->len; i++)
        add_config(catalog, bug, &((cg_evidence_t *)bug->evidence->pdata[i])->finding->config);
    for (guint i = 0; i < bug->tallies->len; i++) {
        const cg_tally_t *tally = &g_array_index(bug->tallies, cg_tally_t, i);
        if (tally->hit)
            add_config(catalog, bug, cg_catalog_config(catalog, tally->config));
    }
    if (bug->llvms->len) {
        bug->first = g_array_index(bug->llvms, cg_llvm_t, 0);
        bug->last = g_array_index(bug->llvms, cg_llvm_t, bug->llvms->len - 1);
    }
}

static json_t *json_texts(const GPtrArray *texts)
{
    json_t *array = json_array();
    for (guint i = 0; i < texts->len; i++)
        json_array_append_new(array, cg_json_text(texts->pdata[i]));
    return array;
}

json_t *cg_bug_ids(const GPtrArray *bugs)
{
    json_t *ids = json_array();
    for (guint i = 0; i < bugs->len; i++)
        json_array_append_new(ids, json_string(((cg_bug_t *)bugs->pdata[i])->id));
    return ids;
}

static json_t *versions_of(const cg_bug_t *bug)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < bug->llvms->len; i++)
        cg_add_once(versions, g_array_index(bug->llvms, cg_llvm_t, i).version);
    return json_texts(versions);
}

static json_t *builds_of(const cg_bug_t *bug)
{
    json_t *builds = json_array();
    for (guint i = 0; i < bug->llvms->len; i++) {
        const cg_llvm_t *llvm = &g_array_index(bug->llvms, cg_llvm_t, i);
        json_array_append_new(
            builds, cg_with_revision(json_pack("{ss}", "version", llvm->version), llvm->revision));
    }
    return builds;
}

static json_t *text_or_null(const char *text)
{
    return cg_json_text(text && *text ? text : NULL);
}

static json_t *number_or_null(guint32 number)
{
    return number ? json_integer(number) : json_null();
}

json_t *cg_bug_to_json(const cg_bug_t *bug)
{
    const cg_signature_t *signature = bug->best->signature;
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"id", json_string(bug->id)},
        {"title", cg_json_text(bug->title)},
        {"verdict", json_string(cg_verdict_name(bug->verdict))},
        {"reason", cg_json_text(bug->reason)},
        {"outcome", json_string(cg_outcome_name(signature->outcome))},
        {"pass", cg_json_text(signature->pass)},
        {"targets", json_texts(bug->targets)},
        {"count", json_integer((json_int_t)bug->jobs)},
        {"status", json_string(cg_status_name(bug->status))},
        {"confirmation", json_string(cg_confirmation_name(bug->confirmation))},
        {"message", cg_json_text(signature->message)},
        {"backends", json_texts(bug->backends)},
        {"modules", json_integer((json_int_t)bug->modules)},
        {"sweep_count", json_integer((json_int_t)bug->sweep_jobs)},
        {"sweep_modules", json_integer((json_int_t)bug->sweep_modules)},
        {"module", cg_json_text(bug->best->finding->module)},
        {"examples", json_texts(bug->examples)},
        {"versions", versions_of(bug)},
        {"builds", builds_of(bug)},
        {"first_version", text_or_null(bug->first.version)},
        {"first_revision", text_or_null(bug->first.revision)},
        {"last_version", text_or_null(bug->last.version)},
        {"last_revision", text_or_null(bug->last.revision)},
        {"fixed_version", text_or_null(bug->fixed.version)},
        {"fixed_revision", text_or_null(bug->fixed.revision)},
        {"first_sweep", number_or_null(bug->first_sweep)},
        {"last_sweep", number_or_null(bug->last_sweep)},
        {"was", text_or_null(bug->was ? bug->was->id : NULL)},
        {"became", text_or_null(bug->became ? bug->became->id : NULL)},
        {"with_verifier", cg_bug_ids(bug->with_verifier)},
        {"without_verifier", cg_bug_ids(bug->without_verifier)},
        {"reduced", json_boolean(bug->reduced)},
        {"ignored", json_boolean(bug->ignored)},
        {"note", text_or_null(bug->note)},
        {"url", text_or_null(bug->url)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].name, members[i].value);
    return object;
}

const char *cg_config_level(const cg_config_t *config)
{
    g_autofree char *level = g_strconcat("O", config->opt, NULL);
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
    for (guint i = 0; i < bug->tallies->len; i++) {
        const cg_tally_t *tally = &g_array_index(bug->tallies, cg_tally_t, i);
        const cg_config_t *config = cg_catalog_config(catalog, tally->config);
        cg_square_t square = {cg_catalog_llvm(catalog, config),
                              cg_config_target(config),
                              cg_config_level(config),
                              config->isel,
                              tally->hit,
                              tally->passed,
                              tally->failed_otherwise,
                              tally->not_compiled};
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

static gboolean look_alike(const cg_evidence_t *a, const cg_evidence_t *b)
{
    if (g_str_equal(a->reduction->module, b->reduction->module))
        return TRUE;
    return *cg_evidence_cause(a) && g_str_equal(cg_evidence_cause(a), cg_evidence_cause(b)) &&
           g_str_equal(a->signature->pass, b->signature->pass);
}

GPtrArray *cg_bug_lookalikes(const cg_catalog_t *catalog, const cg_bug_t *bug)
{
    GPtrArray *alike = g_ptr_array_new();
    for (guint i = 0; bug->reduced && i < catalog->bugs->len; i++) {
        cg_bug_t *other = catalog->bugs->pdata[i];
        if (other != bug && other->reduced && look_alike(bug->reduced, other->reduced))
            g_ptr_array_add(alike, other);
    }
    return alike;
}

cg_finding_t *cg_bug_reproducer(const cg_bug_t *bug, cg_store_t *store, GError **error)
{
    if (!bug->reduced)
        return cg_store_finding(store, bug->best->finding->number, error);
    return cg_reduced_finding(bug->reduced->finding, bug->reduced->reduction);
}

char *cg_reproducer_name(const cg_bug_t *bug, const cg_finding_t *finding)
{
    return g_strconcat(bug->id, cg_is_bitcode(finding->reproducer) ? ".bc" : ".ll", NULL);
}

char *cg_reproducer_command(const cg_catalog_t *catalog, const cg_bug_t *bug,
                            const cg_finding_t *finding)
{
    const cg_toolchain_t *toolchain = cg_catalog_toolchain(catalog, finding->config.build);
    g_autofree char *file = cg_reproducer_name(bug, finding);
    g_autofree char *command =
        cg_config_command(&finding->config, toolchain ? toolchain->tools : NULL, file);
    g_autoptr(cg_signature_t) signature = cg_signature_of(finding->text, NULL);
    switch (signature->outcome) {
    case CG_TIMEOUT:
        return g_strdup_printf("timeout %u %s", (finding->limits.cpu_ms + 999) / 1000, command);
    case CG_MEMORY:
        return g_strdup_printf("(ulimit -d %" G_GUINT64_FORMAT "; %s)",
                               ((guint64)finding->limits.memory_mb + CG_TOOL_MEMORY_MB) << 10,
                               command);
    default:
        return g_steal_pointer(&command);
    }
}
