/* looks.h - how a thing is drawn with two characters and a colour.
 *
 * The custom keys `glyph` and `colour` say so outright. Crossfire's archetypes have only pictures,
 * so for them it is guessed from their traits and their names. One thread at a time. */
#ifndef SERVER_GAME_LOOKS_H
#define SERVER_GAME_LOOKS_H

#include <firebreak/object.h>

/* The order in which a legend lists things. */
enum prominence {
    PROMINENCE_PLAYER,
    PROMINENCE_CREATURE,
    PROMINENCE_WAY,
    PROMINENCE_THING,
    PROMINENCE_GROUND
};

/* As much as fits beside a view, on a terminal of 80 columns. */
enum { LONGEST_LABEL = 24 };

/* It has no padding and owns its text, so looks are compared as bytes. */
struct look {
    char glyph[2];  /* Printable ASCII. */
    uint8_t colour; /* In xterm's palette of 256. */
    uint8_t prominence;
    char label[LONGEST_LABEL + 2]; /* Zeroes fill the rest. */
};

/* How players see themselves. Any other player's body looks different. */
extern const struct look own_look;

/* Remembers the look of each archetype. Returns NULL if memory ran out. */
struct looks *looks_create(const struct fb_archetypes *archetypes);
void looks_free(struct looks *looks); /* Accepts NULL. */

struct look looks_of(struct looks *looks, const struct fb_object *object);

#endif
