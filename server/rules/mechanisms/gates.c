/* Gates, pits and trapdoors: the mechanisms that open and shut. */
#include "server/rules/items/items.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

#include <stdio.h>

/* -------------------------------------------------------------------------------------------------
 * The motion of gates and pits.
 *
 * `wc` is the frame, from 0 for open to the last for shut. `value` is the goal, 1 for open. `speed`
 * is 0 at rest. */

/* The speed that a signal gives, which is a frame every three ticks. */
#define SLIDE_SPEED 0.5

/* The frame in which a gate or a pit is shut. That is 1 if it has no animation. */
static int slide_last_frame(const struct game *game, const struct fb_object *head)
{
    int frames = mechanism_frames(game, head);
    return MAX(frames - 1, 1);
}

static int slide_frame(const struct game *game, const struct fb_object *head)
{
    int frame = (int)fb_object_int(head, FB_KEY_WC), last = slide_last_frame(game, head);
    return MAX(0, MIN(frame, last));
}

/* Whether the signal tells the gate or pit to open. `maxsp` inverts the signal. */
static bool slide_opens_on(const struct signal *signal)
{
    return signal->is_push != (fb_object_int(signal->head, FB_KEY_MAXSP) != 0);
}

static enum keeping slide_keeping(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_SIGNALLED) ? STORED : UNSTORED;
}

/* The speed of a gate or a pit that is on its way, and else 0. Half of the published gates have a
 * speed although they are at their goal, and those get no turns. */
static double slide_pace(const struct game *game, const struct fb_object *head)
{
    double speed = mechanism_speed(game, head);
    if (speed == 0 || slide_keeping(head) == STORED)
        return speed;
    int goal = mechanism_is_on(head) ? 0 : slide_last_frame(game, head);
    return slide_frame(game, head) == goal ? 0 : speed;
}

/* Sets the goal and the speed of a gate or a pit. From then on its motion is stored. */
static void slide_begin(struct game *game, struct fb_object *head, bool opens, double speed)
{
    mechanism_set(game, head, FB_KEY_SIGNALLED, true);
    mechanism_set(game, head, FB_KEY_VALUE, opens);
    char number[32];
    snprintf(number, sizeof number, "%g", speed);
    if (mechanism_speed(game, head) != speed)
        fb_object_set(game->world, head, FB_KEY_SPEED, number);
}

static void slide_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping)
{
    mechanism_set_as(game, head, FB_KEY_WC, frame, keeping);
    mechanism_show(game, head, frame, keeping);
}

static void slide_stop(struct game *game, struct fb_object *head, enum keeping keeping)
{
    if (mechanism_speed(game, head) > 0)
        (keeping == STORED ? fb_object_set : fb_object_set_unsaved)(game->world, head, FB_KEY_SPEED,
                                                                    "0");
}

/* -------------------------------------------------------------------------------------------------
 * Gates, which signals open and shut. Under `game.gates: walk` a gate also opens when it is walked
 * into. */

/* A plain gate whose archetype has a speed opens and shuts by itself, without end. */
static bool never_rests(const struct fb_object *gate)
{
    const struct fb_object plain = {.kind = gate->kind->archetype->kind};
    return fb_object_traits(gate)->type == FB_TYPE_GATE &&
           fb_object_float(&plain, FB_KEY_SPEED) != 0;
}

/* Tails are never stored, so they take their state from the head. */
static void match_tails(struct game *game, const struct fb_object *gate)
{
    for (const struct fb_archetype *part = gate->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = gate->x + part->x, y = gate->y + part->y;
        for (struct fb_object *tail = fb_map_contains(gate->map, x, y) ? fb_map_top(gate->map, x, y)
                                                                       : NULL;
             tail; tail = fb_map_skip_items(tail)) {
            if (!(tail->flags & FB_OBJECT_TAIL) || tail->head != gate)
                continue;
            static const enum fb_key keys[] = {FB_KEY_MOVE_BLOCK, FB_KEY_BLOCKSVIEW, FB_KEY_WC};
            for (size_t i = 0; i < COUNT_OF(keys); i++)
                mechanism_set_as(game, tail, keys[i], fb_object_int(gate, keys[i]), UNSTORED);
        }
    }
}

