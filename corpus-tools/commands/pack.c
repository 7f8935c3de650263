/* pack.c - cgcorpus pack: lists, verifies and extracts a pack. */
#include <fnmatch.h>
#include <stdio.h>

#include "corpus-tools/commands/command.h"
#include "corpus-tools/import/extract.h"
#include "proto/base/text.h"
#include "proto/format/pack.h"

enum {
    LIST,
    VERIFY,
    EXTRACT
};

struct visit {
    guint verb;
    const cg_settings_t *settings;
    const char *const *patterns;
    gboolean *matched; /* for each pattern */
    guint64 modules, damaged;
    const char *last_damage; /* interned */
};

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

static gboolean is_wanted(struct visit *visit, const char *name)
{
    gboolean matches = !*visit->patterns;
    for (size_t i = 0; visit->patterns[i]; i++) {
        if (g_str_equal(visit->patterns[i], name) || fnmatch(visit->patterns[i], name, 0) == 0)
            matches = visit->matched[i] = TRUE;
    }
    return matches;
}

/* A damaged page fails all its entries with the same message, which is printed once. */
static void note_damage(struct visit *visit, const cg_entry_t *entry, const GError *damage)
{
    const char *text =
        cg_phrase("%s%s%s", entry ? entry->name : "", entry ? ": " : "", damage->message);
    if (text != visit->last_damage)
        cg_note("%s", text);
    visit->last_damage = text;
    visit->damaged++;
}

/* Damage does not stop the command, so that the intact modules can be saved. */
static gboolean visit_entry(struct visit *visit, cg_pack_t *pack, guint64 index, GError **error)
{
    g_autoptr(GError) damage = NULL;
    g_autoptr(cg_entry_t) entry = cg_pack_entry(pack, index, &damage);
    if (entry && !is_wanted(visit, entry->name))
        return TRUE;
    g_autoptr(GBytes) module =
        entry && !entry->reason && visit->verb != LIST ? cg_pack_read(pack, index, &damage) : NULL;
    if (!entry || damage) {
        note_damage(visit, entry, damage);
        return TRUE;
    }
    visit->modules += !entry->reason;
    if (visit->verb == LIST) {
        g_autofree char *hash = cg_hash_hex(&entry->hash);
        g_autofree char *line =
            (cg_settings_switch(visit->settings, "json") ? json_line : text_line)(entry, hash);
        puts(line);
    }
    return visit->verb != EXTRACT || !module ||
           cg_extract_module(cg_settings_get(visit->settings, "output"), entry, module, error);
}

static gboolean visit_pack(const cg_settings_t *settings, guint verb, GError **error)
{
    const char *const *arguments = cg_settings_arguments(settings);
    g_autofree gboolean *matched = g_new0(gboolean, g_strv_length((char **)arguments));
    struct visit visit = {verb, settings, .patterns = arguments + 2, .matched = matched};
    g_autoptr(cg_pack_t) pack = cg_pack_open(arguments[1], error);
    gboolean going = pack != NULL;
    for (guint64 index = 0; going && index < cg_pack_count(pack); index++)
        going = visit_entry(&visit, pack, index, error);
    if (!going)
        return FALSE;
    if (verb != LIST)
        printf("%s %s\n", cg_phrase_count(visit.modules, "module"),
               verb == VERIFY ? "verified" : "extracted");
    if (visit.damaged)
        return cg_fail(error, CG_ERROR_INPUT,
                       "%s: damaged entries: %s; importing it into a new pack saves the rest",
                       arguments[1], cg_phrase_number(visit.damaged));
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
    guint verb = LIST;
    if (!cg_words_find(CG_WORDS("list", "verify", "extract"), arguments[0], &verb) || !arguments[1])
        return cg_fail(error, CG_ERROR_USAGE, "write: pack list|verify|extract PACK [PATTERN...]");
    if (verb == EXTRACT && !cg_settings_get(settings, "output"))
        return cg_fail(error, CG_ERROR_USAGE, "name a folder: pack extract PACK -o DIR");
    return visit_pack(settings, verb, error) ? CG_EXIT_DONE : CG_EXIT_USAGE;
}

static const cg_option_t options[] = {
    {"output", 'o', "DIR", "The folder to extract into", FALSE, NULL},
    {"json", 0, NULL, "List as JSON Lines", FALSE, NULL},
    {0},
};

const cg_command_t cg_pack_command = {
    .name = "pack",
    .line = {.usage = "pack list|verify|extract PACK [PATTERN...]",
             .summary = "List, verify or extract a pack's modules",
             .settings = CG_STORE_SETTINGS,
             .options = options},
    .run = run,
};
