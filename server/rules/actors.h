/* actors.h - lists of the things that act by themselves: monsters, generators and teleporters.
 *
 * Each map that a player can see has a list. It is made when somebody comes near and dropped when
 * nobody is, so the rest of the world costs nothing. All that must last is in the objects; a list
 * holds only handles to them, and their energy. Loop thread only. */
#ifndef SERVER_RULES_ACTORS_H
#define SERVER_RULES_ACTORS_H

#include "server/rules/census.h"
#include "server/rules/visitors.h"
#include "server/rules/wiring.h"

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