static void gate_match_tails(const struct contact *contact)
{
    if (slide_keeping(contact->head) == STORED)
        match_tails(contact->game, contact->head);
}

static void set_blocking(struct game *game, struct fb_object *gate, bool blocks,
                         enum keeping keeping)
{
    if (!blocks || !fb_object_int(gate, FB_KEY_AC))
        mechanism_set_as(game, gate, FB_KEY_BLOCKSVIEW, blocks, keeping);
    if (!blocks || !fb_object_int(gate, FB_KEY_LUCK))
        mechanism_set_as(game, gate, FB_KEY_MOVE_BLOCK, blocks ? FB_MOVE_ALL : 0, keeping);
}

/* The topmost thing on the gate's square that the gate cannot shut on, or NULL. */
static struct fb_object *in_the_way(struct game *game, const struct fb_object *gate)
{
    struct fb_object *thing = fb_map_top(gate->map, gate->x, gate->y);
    while (thing && (thing == gate || !shove_can_move(fb_object_head(thing)) ||
                     object_is_ghost(game, thing)))
        thing = thing->below;
    return thing;
}

static bool clear_the_way(struct game *game, const struct fb_object *gate)
{
    struct fb_object *thing = in_the_way(game, gate);
    if (!thing)
        return true;
    struct player *player = player_of(game, thing);
    if (player)
        combat_strike_player(player, gate);
    else if (!fb_object_is(fb_object_head(thing), FB_TRAIT_ALIVE))
        shove_aside(game, fb_object_head(thing));
    return !in_the_way(game, gate);
}

/* Moves a plain or a timed gate one frame toward its goal, and returns whether it is there.
 * `move_state` is set while a gate that could not shut runs back to try again. */
static bool gate_move(struct game *game, struct fb_object *gate)
{
    enum keeping keeping = slide_keeping(gate);
    int frame = slide_frame(game, gate), last = slide_last_frame(game, gate), half = (last + 1) / 2;
    bool opens = mechanism_is_on(gate), backs_off = fb_object_int(gate, FB_KEY_MOVE_STATE);
    if (opens || backs_off) {
        frame = MAX(frame - 1, 0);
        if (frame <= half)
            set_blocking(game, gate, false, keeping);
        backs_off = !opens && frame > 0;
    } else {
        frame = MIN(frame + 1, last);
        backs_off = frame >= half && !clear_the_way(game, gate);
        if (backs_off)
            frame = MIN(frame, last - 1);
        else if (frame >= half)
            set_blocking(game, gate, true, keeping);
    }
    mechanism_set_as(game, gate, FB_KEY_MOVE_STATE, backs_off, keeping);
    slide_show(game, gate, frame, keeping);
    match_tails(game, gate);
    return frame == (opens ? 0 : last);
}

static bool gate_stands_open(const struct game *game, const struct fb_object *gate)
{
    return slide_frame(game, gate) == 0 && !fb_object_traits(gate)->move_block;
}

static bool gate_open_by_hand(struct player *player, struct fb_object *gate)
{
    struct game *game = player->game;
    if (game->gates_need_signals)
        return false;

    /* The tails of a multi-part gate may lie on other maps, out of reach. So such a gate vanishes,
     * as a door does, and so does a gate that is alive. */
    if (fb_object_is(gate, FB_TRAIT_HAS_PARTS | FB_TRAIT_ALIVE)) {
        spill_and_destroy(game->world, gate);
        return true;
    }
    enum keeping keeping = never_rests(gate) ? UNSTORED : STORED;
    if (!never_rests(gate))
        slide_stop(game, gate, keeping);
    slide_show(game, gate, 0, keeping);
    set_blocking(game, gate, false, keeping);
    return !fb_object_traits(gate)->move_block;
}

