#include "server/rules/container.h"

#include <firebreak/treasure.h>

#include "server/player/reach.h"
#include "server/rules/lock.h"
#include "server/view/things.h"

#include <math.h>
#include <string.h>

/* How deep containers may nest. It keeps what players build far inside what the store can read. */
enum { DEEPEST_PACKING = 8 };

struct fb_object *container_find(const struct player *player, const char *name)
{
    struct fb_object *container = player_find_at_hand(player, name, thing_is_container);
    return container ? fb_object_head(container) : NULL;
}

void container_roll_treasure(struct player *player, struct fb_object *object)
{
    if (!thing_is_container(object))
        return;
    fb_object_roll_treasure(player->game->world, object);
    const struct fb_object *body = player_body(player);
    if (fb_object_root(object) == body && !(body->flags & FB_OBJECT_SAVED))
        character_changed(&player->game->characters, player->character);
}

bool container_reach_into(struct player *player, struct fb_object *container)
{
    if (fb_object_text(container, FB_KEY_SLAYING) && !lock_find_key(player, container)) {
        player_say(player, TONE_REFUSAL, "The %s is locked.", fb_object_name(container));
        return false;
    }
    container_roll_treasure(player, container);
    return true;
}

static int depth_within(const struct fb_object *object, const struct fb_object *limit)
{
    int depth = 0;
    for (; object != limit && object->flags & FB_OBJECT_HELD; object = object->holder)
        depth++;
    return depth;
}

static bool nests(const struct fb_object *container, const struct fb_object *object)
{
    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        if (each == container ||
            depth_within(container, NULL) + depth_within(each, object) >= DEEPEST_PACKING)
            return false;
    return true;
}

double container_room(const struct fb_object *container)
{
    double room = (double)fb_object_int(container, FB_KEY_CONTAINER) / 1000;
    if (room <= 0)
        return INFINITY;
    for (const struct fb_object *item = container->inventory; item; item = item->below)
        room -= thing_kilograms(item);
    return room;
}

enum admission container_admits(const struct fb_object *container, const struct fb_object *object,
                                int64_t count, double *room)
{
    /* Far less than a gram, and far more than rounding can add up to. */
    const double slack = 1e-5;
    const char *wanted = fb_object_text(container, FB_KEY_RACE),
               *race = fb_object_text(object, FB_KEY_RACE);
    if (wanted && (thing_is_container(object) || !race || strcmp(wanted, race) != 0))
        return WRONG_SORT;
    double left = *room - thing_kilograms(object) * (double)count / (double)thing_count(object);
    if (!nests(container, object) || left < -slack)
        return TOO_BIG;
    *room = left;
    return ADMITTED;
}

void container_open(struct player *player, struct fb_object *container)
{
    if (!container_reach_into(player, container))
        return;
    player->open_container = fb_object_handle(player->game->world, container);
    struct fb_buffer list = {0};
    thing_append_list(&list, container->inventory);
    player_say(player, TONE_PLAIN, "You open the %s. It %s%s", fb_object_name(container),
               list.length > 0 ? "holds:" : "is empty.", fb_buffer_text(&list));
    fb_buffer_free(&list);
}

void container_close(struct player *player)
{
    const struct fb_object *container = player_open_container(player);
    player->open_container = (struct fb_handle){0};
    if (container)
        player_say(player, TONE_PLAIN, "You close the %s.", fb_object_name(container));
    else
        player_say(player, TONE_REFUSAL, "You have nothing open.");
}

static bool open_or_close(struct player *player, struct fb_object *container)
{
    if (container == player_open_container(player))
        container_close(player);
    else
        container_open(player, container);
    return true;
}

const struct behaviour container_behaviour = {
    .covers = thing_is_container,
    .apply = open_or_close,
};
