#include "proto/base/error.h"

#include <stdio.h>

#include "proto/base/text.h"

G_DEFINE_QUARK(cgsweep_error, cg_error)

gboolean cg_fail(GError **error, cg_error_t code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(CG_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}

void cg_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *visible = cg_text_block(message);
    fprintf(stderr, "%s: %s\n", g_get_prgname(), visible);
}

int cg_report_error(const GError *error)
{
    cg_note("%s", error->message);
    if (error->domain != CG_ERROR || error->code == CG_ERROR_ENVIRONMENT)
        return CG_EXIT_ENVIRONMENT;
    return error->code == CG_ERROR_STOPPED ? CG_EXIT_RESUMABLE : CG_EXIT_USAGE;
}
