/* Any bytes must give signatures whose text is safe to print. */
#include <stdint.h>
#include <string.h>

#include "worker/lib/crash/signature.h"

static void check(const cg_signature_t *signature)
{
    g_assert_cmpuint(strlen(signature->id), ==, CG_ID_LENGTH);
    g_assert_true(signature->outcome != CG_OK && signature->outcome != CG_SKIPPED);
    g_assert_true(*signature->title && *signature->reason);
    g_assert_true(g_utf8_validate(signature->title, -1, NULL));
    g_assert_null(strpbrk(signature->title, "\n\r\033"));
    g_assert_true(g_utf8_validate(signature->message, -1, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(cg_signature_t) live = cg_signature_of(text, size % 2 ? "hexagon" : NULL);
    check(live);
    g_autoptr(GPtrArray) pasted = cg_signatures_in(text);
    for (guint i = 0; i < pasted->len; i++) {
        check(pasted->pdata[i]);
        g_assert_cmpint(cg_signature_same_failure(live, pasted->pdata[i]), ==,
                        cg_signature_same_failure(pasted->pdata[i], live));
    }
    return 0;
}
