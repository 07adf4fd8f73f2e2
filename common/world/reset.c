/* How long each map lasts, and returning it to its first state. That includes removing its monsters
 * from the other maps that they have wandered to. */
#include <firebreak/edit.h>

#include "common/source/source.h"
#include "common/store/read.h"
#include "common/world/world.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Reset groups.
 *
 * Each member has a deadline of its own, and the group resets at the latest of them. A member whose
 * deadline passes before that merely loses it. So a visit costs the same however large the group
 * is, and writes one row. */

static void offer_deadline(struct reset_group *group, struct fb_site *member)
{
    if (member->reset.due > (group->latest ? group->latest->reset.due : 0))
        group->latest = member;
}

static void find_latest(struct reset_group *group)
{
    group->latest = NULL;
    for (struct fb_site *member = group->members; member; member = member->next_in_group)
        offer_deadline(group, member);
}

void fbi_site_set_timer(struct fb_site *site, int64_t due)
{
    bool is_sooner = due < site->reset.due;
    fbi_timers_set(&site->world->resets, &site->reset, due);
    if (site->group && site->group->latest == site && is_sooner)
        find_latest(site->group);
    else if (site->group)
        offer_deadline(site->group, site);
}

int64_t fbi_site_reset_time(const struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime) || site->holds > 0)
        return 0;
    if (!site->group)
        return site->reset.due;
    return site->group->held == 0 && site->group->latest ? site->group->latest->reset.due : 0;
}

void fbi_site_leave_group(struct fb_site *site)
{
    struct reset_group *group = site->group;
    if (!group)
        return;
    site->group = NULL;
    group->held -= site->holds > 0;
    DL_DELETE2(group->members, site, prev_in_group, next_in_group);
    if (!group->members) {
        HASH_DEL(site->world->groups, group);
        free(group);
    } else if (group->latest == site) {
        find_latest(group);
    }
}

static struct reset_group *find_or_add_group(struct fb_world *world, struct span name)
{
    struct reset_group *group;
    HASH_FIND(hh, world->groups, name.text, (unsigned)name.length, group);
    if (group || !(group = calloc(1, sizeof *group + name.length + 1)))
        return group;
    memcpy(group->name, name.text, name.length);
    HASH_ADD_KEYPTR(hh, world->groups, group->name, (unsigned)name.length, group);
    if (HASH_ADDED(group))
        return group;
    free(group);
    return NULL;
}

bool fbi_site_join_group(struct fb_site *site, struct span name)
{
    struct reset_group *group = name.length > 0 ? find_or_add_group(site->world, name) : NULL;
    if (name.length > 0 && !group)
        return false;
    if (group == site->group)
        return true;
    fbi_site_leave_group(site);
    if (group) {
        site->group = group;
        group->held += site->holds > 0;
        DL_APPEND2(group->members, site, prev_in_group, next_in_group);
        offer_deadline(group, site);
    }
    return true;
}

/* With an empty name, whether the site is in no group. */
static bool is_in_group(const struct fb_site *site, struct span name)
{
    if (!site->group)
        return name.length == 0;
    return strlen(site->group->name) == name.length &&
           memcmp(site->group->name, name.text, name.length) == 0;
}

/* Another member of the site's group that can reset, or NULL. */
static struct fb_site *other_member(const struct fb_site *site)
{
    struct fb_site *member = site->group ? site->group->members : NULL;
    while (member && (member == site || lifetime_is_endless(member->lifetime)))
        member = member->next_in_group;
    return member;
}

const char *fb_site_reset_group(const struct fb_site *site)
{
    return site->group ? site->group->name : NULL;
}

struct fb_site *fb_site_held_in_group(const struct fb_site *site)
{
    if (!site->group || site->group->held == (site->holds > 0))
        return NULL;
    struct fb_site *member = site->group->members;
    while (member == site || member->holds == 0)
        member = member->next_in_group;
    return member;
}

/* -------------------------------------------------------------------------------------------------
 * When each map is next due to reset.
 *
 * Deadlines are in steady time, which starts as the wall time at which the world opened and then
 * runs with the monotonic clock. So setting the wall clock moves none of them. The store needs wall
 * time, and gets steady time plus `steady.shift`, which is how far the wall clock has been set. */

/* The two clocks are read one after the other, so a smaller difference between them does not show
 * that the wall clock was set. */
enum { LEAST_SHIFT_MS = 500 };

