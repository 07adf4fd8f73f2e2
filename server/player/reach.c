#include "server/player/reach.h"

#include "server/base/text.h"
#include "server/view/search.h"
#include "server/view/things.h"

/* A tag is a handle squeezed into 31 bits. One that is stale could match only if its slot had been
 * used again a multiple of 512 times, and for something that is within the same player's reach. */
enum { SLOT_BITS = 22 };

uint32_t player_tag(const struct player *player, struct fb_object *object)
{
    struct fb_handle handle = fb_object_handle(player->game->world, object);
    if (handle.generation == 0 || handle.slot + 1 >= 1U << SLOT_BITS)
        return 0;
    return (handle.generation << SLOT_BITS | (handle.slot + 1)) & INT32_MAX;
}

struct fb_object *player_underfoot(const struct player *player)
{
    const struct fb_object *body = player_body(player);
    return fb_map_top(body->map, body->x, body->y);
}

bool player_stands_on(const struct player *player, const struct fb_object *head)
{
    const struct fb_object *body = player_body(player);
    if (head->map == body->map && head->x == body->x && head->y == body->y)
        return true;
    struct fb_object *object =
        fb_object_is(head, FB_TRAIT_HAS_PARTS) ? player_underfoot(player) : NULL;
    while (object && fb_object_head(object) != head)
        object = fb_map_skip_items(object);
    return object != NULL;
}

struct fb_object *player_open_container(const struct player *player)
{
    const struct fb_object *body = player_body(player);
    struct fb_object *container = fb_object_resolve(player->game->world, player->open_container);
    if (!body || !container)
        return NULL;

    /* It stays open only while it is in the pack, or underfoot and in nobody else's. */
    const struct fb_object *root = fb_object_root(container);
    if (root->flags & FB_OBJECT_TRANSIENT)
        return root == body ? container : NULL;
    return player_stands_on(player, root) ? container : NULL;
}

struct fb_object *player_find(const struct player *player, struct fb_object *top, const char *name,
                              bool (*test)(const struct fb_object *))
{
    long tag;
    if (name[0] != '#' || !text_to_long(name + 1, 1, INT32_MAX, &tag))
        return search_list(top, name, FIT_PART, test);
    for (struct fb_object *object = thing_first(top); object; object = thing_next(object))
        if (object->flags & FB_OBJECT_HAS_HANDLE && player_tag(player, object) == tag)
            return !test || test(object) ? object : NULL;
    return search_list(top, name, FIT_WHOLE, test);
}

struct fb_object *player_find_at_hand(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *))
{
    const struct fb_object *open = player_open_container(player);
    struct fb_object *object = player_find(player, player_underfoot(player), name, test);
    if (!object && *name)
        object = player_find(player, player_body(player)->inventory, name, test);
    if (!object && *name && open)
        object = player_find(player, open->inventory, name, test);
    return object;
}
