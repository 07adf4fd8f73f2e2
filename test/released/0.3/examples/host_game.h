/* host_game.h - a small game with Crossfire's habits: one large struct for everything, pointers
 * that outlive their targets, and maps that come and go. One thread at a time. */
#ifndef HOST_GAME_H
#define HOST_GAME_H

#include <firebreak/rows.h>
#include <firebreak/slab.h>

enum { FLAG_FREED = 1, FLAG_ARROW = 2 };

/* A pointer that may outlive its object, and the count that the object had. */
struct reference {
    struct object *object;
    uint32_t count;
};

struct object {
    struct object *next;
    uint32_t count, flags; /* The allocator numbers the object, and sets FLAG_FREED. */
    struct object *inventory;
    struct reference enemy, owner;
    const struct fb_archetype *archetype;
    struct key_value *keys; /* The differences from its archetype that have no field. Shared. */
    int32_t x, y, elevation, hp, dam;
    char rest[572]; /* Stands for the fields that make Crossfire's struct 664 bytes. */
};

/* All zeroes, but for `allocator`, is a game with nothing in it. */
struct host {
    void *allocator;  /* For the three functions below. */
    bool raw_enemies; /* Read an enemy without asking the allocator, as Crossfire does. */
    struct map *maps;
    struct reference quarry; /* The player's enemy: a monster of the latest map that had one. */
    unsigned long objects, hits, kills, enemies_lost;
};

/* It is static, so that the compiler sees its values wherever objects are made and freed. */
static const struct fb_slab_type host_object_type = {
    .layout = {sizeof(struct object), _Alignof(struct object)},
    .tag_offset = offsetof(struct object, count),
    .flags_offset = offsetof(struct object, flags),
    .freed_flags = FLAG_FREED,
};

/* The program defines these, and they are all that the game knows of its allocator. They have the
 * contracts of fb_slab_new(), fb_slab_free() and fb_slab_get(). */
struct object *host_new(struct host *host);
void host_free(struct host *host, struct object *object);
struct object *host_get(const struct host *host, struct reference reference);

/* Builds the game's own objects from all of `rows`, which may then be closed. Its archetypes must
 * outlive them. Returns false if memory ran out, and keeps what it had built. */
bool host_add_rows(struct host *host, struct fb_rows *rows);

/* The same from a loaded map. It is slower, because it reads each object's attributes. */
bool host_add_map(struct host *host, const struct fb_map *source);

/* Frees every map and its objects. */
void host_swap_out(struct host *host);

/* Each monster shoots at its enemy, and the arrows of the last turn land. */
void host_take_turns(struct host *host);

/* The object that an `enemy` or the `quarry` names, or NULL if it has been freed. */
struct object *host_enemy(const struct host *host, struct reference enemy);

/* The same by reading the object itself, which only a free list and the pool allow. */
static inline struct object *host_read_raw(struct reference reference)
{
    struct object *object = reference.object;
    bool is_live = object && !(object->flags & FLAG_FREED) && object->count == reference.count;
    return is_live ? object : NULL;
}

#endif
