/* What a worker does to make a map: ask its source, then lay what is stored over it. */
#include "common/load/load.h"

#include "common/load/merge.h"
#include "common/load/treasure.h"
#include "common/map/map.h"
#include "common/source/cache.h"
#include "common/store/imports.h"
#include "common/store/read.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Strays' tags. */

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

/* -------------------------------------------------------------------------------------------------
 * Objects that an imported overlay adds to a map's first state.
 *
 * They lie under the stored squares as the source's own objects do, so a reset brings them back. */

/* Takes a loose list whose objects have their positions. Floors go just above a square's floor and
 * the rest on top. An object that is off the map goes to the nearest square. */
static void lay_overlay(struct map *map, struct fb_object *list)
{
    for (struct fb_object *object = fb_object_bottom(list), *next; object; object = next) {
        next = object->above;
        int x = MAX(0, MIN(object->x, map->public.width - 1));
        int y = MAX(0, MIN(object->y, map->public.height - 1));
        struct fb_object *below = fb_map_top(&map->public, x, y);
        while (fb_object_is(object, FB_TRAIT_FLOOR) && below &&
               !fb_object_is(below, FB_TRAIT_FLOOR))
            below = below->below;
        fbi_map_insert(map, object, x, y, below);
        map->public.objects += fbi_object_count(object);
    }
}

