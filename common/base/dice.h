/* dice.h - random numbers that a seed decides, the same on every machine. This is SplitMix64.
 *
 * C does not fix the order in which a call's arguments or an initialiser's values are evaluated, so
 * never throw the same dice twice in one expression. */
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

/* Returns a number from 0 to `limit` - 1. */
static inline uint32_t dice_below(struct dice *dice, uint32_t limit)
{
    return (uint32_t)((dice_next(dice) >> 32) * limit >> 32);
}

/* Returns a number from 0 to `count` - 1, as an int. */
static inline int dice_choose(struct dice *dice, int count)
{
    return (int)dice_below(dice, (uint32_t)count);
}

/* Returns a number from `least` to `most`, both included. */
static inline int dice_between(struct dice *dice, int least, int most)
{
    return least + dice_choose(dice, most - least + 1);
}

/* Derives independent dice from one seed, a different sequence for each value of `use`. */
static inline struct dice dice_for(uint64_t seed, uint64_t use)
{
    return (struct dice){seed ^ dice_next(&(struct dice){use})};
}

#endif
