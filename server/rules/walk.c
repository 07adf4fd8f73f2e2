/* Walking. The activity walk() takes one step a tick. It resolves the next square, waiting if that
 * is on a tile that is not in memory, and deals with whatever is in the way. Then it calls
 * move_to(), and sets off what is on the new square. */
#include "server/rules/rules.h"

#include "server/rules/base/effects.h"
#include "server/rules/base/move.h"

static void open_what_is_shut(struct player *player, struct fb_map *map, int x, int y)
{
    /* Opening one thing changes the square, so the search then starts again from the top. */
    struct fb_object *object = fb_map_top(map, x, y);
    while (object) {
        struct fb_object *head = fb_object_head(object);
        bool shut = fb_object_is(object, FB_TRAIT_ALIVE) ||
                    fb_object_traits(object)->move_block & FB_MOVE_WALK;
        if (shut && type_open(player, head)) {
            player_say(player, TONE_PLAIN, "You open the %s.", fb_object_name(head));
            object = fb_map_top(map, x, y);
        } else {
            object = fb_map_skip_items(object);
        }
    }
}

static void report_obstacle(struct player *player, const struct fb_object *obstacle)
{
    if (fb_object_is(obstacle, FB_TRAIT_INVISIBLE))
        player_say(player, TONE_REFUSAL, "Your way is blocked.");
    else
        player_say(player, TONE_REFUSAL, "Your way is blocked: %s.", fb_object_name(obstacle));
    if (type_explains_itself(obstacle))
        player_show_message(player, obstacle);
}

static struct fb_object *obstacle_at(const struct player *player, struct fb_place place)
{
    return player->is_ghost ? NULL : type_obstacle(player, place);
}

/* Returns whether the walk may go on. */
static bool step_onto(struct player *player, struct fb_place place)
{
    struct fb_map *map = fb_site_map(place.site);
    struct fb_object *obstacle = obstacle_at(player, place);
    if (obstacle) {
        open_what_is_shut(player, map, place.x, place.y);
        obstacle = obstacle_at(player, place);
    }
    if (obstacle) {
        enum bump bump = type_bump(player, obstacle);
        if (bump != BUMP_LOOK_AGAIN)
            return bump == BUMP_WALK_ON;
        obstacle = obstacle_at(player, place);
    }
    if (obstacle) {
        report_obstacle(player, obstacle);
        return false;
    }

    struct game_stats *stats = &player->game->stats;
    stats->steps++;
    if (place.site != player->character->place.site) {
        stats->crossings++;
        stats->crossings_delayed += player->walk.waited;
    }
    player->walk.waited = false;
    player->walk.reached = place;
    struct fb_object *body = player_body(player);
    move_to(player, body, place);
    effect_arrival(player->game, body);
    return !type_step_on(player, fb_map_top(map, place.x, place.y));
}

/* A pit or a mover that takes the player elsewhere ends the walk. */
static bool was_moved(const struct player *player)
{
    struct fb_place place = player->character->place, reached = player->walk.reached;
    return place.site != reached.site || place.x != reached.x || place.y != reached.y;
}

static enum progress walk(struct player *player)
{
    uint64_t tick = player->game->stats.ticks;
    if (was_moved(player))
        return DONE;
    if (tick < player->next_step_tick)
        return NEXT_TICK;

    struct fb_place place = player->character->place;
    place.x += player->walk.dx;
    place.y += player->walk.dy;
    enum fb_reach reach;
    if (player_resolve(player, &place, &reach) != DONE) {
        player->walk.waited = true;
        return WHEN_READY;
    }
    if (reach != FB_REACHED) {
        player_say(player, TONE_REFUSAL, "%s",
                   reach == FB_NOWHERE ? "You cannot go that way: the map ends here."
                                       : "You stop: the way is closed.");
        return DONE;
    }

    /* The maps that this step waited for are in view now, and so are held anyway. A long walk must
     * not keep every map that it has waited for. */
    player->next_step_tick = tick + 1;
    bool goes_on = step_onto(player, place);
    site_set_release(&player->needed);
    dispatch_effects(player->game);
    return goes_on && player->activity == walk && --player->walk.steps > 0 ? NEXT_TICK : DONE;
}

void walk_begin(struct player *player, int dx, int dy, long steps)
{
    player->walk.dx = dx;
    player->walk.dy = dy;
    player->walk.steps = steps;
    player->walk.waited = false;
    player->walk.reached = player->character->place;
    player->activity = walk;
}
