/* Altars, which send a signal in return for a sacrifice.
 *
 * An altar asks for `food` pieces of what its `slaying` names, or for money of that value. */
#include "server/rules/base/effects.h"
#include "server/rules/items/items.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Taking a sacrifice. */

enum readiness {
    ALTAR_READY,
    ALTAR_USELESS, /* Its signal would do nothing, so it refuses what a player put down. */
    /* A trigger altar that has yet to spring back. */
    ALTAR_SPRUNG,
    /* A plain altar that has had its one sacrifice. */
    ALTAR_SPENT,
};

/* What one piece of `thing` counts for, or 0 if the altar does not take it. */
static int64_t worth_of(const struct fb_object *altar, const struct fb_object *thing)
{
    const char *wanted = fb_object_text(altar, FB_KEY_SLAYING);
    if (!wanted || thing == altar || thing->flags & FB_OBJECT_TAIL ||
        fb_object_is(thing, FB_TRAIT_ALIVE | FB_TRAIT_FLOOR) || fb_kind_is_mechanism(thing->kind) ||
        thing_is_unpaid(thing))
        return 0;
    if (strcmp(wanted, "money") == 0 && fb_object_traits(thing)->type == FB_TYPE_MONEY)
        return MAX(fb_object_int(thing, FB_KEY_VALUE), 0);
    return strcmp(wanted, fb_object_archetype_name(thing)) == 0 ||
           strcmp(wanted, fb_object_name(thing)) == 0 ||
           object_has_text(thing, FB_KEY_SLAYING, wanted);
}

static struct fb_object *top_of(const struct fb_object *part)
{
    return fb_map_top(part->map, part->x, part->y);
}

/* The first thing from `from` down that the altar would take, or NULL. `*left` starts at
 * PILE_DEPTH, and limits how many other things are passed. */
static struct fb_object *find_wanted(const struct contact *altar, struct fb_object *from, int *left)
{
    while (from && !worth_of(altar->head, from))
        from = --*left > 0 ? from->below : NULL;
    return from;
}

enum offering {
    NOTHING_OFFERED,
    TOO_LITTLE,
    ENOUGH,
    ENOUGH_FROM_A_PLAYER, /* Some of it was put down by a player. */
};

static enum offering judge_offering(const struct contact *altar)
{
    if (altar->thing && !worth_of(altar->head, altar->thing))
        return NOTHING_OFFERED;
    double total = 0;
    bool is_from_a_player = false;
    double price = (double)fb_object_int(altar->head, FB_KEY_FOOD);
    int left = PILE_DEPTH;
    for (const struct fb_object *thing = find_wanted(altar, top_of(altar->part), &left);
         thing && (total < price || !is_from_a_player);
         thing = find_wanted(altar, thing->below, &left)) {
        total += (double)worth_of(altar->head, thing) * (double)thing_count(thing);
        is_from_a_player |= thing->flags & FB_OBJECT_PLACED && thing_can_be_taken(thing);
    }
    if (total == 0)
        return NOTHING_OFFERED;
    if (total < price)
        return TOO_LITTLE;
    return is_from_a_player ? ENOUGH_FROM_A_PLAYER : ENOUGH;
}

static void take_pieces(struct game *game, struct fb_object *stack, int64_t count)
{
    if (count < thing_count(stack)) {
        stack_set_count(game->world, stack, thing_count(stack) - count);
    } else if (count > 0) {
        effect_leaving(game, stack);
        spill_and_destroy(game->world, stack);
    }
}

/* The stack with the least worth a piece, or NULL. */
static struct fb_object *cheapest(const struct contact *altar)
{
    struct fb_object *best = NULL;
    int left = PILE_DEPTH;
    for (struct fb_object *thing = top_of(altar->part); (thing = find_wanted(altar, thing, &left));
         thing = thing->below)
        if (!best || worth_of(altar->head, thing) < worth_of(altar->head, best))
            best = thing;
    return best;
}

/* Takes the altar's price. No change is given, so it first takes all the pieces that do not
 * overpay. If something is still owed, it takes one more piece of the least worth. */
