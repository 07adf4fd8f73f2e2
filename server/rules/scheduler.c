#include "server/rules/scheduler.h"

#include "server/player/holds.h"
#include "server/rules/dispatch.h"
#include "server/rules/types.h"
#include "server/view/view.h"

static void add_visitor(void *context, const struct fb_patch *patch)
{
    struct player *player = context;
    struct actor_list *list = patch->map ? actors_find(player->game, patch->site) : NULL;
    struct visitor visitor = {player, player->character->body,
                              patch->x - patch->left + SIGHT_RADIUS,
                              patch->y - patch->top + SIGHT_RADIUS};
    if (list)
        array_push(&list->visitors, visitor);
}

static void visit_maps_in_view(struct player *player)
{
    struct game *game = player->game;
    bool has_actors = false;
    for (size_t i = 0; i < player->in_view.sites.count; i++) {
        struct actor_list *list = actors_open(game, player->in_view.sites.items[i]);
        if (list) {
            list->last_tick = game->stats.ticks;
            has_actors |= list->actors.count > 0;
        }
    }
    if (has_actors)
        player_cover(player, SIGHT_RADIUS, add_visitor, player);
}

/* Returns the list that the actor belongs in afterwards, or NULL for none. */
static struct actor_list *take_turn(struct game *game, struct actor_list *list, struct actor *actor)
{
    struct fb_object *self = fb_object_resolve(game->world, actor->self);
    if (!self || self->flags & FB_OBJECT_HELD)
        return NULL;
    type_take_turn(&(struct turn){game, list, actor, self});
    return fb_map_site(self->map) == list->site ? list : actors_list_for(game, self);
}

/* As in Crossfire, an actor either has energy and spends one on a turn, or gains its speed. A turn
 * may add actors and so move the array, which is why it is taken on a copy. */
static void run_list(struct game *game, struct actor_list *list)
{
    uint32_t tick = (uint32_t)game->stats.ticks;
    visitors_sort(&list->visitors);
    for (size_t i = 0; i < list->actors.count;) {
        struct actor actor = list->actors.items[i];
        struct actor_list *next_list = list;
        if (actor.last_tick != tick) {
            actor.last_tick = tick;
            if (actor.energy > 0)
                next_list = take_turn(game, list, &actor);
            actor.energy += actor.energy > 0 ? -1 : actor.speed;
            game->stats.actors++;
            game->stats.chasing += actor.target.generation != 0;
        }

        if (next_list == list) {
            list->actors.items[i++] = actor;
            continue;
        }
        size_t last = list->actors.count - 1;
        list->actors.items[i] = list->actors.items[last];
        array_truncate(&list->actors, last);
        if (next_list)
            actors_push(next_list, actor);
    }
}

void scheduler_tick(struct game *game)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    struct player *player;
    DL_FOREACH (game->players, player)
        visit_maps_in_view(player);
    lag_note(game->host.lag, LAG_MONSTERS, NULL, clock_ns(CLOCK_MONOTONIC) - began);

    game->stats.actors = game->stats.chasing = 0;
    struct actor_list *list, *next;
    HASH_ITER (hh, game->actor_lists, list, next) {
        if (list->last_tick != game->stats.ticks || !fb_site_map(list->site)) {
            actors_drop(game, list->site);
        } else if (list->listed_to != SIZE_MAX) {
            actors_list_more(game, list);
        } else if (list->actors.count > 0) {
            began = clock_ns(CLOCK_MONOTONIC);
            run_list(game, list);
            dispatch_effects(game);
            lag_note(game->host.lag, LAG_MONSTERS, fb_site_path(list->site),
                     clock_ns(CLOCK_MONOTONIC) - began);
        }
    }
    game->stats.chases += game->stats.chasing;

    HASH_ITER (hh, game->actor_lists, list, next) {
        if (!fb_site_map(list->site) || (list->wiring.is_made && list->wiring.running.count == 0))
            continue;
        began = clock_ns(CLOCK_MONOTONIC);
        dispatch_turns(game, list);
        lag_note(game->host.lag, LAG_MONSTERS, fb_site_path(list->site),
                 clock_ns(CLOCK_MONOTONIC) - began);
    }

    /* Players come and go between ticks, so no list may keep a pointer to one. */
    HASH_ITER (hh, game->actor_lists, list, next)
        array_truncate(&list->visitors, 0);
}
