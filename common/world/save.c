/* Saving: from "this square has changed" to "it is on disk".
 *
 * A change only marks its square and its site. At the end of a tick in which a checkpoint is due,
 * the loop captures every marked square and every changed player. The store's thread commits that
 * as one transaction, so the store always shows the world as it stood at the end of some tick.
 *
 * If the commit fails, the same checkpoint is tried again until it goes through, while later
 * changes wait as marks on their maps. So nothing has to be undone, and an outage takes no more
 * memory the longer it lasts.
 *
 * A capture must fit in one pass of the loop. So long lists of objects are written beforehand as
 * pieces, a slice in each pass, and the capture writes only references and short remainders. When
 * many pieces have gathered they are committed by themselves, so that a large change is never held
 * in memory twice. */
#include <firebreak/edit.h>
#include <firebreak/player.h>

#include "common/base/util.h"
#include "common/load/bases.h"
#include "common/store/pieces.h"
#include "common/store/players.h"
#include "common/store/state.h"
#include "common/update/offline.h"
#include "common/world/world.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* -------------------------------------------------------------------------------------------------
 * Headroom: address space that is set aside so that saving goes on when memory runs out.
 *
 * It is never touched, so it costs no resident memory. It is given up a part at a time, because
 * whatever used up the rest of memory may take a part too. */

/* A part holds one transaction's worth of pieces, in a buffer that grows by doubling. */
enum { PART_SIZE = 2 << 20, HEADROOM_SIZE = 8 * PART_SIZE };

static void headroom_free(struct fb_world *world)
{
    if (world->headroom.size > 0)
        munmap(world->headroom.start, world->headroom.size);
    world->headroom.size = 0;
}

