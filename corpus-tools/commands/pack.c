/* pack.c - cgcorpus pack: lists, verifies and extracts a pack. */
#include <fnmatch.h>
#include <stdio.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/import/extract.h"
#include "proto/base/text.h"
#include "proto/format/pack.h"

struct visit {
    const cg_settings_t *settings;
    const char *const *patterns;
    gboolean *matched; /* for each pattern */
    guint64 modules, damaged;
    char *last_damage;
};

/* MODULE is NULL for an entry with a reason, and for an action that does not read modules. */
typedef gboolean (*action_t)(const struct visit *visit, const cg_entry_t *entry, GBytes *module,
                             GError **error);

static char *json_line(const cg_entry_t *entry, const char *hash)
{
    gboolean is_module = !entry->reason;
    g_autoptr(json_t) object =
        json_pack("{so so so so so}", "name", cg_json_text(entry->name), "hash",
                  cg_json_text(is_module ? hash : NULL), "size",
                  is_module ? json_integer((json_int_t)entry->size) : json_null(), "left_out",
                  cg_json_text(is_module ? NULL : cg_reason_name(entry->reason)), "detail",
                  cg_json_text(entry->detail));
    return cg_json_dump(object);
}

static char *text_line(const cg_entry_t *entry, const char *hash)
{
    g_autofree char *name = cg_text_line(entry->name);
    g_autofree char *detail = cg_text_line(entry->detail);
    if (entry->reason)
        return g_strdup_printf("left out: %-32s  %s  (%s)", cg_reason_name(entry->reason), name,
                               detail);
    return g_strdup_printf("%s %9" G_GUINT64_FORMAT "  %s%s%s%s", hash, entry->size, name,
                           *detail ? "  (" : "", detail, *detail ? ")" : "");
}

static gboolean list(const struct visit *visit, const cg_entry_t *entry,
                     G_GNUC_UNUSED GBytes *module, G_GNUC_UNUSED GError **error)
{
    g_autofree char *hash = cg_hash_hex(&entry->hash);
    g_autofree char *line = cg_settings_switch(visit->settings, "json") ? json_line(entry, hash)
                                                                        : text_line(entry, hash);
    puts(line);
    return TRUE;
}

static gboolean extract(const struct visit *visit, const cg_entry_t *entry, GBytes *module,
                        GError **error)
{
    return !module ||
           cg_extract_module(cg_settings_get(visit->settings, "output"), entry, module, error);
}

static const struct verb {
    const char *name;
    action_t action;
    const char *done; /* for the closing line of a verb that reads modules; else NULL */
} verbs[] = {
    {"list", list, NULL},
    {"verify", NULL, "verified"},
    {"extract", extract, "extracted"},
};

static gboolean is_wanted(struct visit *visit, const char *name)
{
    gboolean matches = !*visit->patterns;
    for (size_t i = 0; visit->patterns[i]; i++) {
        if (g_str_equal(visit->patterns[i], name) || fnmatch(visit->patterns[i], name, 0) == 0)
            matches = visit->matched[i] = TRUE;
    }
    return matches;
}

/* A damaged page fails all its entries alike, and is told once. */
static void note_damage(struct visit *visit, const cg_entry_t *entry, const GError *damage)
{
    g_autofree char *text =
        entry ? g_strconcat(entry->name, ": ", damage->message, NULL) : g_strdup(damage->message);
    if (g_strcmp0(text, visit->last_damage) != 0)
        cg_note("%s", text);
    g_free(visit->last_damage);
    visit->last_damage = g_steal_pointer(&text);
    visit->damaged++;
}

/* Damage does not stop a visit, so that all the rest can be saved. */
static gboolean visit_entry(struct visit *visit, const struct verb *verb, cg_pack_t *pack,
                            guint64 index, GError **error)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, index, &damage);
    if (entry && !is_wanted(visit, entry->name))
        return TRUE;
    g_autoptr(GBytes) module =
        entry && !entry->reason && verb->done ? cg_pack_read(pack, index, &damage) : NULL;
    if (!entry || damage) {
        note_damage(visit, entry, damage);
        return TRUE;
    }
    visit->modules += !entry->reason;
    return !verb->action || verb->action(visit, entry, module, error);
}

static gboolean visit_pack(const cg_settings_t *settings, const struct verb *verb, GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    g_autofree gboolean *matched = g_new0(gboolean, g_strv_length((char **)arguments));
    struct visit visit = {.settings = settings, .patterns = arguments + 2, .matched = matched};
    g_autoptr(cg_pack_t) pack = cg_pack_open(arguments[1], error);
    gboolean going = pack != NULL;
    for (guint64 index = 0; going && index < cg_pack_count(pack); index++)
        going = visit_entry(&visit, verb, pack, index, error);
    g_free(visit.last_damage);
    if (!going)
        return FALSE;
    g_autofree char *modules = cg_text_count(visit.modules);
    g_autofree char *damaged = cg_text_count(visit.damaged);
    if (verb->done)
        printf("%s module%s %s\n", modules, cg_plural(visit.modules), verb->done);
    if (visit.damaged)
        return cg_fail(error, CG_ERROR_INPUT,
                       "%s: damaged entries: %s; importing it into a new pack saves the rest",
                       arguments[1], damaged);
    for (size_t i = 0; visit.patterns[i]; i++) {
        if (!matched[i])
            return cg_fail(error, CG_ERROR_INPUT, "%s has no module named %s", arguments[1],
                           visit.patterns[i]);
    }
    return TRUE;
}

static int run(const cg_settings_t *settings, GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    for (size_t i = 0; arguments[0] && arguments[1] && i < G_N_ELEMENTS(verbs); i++) {
        if (!g_str_equal(arguments[0], verbs[i].name))
            continue;
        if (verbs[i].action == extract && !cg_settings_get(settings, "output"))
            return cg_fail(error, CG_ERROR_USAGE, "name a folder: pack extract PACK -o DIR");
        return visit_pack(settings, &verbs[i], error) ? CG_EXIT_DONE : CG_EXIT_USAGE;
    }
    return cg_fail(error, CG_ERROR_USAGE, "write: pack list|verify|extract PACK [PATTERN...]");
}

static const cg_option_t options[] = {
    {"output", 'o', "DIR", "The folder to extract into", FALSE, NULL},
    {"json", 0, NULL, "List as JSON Lines", FALSE, NULL},
    {NULL, 0, NULL, NULL, FALSE, NULL},
};

const cg_command_t cg_pack_command = {
    .name = "pack",
    .line = {.usage = "pack list|verify|extract PACK [PATTERN...]",
             .summary = "List, verify or extract a pack's modules",
             .settings = CG_STORE_SETTINGS,
             .options = options},
    .run = run,
};
