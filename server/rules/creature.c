#include "server/rules/creature.h"

#include "server/rules/combat.h"
#include "server/rules/generator.h"
#include "server/rules/monster.h"
#include "server/rules/sign.h"
#include "server/rules/steps.h"

static bool is_creature(const struct fb_object *head)
{
    return fb_object_is(head, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR);
}

static void ask_to_pass(struct player *player, struct fb_object *creature)
{
    if (!creature_step_aside(player->game, creature, player_body(player), player->walk.dx,
                             player->walk.dy))
        return;
    player_say(player, TONE_PLAIN, "The %s steps aside.", fb_object_name(creature));
    show_message(player, creature);
}

static enum bump bump(struct player *player, struct fb_object *creature)
{
    if (!player->game->monsters)
        return BUMP_LOOK_AGAIN;
    if (creature_is_hostile(creature))
        return combat_strike_monster(player, creature) ? BUMP_WALK_ON : BUMP_WALK_ENDS;
    if (fb_object_is(creature, FB_TRAIT_MONSTER))
        ask_to_pass(player, creature);
    return BUMP_LOOK_AGAIN;
}

static void take_turn(const struct turn *turn)
{
    if (turn->game->monsters && fb_object_is(turn->self, FB_TRAIT_GENERATOR))
        generator_take_turn(turn);
    if (turn->game->monsters && fb_object_is(turn->self, FB_TRAIT_MONSTER))
        monster_take_turn(turn);
}

const struct behaviour creature_behaviour = {
    .covers = is_creature,
    .bump = bump,
    .take_turn = take_turn,
};
