#include "coordinator/lib/report/phrase.h"

#include <math.h>

#include "proto/model/backend.h"

const char *cg_phrase_take(char *text)
{
    g_autofree char *owned = text;
    return g_intern_string(owned);
}

const char *cg_phrase_line(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return cg_phrase_take(cg_text_line(valid));
}

const char *cg_phrase_count(guint64 count, const char *noun)
{
    return cg_phrase("%s %s%s", cg_phrase_number(count), noun, cg_plural(count));
}

const char *cg_phrase_rate(double rate)
{
    return rate < 10 ? cg_phrase("%.2g", rate) : cg_phrase_number((guint64)llround(rate));
}

const char *cg_phrase_list(const GPtrArray *texts, guint most)
{
    GString *out = g_string_new(NULL);
    for (guint i = 0; i < MIN(texts->len, most); i++)
        g_string_append_printf(out, "%s%s", i ? ", " : "", (char *)texts->pdata[i]);
    if (texts->len > most)
        g_string_append_printf(out, " and %u more", texts->len - most);
    return cg_phrase_take(g_string_free(out, FALSE));
}

const char *cg_phrase_words(const GPtrArray *words)
{
    GString *out = g_string_new(NULL);
    CG_EACH_POINTER (const char, word, words)
        g_string_append_printf(out, "%s%s", out->len ? " " : "", word);
    return cg_phrase_take(g_string_free(out, FALSE));
}

const char *cg_phrase_backends(const GPtrArray *backends, guint most)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();
    CG_EACH_POINTER (const char, backend, backends)
        g_ptr_array_add(titles, (char *)cg_backend_title(backend));
    return cg_phrase_list(titles, most);
}

const char *cg_phrase_llvms(const cg_llvms_t *llvms, guint most)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < llvms->versions->len; i++) {
        const char *revision = i < llvms->revisions->len ? llvms->revisions->pdata[i] : "";
        g_ptr_array_add(labels,
                        (char *)cg_llvm_label((cg_llvm_t){llvms->versions->pdata[i], revision}));
    }
    return cg_phrase_list(labels, most);
}

const char *cg_phrase_date(gint64 seconds)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(seconds);
    return date ? cg_phrase_take(g_date_time_format(date, "%Y-%m-%d %H:%M %Z")) : "";
}
