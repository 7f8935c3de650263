/* containment.c - reads the settings that loosen the containment of compiles. */
#include <errno.h>

#include "proto/base/error.h"
#include "proto/base/paths.h"
#include "proto/base/text.h"
#include "proto/settings/settings.h"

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
