/* treasures.h - a world's treasure lists, and drawing from them. No object is made here.
 * Once it is linked a set never changes, so any thread may use it. */
#ifndef COMMON_OBJECT_TREASURES_H
#define COMMON_OBJECT_TREASURES_H

#include <firebreak/archetype.h>
#include <firebreak/error.h>

#include "common/base/dice.h"
#include "common/object/key.h"

/* The keys that an entry can replace on its product. */
enum { NEW_NAME, NEW_TITLE, NEW_SLAYING, TREASURE_CHANGES };

/* A list's entries lie in file order and name each other by index. Entry 0 begins the list, so as a
 * link 0 means none. */
struct treasure_entry {
    /* Linking sets one of these, unless the entry gives nothing. */
    const struct fb_archetype *archetype;
    const struct treasure_list *list;

    /* In a list that draws one entry, the sum of the weights up to and including this one. */
    uint32_t chance;
    uint32_t nrof;
    uint16_t next, yes, no;
    uint16_t magic;
    bool has_changes;
    bool is_cursed, is_single; /* From the archetype. `is_single` means `nrof 1`. */
};

/* What is seldom needed after linking. It is kept apart so that a draw reads less memory. */
struct treasure_names {
    char *archetype, *list; /* Either may be NULL, as may each change. */
    char *changes[TREASURE_CHANGES];
    unsigned line;
};

enum { MAX_TREASURE_ENTRIES = UINT16_MAX };

struct treasure_list {
    struct treasure_entry *entries;
    struct treasure_names *names; /* One for each entry. */
    size_t count;                 /* At least 1. */
    bool draws_one;
};

/* As a value of `randomitems`, this names no list. */
#define NO_TREASURE "none"

struct treasures;

/* Returns an empty set, or NULL if memory ran out. */
struct treasures *fbi_treasures_create(void);
void fbi_treasures_free(struct treasures *treasures);

/* Frees the arrays and the strings, all of which are from malloc(). */
void fbi_treasure_list_free(struct treasure_list *list);

/* Takes ownership of what `list` points to, even if memory runs out and it returns false. A name
 * that is added twice means its later list. */
bool fbi_treasures_add(struct treasures *treasures, const char *name, const char *file,
                       struct treasure_list *list);

/* Looks up what the entries name, once every list has been added. An entry that names nothing is
 * warned of, and gives nothing. The archetypes must outlive the set. */
void fbi_treasures_link(struct treasures *treasures, const struct fb_archetypes *archetypes,
                        const struct fb_warning_sink *warnings);

/* Returns NULL if there is no such list. */
const struct treasure_list *fbi_treasures_find(const struct treasures *treasures, const char *name);

/* One stack that a draw gave. */
struct product {
    const struct fb_archetype *archetype;
    uint32_t count;       /* Or 0, for as many as the archetype says. */
    char *const *changes; /* Or NULL. */
    bool is_cursed;
};

/* Lists may name each other in a circle, so a draw follows them only this deep, and tries only this
 * many lists and entries. */
enum { DEEPEST_DRAW = 32, MOST_DRAW_STEPS = 10000 };

struct draw {
    struct dice dice;
    int difficulty;
    unsigned steps, depth; /* These start at 0, and may run on through several draws. */

    /* Is given each product, and returns whether the draw should go on. It may itself draw. */
    bool (*give)(struct draw *draw, const struct product *product);
};

static inline bool draw_has_steps(const struct draw *draw)
{
    return draw->steps < MOST_DRAW_STEPS;
}

/* Rolls a list once. Returns false if `give` stopped it. */
bool fbi_treasure_draw(struct draw *draw, const struct treasure_list *list);

#endif
