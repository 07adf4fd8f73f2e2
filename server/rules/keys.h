/* keys.h - comparing and setting an object's keys. Loop thread only. */
#ifndef SERVER_RULES_KEYS_H
#define SERVER_RULES_KEYS_H

#include <firebreak/edit.h>

/* Whether the key has exactly this text. `text` may be NULL, which matches nothing. */
bool object_has_text(const struct fb_object *object, enum fb_key key, const char *text);

/* Returns false, with nothing changed, if memory ran out. */
bool object_set_number(struct fb_world *world, struct fb_object *object, enum fb_key key,
                       int64_t value);

#endif
