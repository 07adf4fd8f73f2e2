/* Each thread's cache of empty blocks, which keeps threads off the depot's lock and hands a thread
 * the blocks that are still in its processor's cache. */
#include "common/memory/pool.h"

#include "common/base/containers.h"

struct block_cache {
    struct thread_record record;
    pthread_mutex_t lock; /* Contended only by a release or a measurement. */
    struct block *blocks; /* The most recently freed comes first. */
    unsigned count;
    unsigned run; /* Blocks freed lately, halved by each one that is taken. */
    struct {
        uint64_t hits, refills, puts, flushes;
    } by_class[SLOT_CLASSES];
};

static void init_cache(void *record)
{
    struct block_cache *cache = record;
    pthread_mutex_init(&cache->lock, NULL);
}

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
    fbi_per_thread_init(&caches->threads, sizeof(struct block_cache), init_cache);
}

void fbi_block_caches_destroy(struct block_caches *caches)
{
    fbi_per_thread_destroy(&caches->threads);
}

struct block *fbi_block_cache_take(struct block_caches *caches, unsigned size_class, bool may_grow)
{
    struct block_cache *cache = per_thread_mine(&caches->threads);
    if (!cache)
        return NULL;

    pthread_mutex_lock(&cache->lock);
    if (cache->blocks) {
        cache->by_class[size_class].hits++;
    } else {
        /* Only this thread adds to the cache, so it is still empty afterwards. */
        pthread_mutex_unlock(&cache->lock);
        struct block *blocks;
        unsigned count = fbi_depot_take(caches->depot, caches->batch, may_grow, &blocks);
        if (count == 0)
            return NULL;
        pthread_mutex_lock(&cache->lock);
        cache->blocks = blocks;
        cache->count = count;
        cache->by_class[size_class].refills++;
    }
    struct block *block = cache->blocks;
    cache->blocks = block->next;
    cache->count--;
    cache->run /= 2;
    pthread_mutex_unlock(&cache->lock);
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
        fbi_depot_put(caches->depot, block);
        return;
    }

    pthread_mutex_lock(&cache->lock);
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
    pthread_mutex_unlock(&cache->lock);
    fbi_depot_put(caches->depot, surplus);
}

void fbi_block_caches_drain(struct block_caches *caches)
{
    for (struct thread_record *record = caches->threads.records; record; record = record->next) {
        struct block_cache *cache = CONTAINER_OF(record, struct block_cache, record);
        pthread_mutex_lock(&cache->lock);
        struct block *blocks = flush(cache, 0);
        pthread_mutex_unlock(&cache->lock);
        fbi_depot_put(caches->depot, blocks);
    }
}

void fbi_block_caches_measure(struct block_caches *caches,
                              struct fb_class_stats classes[FB_SIZE_CLASSES])
{
    for (struct thread_record *record = caches->threads.records; record; record = record->next) {
        struct block_cache *cache = CONTAINER_OF(record, struct block_cache, record);
        pthread_mutex_lock(&cache->lock);
        for (unsigned i = 0; i < SLOT_CLASSES; i++) {
            /* One thread may put back what another took, so only the sum over them all means
             * anything. */
            struct fb_class_stats *row = &classes[row_of_class(i)];
            row->blocks +=
                cache->by_class[i].hits + cache->by_class[i].refills - cache->by_class[i].puts;
            row->cache_hits += cache->by_class[i].hits;
            row->cache_refills += cache->by_class[i].refills;
            row->cache_flushes += cache->by_class[i].flushes;
        }
        pthread_mutex_unlock(&cache->lock);
    }
}
