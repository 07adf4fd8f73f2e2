/* Walking, a step a tick. */
#include "server/game/internal.h"

#include "server/game/things.h"

void move_to(struct player *player, struct fb_object *body, struct fb_place place)
{
    struct game *game = player->game;
    fb_object_put(game->world, body, fb_site_map(place.site), place.x, place.y);
    player->character->place = place;
    player->owed_view = player->sees_moves;
    player->teleporter_tried = false;
    if (body->inventory || !character_is_guest(player->character))
        character_changed(game, player->character);
    player->view_is_loaded = watch_update(player);
    watch_prefetch(player);
}

static void hear_from(struct player *player, const struct fb_object *speaker)
{
    /* A text that begins with an at sign is a script for a dialogue, not something to be said. */
    const char *words = fb_object_text(speaker, FB_KEY_MSG);
    if (words && words[0] != '@')
        player_say(player, TONE_READING, "%s", words);
}

static void bump_into(struct player *player, struct fb_object *obstacle)
{
    obstacle = fb_object_head(obstacle);
    if (fb_object_is(obstacle, FB_TRAIT_INVISIBLE))
        player_say(player, TONE_REFUSAL, "Your way is blocked.");
    else
        player_say(player, TONE_REFUSAL, "Your way is blocked: %s.", fb_object_name(obstacle));

    uint8_t type = fb_object_traits(obstacle)->type;
    if (fb_object_is(obstacle, FB_TRAIT_MONSTER) || type == FB_TYPE_LOCKED_DOOR ||
        type == FB_TYPE_SIGN)
        hear_from(player, obstacle);
}

static void ask_to_pass(struct player *player, struct fb_object *creature)
{
    if (!creature_step_aside(player->game, creature, player_body(player), player->walk.dx,
                             player->walk.dy))
        return;
    player_say(player, TONE_PLAIN, "The %s steps aside.", fb_object_name(creature));
    hear_from(player, creature);
}

/* Reads out the signs on the square, and returns the exit or shop mat that stepping there sets off,
 * if any. */
static struct fb_object *tread(struct player *player, struct fb_place place)
{
    struct fb_object *exit = NULL;
    for (struct fb_object *object = fb_map_top(fb_site_map(place.site), place.x, place.y); object;
         object = object->below) {
        struct fb_object *head = fb_object_head(object);
        bool fires = fb_object_traits(object)->move_on & FB_MOVE_WALK;
        uint8_t type = fb_object_traits(head)->type;
        if ((type == FB_TYPE_EXIT || type == FB_TYPE_SHOP_MAT) && fires && !exit)
            exit = head;
        if (type == FB_TYPE_SIGN && (fires || thing_is_shown(head)) &&
            fb_object_text(head, FB_KEY_MSG))
            player_say(player, TONE_READING, "%s", fb_object_text(head, FB_KEY_MSG));
    }
    return exit;
}

/* Returns whether the walk may go on. */
static bool step_onto(struct player *player, struct fb_place place)
{
    struct game_stats *stats = &player->game->stats;
    struct fb_map *map = fb_site_map(place.site);
    struct fb_object *obstacle = fb_map_obstacle(map, place.x, place.y, FB_MOVE_WALK);
    if (obstacle) {
        doors_open(player, map, place.x, place.y);
        obstacle = fb_map_obstacle(map, place.x, place.y, FB_MOVE_WALK);
    }
    struct fb_object *creature =
        obstacle && player->game->monsters ? fb_object_head(obstacle) : NULL;
    if (creature && creature_is_hostile(creature))
        return combat_strike_monster(player, creature);
    if (creature && fb_object_is(creature, FB_TRAIT_MONSTER)) {
        ask_to_pass(player, creature);
        obstacle = fb_map_obstacle(map, place.x, place.y, FB_MOVE_WALK);
    }
    if (obstacle) {
        bump_into(player, obstacle);
        return false;
    }

    stats->steps++;
    if (place.site != player->character->place.site) {
        stats->crossings++;
        stats->crossings_delayed += player->walk.waited;
    }
    player->walk.waited = false;
    move_to(player, player_body(player), place);

    struct fb_object *exit = tread(player, place);
    if (exit && fb_object_traits(exit)->type == FB_TYPE_SHOP_MAT)
        return !teleport_player(player, exit);
    if (exit)
        travel_by_exit(player, exit);
    return !exit;
}

static enum progress walk(struct player *player)
{
    uint64_t tick = player->game->stats.ticks;
    if (tick < player->next_step_tick)
        return NEXT_TICK;

    struct fb_place place = player->character->place;
    place.x += player->walk.dx;
    place.y += player->walk.dy;
    enum fb_reach reach;
    if (watch_reach(player, &place, &reach) != DONE) {
        player->walk.waited = true;
        return WHEN_READY;
    }
    if (reach != FB_REACHED) {
        player_say(player, TONE_REFUSAL, "%s",
                   reach == FB_NOWHERE ? "You cannot go that way: the map ends here."
                                       : "You stop: the way is closed.");
        return DONE;
    }

    /* The maps that this step waited for are in view now, and a long walk must not hoard them. */
    player->next_step_tick = tick + 1;
    bool goes_on = step_onto(player, place);
    site_set_release(&player->needed);
    return goes_on && --player->walk.steps > 0 ? NEXT_TICK : DONE;
}

void move_walk(struct player *player, int dx, int dy, long steps)
{
    player->walk.dx = dx;
    player->walk.dy = dy;
    player->walk.steps = steps;
    player->walk.waited = false;
    player_begin(player, walk);
}
