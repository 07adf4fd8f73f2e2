/* map.h - the whole of a map, of which firebreak/map.h shows the first part. map.c defines the
 * functions.
 *
 * A map owns its objects, and belongs to one thread at a time. The archetypes and the heaps that it
 * was made from must outlive it. */
#ifndef COMMON_MAP_MAP_H
#define COMMON_MAP_MAP_H

#include <firebreak/handle.h>
#include <firebreak/lifetime.h>

#include "common/base/array.h"
#include "common/base/util.h"
#include "common/object/object.h"

/* A map has a bitmap for each of these marks, with one bit for each square. */
enum mark {
    MARK_CHANGED, /* The square has changed since the last checkpoint. */
    MARK_BASED,   /* It may differ from its source, and its base has been noted or stored. */
    MARK_LASTING, /* A unique object has been taken from it, and must not grow back. */

    /* The square was kept whole, as if for a unique floor, and holds an object of unknown archetype
     * that may be that floor. */
    MARK_WHOLE,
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

    /* How deeply it is nested. In `bases` an object comes after its holder, and after the objects
     * that lie below it. */
    uint8_t depth;
    uint8_t state;
};

/* The objects that lie on a map's squares, in the order in which its file has them. */
typedef ARRAY(struct fb_object *) file_order;

/* One allocation holds this struct, the column pointers, the marks and the strings. The columns
 * are allocations of their own, so that they fit the same blocks as the objects do. */
struct map {
    struct fb_map public;
    struct origin origin; /* Its group is open, for this map alone, until the load ends. */
    const char *header;   /* Its lines as they were read, without `arch map` and `end`. */

    /* If this changes, the stored squares must be merged with the new source. */
    uint64_t source_hash;
    size_t size;       /* Of this allocation. */
    size_t kind_bytes; /* Of the kinds that it was loaded with. */
    bool overhangs;    /* Some multi-part object reaches past an edge. */
    bool used_seed;    /* Its contents depend on its seed, which a reset must therefore change. */
    int difficulty;    /* The header's, or 0. A load that rolls treasure makes it at least 1. */
    enum fb_lifetime lifetime;
    struct span reset_group; /* Within `header`. Empty if it has none. */
    uint64_t *marks[MARKS];
    ARRAY(struct base_object) bases; /* The noted bases. Each square's objects lie together. */
    uint16_t *notes;                 /* See fb_map_notes(). NULL until it is first called. */
    struct pile_index *pile_indexes; /* A hash table, with an index for each high pile. */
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

/* How many words each bitmap in `marks` has. */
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

/* For stepping through the marked squares with fbi_map_next_marked(). Start from all zeroes. */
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

/* Ends the load by closing the map's group, so that the next map can use the rest of its blocks. */
void fbi_map_close_group(struct map *map);

/* Frees the map and everything on it. Its handles must have been revoked. Accepts NULL. */
void fbi_map_free(struct map *map);

/* The next fb_map_notes() makes them again, all zero. */
void fbi_map_free_notes(struct map *map);

/* fbi_map_push() links an unlinked object onto the top of a square. fbi_map_insert() links it just
 * above `below`, or at the bottom if `below` is NULL. Neither they nor fbi_map_unlink() update the
 * map's count of objects or set MARK_CHANGED. */
void fbi_map_push(struct map *map, struct fb_object *object, int x, int y);
void fbi_map_insert(struct map *map, struct fb_object *object, int x, int y,
                    struct fb_object *below);
void fbi_map_unlink(struct fb_object *object);

/* Updates the square's marks and index after an object on it has been given another kind. */
void fbi_map_note_new_kind(struct fb_object *object);

/* Makes one tail of `head` on `map`, just above the topmost floor, and counts it. A tail is a
 * further part of a multi-part object; files and the store hold only heads. Returns false if memory
 * ran out. */
bool fbi_map_add_tail(struct map *map, const struct origin *origin, struct fb_object *head,
                      const struct fb_archetype *part, int x, int y);

/* Returns NULL if that part of `head` is not on the square. */
struct fb_object *fbi_map_find_tail(const struct map *map, const struct fb_object *head,
                                    const struct fb_archetype *part, int x, int y);

/* Makes every tail that falls within the map, and sets `overhangs` if any falls outside. Returns
 * false if memory ran out. */
bool fbi_map_build_tails(struct map *map);

/* Whether `path` is `prefix` or lies below it. Both are absolute, and hold no `.` or `..`. */
bool fbi_path_is_under(const char *path, const char *prefix);

/* Resolves a path that an operator or a host gave. Fails if it is too long. */
bool fbi_resolve_map_path(const char *path, char resolved[FB_MAX_PATH], struct fb_error *error);

#endif
