/* actors.h - what the game keeps for each map that a player can see: its actors, the players near
 * it, and its mechanisms. Loop thread only.
 *
 * Actors are the things that act by themselves: monsters, generators and teleporters. A map's actor
 * list is made when a player comes near and dropped when none is, so the rest of the world costs
 * nothing. The game owns the lists. They hold only handles and energy: all that must last is in the
 * objects. */
#ifndef SERVER_RULES_BASE_ACTORS_H
#define SERVER_RULES_BASE_ACTORS_H

#include <firebreak/handle.h>

#include "common/base/array.h"
#include "server/player/player.h"

/* How many creatures each brood has. A brood is the creatures that came from one generator. This
 * hash table is emptied and filled again in each tick, and so never deletes. All zeroes is
 * empty. */
struct census {
    struct census_entry *entries;
    size_t capacity, broods;
};

/* -------------------------------------------------------------------------------------------------
 * Visitors: the players near one map during one tick. They are sorted by square, so that an actor
 * finds those around it without going through the whole crowd. */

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
    int left, top, right, bottom;      /* The box, including these edges. */
    const struct visitor *first, *end; /* The visitors on the square that was last found. */
};

struct visitor_search visitors_around(int x, int y, int radius);

/* Returns false when there is no further square. */
bool visitors_next_square(const visitor_array *visitors, struct visitor_search *search);

/* The visitor in the box who has this body, or NULL. */
const struct visitor *visitors_find(const visitor_array *visitors, struct visitor_search search,
                                    struct fb_handle body);

/* -------------------------------------------------------------------------------------------------
 * Wiring: the mechanisms of one map, by group, and those that are having turns.
 *
 * A group is the mechanisms that share a `connected` number. The wiring is part of the map's actor
 * list. It is made from the squares that the map has marked as having mechanisms, so neither a load
 * nor a signal searches the map. All zeroes is an empty wiring. */

struct behaviour;

struct wired {
    const struct behaviour *row;
    struct fb_handle self;
    int32_t group;  /* The mechanism's `connected` number. */
    uint32_t order; /* How many members were added before it. */
    float energy;
    bool runs;

    /* Only in a group's first member: how many signals the group has had in chain number
     * `chain`. */
    uint8_t signals;
    uint64_t chain;
};

struct wiring {
    ARRAY(struct wired) members; /* Sorted by group, and then by order. */
    ARRAY(uint32_t) running;     /* The index of each member that runs. */
    bool is_made, loop_was_logged;
};

/* A range of members, which is valid until a member is next added. It is empty if `first` is
 * `end`. */
struct group {
    struct wired *first, *end;
};

/* Adds a member. Call wiring_sort() after the last, and before any other call. */
void wiring_add(struct wiring *wiring, const struct behaviour *row, struct fb_handle self,
                int32_t group);
void wiring_sort(struct wiring *wiring);

struct group wiring_group(const struct wiring *wiring, int32_t group);

/* Returns NULL if `self` is not a member of that group. */
struct wired *wiring_find(const struct wiring *wiring, int32_t group, struct fb_handle self);

/* Gives a member turns, unless it has them already. */
void wiring_start(struct wiring *wiring, struct wired *member);

/* Takes the member at this index of `running` out of it, and puts the last in its place. */
void wiring_stop(struct wiring *wiring, size_t index);

/* One act sets off one chain of effects. Within a chain a group hears only a limited number of
 * signals, which ends any loop. group_count_signal() counts a signal, and returns false if the
 * group has reached that limit. */
bool group_can_hear(struct group group, uint64_t chain);
bool group_count_signal(struct group group, uint64_t chain);

/* -------------------------------------------------------------------------------------------------
 * Actor lists. */

struct actor {
    struct fb_handle self;
    struct fb_handle target; /* The body of the player that it is chasing. */
    float speed, energy;
    uint64_t brood; /* The brood_number() of its `spawned_by`. */
    uint32_t
        last_tick; /* The tick of its last turn, so that changing maps gives it no second turn. */
};

struct actor_list {
    struct fb_site *site;
    uint64_t last_tick; /* The last tick in which a player could see the map. */

    /* A large map is searched for actors over several ticks. The squares before this index have
     * been searched. It is SIZE_MAX once all have been, and only then do the actors get turns. */
    size_t listed_to;
    ARRAY(struct actor) actors;
    visitor_array visitors; /* Empty between ticks. */
    struct census census;   /* Of the actors' broods. It is valid only in the tick `census_tick`. */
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

/* Like actors_find(), but starts a list if there is none. Returns NULL if the map is not in memory,
 * or if memory ran out. */
struct actor_list *actors_open(struct game *game, struct fb_site *site);

/* Lists one tick's share of the actors that are still to be found. */
void actors_list_more(struct game *game, struct actor_list *list);

/* The list that an object on a map belongs in. Returns NULL if the map has none, or if the search
 * has yet to reach the object's square and so will find it there. */
struct actor_list *actors_list_for(const struct game *game, const struct fb_object *object);

/* Call this after putting a new object on a map. If it is an actor or a mechanism, it will get
 * turns or hear signals. */
void actors_add(struct game *game, struct fb_object *object);

void actors_push(struct actor_list *list, struct actor actor);

/* Counts the list's living actors of one brood. Call it only during the actors' turns: the first
 * call in a tick counts all broods, and later calls look their answer up. An actor that has left
 * the list since that first call still counts. Returns false if memory ran out. */
bool actors_count_brood(const struct game *game, struct actor_list *list, uint64_t brood,
                        size_t *count);

/* actors_drop() frees one site's list, if it has one. actors_free() frees them all. */
void actors_drop(struct game *game, const struct fb_site *site);
void actors_free(struct game *game);

/* A hash of a `spawned_by`, which is quicker to compare. It is 0 only for NULL. */
uint64_t brood_number(const char *brood);

#endif
