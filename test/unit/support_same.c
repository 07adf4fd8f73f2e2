#include "test/unit/support_same.h"

#include "common/map/map.h"

#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_span(struct span a, struct span b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.text, b.text, a.length) == 0);
}

static bool same_kind(const struct fb_kind *a, const struct fb_kind *b, bool same_sharing)
{
    if (a->archetype->index != b->archetype->index || kind_is_plain(a) != kind_is_plain(b))
        return false;
    struct kind_image ours = kind_image_of(a), theirs = kind_image_of(b);
    return kind_is_plain(a) ||
           (memcmp(&a->traits, &b->traits, offsetof(struct fb_traits, move_on) + 1) == 0 &&
            (!same_sharing || kind_of(a)->users == kind_of(b)->users) &&
            ours.count == theirs.count && ours.artifact == theirs.artifact &&
            same_span(ours.body, theirs.body));
}

/* `owner` is the map or the holder that the objects of the second list should point to. */
static bool same_list(const struct fb_object *a, const struct fb_object *b, const void *owner,
                      bool same_sharing)
{
    for (const struct fb_object *above = NULL; a && b; above = b, a = a->below, b = b->below) {
        if (a->x != b->x || a->y != b->y || a->elevation != b->elevation || a->flags != b->flags ||
            b->above != above || (const void *)b->map != owner ||
            !same_kind(a->kind, b->kind, same_sharing))
            return false;
        if (a->flags & FB_OBJECT_TAIL ? a->head->x != b->head->x || a->head->y != b->head->y
                                      : !same_list(a->inventory, b->inventory, b, same_sharing))
            return false;
    }
    return !a && !b;
}

static bool same_header(const struct map *ours, const struct map *theirs)
{
    const struct fb_map *a = &ours->public, *b = &theirs->public;
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (!same_text(a->tiles[edge], b->tiles[edge]))
            return false;
    return same_text(a->path, b->path) && same_text(a->name, b->name) && a->width == b->width &&
           a->height == b->height && a->enter_x == b->enter_x && a->enter_y == b->enter_y &&
           a->reset_timeout == b->reset_timeout && a->darkness == b->darkness &&
           a->fixed_reset == b->fixed_reset && same_text(ours->header, theirs->header) &&
           ours->difficulty == theirs->difficulty && ours->lifetime == theirs->lifetime &&
           same_span(ours->reset_group, theirs->reset_group);
}

const char *map_difference(const struct fb_map *a, const struct fb_map *b)
{
    const struct map *ours = map_of(a), *theirs = map_of(b);

    /* Which of the rolled items share a kind depends on addresses. */
    bool same_sharing = !ours->used_seed;
    if (!same_header(ours, theirs))
        return "the header";
    if (ours->source_hash != theirs->source_hash)
        return "the file's hash";
    for (int x = 0; x < a->width; x++)
        for (int y = 0; y < a->height; y++)
            if (!same_list(fb_map_top(a, x, y), fb_map_top(b, x, y), b, same_sharing))
                return "the objects";
    for (int mark = 0; mark < MARKS; mark++)
        if (memcmp(ours->marks[mark], theirs->marks[mark], mark_words(a) * sizeof(uint64_t)) != 0)
            return "the marks";
    if (a->objects != b->objects || (same_sharing && fb_map_bytes(a) != fb_map_bytes(b)))
        return "the totals";
    return ours->overhangs != theirs->overhangs || ours->used_seed != theirs->used_seed
               ? "the flags"
               : NULL;
}
