/* What the game keeps for each map that a player can see: the count of each brood, the players near
 * the map, its mechanisms, and its actors. rules/turns.c gives them their turns. */
#include "server/rules/base/actors.h"

#include "common/base/hash.h"
#include "server/rules/base/effects.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The census of broods. */

/* The capacity is a power of two, and at most half of it is used. */
enum { LEAST_CAPACITY = 16 };

struct census_entry {
    uint64_t brood;
    size_t count;
};

/* Empties the census, with room for this many broods. Returns false if memory ran out. */
static bool census_reset(struct census *census, size_t broods)
{
    size_t capacity = LEAST_CAPACITY;
    while (capacity / 2 < broods)
        capacity *= 2;
    if (capacity == census->capacity) {
        memset(census->entries, 0, capacity * sizeof *census->entries);
    } else {
        free(census->entries);
        census->entries = calloc(capacity, sizeof *census->entries);
        census->capacity = census->entries ? capacity : 0;
    }
    census->broods = 0;
    return census->entries != NULL;
}

/* The brood's entry, or the empty one where it would go. */
static struct census_entry *census_entry_of(const struct census *census, uint64_t brood)
{
    size_t mask = census->capacity - 1, index = (brood >> 32) & mask;
    while (census->entries[index].brood && census->entries[index].brood != brood)
        index = (index + 1) & mask;
    return &census->entries[index];
}

/* Counts one more creature of `brood`, which is never 0. Returns false if the brood is new and
 * there is no room for it. */
