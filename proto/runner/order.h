/* order.h - what a runner is asked to grow, in place of a request's module.
 *
 * An order is followed by its parts. Each is a uint32_t size, that many bytes, and a NUL. The reply
 * is a printed module, unless said otherwise. A function in it is named "gK_P": K counts from 0,
 * and P is the part that it came from, counting from 1, or 0. */
#pragma once

#include <stdint.h>

typedef enum {
    CG_ORDER_LIST,    /* every intrinsic's name, a line each; a target's own start with "+" */
    CG_ORDER_CALL,    /* a plain call of each intrinsic that a part names */
    CG_ORDER_CUT,     /* COUNT of the small functions of the one part, as they are */
    CG_ORDER_ISOLATE, /* of the first part, only the function that the second names, as "f" */
    CG_ORDER_MAKE,    /* COUNT new functions, from the parts and from nothing */
} cg_order_kind_t;

typedef struct {
    uint32_t kind, count, parts;
    uint32_t call_parts;    /* the last parts, which are replies to CG_ORDER_CALL */
    uint32_t is_scalable;   /* the target has scalable vectors */
    uint32_t has_own_calls; /* the target is known to take the calls in those parts as they are */
    uint64_t seed;
} cg_order_t;
