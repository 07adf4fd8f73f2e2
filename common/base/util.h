/* util.h - the few macros and one-liners that every folder wants. */
#ifndef COMMON_BASE_UTIL_H
#define COMMON_BASE_UTIL_H

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define UNUSED __attribute__((unused))

/* Loops over a struct fb_buffer of paths, each of which ends in a NUL. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared cannot stand in parentheses. */
#define EACH_PATH(path, paths)             \
    for (const char *path = (paths)->data; \
         (paths)->length > 0 && path < (paths)->data + (paths)->length; path += strlen(path) + 1)
/* NOLINTEND(bugprone-macro-parentheses) */

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

/* Rounds `size` up to a multiple of `unit`, which is a power of two. */
static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & ~(unit - 1);
}

/* The index of the lowest set bit. `word` must not be zero. */
static inline unsigned lowest_bit(uint64_t word)
{
    return (unsigned)__builtin_ctzll(word);
}

static inline uint64_t bit(size_t index)
{
    return UINT64_C(1) << (index % 64);
}

/* Hashes `key` to a number of `bits` bits. It suits keys such as addresses, whose low bits hardly
 * vary. */
static inline size_t spread(uint64_t key, unsigned bits)
{
    return (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}

/* Fetches a table into the processor's cache before it is read at random. The processor overlaps
 * these cache misses, but would wait for each random one in turn. */
static inline void prefetch_all(const void *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += 64)
        __builtin_prefetch((const char *)memory + offset);
}

/* For measuring only. Decisions take the time as an argument, so that tests need not sleep. */
static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

#endif
