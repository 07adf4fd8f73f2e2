#include "server/rules/rollable.h"

#include "server/rules/shove.h"

enum {
    STRENGTH = 14, /* That of a new character in Crossfire. */
    GRAMS_PER_STRENGTH = 50000,
    LONGEST_ROW = 32,
};

static bool can_roll(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_CAN_ROLL) && !fb_object_is(head, FB_TRAIT_ALIVE);
}

/* Lists the row that begins with `first`, and returns its length, or 0 if it cannot move. */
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

static enum bump push(struct player *player, struct fb_object *first)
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

    /* From the far end. A wall may lie under one of the row, so each looks before it moves. */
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
    .bump = push,
};
