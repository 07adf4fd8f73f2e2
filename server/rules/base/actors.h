/* actors.h - what the game keeps for each map that a player can see. Loop thread only. */
#ifndef SERVER_RULES_BASE_ACTORS_H
#define SERVER_RULES_BASE_ACTORS_H

#include <firebreak/handle.h>

#include "common/base/array.h"
#include "server/player/player.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* -------------------------------------------------------------------------------------------------
 * How many creatures each brood has: a hash table that is emptied and filled again in
 * each tick, and so never deletes. All zeroes is an empty one. */

struct census {
    struct census_entry *entries;
    size_t capacity, broods;
};

/* -------------------------------------------------------------------------------------------------
 * The players near one map during one tick, sorted by square so that an actor finds
 * those around it without going through the whole crowd. */

/* The position is given from the map's corner, and may lie beyond its edges. */
struct visitor {
    struct player *player;
    struct fb_handle body;
    int x, y;
};

typedef ARRAY(struct visitor) visitor_array;

/* Call it after the last push, and before a search. */
void visitors_sort(visitor_array *visitors);

/* Steps through the squares in a box that have visitors. */
struct visitor_search {
    int left, top, right, bottom;      /* All four are within the box. */
    const struct visitor *first, *end; /* The visitors on the square that was last found. */
};

struct visitor_search visitors_around(int x, int y, int radius);

/* Returns false when there is no further square. */
bool visitors_next_square(const visitor_array *visitors, struct visitor_search *search);

/* The visitor in the box who has this body, or NULL. */
const struct visitor *visitors_find(const visitor_array *visitors, struct visitor_search search,
                                    struct fb_handle body);

/* -------------------------------------------------------------------------------------------------
 * The mechanisms of one map: by group, and those that are having turns.
 *
 * It is part of the map's actor list, and comes and goes with that. All that must last is in the
 * objects. It is made from the map's marks, so neither a load nor a signal searches the map.
 * All zeroes is an empty one. */

struct behaviour;

struct wired {
    const struct behaviour *row;
    struct fb_handle self;
    int32_t group;  /* Its `connected`. */
    uint32_t order; /* In which it was added. */
    float energy;
    bool runs;

    /* Kept in a group's first member: the signals that it has had in the chain of that number. */
    uint8_t signals;
    uint64_t chain;
};

struct wiring {
    ARRAY(struct wired) members; /* Sorted by group, and then by order. */
    ARRAY(uint32_t) running;     /* The index of each member that runs. */
    bool is_made, loop_was_logged;
};

/* Borrowed until a member is next added. It is empty if `first` is `end`. */
struct group {
    struct wired *first, *end;
};

/* Adds a member. Call wiring_sort() after the last, and before any other call. */
void wiring_add(struct wiring *wiring, const struct behaviour *row, struct fb_handle self,
                int32_t group);
void wiring_sort(struct wiring *wiring);

struct group wiring_group(const struct wiring *wiring, int32_t group);

/* Returns NULL if it is not a member of that group. */
struct wired *wiring_find(const struct wiring *wiring, int32_t group, struct fb_handle self);

/* Gives a member turns, unless it has them. */
void wiring_start(struct wiring *wiring, struct wired *member);

/* Takes the member at this index of `running` out of it, and puts the last in its place. */
void wiring_stop(struct wiring *wiring, size_t index);

/* One act sets off one chain of effects, in which a group hears only so many signals. That is what
 * ends a loop. The second call counts a signal, and returns false if the group has had its fill. */
bool group_can_hear(struct group group, uint64_t chain);
bool group_count_signal(struct group group, uint64_t chain);

/* -------------------------------------------------------------------------------------------------
 * Lists of the things that act by themselves: monsters, generators and teleporters.
 *
 * Each map that a player can see has a list. It is made when somebody comes near and dropped when
 * nobody is, so the rest of the world costs nothing. All that must last is in the objects; a list
 * holds only handles to them, and their energy. */

struct actor {
    struct fb_handle self;
    struct fb_handle target; /* The body of the player that it is chasing. */
    float speed, energy;
    uint64_t brood;     /* The brood_number() of its `spawned_by`. */
    uint32_t last_tick; /* In which it ran, so that one which changes maps does not run twice. */
};

struct actor_list {
    struct fb_site *site;
    uint64_t last_tick; /* In which a player could see the map. */

    /* A large map is searched over several ticks. The actors on the squares before this one are
     * listed. It is SIZE_MAX at the end, and only then do they get turns. */
    size_t listed_to;
    ARRAY(struct actor) actors;
    visitor_array visitors; /* Empty between ticks. */
    struct census census;   /* Of the actors. It is good only in the tick `census_tick`. */
    uint64_t census_tick;
    struct wiring wiring;
    UT_hash_handle hh;
};

/* One actor's turn. `actor` is a copy, which is written back to the list afterwards. */
struct turn {
    struct game *game;
    const struct actor_list *list;
    struct actor *actor;
    struct fb_object *self;
};

/* Returns NULL if no player can see the site. */
struct actor_list *actors_find(const struct game *game, const struct fb_site *site);

/* The same, but starts a list if there is none. Returns NULL if the map is not in memory, or if
 * memory ran out. */
struct actor_list *actors_open(struct game *game, struct fb_site *site);

/* Lists one tick's share of the actors that are still to be found. */
void actors_list_more(struct game *game, struct actor_list *list);

/* The list that an object on a map belongs in. Returns NULL if the map has none, or if the search
 * has yet to reach the object's square and so will find it there. */
struct actor_list *actors_list_for(const struct game *game, const struct fb_object *object);

/* Lets something that the caller has put on a map act or hear signals, if it is of a kind that
 * does. */
void actors_add(struct game *game, struct fb_object *object);

/* Takes in an actor that has come from another list. */
void actors_push(struct actor_list *list, struct actor actor);

/* How many of the list's actors are alive and of this brood. Call it only during the actors' turns:
 * the first call in a tick counts all broods, and the rest look their answer up. One that has left
 * the list since then still counts. Returns false if memory ran out. */
bool actors_count_brood(const struct game *game, struct actor_list *list, uint64_t brood,
                        size_t *count);

/* Drop one site's list, if it has one; and all lists. */
void actors_drop(struct game *game, const struct fb_site *site);
void actors_free(struct game *game);

/* A hash of a `spawned_by`, which is quicker to compare. It is 0 only for NULL. */
uint64_t brood_number(const char *brood);

#endif
