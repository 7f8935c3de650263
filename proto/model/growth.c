#include "proto/model/growth.h"

#include <string.h>

#define NAME_PREFIX "grown:"
#define ORIGIN_PREFIX " from "

enum {
    NAME_DIGITS = 12
};

CG_DEFINE_RECORD(cg_grow_task, "a task to grow", CG_HEX(cg_grow_task_t, seed, FALSE),
                 CG_FIELDS(cg_grow_task_t, ms, varies),
                 CG_LIST(cg_grow_task_t, configs, NULL, FALSE),
                 CG_OPTIONAL(cg_grow_task_t, reached));

CG_DEFINE_RECORD(cg_grow_counts, "counts of growing",
                 CG_FIELDS(cg_grow_counts_t, made, invalid, tries, repeats, avoided, unsuited),
                 CG_DEFAULTED(cg_grow_counts_t, rejected),
                 CG_FIELDS(cg_grow_counts_t, too_slow, probes, refused, lost_orders, compiling_us,
                           making_us));

CG_DEFINE_RECORD(cg_proposal, "a new module", CG_FIELDS(cg_proposal_t, text, parent),
                 CG_LIST(cg_proposal_t, reached, NULL, TRUE), CG_HEX(cg_proposal_t, key, TRUE),
                 CG_OPTIONAL(cg_proposal_t, config), CG_OPTIONAL(cg_proposal_t, bug));

CG_DEFINE_RECORD(cg_grow_result, "a result of growing",
                 CG_NESTED(cg_grow_result_t, counts, &cg_grow_counts_record, FALSE),
                 CG_LIST(cg_grow_result_t, proposals, &cg_proposal_record, TRUE));

CG_DEFINE_RECORD(cg_grown, "a grown module", CG_FIELDS(cg_grown_t, version, part, text, backend),
                 CG_OPTIONAL(cg_grown_t, parent), CG_OPTIONAL(cg_grown_t, origin),
                 CG_HEX(cg_grown_t, key, TRUE), CG_OPTIONAL(cg_grown_t, config));

CG_DEFINE_RECORD(cg_backend_yield, "a backend's yield",
                 CG_FIELDS(cg_backend_yield_t, backend, seconds, bugs));

CG_DEFINE_RECORD(cg_growth, "a run of growing",
                 CG_FIELDS(cg_growth_t, version, sweep, part, seconds, tasks),
                 CG_NESTED(cg_growth_t, counts, &cg_grow_counts_record, FALSE),
                 CG_FIELDS(cg_growth_t, kept, failing),
                 CG_LIST(cg_growth_t, backends, &cg_backend_yield_record, TRUE),
                 CG_LIST(cg_growth_t, found_at, NULL, TRUE));

CG_DEFINE_RECORD(cg_reach, "what growing has reached", CG_FIELDS(cg_reach_t, version, bits));

void cg_grow_counts_add(cg_grow_counts_t *sum, const cg_grow_counts_t *more)
{
    for (const cg_field_t *field = cg_grow_counts_record.fields; field->name; field++)
        G_STRUCT_MEMBER(guint64, sum, field->offset) +=
            G_STRUCT_MEMBER(guint64, more, field->offset);
}

cg_entry_t *cg_grown_entry(const cg_grown_t *grown)
{
    GBytes *bytes = g_bytes_new(grown->text, strlen(grown->text));
    cg_entry_t *entry = cg_entry_of_module("", bytes);
    g_autofree char *digits = cg_hash_hex(&entry->hash);
    g_free(entry->name);
    entry->name =
        g_strdup_printf(NAME_PREFIX "%.*s%s%s", NAME_DIGITS, digits,
                        grown->origin ? ORIGIN_PREFIX : "", grown->origin ? grown->origin : "");
    entry->bytes = bytes;
    return entry;
}

gboolean cg_is_grown_name(const char *name)
{
    return g_str_has_prefix(name, NAME_PREFIX);
}

void cg_grown_set_parent(cg_grown_t *grown, const char *name)
{
    grown->parent = g_utf8_make_valid(name, -1);
    char *origin = cg_is_grown_name(name) ? strstr(grown->parent, ORIGIN_PREFIX) : NULL;
    grown->origin = g_strdup(origin                   ? origin + strlen(ORIGIN_PREFIX)
                             : cg_is_grown_name(name) ? NULL
                                                      : grown->parent);
    if (origin)
        *origin = '\0';
}

guint8 *cg_reach_decode(const char *base64)
{
    gsize size = 0;
    g_autofree guint8 *bits = base64 ? g_base64_decode(base64, &size) : NULL;
    return size == CG_REACH_BITS / 8 ? g_steal_pointer(&bits) : g_malloc0(CG_REACH_BITS / 8);
}

gboolean cg_reach_add(guint8 *reached, guint32 bit)
{
    guint8 *byte = &reached[bit % CG_REACH_BITS / 8];
    gboolean is_new = !(*byte >> bit % 8 & 1);
    *byte |= (guint8)(1 << bit % 8);
    return is_new;
}
