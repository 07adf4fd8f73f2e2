/* Setting mechanisms off, and giving mechanisms and actors their turns.
 *
 * A mechanism never calls another. It notes an effect, and dispatch_effects() carries that out: a
 * signal goes to each member of its group, and an arrival to each mechanism on its square. Signals
 * go before any other effect. Having one dispatcher is what lets a loop of mechanisms be stopped.
 * scheduler_tick() runs once a tick, for the maps that players can see. */
#include "server/rules/base/effects.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/rules/rules.h"
#include "server/view/view.h"

/* -------------------------------------------------------------------------------------------------
 * Carrying out effects. */

/* The most effects in a row that may each be caused by the one before. The limit on a group's
 * signals is not enough, because two pits may lead to each other with no signal between them. */
enum { DEEPEST_CHAIN = 64 };

static double pace_of(const struct game *game, const struct behaviour *row,
                      const struct fb_object *head)
{
    return head && row->pace ? row->pace(game, head) : 0;
}

/* The handle's object, or NULL if that has been destroyed or picked up. */
static struct fb_object *on_map(const struct game *game, struct fb_handle handle)
{
    struct fb_object *object = fb_object_resolve(game->world, handle);
    return object && !(object->flags & FB_OBJECT_HELD) && object->map ? object : NULL;
}

struct wiring_search {
    struct game *game;
    struct wiring *wiring;
};

static void add_to_wiring(void *context, struct fb_object *head)
{
    const struct wiring_search *search = context;
    const struct behaviour *row = type_row(head);
    int32_t group = (int32_t)fb_object_int(head, FB_KEY_CONNECTED);
    if (group || row->wake || pace_of(search->game, row, head) > 0)
        wiring_add(search->wiring, row, fb_object_handle(search->game->world, head), group);
}

static struct wiring *make_wiring(struct game *game, struct actor_list *list)
{
    struct wiring *wiring = &list->wiring;
    if (wiring->is_made)
        return wiring;
    wiring->is_made = true;
    fb_map_each_mechanism(fb_site_map(list->site), add_to_wiring,
                          &(struct wiring_search){game, wiring});
    wiring_sort(wiring);

    for (size_t i = 0; i < wiring->members.count; i++) {
        struct wired *member = &wiring->members.items[i];
        struct fb_object *head = on_map(game, member->self);
        if (head && member->row->wake)
            member->row->wake(&(struct contact){game, wiring, head, head, NULL});
        if (pace_of(game, member->row, head) > 0)
            wiring_start(wiring, member);
    }
    return wiring;
}

/* Returns NULL if the map is not in memory, or if memory ran out. */
static struct wiring *wiring_at(struct game *game, struct fb_site *site)
{
    struct actor_list *list = fb_site_map(site) ? actors_open(game, site) : NULL;
    return list ? make_wiring(game, list) : NULL;
}

static void report_loop(struct game *game, struct wiring *wiring, struct fb_place place)
{
    if (!wiring->loop_was_logged)
        log_write(game->log, LOG_WARNING,
                  "%s %d,%d: mechanisms set each other off without end, and were stopped",
                  fb_site_path(place.site), place.x, place.y);
    wiring->loop_was_logged = true;
}

static void deliver_signal(struct game *game, const struct effect *effect)
{
    struct wiring *wiring = wiring_at(game, effect->place.site);
    struct group group = wiring ? wiring_group(wiring, effect->group) : (struct group){0};
    if (group.first == group.end)
        return;
    if (!group_count_signal(group, game->effects.chain)) {
        report_loop(game, wiring, effect->place);
        return;
    }
    for (struct wired *member = group.first; member != group.end; member++) {
        struct signal signal = {.game = game,
                                .head = on_map(game, member->self),
                                .is_push = effect->is_push,
                                .by_weight = effect->by_weight};
        if (!signal.head || !member->row->signal || !mechanism_listens(&signal))
            continue;
        member->row->signal(&signal);
        if (pace_of(game, member->row, signal.head) > 0)
            wiring_start(wiring, member);
    }
}

static void deliver_signals(struct game *game)
{
    for (struct effect effect; effects_take(&game->effects.signals, &effect);)
        deliver_signal(game, &effect);
}

static bool is_set_off(const struct fb_object *part, const struct effect *effect,
                       const struct fb_object *thing)
{
    int64_t mask = effect->kind == EFFECT_LEAVING ? fb_object_int(part, FB_KEY_MOVE_OFF)
                                                  : fb_object_traits(part)->move_on;
    return mask & (thing ? mechanism_move_type(thing) : FB_MOVE_WALK);
}

static void touch_square(struct game *game, struct wiring *wiring, const struct effect *effect)
{
    /* One mechanism may rearrange the square, so all are found before any is set off. */
    struct fb_object *thing = fb_object_resolve(game->world, effect->thing);
    ARRAY(struct fb_object *) parts = {0};
    for (struct fb_object *part =
             fb_map_top(fb_site_map(effect->place.site), effect->place.x, effect->place.y);
         part; part = fb_map_skip_items(part))
        if (fb_kind_is_mechanism(part->kind) && part != thing && is_set_off(part, effect, thing))
            array_push(&parts, part);

    for (size_t i = 0; i < parts.count; i++) {
        struct fb_object *part = parts.items[i];
        if (part->flags & FB_OBJECT_FREED)
            continue;
        struct contact contact = {game, wiring, fb_object_head(part), part,
                                  on_map(game, effect->thing)};
        const struct behaviour *row = type_row(contact.head);
        void (*hook)(const struct contact *) =
            effect->kind == EFFECT_LEAVING ? row->leave : row->arrive;
        if (hook)
            hook(&contact);
        deliver_signals(game);
    }
    array_free(&parts);
}

