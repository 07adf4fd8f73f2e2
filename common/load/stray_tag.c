#include "common/load/stray_tag.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fbi_stray_tag_format(char tag[STRAY_TAG_SIZE], const char *home, int64_t epoch)
{
    snprintf(tag, STRAY_TAG_SIZE, "%" PRId64 " %s", epoch, home);
}

const char *fbi_stray_home(const struct fb_object *object, const char *here, int64_t *epoch)
{
    const char *tag =
        fb_object_is(object, FB_TRAIT_MONSTER) ? fb_object_text(object, FB_KEY_STRAYED_FROM) : NULL;
    if (!tag)
        return NULL;
    char *path;
    *epoch = strtoll(tag, &path, 10);
    return path[0] == ' ' && strcmp(path + 1, here) != 0 ? path + 1 : NULL;
}
