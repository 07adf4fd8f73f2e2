/* life.h - the things that act by themselves: monsters, generators and teleporters.
 *
 * Each map that a player can see has a stage, which lists its actors. A stage is made when somebody
 * comes near and dropped when nobody is, so the rest of the world costs nothing. All that must last
 * is in the objects; a stage holds only handles to them, and whose turn is next. */
#ifndef SERVER_GAME_LIFE_H
#define SERVER_GAME_LIFE_H

#include "server/game/internal.h"

struct actor {
    struct fb_handle self;
    struct fb_handle target; /* The body of the player that it is chasing. */
    float speed, energy;
    uint32_t brood;     /* The number of the generator's that it belongs to, or 0. */
    uint32_t last_tick; /* That it was run in, so that one which changes stages is not run twice. */
};

/* A player near a stage's map, at a position that is given from that map's corner. */
struct visitor {
    struct player *player;
    struct fb_handle body;
    int x, y;
};

struct stage {
    struct fb_site *site;
    uint64_t last_tick; /* In which a player could see it. */
    size_t woken_to; /* The square that its actors have been listed up to. It runs once all are. */
    struct fb_buffer actors, visitors;
    UT_hash_handle hh;
};

static inline struct actor *stage_actors(const struct stage *stage, size_t *count)
{
    *count = stage->actors.length / sizeof(struct actor);
    return (void *)stage->actors.data;
}

static inline const struct visitor *stage_visitors(const struct stage *stage, size_t *count)
{
    *count = stage->visitors.length / sizeof(struct visitor);
    return (void *)stage->visitors.data;
}

/* One turn of each kind of actor. `actor` is a copy, which is written back afterwards. */
void monster_act(struct game *game, const struct stage *stage, struct actor *actor,
                 struct fb_object *self);
void generator_act(struct game *game, struct fb_object *self);
void teleporter_act(struct game *game, const struct stage *stage, struct fb_object *self);

/* Returns NULL if no player can see the site. */
struct stage *find_stage(const struct game *game, const struct fb_site *site);

/* A hash of a `spawned_by`, which is quicker to compare. It is 0 only for NULL. */
uint32_t brood_number(const char *brood);

/* Whether all of `object` would fit with its head at `*place`, which is resolved if so. */
bool has_room_at(const struct fb_object *object, struct fb_place *place);

/* Moves an object onto a free square next to `centre`, on the same map. */
bool put_beside(struct game *game, struct fb_object *object, struct fb_place centre);

#endif
