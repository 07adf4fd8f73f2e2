#include "server/rules/exit.h"

#include "server/rules/travel.h"
#include "server/view/things.h"

/* Some buildings are scenery that leads nowhere, with the real exit laid beneath them. */
struct fb_object *exit_find(struct fb_object *top)
{
    struct fb_object *found = NULL;
    int left = PILE_DEPTH;
    for (struct fb_object *object = top; object; object = thing_below(object, &left)) {
        const struct fb_object *head = thing_head(object);
        if (fb_object_traits(head)->type != FB_TYPE_EXIT)
            continue;
        if (fb_object_text(head, FB_KEY_SLAYING))
            return object;
        found = found ? found : object;
    }
    return found;
}

static bool go_through(struct player *player, struct fb_object *exit)
{
    if (exit->flags & FB_OBJECT_HELD)
        return false;
    if (!travel_is_under_way(player))
        travel_by_exit(player, exit);
    return true;
}

const struct behaviour exit_behaviour = {
    .apply = go_through,
    .carry_off = go_through,
};
