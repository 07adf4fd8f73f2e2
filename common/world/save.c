/* Checkpoints. One is captured on the loop at the end of a tick, and holds every square and player
 * changed since the last. The store's thread commits it as one transaction, so the store always
 * shows the world as it stood at the end of some tick.
 *
 * If the commit fails, the same checkpoint is tried again until it goes through, while later
 * changes wait as marks on their maps. So nothing has to be undone, and an outage takes no more
 * memory the longer it lasts. */
#include "common/world/world.h"

#include <limits.h>
#include <stdio.h>

enum { RETRY_AFTER_MS = 1000 };

static struct fb_world *world_of(struct job *job)
{
    return CONTAINER_OF(job, struct fb_world, saving.job);
}

void fbi_site_note_unsaved(struct fb_site *site, unsigned what)
{
    if (!site->unsaved)
        LL_PREPEND2(site->world->saving.unsaved, site, next_unsaved);
    site->unsaved |= what;
}

bool fbi_site_is_saved(const struct fb_site *site)
{
    return !site->unsaved && site->saved_in <= site->world->saving.committed;
}

static bool add_change(struct checkpoint *checkpoint, enum change_type type,
                       const struct fb_site *site)
{
    return fbi_checkpoint_add(checkpoint, &(struct change){
                                              .type = type,
                                              .name = fbi_checkpoint_string(checkpoint, site->path),
                                              .file_hash = site->map ? site->map->file_hash : 0,
                                              .reset_at = fbi_reset_deadline_to_store(site),
                                              .life = site->life,
                                          });
}

static bool capture_squares(struct checkpoint *checkpoint, struct fb_site *site)
{
    /* While players are at work on a map, its stored deadline keeps ahead of them. */
    if (site->holds > 0 && site->state == FB_SITE_RESIDENT)
        fbi_reset_note_visit(site);
    if (!add_change(checkpoint, CHANGE_MAP, site))
        return false;
    site->stored = true;

    struct map *map = site->map;
    size_t name = checkpoint_change(checkpoint, checkpoint_count(checkpoint) - 1)->name;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = checkpoint->text.length;
        fbi_write_objects(&checkpoint->text, fb_map_top(&map->public, at.x, at.y));
        struct change change = {
            .type = CHANGE_SQUARE,
            .lasting = fbi_square_lasting(map, at.x, at.y),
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
        if (!capture_site(&saving->checkpoint, site))
            return false;
        fbi_world_spent(world, FB_WORK_CAPTURE, site, began);
    }
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool saved = !world->hooks.save_players || world->hooks.save_players(world->hooks.context);
    fbi_world_spent(world, FB_WORK_CAPTURE, NULL, began);
    return saved;
}

static void run_commit(struct job *job, unsigned worker UNUSED)
{
    struct fb_world *world = world_of(job);
    struct saving *saving = &world->saving;
    struct checkpoint *checkpoint = &saving->checkpoint;

    /* A map whose file is gone has no published state to return to, so it keeps what it has. */
    for (size_t i = 0; i < checkpoint_count(checkpoint); i++) {
        struct change *change = checkpoint_change(checkpoint, i);
        if (change->type == CHANGE_RESET &&
            !fb_folder_has(world->folder, checkpoint->text.data + change->name))
            change->type = CHANGE_DEADLINE;
    }
    saving->succeeded = fbi_store_commit(saving->store, checkpoint, &saving->error);
    if (saving->succeeded)
        fbi_checkpoint_clear(checkpoint);
}

static void finish_commit(struct job *job)
{
    struct fb_world *world = world_of(job);
    struct saving *saving = &world->saving;
    bool was_failing = world->stats.store_failing;
    world->stats.store_failing = !saving->succeeded;
    if (saving->succeeded) {
        saving->phase = SAVE_FILLING;
        saving->committed++;
        saving->hurried |= was_failing;
        world->stats.checkpoints++;
        if (was_failing)
            fbi_world_tell(world, FB_EVENT_STORE_RECOVERED, NULL, "");
    } else {
        saving->phase = SAVE_FAILED;
        saving->due_at = world->now.monotonic + MIN(world->policy.checkpoint, RETRY_AFTER_MS);
        world->stats.checkpoints_failed++;
        if (!was_failing)
            fbi_world_tell(world, FB_EVENT_STORE_FAILED, NULL, saving->error.message);
    }
}

