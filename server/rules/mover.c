#include "server/rules/mover.h"

#include "server/player/bodies.h"
#include "server/rules/effects.h"
#include "server/rules/mechanism.h"
#include "server/rules/shove.h"
#include "server/rules/steps.h"

enum {
    USUAL_HOLD = 2,    /* In the mover's turns. */
    LONGEST_HOLD = 100 /* In ticks, however slow the mover is. */
};

static bool can_move(struct game *game, const struct fb_object *mover,
                     const struct fb_object *victim)
{
    if (!fb_object_is(victim, FB_TRAIT_ALIVE) || victim->flags & FB_OBJECT_TAIL ||
        !(mechanism_move_type(victim) & mechanism_move_type(mover)))
        return false;
    return victim->flags & FB_OBJECT_TRANSIENT
               ? fb_object_int(mover, FB_KEY_LEVEL) && !object_is_ghost(game, victim)
               : game->monsters && fb_object_is(victim, FB_TRAIT_MONSTER);
}

static void hold(const struct contact *contact)
{
    struct game *game = contact->game;
    const struct fb_object *mover = contact->head;
    struct player *player = contact->thing ? player_of(game, contact->thing) : NULL;
    double speed = mechanism_speed(game, mover);
    if (!player || speed == 0 || !fb_object_int(mover, FB_KEY_ATTACKTYPE) ||
        !can_move(game, mover, contact->thing))
        return;
    int64_t turns = fb_object_int(mover, FB_KEY_MAXSP);
    double ticks = (double)(turns > 0 ? turns : USUAL_HOLD) * (1 + 1 / speed);
    player->next_step_tick = game->stats.ticks + 1 + (uint64_t)MIN(ticks, LONGEST_HOLD);
}

static void run(struct game *game, struct fb_object *mover)
{
    struct fb_object *victim = fb_map_top(mover->map, mover->x, mover->y);
    while (victim && !can_move(game, mover, victim))
        victim = fb_map_skip_items(victim);
    if (!victim)
        return;

    int64_t way = fb_object_int(mover, FB_KEY_SP);
    int direction = way > 0 ? (int)way - 1 : game_random(game, DIRECTIONS);
    struct fb_place to = one_step(place_of(mover), direction);
    if (!fb_map_contains(mover->map, to.x, to.y))
        return;
    if (victim->flags & FB_OBJECT_TRANSIENT)
        effect_player_pushed(game, victim, to.x, to.y);
    else if (has_room_at(victim, &to))
        shove_to(game, victim, to.x, to.y);
}

const struct behaviour mover_behaviour = {
    .arrive = hold,
    .pace = mechanism_speed,
    .run = run,
};
