/* player.h - keeping players in the store, in the same transaction as the squares they change.
 * That is why an item which passes between a square and a player is in the store exactly once.
 * The world's loop thread only. */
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

/* Call these four from the `save_players` hook. They return false if memory ran out. */
bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record);
bool fb_world_forget_player(struct fb_world *world, const char *name);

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

#ifdef __cplusplus
}
#endif

#endif
