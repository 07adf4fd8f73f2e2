#include "server/player/bodies.h"

struct player *player_of(struct game *game, const struct fb_object *object)
{
    const struct character *character =
        object->flags & FB_OBJECT_TRANSIENT
            ? character_find(&game->characters, fb_object_name(object))
            : NULL;
    return character && character->player && !character->player->leaving ? character->player : NULL;
}

bool object_is_ghost(struct game *game, const struct fb_object *object)
{
    const struct player *player = player_of(game, object);
    return player && player->is_ghost;
}

struct player *player_on(struct game *game, const struct fb_object *object)
{
    const struct fb_object *body = fb_map_top(object->map, object->x, object->y);
    while (body && !(body->flags & FB_OBJECT_TRANSIENT))
        body = fb_map_skip_items(body);
    return body ? player_of(game, body) : NULL;
}

void announce_on_map(struct game *game, const struct fb_object *object, const char *text)
{
    /* Whoever is not keeping up misses it, as with talk. */
    const struct fb_site *site = fb_map_site(object->map);
    struct player *player;
    DL_FOREACH (game->players, player)
        if (player->character->place.site == site && player->front &&
            !player->front->is_congested(player->context))
            player_say(player, TONE_READING, "%s", text);
}
