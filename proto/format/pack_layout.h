/* pack_layout.h - a pack's structures, for pack.c and its tests only (docs/pack-format.md). */
#pragma once

#include "proto/format/pack.h"

enum {
    CG_PACK_VERSION = 1,
    CG_PACK_HEADER_BYTES = 512, /* stored twice, each in a sector of its own */
    CG_PACK_BODY = 2 * CG_PACK_HEADER_BYTES,
    CG_PACK_PAGE_ENTRIES = 256,
    CG_PACK_BLOCK_BYTES = 128 << 10,
    CG_PACK_TEXT_MAX = 32 << 10, /* of a name or a detail */
};

typedef struct {
    guint64 count;     /* of entries */
    guint64 directory; /* the frame that lists the pages; 0 in an empty pack */
    guint64 end;       /* of the committed bytes */
} cg_pack_header_t;

typedef struct {
    guint64 block; /* a frame */
    guint32 start; /* within its content */
} cg_pack_place_t;

void cg_pack_header_encode(cg_pack_header_t header, guint8 out[CG_PACK_HEADER_BYTES]);

/* Appends to a page. PLACE is ignored for an entry with a reason. */
void cg_pack_record_encode(const cg_entry_t *entry, cg_pack_place_t place, GByteArray *out);

/* DATA as a frame: its compressed length, then itself compressed. Owned by the caller. */
GBytes *cg_pack_frame(const void *data, size_t size, int level);
