#include "server/rules/lever.h"

#include "server/rules/effects.h"
#include "server/rules/mechanism.h"

static bool pull(struct player *player, struct fb_object *lever)
{
    if (lever->flags & FB_OBJECT_HELD)
        return false;
    player_say(player, TONE_PLAIN, "You pull the %s.", fb_object_name(lever));
    bool on = !mechanism_is_on(lever);
    mechanism_switch(player->game, lever, on);
    effect_signal(player->game, lever, on);
    return true;
}

static void follow(const struct signal *signal)
{
    bool is_inverted = fb_object_int(signal->head, FB_KEY_MAXSP);
    mechanism_switch(signal->game, signal->head, signal->is_push != is_inverted);
}

const struct behaviour lever_behaviour = {
    .apply = pull,
    .signal = follow,
};
