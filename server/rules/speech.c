#include "server/rules/speech.h"

#include "server/player/holds.h"
#include "server/rules/types.h"

enum { EARSHOT = 2 };

struct speech {
    struct game *game;
    const char *words;
};

static void speak_to_patch(void *context, const struct fb_patch *patch)
{
    const struct speech *speech = context;
    for (int x = patch->x; patch->map && x < patch->x + patch->width; x++) {
        for (int y = patch->y; y < patch->y + patch->height; y++) {
            if (!fb_map_has_mechanism(patch->map, x, y))
                continue;
            for (struct fb_object *object = fb_map_top(patch->map, x, y); object;
                 object = object->below)
                if (!(object->flags & FB_OBJECT_TAIL) && type_row(object)->hear)
                    type_row(object)->hear(speech->game, object, speech->words);
        }
    }
}

void speech_spread(struct player *player, const char *words)
{
    player_cover(player, EARSHOT, speak_to_patch, &(struct speech){player->game, words});
}
