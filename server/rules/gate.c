#include "server/rules/gate.h"

#include "server/player/bodies.h"
#include "server/rules/combat.h"
#include "server/rules/shove.h"
#include "server/rules/slide.h"
#include "server/rules/stacks.h"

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

void gate_match_tails(const struct contact *contact)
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

/* The topmost thing on its square that it cannot shut on, or NULL. */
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

/* `move_state` is set while a gate that could not shut runs back to try again. */
bool gate_move(struct game *game, struct fb_object *gate)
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

bool gate_stands_open(const struct game *game, const struct fb_object *gate)
{
    return slide_frame(game, gate) == 0 && !fb_object_traits(gate)->move_block;
}

bool gate_open_by_hand(struct player *player, struct fb_object *gate)
{
    struct game *game = player->game;
    if (game->gates_need_signals)
        return false;

    /* Its tails may lie on other maps, out of reach. So it goes as a door does. */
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

static double pace(const struct game *game, const struct fb_object *gate)
{
    return never_rests(gate) ? mechanism_speed(game, gate) : slide_pace(game, gate);
}

static void run(struct game *game, struct fb_object *gate)
{
    if (!gate_move(game, gate))
        return;
    if (never_rests(gate))
        mechanism_set_as(game, gate, FB_KEY_VALUE, !mechanism_is_on(gate), UNSTORED);
    else
        slide_stop(game, gate, slide_keeping(gate));
}

static bool heeds(const struct signal *signal)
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

static void follow(const struct signal *signal)
{
    if (heeds(signal))
        slide_begin(signal->game, signal->head, slide_opens_on(signal), SLIDE_SPEED);
}

const struct behaviour gate_behaviour = {
    .open = gate_open_by_hand,
    .wake = gate_match_tails,
    .signal = follow,
    .heeds = heeds,
    .pace = pace,
    .run = run,
};
