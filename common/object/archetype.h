/* archetype.h - building sets of archetypes and of animations, and finding archetypes quickly. */
#ifndef COMMON_OBJECT_ARCHETYPE_H
#define COMMON_OBJECT_ARCHETYPE_H

#include <firebreak/animation.h>
#include <firebreak/archetype.h>

#include "common/object/key.h"

/* What one `Object` ... `end` block says. Everything is copied. */
struct definition {
    struct span name;
    const struct setting *settings;
    size_t count;
    struct span inventory;
    bool is_tail; /* It is a further part of the archetype that was added last. */
    struct fb_file_line origin;
};

/* The most that a set can hold, beside the blank one. Crossfire has 5,227. */
#define MAX_ARCHETYPES UINT16_MAX

/* fbi_archetypes_create() and fbi_archetypes_add() fail only if memory ran out. A name that is
 * added twice means its later definition. */
struct fb_archetypes *fbi_archetypes_create(void);
bool fbi_archetypes_add(struct fb_archetypes *archetypes, const struct definition *definition);

/* The set that the artifacts are to be added to; see artifact.h. It is made at the first call, and
 * freed with `archetypes`. Returns NULL if memory ran out. */
struct fb_archetypes *fbi_archetypes_make_artifacts(struct fb_archetypes *archetypes);

/* The artifacts that came with an archetype's set, or NULL if there was no file of them. */
const struct fb_archetypes *fbi_archetype_artifacts(const struct fb_archetype *archetype);

/* The definition of the same name that came before this one, or NULL. */
const struct fb_archetype *fbi_archetype_earlier(const struct fb_archetype *archetype);

/* What the parser needs in order to place a plain object without reading its archetype. It fills
 * half a cache line. */
struct archetype_slot {
    const struct fb_archetype *archetype;
    const struct fb_kind *kind;
    char short_name[15]; /* Empty if the name does not fit. */
    bool is_special : 1; /* It has parts or an offset, or it acts. */
    bool needs_mark : 1;
    bool has_next_part : 1; /* It is in the next slot. */
};

/* Prefetches all parts of a multi-part archetype. Each part points to the next, so building the
 * tails would otherwise wait for one cache miss after another. */
static inline void archetype_prefetch_parts(const struct archetype_slot *slot)
{
    if (!slot->has_next_part)
        return;
    do {
        __builtin_prefetch(slot->archetype);
        __builtin_prefetch(&slot->kind->traits);
    } while (slot++->has_next_part);
}

void fbi_archetypes_prefetch(const struct fb_archetypes *archetypes);

/* The slots of the whole set, by the archetype's index. */
const struct archetype_slot *fbi_archetype_slots(const struct fb_archetypes *archetypes);

/* Returns NULL if there is none of that name. */
const struct archetype_slot *fbi_archetype_find(const struct fb_archetypes *archetypes,
                                                struct span name);

/* These build the set of animations that archetypes name, and fail only if memory ran out.
 * `strings` is the animation's name and then its `count` frames, each with its NUL. The animation
 * is copied, and replaces any other of the same name. */
struct fb_animations *fbi_animations_create(void);
bool fbi_animations_add(struct fb_animations *animations, struct span strings, size_t count,
                        size_t facings, struct fb_file_line origin);

#endif
