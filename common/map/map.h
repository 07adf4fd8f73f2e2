/* map.h - the whole of a map, of which firebreak/map.h shows the first part. */
#ifndef COMMON_MAP_MAP_H
#define COMMON_MAP_MAP_H

#include <firebreak/handle.h>
#include <firebreak/lifetime.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/object/object.h"

#include <stdbool.h>

/* A bit per square, for each of these. */
enum mark {
    MARK_CHANGED,  /* Since the last checkpoint. */
    MARK_BASED,    /* It may differ from its source, and its base has been noted or stored. */
    MARK_LASTING,  /* A unique object has been taken from it, and must not grow back. */
    MARK_WHOLE,    /* It lasted whole, and the archetype of what may be its floor is missing. */
    MARK_HEAD,     /* It may hold the head of a multi-part object. */
    MARK_ACTOR,    /* It may hold an actor or a mechanism. */
    MARK_TREASURE, /* It may hold something with treasure to roll. Only the load reads this. */
    MARKS
};

/* Crossfire's default for `reset_timeout`, and its cap. */
enum { LONGEST_RESET = 7200 };

/* An object as the source had it; see common/load/bases.h. It counts as a user of its kind. */
struct base_object {
    const struct fb_kind *kind; /* NULL for a square that was empty. */
    int16_t x, y, elevation;
    uint8_t depth; /* How many holders it has. Each follows its holder and what lies below it. */
    uint8_t state;
};

/* One allocation holds this struct, the column pointers, the marks and the strings. The columns
 * are allocations of their own, so that they fit the same blocks as the objects do. */
struct map {
    struct fb_map public;
    struct origin origin; /* Its group is the map's own until the load ends. */
    const char *header;   /* Its lines as they were read, without `arch map` and `end`. */
    uint64_t source_hash; /* Stored squares apply as they are only while this is unchanged. */
    size_t size;          /* Of this allocation. */
    size_t kind_bytes;    /* Of the kinds that it was loaded with. */
    bool overhangs;       /* Some multi-part object reaches past an edge. */
    bool used_seed; /* Its contents depend on its seed, which a reset must therefore change. */
    int difficulty; /* The header's, or 0. A load that rolls treasure makes it at least 1. */
    enum fb_lifetime lifetime;
    struct span reset_group; /* Within `header`. Empty if it has none. */
    uint64_t *marks[MARKS];
    ARRAY(struct base_object) bases; /* Those that have been noted, a square at a time. */
    uint16_t *notes;                 /* Or NULL. */
    struct pile_index *pile_indexes; /* Of its high piles; see square.c. */
    struct fb_handle_scope handles;
    void *owner; /* Its site, once a world has adopted it. */
};

static inline struct map *map_of(const struct fb_map *public)
{
    return (struct map *)public;
}

static inline bool lifetime_is_endless(enum fb_lifetime lifetime)
{
    return lifetime == FB_LIFETIME_UNIQUE || lifetime == FB_LIFETIME_PRIVATE;
}

static inline size_t square_index(const struct map *map, int x, int y)
{
    return (size_t)x * (size_t)map->public.height + (size_t)y;
}

/* The length of each of `marks`. */
static inline size_t mark_words(const struct fb_map *map)
{
    return ((size_t)map->width * (size_t)map->height + 63) / 64;
}

/* Whether a square with an object of this kind needs MARK_ACTOR. */
static inline bool kind_is_marked(const struct fb_kind *kind)
{
    return fb_kind_acts(kind) || fb_kind_is_mechanism(kind);
}

static inline void map_mark(struct map *map, enum mark mark, int x, int y)
{
    size_t index = square_index(map, x, y);
    map->marks[mark][index / 64] |= bit(index);
}

/* Sets the marks that a square needs for holding an object of this kind, apart from MARK_HEAD. */
static inline void map_mark_for(struct map *map, const struct fb_kind *kind, int x, int y)
{
    if (kind_may_have_treasure(kind))
        map_mark(map, MARK_TREASURE, x, y);
    if (kind_is_marked(kind))
        map_mark(map, MARK_ACTOR, x, y);
}

static inline void map_unmark(struct map *map, enum mark mark, int x, int y)
{
    size_t index = square_index(map, x, y);
    map->marks[mark][index / 64] &= ~bit(index);
}

static inline bool map_is_marked(const struct map *map, enum mark mark, int x, int y)
{
    size_t index = square_index(map, x, y);
    return map->marks[mark][index / 64] & bit(index);
}

static inline void map_forget_note(struct map *map, int x, int y)
{
    if (map->notes)
        map->notes[square_index(map, x, y)] = 0;
}

/* Steps through the marked squares. Start from all zeroes. */
struct mark_cursor {
    size_t next;
    int x, y;
};

bool fbi_map_next_marked(const struct map *map, enum mark mark, struct mark_cursor *cursor);
void fbi_map_clear_marks(struct map *map, enum mark mark);

/* An empty map in a new group of the origin's heap, with a copy of `like` and of `header`. Returns
 * NULL if memory ran out. */
struct map *fbi_map_create(const struct origin *origin, const struct fb_map *like,
                           const char *header);

/* Ends the load, and lets the next map begin where this one ends. */
void fbi_map_close_group(struct map *map);

/* Frees the map and everything on it. Its handles must have been revoked. Accepts NULL. */
void fbi_map_free(struct map *map);

/* The first two link an unlinked object into a square: on top, or just above `below`, where NULL
 * means the bottom. The third unlinks one. None of them counts objects or marks a change. */
void fbi_map_push(struct map *map, struct fb_object *object, int x, int y);
void fbi_map_insert(struct map *map, struct fb_object *object, int x, int y,
                    struct fb_object *below);
void fbi_map_unlink(struct fb_object *object);

/* For an object on a square, after it has been given another kind. */
void fbi_map_note_new_kind(struct fb_object *object);

/* Only for fbi_map_free(). */
void fbi_map_free_indexes(struct map *map);

/* -------------------------------------------------------------------------------------------------
 * The further parts of multi-part objects. Files and the store hold only the heads. */

/* Makes one tail of `head` on `map`, just above the topmost floor, and counts it. */
bool fbi_map_add_tail(struct map *map, const struct origin *origin, struct fb_object *head,
                      const struct fb_archetype *part, int x, int y);

struct fb_object *fbi_map_find_tail(const struct map *map, const struct fb_object *head,
                                    const struct fb_archetype *part, int x, int y);

/* Makes those tails of one head, or of every head, that fall within the map, and sets `overhangs`
 * if any does not. Both return false if memory ran out. */
bool fbi_map_build_tails_of(struct map *map, const struct origin *origin, struct fb_object *head);
bool fbi_map_build_tails(struct map *map);

/* -------------------------------------------------------------------------------------------------
 * Comparing paths. fb_path_resolve() is in firebreak/map.h. */

/* Whether `path` is `prefix` or lies below it. Both are absolute, and hold no `.` or `..`. */
bool fbi_path_is_under(const char *path, const char *prefix);

#endif
