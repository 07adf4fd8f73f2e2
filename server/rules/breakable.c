#include "server/rules/breakable.h"

#include "server/rules/combat.h"
#include "server/rules/mechanism.h"
#include "server/rules/stacks.h"
#include "server/view/faces.h"

#include <string.h>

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

static enum bump strike(struct player *player, struct fb_object *wall)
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
    .bump = strike,
};
