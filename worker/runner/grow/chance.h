/* chance.h - the seeded choices of one order. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

extern uint64_t chance_state;

#define COUNT_OF(array) (unsigned)(sizeof(array) / sizeof((array)[0]))
#define ONE_OF(array) (array)[below(COUNT_OF(array))]

/* SplitMix64. */
static inline uint64_t random_bits(void)
{
    uint64_t bits = chance_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline unsigned below(unsigned limit)
{
    return limit ? (unsigned)(random_bits() % limit) : 0;
}

static inline bool percent(unsigned share)
{
    return below(100) < share;
}