void fbi_deadlines_follow_clock(struct fb_world *world, size_t limit)
{
    int64_t shift = world->now.wall - world_steady_time(world);
    if (llabs(shift - world->steady.shift) >= LEAST_SHIFT_MS) {
        world->steady.shift = shift;
        world->steady.next_to_store = world->sites;
    }
    for (struct fb_site *site; limit > 0 && (site = world->steady.next_to_store); limit--) {
        if ((site->stored || site->has_details) && site->reset.due)
            fbi_site_note_unsaved(site, UNSAVED_DEADLINE);
        world->steady.next_to_store = site->hh.next;
    }
}

static void set_deadline(struct fb_site *site, int64_t due)
{
    /* An untouched map has no row in the store yet. Writing its details makes the row that keeps
     * the deadline. */
    if (site->has_details && !site->reset.due)
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    fbi_site_set_timer(site, due);
    if (site->stored || site->has_details)
        fbi_site_note_unsaved(site, UNSAVED_DEADLINE);
}

static int64_t timeout_of(const struct fb_site *site)
{
    return MAX(site->reset_timeout, 1) * INT64_C(1000);
}

/* Sets the deadline to a whole timeout from now. */
static void restart_deadline(struct fb_site *site)
{
    set_deadline(site, world_steady_time(site->world) + timeout_of(site));
}

void fbi_deadline_note_visit(struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime))
        return;
    if (site->reset_overdue && site->holds == 0)
        set_deadline(site, world_steady_time(site->world));
    else if (!site->fixed_reset || !site->reset.due)
        restart_deadline(site);
}

void fbi_deadline_ensure(struct fb_site *site)
{
    if (site->group ? !site->group->latest : !site->reset.due)
        restart_deadline(site);
}

void fbi_deadline_note_load(struct fb_site *site)
{
    if (lifetime_is_endless(site->lifetime) && site->reset.due) {
        set_deadline(site, 0);
        struct fb_site *other = other_member(site);
        if (other)
            fbi_deadline_ensure(other);
    }

    /* Until it is loaded, a level has the longest timeout. If its real timeout is shorter, the
     * deadline is brought forward. */
    if (site->level && site->reset.due > world_steady_time(site->world) + timeout_of(site))
        restart_deadline(site);

    /* A prefetch is no visit, so it does not put off a reset that is already set. */
    if (site->holds > 0)
        fbi_deadline_note_visit(site);
    else if (!lifetime_is_endless(site->lifetime))
        fbi_deadline_ensure(site);
}

int64_t fbi_deadline_to_store(const struct fb_site *site)
{
    if (!site->reset.due)
        return 0;

    /* A held map's deadline is extended only when it falls due, and the server may crash just
     * before that. Storing one more timeout makes the reset after a crash late, and never
     * early. */
    bool is_put_off = site->holds > 0 && !site->fixed_reset;
    return site->reset.due + site->world->steady.shift + (is_put_off ? timeout_of(site) : 0);
}

/* -------------------------------------------------------------------------------------------------
 * Learning from a map's header how long it lasts. */

