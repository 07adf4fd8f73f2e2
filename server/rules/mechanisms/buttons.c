/* Buttons, pedestals, levers and triggers: the mechanisms that send a signal when they are
 * pressed or applied. */
#include "server/rules/base/effects.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

/* -------------------------------------------------------------------------------------------------
 * What lies on a button or a pedestal. */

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

/* Whether the things above `part` that its `move_on` covers weigh at least its `weight`. */
static bool burden_is_heavy(const struct fb_object *part, enum counted counted)
{
    double needed = (double)MAX(fb_object_int(thing_head(part), FB_KEY_WEIGHT), 1);
    return burden_grams(part, counted, needed) >= needed;
}

/* Whether a thing above `part` that its `move_on` covers is what its `slaying` names: a race, a
 * key, or `player`. */
static bool burden_is_named(const struct fb_object *part, enum counted counted)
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

static bool is_held_down(const struct fb_object *part, enum counted counted)
{
    uint8_t type = fb_object_traits(thing_head(part))->type;
    bool is_pedestal = type == FB_TYPE_PEDESTAL || type == FB_TYPE_TRIGGER_PEDESTAL;
    return is_pedestal ? burden_is_named(part, counted) : burden_is_heavy(part, counted);
}

/* -------------------------------------------------------------------------------------------------
 * Buttons, which are down under a weight, and pedestals, which are down under one sort of thing.
 * Each counts as down while any in its group is. */

/* The button's group, which is empty if it has no `connected`. */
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
    if (is_held_down(contact->part, counted))
        return true;
    struct group group = group_of(contact);
    for (const struct wired *member = group.first; member != group.end; member++) {
        const struct fb_object *other = button_of(contact->game, member);
        if (other && member->row->is_down(other, counted))
            return true;
    }
    return false;
}

static void button_weigh_with(const struct contact *contact, enum counted counted)
{
    bool is_down = any_is_down(contact, counted);
    if (is_down == mechanism_is_on(contact->head))
        return;
    mechanism_switch(contact->game, contact->head, is_down);
    mechanism_set(contact->game, contact->head, FB_KEY_SIGNALLED, false);
    effect_signal_by_weight(contact->game, contact->head, is_down);
}

static void button_weigh(const struct contact *contact)
{
    button_weigh_with(contact, WITH_PLAYERS);
}

/* Weighs a group of buttons once when its map comes into view. That finds what the map was
 * published with, and lets up a button whose player was taken away by a crash. It leaves alone a
 * button that a lever has signalled since. A player who is there already has not stepped there, and
 * so can hold a button down but cannot press it. */
static void weigh_first_of_group(const struct contact *contact)
{
    struct group group = group_of(contact);
    const struct fb_object *first = NULL;
    for (const struct wired *member = group.first; member != group.end && !first; member++)
        first = button_of(contact->game, member);
    if (first && first == contact->head && !fb_object_int(first, FB_KEY_SIGNALLED))
        button_weigh_with(contact, mechanism_is_on(first) ? WITH_PLAYERS : WITHOUT_PLAYERS);
}

static void button_follow(const struct signal *signal)
{
    if (signal->is_push == mechanism_is_on(signal->head))
        return;
    mechanism_switch(signal->game, signal->head, signal->is_push);
    mechanism_set(signal->game, signal->head, FB_KEY_SIGNALLED, !signal->by_weight);
}

const struct behaviour button_behaviour = {
    .arrive = button_weigh,
    .leave = button_weigh,
    .wake = weigh_first_of_group,
    .signal = button_follow,
    .is_down = is_held_down,
};

/* -------------------------------------------------------------------------------------------------
 * Levers, which alternate between a push and a release each time that they are applied. */

static bool lever_pull(struct player *player, struct fb_object *lever)
{
    if (lever->flags & FB_OBJECT_HELD)
        return false;
    player_say(player, TONE_PLAIN, "You pull the %s.", fb_object_name(lever));
    bool on = !mechanism_is_on(lever);
    mechanism_switch(player->game, lever, on);
    effect_signal(player->game, lever, on);
    return true;
}

