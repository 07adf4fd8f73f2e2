/* Blows, in either direction. A blow always lands, and there is no armour. */
#include "server/game/internal.h"

#include "server/game/things.h"

#include <stdio.h>

enum {
    FULL_HEALTH = 100,
    TICKS_PER_HEALING = 8, /* A point a second. */
    BARE_HANDED_DAMAGE = 5,
};

/* Healing is worked out when somebody asks, so that it costs a tick nothing. */
struct health player_health(const struct player *player)
{
    uint64_t healed = (player->game->stats.ticks - player->wounded_at) / TICKS_PER_HEALING;
    return (struct health){
        FULL_HEALTH - player->wounds + (int)MIN(healed, (uint64_t)player->wounds), FULL_HEALTH};
}

void combat_strike_player(struct player *player, const struct fb_object *monster)
{
    struct game *game = player->game;
    int64_t strength = fb_object_int(monster, FB_KEY_DAM);
    if (strength <= 0 || player->leaving)
        return;
    int health = player_health(player).now - 1 - game_random(game, (int)strength);
    player->wounds = health > 0 ? FULL_HEALTH - health : 0;
    player->wounded_at =
        game->stats.ticks - (game->stats.ticks - player->wounded_at) % TICKS_PER_HEALING;
    if (health > 0) {
        player_say(player, TONE_REFUSAL, "The %s hits you. Health: %d.", fb_object_name(monster),
                   health);
        return;
    }
    player_say(player, TONE_REFUSAL,
               "The %s defeats you. You wake at the start, with your belongings.",
               fb_object_name(monster));
    player_interrupt(player);
    travel_to_start(player);
}

static int64_t best_weapon(const struct fb_object *body)
{
    int64_t best = 0;
    for (const struct fb_object *item = body->inventory; item; item = item->below)
        if (fb_object_traits(item)->type == FB_TYPE_WEAPON)
            best = MAX(best, fb_object_int(item, FB_KEY_DAM));
    return best;
}

bool combat_strike_monster(struct player *player, struct fb_object *monster)
{
    struct fb_world *world = player->game->world;
    int64_t health =
        fb_object_int(monster, FB_KEY_HP) - BARE_HANDED_DAMAGE - best_weapon(player_body(player));
    if (health <= 0) {
        player_say(player, TONE_PLAIN, "You hit the %s, and kill it.", fb_object_name(monster));
        thing_spill_and_destroy(world, monster);
        return false;
    }
    char number[24];
    snprintf(number, sizeof number, "%d", (int)health);
    fb_object_set(world, monster, FB_KEY_HP, number);
    player_say(player, TONE_PLAIN, "You hit the %s.", fb_object_name(monster));
    return true;
}
