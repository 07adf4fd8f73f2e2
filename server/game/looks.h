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

struct look {
    char glyph[2];  /* Printable ASCII. */
    uint8_t colour; /* In xterm's palette of 256. */
    uint8_t prominence;
    const char *label; /* Borrowed from the object, or a constant. */
};

/* Remembers the look of each archetype. Returns NULL if memory ran out. */
struct looks *looks_create(const struct fb_archetypes *archetypes);
void looks_free(struct looks *looks); /* Accepts NULL. */

/* For each archetype, by index, an object that has its kind and is nowhere. */
const struct fb_object *looks_stand_ins(const struct looks *looks);

/* What else is remembered of how things look; see faces.h and collage.h. Both last as long as it.
 */
struct faces *looks_faces(const struct looks *looks);
struct summaries *looks_summaries(const struct looks *looks);

struct look looks_of(struct looks *looks, const struct fb_object *object,
                     const struct fb_object *viewer);

#endif