static void lever_follow(const struct signal *signal)
{
    bool is_inverted = fb_object_int(signal->head, FB_KEY_MAXSP);
    mechanism_switch(signal->game, signal->head, signal->is_push != is_inverted);
}

const struct behaviour lever_behaviour = {
    .apply = lever_pull,
    .signal = lever_follow,
};

/* -------------------------------------------------------------------------------------------------
 * Triggers, which send a push when they are applied, and a release `exp` ticks later. */

/* A trigger has a turn in every other tick: at speed 1, one tick gains the energy and the next
 * spends it. */
enum { TICKS_PER_TURN = 2 };

bool trigger_is_sprung(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_TICKS_LEFT) > 0;
}

void trigger_spring(struct game *game, struct fb_object *head, bool is_push)
{
    int64_t ticks = fb_object_int(head, FB_KEY_EXP);
    mechanism_set(game, head, FB_KEY_TICKS_LEFT, MAX(1, MIN(ticks, INT32_MAX)));
    mechanism_set(game, head, FB_KEY_VALUE, is_push);
    mechanism_show(game, head, 1, STORED);
    effect_start(game, head);
    effect_signal(game, head, is_push);
}

double trigger_pace(const struct game *game UNUSED, const struct fb_object *head)
{
    return trigger_is_sprung(head);
}

bool trigger_count_down(struct game *game, struct fb_object *head)
{
    int64_t left = fb_object_int(head, FB_KEY_TICKS_LEFT) - TICKS_PER_TURN;
    mechanism_set(game, head, FB_KEY_TICKS_LEFT, MAX(left, 0));
    if (trigger_is_sprung(head))
        return false;
    mechanism_show(game, head, 0, STORED);
    return true;
}

void trigger_run(struct game *game, struct fb_object *head)
{
    if (!trigger_count_down(game, head))
        return;
    mechanism_set(game, head, FB_KEY_VALUE, false);
    effect_signal(game, head, false);
}

static bool trigger_pull(struct player *player, struct fb_object *trigger)
{
    if (trigger->flags & FB_OBJECT_HELD)
        return false;
    if (trigger_is_sprung(trigger)) {
        player_say(player, TONE_REFUSAL, "The %s has yet to spring back.", fb_object_name(trigger));
    } else {
        player_say(player, TONE_PLAIN, "You pull the %s.", fb_object_name(trigger));
        trigger_spring(player->game, trigger, true);
    }
    return true;
}

const struct behaviour trigger_behaviour = {
    .apply = trigger_pull,
    .pace = trigger_pace,
    .run = trigger_run,
};

/* -------------------------------------------------------------------------------------------------
 * Trigger buttons and pedestals, which spring as a trigger does when they go from empty to loaded.
 * `move_state` records whether they are loaded. */

static bool was_loaded(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_MOVE_STATE);
}

static void trigger_button_weigh_with(const struct contact *contact, enum counted counted)
{
    struct fb_object *head = contact->head;
    bool is_loaded = is_held_down(contact->part, counted);
    if (is_loaded && !was_loaded(head) && !trigger_is_sprung(head))
        trigger_spring(contact->game, head, true);
    mechanism_set(contact->game, head, FB_KEY_MOVE_STATE, is_loaded);
}

static void trigger_button_weigh(const struct contact *contact)
{
    trigger_button_weigh_with(contact, WITH_PLAYERS);
}

static void weigh_as_found(const struct contact *contact)
{
    trigger_button_weigh_with(contact, was_loaded(contact->head) ? WITH_PLAYERS : WITHOUT_PLAYERS);
}

const struct behaviour trigger_button_behaviour = {
    .arrive = trigger_button_weigh,
    .leave = trigger_button_weigh,
    .wake = weigh_as_found,
    .pace = trigger_pace,
    .run = trigger_run,
};