static double gate_pace(const struct game *game, const struct fb_object *gate)
{
    return never_rests(gate) ? mechanism_speed(game, gate) : slide_pace(game, gate);
}

static void gate_run(struct game *game, struct fb_object *gate)
{
    if (!gate_move(game, gate))
        return;
    if (never_rests(gate))
        mechanism_set_as(game, gate, FB_KEY_VALUE, !mechanism_is_on(gate), UNSTORED);
    else
        slide_stop(game, gate, slide_keeping(gate));
}

static bool gate_heeds(const struct signal *signal)
{
    const struct game *game = signal->game;
    const struct fb_object *gate = signal->head;
    bool opens = slide_opens_on(signal);
    if (never_rests(gate))
        return false;
    if (slide_pace(game, gate) > 0)
        return opens != mechanism_is_on(gate);
    bool is_shut = slide_frame(game, gate) == slide_last_frame(game, gate) &&
                   (fb_object_traits(gate)->move_block || fb_object_int(gate, FB_KEY_LUCK));
    return opens ? !gate_stands_open(game, gate) : !is_shut;
}

static void gate_follow(const struct signal *signal)
{
    if (gate_heeds(signal))
        slide_begin(signal->game, signal->head, slide_opens_on(signal), SLIDE_SPEED);
}

const struct behaviour gate_behaviour = {
    .open = gate_open_by_hand,
    .wake = gate_match_tails,
    .signal = gate_follow,
    .heeds = gate_heeds,
    .pace = gate_pace,
    .run = gate_run,
};

/* -------------------------------------------------------------------------------------------------
 * Timed gates, which any signal opens, and which shut again after `maxhp` turns. */

/* A timed gate's archetype gives it a speed, which counts only once a signal has come. */
static double timed_gate_pace(const struct game *game, const struct fb_object *gate)
{
    return slide_keeping(gate) == STORED ? mechanism_speed(game, gate) : 0;
}

static void open_for_a_while(const struct signal *signal)
{
    struct fb_object *gate = signal->head;
    double speed =
        mechanism_speed(signal->game, &(struct fb_object){.kind = gate->kind->archetype->kind});
    slide_begin(signal->game, gate, true, speed > 0 ? speed : SLIDE_SPEED);
    mechanism_set(signal->game, gate, FB_KEY_HP, fb_object_int(gate, FB_KEY_MAXHP));
}

static bool timed_gate_heeds(const struct signal *signal)
{
    return timed_gate_pace(signal->game, signal->head) > 0 ||
           !gate_stands_open(signal->game, signal->head);
}

/* `hp` is how many more turns the gate is to stand open. */
static void timed_gate_run(struct game *game, struct fb_object *gate)
{
    int64_t turns = fb_object_int(gate, FB_KEY_HP);
    if (!mechanism_is_on(gate)) {
        if (gate_move(game, gate))
            slide_stop(game, gate, STORED);
    } else if (!gate_stands_open(game, gate)) {
        gate_move(game, gate);
    } else if (turns > 1) {
        mechanism_set(game, gate, FB_KEY_HP, turns - 1);
    } else {
        mechanism_set(game, gate, FB_KEY_VALUE, false);
    }
}

const struct behaviour timed_gate_behaviour = {
    .open = gate_open_by_hand,
    .wake = gate_match_tails,
    .signal = open_for_a_while,
    .heeds = timed_gate_heeds,
    .pace = timed_gate_pace,
    .run = timed_gate_run,
};

/* -------------------------------------------------------------------------------------------------
 * Pits, which signals open and shut, and which drop things near `hp`,`sp` on their map. */

/* Each thing that falls searches for a square of its own, so only this many fall at a time. */
enum { MOST_FALLING = 100 };

