#include "server/rules/trigger.h"

#include "server/rules/effects.h"
#include "server/rules/mechanism.h"

/* At speed 1, one tick gains the energy and the next spends it. */
enum { TICKS_PER_TURN = 2 };

bool trigger_is_sprung(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_TICKS_LEFT) > 0;
}

void trigger_spring(struct game *game, struct fb_object *head, bool is_push)
{
    int64_t ticks = fb_object_int(head, FB_KEY_EXP);
    mechanism_set(game, head, FB_KEY_TICKS_LEFT, MAX(1, MIN(ticks, INT32_MAX)));
    mechanism_set(game, head, FB_KEY_VALUE, is_push);
    mechanism_show(game, head, 1, STORED);
    effect_start(game, head);
    effect_signal(game, head, is_push);
}

double trigger_pace(const struct game *game UNUSED, const struct fb_object *head)
{
    return trigger_is_sprung(head);
}

bool trigger_count_down(struct game *game, struct fb_object *head)
{
    int64_t left = fb_object_int(head, FB_KEY_TICKS_LEFT) - TICKS_PER_TURN;
    mechanism_set(game, head, FB_KEY_TICKS_LEFT, MAX(left, 0));
    if (trigger_is_sprung(head))
        return false;
    mechanism_show(game, head, 0, STORED);
    return true;
}

void trigger_run(struct game *game, struct fb_object *head)
{
    if (!trigger_count_down(game, head))
        return;
    mechanism_set(game, head, FB_KEY_VALUE, false);
    effect_signal(game, head, false);
}

static bool pull(struct player *player, struct fb_object *trigger)
{
    if (trigger->flags & FB_OBJECT_HELD)
        return false;
    if (trigger_is_sprung(trigger)) {
        player_say(player, TONE_REFUSAL, "The %s has yet to spring back.", fb_object_name(trigger));
    } else {
        player_say(player, TONE_PLAIN, "You pull the %s.", fb_object_name(trigger));
        trigger_spring(player->game, trigger, true);
    }
    return true;
}

const struct behaviour trigger_behaviour = {
    .apply = pull,
    .pace = trigger_pace,
    .run = trigger_run,
};
