#include "server/rules/visitors.h"

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare(const void *left, const void *right)
{
    const struct visitor *a = left, *b = right;
    return a->x != b->x   ? order(a->x, b->x)
           : a->y != b->y ? order(a->y, b->y)
                          : order(a->body.slot, b->body.slot);
}

void visitors_sort(visitor_array *visitors)
{
    array_sort(visitors, compare);
}

/* The first visitor that does not sort before `key`. Most often that is `from` itself. */
static const struct visitor *seek(const struct visitor *from, const struct visitor *end,
                                  struct visitor key)
{
    for (const struct visitor *probe = from; from < end; probe = from + (end - from) / 2) {
        if (compare(probe, &key) < 0)
            from = probe + 1;
        else
            end = probe;
    }
    return from;
}

struct visitor_search visitors_around(int x, int y, int radius)
{
    return (struct visitor_search){
        .left = x - radius, .top = y - radius, .right = x + radius, .bottom = y + radius};
}

bool visitors_next_square(const visitor_array *visitors, struct visitor_search *search)
{
    if (visitors->count == 0)
        return false;
    const struct visitor *at = search->end ? search->end : visitors->items;
    const struct visitor *end = visitors->items + visitors->count;
    while (at < end && at->x <= search->right) {
        if (at->x >= search->left && at->y >= search->top && at->y <= search->bottom) {
            search->first = at;
            search->end = seek(at + 1, end, (struct visitor){.x = at->x, .y = at->y + 1});
            return true;
        }
        int column = MAX(at->x + (at->y > search->bottom), search->left);
        at = seek(at + 1, end, (struct visitor){.x = column, .y = search->top});
    }
    return false;
}

const struct visitor *visitors_find(const visitor_array *visitors, struct visitor_search search,
                                    struct fb_handle body)
{
    while (visitors_next_square(visitors, &search)) {
        struct visitor key = {.body = body, .x = search.first->x, .y = search.first->y};
        const struct visitor *found = seek(search.first, search.end, key);
        if (found < search.end && found->body.slot == body.slot &&
            found->body.generation == body.generation)
            return found;
    }
    return NULL;
}
