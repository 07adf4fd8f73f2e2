/* The table that gives each type of object its behaviour, and the questions that are asked of
 * it. */
#include "server/rules/rules.h"

#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

/* To add a type, define its row, declare that in behaviour.h, and name it here. */
static const struct behaviour *const table[UINT8_MAX + 1] = {
    [FB_TYPE_ALTAR] = &altar_behaviour,
    [FB_TYPE_BOOK] = &book_behaviour,
    [FB_TYPE_BUTTON] = &button_behaviour,
    [FB_TYPE_CHECKER] = &checker_behaviour,
    [FB_TYPE_CONTAINER] = &container_behaviour,
    [FB_TYPE_CREATOR] = &creator_behaviour,
    [FB_TYPE_DETECTOR] = &detector_behaviour,
    [FB_TYPE_DOOR] = &door_behaviour,
    [FB_TYPE_DUPLICATOR] = &unsupported_receiver_behaviour,
    [FB_TYPE_EXIT] = &exit_behaviour,
    [FB_TYPE_GATE] = &gate_behaviour,
    [FB_TYPE_LEVER] = &lever_behaviour,
    [FB_TYPE_LOCKED_DOOR] = &locked_door_behaviour,
    [FB_TYPE_MARKER] = &marker_behaviour,
    [FB_TYPE_MOVER] = &mover_behaviour,
    [FB_TYPE_PEDESTAL] = &button_behaviour,
    [FB_TYPE_PIT] = &pit_behaviour,
    [FB_TYPE_SHOP_MAT] = &shop_mat_behaviour,
    [FB_TYPE_SIGN] = &sign_behaviour,
    [FB_TYPE_SPELL_WALL] = &unsupported_receiver_behaviour,
    [FB_TYPE_TELEPORTER] = &teleporter_behaviour,
    [FB_TYPE_TIMED_GATE] = &timed_gate_behaviour,
    [FB_TYPE_TRAPDOOR] = &trapdoor_behaviour,
    [FB_TYPE_TREASURE] = &container_behaviour,
    [FB_TYPE_TRIGGER] = &trigger_behaviour,
    [FB_TYPE_TRIGGER_ALTAR] = &trigger_altar_behaviour,
    [FB_TYPE_TRIGGER_BUTTON] = &trigger_button_behaviour,
    [FB_TYPE_TRIGGER_MARKER] = &trigger_marker_behaviour,
    [FB_TYPE_TRIGGER_PEDESTAL] = &trigger_button_behaviour,
};

static const struct behaviour inert;

const struct behaviour *type_row(const struct fb_object *head)
{
    const struct behaviour *row = table[fb_object_traits(head)->type];
    return row && (!row->covers || row->covers(head)) ? row : &inert;
}

/* Crossfire makes creatures, breakable walls and boulders by flags, which an object of any type may
 * have. Their rows stand in where the row of the object's type has no function. */
static const struct behaviour *flagged_row(const struct fb_object *head)
{
    static const struct behaviour *const rows[] = {&creature_behaviour, &breakable_behaviour,
                                                   &rollable_behaviour};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i]->covers(head))
            return rows[i];
    return &inert;
}

bool type_is_unsupported(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    uint8_t type = fb_object_traits(head)->type;

    /* These types are supported without a row. Money, keys and magic ears have their uses without
     * being applied, and nobody here is ever hungry. */
    bool needs_no_row = type == 0 || type == FB_TYPE_MONEY || type == FB_TYPE_KEY ||
                        type == FB_TYPE_SPECIAL_KEY || type == FB_TYPE_FOOD ||
                        type == FB_TYPE_MAGIC_EAR || fb_object_is(head, FB_TRAIT_FLOOR);
    return (!table[type] && !needs_no_row) || holds_script(head);
}

static bool admits(const struct player *player, const struct fb_object *part)
{
    const struct behaviour *row = type_row(thing_head(part));
    return row->admits && row->admits(player, thing_head(part));
}

struct fb_object *type_obstacle(const struct player *player, struct fb_place place)
{
    struct fb_object *part =
        fb_map_obstacle(fb_site_map(place.site), place.x, place.y, FB_MOVE_WALK);

    /* fb_map_obstacle() gives a living obstacle before any other. Otherwise it gives the topmost,
     * so if that one admits the player, the search goes on downwards. */
    while (part && !fb_object_is(part, FB_TRAIT_ALIVE) &&
           (!(fb_object_traits(part)->move_block & FB_MOVE_WALK) || admits(player, part)))
        part = fb_map_skip_items(part);
    return part ? fb_object_head(part) : NULL;
}

bool type_can_be_applied(const struct fb_object *object)
{
    return type_row(thing_head(object))->apply != NULL;
}

bool type_apply(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = type_row(head);
    return row->apply && row->apply(player, head);
}

bool type_open(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = type_row(head);
    return row->open && row->open(player, head);
}

enum bump type_bump(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = type_row(head)->bump ? type_row(head) : flagged_row(head);
    return row->bump ? row->bump(player, head) : BUMP_LOOK_AGAIN;
}

bool type_explains_itself(const struct fb_object *head)
{
    return type_row(head)->explains_itself || fb_object_is(head, FB_TRAIT_MONSTER);
}

void type_take_turn(const struct turn *turn)
{
    const struct behaviour *row = type_row(turn->self);
    if (!row->take_turn)
        row = flagged_row(turn->self);
    if (row->take_turn)
        row->take_turn(turn);
}

bool type_step_on(struct player *player, struct fb_object *top)
{
    struct fb_object *carrier = NULL;
    const struct behaviour *carrier_row = &inert;
    for (struct fb_object *part = top; part; part = fb_map_skip_items(part)) {
        struct fb_object *head = fb_object_head(part);
        const struct behaviour *row = type_row(head);
        if (row->step_on)
            row->step_on(player, part);
        if (row->carry_off && !carrier && thing_fires_underfoot(part)) {
            carrier = head;
            carrier_row = row;
        }
    }
    return carrier_row->carry_off && carrier_row->carry_off(player, carrier);
}
