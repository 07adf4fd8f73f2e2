#include "server/rules/actors.h"

#include "common/base/hash.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Crossfire's threshold for an object to count as active. */
#define LEAST_SPEED 0.00001

/* Listing the 900 actors of the largest published map at once would take half a millisecond. */
enum { LISTED_PER_TICK = 128 };

uint32_t brood_number(const char *brood)
{
    return brood ? (uint32_t)XXH3_64bits(brood, strlen(brood)) | 1 : 0;
}

struct actor_list *actors_find(const struct game *game, const struct fb_site *site)
{
    struct actor_list *list;
    HASH_FIND_PTR(game->actor_lists, &site, list);
    return list;
}

struct actor_list *actors_open(struct game *game, struct fb_site *site)
{
    struct actor_list *list = actors_find(game, site);
    if (list || !fb_site_map(site) || !(list = calloc(1, sizeof *list)))
        return list;
    list->site = site;
    HASH_ADD_PTR(game->actor_lists, site, list);
    if (!HASH_ADDED(list)) {
        free(list);
        return NULL;
    }
    return list;
}

struct actor_list *actors_list_for(const struct game *game, const struct fb_object *object)
{
    struct actor_list *list = actors_find(game, fb_map_site(object->map));
    size_t square = (size_t)object->x * (size_t)object->map->height + (size_t)object->y;
    return list && square < list->listed_to ? list : NULL;
}

static void enlist(struct game *game, struct actor_list *list, struct fb_object *object)
{
    double speed = fabs(fb_object_float(object, FB_KEY_SPEED));
    uint32_t brood = brood_number(fb_object_text(object, FB_KEY_SPAWNED_BY));

    /* One that never has a turn is listed only if a generator must count it. */
    if (speed <= LEAST_SPEED && !brood)
        return;

    /* Each starts at its own point of its turn, so that a crowd does not move in step. */
    struct actor actor = {
        .self = fb_object_handle(game->world, object),
        .speed = speed > LEAST_SPEED ? (float)MIN(speed, 1) : 0,
        .brood = brood,
        .energy = (float)game_random(game, 100) / -100,
    };
    array_push(&list->actors, actor);
}

void actors_add(struct game *game, struct fb_object *object)
{
    struct actor_list *list = fb_object_is_actor(object) ? actors_list_for(game, object) : NULL;
    if (list)
        enlist(game, list, object);
}

struct search {
    struct game *game;
    struct actor_list *list;
    int found;
};

static bool enlist_found(void *context, struct fb_object *object)
{
    struct search *search = context;
    enlist(search->game, search->list, object);
    return ++search->found < LISTED_PER_TICK;
}

void actors_list_more(struct game *game, struct actor_list *list)
{
    list->listed_to = fb_map_each_actor(fb_site_map(list->site), list->listed_to, enlist_found,
                                        &(struct search){game, list, 0});
}

static void free_list(struct actor_list *list)
{
    array_free(&list->actors);
    array_free(&list->visitors);
    free(list);
}

void actors_drop(struct game *game, const struct fb_site *site)
{
    struct actor_list *list = actors_find(game, site);
    if (!list)
        return;
    assert(game->actor_lists);
    HASH_DEL(game->actor_lists, list);
    free_list(list);
}

void actors_free(struct game *game)
{
    struct actor_list *list = game->actor_lists;
    HASH_CLEAR(hh, game->actor_lists);
    while (list) {
        struct actor_list *next = list->hh.next;
        free_list(list);
        list = next;
    }
}
