#include "server/rules/types.h"

#include "server/rules/container.h"
#include "server/rules/creature.h"
#include "server/rules/door.h"
#include "server/rules/exit.h"
#include "server/rules/gate.h"
#include "server/rules/sign.h"
#include "server/rules/teleporter.h"
#include "server/view/things.h"

/* To add a type, write its file and give it a row here. */
static const struct behaviour *const table[UINT8_MAX + 1] = {
    [FB_TYPE_BOOK] = &book_behaviour,
    [FB_TYPE_CONTAINER] = &container_behaviour,
    [FB_TYPE_DOOR] = &door_behaviour,
    [FB_TYPE_EXIT] = &exit_behaviour,
    [FB_TYPE_GATE] = &gate_behaviour,
    [FB_TYPE_LOCKED_DOOR] = &locked_door_behaviour,
    [FB_TYPE_SHOP_MAT] = &shop_mat_behaviour,
    [FB_TYPE_SIGN] = &sign_behaviour,
    [FB_TYPE_TELEPORTER] = &teleporter_behaviour,
    [FB_TYPE_TIMED_GATE] = &gate_behaviour,
    [FB_TYPE_TREASURE] = &container_behaviour,
};

static const struct behaviour inert;

static const struct behaviour *row_of(const struct fb_object *head)
{
    const struct behaviour *row = table[fb_object_traits(head)->type];
    return row && (!row->covers || row->covers(head)) ? row : &inert;
}

/* Crossfire makes a creature by flags, which an object of any type may have. So this row stands in
 * wherever the type's own has nothing to say. */
static const struct behaviour *creature_row_of(const struct fb_object *head)
{
    return creature_behaviour.covers(head) ? &creature_behaviour : &inert;
}

bool type_can_be_applied(const struct fb_object *object)
{
    return row_of(thing_head(object))->apply != NULL;
}

bool type_apply(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = row_of(head);
    return row->apply && row->apply(player, head);
}

bool type_open(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = row_of(head);
    return row->open && row->open(player, head);
}

enum bump type_bump(struct player *player, struct fb_object *head)
{
    const struct behaviour *row = row_of(head)->bump ? row_of(head) : creature_row_of(head);
    return row->bump ? row->bump(player, head) : BUMP_LOOK_AGAIN;
}

bool type_explains_itself(const struct fb_object *head)
{
    return row_of(head)->explains_itself || fb_object_is(head, FB_TRAIT_MONSTER);
}

void type_take_turn(const struct turn *turn)
{
    const struct behaviour *row = row_of(turn->self);
    if (!row->take_turn)
        row = creature_row_of(turn->self);
    if (row->take_turn)
        row->take_turn(turn);
}

bool type_arrive(struct player *player, struct fb_object *top)
{
    struct fb_object *carrier = NULL;
    const struct behaviour *carrier_row = &inert;
    for (struct fb_object *part = top; part; part = part->below) {
        struct fb_object *head = fb_object_head(part);
        const struct behaviour *row = row_of(head);
        if (row->arrive)
            row->arrive(player, part);
        if (row->carry_off && !carrier && thing_fires_underfoot(part)) {
            carrier = head;
            carrier_row = row;
        }
    }
    return carrier_row->carry_off && carrier_row->carry_off(player, carrier);
}
