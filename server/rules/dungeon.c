#include "server/rules/dungeon.h"

#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/base/hash.h"
#include "server/rules/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct level_key {
    char text[FB_MAX_PATH + 2 * sizeof "-32768" + sizeof "0123456789abcdef"];
};

static struct level_key key_of(const struct fb_object *exit)
{
    const char *parameters = fb_object_text(exit, FB_KEY_MSG);
    uint64_t hash = parameters ? XXH3_64bits(parameters, strlen(parameters)) : 0;
    struct level_key key;
    snprintf(key.text, sizeof key.text, "%d %d %" PRIx64 " %s", exit->x, exit->y, hash,
             exit->map->path);
    return key;
}

bool dungeon_is_behind(const struct fb_object *exit)
{
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    return target && strncmp(target, FB_DUNGEON_PATH, strlen(FB_DUNGEON_PATH)) == 0;
}

struct fb_site *dungeon_find_level(const struct fb_world *world, const struct fb_object *exit)
{
    return fb_world_find_level(world, key_of(exit).text);
}

static struct fb_site *open_level(struct fb_world *world, const struct fb_object *exit,
                                  struct fb_error *error)
{
    struct fb_dungeon_level level;
    if (!fb_dungeon_describe(fb_object_text(exit, FB_KEY_MSG), exit->map->path, exit->x, exit->y,
                             &level, error))
        return NULL;
    struct fb_site *origin = fb_map_site(exit->map);
    struct level_key key = key_of(exit);
    struct fb_site *site = fb_world_open_level(
        world, &(struct fb_level){
                   .key = key.text,
                   .name = level.name,
                   .parameters = fb_buffer_text(&level.parameters),
                   .beside = fb_site_lifetime(origin) == FB_LIFETIME_LEVEL ? origin : NULL,
               });
    fb_buffer_free(&level.parameters);
    if (!site)
        fb_fail_memory(error);
    return site;
}

struct fb_site *dungeon_open_level(struct player *player, const struct fb_object *exit)
{
    struct game *game = player->game;
    struct fb_error error;
    struct fb_site *site = dungeon_find_level(game->world, exit);
    if (site || (site = open_level(game->world, exit, &error)))
        return site;
    log_write(game->log, LOG_WARNING, "cannot make the dungeon behind %s %d,%d: %s",
              exit->map->path, exit->x, exit->y, error.message);
    player_say(player, TONE_REFUSAL, "You stop: the way is closed. Its dungeon cannot be made: %s.",
               error.message);
    return NULL;
}

bool dungeon_is_way_back(const struct fb_object *exit)
{
    return fb_object_custom(exit, FB_DUNGEON_ENTRANCE) != NULL;
}

struct fb_place dungeon_way_out(struct fb_world *world, const struct fb_object *exit)
{
    const char *entrance = fb_object_custom(exit, FB_DUNGEON_ENTRANCE);
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    struct fb_site *site = entrance && target ? fb_world_find_site(world, NULL, target) : NULL;
    if (!entrance || (site && fb_site_lifetime(site) == FB_LIFETIME_LEVEL))
        return (struct fb_place){0};
    char *rest;
    int x = (int16_t)strtol(entrance, &rest, 10);
    int y = (int16_t)strtol(rest, &rest, 10);
    return (struct fb_place){fb_world_site(world, NULL, rest + strspn(rest, " ")), x, y};
}

static struct fb_object *way_back_on(const struct fb_map *map, int x, int y)
{
    struct fb_object *object = fb_map_contains(map, x, y) ? fb_map_top(map, x, y) : NULL;
    while (object && !dungeon_is_way_back(object))
        object = object->below;
    return object;
}

void dungeon_leave_way_back(struct fb_world *world, const struct fb_object *exit,
                            struct fb_place place)
{
    const struct fb_map *level = exit->map;
    const struct fb_object *model = fb_object_custom(exit, FB_DUNGEON_WAY_BACK)
                                        ? way_back_on(level, level->enter_x, level->enter_y)
                                        : NULL;
    struct fb_object *way_back = model ? fb_object_copy(world, model) : NULL;
    if (!way_back)
        return;
    if (!fb_object_set(world, way_back, FB_KEY_SLAYING, level->path) ||
        !object_set_number(world, way_back, FB_KEY_HP, exit->x) ||
        !object_set_number(world, way_back, FB_KEY_SP, exit->y)) {
        fb_object_destroy(world, way_back);
        return;
    }

    struct fb_map *map = fb_site_map(place.site);
    struct fb_object *earlier = way_back_on(map, place.x, place.y);
    if (earlier)
        fb_object_destroy(world, earlier);
    fb_object_put(world, way_back, map, place.x, place.y);
}
