#include "worker/tasks/evidence.h"

#include "proto/base/text.h"
#include "proto/model/backend.h"

/* How many reproducers one message that names no cause may keep, for reduction to tell apart. */
enum {
    OPAQUE_SPECIMENS = 32
};
enum {
    TIE_BITS = 24,
    ODDITY_BITS = 4
};

/* Owned by the caller; "" if the job had nothing foreign in it. */
static char *foreign_trait(const cg_job_context_t *context, const cg_signature_t *signature)
{
    const cg_config_t *config = context->config;
    gboolean is_untouched = config->raw || cg_module_is_for(context->loaded, config->triple);
    char *trait = context->loaded->ir && is_untouched && cg_config_generates_code(config)
                      ? cg_module_foreign_trait(context->loaded, signature->function, config)
                      : NULL;
    return trait ? trait : g_strdup("");
}

guint64 cg_evidence_key(const cg_job_context_t *context, const cg_signature_t *signature)
{
    const cg_config_t *config = context->config;
    g_autofree char *foreign = foreign_trait(context, signature);
    g_autofree char *fingerprint = signature->opaque && context->loaded->ir
                                       ? cg_ir_fingerprint(context->loaded->ir, signature->function)
                                       : g_strdup("");
    g_autofree char *parts = g_strdup_printf(
        "%s %s %s %s %d %d %d %u", signature->id, config->build, cg_backend_of(config->triple),
        signature->site, signature->verdict, *foreign != '\0', config->expects_failure,
        *fingerprint ? 1 + (guint)(cg_hash64(fingerprint) % OPAQUE_SPECIMENS) : 0);
    return cg_hash64(parts);
}

guint32 cg_evidence_mention(cg_message_t *answer, guint64 key, guint32 flags)
{
    guint place = 0;
    while (place < answer->hints->len && g_array_index(answer->hints, cg_hint_t, place).key != key)
        place++;
    if (place == answer->hints->len)
        g_array_append_vals(answer->hints, &(cg_hint_t){key, G_MAXUINT64, 0}, 1);
    g_array_index(answer->hints, cg_hint_t, place).flags |= flags;
    return place + 1;
}

/* Smaller first, then the plainer command; a hash settles ties the same way on every run. */
static guint64 weigh(const cg_job_context_t *context, GBytes *reproducer, gboolean with_ties)
{
    const cg_config_t *config = context->config;
    /* As text, bitcode is about three times its size. */
    guint64 size = g_bytes_get_size(reproducer) * (cg_is_bitcode(reproducer) ? 3 : 1);
    guint64 oddity = (config->isel ? 4 : 0) + (config->verify ? 2 : 0) + (*config->cpu != '\0') +
                     (*config->features != '\0') + !g_str_equal(config->opt, "2");
    guint64 weight = (size << ODDITY_BITS | oddity) << TIE_BITS;
    if (!with_ties)
        return weight;
    g_autofree char *key = cg_config_key(config);
    return weight |
           ((cg_hash64(key) ^ cg_hash_bucket(&context->entry->hash)) & ((1 << TIE_BITS) - 1));
}

static gboolean is_lightest(const cg_job_context_t *context, GBytes *reproducer, guint64 key,
                            guint64 *weight)
{
    cg_slot_t *slot = context->loaded->slot;
    cg_hint_t *sent = g_hash_table_lookup(slot->sent, &key);
    guint64 best =
        MIN(cg_rank_state_hint(slot->rank, key).weight, sent ? sent->weight : G_MAXUINT64);
    if (weigh(context, reproducer, FALSE) > best)
        return FALSE;
    *weight = weigh(context, reproducer, TRUE);
    if (*weight >= best)
        return FALSE;
    sent = g_new(cg_hint_t, 1);
    *sent = (cg_hint_t){key, *weight, 0};
    g_hash_table_replace(slot->sent, &sent->key, sent);
    return TRUE;
}

void cg_evidence_offer(const cg_job_context_t *context, const cg_result_t *result, guint64 key,
                       cg_message_t *answer)
{
    GBytes *reproducer = result->module ? result->module : context->compiled;
    guint64 weight;
    if (!is_lightest(context, reproducer, key, &weight))
        return;
    cg_finding_t *finding = g_new(cg_finding_t, 1);
    *finding = (cg_finding_t){
        .key = key,
        .weight = weight,
        .config = *context->config,
        .module = g_strdup(context->entry->name),
        .own_triple = g_strdup(cg_module_own_triple(context->loaded)),
        .foreign = foreign_trait(context, result->signature),
        .text = g_strdup(result->text),
        .limits = context->loaded->slot->rank->plan.limits,
        .reproducer = g_bytes_ref(reproducer),
    };
    /* The reproducer of a pipe is the input of the stage that failed. */
    if (cg_config_is_written(&finding->config))
        finding->config.stages = cg_stage(NULL, result->stage->argv);
    g_ptr_array_add(answer->findings, finding);
}
