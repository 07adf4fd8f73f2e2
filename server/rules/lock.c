#include "server/rules/lock.h"

#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool lock_matches(const struct fb_object *lock, const struct fb_object *object, uint8_t type)
{
    return fb_object_traits(object)->type == type &&
           same_text(fb_object_text(object, FB_KEY_SLAYING), fb_object_text(lock, FB_KEY_SLAYING));
}

struct fb_object *lock_find_key(const struct player *player, const struct fb_object *lock)
{
    struct fb_object *body = player_body(player), *key = body;
    while (key && !lock_matches(lock, key, FB_TYPE_SPECIAL_KEY))
        key = fb_object_walk(body, key);
    return key;
}
