/* values.c - reads the settings that are numbers, times, sizes, choices and paths. */
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "proto/base/error.h"
#include "proto/base/files.h"
#include "proto/base/pattern.h"
#include "proto/base/text.h"
#include "proto/settings/settings.h"

/* The address space that a runner needs besides its job's memory. */
enum {
    LLVM_SPACE_MB = 1200
};

static gboolean refuse(const char *name, const char *text, const char *wanted, GError **error)
{
    return cg_fail(error, CG_ERROR_USAGE, "--%s: '%s' is not %s", name, text, wanted);
}

gboolean cg_settings_count(const cg_settings_t *settings, const char *name, guint least, guint most,
                           guint *count, GError **error)
{
    const char *text = cg_settings_get(settings, name);
    guint64 number = *count;
    if (text && !g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL)) {
        g_autofree char *wanted = g_strdup_printf("a whole number from %u to %u", least, most);
        return refuse(name, text, wanted, error);
    }
    *count = (guint)number;
    return TRUE;
}

static double number_in(const GMatchInfo *groups, int group)
{
    g_autofree char *digits = g_match_info_fetch(groups, group);
    return digits ? g_ascii_strtod(digits, NULL) : 0;
}

/* The number in group 1 times the factor of the unit in group 2, one of UNITS. */
static double scaled(const GMatchInfo *groups, const char *units, const double *factors)
{
    g_autofree char *unit = g_match_info_fetch(groups, 2);
    gboolean has_unit = unit && *unit;
    return number_in(groups, 1) *
           (has_unit ? factors[strchr(units, g_ascii_tolower(*unit)) - units] : 1);
}

gboolean cg_settings_seconds(const cg_settings_t *settings, const char *name, double *seconds,
                             GError **error)
{
    static const double factors[] = {1, 60, 3600, 86400};
    static cg_pattern_t with_unit = CG_PATTERN("(?i)^(\\d{0,9}\\.?\\d{1,9}) ?(s|m|min|h|d)?$");
    static cg_pattern_t slurm = CG_PATTERN("^(?:(?:(\\d{1,4})-)?(\\d{1,6}):)?(\\d+):(\\d\\d)$");
    const char *text = cg_settings_get(settings, name);
    if (!text)
        return TRUE;
    g_autoptr(GMatchInfo) plain = cg_pattern_match(&with_unit, text);
    g_autoptr(GMatchInfo) clock = cg_pattern_match(&slurm, text);
    if (plain)
        *seconds = scaled(plain, "smhd", factors);
    else if (clock)
        *seconds = number_in(clock, 1) * 86400 + number_in(clock, 2) * 3600 +
                   number_in(clock, 3) * 60 + number_in(clock, 4);
    return ((plain || clock) && *seconds > 0) ||
           refuse(name, text, "a time above zero, such as 30, 90s, 20m or 8:00:00", error);
}

gboolean cg_settings_size(const cg_settings_t *settings, const char *name, guint64 *bytes,
                          GError **error)
{
    static const double factors[] = {0x1p10, 0x1p20, 0x1p30, 0x1p40};
    static cg_pattern_t with_unit = CG_PATTERN("(?i)^(\\d{1,15}(?:\\.\\d+)?) ?(?:([kmgt])i?)?b?$");
    const char *text = cg_settings_get(settings, name);
    if (!text)
        return TRUE;
    g_autoptr(GMatchInfo) groups = cg_pattern_match(&with_unit, text);
    double size = groups ? scaled(groups, "kmgt", factors) : 0;
    if (size < 1 || size > 0x1p50)
        return refuse(name, text, "a size such as 512M or 2G", error);
    *bytes = (guint64)size;
    return TRUE;
}

/* A job that meets ulimit -v first would be stored as having used up all of --memory. */
static guint32 fit_address_space(guint32 memory_mb)
{
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) != 0 ||
        space.rlim_cur >> 20 >= (rlim_t)memory_mb + LLVM_SPACE_MB)
        return memory_mb;
    guint32 space_mb = (guint32)(space.rlim_cur >> 20);
    guint32 fitting = MAX(space_mb - MIN(space_mb, LLVM_SPACE_MB), space_mb / 8);
    if (fitting < memory_mb)
        cg_note("under this ulimit -v a job may use only %u MiB (see --memory)", fitting);
    return MIN(fitting, memory_mb);
}

gboolean cg_settings_limits(const cg_settings_t *settings, cg_limits_t *limits, GError **error)
{
    double seconds = 0;
    guint64 bytes = 0;
    if (!cg_settings_seconds(settings, "timeout", &seconds, error) ||
        !cg_settings_size(settings, "memory", &bytes, error))
        return FALSE;
    if (seconds < 0.01 || seconds > 86400)
        return refuse("timeout", cg_settings_get(settings, "timeout"), "from 0.01 s to a day",
                      error);
    if (bytes < 16 << 20 || bytes > (guint64)1 << 40)
        return refuse("memory", cg_settings_get(settings, "memory"),
                      "from 16M to 1T (a bare number is bytes)", error);
    *limits = (cg_limits_t){(guint32)(seconds * 1000), fit_address_space((guint32)(bytes >> 20))};
    return TRUE;
}

gboolean cg_settings_fail_on(const cg_settings_t *settings, cg_fail_on_t *condition, GError **error)
{
    const char *word = cg_settings_get(settings, "fail-on");
    *condition = CG_FAIL_NEVER;
    return !word || cg_words_find(CG_WORDS("new", "regression"), word, condition) ||
           cg_fail(error, CG_ERROR_USAGE,
                   "--fail-on: '%s' is unknown; there are 'new' and 'regression'", word);
}

static gboolean read_paths(const cg_settings_t *settings, const char *name, GPtrArray *paths,
                           GError **error)
{
    for (const char *const *given = cg_settings_list(settings, name); *given; given++) {
        g_autofree char *path = cg_absolute_path(*given);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return cg_fail(error, CG_ERROR_USAGE, "--%s: %s: %s", name, *given, g_strerror(errno));
        if (!g_utf8_validate(path, -1, NULL))
            return cg_fail(error, CG_ERROR_USAGE, "--%s: %s is not UTF-8; name a link to it", name,
                           path);
        g_ptr_array_add(paths, (gpointer)g_intern_string(path));
    }
    return TRUE;
}

gboolean cg_settings_containment(const cg_settings_t *settings, cg_containment_t *containment,
                                 GError **error)
{
    cg_record_init(&cg_containment_record, containment);
    const char *mode = cg_settings_get(settings, "containment");
    if (!cg_words_find(cg_containment_modes, mode, &containment->mode))
        return cg_fail(
            error, CG_ERROR_USAGE,
            "--containment: '%s' is unknown; there are 'strict', 'best-effort' and 'off'", mode);
    return read_paths(settings, "allow-read", containment->readable, error) &&
           read_paths(settings, "allow-write", containment->writable, error);
}
