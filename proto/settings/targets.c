#include "proto/settings/targets.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/model/backend.h"
#include "proto/settings/settings.h"

enum {
    FORMAT_VERSION = 1
};

static const char installed_table[] = "share/cgsweep/targets.conf";

cg_target_t cg_target_parse(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 3);
    guint count = g_strv_length(parts);
    const char *triple = g_intern_string(count > 0 ? parts[0] : "");
    return (cg_target_t){
        .backend = g_intern_string(cg_backend_of(triple)),
        .triple = triple,
        .cpu = g_intern_string(count > 1 ? parts[1] : ""),
        .features = g_intern_string(count > 2 ? parts[2] : ""),
        .role = CG_ROLE_VARIANT,
        .until = G_MAXUINT,
    };
}

/* "19", "16-19", "19-" or "-16". */
static gboolean read_versions(const char *text, cg_target_t *target, GError **error)
{
    if (g_regex_match_simple("^(\\d{1,3}|\\d{1,3}-\\d{0,3}|-\\d{1,3})$", text, 0, 0)) {
        const char *dash = strchr(text, '-');
        const char *last = dash ? dash + 1 : text;
        target->since = dash == text ? 0 : (guint)g_ascii_strtoull(text, NULL, 10);
        target->until = *last ? (guint)g_ascii_strtoull(last, NULL, 10) : G_MAXUINT;
        if (target->since <= target->until)
            return TRUE;
    }
    return cg_fail(error, CG_ERROR_INPUT,
                   "'%s' is no range of LLVM versions, such as 19, 16-19, 19- or -16", text);
}

static gboolean same_target(const cg_target_t *a, const cg_target_t *b)
{
    return a->triple == b->triple && a->cpu == b->cpu && a->features == b->features;
}

/* For the versions that both rows cover, a later default replaces the backend's earlier one, and a
 * repeated row replaces the earlier copy, so that no target is swept twice. */
static gboolean replaces(const cg_target_t *later, const cg_target_t *earlier)
{
    if (later->since > earlier->until || later->until < earlier->since)
        return FALSE;
    if (later->role != CG_ROLE_DEFAULT)
        return later->role == earlier->role && same_target(later, earlier);
    if (earlier->role == CG_ROLE_DEFAULT)
        return later->backend == earlier->backend;
    return earlier->role == CG_ROLE_VARIANT && same_target(later, earlier);
}

static void add_target(GArray *targets, const cg_target_t *target)
{
    for (guint i = targets->len; i-- > 0;) {
        cg_target_t before = g_array_index(targets, cg_target_t, i);
        if (!replaces(target, &before))
            continue;
        cg_target_t after = before;
        g_array_remove_index(targets, i);
        after.since = target->until + 1;
        if (target->until < after.until)
            g_array_insert_val(targets, i, after);
        before.until = target->since - 1;
        if (target->since > before.since)
            g_array_insert_val(targets, i, before);
    }
    g_array_append_vals(targets, target, 1);
}

static gboolean read_target(cg_target_table_t *table, cg_role_t role, char **words, GError **error)
{
    if (!g_regex_match_simple("^\\w[\\w.-]*(:[\\w.+-]*(:([+-][\\w.-]+(,[+-][\\w.-]+)*)?)?)?$",
                              words[0], 0, 0))
        return cg_fail(error, CG_ERROR_INPUT, "'%s' is not TRIPLE[:CPU[:+FEATURE,-FEATURE...]]",
                       words[0]);
    cg_target_t target = cg_target_parse(words[0]);
    target.role = role;
    if (words[1] && !read_versions(words[1], &target, error))
        return FALSE;
    if (words[1] && words[2])
        return cg_fail(error, CG_ERROR_INPUT, "unexpected '%s' after the versions", words[2]);
    add_target(table->targets, &target);
    return TRUE;
}

static gboolean read_pass(GPtrArray *list, char **words, GError **error)
{
    if (words[1])
        return cg_fail(error, CG_ERROR_INPUT, "write one pipeline a line, without spaces");
    const char *pipeline = g_intern_string(words[0]);
    if (!g_ptr_array_find(list, pipeline, NULL))
        g_ptr_array_add(list, (gpointer)pipeline);
    return TRUE;
}

