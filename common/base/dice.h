/* dice.h - random numbers that a seed decides, the same on every machine. This is SplitMix64. */
#ifndef COMMON_BASE_DICE_H
#define COMMON_BASE_DICE_H

#include <stdint.h>

/* Any value is a good seed. */
struct dice {
    uint64_t state;
};

static inline uint64_t dice_next(struct dice *dice)
{
    uint64_t bits = dice->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* From 0 to `limit` - 1. */
static inline uint32_t dice_below(struct dice *dice, uint32_t limit)
{
    return (uint32_t)((dice_next(dice) >> 32) * limit >> 32);
}

/* Dice for one of many uses of a seed, whose numbers say nothing of the others'. */
static inline struct dice dice_for(uint64_t seed, uint64_t use)
{
    return (struct dice){seed ^ dice_next(&(struct dice){use})};
}

#endif
