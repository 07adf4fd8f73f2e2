/* character.h - the characters, whether or not they are being played: their bodies, and their
 * records in the store. Loop thread only.
 *
 * All are read at start-up and stay in memory, so logging in never waits for a disk and cannot race
 * with a save. A character that is not being played costs a few hundred bytes. Only a guest's
 * character is freed before the game ends. */
#ifndef SERVER_PLAYER_CHARACTER_H
#define SERVER_PLAYER_CHARACTER_H

#include <firebreak/edit.h>
#include <firebreak/site.h>

#include "common/base/containers.h"
#include "server/base/log.h"

/* In bytes. It is Crossfire's limit, so that any of its characters can be imported. */
enum { MAX_NAME = 48 };

/* A way seldom passes through more than two tiled dungeons. Past this, the oldest is forgotten. */
enum { MAX_ENTRANCES = 8 };

/* A secret that no password matches. */
#define NO_PASSWORD "!"

/* The tries at one character's password; see commands/login.c. The times are monotonic. */
struct guesses {
    int64_t paid_until;   /* When the wrong ones so far will have been paid for. */
    int64_t next_refusal; /* When the next wrong one may be answered. */
    bool is_being_checked, favours_newest;
    struct login *chosen; /* Only while the next is being chosen. */
};

/* A guest has a character too, until the guest has left and its things have been dropped. */
struct character {
    char name[MAX_NAME + 1];
    char *secret;          /* The password's hash. Empty for a guest. */
    struct fb_place place; /* The site is NULL before the first arrival, or if its level ended. */

    /* While a character is logged out on a dungeon's level, this is the level's path, and
     * `place.site` is NULL so that the site can be freed. Otherwise this is NULL. */
    char *level;
    int64_t seen_reset; /* The highest fb_site_last_reset() that it has seen on any map. */

    /* The squares on tiled maps where it took the exits that brought it to `place`, the oldest
     * first. The dashboard marks them. They are not stored. */
    struct fb_place entrances[MAX_ENTRANCES];
    size_t entrance_count;

    /* What the character carries is in `body` while that exists, and otherwise in `packed`, as
     * text. */
    struct fb_handle body;
    struct fb_buffer packed;
    bool packed_is_saved; /* The store has `packed`, or the next checkpoint will write it. */

    struct player *player; /* Or NULL. */
    int64_t last_visit;    /* The wall time of its last login or logout, or 0. */
    bool is_banned;
    struct guesses guesses;
    bool stored;        /* The store has a record of it. */
    bool secret_is_new; /* The stored record has an earlier secret. */
    bool entry_is_new;  /* The roster has an earlier `seen_reset`, `last_visit` or `is_banned`. */
    bool is_lost;       /* Its record is damaged or lost. It exists only to keep its name taken. */
    bool unsaved;
    struct character *next_unsaved;
    char key[MAX_NAME + 1]; /* The name in lower case. */
    UT_hash_handle hh;
};

/* Owns the characters. Start from a world and a log, with the rest zero. */
struct characters {
    struct fb_world *world;
    struct log *log;
    struct character *by_key, *unsaved;
    unsigned guests_so_far;
};

/* Reads the stored characters. It waits for the disk. */
bool characters_read(struct characters *characters, struct fb_error *error);

/* Adds the changed characters to the checkpoint, for the world's `save_players` hook. It frees the
 * guests who have left. Returns false if memory ran out, and the next call then saves the rest. */
bool characters_save(struct characters *characters);
void characters_free(struct characters *characters);

/* Names match in any case. Returns NULL if there is none. */
struct character *character_find(struct characters *characters, const char *name);

/* Both return NULL if memory ran out. */
struct character *character_add(struct characters *characters, const char *name,
                                const char *secret);
struct character *character_add_guest(struct characters *characters);

bool character_is_guest(const struct character *character);

/* Each has the next checkpoint save the change. character_set_secret() returns false, and keeps the
 * old secret, if memory ran out. */
bool character_set_secret(struct characters *characters, struct character *character,
                          const char *secret);
void character_set_banned(struct characters *characters, struct character *character,
                          bool is_banned);
void character_set_last_visit(struct characters *characters, struct character *character,
                              int64_t wall);

/* The only way to change `place`. It takes a reference to the site, since a level's site would
 * otherwise be freed when the level ends. */
void character_set_place(struct character *character, struct fb_place place);

/* Updates `entrances`. Call it just before the character travels from `place` to `destination`. */
void character_note_journey(struct character *character, const struct fb_site *destination,
                            bool is_by_exit);

/* Call this when a character logs in. It looks up the site of the character's level, and sets
 * `place.site` to NULL if that level has ended. */
void character_return(struct characters *characters, struct character *character);

/* Whether its map has reset, or its level has ended, since it last stood there. */
bool character_missed_reset(const struct character *character);

/* Both have the next checkpoint save the character. Call character_changed() whenever its
 * belongings change. character_moved() is for a step, and costs the same whatever is carried. */
void character_changed(struct characters *characters, struct character *character);
void character_moved(struct characters *characters, struct character *character);

/* Returns the body, making it if there is none. The caller must put a new one on a map within the
 * tick. Returns NULL, with the belongings still packed, if they cannot be unpacked. */
struct fb_object *character_embody(struct characters *characters, struct character *character);

/* Replaces the body with a new one from the heap in use, unless memory ran out. */
void character_renew_body(struct characters *characters, struct character *character);

/* Destroys the body, and packs what it carried, even for a guest, until character_embody(). Returns
 * false, with nothing changed, if memory ran out. */
bool character_disembody(struct characters *characters, struct character *character);

/* Destroys the body. A guest's things fall to the ground, and anyone else's are packed. */
void character_leave(struct characters *characters, struct character *character);

#endif
