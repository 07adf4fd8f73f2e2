/* `apply`: using an exit, a teleporter, a container, or something with writing on it. */
#include "server/game/internal.h"

#include "server/game/things.h"

static uint8_t type_of(const struct fb_object *object)
{
    return fb_object_traits(thing_head(object))->type;
}

static bool has_a_use(const struct fb_object *object)
{
    uint8_t type = type_of(object);
    return type == FB_TYPE_SIGN || type == FB_TYPE_BOOK || type == FB_TYPE_TELEPORTER ||
           thing_is_container(object);
}

/* Unlike anything else, an exit works when it is invisible or under the floor. Some buildings are
 * scenery that leads nowhere, with the real exit laid beneath them. */
static struct fb_object *find_exit(struct fb_object *top)
{
    struct fb_object *found = NULL;
    for (struct fb_object *object = top; object; object = object->below) {
        if (type_of(object) != FB_TYPE_EXIT)
            continue;
        if (fb_object_text(fb_object_head(object), FB_KEY_SLAYING))
            return object;
        found = found ? found : object;
    }
    return found;
}

void do_apply(struct player *player, char *arguments)
{
    struct fb_object *object = *arguments ? NULL : find_exit(player_underfoot(player));
    if (!object)
        object = player_find_at_hand(player, arguments, *arguments ? NULL : has_a_use);
    if (!object) {
        player_say(player, TONE_REFUSAL, "There is nothing %shere to apply.",
                   *arguments ? "like that " : "");
        return;
    }

    object = fb_object_head(object);
    uint8_t type = type_of(object);
    bool on_ground = !(object->flags & FB_OBJECT_HELD);
    const char *text = fb_object_text(object, FB_KEY_MSG);
    if (type == FB_TYPE_EXIT && on_ground)
        travel_by_exit(player, object);
    else if (object == player_open_container(player))
        do_close(player, arguments);
    else if (thing_is_container(object))
        container_open(player, object);
    else if (type == FB_TYPE_SIGN || type == FB_TYPE_BOOK)
        player_say(player, TONE_READING, "%s", text ? text : "Nothing is written on it.");
    else if (type != FB_TYPE_TELEPORTER || !on_ground || !teleport_player(player, object))
        player_say(player, TONE_REFUSAL, "You find no use for the %s.", fb_object_name(object));
}
