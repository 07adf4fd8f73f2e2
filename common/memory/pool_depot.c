/* Where the pool's empty blocks wait: in the depot that all threads share, and in each thread's
 * cache. */
#include "common/memory/pool.h"

#include "common/base/containers.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * The depot, which takes segments from the system and gives empty blocks back to it. A *warm* block
 * is resident, and a *cold* one is not. Faulting pages in and giving them back are slow, so both
 * happen outside the lock. */

/* Blocks given back at a time. They are sorted first, so that neighbours share a system call. */
enum { RELEASE_BATCH = 256 };

void fbi_depot_init(struct depot *depot, size_t block_size)
{
    *depot = (struct depot){
        .block_size = block_size,
        .block_shift = lowest_bit(block_size),
        .page_size = (size_t)sysconf(_SC_PAGESIZE),
        .header_size = sizeof(struct block) + block_size / SMALLEST_SLOT / 8,
    };
    size_t headers = sizeof(struct segment) + SEGMENT_SIZE / block_size * depot->header_size;
    depot->first_block =
        (unsigned)(round_up(headers, MAX(block_size, depot->page_size)) / block_size);
    pthread_mutex_init(&depot->lock, NULL);
}

void fbi_depot_destroy(struct depot *depot)
{
    struct segment *segment, *next;
    DL_FOREACH_SAFE (depot->segments, segment, next)
        munmap(segment, SEGMENT_SIZE);
    pthread_mutex_destroy(&depot->lock);
}

static unsigned blocks_per_segment(const struct depot *depot)
{
    return (unsigned)(SEGMENT_SIZE / depot->block_size) - depot->first_block;
}

static struct segment *map_segment(const struct depot *depot)
{
    struct segment *segment = fbi_pages_map_aligned(SEGMENT_SIZE, false);
    if (!segment)
        return NULL;
    segment->cold_count = blocks_per_segment(depot);
    for (size_t i = depot->first_block; i < SEGMENT_SIZE / depot->block_size; i++)
        segment->cold[i / 64] |= bit(i);
    return segment;
}

/* Claims at most `wanted` cold blocks that lie side by side, and returns the index of the first.
 * Called with the lock held. */
static size_t claim_cold(struct depot *depot, struct segment *segment, unsigned wanted,
                         unsigned *count)
{
    size_t word = 0;
    while (segment->cold[word] == 0)
        word++;
    size_t first = word * 64 + lowest_bit(segment->cold[word]);

    *count = 0;
    for (size_t i = first; *count < wanted && segment->cold_count > 0; i++) {
        if (!(segment->cold[i / 64] & bit(i)))
            break;
        segment->cold[i / 64] &= ~bit(i);
        segment->cold_count--;
        ++*count;
    }
    if (segment->cold_count == 0) {
        DL_DELETE(depot->segments, segment);
        DL_APPEND(depot->segments, segment);
    }
    return first;
}

static unsigned take_cold(struct depot *depot, unsigned wanted, struct block **list)
{
    pthread_mutex_lock(&depot->lock);
    struct segment *segment = depot->segments;
    if (!segment || segment->cold_count == 0) {
        pthread_mutex_unlock(&depot->lock);
        segment = map_segment(depot);
        if (!segment)
            return 0;
        pthread_mutex_lock(&depot->lock);
        DL_PREPEND(depot->segments, segment);
    }
    unsigned count;
    size_t first = claim_cold(depot, segment, wanted, &count);
    pthread_mutex_unlock(&depot->lock);

    fbi_pages_fault_in((char *)segment + first * depot->block_size, count * depot->block_size);
    depot->held_bytes += count * depot->block_size;
    *list = NULL;
    for (size_t i = first + count; i-- > first;) {
        struct block *block = block_at(depot, segment, i);
        block->memory = (char *)segment + i * depot->block_size;
        LL_PREPEND(*list, block);
    }
    return count;
}

static unsigned take_warm(struct depot *depot, unsigned wanted, struct block **list)
{
    pthread_mutex_lock(&depot->lock);
    unsigned count = 0;
    struct block **end = list;
    for (*list = depot->warm; count < wanted && *end; count++)
        end = &(*end)->next;
    depot->warm = *end;
    depot->warm_count -= count;
    *end = NULL;
    pthread_mutex_unlock(&depot->lock);
    return count;
}

/* Sets `*list` to at most `wanted` resident blocks and returns their number. That is 0 if memory
 * ran out, or if none is warm and `may_grow` is false. */