static void take_price(const struct contact *altar)
{
    int64_t owed = fb_object_int(altar->head, FB_KEY_FOOD);
    int left = PILE_DEPTH;
    for (struct fb_object *thing = top_of(altar->part), *next;
         owed > 0 && (thing = find_wanted(altar, thing, &left)); thing = next) {
        /* Destroying a thing destroys its tails too, but none of those is on this square. */
        next = thing->below;
        int64_t worth = worth_of(altar->head, thing);
        int64_t count = MIN(thing_count(thing), owed / MAX(worth, 1));
        owed -= count * worth;
        if (count > 0)
            take_pieces(altar->game, thing, count);
    }
    struct fb_object *last = owed > 0 ? cheapest(altar) : NULL;
    if (last)
        take_pieces(altar->game, last, 1);
}

static const char *reason_to_refuse(enum offering offering, enum readiness readiness)
{
    if (readiness == ALTAR_SPENT)
        return "nothing more is asked here";
    if (readiness == ALTAR_SPRUNG)
        return "it is too soon after the last one";
    if (readiness == ALTAR_USELESS && offering != ENOUGH)
        return "you would get nothing for it";
    return offering == TOO_LITTLE ? "it is not enough" : NULL;
}

/* Takes the sacrifice from the altar's square if it is enough, and returns whether it did. A player
 * who dropped it there is told what came of it. What a sacrificed container held stays on the
 * square. */
static bool sacrifice_take(const struct contact *altar, enum readiness readiness)
{
    enum offering offering = judge_offering(altar);
    if (offering == NOTHING_OFFERED)
        return false;
    struct player *player = altar->thing ? NULL : player_on(altar->game, altar->part);
    const char *reason = reason_to_refuse(offering, readiness);
    if (reason) {
        if (player)
            player_say(player, TONE_REFUSAL, "Your offering is not taken: %s.", reason);
        return false;
    }

    take_price(altar);
    const char *message = fb_object_text(altar->head, FB_KEY_MSG);
    if (message)
        announce_on_map(altar->game, altar->head, message);
    else if (player)
        player_say(player, TONE_PLAIN, "Your offering is taken.");
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Plain altars, which send one push for a sacrifice and are then spent. */

static void altar_arrive(const struct contact *altar)
{
    if (!sacrifice_take(altar, mechanism_is_on(altar->head)              ? ALTAR_SPENT
                               : mechanism_is_heeded(altar, true, false) ? ALTAR_READY
                                                                         : ALTAR_USELESS))
        return;
    mechanism_switch(altar->game, altar->head, true);
    effect_signal(altar->game, altar->head, true);
}

static void spend_on_signal(const struct signal *signal)
{
    mechanism_switch(signal->game, signal->head, true);
}

const struct behaviour altar_behaviour = {
    .arrive = altar_arrive,
    .signal = spend_on_signal,
};

/* -------------------------------------------------------------------------------------------------
 * Trigger altars, which spring as a trigger does, and so can be used again. With `last_sp` they
 * send no release as they spring back, but alternate between a push and a release. */

static bool alternates(const struct fb_object *altar)
{
    return fb_object_int(altar, FB_KEY_LAST_SP);
}

static void trigger_altar_arrive(const struct contact *altar)
{
    struct fb_object *head = altar->head;
    bool is_push = !alternates(head) || !mechanism_is_on(head);
    bool is_heeded = mechanism_is_heeded(altar, is_push, !alternates(head));

    /* Another mechanism may already have done what the altar's next signal would do. A player would
     * pay for that signal in vain, but refusing would leave the altar stuck for ever. So the altar
     * skips to the opposite signal. */
    if (!is_heeded && !altar->thing && alternates(head) &&
        mechanism_is_heeded(altar, !is_push, false)) {
        is_push = !is_push;
        is_heeded = true;
    }
    if (sacrifice_take(altar, trigger_is_sprung(head) ? ALTAR_SPRUNG
                              : is_heeded             ? ALTAR_READY
                                                      : ALTAR_USELESS))
        trigger_spring(altar->game, head, is_push);
}

static void trigger_altar_run(struct game *game, struct fb_object *altar)
{
    if (alternates(altar))
        trigger_count_down(game, altar);
    else
        trigger_run(game, altar);
}

const struct behaviour trigger_altar_behaviour = {
    .arrive = trigger_altar_arrive,
    .pace = trigger_pace,
    .run = trigger_altar_run,
};
