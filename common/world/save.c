/* A checkpoint is captured on the loop at the end of a tick, and holds every square and player
 * changed since the last. The store's thread commits it as one transaction, so the store always
 * shows the world as it stood at the end of some tick.
 *
 * If the commit fails, the same checkpoint is tried again until it goes through, while later
 * changes wait as marks on their maps. So nothing has to be undone, and an outage takes no more
 * memory the longer it lasts. */
#include "common/world/save.h"

#include "common/site/events.h"
#include "common/site/records.h"
#include "common/store/read.h"
#include "common/world/deadline.h"

enum { RETRY_AFTER_MS = 1000 };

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

/* What a reset would do to a square as it now stands. */
static enum lasting square_lasting(const struct map *map, int x, int y)
{
    if (fb_map_has_unique_floor(&map->public, x, y))
        return LASTS_WHOLE;
    enum lasting lasting = map_is_marked(map, MARK_LASTING, x, y) ? LASTS_UNIQUES : LASTS_NOT;
    for (const struct fb_object *object = fb_map_top(&map->public, x, y); object;
         object = object->below) {
        if (object->flags & (FB_OBJECT_TRANSIENT | FB_OBJECT_TAIL))
            continue;
        for (const struct fb_object *part = object; part; part = fb_object_walk(object, part))
            if (fb_object_is(part, FB_TRAIT_UNIQUE))
                lasting = LASTS_UNIQUES;
    }
    return lasting;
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
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = checkpoint->text.length;
        fbi_write_objects(&checkpoint->text, fb_map_top(&map->public, at.x, at.y));
        struct change change = {
            .type = CHANGE_SQUARE,
            .lasting = square_lasting(map, at.x, at.y),
            .x = at.x,
            .y = at.y,
            .name = name,
            .objects = fbi_checkpoint_end_string(checkpoint, start),
        };
        if (!fbi_checkpoint_add(checkpoint, &change))
            return false;
    }
    fbi_map_clear_marks(map, MARK_CHANGED);
    site->unsaved &= ~(unsigned)UNSAVED_DEADLINE;
    return true;
}

static bool capture_site(struct checkpoint *checkpoint, struct fb_site *site)
{
    static const enum change_type changes[] = {CHANGE_SET_ASIDE, CHANGE_CLEAR, CHANGE_SQUARE,
                                               CHANGE_DEADLINE, CHANGE_RESET};
    while (site->unsaved) {
        unsigned step = lowest_bit(site->unsaved);
        if (changes[step] == CHANGE_SQUARE ? !capture_squares(checkpoint, site)
                                           : !add_change(checkpoint, changes[step], site))
            return false;
        site->unsaved &= ~(1U << step);
    }
    return true;
}

/* If memory runs out, what was captured stays in the checkpoint and the rest stays marked. The next
 * attempt adds to it, and within a checkpoint the later of two changes wins. */
static bool capture(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    for (struct fb_site *site; (site = saving->unsaved); saving->unsaved = site->next_unsaved) {
        site->saved_in = saving->committed + 1;
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        if (!capture_site(&saving->commit.checkpoint, site))
            return false;
        fbi_world_report_work(world, FB_WORK_CAPTURE, site, began);
    }
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool saved = !world->hooks.save_players || world->hooks.save_players(world->hooks.context);
    fbi_world_report_work(world, FB_WORK_CAPTURE, NULL, began);
    return saved;
}

static void finish_commit(struct job *job)
{
    struct fb_world *world = CONTAINER_OF(job, struct fb_world, saving.commit.job);
    struct saving *saving = &world->saving;
    bool was_failing = world->stats.store_failing;
    world->stats.store_failing = !saving->commit.succeeded;
    if (*saving->commit.notice)
        fbi_world_emit(world, FB_EVENT_WARNING, NULL, saving->commit.notice);
    if (saving->commit.succeeded) {
        saving->phase = SAVE_FILLING;
        saving->committed++;
        saving->hurried |= was_failing;
        world->stats.checkpoints += saving->commit.had_changes;
        if (was_failing)
            fbi_world_emit(world, FB_EVENT_STORE_RECOVERED, NULL, "");
    } else {
        saving->phase = SAVE_FAILED;
        saving->due_at = world->now.monotonic + MIN(world->policy.checkpoint, RETRY_AFTER_MS);
        world->stats.checkpoints_failed++;
        if (!was_failing)
            fbi_world_emit(world, FB_EVENT_STORE_FAILED, NULL, saving->commit.error.message);
    }
}

/* An empty checkpoint goes to the store's thread too, which must notice a lost file even then. */
static void start_commit(struct saving *saving)
{
    saving->phase = SAVE_COMMITTING;
    saving->commit.job = (struct job){.run = fbi_commit_job_run, .finish = finish_commit};
    fbi_workers_give(saving->thread, &saving->commit.job, LANE_URGENT);
}

void fbi_saving_tick(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    int64_t now = world->now.monotonic;
    int64_t tick_length = now - saving->last_tick;
    saving->last_tick = now;

    if (saving->phase == SAVE_FAILED && now >= saving->due_at) {
        start_commit(saving);
    } else if (saving->phase == SAVE_FILLING &&
               /* Start early if the next tick would be past the time that is promised. */
               (saving->hurried || now + tick_length > saving->due_at) && capture(world)) {
        saving->hurried = false;
        saving->due_at = now + world->policy.checkpoint;
        start_commit(saving);
    }
}

bool fbi_saving_flush(struct fb_world *world, struct fb_error *error)
{
    struct saving *saving = &world->saving;

    /* No commit is under way, so the remaining changes can be added to a checkpoint that failed. */
    if (!capture(world))
        return fb_fail_memory(error);
    start_commit(saving);
    fb_world_settle(world);
    if (saving->phase == SAVE_FAILED)
        *error = saving->commit.error;
    return saving->phase != SAVE_FAILED;
}

static bool note_stored_map(void *context, const struct stored_map *map)
{
    struct fb_world *world = context;
    struct fb_site *site = fb_world_site(world, NULL, map->path);
    if (!site)
        return strlen(map->path) >= FB_MAX_PATH || fb_fail_memory(&world->saving.commit.error);
    site->stored = true;
    site->epoch = map->epoch;
    world->last_epoch = MAX(world->last_epoch, map->epoch);
    fbi_timers_set(&world->resets, &site->reset, map->reset_at);
    return true;
}

bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error)
{
    struct saving *saving = &world->saving;
    saving->last_tick = world->now.monotonic;
    saving->due_at = world->now.monotonic + world->policy.checkpoint;
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    saving->commit.folder = world->folder;
    saving->commit.store = fbi_store_open_writer(state, &warnings, error);
    if (!saving->commit.store)
        return false;

    /* Knowing which maps have squares spares every other load a query. */
    if (!fbi_store_read_maps(saving->commit.store, note_stored_map, world, &saving->commit.error)) {
        *error = saving->commit.error;
        return false;
    }
    saving->thread =
        fbi_workers_start(1, "fb-store", world->hooks.wake, world->hooks.context, error);
    return saving->thread != NULL;
}

void fbi_saving_close(struct fb_world *world)
{
    fbi_workers_stop(world->saving.thread);
    fbi_store_close(world->saving.commit.store);
    fbi_checkpoint_clear(&world->saving.commit.checkpoint);
}
