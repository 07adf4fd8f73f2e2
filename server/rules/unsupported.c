#include "server/rules/unsupported.h"

enum { TYPE_SCRIPT = 116 };

static bool never(const struct signal *signal UNUSED)
{
    return false;
}

const struct behaviour unsupported_receiver_behaviour = {
    .heeds = never,
};

bool holds_script(const struct fb_object *head)
{
    const struct fb_object *item = head->inventory;
    while (item && fb_object_traits(item)->type != TYPE_SCRIPT)
        item = item->below;
    return item != NULL;
}
