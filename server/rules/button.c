#include "server/rules/button.h"

#include "server/rules/burden.h"
#include "server/rules/effects.h"
#include "server/rules/mechanism.h"

/* Empty for a button that is connected to nothing. */
static struct group group_of(const struct contact *contact)
{
    int32_t number = (int32_t)fb_object_int(contact->head, FB_KEY_CONNECTED);
    return number ? wiring_group(contact->wiring, number) : (struct group){0};
}

/* Returns NULL unless the member is a button or a pedestal on the map. */
static const struct fb_object *button_of(const struct game *game, const struct wired *member)
{
    const struct fb_object *head =
        member->row->is_down ? fb_object_resolve(game->world, member->self) : NULL;
    return head && !(head->flags & FB_OBJECT_HELD) ? head : NULL;
}

static bool any_is_down(const struct contact *contact, enum counted counted)
{
    bool is_pedestal = fb_object_traits(contact->head)->type == FB_TYPE_PEDESTAL;
    if ((is_pedestal ? burden_is_named : burden_is_heavy)(contact->part, counted))
        return true;
    struct group group = group_of(contact);
    for (const struct wired *member = group.first; member != group.end; member++) {
        const struct fb_object *other = button_of(contact->game, member);
        if (other && member->row->is_down(other, counted))
            return true;
    }
    return false;
}

static void weigh_with(const struct contact *contact, enum counted counted)
{
    bool is_down = any_is_down(contact, counted);
    if (is_down == mechanism_is_on(contact->head))
        return;
    mechanism_switch(contact->game, contact->head, is_down);
    mechanism_set(contact->game, contact->head, FB_KEY_SIGNALLED, false);
    effect_signal_by_weight(contact->game, contact->head, is_down);
}

static void weigh(const struct contact *contact)
{
    weigh_with(contact, WITH_PLAYERS);
}

/* This finds what a map was published with, and lets up a button whose player a crash took away.
 * It must not undo what a lever has done since. A player who is there already has not stepped
 * there, and so can hold a button down but cannot press it. */
static void weigh_first_of_group(const struct contact *contact)
{
    struct group group = group_of(contact);
    const struct fb_object *first = NULL;
    for (const struct wired *member = group.first; member != group.end && !first; member++)
        first = button_of(contact->game, member);
    if (first && first == contact->head && !fb_object_int(first, FB_KEY_SIGNALLED))
        weigh_with(contact, mechanism_is_on(first) ? WITH_PLAYERS : WITHOUT_PLAYERS);
}

static void follow(const struct signal *signal)
{
    if (signal->is_push == mechanism_is_on(signal->head))
        return;
    mechanism_switch(signal->game, signal->head, signal->is_push);
    mechanism_set(signal->game, signal->head, FB_KEY_SIGNALLED, !signal->by_weight);
}

const struct behaviour button_behaviour = {
    .arrive = weigh,
    .leave = weigh,
    .wake = weigh_first_of_group,
    .signal = follow,
    .is_down = burden_is_heavy,
};

const struct behaviour pedestal_behaviour = {
    .arrive = weigh,
    .leave = weigh,
    .wake = weigh_first_of_group,
    .signal = follow,
    .is_down = burden_is_named,
};