static void pit_drop(struct game *game, const struct fb_object *part, struct fb_object *thing,
                     enum landing landing)
{
    if (!shove_can_move(thing) || !mechanism_feels(part, thing) || object_is_ghost(game, thing))
        return;
    const struct fb_object *head = thing_head(part);
    struct player *player = player_of(game, thing);
    struct fb_place room = shove_find_room(game, thing, (int)fb_object_int(head, FB_KEY_HP),
                                           (int)fb_object_int(head, FB_KEY_SP), landing);
    if (room.site)
        shove_to(game, thing, room.x, room.y);
    if (room.site && player)
        player_say(player, TONE_PLAIN, "You fall through the %s.", fb_object_name(head));
}

/* Drops `thing` through this part of a pit or a trapdoor, or with NULL all that lies on it. */
static void pit_swallow(struct game *game, const struct fb_object *part, struct fb_object *thing,
                        enum landing landing)
{
    if (thing) {
        if (thing->map == part->map && thing->x == part->x && thing->y == part->y)
            pit_drop(game, part, thing, landing);
        return;
    }

    /* A thing that falls takes its tails along, so all the things are chosen before any falls. */
    struct fb_object *things[MOST_FALLING];
    size_t count = 0;
    for (thing = fb_map_top(part->map, part->x, part->y); thing && count < MOST_FALLING;
         thing = thing->below)
        if (thing != part && shove_can_move(thing))
            things[count++] = thing;
    while (count > 0)
        pit_drop(game, part, things[--count], landing);
}

static void pit_arrive(const struct contact *contact)
{
    if (slide_frame(contact->game, contact->head) == 0)
        pit_swallow(contact->game, contact->part, contact->thing, LAND_ANYWHERE);
}

static void pit_run(struct game *game, struct fb_object *pit)
{
    enum keeping keeping = slide_keeping(pit);
    bool opens = mechanism_is_on(pit);
    int last = slide_last_frame(game, pit), frame = slide_frame(game, pit) + (opens ? -1 : 1);
    frame = MAX(0, MIN(frame, last));
    slide_show(game, pit, frame, keeping);
    mechanism_set_as(game, pit, FB_KEY_MOVE_ON, frame == 0 ? FB_MOVE_WALK : 0, keeping);
    if (frame == (opens ? 0 : last))
        slide_stop(game, pit, keeping);
    if (frame == 0)
        pit_swallow(game, pit, NULL, LAND_ANYWHERE);
}

static bool pit_heeds(const struct signal *signal)
{
    const struct game *game = signal->game;
    const struct fb_object *pit = signal->head;
    bool opens = slide_opens_on(signal);
    if (slide_pace(game, pit) > 0)
        return opens != mechanism_is_on(pit);
    return opens ? slide_frame(game, pit) > 0 || !fb_object_traits(pit)->move_on
                 : slide_frame(game, pit) < slide_last_frame(game, pit);
}

static void pit_follow(const struct signal *signal)
{
    if (pit_heeds(signal))
        slide_begin(signal->game, signal->head, slide_opens_on(signal), SLIDE_SPEED);
}

const struct behaviour pit_behaviour = {
    .diverts = diverts_walkers,
    .arrive = pit_arrive,
    .signal = pit_follow,
    .heeds = pit_heeds,
    .pace = slide_pace,
    .run = pit_run,
};

/* -------------------------------------------------------------------------------------------------
 * Trapdoors, which open for good under more than their `weight`, and drop things at
 * `hp`,`sp` on their map. */

static void trapdoor_arrive(const struct contact *contact)
{
    double most = (double)fb_object_int(contact->head, FB_KEY_WEIGHT);
    if (mechanism_is_on(contact->head)) {
        pit_swallow(contact->game, contact->part, contact->thing, LAND_NEAREST);
    } else if (burden_grams(contact->part, WITH_PLAYERS, most) > most) {
        mechanism_switch(contact->game, contact->head, true);
        pit_swallow(contact->game, contact->part, NULL, LAND_NEAREST);
    }
}

const struct behaviour trapdoor_behaviour = {
    .diverts = diverts_walkers,
    .arrive = trapdoor_arrive,
};
