#include "server/rules/burden.h"

#include "server/rules/keys.h"
#include "server/rules/mechanism.h"
#include "server/view/things.h"

/* A body has no archetype to give it a weight. This is that of Crossfire's human. */
#define PLAYER_GRAMS 70000

static bool bears(const struct fb_object *part, const struct fb_object *thing, enum counted counted)
{
    return mechanism_feels(part, thing_head(thing)) &&
           (counted == WITH_PLAYERS || !(thing->flags & FB_OBJECT_TRANSIENT));
}

double burden_grams(const struct fb_object *part, enum counted counted, double enough)
{
    double grams = 0;
    for (const struct fb_object *above = part->above; above && grams <= enough;
         above = above->above) {
        if (!bears(part, above, counted))
            continue;
        const struct fb_object *thing = thing_head(above);
        grams += thing->flags & FB_OBJECT_TRANSIENT ? PLAYER_GRAMS : 0;
        for (const struct fb_object *each = thing; each && grams <= enough;
             each = fb_object_walk(thing, each))
            grams += (double)fb_object_int(each, FB_KEY_WEIGHT) * (double)thing_count(each);
    }
    return grams;
}

bool burden_is_heavy(const struct fb_object *part, enum counted counted)
{
    double needed = (double)MAX(fb_object_int(thing_head(part), FB_KEY_WEIGHT), 1);
    return burden_grams(part, counted, needed) >= needed;
}

bool burden_is_named(const struct fb_object *part, enum counted counted)
{
    const struct fb_object *head = thing_head(part);
    const char *wanted = fb_object_text(head, FB_KEY_SLAYING);
    bool wants_player = object_has_text(head, FB_KEY_SLAYING, "player");
    int left = PILE_DEPTH;
    for (const struct fb_object *above = fb_map_top(part->map, part->x, part->y);
         above && above != part; above = thing_below(above, &left)) {
        const struct fb_object *thing = thing_head(above);
        if (bears(part, above, counted) && ((wants_player && thing->flags & FB_OBJECT_TRANSIENT) ||
                                            object_has_text(thing, FB_KEY_RACE, wanted) ||
                                            (fb_object_traits(thing)->type == FB_TYPE_SPECIAL_KEY &&
                                             object_has_text(thing, FB_KEY_SLAYING, wanted))))
            return true;
    }
    return false;
}
