/* The host's players, in the store and in the checkpoint that is being filled. */
#include <firebreak/player.h>

#include "common/site/events.h"
#include "common/store/players.h"
#include "common/world/cutting.h"
#include "common/world/reset.h"

#include <assert.h>

bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error)
{
    fb_world_settle(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    bool ok = fbi_store_read_players(world->saving.commit.store, visit, context, &warnings, error);

    /* The maps that were due when the world opened began to reset before any had a reference. */
    for (struct fb_site *site = world->waiting; site; site = site->next)
        if (site->state == FB_SITE_RESETTING)
            fbi_site_number_reset(site);
    return ok;
}

bool fb_world_read_roster(struct fb_world *world, fb_roster_visitor *visit, void *context,
                          struct fb_error *error)
{
    fb_world_settle(world);
    return fbi_store_read_roster(world->saving.commit.store, visit, context, error);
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

static bool add_change(struct fb_world *world, enum change_type type, const char *name,
                       int64_t count)
{
    struct checkpoint *rows = &world->saving.rows;
    return fbi_checkpoint_add(
        rows,
        &(struct change){.type = type, .name = fbi_checkpoint_string(rows, name), .count = count});
}

bool fb_world_forget_player(struct fb_world *world, const char *name)
{
    return add_change(world, CHANGE_FORGET_PLAYER, name, 0);
}

bool fb_world_save_seen_reset(struct fb_world *world, const char *name, int64_t number)
{
    return add_change(world, CHANGE_SEEN_RESET, name, number);
}