static void start_mechanism(struct game *game, struct wiring *wiring, struct fb_object *head,
                            struct fb_handle self)
{
    int32_t group = (int32_t)fb_object_int(head, FB_KEY_CONNECTED);
    if (!wiring_find(wiring, group, self)) {
        size_t before = wiring->members.count;
        add_to_wiring(&(struct wiring_search){game, wiring}, head);
        if (wiring->members.count > before)
            wiring_sort(wiring);
    }
    struct wired *member = wiring_find(wiring, group, self);
    if (member && pace_of(game, member->row, head) > 0)
        wiring_start(wiring, member);
}

static bool is_at(const struct fb_object *thing, struct fb_place place)
{
    return thing && thing->map == fb_site_map(place.site) && thing->x == place.x &&
           thing->y == place.y;
}

static void carry_out(struct game *game, struct wiring *wiring, const struct effect *effect)
{
    struct fb_object *thing = on_map(game, effect->thing);
    struct player *player = thing ? player_of(game, thing) : NULL;
    struct fb_place place = effect->place;
    switch (effect->kind) {
    case EFFECT_START:
        if (thing)
            start_mechanism(game, wiring, thing, effect->thing);
        break;
    case EFFECT_PLAYER_PUSHED:
        if (player && thing->map == fb_site_map(place.site) && !type_obstacle(player, place))
            shove_to(game, thing, place.x, place.y);
        break;
    case EFFECT_PLAYER_MOVED:
        if (player && is_at(thing, place))
            type_step_on(player, fb_map_top(thing->map, place.x, place.y));
        touch_square(game, wiring, effect);
        break;
    default:
        touch_square(game, wiring, effect);
    }
}

void dispatch_effects(struct game *game)
{
    if (game->effects.signals.items.count == 0 && game->effects.others.items.count == 0)
        return;
    deliver_signals(game);
    for (struct effect effect; effects_take(&game->effects.others, &effect);
         deliver_signals(game)) {
        struct wiring *wiring = wiring_at(game, effect.place.site);
        game->effects.depth = effect.depth + 1;

        /* Making a map's wiring wakes its mechanisms, which may send signals. */
        deliver_signals(game);
        if (wiring && effect.depth > DEEPEST_CHAIN && effect.kind != EFFECT_START)
            report_loop(game, wiring, effect.place);
        else if (wiring)
            carry_out(game, wiring, &effect);
    }
    game->effects.depth = 0;
    game->effects.chain++;
}

/* -------------------------------------------------------------------------------------------------
 * Turns. */

/* Gives a map's running mechanisms their turns, and carries out the effects. Their energy works as
 * the actors' does; see run_actors(). */
static void run_mechanisms(struct game *game, struct actor_list *list)
{
    struct wiring *wiring = make_wiring(game, list);
    for (size_t i = 0; i < wiring->running.count;) {
        struct wired *member = &wiring->members.items[wiring->running.items[i]];
        struct fb_object *head = on_map(game, member->self);
        double pace = pace_of(game, member->row, head);
        if (pace <= 0) {
            wiring_stop(wiring, i);
            continue;
        }
        if (member->energy > 0)
            member->row->run(game, head);
        member->energy += member->energy > 0 ? -1 : (float)pace;
        i++;
    }
    dispatch_effects(game);
}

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

/* Returns the list that the actor belongs in after its turn, or NULL for none. */
static struct actor_list *give_turn(struct game *game, struct actor_list *list, struct actor *actor)
{
    struct fb_object *self = fb_object_resolve(game->world, actor->self);
    if (!self || self->flags & FB_OBJECT_HELD)
        return NULL;
    type_take_turn(&(struct turn){game, list, actor, self});
    return fb_map_site(self->map) == list->site ? list : actors_list_for(game, self);
}

/* As in Crossfire, in each tick an actor either has energy and spends 1 on a turn, or gains its
 * speed. A turn may add actors and so move the array, which is why it is given a copy of the
 * actor. */
static void run_actors(struct game *game, struct actor_list *list)
{
    uint32_t tick = (uint32_t)game->stats.ticks;
    visitors_sort(&list->visitors);
    for (size_t i = 0; i < list->actors.count;) {
        struct actor actor = list->actors.items[i];
        struct actor_list *next_list = list;
        if (actor.last_tick != tick) {
            actor.last_tick = tick;
            if (actor.energy > 0)
                next_list = give_turn(game, list, &actor);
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
            run_actors(game, list);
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
        run_mechanisms(game, list);
        lag_note(game->host.lag, LAG_MONSTERS, fb_site_path(list->site),
                 clock_ns(CLOCK_MONOTONIC) - began);
    }

    /* Players come and go between ticks, so no list may keep a pointer to one. */
    HASH_ITER (hh, game->actor_lists, list, next)
        array_truncate(&list->visitors, 0);
}