static unsigned depot_take(struct depot *depot, unsigned wanted, bool may_grow, struct block **list)
{
    unsigned count = take_warm(depot, wanted, list);
    return count > 0 || !may_grow ? count : take_cold(depot, wanted, list);
}

static void depot_put(struct depot *depot, struct block *list)
{
    if (!list)
        return;
    size_t count = 1;
    struct block *last = list;
    for (; last->next; last = last->next)
        count++;

    pthread_mutex_lock(&depot->lock);
    last->next = depot->warm;
    depot->warm = list;
    depot->warm_count += count;
    pthread_mutex_unlock(&depot->lock);
}

void fbi_depot_warm(struct depot *depot, size_t bytes)
{
    unsigned wanted = (unsigned)(bytes / depot->block_size);
    struct block *list;
    for (unsigned count; wanted > 0 && (count = take_cold(depot, wanted, &list)) > 0;) {
        depot_put(depot, list);
        wanted -= count;
    }
}

static void mark_cold(struct depot *depot, const char *memory, size_t count)
{
    struct segment *segment = segment_of(memory);
    size_t first = block_index(depot, memory);

    pthread_mutex_lock(&depot->lock);
    for (size_t i = first; i < first + count; i++)
        segment->cold[i / 64] |= bit(i);
    segment->cold_count += (unsigned)count;
    bool unused = segment->cold_count == blocks_per_segment(depot);
    DL_DELETE(depot->segments, segment);
    if (!unused)
        DL_PREPEND(depot->segments, segment);
    pthread_mutex_unlock(&depot->lock);

    if (unused)
        munmap(segment, SEGMENT_SIZE);
}

static int by_address(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t) * (char *const *)left;
    uintptr_t b = (uintptr_t) * (char *const *)right;
    return (a > b) - (a < b);
}

static void give_back(struct depot *depot, struct block *list)
{
    char *blocks[RELEASE_BATCH];
    size_t count = 0;
    for (; list; list = list->next)
        blocks[count++] = list->memory;
    qsort(blocks, count, sizeof blocks[0], by_address);

    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count; end++)
            if (blocks[end] != blocks[end - 1] + depot->block_size)
                break;
        fbi_pages_give_back(blocks[first], (end - first) * depot->block_size);
        mark_cold(depot, blocks[first], end - first);
    }
    depot->held_bytes -= count * depot->block_size;
}

void fbi_depot_release(struct depot *depot, size_t keep)
{
    pthread_mutex_lock(&depot->lock);
    size_t left = depot->warm_count;
    pthread_mutex_unlock(&depot->lock);
    if (left * depot->block_size <= keep)
        return;

    /* Every warm block is given back, and the reserve is then faulted in afresh. Keeping some of
     * the existing blocks would leave them scattered, and each would keep a whole segment's headers
     * resident. */
    struct block *list;
    for (unsigned count; left > 0 && (count = take_warm(depot, RELEASE_BATCH, &list)) > 0;) {
        give_back(depot, list);
        left -= MIN(left, count);
    }
    fbi_depot_warm(depot, keep);
}

/* -------------------------------------------------------------------------------------------------
 * Each thread's cache of empty blocks, which keeps threads off the depot's lock and hands a thread
 * the blocks that are still in its processor's cache. */

struct block_cache {
    struct fb_thread_record record;
    struct latch lock;    /* Contended only by a release or a measurement. */
    struct block *blocks; /* The most recently freed comes first. */
    unsigned count;
    unsigned run; /* Blocks freed lately, halved by each one that is taken. */
    struct {
        uint64_t hits, refills, puts, flushes;
    } by_class[SLOT_CLASSES];
};

void fbi_block_caches_init(struct block_caches *caches, struct depot *depot,
                           const struct fb_heap_options *options)
{
    caches->depot = depot;
    caches->batch = options->batch;
    caches->high = options->high;

    /* A thread that only frees should pass its blocks on before its cache is full, but at a lower
     * threshold one that alternates between loading and freeing would flush the very blocks that
     * it is about to ask for. Linux's per-CPU page lists settled on the same value. */
    caches->flush_after =
        options->flush_after ? options->flush_after : options->batch + options->high / 2;
    fbi_per_thread_init(&caches->threads, sizeof(struct block_cache), NULL);
}

struct block *fbi_block_cache_take(struct block_caches *caches, unsigned size_class, bool may_grow)
{
    struct block_cache *cache = per_thread_mine(&caches->threads);
    if (!cache)
        return NULL;

