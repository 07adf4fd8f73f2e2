/* symbols.h - how a thing is drawn on a terminal: with two characters and a colour.
 *
 * The custom keys `glyph` and `colour` say so outright. Crossfire's archetypes have only pictures,
 * so their symbols are guessed from their traits and names. One thread at a time. */
#ifndef SERVER_VIEW_SYMBOLS_H
#define SERVER_VIEW_SYMBOLS_H

#include <firebreak/object.h>

/* The order in which a legend lists things. */
enum prominence {
    PROMINENCE_PLAYER,
    PROMINENCE_CREATURE,
    PROMINENCE_WAY,
    PROMINENCE_THING,
    PROMINENCE_GROUND
};

/* The longest label that fits beside a view, on a terminal of 80 columns. */
enum { LONGEST_LABEL = 24 };

/* It has no padding and owns its text, so symbols are compared as bytes. */
struct symbol {
    char glyph[2];  /* Printable ASCII. */
    uint8_t colour; /* In xterm's palette of 256. */
    uint8_t prominence;
    char label[LONGEST_LABEL + 2]; /* Zeroes fill the rest. */
};

/* How players see themselves. Other players have a different symbol. */
extern const struct symbol own_symbol;

/* Makes a cache of each archetype's symbol. Returns NULL if memory ran out. */
struct symbols *symbols_create(const struct fb_archetypes *archetypes);
void symbols_free(struct symbols *symbols); /* Accepts NULL. */

struct symbol symbol_of(struct symbols *symbols, const struct fb_object *object);

/* For a mechanism that is in another state than its archetype, returns the symbol of its present
 * state, which is a constant. Returns NULL for any other object. */
const struct symbol *symbol_of_change(const struct fb_object *object);

/* Whether the object is a pit or a trapdoor, and is open. */
bool symbol_is_open_pit(const struct fb_object *object);

#endif
