/* The wire decoder, with the rows, entries and findings inside it. */
#include <stdint.h>

#include "proto/format/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    g_autoptr(cg_message_t) framed = cg_message_decode(input, NULL);
    /* Also past the checksum, which no mutation would get through. */
    g_autoptr(cg_message_t) message = cg_message_parse(input, NULL);
    if (!message)
        return 0;
    g_autoptr(GBytes) frame = cg_message_encode(message);
    g_autoptr(cg_message_t) again = cg_message_decode(frame, NULL);
    g_assert_nonnull(again);
    g_assert_cmpuint(again->items->len, ==, message->items->len);
    return 0;
}
