#include "server/rules/detector.h"

#include "server/rules/effects.h"
#include "server/rules/keys.h"
#include "server/rules/marker.h"
#include "server/rules/mechanism.h"
#include "server/view/things.h"

#include <string.h>

static bool is_wanted(const struct game *game, const struct fb_object *object, const char *wanted)
{
    uint8_t type = fb_object_traits(object)->type;
    if (object->flags & FB_OBJECT_TRANSIENT)
        return strcmp(wanted, "player") == 0;
    return strcmp(wanted, fb_object_name(object)) == 0 ||
           ((type == FB_TYPE_SPECIAL_KEY || type == FB_TYPE_FORCE) &&
            object_has_text(object, FB_KEY_SLAYING, wanted) && !mark_has_expired(game, object));
}

static bool finds(const struct game *game, const struct fb_object *detector)
{
    const char *wanted = fb_object_text(detector, FB_KEY_SLAYING);
    bool looks_inside = fb_object_int(detector, FB_KEY_HP);
    int left = PILE_DEPTH;
    for (const struct fb_object *thing = fb_map_top(detector->map, detector->x, detector->y);
         thing && wanted; thing = thing_below(thing, &left))
        for (const struct fb_object *each = thing; each && thing != detector;
             each = looks_inside ? fb_object_walk(thing, each) : NULL)
            if (is_wanted(game, each, wanted))
                return true;
    return false;
}

/* `value` is whether it found the thing when it last looked. */
static void run(struct game *game, struct fb_object *detector)
{
    bool found = finds(game, detector);
    if (found == mechanism_is_on(detector))
        return;
    mechanism_switch(game, detector, found);
    effect_signal(game, detector, found == (fb_object_int(detector, FB_KEY_SP) == 1));
}

const struct behaviour detector_behaviour = {
    .pace = mechanism_speed,
    .run = run,
};
