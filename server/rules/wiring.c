#include "server/rules/wiring.h"

/* A step onto a button and off it again is two. */
enum { SIGNALS_PER_CHAIN = 16 };

void wiring_add(struct wiring *wiring, const struct behaviour *row, struct fb_handle self,
                int32_t group)
{
    struct wired member = {
        .row = row, .self = self, .group = group, .order = (uint32_t)wiring->members.count};
    array_push(&wiring->members, member);
}

static int compare(const void *left, const void *right)
{
    const struct wired *a = left, *b = right;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void wiring_sort(struct wiring *wiring)
{
    array_sort(&wiring->members, compare);

    /* As many run as before, so there is room for them. */
    array_truncate(&wiring->running, 0);
    for (uint32_t i = 0; i < wiring->members.count; i++)
        if (wiring->members.items[i].runs)
            array_push(&wiring->running, i);
}

/* The index of the first member whose group is at least `group`. */
static size_t seek(const struct wiring *wiring, int64_t group)
{
    size_t low = 0, high = wiring->members.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wiring->members.items[middle].group < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct group wiring_group(const struct wiring *wiring, int32_t group)
{
    struct wired *members = wiring->members.items;
    if (!members)
        return (struct group){0};
    return (struct group){members + seek(wiring, group),
                          members + seek(wiring, group + INT64_C(1))};
}

struct wired *wiring_find(const struct wiring *wiring, int32_t group, struct fb_handle self)
{
    struct group members = wiring_group(wiring, group);
    for (struct wired *member = members.first; member != members.end; member++)
        if (member->self.slot == self.slot && member->self.generation == self.generation)
            return member;
    return NULL;
}

void wiring_start(struct wiring *wiring, struct wired *member)
{
    if (member->runs)
        return;
    member->runs = array_push(&wiring->running, (uint32_t)(member - wiring->members.items));
    member->energy = 0;
}

void wiring_stop(struct wiring *wiring, size_t index)
{
    size_t last = wiring->running.count - 1;
    wiring->members.items[wiring->running.items[index]].runs = false;
    wiring->running.items[index] = wiring->running.items[last];
    array_truncate(&wiring->running, last);
}

bool group_can_hear(struct group group, uint64_t chain)
{
    return group.first != group.end &&
           (group.first->chain != chain || group.first->signals < SIGNALS_PER_CHAIN);
}

bool group_count_signal(struct group group, uint64_t chain)
{
    if (!group_can_hear(group, chain))
        return false;
    group.first->signals = group.first->chain == chain ? group.first->signals + 1 : 1;
    group.first->chain = chain;
    return true;
}

void wiring_free(struct wiring *wiring)
{
    array_free(&wiring->members);
    array_free(&wiring->running);
}
