/* archetype.h - the templates that objects are made from.
 *
 * A set of archetypes never changes once it has been read, so any thread may use it. It must
 * outlive every object made from it. */
#ifndef FIREBREAK_ARCHETYPE_H
#define FIREBREAK_ARCHETYPE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_archetypes;

enum fb_trait {
    FB_TRAIT_FLOOR = 1 << 0,
    FB_TRAIT_BLOCKS_VIEW = 1 << 1,
    FB_TRAIT_ALIVE = 1 << 2,
    FB_TRAIT_NO_PICK = 1 << 3,
    FB_TRAIT_INVISIBLE = 1 << 4,
    FB_TRAIT_UNIQUE = 1 << 5,
    FB_TRAIT_MONSTER = 1 << 6,
    FB_TRAIT_WATER = 1 << 7,
    FB_TRAIT_HAS_WEIGHT = 1 << 8,
    FB_TRAIT_HAS_PARTS = 1 << 9,    /* The head of a multi-part archetype. */
    FB_TRAIT_PLACEHOLDER = 1 << 10, /* Its archetype is unknown. It has no other trait. */
    FB_TRAIT_GENERATOR = 1 << 11,
    FB_TRAIT_STANDS_STILL = 1 << 12,
    FB_TRAIT_UNAGGRESSIVE = 1 << 13,
    FB_TRAIT_FRIENDLY = 1 << 14,
    FB_TRAIT_PEACEFUL = FB_TRAIT_UNAGGRESSIVE | FB_TRAIT_FRIENDLY,
};

/* The attributes that movement and sight read on every square, worked out ahead of time. */
struct fb_traits {
    uint16_t flags;
    uint8_t type;
    uint8_t move_type, move_block, move_allow, move_on;
};

/* An archetype together with one set of differences from it. A kind never changes, and objects
 * that differ in the same way may share one. The attributes follow this header in memory. */
struct fb_kind {
    const struct fb_archetype *archetype;
    struct fb_traits traits;
};

struct fb_archetype {
    const char *name;
    const struct fb_kind *kind; /* The kind of an object with no attributes of its own. */
    const struct fb_archetype *next_part;
    const char *inventory; /* What a newly created object holds, in map syntax, or NULL. */
    uint32_t index;        /* Below fb_archetypes_count(), for tables kept beside the set. */
    int16_t x, y;          /* A tail's offset from its head. */
};

/* Accepts NULL. A folder frees its own set. */
void fb_archetypes_free(struct fb_archetypes *archetypes);

/* Returns NULL if no archetype has that name. */
const struct fb_archetype *fb_archetype_find(const struct fb_archetypes *archetypes,
                                             const char *name);

/* Index 0 is in every set: a blank archetype that has no attributes and that no name finds. */
size_t fb_archetypes_count(const struct fb_archetypes *archetypes);
const struct fb_archetype *fb_archetype_at(const struct fb_archetypes *archetypes, size_t index);

struct fb_file_line {
    const char *file;
    unsigned line;
};

/* Where the archetype's `Object` line is. The file's name lasts as long as the set. */
struct fb_file_line fb_archetype_origin(const struct fb_archetypes *archetypes,
                                        const struct fb_archetype *archetype);

#ifdef __cplusplus
}
#endif

#endif
