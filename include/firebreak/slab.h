/* slab.h - objects of the host's own type, in place of a free list. One thread at a time.
 *
 * The host calls fb_slab_new() and fb_slab_free() for each object, and fb_slab_end_tick() once a
 * tick. Memory is faulted in ahead of need, and given back when it has been unused for a while.
 *
 * What a pointer to a freed object may be used for:
 *
 *                    until the tick ends     afterwards
 *   pool             reading                 reading, for as long as the slab is open
 *   other backends   reading                 only fb_slab_get()
 *
 * On the pool such a read shows an object that is flagged freed and has the tag 0, or another live
 * object, just as on a free list. That holds after the memory has gone back to the system. The
 * other fields of a freed object are as the host left them, or as in the type's `freed`.
 *
 * A tool need not end any tick. Until the first tick ends, freed objects are used again once 8 MiB
 * of them are waiting, and on every backend they stay readable as on a free list.
 *
 * Under ASan or Valgrind's Memcheck the objects come from calloc(), whatever the backend. So on
 * every backend the tool reports a read after the tick's end, a second free, and a leak. */
#ifndef FIREBREAK_SLAB_H
#define FIREBREAK_SLAB_H

#include <firebreak/settings.h>

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FB_SLAB_MAX_SIZE 65536

/* The host's struct. It has two 32-bit fields that the slab writes to. */
struct fb_slab_type {
    struct fb_layout layout;

    /* The tag tells an object from others that have had its address. The slab numbers new objects
     * from 1, and sets the tag to 0 when one is freed. The host must not write to it. */
    uint32_t tag_offset;

    /* Freeing sets `freed_flags` in this field. If the host goes by the tag alone, they may be
     * 0. */
    uint32_t flags_offset, freed_flags;

    /* What the rest of a freed object reads as once its memory has gone back, or NULL for zeroes.
     * It is copied. */
    const void *freed;
};

/* The inline functions below use these fields. A host must not, and never allocates this struct. */
struct fb_slab {
    void **ready, **ready_base; /* A stack of objects to hand out. */
    void **freed;               /* A stack of this tick's frees, which always has room. */
    uint32_t last_tag, size, tag_offset;
    bool stale_reads_are_safe;
};

/* Both arguments are copied, and the backend must outlive the slab. Of the heap's options, the pool
 * uses only `reserve` here, and that much is faulted in before this returns. Returns NULL on
 * failure. */
struct fb_slab *fb_slab_open(const struct fb_slab_type *type,
                             const struct fb_allocator_settings *settings, struct fb_error *error);

/* fb_slab_open() for a host that reads freed objects in later ticks, without fb_slab_get(). Only
 * the pool allows that, so this and fb_slab_configure() refuse any other backend with FB_INVALID.
 */
struct fb_slab *fb_slab_open_for_stale_reads(const struct fb_slab_type *type,
                                             const struct fb_allocator_settings *settings,
                                             struct fb_error *error);

/* No pointer into the slab may be used afterwards. Objects that are still live are leaks, and ASan
 * and Valgrind report them. Accepts NULL. */
void fb_slab_close(struct fb_slab *slab);

/* Applies new settings. Objects keep their addresses, and the rules for reading a freed object stay
 * those of the backend that it came from. On failure nothing changes. */
bool fb_slab_configure(struct fb_slab *slab, const struct fb_allocator_settings *settings,
                       struct fb_error *error);

/* Lets this tick's frees be used again. `now` is in milliseconds, on any clock that never goes
 * back, such as fb_time_now().monotonic.
 *
 * On the pool it then faults in at most 1 MiB and one huge page, to keep the reserve full, and
 * gives back at most 4 MiB. That takes about a millisecond in all, or several where huge pages are
 * slow to come by; the slab then soon changes to small ones. glibc and jemalloc can give memory
 * back only all at once, so with them one tick in each `release_after` may take tens of
 * milliseconds. */
void fb_slab_end_tick(struct fb_slab *slab, int64_t now);

/* Visits the live objects, in no particular order. `visit` may free objects, but may not make any
 * or end the tick. */
void fb_slab_each(struct fb_slab *slab, void (*visit)(void *context, void *object), void *context);

struct fb_slab_stats {
    uint64_t allocations; /* Since the slab was opened. */
    uint64_t double_frees;
    size_t live_count;
    size_t peak_count; /* The most that were live or newly freed as a tick ended. */
    size_t held_bytes; /* As in struct fb_heap_stats, so perhaps FB_UNKNOWN_BYTES. */
};

struct fb_slab_stats fb_slab_measure(struct fb_slab *slab);

/* Appends a table for an operator, as the server's `memory` command shows. */
void fb_slab_report(struct fb_slab *slab, struct fb_buffer *out);

/* The slow paths of the inline functions. */
void *fb_slab_new_slowly(struct fb_slab *slab);
void fb_slab_note_double_free(struct fb_slab *slab);
bool fb_slab_may_read(const struct fb_slab *slab, const void *object);

/* The tag of an object that may be read. */
static inline uint32_t fb_slab_tag(const struct fb_slab *slab, const void *object)
{
    uint32_t tag;
    memcpy(&tag, (const char *)object + slab->tag_offset, sizeof tag);
    return tag;
}

/* fb_slab_new() and fb_slab_free() take the type that the slab was opened with. If that is a
 * `static const`, they compile to little more than a free list does. */

/* Returns an object that is all zeroes but for its tag, or NULL if memory ran out. */
static inline void *fb_slab_new(struct fb_slab *slab, const struct fb_slab_type *type)
{
    uint32_t tag = slab->last_tag + 1;
    if (__builtin_expect(slab->ready == slab->ready_base || tag == 0, 0))
        return fb_slab_new_slowly(slab);
    slab->last_tag = tag;
    char *object = (char *)*--slab->ready;

    /* The compiler zeroes a small object best, and the C library a large one. */
    memset(object, 0, type->layout.size <= 128 ? type->layout.size : slab->size);
    memcpy(object + type->tag_offset, &tag, sizeof tag);
    return object;
}

/* Flags the object as freed and zeroes its tag. It never fails, and freeing NULL does nothing.
 *
 * A second free is counted and otherwise ignored, for as long as the object may be read and reads
 * as freed. Once the address has been used again, it frees the new object, as on a free list. */
static inline void fb_slab_free(struct fb_slab *slab, const struct fb_slab_type *type, void *object)
{
    if (!object)
        return;
    char *tag_at = (char *)object + type->tag_offset;
    char *flags_at = (char *)object + type->flags_offset;
    uint32_t tag, flags;
    memcpy(&tag, tag_at, sizeof tag);
    if (__builtin_expect(tag == 0, 0)) {
        fb_slab_note_double_free(slab);
        return;
    }
    *slab->freed++ = object;
    memcpy(&flags, flags_at, sizeof flags);
    flags |= type->freed_flags;
    memcpy(flags_at, &flags, sizeof flags);
    memset(tag_at, 0, sizeof tag);
}

/* A checked reference is a pointer and the tag that its object had. This returns the object if it
 * is still live, and else NULL. It is safe on every backend however stale the pointer is, and
 * accepts NULL. Tags repeat only after 2^32 objects. */
static inline void *fb_slab_get(const struct fb_slab *slab, const void *object, uint32_t tag)
{
    if (!object || !tag || !(slab->stale_reads_are_safe || fb_slab_may_read(slab, object)))
        return NULL;
    return fb_slab_tag(slab, object) == tag ? (void *)object : NULL;
}

#ifdef __cplusplus
}
#endif

#endif
