/* The host's players, in the store and in the checkpoint that is being filled. */
#include <firebreak/player.h>

#include "common/site/events.h"
#include "common/site/records.h"
#include "common/store/read.h"

bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error)
{
    fb_world_settle(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    return fbi_store_read_players(world->saving.commit.store, visit, context, &warnings, error);
}

bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct checkpoint *checkpoint = &world->saving.commit.checkpoint;
    struct change change = {.type = CHANGE_PLAYER, .x = record->x, .y = record->y};
    change.name = fbi_checkpoint_string(checkpoint, record->name);
    change.secret = fbi_checkpoint_string(checkpoint, record->secret);
    change.map = fbi_checkpoint_string(checkpoint, record->map);
    change.objects = fbi_checkpoint_string(checkpoint, record->inventory);
    return fbi_checkpoint_add(checkpoint, &change);
}

bool fb_world_forget_player(struct fb_world *world, const char *name)
{
    struct checkpoint *checkpoint = &world->saving.commit.checkpoint;
    return fbi_checkpoint_add(checkpoint,
                              &(struct change){.type = CHANGE_FORGET_PLAYER,
                                               .name = fbi_checkpoint_string(checkpoint, name)});
}
