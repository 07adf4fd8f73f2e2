/* absence.h - named characters who are not playing, and whether their maps have reset meanwhile.
 * Loop thread only. */
#ifndef SERVER_PLAYER_ABSENCE_H
#define SERVER_PLAYER_ABSENCE_H

#include "server/player/character.h"

/* A character is absent from when it is read or leaves until it comes back. If memory runs out, it
 * only misses the news of a reset. Ending an absence that never began does nothing. */
void absence_begin(struct characters *characters, struct character *character);
void absence_end(struct characters *characters, struct character *character);

/* Marks those who are absent from this map, which has reset. It does not change the world. */
void absences_note_reset(struct characters *characters, const struct fb_site *site);

/* For the `save_players` hook, so that one checkpoint has both a reset and its marks. Those whose
 * level has ended are left with no place. */
void absences_note_resets_under_way(struct characters *characters);

/* The mark is stored with the character, and lasts until the character next has a body. */
bool absence_missed_reset(const struct character *character);

void absences_free(struct characters *characters);

/* Whether it is a unique or a private map. */
bool site_never_resets(const struct fb_site *site);

#endif
