/* `store move`, which follows a renamed map, and `store give`, which hands out what is set
 * aside. */
#include "common/load/load.h"
#include "common/map/map.h"
#include "common/store/commit.h"
#include "common/store/players.h"
#include "common/update/offline.h"

#include <string.h>
#include <strings.h>

/* Each command first checks on a reader, so that a mistake neither makes a store nor upgrades one.
 * It then checks again, and changes the store, on the writer. */
struct command {
    bool (*check)(struct offline *offline);
    bool (*change)(struct offline *offline);
};

static bool run(const struct command *command, struct offline *offline,
                const struct fb_update_options *options)
{
    struct fb_error *error = offline->error;
    bool ok = fbi_offline_open(offline) &&
              (offline->store = fbi_store_open_reader(options->state, error)) &&
              command->check(offline);
    fbi_store_close(offline->store);
    offline->store = NULL;
    ok = ok &&
         (offline->store = fbi_open_writer_with_bases(options->state, options->folder,
                                                      &options->findings, error)) &&
         command->check(offline) &&
         fbi_store_end(offline->store,
                       fbi_store_begin(offline->store, error) && command->change(offline), error);
    fbi_store_close(offline->store);
    fbi_offline_close(offline);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Moving a map. */

struct moving {
    struct offline offline;
    struct renaming renaming;
    struct fb_move_census *census;
    struct fb_buffer targets;  /* The new paths of the stored maps. */
    char missing[FB_MAX_PATH]; /* A new path that the world lacks, or empty. */
};

/* Returns whether the path moves. */
static bool check_path(struct moving *moving, const char *path, char target[FB_MAX_PATH])
{
    bool moves = fbi_rename_path(&moving->renaming, path, target);
    if (!moves && *target)
        stpcpy(moving->missing, path_without_owner(target));
    return moves;
}

static bool check_player(void *context, const struct fb_player_record *player)
{
    struct moving *moving = context;
    moving->census->players += check_path(moving, player->map, (char[FB_MAX_PATH]){0});
    return true;
}

static bool check_move(struct offline *offline)
{
    struct moving *moving = CONTAINER_OF(offline, struct moving, offline);
    struct fb_move_census *census = moving->census;
    struct fb_error *error = offline->error;
    *census = (struct fb_move_census){0};
    fb_buffer_truncate(&moving->targets, 0);
    struct fb_buffer paths = {0};
    bool ok = fbi_store_read_players(offline->store, check_player, moving, NULL, error) &&
              fbi_offline_list_stored(offline, &paths);
    EACH_PATH (path, &paths) {
        char target[FB_MAX_PATH], further[FB_MAX_PATH];
        if (!ok || !check_path(moving, path, target))
            continue;
        ++*(path == path_without_owner(path) ? &census->maps : &census->private_maps);
        fb_buffer_append(&moving->targets, target, strlen(target) + 1);
        ok =
            !fbi_rename_path(&moving->renaming, target, further) ||
            fb_fail(error, FB_INVALID, "%s would become %s, which would itself move", path, target);
    }
    fb_buffer_free(&paths);
    if (!ok || census->maps + census->private_maps + census->players > 0)
        return ok && (!moving->targets.failed || fb_fail_memory(error));
    return *moving->missing
               ? fb_fail(error, FB_NOT_FOUND, "the world has no map %s", moving->missing)
               : fb_fail(error, FB_NOT_FOUND, "the store has nothing of %s", moving->renaming.from);
}

/* No map has such a path, so a map's rows can wait there within a transaction. */
#define PARKED "parked:"

struct parked_path {
    char text[sizeof PARKED + FB_MAX_PATH];
};

static struct parked_path parked(const char *path)
{
    struct parked_path result;
    stpcpy(stpcpy(result.text, PARKED), path);
    return result;
}

/* Players may have played under both paths. The rows of the new path were parked, and are now
 * merged on top of those that have come from the old path. */
static bool merge_parked(const struct offline *offline, const char *path)
{
    struct load load = fbi_offline_load(offline, path);
    struct parked_path rows = parked(path);
    load.must_merge = true;
    bool ok = fbi_load_recall(&load) && fbi_load_source(&load) && fbi_restore(&load, path) &&
              fbi_restore(&load, rows.text);
    size_t name = fbi_checkpoint_string(&load.changes, rows.text);
    ok = ok &&
         ((fbi_map_build_tails(load.map) &&
           fbi_checkpoint_add(&load.changes,
                              &(struct change){.type = CHANGE_FORGET_MAP, .name = name})) ||
          fb_fail_memory(offline->error)) &&
         fbi_offline_save(&load);
    fbi_offline_free(&load);
    return ok;
}

static bool move(struct offline *offline)
{
    struct moving *moving = CONTAINER_OF(offline, struct moving, offline);
    struct fb_buffer contested = {0};
    bool ok = true;
    EACH_PATH (target, &moving->targets) {
        bool has_rows = false;
        ok = ok && fbi_store_move_squares(offline->store, target, parked(target).text, &has_rows,
                                          offline->error);
        if (has_rows)
            fb_buffer_append(&contested, target, strlen(target) + 1);
    }
    ok = ok && (!contested.failed || fb_fail_memory(offline->error)) &&
         fbi_store_rename(offline->store, &moving->renaming, offline->error) &&
         fbi_take_missing_bases(offline->store, offline->folder, NULL, offline->error);
    EACH_PATH (path, &contested)
        ok = ok && merge_parked(offline, path);
    fb_buffer_free(&contested);
    return ok;
}

bool fb_store_move(const struct fb_update_options *options, const char *from, const char *to,
                   struct fb_move_census *census, struct fb_error *error)
{
    *census = (struct fb_move_census){0};
    struct moving moving = {.offline = {.folder = options->folder, .error = error},
                            .renaming.folder = options->folder,
                            .census = census};
    struct renaming *renaming = &moving.renaming;
    bool ok = fbi_resolve_map_path(from, renaming->from, error) &&
              fbi_resolve_map_path(to, renaming->to, error) &&
              (strcmp(renaming->from, renaming->to) != 0 ||
               fb_fail(error, FB_INVALID, "the old path and the new one are the same")) &&
              run(&(struct command){check_move, move}, &moving.offline, options);
    fb_buffer_free(&moving.targets);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Giving a player what is set aside. */

struct giving {
    const struct fb_update_options *options;
    struct offline offline;
    const char *name;
    int x, y;
    char path[FB_MAX_PATH];
    bool has_player, has_given, is_checking;

    /* The player's record, whose inventory is still open at the end of the checkpoint's text. */
    struct checkpoint out;
    struct change record;
};

static bool find_player(void *context, const struct fb_player_record *player)
{
    struct giving *giving = context;
    if (giving->has_player || !*player->secret || strcasecmp(player->name, giving->name) != 0)
        return true;
    giving->has_player = true;
    giving->record = fbi_checkpoint_player(&giving->out, CHANGE_PLAYER, player);
    giving->record.objects = giving->out.text.length;
    fb_buffer_puts(&giving->out.text, player->inventory);
    return true;
}

/* Creatures and furniture stay aside, because nobody could put them down again. */
static bool take_item(void *context, const struct fb_displaced *displaced)
{
    struct giving *giving = context;
    const struct fb_object *thing = displaced->thing;
    if ((displaced->fate != FB_FATE_GOES_ASIDE && displaced->fate != FB_FATE_STAYS_ASIDE) ||
        (giving->x >= 0 && (displaced->x != giving->x || displaced->y != giving->y)) ||
        !(object_is_item(thing) || fb_object_is(thing, FB_TRAIT_PLACEHOLDER)))
        return false;
    giving->has_given = true;
    if (giving->is_checking)
        return false;
    if (giving->options->visit)
        giving->options->visit(giving->options->context, displaced);
    fbi_write_object_start(&giving->out.text, thing);
    fbi_write_objects(&giving->out.text, thing->inventory);
    fbi_write_object_end(&giving->out.text);
    return true;
}

static bool take_from_map(struct giving *giving, bool is_checking)
{
    struct load load = fbi_offline_load(&giving->offline, giving->path);
    load.watcher = (struct merge_watcher){take_item, giving};
    giving->is_checking = is_checking;
    giving->has_given = false;
    bool ok = fbi_offline_merge(&load) &&
              (giving->has_given ||
               fb_fail(giving->offline.error, FB_NOT_FOUND,
                       "no item is set aside from %s%s (a private copy's path begins with /~OWNER)",
                       giving->x >= 0 ? "that square of " : "", giving->path)) &&
              (is_checking || fbi_offline_save(&load));
    fbi_offline_free(&load);
    return ok;
}

static bool check_gift(struct offline *offline)
{
    struct giving *giving = CONTAINER_OF(offline, struct giving, offline);
    giving->has_player = false;
    fbi_checkpoint_clear(&giving->out);
    return fbi_store_read_players(offline->store, find_player, giving, NULL, offline->error) &&
           (giving->has_player || fb_fail(offline->error, FB_NOT_FOUND,
                                          "the store has no character `%s`", giving->name)) &&
           take_from_map(giving, true);
}

static bool give(struct offline *offline)
{
    struct giving *giving = CONTAINER_OF(offline, struct giving, offline);
    return take_from_map(giving, false) &&
           (fbi_checkpoint_add_objects(&giving->out, giving->record, giving->record.objects) ||
            fb_fail_memory(offline->error)) &&
           fbi_store_apply(offline->store, &giving->out, offline->error);
}

bool fb_store_give(const struct fb_update_options *options, const char *player, const char *map,
                   int x, int y, struct fb_error *error)
{
    struct giving giving = {.options = options,
                            .offline = {.folder = options->folder, .error = error},
                            .name = player,
                            .x = x,
                            .y = y};
    bool ok = fbi_resolve_map_path(map, giving.path, error) &&
              run(&(struct command){check_gift, give}, &giving.offline, options);
    fbi_checkpoint_clear(&giving.out);
    return ok;
}
