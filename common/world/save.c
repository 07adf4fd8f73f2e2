/* A checkpoint is captured on the loop at the end of a tick, and holds every square and player
 * changed since the last. The store's thread commits it as one transaction, so the store always
 * shows the world as it stood at the end of some tick.
 *
 * If the commit fails, the same checkpoint is tried again until it goes through, while later
 * changes wait as marks on their maps. So nothing has to be undone, and an outage takes no more
 * memory the longer it lasts.
 *
 * Long lists are cut into pieces before the capture, a slice in each pass of the loop. When many
 * have gathered they are committed by themselves, so no change is ever in memory twice over. */
#include "common/world/save.h"

#include "common/site/events.h"
#include "common/site/reserve.h"
#include "common/store/pieces.h"
#include "common/update/offline.h"
#include "common/world/capture.h"
#include "common/world/cutting.h"

enum { RETRY_AFTER_MS = 1000, OVERDUE_AFTER_MS = 1000 };

/* A slice takes about half a millisecond. The bytes are enough to make a sync worth its wait. */
enum { OBJECTS_PER_SLICE = 4096, BYTES_PER_COMMIT = 900 << 10 };

/* Cutting starts this many ticks before a checkpoint is due, so that it seldom delays one. */
enum { CUTTING_LEAD_TICKS = 3 };

static void finish_commit(struct job *job);

/* An empty checkpoint goes to the store's thread too, which must notice a lost file even then. */
static void start_commit(struct saving *saving)
{
    saving->phase = SAVE_COMMITTING;
    saving->commit.job = (struct job){.run = fbi_commit_job_run, .finish = finish_commit};
    fbi_workers_give(saving->thread, &saving->commit.job, LANE_URGENT);
}

