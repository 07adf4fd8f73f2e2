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

/* Only from within the `save_players` hook. Both return false if memory ran out. */
bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record);
bool fb_world_forget_player(struct fb_world *world, const char *name);

#ifdef __cplusplus
}
#endif

#endif
