/* bases.h - what the source had on each square that play changes. The map's owner's thread only.
 *
 * A map in memory has no copy of its source. So whatever is about to change a square first notes
 * that square's *base*, and the checkpoint that stores the square stores its base too.
 *
 * A merge must tell an object that the map maker has moved from a *twin* of it, which has the same
 * archetype and was elsewhere all along. So the bases of the twins' squares are stored as well. */
#ifndef COMMON_LOAD_BASES_H
#define COMMON_LOAD_BASES_H

#include "common/map/map.h"
#include "common/store/commit.h"

typedef ARRAY(const struct fb_archetype *) archetype_set;

void fbi_archetype_set_add(archetype_set *set, const struct fb_kind *kind);
bool fbi_archetype_set_has(const archetype_set *set, const struct fb_kind *kind);

/* Whether the set has the archetype of anything in the list, however deep it lies. */
bool fbi_archetype_set_meets(const archetype_set *set, const struct fb_object *list);

/* Whether a merge follows such an object to another square. `lasts` says whether what play does to
 * it outlasts a reset. Any other object that the map maker moves counts as a new one. Floors, walls
 * and scenery are left out, because play leaves them alone and they have thousands of twins. */
static inline bool kind_is_followed(const struct fb_kind *kind, bool lasts)
{
    unsigned flags = kind->traits.flags, type = kind->traits.type;
    bool can_change = kind_needs_mark(kind) || type == FB_TYPE_DOOR ||
                      type == FB_TYPE_LOCKED_DOOR || type == FB_TYPE_EXIT ||
                      (flags & (MAY_BE_UNIQUE | FB_TRAIT_ALIVE | FB_TRAIT_HAS_WEIGHT) &&
                       !(flags & FB_TRAIT_FLOOR));
    return kind_is_container(kind) || (lasts && can_change);
}

/* Returns false if memory ran out. The square then has no base, and a merge must guess it. */
bool fbi_map_note_new_base(struct map *map, int x, int y);

static inline bool map_note_base(struct map *map, int x, int y)
{
    return map_is_marked(map, MARK_BASED, x, y) || fbi_map_note_new_base(map, x, y);
}

/* Notes the square's base, and marks it for the next checkpoint. Call it before the change. */
static inline bool map_will_change(struct map *map, int x, int y)
{
    map_mark(map, MARK_CHANGED, x, y);
    return map_note_base(map, x, y);
}

/* What a reset would do to a square that has these among its objects. */
static inline enum lasting square_lasting(const struct map *map, int x, int y,
                                          bool has_unique_floor, bool has_unique)
{
    if (has_unique_floor || lifetime_is_endless(map->lifetime) ||
        map_is_marked(map, MARK_WHOLE, x, y))
        return LASTS_WHOLE;
    return has_unique || map_is_marked(map, MARK_LASTING, x, y) ? LASTS_UNIQUES : LASTS_NOT;
}

/* Has the next fbi_map_save_bases() store the base of each square that has one of `archetypes`.
 * Returns false if memory ran out. */
bool fbi_map_want_twins(struct map *map, const archetype_set *archetypes);

/* Takes MARK_CHANGED off each square that the store does not have and that is like its base again,
 * as one is that a monster has only crossed. */
void fbi_map_forget_undone(struct map *map);

/* Adds the bases that the store lacks for the squares with MARK_CHANGED. The map has its tails, and
 * `name` is the offset of its path. If memory runs out, the next call adds the rest. */
bool fbi_map_save_bases(struct map *map, struct checkpoint *out, size_t name);

#endif
