#include "server/rules/marker.h"

#include "server/player/bodies.h"
#include "server/rules/keys.h"
#include "server/rules/mechanism.h"
#include "server/rules/sign.h"

/* A unit of `food` is 100 of Crossfire's ticks. It is counted by the clock, so that marks cost a
 * tick nothing. */
#define MILLISECONDS_PER_FOOD INT64_C(12000)

/* `hp` is the number of uses, or 0 for no limit. */
enum { USED_UP = -1 };

bool mark_has_expired(const struct game *game, const struct fb_object *object)
{
    int64_t end = fb_object_int(object, FB_KEY_EXPIRES_AT);
    return end != 0 && end <= game->now.wall;
}

static struct fb_object *find_mark(const struct fb_object *body, const char *slaying)
{
    struct fb_object *mark = body->inventory;
    while (mark && (fb_object_traits(mark)->type != FB_TYPE_FORCE ||
                    !object_has_text(mark, FB_KEY_SLAYING, slaying)))
        mark = mark->below;
    return mark;
}

/* The player who is on the marker and is due a mark, or NULL. */
static struct player *unmarked_player(struct game *game, const struct fb_object *marker)
{
    const char *slaying = fb_object_text(marker, FB_KEY_SLAYING);
    struct player *player =
        slaying && fb_object_int(marker, FB_KEY_HP) != USED_UP ? player_on(game, marker) : NULL;
    const struct fb_object *mark = player ? find_mark(player_body(player), slaying) : NULL;
    return !mark || mark_has_expired(game, mark) ? player : NULL;
}

/* Returns NULL if memory ran out. */
static struct fb_object *make_mark(struct game *game, const struct fb_object *marker)
{
    /* In a world without forces, the marker's own archetype stands in. */
    const struct fb_archetype *force = fb_archetype_find(fb_world_archetypes(game->world), "force");
    struct fb_object *mark =
        fb_object_create(game->world, force ? force : marker->kind->archetype, 0);
    if (!mark)
        return NULL;
    int64_t food = fb_object_int(marker, FB_KEY_FOOD);
    mechanism_set(game, mark, FB_KEY_EXPIRES_AT,
                  food > 0 ? game->now.wall + food * MILLISECONDS_PER_FOOD : 0);
    mechanism_set(game, mark, FB_KEY_TYPE, FB_TYPE_FORCE);
    mechanism_set(game, mark, FB_KEY_INVISIBLE, true);
    mechanism_set(game, mark, FB_KEY_NO_DROP, true);
    if (fb_object_set(game->world, mark, FB_KEY_SLAYING, fb_object_text(marker, FB_KEY_SLAYING)))
        return mark;
    fb_object_destroy(game->world, mark);
    return NULL;
}

static void give_mark(struct game *game, struct fb_object *marker)
{
    struct player *player = unmarked_player(game, marker);
    struct fb_object *mark = player ? make_mark(game, marker) : NULL;
    if (!mark)
        return;
    struct fb_object *body = player_body(player);
    struct fb_object *expired = find_mark(body, fb_object_text(marker, FB_KEY_SLAYING));
    if (expired)
        fb_object_destroy(game->world, expired);
    fb_object_give(game->world, mark, body);
    character_changed(&game->characters, player->character);
    show_message(player, marker);

    int64_t uses = fb_object_int(marker, FB_KEY_HP);
    if (uses > 0)
        mechanism_set(game, marker, FB_KEY_HP, uses > 1 ? uses - 1 : USED_UP);
}

static void mark_on_signal(const struct signal *signal)
{
    give_mark(signal->game, signal->head);
}

static bool heeds(const struct signal *signal)
{
    return unmarked_player(signal->game, signal->head) != NULL;
}

const struct behaviour marker_behaviour = {
    .pace = mechanism_speed,
    .run = give_mark,
};

const struct behaviour trigger_marker_behaviour = {
    .signal = mark_on_signal,
    .heeds = heeds,
};