    latch_lock(&cache->lock);
    if (cache->blocks) {
        cache->by_class[size_class].hits++;
    } else {
        /* Only this thread adds to the cache, so it is still empty afterwards. */
        latch_unlock(&cache->lock);
        struct block *blocks;
        unsigned count = depot_take(caches->depot, caches->batch, may_grow, &blocks);
        if (count == 0)
            return NULL;
        latch_lock(&cache->lock);
        cache->blocks = blocks;
        cache->count = count;
        cache->by_class[size_class].refills++;
    }
    struct block *block = cache->blocks;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the depot gave `count` blocks. */
    cache->blocks = block->next;
    cache->count--;
    cache->run /= 2;
    latch_unlock(&cache->lock);
    return block;
}

/* Detaches all but the `keep` most recently freed blocks. */
static struct block *flush(struct block_cache *cache, unsigned keep)
{
    if (cache->count <= keep)
        return NULL;
    struct block **end = &cache->blocks;
    for (unsigned i = 0; i < keep; i++)
        end = &(*end)->next;
    struct block *surplus = *end;
    *end = NULL;
    cache->count = keep;
    return surplus;
}

void fbi_block_cache_put(struct block_caches *caches, struct block *block)
{
    struct block_cache *cache = per_thread_mine(&caches->threads);
    if (!cache) {
        block->next = NULL;
        depot_put(caches->depot, block);
        return;
    }

    latch_lock(&cache->lock);
    LL_PREPEND(cache->blocks, block);
    cache->count++;
    cache->run = MIN(cache->run + 1, caches->flush_after);
    struct block *surplus = NULL;
    if (cache->run == caches->flush_after && cache->count >= 2 * caches->batch)
        surplus = flush(cache, caches->batch);
    else if (cache->count > caches->high)
        surplus = flush(cache, cache->count - caches->batch);
    cache->by_class[block->size_class].puts++;
    cache->by_class[block->size_class].flushes += surplus != NULL;
    latch_unlock(&cache->lock);
    depot_put(caches->depot, surplus);
}

static void drain(struct block_caches *caches, struct block_cache *cache)
{
    latch_lock(&cache->lock);
    struct block *blocks = flush(cache, 0);
    latch_unlock(&cache->lock);
    depot_put(caches->depot, blocks);
}

void fbi_block_caches_drain(struct block_caches *caches)
{
    for (struct fb_thread_record *record = per_thread_all(&caches->threads); record;
         record = record->next)
        drain(caches, CONTAINER_OF(record, struct block_cache, record));
}

/* A fork does not wait for the caches' locks, because a new thread could make one meanwhile. */
static void mend_after_fork(struct block_caches *caches)
{
    for (struct fb_thread_record *record = per_thread_all(&caches->threads); record;
         record = record->next) {
        struct block_cache *cache = CONTAINER_OF(record, struct block_cache, record);
        if (latch_break(&cache->lock)) {
            cache->blocks = NULL;
            cache->count = 0;
        }
        if (!record_is_mine(record))
            record_vacate(record);
    }
}

void fbi_block_caches_notice(struct block_caches *caches, enum thread_event event)
{
    struct block_cache *mine = event == THREAD_ENDS ? per_thread_find(&caches->threads) : NULL;
    if (mine) {
        drain(caches, mine);
        record_vacate(&mine->record);
    }
    if (event == OTHER_THREADS_VANISH)
        mend_after_fork(caches);
    if (event == FORK_BEGINS)
        pthread_mutex_lock(&caches->depot->lock);
    if (event == FORK_ENDS)
        pthread_mutex_unlock(&caches->depot->lock);
}

void fbi_block_caches_measure(struct block_caches *caches,
                              struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    for (struct fb_thread_record *record = per_thread_all(&caches->threads); record;
         record = record->next) {
        struct block_cache *cache = CONTAINER_OF(record, struct block_cache, record);
        latch_lock(&cache->lock);
        for (unsigned i = 0; i < SLOT_CLASSES; i++) {
            /* One thread may put back a block that another took, so only the sum over all threads
             * is the number of blocks in use. */
            struct fb_class_stats *row = &classes[row_of_class(i)];
            row->blocks +=
                cache->by_class[i].hits + cache->by_class[i].refills - cache->by_class[i].puts;
            row->cache_hits += cache->by_class[i].hits;
            row->cache_refills += cache->by_class[i].refills;
            row->cache_flushes += cache->by_class[i].flushes;
        }
        latch_unlock(&cache->lock);
    }
}
