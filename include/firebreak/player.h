/* player.h - keeping players in the store, in the same transaction as the squares they change.
 * That is why an item which passes between a square and a player is in the store exactly once.
 * The calls that take a world are for its loop thread only. */
#ifndef FIREBREAK_PLAYER_H
#define FIREBREAK_PLAYER_H

#include <firebreak/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* No string is NULL. All are borrowed for the call that the record is passed to. */
struct fb_player_record {
    const char *name;
    const char *secret; /* The host's own data, such as a password hash. */
    const char *map;
    int x, y;
    const char *inventory; /* From fb_object_pack(). */
};

/* Returns false to stop the reading. */
typedef bool fb_player_visitor(void *context, const struct fb_player_record *record);

/* Reads every stored player. It waits for the disk, so call it before the first tick. A damaged
 * record is set aside and reported as an FB_EVENT_WARNING. If `visit` stops it, the error is
 * FB_NO_MEMORY. */
bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error);

struct fb_roster_entry {
    const char *name;   /* Borrowed for the visit. */
    int64_t seen_reset; /* As it was last saved. It is below 0 if any reset counts as missed. */
    int64_t last_visit; /* A wall time. This and `is_banned` are the host's, and start as 0. */
    bool is_banned;
    bool is_lost;
};

/* Returns false to stop the reading. */
typedef bool fb_roster_visitor(void *context, const struct fb_roster_entry *entry);

/* Call it just after fb_world_read_players(), whose failures it shares. It visits each stored
 * player who has a secret, and each *lost* name. A name is lost if no record has it, ignoring ASCII
 * case, although the store shows that it was in use: its record was set aside or has vanished, or
 * it owns stored private maps. Give such a name to nobody else: fb_store_recover_player() brings
 * its player back. */
bool fb_world_read_roster(struct fb_world *world, fb_roster_visitor *visit, void *context,
                          struct fb_error *error);

/* Call these five from the `save_players` hook. They return false if memory ran out. */
bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record);
bool fb_world_forget_player(struct fb_world *world, const char *name);

/* Saves all but `is_lost`, for a player who has been saved before, with a secret. `seen_reset` is
 * the highest fb_site_last_reset() that the player has seen. */
bool fb_world_save_roster_entry(struct fb_world *world, const struct fb_roster_entry *entry);

/* Saves only the map and the position, of a player who has been saved before. */
bool fb_world_move_player(struct fb_world *world, const struct fb_player_record *record);

/* Saves what `holder`, a transient object, holds in place of `record->inventory`, and flags it
 * FB_OBJECT_SAVED. While that flag lasts, fb_world_move_player() is enough. This may also be called
 * outside the hook, just before the holder is destroyed; the record joins the next checkpoint. */
bool fb_world_save_holder(struct fb_world *world, const struct fb_player_record *record,
                          struct fb_object *holder);

/* Says, at any time, that the next checkpoint will save this transient object's contents. If they
 * are many, the world writes them a little at a time beforehand, and from then on only what changes
 * is written again. Without this, fb_world_save_holder() writes them all at once. */
void fb_world_expect_holder(struct fb_world *world, struct fb_object *holder);

struct fb_recovery_options {
    const char *state;
    const struct fb_folder *folder;
    const char *name;     /* In any case of ASCII letters. */
    const char *new_name; /* Or NULL to keep the name. */
    const char *secret;   /* Or NULL to keep the one that was stored, damaged though it may be. */
    struct fb_warning_sink warnings;
};

struct fb_recovery {
    char name[FB_MAX_PATH]; /* As the store spells it now. */
    enum {
        FB_RECOVERED_RECORD, /* From a record that was set aside. */
        FB_RECOVERED_NAME,   /* No record was left, so the player has no place and holds nothing. */
        FB_RECOVERED_ALREADY /* The player's record is sound. At most its secret has changed. */
    } outcome;
    size_t objects;          /* What came back, with all that is inside it. */
    size_t unreadable_bytes; /* What could not be read. It stays in the table `damaged`. */
};

/* Brings back a lost player, with each object of the latest damaged record that can still be read.
 * That record is used up in the same transaction, so nothing is ever doubled. Any thread; it waits
 * for the disk. Fails with FB_BUSY if a world has the state folder, with FB_NOT_FOUND if the store
 * knows no such name, and with FB_INVALID if the name to be given is another player's or there is
 * no secret. */
bool fb_store_recover_player(const struct fb_recovery_options *options, struct fb_recovery *result,
                             struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
