#include "common/world/capture.h"

#include "common/load/bases.h"
#include "common/site/events.h"
#include "common/site/group.h"
#include "common/world/cutting.h"
#include "common/world/deadline.h"

/* This bounds a checkpoint's size after a great many objects have gone. The rest wait their turn.
 */
enum { UNPINS_PER_CHECKPOINT = 4096 };

static bool add_change(struct checkpoint *checkpoint, enum change_type type,
                       const struct fb_site *site)
{
    return fbi_checkpoint_add(checkpoint, &(struct change){
                                              .type = type,
                                              .name = fbi_checkpoint_string(checkpoint, site->path),
                                              .source_hash = site->map ? site->map->source_hash : 0,
                                              .reset_at = fbi_deadline_to_store(site),
                                              .epoch = site->epoch,
                                          });
}

static bool add_details(struct checkpoint *checkpoint, const struct fb_site *site)
{
    const struct level *level = site->level;
    struct change change = {
        .type = CHANGE_DETAILS, .reset_at = fbi_deadline_to_store(site), .count = site->resets};
    change.name = fbi_checkpoint_string(checkpoint, site->path);
    change.level_key = fbi_checkpoint_string(checkpoint, level ? level->key : "");
    change.parameters = fbi_checkpoint_string(checkpoint, level ? level->parameters : "");
    change.reset_group = fbi_checkpoint_string(checkpoint, site->group ? site->group->name : "");
    return fbi_checkpoint_add(checkpoint, &change);
}

static bool capture_squares(struct checkpoint *checkpoint, struct fb_site *site)
{
    /* Each change to a held map counts as a visit, so its stored deadline moves on. */
    if (site->holds > 0 && site->state == FB_SITE_RESIDENT)
        fbi_deadline_note_visit(site);
    if (!add_change(checkpoint, CHANGE_MAP, site))
        return false;
    site->stored = true;

    struct map *map = site->map;
    size_t name = checkpoint->changes.items[checkpoint->changes.count - 1].name;
    fbi_map_forget_undone(map);
    if (!fbi_map_save_bases(map, checkpoint, name))
        return false;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = checkpoint->text.length;
        struct list_summary objects = fbi_write_with_pieces(site->world, &checkpoint->text,
                                                            fb_map_top(&map->public, at.x, at.y));
        struct change change = {
            .type = CHANGE_SQUARE,
            .lasting =
                square_lasting(map, at.x, at.y, objects.has_unique_floor, objects.has_unique),
            .x = at.x,
            .y = at.y,
            .name = name,
        };
        if (!fbi_checkpoint_add_objects(checkpoint, change, start))
            return false;
    }
    fbi_map_clear_marks(map, MARK_CHANGED);
    site->unsaved &= ~(unsigned)UNSAVED_DEADLINE;
    return true;
}

static bool capture_step(struct checkpoint *checkpoint, struct fb_site *site, enum unsaved step)
{
    switch (step) {
    case UNSAVED_DAMAGE:
        return add_change(checkpoint, CHANGE_DAMAGE, site);
    case UNSAVED_MERGE:
        return fbi_checkpoint_take_all(checkpoint, &site->job->load.changes);
    case UNSAVED_SQUARES:
        return capture_squares(checkpoint, site);
    case UNSAVED_DEADLINE:
        return add_change(checkpoint, CHANGE_DEADLINE, site);
    case UNSAVED_RESET:
        return add_change(checkpoint, site->level ? CHANGE_FORGET_MAP : CHANGE_RESET, site);
    case UNSAVED_DETAILS:
        break;
    }
    return add_details(checkpoint, site);
}

static bool capture_site(struct checkpoint *checkpoint, struct fb_site *site)
{
    while (site->unsaved) {
        unsigned step = 1U << lowest_bit(site->unsaved);
        if (!capture_step(checkpoint, site, step))
            return false;
        site->unsaved &= ~step;
    }
    return true;
}

static bool capture_rows(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    struct change last_level = {.type = CHANGE_LAST_LEVEL, .count = world->levels.last_number};
    if (world->levels.number_is_unsaved && !fbi_checkpoint_add(&saving->rows, &last_level))
        return false;
    world->levels.number_is_unsaved = false;

    for (struct fb_site *site; (site = saving->unsaved); saving->unsaved = site->next_unsaved) {
        site->saved_in = saving->committed + 1;
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        if (!capture_site(&saving->rows, site))
            return false;
        fbi_world_report_work(world, FB_WORK_CAPTURE, site, began);
    }
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool saved = !world->hooks.save_players || world->hooks.save_players(world->hooks.context);
    fbi_world_report_work(world, FB_WORK_CAPTURE, NULL, began);
    return saved;
}

static void unpin_retired(struct pieces *pieces, struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < UNPINS_PER_CHECKPOINT && pieces->retired; i++) {
        struct piece *piece = pieces->retired;
        struct change change = {.type = CHANGE_UNPIN, .piece = piece->number};
        if (!fbi_checkpoint_add(checkpoint, &change))
            return;
        pieces->retired = piece->next;
        free(piece);
    }
}

/* The order within a commit is pieces, then the rows that refer to them, then unpinning. */
bool fbi_capture(struct fb_world *world)
{
    struct checkpoint *commit = &world->saving.commit.checkpoint;
    if (!capture_rows(world) || !fbi_checkpoint_take_all(commit, &world->saving.rows))
        return false;
    unpin_retired(&world->pieces, commit);
    return true;
}
