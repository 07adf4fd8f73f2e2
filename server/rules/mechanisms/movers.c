/* Mechanisms that move things, and obstacles that a player can push away or break down. */
#include "server/rules/base/effects.h"
#include "server/rules/base/move.h"
#include "server/rules/items/items.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/faces.h"
#include "server/view/things.h"

#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Moving things about their map. */

enum { LANDING_RADIUS = 3, LANDING_SIDE = 2 * LANDING_RADIUS + 1 };

bool shove_can_move(const struct fb_object *thing)
{
    if (thing->flags & FB_OBJECT_TAIL)
        return false;
    return thing->flags & FB_OBJECT_TRANSIENT || fb_object_is(thing, FB_TRAIT_MONSTER) ||
           thing_can_be_taken(thing) ||
           (fb_object_is(thing, FB_TRAIT_HAS_WEIGHT) && fb_object_int(thing, FB_KEY_CAN_ROLL));
}

bool shove_fits(const struct fb_object *thing, int x, int y)
{
    if (!fb_map_contains(thing->map, x, y))
        return false;
    return fb_object_is(thing, FB_TRAIT_HAS_PARTS)
               ? has_room_at(thing, &(struct fb_place){fb_map_site(thing->map), x, y})
               : !fb_map_obstacle_to(thing->map, x, y, thing);
}

void shove_to(struct game *game, struct fb_object *thing, int x, int y)
{
    struct player *player = player_of(game, thing);
    if (player) {
        move_to(player, thing, (struct fb_place){fb_map_site(thing->map), x, y});
        effect_player_moved(game, thing);

        /* A player who is in no queue needs a turn, to be shown the new view. */
        if (!player->queue)
            player_queue(player, &game->for_poll);
    } else if (!(thing->flags & FB_OBJECT_TRANSIENT)) {
        effect_leaving(game, thing);
        fb_object_put(game->world, thing, thing->map, x, y);
        effect_arrival(game, thing);
    }
}

bool shove_aside(struct game *game, struct fb_object *thing)
{
    struct fb_place chosen = {0};
    int found = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct fb_place place = one_step(place_of(thing), direction);
        if (shove_fits(thing, place.x, place.y) && game_random(game, ++found) == 0)
            chosen = place;
    }
    if (found)
        shove_to(game, thing, chosen.x, chosen.y);
    return found;
}

struct fb_place shove_find_room(struct game *game, const struct fb_object *thing, int x, int y,
                                enum landing landing)
{
    if (!fb_map_contains(thing->map, x, y))
        return (struct fb_place){0};

    /* The search is breadth first, so the first free square is the nearest. */
    struct fb_place queue[LANDING_SIDE * LANDING_SIDE] = {{fb_map_site(thing->map), x, y}},
                                         chosen = {0};
    bool seen[LANDING_SIDE][LANDING_SIDE] = {[LANDING_RADIUS][LANDING_RADIUS] = true};
    int found = 0;
    for (size_t next = 0, count = 1; next < count && !(found && landing == LAND_NEAREST); next++) {
        struct fb_place at = queue[next];
        bool is_elsewhere = at.x != thing->x || at.y != thing->y;
        if (is_elsewhere && shove_fits(thing, at.x, at.y) && game_random(game, ++found) == 0)
            chosen = at;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            struct fb_place to = one_step(at, direction);
            if (abs(to.x - x) > LANDING_RADIUS || abs(to.y - y) > LANDING_RADIUS ||
                !fb_map_contains(thing->map, to.x, to.y) ||
                seen[to.x - x + LANDING_RADIUS][to.y - y + LANDING_RADIUS])
                continue;
            seen[to.x - x + LANDING_RADIUS][to.y - y + LANDING_RADIUS] = true;
            if (!is_walled(to))
                queue[count++] = to;
        }
    }
    return chosen;
}

/* -------------------------------------------------------------------------------------------------
 * Movers, which make living things step in the direction `sp`, counted clockwise from 1 for north.
 * They move players only if they have a `level`. */

enum {
    USUAL_HOLD = 2,    /* In the mover's turns. */
    LONGEST_HOLD = 100 /* In ticks, however slow the mover is. */
};

static bool mover_can_move(struct game *game, const struct fb_object *mover,
                           const struct fb_object *victim)
{
    if (!fb_object_is(victim, FB_TRAIT_ALIVE) || victim->flags & FB_OBJECT_TAIL ||
        !(mechanism_move_type(victim) & mechanism_move_type(mover)))
        return false;
    return victim->flags & FB_OBJECT_TRANSIENT
               ? fb_object_int(mover, FB_KEY_LEVEL) && !object_is_ghost(game, victim)
               : game->monsters && fb_object_is(victim, FB_TRAIT_MONSTER);
}

/* A mover with an `attacktype` keeps a player who arrives from walking for `maxsp` of its turns. */
static void mover_hold(const struct contact *contact)
{
    struct game *game = contact->game;
    const struct fb_object *mover = contact->head;
    struct player *player = contact->thing ? player_of(game, contact->thing) : NULL;
    double speed = mechanism_speed(game, mover);
    if (!player || speed == 0 || !fb_object_int(mover, FB_KEY_ATTACKTYPE) ||
        !mover_can_move(game, mover, contact->thing))
        return;
    int64_t turns = fb_object_int(mover, FB_KEY_MAXSP);
    double ticks = (double)(turns > 0 ? turns : USUAL_HOLD) * (1 + 1 / speed);
    player->next_step_tick = game->stats.ticks + 1 + (uint64_t)MIN(ticks, LONGEST_HOLD);
}

