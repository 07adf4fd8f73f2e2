#include "common/dungeon/palette.h"

static bool carries_off(uint8_t type)
{
    return type == FB_TYPE_EXIT || type == FB_TYPE_TELEPORTER || type == FB_TYPE_SHOP_MAT ||
           type == FB_TYPE_MOVER || type == FB_TYPE_PIT || type == FB_TYPE_TRAPDOOR;
}

static bool holds_unique(const struct fb_object *object)
{
    const struct fb_object *each = object;
    while (each && !fb_object_is(each, FB_TRAIT_UNIQUE))
        each = fb_object_walk(object, each);
    return each != NULL;
}

bool fbi_palette_suits(enum palette_use use, const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    bool is_alive = fb_object_is(object, FB_TRAIT_ALIVE);
    bool is_single = !fb_object_is(object, FB_TRAIT_HAS_PARTS);
    bool is_passable = !is_alive && !(traits->move_block & FB_MOVE_WALK);
    if (fb_object_is(object, FB_TRAIT_PLACEHOLDER) || holds_unique(object))
        return false;
    if (use == PALETTE_WAY_BACK || use == PALETTE_WAY_ON)
        return is_single && is_passable;
    if (carries_off(traits->type))
        return false;

    switch (use) {
    case PALETTE_FLOOR:
        return is_single && is_passable && !(traits->move_allow & FB_MOVE_WALK);
    case PALETTE_WALL:
        return is_single && !is_alive;
    case PALETTE_DOOR_IN_ROW:
    case PALETTE_DOOR_IN_COLUMN:
        return is_single && (is_passable || traits->type == FB_TYPE_DOOR);
    default:
        return true;
    }
}

bool fbi_palette_can_stand_in(enum palette_use use, const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    if (!fbi_palette_suits(use, object) || fb_object_is(object, FB_TRAIT_INVISIBLE))
        return false;
    if (use == PALETTE_FLOOR)
        return traits->type == 0 && fb_object_is(object, FB_TRAIT_FLOOR);
    if (use == PALETTE_WALL)
        return traits->type == 0 && traits->move_block & FB_MOVE_WALK &&
               fb_object_is(object, FB_TRAIT_BLOCKS_VIEW);
    return traits->type == FB_TYPE_EXIT && !traits->move_on;
}
