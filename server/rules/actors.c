#include "server/rules/actors.h"

#include "common/base/hash.h"
#include "server/rules/effects.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Crossfire's threshold for an object to count as active. */
#define LEAST_SPEED 0.00001

/* Listing the 900 actors of the largest published map at once would take half a millisecond. */
enum { LISTED_PER_TICK = 128 };

uint64_t brood_number(const char *brood)
{
    return brood ? XXH3_64bits(brood, strlen(brood)) | 1 : 0;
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

void actors_push(struct actor_list *list, struct actor actor)
{
    if (array_push(&list->actors, actor) && actor.brood && !census_add(&list->census, actor.brood))
        list->census_tick = 0;
}

static bool take_census(const struct game *game, struct actor_list *list)
{
    /* The room to spare is for the broods that begin or arrive in this tick. */
    if (!census_reset(&list->census, list->actors.count + list->actors.count / 2))
        return false;

    /* The dead stay on the list until their turn comes, so each is looked up. */
    const struct actor *actors = list->actors.items;
    for (size_t i = 0; i < list->actors.count; i++)
        if (actors[i].brood && fb_object_resolve(game->world, actors[i].self))
            census_add(&list->census, actors[i].brood);
    list->census_tick = game->stats.ticks;
    return true;
}

bool actors_count_brood(const struct game *game, struct actor_list *list, uint64_t brood,
                        size_t *count)
{
    if (list->census_tick != game->stats.ticks && !take_census(game, list))
        return false;
    *count = census_count(&list->census, brood);
    return true;
}

static void enlist(struct game *game, struct actor_list *list, struct fb_object *object)
{
    double speed = fabs(fb_object_float(object, FB_KEY_SPEED));
    uint64_t brood = brood_number(fb_object_text(object, FB_KEY_SPAWNED_BY));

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
    actors_push(list, actor);
}

void actors_add(struct game *game, struct fb_object *object)
{
    struct actor_list *list = fb_object_is_actor(object) ? actors_list_for(game, object) : NULL;
    if (list)
        enlist(game, list, object);
    if (fb_kind_is_mechanism(object->kind))
        effect_start(game, object);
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
    census_free(&list->census);
    wiring_free(&list->wiring);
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
    HASH_FREE_ALL(game->actor_lists, free_list);
}