/* Makes the headroom whole if there is room for that, and returns whether it is whole. */
static bool headroom_fill(struct fb_world *world)
{
    if (world->headroom.size == HEADROOM_SIZE)
        return true;

    /* It is writable so that it also counts toward a limit on data, and on committed memory. */
    void *start =
        mmap(NULL, HEADROOM_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    headroom_free(world);
    world->headroom = (struct headroom){.start = start, .size = HEADROOM_SIZE};
    return true;
}

/* Call this when memory has run out. Returns false if no part was left to give up. */
static bool headroom_spend(struct fb_world *world)
{
    struct headroom *headroom = &world->headroom;
    if (headroom->size == 0)
        return false;
    if (headroom->size == HEADROOM_SIZE)
        headroom->most_objects = world->stats.objects;
    headroom->size -= PART_SIZE;
    munmap(headroom->start + headroom->size, PART_SIZE);
    return true;
}

void fbi_headroom_stop_objects(struct fb_world *world)
{
    if (world->headroom.size == HEADROOM_SIZE)
        headroom_spend(world);
    world->headroom.most_objects = world->stats.objects;
}

/* Objects that are freed after memory ran out leave room in their heap, even if it gives no address
 * space back. So there may be as many objects as there were at that moment. */
bool fbi_headroom_allows_objects(struct fb_world *world)
{
    return !world->headroom.most_objects || world->stats.objects < world->headroom.most_objects ||
           headroom_fill(world);
}

/* -------------------------------------------------------------------------------------------------
 * Keeping track of which objects in memory the store has as pieces. */

struct piece *fbi_piece_find(const struct fb_world *world, const struct fb_object *top)
{
    struct piece *piece;
    HASH_FIND_PTR(world->pieces.by_top, &top, piece);
    assert(piece);
    return piece;
}

void fbi_piece_move(struct piece *piece, struct fb_site *to)
{
    if (piece->site)
        DL_DELETE(piece->site->pieces, piece);
    if (to)
        DL_APPEND(to->pieces, piece);
    piece->site = to;
}

/* Records a copy of `like`, whose objects are in no piece yet. Returns false if memory ran out. */
static bool piece_add(struct fb_world *world, const struct piece *like)
{
    struct piece *piece = malloc(sizeof *piece);
    if (!piece)
        return false;
    *piece = *like;
    HASH_ADD_PTR(world->pieces.by_top, top, piece);
    if (!HASH_ADDED(piece)) {
        free(piece);
        return false;
    }
    const struct fb_map *map = fb_object_root(piece->top)->map;
    fbi_piece_move(piece, map ? map_of(map)->owner : NULL);
    for (struct fb_object *each = piece->top; each != piece->bottom->below; each = each->below)
        each->flags |= FB_OBJECT_SAVED;
    piece->top->flags |= FB_OBJECT_INDEXED;
    return true;
}

static void retire_record(struct fb_world *world, struct piece *piece)
{
    assert(world->pieces.by_top);
    HASH_DEL(world->pieces.by_top, piece);
    fbi_piece_move(piece, NULL);
    LL_PREPEND(world->pieces.retired, piece);
}

void fbi_piece_retire(struct fb_world *world, struct piece *piece)
{
    for (struct fb_object *each = piece->top; each != piece->bottom->below; each = each->below)
        if (object_is_stored(each))
            each->flags &= (uint8_t) ~(FB_OBJECT_SAVED | FB_OBJECT_INDEXED);
    retire_record(world, piece);
}

/* The piece that has `object` itself in its list, or NULL. */
static struct piece *piece_with(const struct fb_world *world, const struct fb_object *object)
{
    if (!(object->flags & FB_OBJECT_SAVED) || !object_is_stored(object))
        return NULL;
    struct piece *piece;
    while (!(piece = piece_from(world, object)))
        object = object->above;
    return piece;
}

static struct fb_object *holder_of(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_HELD ? object->holder : NULL;
}

void fbi_pieces_note_insertion(struct fb_world *world, const struct fb_object *object)
{
    const struct fb_object *above = object_is_stored(object) ? object->above : NULL;
    while (above && !object_is_stored(above))
        above = above->above;
    struct piece *piece = above ? piece_with(world, above) : NULL;
    if (piece)
        fbi_piece_retire(world, piece);
}

void fbi_pieces_note_handle(struct fb_world *world, const struct fb_object *object)
{
    for (; object; object = holder_of(object)) {
        struct piece *piece = piece_with(world, object);
        if (piece)
            piece->summary.must_be_walked = true;
    }
}

void fbi_site_retire_pieces(struct fb_site *site)
{
    while (site->pieces)
        retire_record(site->world, site->pieces);
}

static void pieces_free(struct fb_world *world)
{
    HASH_FREE_ALL(world->pieces.by_top, free);
    for (struct piece *piece; (piece = world->pieces.retired); free(piece))
        world->pieces.retired = piece->next;
    array_free(&world->pieces.holders);
}

/* -------------------------------------------------------------------------------------------------
 * Marking what the next checkpoint must save. */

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

/* Retires the pieces that cover the object, and those that cover its holders. */
static void retire_pieces_over(struct fb_world *world, struct fb_object *object)
{
    for (struct fb_object *each = object; each; each = holder_of(each)) {
        struct piece *piece = piece_with(world, each);
        if (piece)
            fbi_piece_retire(world, piece);
        else if (each != object)
            each->flags &= (uint8_t)~FB_OBJECT_SAVED;
    }
}

void fbi_object_note_change(struct fb_world *world, struct fb_object *object)
{
    retire_pieces_over(world, object);
    const struct fb_object *root = fb_object_root(object);
    if (!root->map)
        return;
    struct map *map = map_of(root->map);
    map_forget_note(map, root->x, root->y);
    if (root->flags & FB_OBJECT_TRANSIENT)
        return;
    map_will_change(map, root->x, root->y);
    fbi_site_note_unsaved(map->owner, UNSAVED_SQUARES);
    if (fbi_object_has_unique(object))
        map_mark(map, MARK_LASTING, root->x, root->y);
}

/* -------------------------------------------------------------------------------------------------
 * Writing lists of objects as text, and cutting long ones into pieces. */

enum cut_result { CUT_DONE, CUT_PAUSED, CUT_NO_MEMORY };

static struct list_summary write_range(const struct fb_world *world, struct fb_buffer *out,
                                       struct fb_object *top, const struct fb_object *end);

/* A weight stands for the work of writing: 1 for an object or a reference, and 1 more for about
 * this many bytes of attributes. */
enum { BYTES_PER_WEIGHT = 256 };

/* These are weights. Writing a full piece again takes about 50 microseconds, and a million objects
 * then need 2,000 references. A list that is lighter than SMALLEST_PIECE is cheaper to write with
 * its row than to keep track of. */
enum { SMALLEST_PIECE = 32, FULL_PIECE = 512 };

static void add_summary(struct list_summary *sum, struct list_summary part)
{
    sum->objects += part.objects;
    sum->has_unique |= part.has_unique;
    sum->has_unique_floor |= part.has_unique_floor;
    sum->must_be_walked |= part.must_be_walked;
}

static struct list_summary write_object(const struct fb_world *world, struct fb_buffer *out,
                                        const struct fb_object *object)
{
    fbi_write_object_start(out, object);
    struct list_summary summary = write_range(world, out, object->inventory, NULL);
    fbi_write_object_end(out);

    summary.objects++;
    summary.has_unique |= fb_object_is(object, MAY_BE_UNIQUE);
    summary.has_unique_floor =
        fb_object_is(object, FB_TRAIT_UNIQUE) && fb_object_is(object, FB_TRAIT_FLOOR);
    summary.must_be_walked |= (object->flags & FB_OBJECT_HAS_HANDLE) != 0;
    return summary;
}

/* Appends `top` and what lies below it, down to but without `end`, as the store keeps a list: each
 * piece in it is only a reference. */
static struct list_summary write_range(const struct fb_world *world, struct fb_buffer *out,
                                       struct fb_object *top, const struct fb_object *end)
{
    /* The text starts at the bottom, but a piece is found from its top. So the way down links the
     * pieces for the way up. */
    struct piece *next_piece = NULL;
    struct fb_object *object = NULL;
    for (struct fb_object *each = top; each != end; each = object->below) {
        struct piece *piece = piece_from(world, each);
        object = piece ? piece->bottom : each;
        if (piece)
            LL_PREPEND2(next_piece, piece, next_up);
    }

    struct list_summary summary = {0};
    for (; object; object = object == top ? NULL : object->above) {
        if (next_piece && object == next_piece->bottom) {
            char reference[REFERENCE_SIZE];
            fbi_spell_reference(next_piece->number, reference);
            fb_buffer_append(out, reference, sizeof reference);
            add_summary(&summary, next_piece->summary);
            summary.must_be_walked = true;
            object = next_piece->top;
            next_piece = next_piece->next_up;
        } else if (object_is_stored(object)) {
            add_summary(&summary, write_object(world, out, object));
        } else {
            summary.must_be_walked = true;
        }
    }
    return summary;
}

struct cutting {
    struct fb_world *world;
    struct checkpoint *out;
    size_t budget;
    enum cut_result result; /* CUT_DONE until something stops the work. */
};

static bool make_piece(struct cutting *cutting, struct piece *piece)
{
    struct checkpoint *out = cutting->out;
    struct checkpoint_mark mark = fbi_checkpoint_mark(out);
    piece->number = ++cutting->world->pieces.last_number;
    piece->summary = write_range(cutting->world, &out->text, piece->top, piece->bottom->below);
    struct change change = {.type = CHANGE_PIECE, .piece = piece->number};
    if (fbi_checkpoint_add_objects(out, change, mark.text) && piece_add(cutting->world, piece))
        return true;
    fbi_checkpoint_go_back(out, mark);
    return false;
}

/* Makes a piece of the loose objects in `draft` if they are enough, and empties it. Returns the
 * weight that they leave in their list. */
static size_t end_draft(struct cutting *cutting, struct piece *draft)
{
    size_t weight = draft->weight;
    if (weight >= SMALLEST_PIECE && cutting->result == CUT_DONE) {
        if (cutting->budget == 0)
            cutting->result = CUT_PAUSED;
        else if (!make_piece(cutting, draft))
            cutting->result = CUT_NO_MEMORY;
        cutting->budget -= MIN(cutting->budget, weight);
        weight = 1;
    }
    draft->weight = 0;
    return weight;
}

static size_t own_weight(const struct fb_object *object)
{
    return 1 + (kind_is_plain(object->kind) ? 0 : kind_of(object->kind)->size / BYTES_PER_WEIGHT);
}

/* Returns the weight of what is left to write of the list. */
static size_t cut_list(struct cutting *cutting, struct fb_object *top)
{
    if (!top)
        return 0;
    size_t left = 0;
    struct piece draft = {0};
    for (struct fb_object *each = top; each && cutting->result == CUT_DONE; each = each->below) {
        struct piece *piece = piece_from(cutting->world, each);

        /* Join small pieces, or a pile that grew slowly would have a great many of them. */
        if (piece && draft.weight >= SMALLEST_PIECE && draft.weight + piece->weight <= FULL_PIECE) {
            fbi_piece_retire(cutting->world, piece);
            piece = NULL;
        }
        if (piece) {
            left += end_draft(cutting, &draft) + 1;
            each = piece->bottom;
        } else if (!object_is_stored(each)) {
            left += end_draft(cutting, &draft);
        } else {
            draft.top = draft.weight > 0 ? draft.top : each;
            draft.bottom = each;
            draft.weight += own_weight(each) + cut_list(cutting, each->inventory);
            if (draft.weight >= FULL_PIECE)
                left += end_draft(cutting, &draft);
        }
    }
    return left + end_draft(cutting, &draft);
}

static void cut_squares(struct cutting *cutting, const struct map *map)
{
    for (struct mark_cursor at = {0};
         cutting->result == CUT_DONE && fbi_map_next_marked(map, MARK_CHANGED, &at);)
        cut_list(cutting, fb_map_top(&map->public, at.x, at.y));
}

static void cut_holders(struct cutting *cutting)
{
    struct pieces *pieces = &cutting->world->pieces;
    for (size_t count; (count = pieces->holders.count) > 0;) {
        struct fb_object *holder =
            fb_object_resolve(cutting->world, pieces->holders.items[count - 1]);
        if (holder)
            cut_list(cutting, holder->inventory);
        if (cutting->result != CUT_DONE)
            return;
        if (holder)
            holder->flags &= (uint8_t)~FB_OBJECT_INDEXED;
        array_truncate(&pieces->holders, count - 1);
    }
}

/* Adds pieces to `out` for the changed squares and for the holders that the host has named. It
 * pauses after about `budget` objects, and the next call finds what is left. */
static enum cut_result cut_changes(struct fb_world *world, struct checkpoint *out, size_t budget)
{
    struct cutting cutting = {world, out, budget, CUT_DONE};
    cut_holders(&cutting);
    for (const struct fb_site *site = world->saving.unsaved; site && cutting.result == CUT_DONE;
         site = site->next_unsaved)
        if (site->unsaved & UNSAVED_SQUARES)
            cut_squares(&cutting, site->map);
    return cutting.result;
}

/* -------------------------------------------------------------------------------------------------
 * Capturing all that has changed since the last checkpoint. */

/* This bounds a checkpoint's size after a great many pieces have been retired. The rest wait for
 * later checkpoints. */
enum { UNPINS_PER_CHECKPOINT = 4096 };

static bool add_site_change(struct checkpoint *checkpoint, enum change_type type,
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
    if (!add_site_change(checkpoint, CHANGE_MAP, site))
        return false;
    site->stored = true;

    struct map *map = site->map;
    size_t name = checkpoint->changes.items[checkpoint->changes.count - 1].name;
    fbi_map_forget_undone(map);
    if (!fbi_map_save_bases(map, checkpoint, name))
        return false;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = checkpoint->text.length;
        struct list_summary objects =
            write_range(site->world, &checkpoint->text, fb_map_top(&map->public, at.x, at.y), NULL);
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
        return add_site_change(checkpoint, CHANGE_DAMAGE, site);
    case UNSAVED_MERGE:
        return fbi_checkpoint_take_all(checkpoint, &site->job->load.changes);
    case UNSAVED_SQUARES:
        return capture_squares(checkpoint, site);
    case UNSAVED_DEADLINE:
        return add_site_change(checkpoint, CHANGE_DEADLINE, site);
    case UNSAVED_RESET:
        return add_site_change(checkpoint, site->level ? CHANGE_FORGET_MAP : CHANGE_RESET, site);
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
        world_report_work(world, FB_WORK_CAPTURE, site, began);
    }
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool saved = !world->hooks.save_players || world->hooks.save_players(world->hooks.context);
    world_report_work(world, FB_WORK_CAPTURE, NULL, began);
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

/* Adds every changed square and player to the commit job, which must not be running.
 *
 * Returns false, and adds none, if memory ran out or the host refused. What was captured then waits
 * in `saving.rows`, and the rest stays marked. The next call adds to it, and a later change to a
 * row replaces an earlier one.
 *
 * The order within a commit is pieces, then the rows that refer to them, then unpinning. */
static bool capture(struct fb_world *world)
{
    struct checkpoint *commit = &world->saving.commit.checkpoint;
    if (!capture_rows(world) || !fbi_checkpoint_take_all(commit, &world->saving.rows))
        return false;
    unpin_retired(&world->pieces, commit);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Committing a checkpoint on the store's thread. */

static void keep_notice(void *context, const struct fb_warning *warning)
{
    struct commit_job *job = context;
    snprintf(job->notice, sizeof job->notice, "%s: %s", warning->file, warning->message);
}

static bool commit(struct commit_job *job)
{
    /* A map that is gone from its source has no first state, so it keeps its squares. */
    struct checkpoint *checkpoint = &job->checkpoint;
    for (size_t i = 0; i < checkpoint->changes.count; i++) {
        struct change *change = &checkpoint->changes.items[i];
        if (change->type == CHANGE_RESET &&
            !fb_folder_has(job->folder, checkpoint->text.data + change->name))
            change->type = CHANGE_DEADLINE;
    }
    bool succeeded = fbi_store_commit(job->store, checkpoint, &job->error);
    fbi_store_note_commit(job->store, succeeded);
    return succeeded;
}

/* With an empty checkpoint it only looks after the store's files. */
static void run_commit(struct job *base, unsigned worker UNUSED)
{
    struct commit_job *job = CONTAINER_OF(base, struct commit_job, job);
    const struct fb_warning_sink notices = {keep_notice, job};
    const struct fb_observer *observer =
        &CONTAINER_OF(job, struct fb_world, saving.commit)->observer;
    int64_t began = observe_start(observer);
    *job->notice = '\0';
    job->had_changes = job->checkpoint.changes.count > 0;
    job->succeeded = fbi_store_check_files(job->store, &notices, &job->error);

    /* The second check is for a file that was lost during the commit. */
    if (job->succeeded && job->had_changes)
        job->succeeded = commit(job) && fbi_store_check_files(job->store, &notices, &job->error);
    else if (job->succeeded)
        fbi_store_empty_log(job->store);
    if (job->succeeded)
        fbi_checkpoint_clear(&job->checkpoint);
    observe_work(observer, "commit checkpoint", NULL, began, NULL);
}

/* -------------------------------------------------------------------------------------------------
 * Deciding when to cut, to capture and to commit. */

enum { RETRY_AFTER_MS = 1000, OVERDUE_AFTER_MS = 1000 };

/* A slice takes about half a millisecond. Pieces are committed by themselves only when there are
 * enough bytes of them to be worth a sync. */
enum { OBJECTS_PER_SLICE = 4096, BYTES_PER_COMMIT = 900 << 10 };

/* Cutting starts this many ticks before a checkpoint is due, so that it seldom delays one. */
enum { CUTTING_LEAD_TICKS = 3 };

static void finish_commit(struct job *job);

/* An empty checkpoint goes to the store's thread too, which must notice a lost file even then. */
static void start_commit(struct saving *saving)
{
    saving->phase = SAVE_COMMITTING;
    saving->commit.job = (struct job){.run = run_commit, .finish = finish_commit};
    fbi_workers_give(saving->thread, &saving->commit.job, LANE_URGENT);
}

static void finish_commit(struct job *job)
{
    struct fb_world *world = CONTAINER_OF(job, struct fb_world, saving.commit.job);
    struct saving *saving = &world->saving;
    if (*saving->commit.notice)
        world_emit(world, FB_EVENT_WARNING, NULL, saving->commit.notice);
    if (!saving->commit.succeeded && saving->commit.error.status == FB_NO_MEMORY &&
        headroom_spend(world)) {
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
            headroom_fill(world);
        }
        if (was_failing)
            world_emit(world, FB_EVENT_STORE_RECOVERED, NULL, "");
    } else {
        saving->phase = SAVE_FAILED;
        saving->due_at = world->now.monotonic + MIN(world->policy.checkpoint, RETRY_AFTER_MS);
        world->stats.checkpoints_failed++;
        if (!was_failing)
            world_emit(world, FB_EVENT_STORE_FAILED, NULL, saving->commit.error.message);
    }
}

/* Slices grow when the checkpoint is long overdue, or when new large changes keep setting the
 * cutting back, because saving matters more than a short pass of the loop. They do not grow for a
 * slow disk, which longer passes would not help. */
static size_t slice_size(const struct fb_world *world, unsigned setbacks)
{
    enum { PATIENCE_MS = 3000, DOUBLING_MS = 250, DOUBLINGS_PER_SETBACK = 3, MOST_DOUBLINGS = 12 };
    int64_t now = world->now.monotonic;
    int64_t late = now - MIN(world->saving.capture_owed_since, now);
    int64_t doublings =
        MAX(0, late - PATIENCE_MS) / DOUBLING_MS + (int64_t)setbacks * DOUBLINGS_PER_SETBACK;
    return (size_t)OBJECTS_PER_SLICE << MIN(doublings, MOST_DOUBLINGS);
}

/* Writes one slice, and returns whether that was the last. If it was not, the loop is woken for the
 * next, either now or when the pieces so far have been committed. */
static bool cut_slice(struct fb_world *world, size_t objects)
{
    struct saving *saving = &world->saving;
    struct checkpoint *pieces = &saving->commit.checkpoint;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    size_t before = pieces->changes.count;
    enum cut_result result = cut_changes(world, pieces, objects);
    if (pieces->changes.count > before)
        world_report_work(world, FB_WORK_CAPTURE, NULL, began);

    bool must_commit = result == CUT_NO_MEMORY ? pieces->changes.count > 0
                                               : pieces->text.length >= BYTES_PER_COMMIT;
    saving->lacks_memory = result == CUT_NO_MEMORY && !must_commit && !headroom_spend(world);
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
        cut_slice(world, slice_size(world, 0));
}

static bool start_checkpoint(struct fb_world *world)
{
    struct saving *saving = &world->saving;
    if (!capture(world)) {
        saving->lacks_memory = true;
        headroom_spend(world);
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
        if (!cut_slice(world, slice_size(world, had_caught_up ? saving->setbacks : 0)))
            saving->setbacks += was_due && had_caught_up;
        else if (is_due || was_due)
            start_checkpoint(world);
    }
}

uint64_t fb_world_request_checkpoint(struct fb_world *world)
{
    /* A checkpoint that has been captured already lacks the latest changes. */
    struct saving *saving = &world->saving;
    saving->hurried = true;
    return saving->committed + 1 + (saving->phase != SAVE_FILLING && !saving->is_only_pieces);
}

bool fb_world_has_committed(const struct fb_world *world, uint64_t checkpoint)
{
    return world->saving.committed >= checkpoint;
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
        if (world->headroom.size == 0)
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
    headroom_fill(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    saving->commit.folder = world->folder;
    saving->commit.store = fbi_open_writer_with_bases(state, world->folder, &warnings, error);
    if (!saving->commit.store ||
        !fbi_store_read_last_piece(saving->commit.store, &world->pieces.last_number, error))
        return false;
    fbi_store_unpin_leftovers(saving->commit.store);

    /* Damage may have destroyed a piece that some row still refers to. Numbering from the time
     * keeps a new piece from taking that piece's number. */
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
    pieces_free(world);
    headroom_free(world);
}

/* -------------------------------------------------------------------------------------------------
 * Reading the host's players, and adding them to the checkpoint that is being captured. */

bool fb_world_read_players(struct fb_world *world, fb_player_visitor *visit, void *context,
                           struct fb_error *error)
{
    fb_world_settle(world);
    struct fb_warning_sink warnings = fbi_world_warning_sink(world);
    bool ok = fbi_store_read_players(world->saving.commit.store, visit, context, &warnings, error);

    /* Maps that were due when the world opened began to reset before the host could refer to them,
     * so their resets have no numbers yet. */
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

bool fb_world_save_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct checkpoint *rows = &world->saving.rows;
    struct change change = fbi_checkpoint_player(rows, CHANGE_PLAYER, record);
    size_t start = rows->text.length;
    fb_buffer_puts(&rows->text, record->inventory);
    return fbi_checkpoint_add_objects(rows, change, start);
}

bool fb_world_move_player(struct fb_world *world, const struct fb_player_record *record)
{
    struct change change = fbi_checkpoint_player(&world->saving.rows, CHANGE_MOVE_PLAYER, record);
    return fbi_checkpoint_add(&world->saving.rows, &change);
}

bool fb_world_save_holder(struct fb_world *world, const struct fb_player_record *record,
                          struct fb_object *holder)
{
    assert(holder->flags & FB_OBJECT_TRANSIENT);
    struct checkpoint *rows = &world->saving.rows;
    struct change change = fbi_checkpoint_player(rows, CHANGE_PLAYER, record);
    size_t start = rows->text.length;
    write_range(world, &rows->text, holder->inventory, NULL);
    if (!fbi_checkpoint_add_objects(rows, change, start))
        return false;
    holder->flags |= FB_OBJECT_SAVED;
    return true;
}

void fb_world_expect_holder(struct fb_world *world, struct fb_object *holder)
{
    assert(holder->flags & FB_OBJECT_TRANSIENT);
    if (holder->flags & (FB_OBJECT_SAVED | FB_OBJECT_INDEXED))
        return;

    /* If memory runs out here, the capture writes the holder's contents in one go. */
    struct fb_handle handle = fb_object_handle(world, holder);
    if (handle.generation != 0 && array_push(&world->pieces.holders, handle))
        holder->flags |= FB_OBJECT_INDEXED;
    array_truncate(&world->pieces.holders, world->pieces.holders.count);
}

bool fb_world_forget_player(struct fb_world *world, const char *name)
{
    struct checkpoint *rows = &world->saving.rows;
    struct change change = {.type = CHANGE_FORGET_PLAYER,
                            .name = fbi_checkpoint_string(rows, name)};
    return fbi_checkpoint_add(rows, &change);
}

bool fb_world_save_roster_entry(struct fb_world *world, const struct fb_roster_entry *entry)
{
    struct checkpoint *rows = &world->saving.rows;
    struct change change = {.type = CHANGE_ROSTER,
                            .name = fbi_checkpoint_string(rows, entry->name),
                            .count = entry->seen_reset,
                            .last_visit = entry->last_visit,
                            .is_banned = entry->is_banned};
    return fbi_checkpoint_add(rows, &change);
}
