#include "server/rules/combat.h"

#include "server/player/health.h"
#include "server/rules/effects.h"
#include "server/rules/keys.h"
#include "server/rules/stacks.h"
#include "server/rules/travel.h"

enum { BARE_HANDED_DAMAGE = 5 };

bool creature_is_hostile(const struct fb_object *creature)
{
    return fb_object_is(creature, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR) &&
           fb_object_is(creature, FB_TRAIT_ALIVE) && !fb_object_is(creature, FB_TRAIT_PEACEFUL);
}

void combat_strike_player(struct player *player, const struct fb_object *monster)
{
    int64_t strength = fb_object_int(monster, FB_KEY_DAM);
    if (strength <= 0 || player->leaving || player->is_ghost)
        return;
    int health = player_wound(player, 1 + game_random(player->game, (int)strength));
    if (health > 0) {
        player_say(player, TONE_REFUSAL, "The %s hits you. Health: %d.", fb_object_name(monster),
                   health);
        return;
    }
    player_expect_view(player);
    player_say(player, TONE_REFUSAL,
               "The %s defeats you. You wake at the start, with your belongings.",
               fb_object_name(monster));
    player_interrupt(player);
    travel_to_start(player);
}

int64_t combat_blow(const struct player *player)
{
    int64_t best = 0;
    for (const struct fb_object *item = player_body(player)->inventory; item; item = item->below)
        if (fb_object_traits(item)->type == FB_TYPE_WEAPON)
            best = MAX(best, fb_object_int(item, FB_KEY_DAM));
    return BARE_HANDED_DAMAGE + best;
}

bool combat_strike_monster(struct player *player, struct fb_object *monster)
{
    struct fb_world *world = player->game->world;
    int64_t health = fb_object_int(monster, FB_KEY_HP) - combat_blow(player);
    if (health <= 0) {
        player_say(player, TONE_PLAIN, "You hit the %s, and kill it.", fb_object_name(monster));
        effect_leaving(player->game, monster);
        spill_and_destroy(world, monster);
        return false;
    }
    object_set_number(world, monster, FB_KEY_HP, health);
    player_say(player, TONE_PLAIN, "You hit the %s.", fb_object_name(monster));
    return true;
}
