/* The host's players, in the store and in the checkpoint that is being filled. */
#include <firebreak/player.h>

#include "common/site/events.h"
#include "common/store/players.h"
#include "common/world/cutting.h"

#include <assert.h>

bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error)
{
    fb_world_settle(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    return fbi_store_read_players(world->saving.commit.store, visit, context, &warnings, error);
}

static struct change describe(struct checkpoint *rows, enum change_type type,
                              const struct fb_player_record *record)
{
    struct change change = {.type = type, .x = record->x, .y = record->y};
    change.name = fbi_checkpoint_string(rows, record->name);
    change.secret = fbi_checkpoint_string(rows, record->secret);
    change.map = fbi_checkpoint_string(rows, record->map);
    return change;
}

bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct checkpoint *rows = &world->saving.rows;
    struct change change = describe(rows, CHANGE_PLAYER, record);
    size_t start = rows->text.length;
    fb_buffer_puts(&rows->text, record->inventory);
    return fbi_checkpoint_add_objects(rows, change, start);
}

bool fb_world_move_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct change change = describe(&world->saving.rows, CHANGE_MOVE_PLAYER, record);
    return fbi_checkpoint_add(&world->saving.rows, &change);
}

bool fb_world_save_holder(struct fb_world *world, const struct fb_player_record *record,
                          struct fb_object *holder)
{
    assert(holder->flags & FB_OBJECT_TRANSIENT);
    struct checkpoint *rows = &world->saving.rows;
    struct change change = describe(rows, CHANGE_PLAYER, record);
    size_t start = rows->text.length;
    fbi_write_with_pieces(world, &rows->text, holder->inventory);
    if (!fbi_checkpoint_add_objects(rows, change, start))
        return false;
    holder->flags |= FB_OBJECT_SAVED;
    return true;
}

void fb_world_expect_holder(struct fb_world *world, struct fb_object *holder)
{
    assert(holder->flags & FB_OBJECT_TRANSIENT);
    if (!(holder->flags & FB_OBJECT_SAVED))
        fbi_cut_holder_later(world, holder);
}

bool fb_world_forget_player(struct fb_world *world, const char *name)
{
    struct checkpoint *checkpoint = &world->saving.rows;
    return fbi_checkpoint_add(checkpoint,
                              &(struct change){.type = CHANGE_FORGET_PLAYER,
                                               .name = fbi_checkpoint_string(checkpoint, name)});
}