static void mover_run(struct game *game, struct fb_object *mover)
{
    struct fb_object *victim = fb_map_top(mover->map, mover->x, mover->y);
    while (victim && !mover_can_move(game, mover, victim))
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

static bool mover_diverts(const struct player *player, const struct fb_object *mover)
{
    return mechanism_speed(player->game, mover) != 0 &&
           mover_can_move(player->game, mover, player_body(player));
}

/* A walker can pass over a mover between its turns, so a route may lead across it. */
static struct fb_place mover_next_landing(const struct player *player UNUSED,
                                          const struct fb_object *mover, int *cursor)
{
    return (*cursor)++ == 0 ? place_of(mover) : (struct fb_place){0};
}

const struct behaviour mover_behaviour = {
    .diverts = mover_diverts,
    .next_landing = mover_next_landing,
    .arrive = mover_hold,
    .pace = mechanism_speed,
    .run = mover_run,
};

/* -------------------------------------------------------------------------------------------------
 * Boulders, and anything else with `can_roll`, whatever its type. Walking into one pushes it. */

enum {
    STRENGTH = 14, /* Every player pushes with the strength of a new character in Crossfire. */
    GRAMS_PER_STRENGTH = 50000,
    LONGEST_ROW = 32,
};

static bool can_roll(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_CAN_ROLL) && !fb_object_is(head, FB_TRAIT_ALIVE);
}

/* Lists the row of rolling things that begins with `first`. Returns its length, or 0 if the row
 * cannot move. */
static size_t find_row(struct fb_object *first, int dx, int dy, struct fb_object *row[LONGEST_ROW])
{
    struct fb_object *next = first;
    for (size_t count = 0; count < LONGEST_ROW;) {
        const struct fb_object *last = row[count++] = next;
        int x = last->x + dx, y = last->y + dy;
        if (shove_fits(last, x, y))
            return count;
        next = fb_map_contains(last->map, x, y) ? fb_map_obstacle_to(last->map, x, y, last) : NULL;
        if (!next || next->flags & FB_OBJECT_TAIL || !can_roll(next))
            break;
    }
    return 0;
}

static enum bump push_row(struct player *player, struct fb_object *first)
{
    struct game *game = player->game;
    int dx = player->walk.dx, dy = player->walk.dy;
    struct fb_object *row[LONGEST_ROW];
    size_t count = find_row(first, dx, dy, row);
    if (count == 0)
        return BUMP_LOOK_AGAIN;

    int64_t effort = fb_object_int(first, FB_KEY_WEIGHT) / GRAMS_PER_STRENGTH;
    if (effort > 0 && game_random(game, (int)effort) > STRENGTH) {
        player_say(player, TONE_PLAIN, "You push the %s, but not hard enough.",
                   fb_object_name(first));
        return BUMP_WALK_ON;
    }

    /* The row moves from its far end. A wall may lie under one of its members, so each checks its
     * next square before it moves. */
    while (count-- > 0) {
        struct fb_object *each = row[count];
        if (!shove_fits(each, each->x + dx, each->y + dy))
            return BUMP_LOOK_AGAIN;
        shove_to(game, each, each->x + dx, each->y + dy);
    }
    player_say(player, TONE_PLAIN, "You push the %s.", fb_object_name(first));
    return BUMP_LOOK_AGAIN;
}

const struct behaviour rollable_behaviour = {
    .covers = can_roll,
    .bump = push_row,
};

/* -------------------------------------------------------------------------------------------------
 * Walls with `tear_down`, whatever their type. Walking into one strikes it. */

static bool is_breakable(const struct fb_object *head)
{
    return fb_object_is(head, FB_TRAIT_ALIVE) && fb_object_int(head, FB_KEY_TEAR_DOWN);
}

static void crumble(struct game *game, struct fb_object *wall, int last_frame)
{
    const char *face = mechanism_face(game, wall, last_frame);
    bool leaves_rubble =
        face && strcmp(face, BLANK_FACE) != 0 && !fb_object_is(wall, FB_TRAIT_HAS_PARTS);

    /* The rubble is a copy, so that what the wall held comes to lie on top of it. */
    struct fb_object *rubble = leaves_rubble ? fb_object_copy(game->world, wall) : NULL;
    if (rubble) {
        mechanism_show(game, rubble, last_frame, STORED);
        mechanism_set(game, rubble, FB_KEY_BLOCKSVIEW, false);
        mechanism_set(game, rubble, FB_KEY_MOVE_BLOCK, 0);
        mechanism_set(game, rubble, FB_KEY_ALIVE, false);
        fb_object_put(game->world, rubble, wall->map, wall->x, wall->y);
    }
    spill_and_destroy(game->world, wall);
}

static enum bump strike_wall(struct player *player, struct fb_object *wall)
{
    struct game *game = player->game;
    int64_t health = fb_object_int(wall, FB_KEY_HP) - combat_blow(player);
    int64_t most = fb_object_int(wall, FB_KEY_MAXHP);
    int frames = mechanism_frames(game, wall), last = MAX(frames - 1, 0);
    int frame = (int)MAX(frames - frames * health / MAX(most, 1), 1);
    if (health <= 0 || (last > 1 && frame >= last)) {
        player_say(player, TONE_PLAIN, "You hit the %s, and it gives way.", fb_object_name(wall));
        crumble(game, wall, last);
        return BUMP_WALK_ENDS;
    }
    player_say(player, TONE_PLAIN, "You hit the %s.", fb_object_name(wall));
    mechanism_set(game, wall, FB_KEY_HP, health);
    if (last > 1)
        mechanism_show(game, wall, frame, STORED);
    return BUMP_WALK_ON;
}

const struct behaviour breakable_behaviour = {
    .covers = is_breakable,
    .bump = strike_wall,
};
