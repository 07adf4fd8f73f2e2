/* Reading the clocks, and keeping deadlines in a binary heap. */
#include "common/base/timers.h"

#include <firebreak/clock.h>

#include "common/base/util.h"

#include <stdlib.h>

struct fb_time fb_time_now(void)
{
    return (struct fb_time){clock_ns(CLOCK_MONOTONIC) / 1000000,
                            clock_ns(CLOCK_REALTIME) / 1000000};
}

bool fbi_timers_make_room(struct timers *timers, size_t count)
{
    if (count <= timers->capacity)
        return true;
    struct timer **heap = reallocarray(timers->heap, 2 * count + 1, sizeof(void *));
    if (!heap)
        return false;
    timers->heap = heap;
    timers->capacity = 2 * count;
    return true;
}

void fbi_timers_free(struct timers *timers)
{
    free(timers->heap);
}

static void put(struct timers *timers, struct timer *timer, size_t position)
{
    timers->heap[position] = timer;
    timer->position = position;
}

/* Moves `timer` up or down to where it belongs, starting from the empty slot at `position`. */
static void sift(struct timers *timers, struct timer *timer, size_t position)
{
    struct timer **heap = timers->heap;
    for (; position > 1 && timer->due < heap[position / 2]->due; position /= 2)
        put(timers, heap[position / 2], position);

    for (size_t child; (child = 2 * position) <= timers->count; position = child) {
        if (child < timers->count && heap[child + 1]->due < heap[child]->due)
            child++;
        if (timer->due <= heap[child]->due)
            break;
        put(timers, heap[child], position);
    }
    put(timers, timer, position);
}

void fbi_timers_set(struct timers *timers, struct timer *timer, int64_t due)
{
    timer->due = due;
    if (due != 0) {
        sift(timers, timer, timer->position ? timer->position : ++timers->count);
    } else if (timer->position) {
        struct timer *last = timers->heap[timers->count--];
        if (last != timer)
            sift(timers, last, timer->position);
        timer->position = 0;
    }
}

struct timer *fbi_timers_due(const struct timers *timers, int64_t now)
{
    return timers->count > 0 && timers->heap[1]->due <= now ? timers->heap[1] : NULL;
}