static bool census_add(struct census *census, uint64_t brood)
{
    struct census_entry *entry = census->entries ? census_entry_of(census, brood) : NULL;
    if (!entry || (!entry->brood && census->broods == census->capacity / 2))
        return false;
    census->broods += !entry->brood;
    entry->brood = brood;
    entry->count++;
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Visitors. */

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_visitors(const void *left, const void *right)
{
    const struct visitor *a = left, *b = right;
    return a->x != b->x   ? compare_numbers(a->x, b->x)
           : a->y != b->y ? compare_numbers(a->y, b->y)
                          : compare_numbers(a->body.slot, b->body.slot);
}

void visitors_sort(visitor_array *visitors)
{
    array_sort(visitors, compare_visitors);
}

/* The first visitor that does not sort before `key`. Most often that is `from` itself. */
static const struct visitor *seek_visitor(const struct visitor *from, const struct visitor *end,
                                          struct visitor key)
{
    for (const struct visitor *probe = from; from < end; probe = from + (end - from) / 2) {
        if (compare_visitors(probe, &key) < 0)
            from = probe + 1;
        else
            end = probe;
    }
    return from;
}

struct visitor_search visitors_around(int x, int y, int radius)
{
    return (struct visitor_search){
        .left = x - radius, .top = y - radius, .right = x + radius, .bottom = y + radius};
}

bool visitors_next_square(const visitor_array *visitors, struct visitor_search *search)
{
    if (visitors->count == 0)
        return false;
    const struct visitor *at = search->end ? search->end : visitors->items;
    const struct visitor *end = visitors->items + visitors->count;
    while (at < end && at->x <= search->right) {
        if (at->x >= search->left && at->y >= search->top && at->y <= search->bottom) {
            search->first = at;
            search->end = seek_visitor(at + 1, end, (struct visitor){.x = at->x, .y = at->y + 1});
            return true;
        }
        int column = MAX(at->x + (at->y > search->bottom), search->left);
        at = seek_visitor(at + 1, end, (struct visitor){.x = column, .y = search->top});
    }
    return false;
}

const struct visitor *visitors_find(const visitor_array *visitors, struct visitor_search search,
                                    struct fb_handle body)
{
    while (visitors_next_square(visitors, &search)) {
        struct visitor key = {.body = body, .x = search.first->x, .y = search.first->y};
        const struct visitor *found = seek_visitor(search.first, search.end, key);
        if (found < search.end && found->body.slot == body.slot &&
            found->body.generation == body.generation)
            return found;
    }
    return NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Wiring. */

/* The most signals that a group hears in one chain. Stepping onto a button and off it again sends
 * two. */
enum { SIGNALS_PER_CHAIN = 16 };

void wiring_add(struct wiring *wiring, const struct behaviour *row, struct fb_handle self,
                int32_t group)
{
    struct wired member = {
        .row = row, .self = self, .group = group, .order = (uint32_t)wiring->members.count};
    array_push(&wiring->members, member);
}

static int compare_members(const void *left, const void *right)
{
    const struct wired *a = left, *b = right;
    return a->group != b->group ? compare_numbers(a->group, b->group)
                                : compare_numbers(a->order, b->order);
}

void wiring_sort(struct wiring *wiring)
{
    array_sort(&wiring->members, compare_members);

    /* Sorting has changed the indices. As many members run as before, so these pushes cannot
     * fail. */
    array_truncate(&wiring->running, 0);
    for (uint32_t i = 0; i < wiring->members.count; i++)
        if (wiring->members.items[i].runs)
            array_push(&wiring->running, i);
}

/* The index of the first member whose group is at least `group`. */
static size_t seek_group(const struct wiring *wiring, int64_t group)
{
    size_t low = 0, high = wiring->members.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wiring->members.items[middle].group < group)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct group wiring_group(const struct wiring *wiring, int32_t group)
{
    struct wired *members = wiring->members.items;
    if (!members)
        return (struct group){0};
    return (struct group){members + seek_group(wiring, group),
                          members + seek_group(wiring, group + INT64_C(1))};
}

struct wired *wiring_find(const struct wiring *wiring, int32_t group, struct fb_handle self)
{
    struct group members = wiring_group(wiring, group);
    for (struct wired *member = members.first; member != members.end; member++)
        if (member->self.slot == self.slot && member->self.generation == self.generation)
            return member;
    return NULL;
}

void wiring_start(struct wiring *wiring, struct wired *member)
{
    if (member->runs)
        return;
    member->runs = array_push(&wiring->running, (uint32_t)(member - wiring->members.items));
    member->energy = 0;
}

void wiring_stop(struct wiring *wiring, size_t index)
{
    size_t last = wiring->running.count - 1;
    wiring->members.items[wiring->running.items[index]].runs = false;
    wiring->running.items[index] = wiring->running.items[last];
    array_truncate(&wiring->running, last);
}

bool group_can_hear(struct group group, uint64_t chain)
{
    return group.first != group.end &&
           (group.first->chain != chain || group.first->signals < SIGNALS_PER_CHAIN);
}

bool group_count_signal(struct group group, uint64_t chain)
{
    if (!group_can_hear(group, chain))
        return false;
    group.first->signals = group.first->chain == chain ? group.first->signals + 1 : 1;
    group.first->chain = chain;
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Actor lists. */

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

    /* Dead actors stay on the list until their turn comes, so each handle must be checked. */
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
    *count = list->census.entries ? census_entry_of(&list->census, brood)->count : 0;
    return true;
}

static void enlist(struct game *game, struct actor_list *list, struct fb_object *object)
{
    double speed = fabs(fb_object_float(object, FB_KEY_SPEED));
    uint64_t brood = brood_number(fb_object_text(object, FB_KEY_SPAWNED_BY));

    /* An actor with no speed never has a turn, and is listed only if its generator must count
     * it. */
    if (speed <= LEAST_SPEED && !brood)
        return;

    /* Each actor starts with a random energy, so that a crowd does not move in step. */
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

struct actor_search {
    struct game *game;
    struct actor_list *list;
    int found;
};

static bool enlist_found(void *context, struct fb_object *object)
{
    struct actor_search *search = context;
    enlist(search->game, search->list, object);
    return ++search->found < LISTED_PER_TICK;
}

void actors_list_more(struct game *game, struct actor_list *list)
{
    list->listed_to = fb_map_each_actor(fb_site_map(list->site), list->listed_to, enlist_found,
                                        &(struct actor_search){game, list, 0});
}

static void free_list(struct actor_list *list)
{
    array_free(&list->actors);
    array_free(&list->visitors);
    free(list->census.entries);
    array_free(&list->wiring.members);
    array_free(&list->wiring.running);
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
