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
static char *foreign_trait(const cg_scene_t *scene, const cg_signature_t *signature)
{
    const cg_config_t *config = scene->config;
    gboolean is_untouched = config->raw || cg_subject_is_for(scene->subject, config->triple);
    char *trait = scene->subject->ir && is_untouched && !*config->passes
                      ? cg_subject_foreign_trait(scene->subject, signature->function, config)
                      : NULL;
    return trait ? trait : g_strdup("");
}

guint64 cg_evidence_key(const cg_scene_t *scene, const cg_signature_t *signature)
{
    const cg_config_t *config = scene->config;
    g_autofree char *foreign = foreign_trait(scene, signature);
    g_autofree char *fingerprint = signature->opaque && scene->subject->ir
                                       ? cg_ir_fingerprint(scene->subject->ir, signature->function)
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
    while (place < answer->news->len && g_array_index(answer->news, cg_news_t, place).key != key)
        place++;
    if (place == answer->news->len)
        g_array_append_vals(answer->news, &(cg_news_t){key, G_MAXUINT64, 0}, 1);
    g_array_index(answer->news, cg_news_t, place).flags |= flags;
    return place + 1;
}

/* Smaller first, then the plainer command; a hash settles ties the same way on every run. */
static guint64 weigh(const cg_scene_t *scene, GBytes *reproducer, gboolean with_ties)
{
    const cg_config_t *config = scene->config;
    /* As text, bitcode is about three times its size. */
    guint64 size = g_bytes_get_size(reproducer) * (cg_is_bitcode(reproducer) ? 3 : 1);
    guint64 oddity = (config->isel ? 4 : 0) + (config->verify ? 2 : 0) + (*config->cpu != '\0') +
                     (*config->features != '\0') + !g_str_equal(config->opt, "2");
    guint64 weight = (size << ODDITY_BITS | oddity) << TIE_BITS;
    if (!with_ties)
        return weight;
    g_autofree char *key = cg_config_key(config);
    return weight |
           ((cg_hash64(key) ^ cg_hash_bucket(&scene->entry->hash)) & ((1 << TIE_BITS) - 1));
}

static gboolean is_lightest(const cg_scene_t *scene, GBytes *reproducer, guint64 key,
                            guint64 *weight)
{
    cg_slot_t *slot = scene->subject->slot;
    cg_news_t *sent = g_hash_table_lookup(slot->sent, &key);
    guint64 best = MIN(cg_site_news(slot->site, key).weight, sent ? sent->weight : G_MAXUINT64);
    if (weigh(scene, reproducer, FALSE) > best)
        return FALSE;
    *weight = weigh(scene, reproducer, TRUE);
    if (*weight >= best)
        return FALSE;
    sent = g_new(cg_news_t, 1);
    *sent = (cg_news_t){key, *weight, 0};
    g_hash_table_replace(slot->sent, &sent->key, sent);
    return TRUE;
}

/* Of a pipe, the stage that failed is the command. */
static const char *failing_stage(const cg_config_t *config, guint stage)
{
    g_autoptr(GPtrArray) stages = cg_config_stages(config);
    g_autofree char *command = cg_text_shell_command(stages->pdata[stage]);
    return g_intern_string(command);
}

void cg_evidence_offer(const cg_scene_t *scene, const cg_run_t *run, guint64 key,
                       cg_message_t *answer)
{
    GBytes *reproducer = run->module ? run->module : scene->compiled;
    guint64 weight;
    if (!is_lightest(scene, reproducer, key, &weight))
        return;
    cg_finding_t *finding = g_new(cg_finding_t, 1);
    *finding = (cg_finding_t){
        .key = key,
        .weight = weight,
        .config = *scene->config,
        .module = g_strdup(scene->entry->name),
        .own_triple = g_strdup(cg_subject_own_triple(scene->subject)),
        .foreign = foreign_trait(scene, run->signature),
        .text = g_strdup(run->text),
        .limits = scene->subject->slot->site->plan.limits,
        .reproducer = g_bytes_ref(reproducer),
    };
    if (*finding->config.written)
        finding->config.written = failing_stage(scene->config, run->stage);
    g_ptr_array_add(answer->findings, finding);
}