static void finish_commit(struct job *job)
{
    struct fb_world *world = CONTAINER_OF(job, struct fb_world, saving.commit.job);
    struct saving *saving = &world->saving;
    if (*saving->commit.notice)
        fbi_world_emit(world, FB_EVENT_WARNING, NULL, saving->commit.notice);
    if (!saving->commit.succeeded && saving->commit.error.status == FB_NO_MEMORY &&
        fbi_reserve_spend(world)) {
        start_commit(saving);
        return;
    }

    bool was_failing = world->stats.store_failing;
    world->stats.store_failing = !saving->commit.succeeded;
    if (saving->commit.succeeded) {
        saving->phase = SAVE_FILLING;
        saving->hurried |= was_failing;
        if (!saving->is_only_pieces) {
            saving->committed++;
            saving->commit_owed_since = FB_NEVER;
            world->stats.checkpoints += saving->commit.had_changes;
            fbi_reserve_fill(world);
        }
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

/* Large changes may come in every tick, so that slices catch up only to be set back again, or may
 * come faster than slices can write them. Saving matters more than a short pass, so slices then
 * grow. A mere wait for the disk is no reason, as longer passes would not shorten it. */
static size_t slice_size(const struct fb_world *world, unsigned setbacks)
{
    enum { PATIENCE_MS = 3000, DOUBLING_MS = 250, DOUBLINGS_PER_SETBACK = 3, MOST_DOUBLINGS = 12 };
    int64_t now = world->now.monotonic;
    int64_t late = now - MIN(world->saving.capture_owed_since, now);
    int64_t doublings =
        MAX(0, late - PATIENCE_MS) / DOUBLING_MS + (int64_t)setbacks * DOUBLINGS_PER_SETBACK;
    return (size_t)OBJECTS_PER_SLICE << MIN(doublings, MOST_DOUBLINGS);
}

/* Writes one slice, and returns whether that was the last. If not, it sees to the next. */
static bool cut(struct fb_world *world, size_t objects)
{
    struct saving *saving = &world->saving;
    struct checkpoint *pieces = &saving->commit.checkpoint;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    size_t before = pieces->changes.count;
    enum cut_result result = fbi_cut_changes(world, pieces, objects);
    if (pieces->changes.count > before)
        fbi_world_report_work(world, FB_WORK_CAPTURE, NULL, began);

    bool must_commit = result == CUT_NO_MEMORY ? pieces->changes.count > 0
                                               : pieces->text.length >= BYTES_PER_COMMIT;
    saving->lacks_memory = result == CUT_NO_MEMORY && !must_commit && !fbi_reserve_spend(world);
    saving->is_cutting = result != CUT_DONE && !saving->lacks_memory;
    if (saving->is_cutting && must_commit) {
        saving->is_only_pieces = true;
        start_commit(saving);
    } else if (saving->is_cutting && world->hooks.wake) {
        world->hooks.wake(world->hooks.context);
    }
    return result == CUT_DONE;
}

bool fbi_saving_has_work(const struct fb_world *world)
{
    return world->saving.is_cutting && world->saving.phase == SAVE_FILLING;
}

void fbi_saving_poll(struct fb_world *world)
{
    if (fbi_saving_has_work(world))
        cut(world, slice_size(world, 0));
}

static bool start_checkpoint(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    if (!fbi_capture(world)) {
        saving->lacks_memory = true;
        fbi_reserve_spend(world);
        return false;
    }
    saving->hurried = saving->is_only_pieces = false;
    saving->setbacks = 0;
    saving->due_at = world->now.monotonic + world->policy.checkpoint;
    saving->commit_owed_since = MIN(saving->capture_owed_since, world->now.monotonic);
    saving->capture_owed_since = FB_NEVER;
    start_commit(saving);
    return true;
}

void fbi_saving_tick(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    int64_t now = world->now.monotonic;
    int64_t tick_length = now - saving->last_tick;
    saving->last_tick = now;

    /* Start early if the next tick would be past the time that is promised. */
    bool is_due = saving->hurried || now + tick_length > saving->due_at;
    bool was_due = saving->capture_owed_since != FB_NEVER;
    if (is_due && !was_due)
        saving->capture_owed_since = now;

    if (saving->phase == SAVE_FAILED && now >= saving->due_at) {
        start_commit(saving);
    } else if (saving->phase == SAVE_FILLING &&
               (is_due || was_due || now + CUTTING_LEAD_TICKS * tick_length > saving->due_at)) {
        bool had_caught_up = !saving->is_cutting;
        if (!cut(world, slice_size(world, had_caught_up ? saving->setbacks : 0)))
            saving->setbacks += was_due && had_caught_up;
        else if (is_due || was_due)
            start_checkpoint(world);
    }
}

struct fb_overdue fb_world_overdue(const struct fb_world *world)
{
    const struct saving *saving = &world->saving;
    int64_t since = MIN(saving->capture_owed_since, saving->commit_owed_since);
    if (since == FB_NEVER || world->now.monotonic - since <= OVERDUE_AFTER_MS)
        return (struct fb_overdue){0};
    const char *cause = "the disk is slow, or the store is locked";
    if (world->stats.store_failing)
        cause = "the store is failing";
    else if (saving->lacks_memory)
        cause = "there is no memory to capture the changes";
    else if (saving->is_cutting)
        cause = "a very large change is still being written";
    return (struct fb_overdue){world->now.monotonic - since, cause};
}

bool fbi_saving_flush(struct fb_world *world, struct fb_error *error)
{
    struct saving *saving = &world->saving;
    if (saving->phase == SAVE_FAILED)
        start_commit(saving);
    saving->is_cutting = true;
    fb_world_settle(world);
    saving->is_cutting = false;

    while (saving->phase == SAVE_FILLING && !start_checkpoint(world))
        if (world->reserve.size == 0)
            return fb_fail_memory(error);
    fb_world_settle(world);
    if (saving->phase == SAVE_FAILED)
        *error = saving->commit.error;
    return saving->phase != SAVE_FAILED;
}

bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error)
{
    struct saving *saving = &world->saving;
    saving->last_tick = world->now.monotonic;
    saving->due_at = world->now.monotonic + world->policy.checkpoint;
    saving->capture_owed_since = saving->commit_owed_since = FB_NEVER;
    fbi_reserve_fill(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    saving->commit.folder = world->folder;
    saving->commit.store = fbi_open_writer_with_bases(state, world->folder, &warnings, error);
    if (!saving->commit.store ||
        !fbi_store_read_last_piece(saving->commit.store, &world->pieces.last_number, error))
        return false;
    fbi_store_unpin_leftovers(saving->commit.store);

    /* Starting from the time also avoids the number of any piece that damage has destroyed, and
     * that some row still refers to. */
    world->pieces.last_number = MAX(world->pieces.last_number, world->now.wall * 1024);

    saving->thread =
        fbi_workers_start(1, "fb-store", world->hooks.wake, world->hooks.context, error);
    return saving->thread != NULL;
}

void fbi_saving_close(struct fb_world *world)
{
    fbi_workers_stop(world->saving.thread);
    fbi_store_close(world->saving.commit.store);
    fbi_checkpoint_clear(&world->saving.commit.checkpoint);
    fbi_checkpoint_clear(&world->saving.rows);
    fbi_pieces_free(world);
    fbi_reserve_free(world);
}
