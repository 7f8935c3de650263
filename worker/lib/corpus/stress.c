#include "worker/lib/corpus/stress.h"

#include <string.h>

#include "proto/base/error.h"
#include "proto/base/pattern.h"
#include "proto/base/process.h"

enum {
    SIZE_DEFAULT = 20,
    SIZE_MOST = 100000,
};

static cg_pattern_t syntax = CG_PATTERN("^stress:(\\d{1,10})(?:-(\\d{1,10}))?(?::(\\d{1,10}))?$");

gboolean cg_is_stress(const char *source)
{
    return g_str_has_prefix(source, "stress:") && !g_file_test(source, G_FILE_TEST_EXISTS);
}

static guint64 number_in(const GMatchInfo *match, int group, guint64 fallback)
{
    g_autofree char *digits = g_match_info_fetch(match, group);
    return digits && *digits ? g_ascii_strtoull(digits, NULL, 10) : fallback;
}

gboolean cg_stress_parse(const char *source, cg_stress_t *range, GError **error)
{
    g_autoptr(GMatchInfo) match = cg_pattern_match(&syntax, source);
    if (match) {
        range->first = number_in(match, 1, 0);
        range->last = number_in(match, 2, range->first);
        range->size = number_in(match, 3, SIZE_DEFAULT);
        if (range->first <= range->last && range->last <= G_MAXUINT32 && range->size >= 1 &&
            range->size <= SIZE_MOST)
            return TRUE;
    }
    return cg_fail(error, CG_ERROR_INPUT,
                   "%s: write stress:FIRST-LAST[:SIZE], with rising seeds below 2^32 and a size "
                   "from 1 to %d",
                   source, SIZE_MOST);
}

char *cg_stress_name(cg_stress_t range)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "stress:%" G_GUINT64_FORMAT, range.first);
    if (range.last != range.first)
        g_string_append_printf(name, "-%" G_GUINT64_FORMAT, range.last);
    g_string_append_printf(name, ":%" G_GUINT64_FORMAT, range.size);
    return g_string_free(name, FALSE);
}

GBytes *cg_stress_module(const char *tools, guint64 seed, guint64 size, GError **error)
{
    g_autofree char *program = g_build_filename(tools, "llvm-stress", NULL);
    g_autofree char *seed_flag = g_strdup_printf("-seed=%" G_GUINT64_FORMAT, seed);
    g_autofree char *size_flag = g_strdup_printf("-size=%" G_GUINT64_FORMAT, size);
    const char *words[] = {program, seed_flag, size_flag, NULL};
    g_autofree char *module = NULL;
    int status = 0;
    if (!cg_process_run((cg_process_t){.words = words}, &module, NULL, &status, error))
        return NULL;
    if (status == 0 && *module)
        return g_bytes_new(module, strlen(module));
    cg_fail(error, CG_ERROR_INPUT, "%s %s %s failed", program, seed_flag, size_flag);
    return NULL;
}
