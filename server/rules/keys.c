#include "server/rules/keys.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

bool object_has_text(const struct fb_object *object, enum fb_key key, const char *text)
{
    const char *own = text ? fb_object_text(object, key) : NULL;
    return own && strcmp(own, text) == 0;
}

bool object_set_number(struct fb_world *world, struct fb_object *object, enum fb_key key,
                       int64_t value)
{
    return fb_object_set(world, object, key, fbi_short_text("%" PRId64, value).text);
}
