#include "coordinator/lib/listing/json.h"

#include "coordinator/lib/catalog/grown.h"
#include "coordinator/lib/listing/upstream.h"

json_t *cg_with_revision(json_t *object, const char *revision)
{
    json_object_set_new(object, "revision", cg_json_text(*revision ? revision : NULL));
    return object;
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
    CG_EACH_POINTER (cg_bug_t, bug, bugs)
        json_array_append_new(ids, json_string(bug->id));
    return ids;
}

static json_t *versions_of(const cg_bug_t *bug)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    for (guint i = 0; i < bug->llvms->len; i++) {
        const char *version = g_array_index(bug->llvms, cg_llvm_t, i).version;
        if (!g_ptr_array_find(versions, version, NULL))
            g_ptr_array_add(versions, (gpointer)version);
    }
    return json_texts(versions);
}

static json_t *builds_of(const cg_bug_t *bug)
{
    json_t *builds = json_array();
    CG_EACH (const cg_llvm_t, llvm, bug->llvms) {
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

json_t *cg_bisection_to_json(const cg_bisection_t *bisection)
{
    if (!bisection)
        return json_null();
    if (*bisection->commit.hash)
        return cg_record_to_json(&cg_commit_record, &bisection->commit);
    return json_pack("{so so so ss}", "after", text_or_null(bisection->after), "until",
                     text_or_null(bisection->until), "commits", number_or_null(bisection->commits),
                     "why", bisection->why);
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
        {"grown", json_boolean(cg_is_grown_name(bug->best->finding->module))},
        {"grew_from", text_or_null(cg_grown_origin(bug->best->finding->module))},
        {"examples", json_texts(bug->examples)},
        {"versions", versions_of(bug)},
        {"builds", builds_of(bug)},
        {"first_version", text_or_null(bug->first.version)},
        {"first_revision", text_or_null(bug->first.revision)},
        {"last_good_version", text_or_null(bug->last_good.version)},
        {"last_good_revision", text_or_null(bug->last_good.revision)},
        {"last_version", text_or_null(bug->last.version)},
        {"last_revision", text_or_null(bug->last.revision)},
        {"fixed_version", text_or_null(bug->fixed.version)},
        {"fixed_revision", text_or_null(bug->fixed.revision)},
        {"regression", json_boolean(cg_bug_is_regression(bug))},
        {"passes_on_newest", json_boolean(bug->passes_from)},
        {"first_bad_commit", text_or_null(cg_bug_commit(bug, CG_FIRST_BAD))},
        {"fixing_commit", text_or_null(cg_bug_commit(bug, CG_FIXING))},
        {"first_bad", cg_bisection_to_json(bug->bisections[CG_FIRST_BAD])},
        {"fixing", cg_bisection_to_json(bug->bisections[CG_FIXING])},
        {"timeline", cg_json_text(bug->history)},
        {"joined_by", json_texts(bug->join_rules)},
        {"first_sweep", number_or_null(bug->first_sweep)},
        {"last_sweep", number_or_null(bug->last_sweep)},
        {"was", text_or_null(bug->was ? bug->was->id : NULL)},
        {"became", text_or_null(bug->became ? bug->became->id : NULL)},
        {"with_verifier", cg_bug_ids(bug->with_verifier)},
        {"without_verifier", cg_bug_ids(bug->without_verifier)},
        {"reduced", json_boolean(bug->reduced)},
        {"diagnosed", json_boolean(bug->is_diagnosed)},
        {"why", text_or_null(bug->why)},
        {"ignored", json_boolean(bug->ignored)},
        {"note", text_or_null(bug->note)},
        {"url", text_or_null(bug->url)},
        {"known", json_boolean(cg_bug_is_known(bug))},
        {"reports", cg_links_to_json(bug)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].name, members[i].value);
    return object;
}

json_t *cg_config_to_json(const cg_catalog_t *catalog, const cg_config_t *config)
{
    json_t *object =
        json_pack("{ss ss ss ss ss ss ss sb}", "llvm", config->llvm, "triple", config->triple,
                  "cpu", config->cpu, "features", config->features, "opt", config->opt, "isel",
                  cg_isel_name(config->isel), "passes",
                  cg_config_has_pipeline(config) ? config->passes : "", "verify", config->verify);
    const char *revision = cg_catalog_revision(catalog, config->build);
    if (*revision)
        cg_with_revision(object, revision);
    if (cg_config_optimizes_first(config))
        json_object_set_new(object, "optimize", cg_json_text(config->passes));
    if (*cg_config_llc_flags(config))
        json_object_set_new(object, "llc_flags",
                            cg_json_texts((char *const *)cg_config_llc_flags(config)));
    if (cg_config_is_written(config)) {
        g_autofree char *command = cg_stages_to_shell(config->stages, "", "");
        json_object_set_new(object, "command", cg_json_text(command));
    }
    return object;
}