/* Adds the overlay that the store has for `load->map`, if any. */
static bool add_overlay(struct load *load)
{
    struct read_context reading = {
        .reader = load->context.reader,
        .name = fbi_store_file(load->store),
        .error = load->context.error,
        .archetypes = load->context.archetypes,
        .origin = load->map->origin,
    };
    struct fb_buffer text = {0};
    struct fb_object *list = NULL;
    bool is_damaged;
    bool ok = fbi_store_read_overlay(load->store, load->path, &text, &is_damaged, reading.error) &&
              (text.length == 0 ||
               fbi_read_objects(&reading, (struct span){text.data, text.length}, &list));
    fb_buffer_free(&text);
    if (is_damaged)
        fb_warn(load->context.warnings, "damaged-row", reading.name, 0,
                "the overlay of %s is damaged, and is not used", load->path);
    fbi_list_count_kinds(load->map, list);
    lay_overlay(load->map, list);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Laying the stored squares over the source. Usually a stored square replaces the source's square.
 * After a reset, only its unique objects replace the source's unique objects. If the source has
 * changed, the two are merged; see merge.h. */

struct restoring {
    struct load *load;
    const char *path; /* Under which the rows are stored. */
    played_squares squares;
    size_t played; /* These come first, in the order of their positions. */
    bool must_merge, has_things_aside;
};

static struct fb_object *keep_uniques(struct map *map, struct fb_object *list)
{
    struct fb_object *kept = NULL;
    fbi_list_take_uniques(&list, map->public.path, false, &kept);
    fbi_list_free(map, list);
    return kept;
}

static bool stands_for(const struct fb_object *stored, const struct fb_object *published)
{
    return !(stored->flags & FB_OBJECT_PLACED) &&
           strcmp(fb_object_archetype_name(stored), fb_object_archetype_name(published)) == 0 &&
           strcmp(fb_object_name(stored), fb_object_name(published)) == 0;
}

/* Gives the published object the kind and the contents of the stored one, which is unlinked and is
 * then freed. That way the object keeps its place, in a chest or under a floor. */
static void exchange(struct map *map, struct fb_object *published, struct fb_object *stored)
{
    struct fb_object was = *published;
    map->public.objects += fbi_object_count(stored);
    published->kind = stored->kind;
    stored->kind = was.kind;
    fbi_object_adopt(published, stored->inventory);
    fbi_object_adopt(stored, was.inventory);
    fbi_list_discard(map, stored);
}

/* After a reset, a published unique object stays only if one of the stored ones matches it. */
static void renew_uniques(struct map *map, struct fb_object **top, struct fb_object **stored)
{
    for (struct fb_object *object = *top, *next; object; object = next) {
        next = object->below;
        if (!fb_object_is(object, MAY_BE_UNIQUE)) {
            renew_uniques(map, &object->inventory, stored);
            continue;
        }
        struct fb_object *match = *stored;
        while (match && !stands_for(match, object))
            match = match->below;
        if (match) {
            fbi_object_unlink(stored, match);
            exchange(map, object, match);
        } else {
            fbi_object_unlink(top, object);
            fbi_list_discard(map, object);
        }
    }
}

static void restore_in_place(struct map *map, struct played_square *square)
{
    if (!fb_map_contains(&map->public, square->x, square->y))
        return;
    struct fb_object **top = &map->public.columns[square->x][square->y];
    if (square->is_stale) {
        renew_uniques(map, top, &square->play);
    } else {
        fbi_list_discard(map, *top);
        *top = NULL;
    }
    fbi_list_lay_down(map, square->play, square->x, square->y);
    square->play = NULL;
    map_mark(map, MARK_BASED, square->x, square->y);
    fbi_map_note_lasting(map, square->x, square->y, square->lasting);
}

/* Only for a load with no world. A world's epochs are newer than the store's, so it removes expired
 * strays itself when it adopts the map. */
static bool drop_expired_strays(const struct load *load, struct fb_object **list)
{
    for (struct fb_object *object = *list, *next; object && load->without_world; object = next) {
        next = object->below;
        int64_t epoch;
        struct stored_map home;
        const char *path = fbi_stray_home(object, load->path, &epoch);
        bool is_overdue;
        if (path && (!fbi_store_read_map(load->store, path, &home, load->context.error) ||
                     !fbi_store_is_overdue(load->store, path, load->reset_before, &is_overdue,
                                           load->context.error)))
            return false;
        if (path && (home.epoch != epoch || is_overdue)) {
            fbi_list_take_uniques(&object->inventory, load->path, true, list);
            fbi_object_unlink(list, object);
            fbi_list_free(load->map, object);
        }
    }
    return true;
}

/* The source has warned of its own unknown archetypes. This warns of those that players brought. */
static void warn_of_unknown(const struct load *load, const struct played_square *square)
{
    for (const struct fb_object *object = square->play; object; object = object->below)
        for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
            if (fb_object_is(each, FB_TRAIT_PLACEHOLDER) &&
                (object->flags | each->flags) & FB_OBJECT_PLACED)
                fb_warn(load->context.warnings, "unknown-archetype", fbi_store_file(load->store), 0,
                        "unknown archetype `%s` on square %d,%d of %s; the object is kept, but "
                        "does nothing",
                        fb_object_archetype_name(each), square->x, square->y, load->path);
}

static bool parse(const struct load *load, struct span text, struct fb_object **list)
{
    struct read_context reading = load->context;
    reading.name = fbi_store_file(load->store);
    reading.origin = load->map->origin;
    reading.warnings = NULL;
    reading.observer = NULL;
    reading.profile = NULL;
    if (!fbi_read_objects(&reading, text, list))
        return false;
    fbi_list_count_kinds(load->map, *list);
    return true;
}

static struct played_square *add_square(struct restoring *restoring, enum square_state state,
                                        const struct stored_square *row)
{
    played_squares *squares = &restoring->squares;
    if (array_push(squares, (struct played_square){
                                .state = state, .x = row->x, .y = row->y, .lasting = row->lasting}))
        return &squares->items[squares->count - 1];
    fb_fail_memory(restoring->load->context.error);
    return NULL;
}

static bool skip_damaged(struct load *load, const struct stored_square *row, const char *what,
                         const char *outcome)
{
    load->found_damage = true;
    fb_warn(load->context.warnings, "damaged-row", fbi_store_file(load->store), 0,
            "%ssquare %d,%d of %s is damaged; it is kept aside%s", what, row->x, row->y, load->path,
            outcome);
    return true;
}

/* The square counts as baseless until its base is read, which only a merge does. */
static bool read_square(void *context, const struct stored_square *row)
{
    struct restoring *restoring = context;
    struct load *load = restoring->load;
    struct map *map = load->map;
    load->was_stored = true;
    if (row->damaged)
        return skip_damaged(load, row, "", ", and the published one is used");
    if (load->is_overdue && row->lasting == LASTS_NOT)
        return true;
    struct played_square *square = add_square(restoring, SQUARE_BASELESS, row);
    if (!square || !parse(load, row->objects, &square->play) ||
        !drop_expired_strays(load, &square->play))
        return false;

    /* The archetypes may have changed since the row was written, so its objects decide whether it
     * lasts. If a floor has ceased to be unique, what lies on it needs another place. */
    bool is_whole = fbi_list_lasts_whole(map, square->play, row->lasting == LASTS_WHOLE);
    restoring->must_merge |= row->lasting == LASTS_WHOLE && !is_whole;
    square->is_stale = row->lasting == LASTS_UNIQUES && (row->stale || load->is_overdue) &&
                       (!is_whole || lifetime_is_endless(map->lifetime));
    if (square->is_stale)
        square->play = keep_uniques(map, square->play);
    warn_of_unknown(load, square);
    return true;
}

static int by_position(const void *left, const void *right)
{
    const struct played_square *a = left, *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

static struct played_square *find_played(const struct restoring *restoring,
                                         const struct stored_square *row)
{
    struct played_square key = {.x = row->x, .y = row->y};
    return restoring->played == 0 ? NULL
                                  : bsearch(&key, restoring->squares.items, restoring->played,
                                            sizeof key, by_position);
}

static bool read_base(void *context, const struct stored_square *row)
{
    struct restoring *restoring = context;
    if (row->damaged)
        return skip_damaged(restoring->load, row, "the base of ", "");
    struct played_square *square = find_played(restoring, row);
    if (square)
        square->state = SQUARE_PLAYED;
    else if (!(square = add_square(restoring, SQUARE_UNPLAYED, row)))
        return false;
    square->was_covered = row->is_covered;
    return parse(restoring->load, row->objects, &square->base);
}

static bool read_aside(void *context, const struct stored_square *row)
{
    struct restoring *restoring = context;
    if (row->damaged)
        return skip_damaged(restoring->load, row, "what had no place on ", "");
    struct played_square *square = add_square(restoring, SQUARE_ASIDE, row);
    if (!square || !parse(restoring->load, row->base, &square->base) ||
        !parse(restoring->load, row->objects, &square->play))
        return false;
    square->has_moved = row->has_moved;
    square->changed = square->base ? square->play : NULL;
    return true;
}

/* Makes a stale square what the reset has left of it: its base, with play's unique objects. */
static bool renew(const struct load *load, struct played_square *square)
{
    struct map *map = load->map;
    bool uses_source =
        square->state == SQUARE_BASELESS && fb_map_contains(&map->public, square->x, square->y);
    struct fb_buffer text = {0};
    fbi_write_objects(&text,
                      uses_source ? fb_map_top(&map->public, square->x, square->y) : square->base);
    struct fb_object *renewed = NULL;
    bool ok = (!text.failed || fb_fail_memory(load->context.error)) &&
              parse(load, (struct span){fb_buffer_text(&text), text.length}, &renewed);
    fb_buffer_free(&text);
    if (!ok)
        return false;
    renew_uniques(map, &renewed, &square->play);
    for (struct fb_object *object = fb_object_bottom(square->play), *next; object; object = next) {
        next = object->above;
        object_push(&renewed, object);
    }
    square->play = renewed;
    square->is_stale = false;
    return true;
}

static bool merge(struct restoring *restoring)
{
    struct load *load = restoring->load;
    struct fb_error *error = load->context.error;
    played_squares *squares = &restoring->squares;
    if (!fbi_store_read_bases(load->store, restoring->path, read_base, restoring, error) ||
        !fbi_store_read_aside(load->store, restoring->path, read_aside, restoring, error))
        return false;
    if (squares->count == 0)
        return true;
    for (size_t i = 0; i < restoring->played && !load->is_gone; i++)
        if (squares->items[i].is_stale && !renew(load, &squares->items[i]))
            return false;
    struct change clear = {.type = CHANGE_CLEAR,
                           .name = fbi_checkpoint_string(&load->changes, load->path)};
    if ((!load->was_merged && !fbi_checkpoint_add(&load->changes, &clear)) ||
        !(load->is_gone ? fbi_merge_with_nothing : fbi_merge)(load, squares))
        return fb_fail_memory(error);
    load->was_stored = load->was_merged = true;

    struct fb_map *map = &load->map->public;
    map->objects = 0;
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            for (const struct fb_object *each = fb_map_top(map, x, y); each; each = each->below)
                map->objects += fbi_object_count(each);
    return true;
}

/* Even with an unchanged source, what is set aside may call for a merge. A reset may have renewed
 * an object that a row says was taken, or a change to the archetypes may have made a floor unique
 * again. */
static bool check_aside_row(void *context, const struct stored_square *row)
{
    struct restoring *restoring = context;
    const struct played_square *square = find_played(restoring, row);
    restoring->must_merge |= row->has_moved && (!square || square->is_stale);
    restoring->has_things_aside |= row->has_things;
    return true;
}

static bool check_aside(struct restoring *restoring)
{
    struct load *load = restoring->load;
    struct room room = {0};
    bool ok = fbi_store_read_aside(load->store, restoring->path, check_aside_row, restoring,
                                   load->context.error);
    if (ok && restoring->has_things_aside) {
        ok = fbi_room_open(&room, load->map) || fb_fail_memory(load->context.error);
        restoring->must_merge |= ok && fbi_room_find_lasting(&room, &(int){0}, &(int){0});
    }
    fbi_room_close(&room);
    return ok;
}

bool fbi_restore(struct load *load, const char *path)
{
    struct restoring restoring = {.load = load, .path = path, .must_merge = load->must_merge};
    played_squares *squares = &restoring.squares;
    struct stored_map stored;
    bool ok =
        fbi_store_read_map(load->store, path, &stored, load->context.error) &&
        fbi_store_read_squares(load->store, path, read_square, &restoring, load->context.error);
    restoring.played = squares->count;
    if (load->is_gone)
        load->map->source_hash = stored.source_hash;
    load->was_stored |= stored.source_hash != 0;
    restoring.must_merge |= stored.source_hash != load->map->source_hash;
    ok = ok && (restoring.must_merge || !stored.has_aside || check_aside(&restoring));
    if (ok && restoring.must_merge)
        ok = merge(&restoring);
    else
        for (size_t i = 0; ok && i < squares->count; i++)
            restore_in_place(load->map, &squares->items[i]);

    for (size_t i = 0; i < squares->count; i++) {
        fbi_list_free(load->map, squares->items[i].base);
        fbi_list_free(load->map, squares->items[i].play);
    }
    array_free(squares);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * The steps of a load. */

struct recalling {
    struct load *load;
    bool has_details;
};

static bool recall_details(void *context, const struct map_details *details)
{
    struct recalling *recalling = context;
    recalling->has_details = true;
    recalling->load->resets = details->resets;
    return !*details->level_key || (recalling->load->parameters = strdup(details->parameters)) ||
           fb_fail_memory(recalling->load->context.error);
}

bool fbi_load_recall(struct load *load)
{
    struct recalling recalling = {load, false};
    struct fb_error *error = load->context.error;
    struct world_details world;
    if (!fbi_store_read_world(load->store, &world, error) ||
        !fbi_store_read_details(load->store, load->path, recall_details, &recalling, error) ||
        !fbi_store_is_overdue(load->store, load->path, load->reset_before, &load->is_overdue,
                              error))
        return false;
    load->store_seed = world.seed;
    load->resets += load->is_overdue && recalling.has_details;
    return !load->parameters || !load->is_overdue ||
           fb_fail(error, FB_NOT_FOUND, "%s: the level has reset, and is gone", load->path);
}

static bool give_up(struct load *load)
{
    fbi_map_free(load->map);
    load->map = NULL;
    return false;
}

bool fbi_load_source(struct load *load)
{
    char name[PATH_MAX];
    load->context.name = name;
    load->seed = fbi_map_seed(load->store_seed, load->path, load->resets);
    struct map_request request = {
        .path = load->path, .parameters = load->parameters, .seed = load->seed};
    load->map = fbi_make_map(load->folder, request, name, &load->context);
    load->context.name = load->path;
    if (!load->map)
        return false;

    /* A map that never resets keeps its first seed and is never overdue. That was not known until
     * its header had been read. */
    if (lifetime_is_endless(load->map->lifetime)) {
        load->seed = fbi_map_seed(load->store_seed, load->path, 0);
        load->is_overdue = false;
    }
    if (load->treasures)
        fbi_map_rate_difficulty(load->map);
    if (!load->store)
        return true;
    profile_enter(load->context.profile, FB_PHASE_STORED);
    return !load->may_have_overlay || add_overlay(load) || give_up(load);
}

/* Tails come last, because a stored square or a roll may bring a head, or take one away. */
static bool complete(struct load *load)
{
    if (load->store && !fbi_restore(load, load->path))
        return false;
    if (load->treasures) {
        profile_enter(load->context.profile, FB_PHASE_PARSE);
        if (!fbi_map_roll_treasure(load->map, load->treasures, load->seed, &load->context))
            return fb_fail_memory(load->context.error);
    }
    profile_enter(load->context.profile, FB_PHASE_TAILS);
    return fbi_map_build_tails(load->map) || fb_fail_memory(load->context.error);
}

bool fbi_load(struct load *load)
{
    if (!fbi_load_source(load) || !complete(load))
        return give_up(load);
    fbi_map_close_group(load->map);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Loading a map on a worker, and later freeing it on one. */

bool fbi_worker_tools_open(struct worker_tools *tools, const struct store *writer,
                           struct fb_error *error)
{
    tools->reader = fbi_reader_create();
    if (!tools->reader)
        return fb_fail_memory(error);
    tools->store = fbi_store_open_follower(writer, error);
    return tools->store != NULL;
}

void fbi_worker_tools_close(struct worker_tools *tools)
{
    fbi_reader_destroy(tools->reader);
    fbi_store_close(tools->store);
}

/* The most that one load passes on. `firebreak check` is the place to see them all. */
enum { MAX_WARNINGS = 10 };

static void keep_warning(void *context, const struct fb_warning *warning)
{
    struct load_job *job = context;
    bool may_be_many = warning->line > 0 || strcmp(warning->code, "unknown-archetype") == 0;
    if (may_be_many && ++job->warning_count > MAX_WARNINGS)
        return;
    if (warning->line > 0)
        fb_buffer_printf(&job->warnings, "%s:%u: %s%c", warning->file, warning->line,
                         warning->message, '\0');
    else
        fb_buffer_printf(&job->warnings, "%s: %s%c", warning->file, warning->message, '\0');
}

void fbi_load_job_run(struct job *base, unsigned worker)
{
    struct load_job *job = CONTAINER_OF(base, struct load_job, job);
    if (job->hooks->before_load)
        job->hooks->before_load(job->hooks->context, job->load.path);

    struct fb_error error;
    job->load.store = job->stored ? job->tools[worker].store : NULL;
    job->load.context.reader = job->tools[worker].reader;
    job->load.context.warnings = &(struct fb_warning_sink){keep_warning, job};
    job->load.context.error = &error;
    job->load.context.uncompiled = &job->uncompiled;

    /* An observer is told of this load's phases alone, and the host's profile sums many loads. */
    struct fb_load_profile own = {0}, *shared = job->load.context.profile;
    if (job->observer->worked)
        job->load.context.profile = &own;

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    profile_enter(job->load.context.profile, FB_PHASE_OPEN);
    bool loaded = fbi_load(&job->load);
    profile_stop(job->load.context.profile);
    job->nanoseconds = clock_ns(CLOCK_MONOTONIC) - start;
    job->load.context.profile = shared;
    for (size_t i = 0; shared && i < FB_PHASES; i++) {
        shared->phases[i].nanoseconds += own.phases[i].nanoseconds;
        shared->phases[i].page_faults += own.phases[i].page_faults;
    }
    observe_work(job->observer, "load", job->load.path, start, own.phases);
    if (!loaded)
        job->failure = strdup(error.message);
}

void fbi_load_job_free(struct job *base, unsigned worker UNUSED)
{
    struct load_job *job = CONTAINER_OF(base, struct load_job, job);
    int64_t began = observe_start(job->observer);
    fbi_map_free(job->load.map);
    observe_work(job->observer, "free", NULL, began, NULL);
    fbi_checkpoint_clear(&job->load.changes);
    fb_buffer_free(&job->warnings);
    fbi_wanted_free_all(&job->uncompiled);
    free(job->failure);
    free(job);
}
