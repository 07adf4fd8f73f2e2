/* The least that a library needs to be a backend. It aligns only to 8 and never reuses memory, and
 * its free() aborts on memory that came from elsewhere. */
#include <stdatomic.h>
#include <stddef.h>

void *malloc(size_t size), *calloc(size_t count, size_t size), free(void *memory), abort(void);

#ifndef WORDS
#define WORDS (1 << 25)
#endif

static long arena[WORDS];
static atomic_size_t used;

static void *take(size_t size)
{
    size_t words = (size / sizeof *arena + 1) | 1, start = atomic_fetch_add(&used, words);
    return start + words <= WORDS ? arena + start : NULL;
}

#ifdef CALLS_MALLOC
void *malloc(size_t size)
{
    return take(size);
}

/* The pointer keeps the compiler from calling take() directly. */
static void *(*volatile const get)(size_t) = malloc;
#else
#define get take
#endif

void *calloc(size_t count, size_t size)
{
    return get(count * size);
}

#ifndef NO_FREE
void free(void *memory)
{
    if (memory && ((long *)memory < arena || (long *)memory >= arena + WORDS))
        abort();
}
#endif