static void commit(struct saving *saving)
{
    if (checkpoint_count(&saving->checkpoint) == 0)
        return;
    saving->phase = SAVE_COMMITTING;
    saving->job = (struct job){.run = run_commit, .finish = finish_commit};
    fbi_workers_give(saving->thread, &saving->job, LANE_URGENT);
}

void fbi_saving_tick(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    int64_t now = world->now.monotonic;
    int64_t tick_length = now - saving->last_tick;
    saving->last_tick = now;

    if (saving->phase == SAVE_FAILED && now >= saving->due_at) {
        commit(saving);
    } else if (saving->phase == SAVE_FILLING &&
               /* Better a little early than late: the next tick would be past the promised time. */
               (saving->hurried || now + tick_length > saving->due_at) && capture(world)) {
        saving->hurried = false;
        saving->due_at = now + world->policy.checkpoint;
        commit(saving);
    }
}

bool fbi_saving_flush(struct fb_world *world, struct fb_error *error)
{
    struct saving *saving = &world->saving;

    /* No commit is under way, so a checkpoint that failed can simply take the rest on board. */
    if (!capture(world))
        return fb_fail_memory(error);
    commit(saving);
    fb_world_settle(world);
    if (saving->phase == SAVE_FAILED)
        *error = saving->error;
    return saving->phase != SAVE_FAILED;
}

static void pass_on_warning(void *context, const struct fb_warning *warning)
{
    char message[PATH_MAX];
    snprintf(message, sizeof message, "%s: %s", warning->file, warning->message);
    fbi_world_tell(context, FB_EVENT_WARNING, NULL, message);
}

static bool note_stored_map(void *context, const struct stored_map *map)
{
    struct fb_world *world = context;
    struct fb_site *site = fb_world_site(world, NULL, map->path);
    if (!site)
        return strlen(map->path) >= FB_MAX_PATH || fb_fail_memory(&world->saving.error);
    site->stored = true;
    site->life = map->life;
    world->last_life = MAX(world->last_life, map->life);
    fbi_timers_set(&world->resets, &site->reset, map->reset_at);
    return true;
}

bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error)
{
    struct saving *saving = &world->saving;
    saving->last_tick = world->now.monotonic;
    saving->due_at = world->now.monotonic + world->policy.checkpoint;
    saving->store =
        fbi_store_open_writer(state, &(struct fb_warning_sink){pass_on_warning, world}, error);
    if (!saving->store)
        return false;

    /* Knowing which maps have squares spares every other load a query. */
    if (!fbi_store_read_maps(saving->store, note_stored_map, world, &saving->error)) {
        *error = saving->error;
        return false;
    }
    saving->thread =
        fbi_workers_start(1, "fb-store", world->hooks.wake, world->hooks.context, error);
    return saving->thread != NULL;
}

void fbi_saving_close(struct fb_world *world)
{
    fbi_workers_stop(world->saving.thread);
    fbi_store_close(world->saving.store);
    fbi_checkpoint_clear(&world->saving.checkpoint);
}

bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error)
{
    fb_world_settle(world);
    return fbi_store_read_players(world->saving.store, visit, context,
                                  &(struct fb_warning_sink){pass_on_warning, world}, error);
}

bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct checkpoint *checkpoint = &world->saving.checkpoint;
    struct change change = {.type = CHANGE_PLAYER, .x = record->x, .y = record->y};
    change.name = fbi_checkpoint_string(checkpoint, record->name);
    change.secret = fbi_checkpoint_string(checkpoint, record->secret);
    change.map = fbi_checkpoint_string(checkpoint, record->map);
    change.objects = fbi_checkpoint_string(checkpoint, record->inventory);
    return fbi_checkpoint_add(checkpoint, &change);
}

bool fb_world_forget_player(struct fb_world *world, const char *name)
{
    struct checkpoint *checkpoint = &world->saving.checkpoint;
    return fbi_checkpoint_add(checkpoint,
                              &(struct change){.type = CHANGE_FORGET_PLAYER,
                                               .name = fbi_checkpoint_string(checkpoint, name)});
}