static gboolean read_words(GPtrArray *list, char **words)
{
    for (; *words; words++)
        g_ptr_array_add(list, (char *)g_intern_string(*words));
    return TRUE;
}

static gboolean read_line(cg_target_table_t *table, char *line, GError **error)
{
    static const char *const roles[] = {
        [CG_ROLE_DEFAULT] = "default", [CG_ROLE_VARIANT] = "variant", [CG_ROLE_RICH] = "rich"};
    line[strcspn(line, "#")] = '\0';
    if (!*g_strstrip(line))
        return TRUE;
    g_auto(GStrv) words = g_regex_split_simple("\\s+", line, 0, 0);
    for (cg_role_t role = 0; words[1] && role < G_N_ELEMENTS(roles); role++) {
        if (!g_ascii_strcasecmp(words[0], roles[role]))
            return read_target(table, role, words + 1, error);
    }
    if (words[1] && !g_ascii_strcasecmp(words[0], "pass"))
        return read_pass(table->passes, words + 1, error);
    if (words[1] && !g_ascii_strcasecmp(words[0], "optimize"))
        return read_pass(table->optimizers, words + 1, error);
    if (words[1] && !g_ascii_strcasecmp(words[0], "omit"))
        return read_words(table->omitted, words + 1);
    if (words[1] && !g_ascii_strcasecmp(words[0], "never"))
        return read_words(table->never, words + 1);
    if (words[1] && !g_ascii_strcasecmp(words[0], "abi"))
        return read_words(table->abis, words + 1);
    if (words[1] && !g_ascii_strcasecmp(words[0], "format"))
        return g_ascii_strtoull(words[1], NULL, 10) == FORMAT_VERSION ||
               cg_fail(error, CG_ERROR_INPUT, "the table has format %s; this version reads %d",
                       words[1], FORMAT_VERSION);
    return cg_fail(error, CG_ERROR_INPUT,
                   "expected 'default', 'variant' or 'rich' and a target, 'never' and a pattern, "
                   "'abi' and an environment, or "
                   "'pass', 'optimize' or 'omit' and a pipeline");
}

static gboolean read_file(cg_target_table_t *table, const char *path, GError **error)
{
    g_auto(GStrv) lines = cg_settings_read_lines(path, error);
    for (guint i = 0; lines && lines[i]; i++) {
        if (!read_line(table, lines[i], error)) {
            g_prefix_error(error, "%s:%u: ", path, i + 1);
            return FALSE;
        }
    }
    return lines != NULL;
}

cg_target_table_t *cg_target_table_load(const char *const *files, GError **error)
{
    g_autoptr(cg_target_table_t) table = g_new0(cg_target_table_t, 1);
    table->targets = g_array_new(FALSE, FALSE, sizeof(cg_target_t));
    table->abis = g_ptr_array_new();
    table->never = g_ptr_array_new();
    table->passes = g_ptr_array_new();
    table->optimizers = g_ptr_array_new();
    table->omitted = g_ptr_array_new();
    g_autofree char *installed = cg_installed_path(installed_table);
    if (!read_file(table, installed, error))
        return NULL;
    for (; files && *files; files++) {
        if (!read_file(table, *files, error))
            return NULL;
    }
    return g_steal_pointer(&table);
}

void cg_target_table_free(cg_target_table_t *table)
{
    g_array_unref(table->targets);
    g_ptr_array_unref(table->abis);
    g_ptr_array_unref(table->never);
    g_ptr_array_unref(table->passes);
    g_ptr_array_unref(table->optimizers);
    g_ptr_array_unref(table->omitted);
    g_free(table);
}

gboolean cg_target_table_matches(const GPtrArray *patterns, const char *name)
{
    for (guint i = 0; i < patterns->len; i++) {
        if (g_pattern_match_simple(patterns->pdata[i], name))
            return TRUE;
    }
    return FALSE;
}