bool fbi_site_learn_lifetime(struct fb_site *site, const struct map *map)
{
    if (!site->level && !is_in_group(site, map->reset_group)) {
        struct fb_site *other = other_member(site);
        if (!fbi_site_join_group(site, map->reset_group))
            return false;
        if (other)
            fbi_deadline_ensure(other);
        site->has_details = true;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    if (map->used_seed && !site->has_details && !lifetime_is_endless(map->lifetime)) {
        site->has_details = true;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    site->lifetime = map->lifetime;
    site->reset_timeout = map->public.reset_timeout;
    site->fixed_reset = map->public.fixed_reset;
    return true;
}

/* A file that cannot be read is left for its load to report. */
static bool learn_from_file(struct fb_site *site)
{
    struct fb_world *world = site->world;
    struct fb_error error;
    struct read_context context = world_read_context(world, &error);
    struct map *map = fbi_files_read_header(&world->folder->files, site->path, &context);
    if (!map)
        return error.status != FB_NO_MEMORY;
    bool ok = fbi_site_learn_lifetime(site, map);
    fbi_map_free(map);
    if (ok && lifetime_is_endless(site->lifetime))
        fbi_deadline_note_load(site);
    return ok;
}

bool fbi_world_learn_lifetimes(struct fb_world *world, struct fb_error *error)
{
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        if (site->stored && !site->level &&
            fbi_folder_source(world->folder, site->path) == &world->folder->files.source &&
            !learn_from_file(site))
            return fb_fail_memory(error);
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Beginning and ending the levels of random dungeons. */

/* Levels are numbered from a counter, which will never have more digits than this. So a file whose
 * name ends in a longer number cannot clash with a level's path, and is ignored. */
enum { MOST_DIGITS = 15 };

enum { LONGEST_NAME = 64 };

void fbi_levels_avoid_files(struct fb_world *world)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s" LEVELS_FOLDER, fb_folder_maps(world->folder));
    DIR *folder = opendir(name);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *end = strchr(entry->d_name, '\0'), *digits = end;
        while (digits > entry->d_name && isdigit((unsigned char)digits[-1]))
            digits--;
        int64_t number =
            digits < end && end - digits <= MOST_DIGITS ? strtoll(digits, NULL, 10) : -1;
        world->levels.last_number = MAX(world->levels.last_number, number + 1);
    }
    closedir(folder);
}

bool fbi_site_make_level(struct fb_site *site, const char *key, const char *parameters)
{
    struct level *level = malloc(sizeof *level + strlen(key) + 1 + strlen(parameters) + 1);
    if (!level)
        return false;
    *level = (struct level){.site = site};
    char *after_key = stpcpy(level->key, key) + 1;
    stpcpy(after_key, parameters);
    level->parameters = after_key;
    HASH_ADD_KEYPTR(hh, site->world->levels.by_key, level->key, (unsigned)strlen(key), level);
    if (!HASH_ADDED(level)) {
        free(level);
        return false;
    }
    site->level = level;
    site->lifetime = FB_LIFETIME_LEVEL;
    site->has_details = true;

    /* The first load tells the real timeout. Use the longest until then, so that the level cannot
     * reset too early. */
    site->reset_timeout = LONGEST_RESET;
    return true;
}

/* The level is gone from now on. Its site stays until the store has forgotten it too. */
static void end_level(struct fb_site *site)
{
    /* The record stays with the site, because a load may be reading its parameters. */
    HASH_DEL(site->world->levels.by_key, site->level);
    fbi_site_leave_group(site);
    site->lifetime = FB_LIFETIME_GONE;
    site->has_details = false;
    site->unsaved &= ~(unsigned)UNSAVED_DETAILS;
}

struct fb_site *fb_world_find_level(const struct fb_world *world, const char *key)
{
    struct level *level;
    HASH_FIND(hh, world->levels.by_key, key, (unsigned)strlen(key), level);
    return level ? level->site : NULL;
}

bool fb_world_is_level_path(const struct fb_world *world, const char *path)
{
    const struct fb_site *site = fb_world_find_site(world, NULL, path);
    return (site && site->level) ||
           (strncmp(path, LEVELS_FOLDER "/", strlen(LEVELS_FOLDER "/")) == 0 &&
            !fb_folder_has(world->folder, path));
}

/* If the name ends in a digit, an underscore goes before the number. Otherwise two levels could
 * get the same path. */
static void spell_level_path(const char *name, int64_t number, char path[FB_MAX_PATH])
{
    char *end = stpcpy(path, LEVELS_FOLDER "/");
    for (size_t i = 0; i < LONGEST_NAME && name[i]; i++)
        *end++ = (char)(isalnum((unsigned char)name[i]) || name[i] == '-' ? name[i] : '_');
    sprintf(end, "%s%04" PRId64, isdigit((unsigned char)end[-1]) ? "_" : "", number);
}

struct fb_site *fb_world_open_level(struct fb_world *world, const struct fb_level *level)
{
    struct fb_site *site = fb_world_find_level(world, level->key);
    if (site || !*level->key)
        return site;

    char path[FB_MAX_PATH];
    do
        spell_level_path(level->name, world->levels.last_number++, path);
    while (fb_world_find_site(world, NULL, path));
    world->levels.number_is_unsaved = true;
    site = fb_world_site(world, NULL, path);
    if (!site)
        return NULL;

    const char *group = level->beside && level->beside->group ? level->beside->group->name : path;
    if (!fbi_site_join_group(site, (struct span){group, strlen(group)}) ||
        !fbi_site_make_level(site, level->key, level->parameters)) {
        fbi_site_destroy(site);
        return NULL;
    }
    restart_deadline(site);
    return site;
}

/* -------------------------------------------------------------------------------------------------
 * Returning maps to their first state. */

int64_t fb_site_last_reset(const struct fb_site *site)
{
    return site->last_reset;
}

/* If memory runs out, the number is not stored. After a restart, the players who logged out on the
 * map are then not told of this reset. */
void fbi_site_number_reset(struct fb_site *site)
{
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    if (lifetime == FB_LIFETIME_GONE && site->last_reset)
        site->last_reset = 0;
    else if (lifetime == FB_LIFETIME_LEVEL ||
             (lifetime == FB_LIFETIME_RESETS && site->references > 0))
        site->last_reset = ++site->world->last_reset;
    else
        return;
    struct checkpoint *rows = &site->world->saving.rows;
    fbi_checkpoint_add(rows, &(struct change){.type = CHANGE_LAST_RESET,
                                              .name = fbi_checkpoint_string(rows, site->path),
                                              .count = site->last_reset});
}

/* A reset ends a level, unless `keeps_level` is set. The level then returns to its first state,
 * with the same seed. */
static void reset_one(struct fb_site *site, bool keeps_level)
{
    fbi_site_set_timer(site, 0);
    site->reset_overdue = false;

    /* The map's last changes are saved first, in the same transaction, because some may outlast the
     * reset. */
    if (site->stored || site->unsaved || site->has_details)
        fbi_site_note_unsaved(site, UNSAVED_RESET);
    if (site->level && keeps_level) {
        restart_deadline(site);
    } else if (site->level) {
        end_level(site);
    } else if (site->has_details) {
        site->resets++;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    fbi_site_number_reset(site);
    fbi_site_become(site, FB_SITE_RESETTING);
    fbi_site_end_epoch(site);
}

/* All the members reset within one tick, so that one checkpoint has them all. Returns how many
 * did. */
static size_t reset_group(struct reset_group *group, bool keeps_levels)
{
    size_t count = 0;

    /* Every deadline is about to go, so there is no point in looking for the next latest. */
    group->latest = NULL;
    for (struct fb_site *member = group->members; member; member = member->next_in_group)
        fbi_timers_set(&member->world->resets, &member->reset, 0);

    /* The group is freed when its last level ends. */
    for (struct fb_site *member = group->members, *next; member; member = next) {
        next = member->next_in_group;
        if (!lifetime_is_endless(member->lifetime)) {
            reset_one(member, keeps_levels);
            count++;
        }
    }
    return count;
}

void fb_site_reset(struct fb_site *site)
{
    if (site->lifetime == FB_LIFETIME_GONE)
        return;
    if (lifetime_is_endless(site->lifetime))
        fbi_site_become(site, FB_SITE_RESETTING);
    else if (site->group && !fb_site_held_in_group(site))
        reset_group(site->group, site->holds > 0);
    else
        reset_one(site, site->group || site->holds > 0);
}

/* Deals with a deadline that has passed, and returns how many maps that reset. */
static size_t meet_deadline(struct fb_site *site)
{
    struct reset_group *group = site->group;
    bool is_held = site->holds > 0 && (fb_site_map(site) || group);
    if (is_held || (group && group->latest == site && group->held > 0)) {
        site->reset_overdue = site->fixed_reset;
        restart_deadline(site);
        return 0;
    }
    if (group && group->latest != site) {
        site->reset_overdue = site->fixed_reset;
        fbi_site_set_timer(site, 0);
        return 0;
    }

    /* A map that is not in memory and has nothing stored needs no reset, unless the host refers to
     * it and so may want the event. */
    if (site->state == FB_SITE_ABSENT && !site->stored && !site->has_details &&
        site->references == 0) {
        fbi_site_set_timer(site, 0);
        return 0;
    }

    size_t count = 1;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    if (group)
        count = reset_group(group, false);
    else
        reset_one(site, site->holds > 0);
    world_report_work(site->world, FB_WORK_RESET, site, began);
    return count;
}

void fbi_reset_tick(struct fb_world *world, size_t limit)
{
    /* A map cannot be entered until its reset is committed, so no reset begins while the store is
     * failing. */
    if (!world->policy.reset || world->stats.store_failing)
        return;

    int64_t now = world_steady_time(world);
    struct timer *timer;
    for (size_t done = 0; done < limit && (timer = fbi_timers_due(&world->resets, now));) {
        size_t count = meet_deadline(CONTAINER_OF(timer, struct fb_site, reset));
        done += MAX(count, 1);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Strays: creatures that have left their home map. common/load/load.h says why they are tagged.
 *
 * A site keeps handles to its strays that are in memory, so a reset visits its own and no others.
 * A handle may be stale, be listed twice, or name a creature that has come home. */

static int by_slot(const void *left, const void *right)
{
    const struct fb_handle *a = left, *b = right;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

/* Without this, a creature that paces across an edge would make the list grow for ever. */
static void drop_stale_and_repeated(struct fb_site *home)
{
    array_sort(&home->strays, by_slot);
    struct fb_handle *handles = home->strays.items;
    size_t kept = 0;
    for (size_t i = 0; i < home->strays.count; i++)
        if (fb_object_resolve(home->world, handles[i]) &&
            (kept == 0 || handles[kept - 1].slot != handles[i].slot))
            handles[kept++] = handles[i];
    array_truncate(&home->strays, kept);
}

/* Adds a stray to its home's list. Returns false if memory ran out. */
static bool list_stray(struct fb_site *home, struct fb_object *stray)
{
    if (home->strays.count == home->strays.capacity) {
        drop_stale_and_repeated(home);

        /* Leave room for as many again, so that the list is seldom sorted. If there is no memory
         * for that, forget the failure: one more may still fit. */
        if (!array_make_room(&home->strays, home->strays.count + 1))
            array_truncate(&home->strays, home->strays.count);
    }
    struct fb_handle handle = fb_object_handle(home->world, stray);
    return handle.generation != 0 && array_push(&home->strays, handle);
}

bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to)
{
    /* A reset does not bring back a monster that is unique, stood on a unique floor, or was put
     * there by a player. So those need no tag. */
    if (object->flags & (FB_OBJECT_HELD | FB_OBJECT_PLACED) || !object->map || object->map == to ||
        !fb_object_is(object, FB_TRAIT_MONSTER) || fb_object_is(object, FB_TRAIT_UNIQUE) ||
        fb_map_has_unique_floor(object->map, object->x, object->y))
        return true;
    if (fb_object_text(object, FB_KEY_STRAYED_FROM)) {
        int64_t epoch;
        const char *path = fbi_stray_home(object, to->path, &epoch);
        struct fb_site *home = path ? fb_world_find_site(world, NULL, path) : NULL;
        return !home || list_stray(home, object);
    }

    struct fb_site *home = fb_map_site(object->map);
    if (!list_stray(home, object))
        return false;

    /* Using the time makes the epoch differ from all that this map has had before. */
    if (!home->epoch)
        home->epoch = world->last_epoch = MAX(world->now.wall, world->last_epoch + 1);
    char tag[STRAY_TAG_SIZE];
    fbi_stray_tag_format(tag, home->path, home->epoch);
    return fb_object_set(world, object, FB_KEY_STRAYED_FROM, tag);
}

/* Unique items that the stray carried off are dropped, as a reset does not bring them back. */
static void remove_stray(struct fb_world *world, struct fb_object *stray)
{
    for (struct fb_object *each = stray; (each = fb_object_walk(stray, each));) {
        if (fb_object_is(each, MAY_BE_UNIQUE)) {
            fb_object_drop(world, each, stray->map, stray->x, stray->y);
            each = stray;
        }
    }
    fb_object_destroy(world, stray);
}

void fbi_site_remove_expired_strays(struct fb_site *site)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_ACTOR, &at);) {
        struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y);
        while (object) {
            int64_t epoch;
            const char *path = fbi_stray_home(object, site->path, &epoch);
            struct fb_site *home = path ? fb_world_find_site(site->world, NULL, path) : NULL;
            if (path && (home ? home->epoch : 0) != epoch) {
                /* Its tails are removed too, and one of them may be the next object, so start again
                 * from the top. */
                remove_stray(site->world, object);
                object = fb_map_top(&site->map->public, at.x, at.y);
            } else {
                if (home)
                    list_stray(home, object);
                object = object->below;
            }
        }
    }
}

void fbi_site_end_epoch(struct fb_site *site)
{
    if (!site->epoch)
        return;
    site->epoch = 0;
    for (size_t i = 0; i < site->strays.count; i++) {
        struct fb_object *stray = fb_object_resolve(site->world, site->strays.items[i]);
        int64_t epoch;
        if (stray && !(stray->flags & FB_OBJECT_HELD) && stray->map &&
            fbi_stray_home(stray, stray->map->path, &epoch))
            remove_stray(site->world, stray);
    }
    array_free(&site->strays);
}
