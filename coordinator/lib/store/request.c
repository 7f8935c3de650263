#include "coordinator/lib/store/request.h"

#include <string.h>

enum {
    WORDS_MAX = 1000,
    BYTES_MAX = 1 << 20
};

cg_request_t *cg_request_new(const char *verb, ...)
{
    cg_request_t *request = g_new0(cg_request_t, 1);
    request->storage = g_string_chunk_new(4096);
    request->words = g_ptr_array_new();
    request->sizes = g_array_new(FALSE, FALSE, sizeof(size_t));
    va_list words;
    va_start(words, verb);
    for (const char *word = verb; word; word = va_arg(words, const char *))
        cg_request_add(request, word);
    va_end(words);
    return request;
}

void cg_request_free(cg_request_t *request)
{
    g_string_chunk_free(request->storage);
    g_ptr_array_unref(request->words);
    g_array_unref(request->sizes);
    g_free(request);
}

void cg_request_add_data(cg_request_t *request, const void *data, size_t size)
{
    g_ptr_array_add(request->words,
                    g_string_chunk_insert_len(request->storage, size ? data : "", (gssize)size));
    g_array_append_val(request->sizes, size);
    request->bytes += size;
}

void cg_request_add(cg_request_t *request, const char *text)
{
    cg_request_add_data(request, text, strlen(text));
}

void cg_request_add_bytes(cg_request_t *request, GBytes *bytes)
{
    cg_request_add_data(request, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

void cg_request_add_number(cg_request_t *request, guint64 number)
{
    char digits[24];
    g_snprintf(digits, sizeof digits, "%" G_GUINT64_FORMAT, number);
    cg_request_add(request, digits);
}

void cg_request_add_json(cg_request_t *request, const json_t *document)
{
    g_autofree char *text = cg_json_dump(document);
    cg_request_add(request, text);
}

gboolean cg_request_is_full(const cg_request_t *request)
{
    return request->words->len >= WORDS_MAX || request->bytes >= BYTES_MAX;
}
