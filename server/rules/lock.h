/* lock.h - locks and their keys, which match by having the same `slaying`. */
#ifndef SERVER_RULES_LOCK_H
#define SERVER_RULES_LOCK_H

#include "server/player/player.h"

/* Whether `object` is of `type`, and has the same `slaying` as `lock` or like it has none. */
bool lock_matches(const struct fb_object *lock, const struct fb_object *object, uint8_t type);

/* A key to `lock` that the player carries, at any depth, or NULL. */
struct fb_object *lock_find_key(const struct player *player, const struct fb_object *lock);

#endif
