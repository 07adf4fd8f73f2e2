/* What an operator does after an update: re-pointing a renamed map, and handing out what is aside.
 */
#include "common/store/commit.h"
#include "common/store/players.h"
#include "common/store/rename.h"
#include "common/update/offline.h"

#include <string.h>
#include <strings.h>

/* Unlike a server, these commands make no store where there is none. */
static bool begin(struct offline *offline, const struct fb_update_options *options)
{
    struct store *reader = fbi_store_open_reader(options->state, offline->error);
    fbi_store_close(reader);
    return reader && fbi_offline_open(offline) &&
           (offline->store = fbi_open_writer_with_bases(options->state, options->folder,
                                                        &options->findings, offline->error));
}

static bool end(struct offline *offline, bool ok)
{
    ok = offline->store && fbi_store_end(offline->store, ok, offline->error);
    fbi_store_close(offline->store);
    fbi_offline_close(offline);
    return ok;
}

static bool resolve(const char *path, char resolved[FB_MAX_PATH], struct fb_error *error)
{
    return fb_path_resolve("/", path, resolved) ||
           fb_fail(error, FB_INVALID, "the map path is longer than %d bytes", FB_MAX_PATH - 1);
}

struct moving {
    struct offline offline;
    struct renaming renaming;
    struct fb_move_census *census;
    struct fb_buffer contested; /* The new paths that have been played on already. */
    bool is_refused;
};

/* Returns whether the path moves, and sets `is_refused` if it must not. */
static bool check_path(struct moving *moving, const char *path, char target[FB_MAX_PATH])
{
    char further[FB_MAX_PATH];
    if (moving->is_refused || !fbi_rename_path(&moving->renaming, path, target))
        return false;
    if (!fb_folder_has(moving->offline.folder, target))
        moving->is_refused = !fb_fail(moving->offline.error, FB_NOT_FOUND,
                                      "the world has no map %s for %s to become", target, path);
    else if (fbi_rename_path(&moving->renaming, target, further))
        moving->is_refused = !fb_fail(moving->offline.error, FB_INVALID,
                                      "%s would become %s, which would itself move", path, target);
    return true;
}

static bool check_player(void *context, const struct fb_player_record *player)
{
    struct moving *moving = context;
    moving->census->players += check_path(moving, player->map, (char[FB_MAX_PATH]){0});
    return true;
}

/* What was done under the new path is set aside, and the map's next merge brings it back. */
static bool make_way(struct moving *moving, const char *target)
{
    struct load load = fbi_offline_load(&moving->offline, target);
    load.is_gone = true;
    bool ok = fbi_offline_merge(&load) && fbi_offline_save(&load);
    if (load.was_merged)
        fb_buffer_append(&moving->contested, target, strlen(target) + 1);
    fbi_offline_free(&load);
    return ok && (!moving->contested.failed || fb_fail_memory(moving->offline.error));
}

static bool move_maps(struct moving *moving)
{
    struct offline *offline = &moving->offline;
    struct fb_move_census *census = moving->census;
    struct fb_buffer paths = {0};
    bool ok = fbi_offline_list_stored(offline, &paths);
    EACH_PATH (path, &paths) {
        char target[FB_MAX_PATH];
        if (!ok || !check_path(moving, path, target))
            continue;
        ++*(fb_path_split_private(path, NULL) ? &census->private_maps : &census->maps);
        ok = !moving->is_refused && make_way(moving, target);
    }
    fb_buffer_free(&paths);
    size_t rows = 0;
    ok = ok && !moving->is_refused &&
         fbi_store_rename(offline->store, &moving->renaming, &rows, offline->error) &&
         (rows > 0 || fb_fail(offline->error, FB_NOT_FOUND, "the store has nothing of %s",
                              moving->renaming.from)) &&
         fbi_take_missing_bases(offline->store, offline->folder, offline->error);
    EACH_PATH (path, &moving->contested)
        ok = ok && fbi_offline_force_merge(offline, path);
    return ok;
}

bool fb_store_move(const struct fb_update_options *options, const char *from, const char *to,
                   struct fb_move_census *census, struct fb_error *error)
{
    *census = (struct fb_move_census){0};
    struct moving moving = {.offline = {.folder = options->folder, .error = error},
                            .census = census};
    struct renaming *renaming = &moving.renaming;
    if (!resolve(from, renaming->from, error) || !resolve(to, renaming->to, error))
        return false;
    if (strcmp(renaming->from, renaming->to) == 0)
        return fb_fail(error, FB_INVALID, "the old path and the new one are the same");

    bool ok = begin(&moving.offline, options) &&
              fbi_store_read_players(moving.offline.store, check_player, &moving,
                                     &options->findings, error) &&
              fbi_store_begin(moving.offline.store, error) && move_maps(&moving);
    fb_buffer_free(&moving.contested);
    return end(&moving.offline, ok);
}

struct giving {
    const struct fb_update_options *options;
    struct offline offline;
    const char *name;
    int x, y;
    bool has_player, has_given;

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
    giving->record = (struct change){.type = CHANGE_PLAYER, .x = player->x, .y = player->y};
    giving->record.name = fbi_checkpoint_string(&giving->out, player->name);
    giving->record.secret = fbi_checkpoint_string(&giving->out, player->secret);
    giving->record.map = fbi_checkpoint_string(&giving->out, player->map);
    giving->record.objects = giving->out.text.length;
    fb_buffer_puts(&giving->out.text, player->inventory);
    return true;
}

/* Creatures and furniture stay aside, because nobody could put them down again. */
static void take_items(void *context, const struct fb_displaced *displaced,
                       struct fb_object **things)
{
    struct giving *giving = context;
    if ((displaced->fate != FB_FATE_GOES_ASIDE && displaced->fate != FB_FATE_STAYS_ASIDE) ||
        (giving->x >= 0 && (displaced->x != giving->x || displaced->y != giving->y)))
        return;
    struct fb_object *items = NULL;
    for (struct fb_object *object = fb_object_bottom(*things), *next; object; object = next) {
        next = object->above;
        if (object_is_item(object) || fb_object_is(object, FB_TRAIT_PLACEHOLDER)) {
            fbi_object_unlink(things, object);
            object_push(&items, object);
        }
    }
    struct fb_displaced given = *displaced;
    given.things = items;
    if (items && giving->options->visit)
        giving->options->visit(giving->options->context, &given);
    giving->has_given |= items != NULL;
    fbi_write_objects(&giving->out.text, items);
    fbi_objects_free(&giving->offline.heaps, items);
}

static bool give(struct giving *giving, const char *path)
{
    struct fb_error *error = giving->offline.error;
    struct load load = fbi_offline_load(&giving->offline, path);
    load.watcher = (struct merge_watcher){take_items, giving};
    bool ok = fbi_offline_merge(&load) &&
              (giving->has_given || fb_fail(error, FB_NOT_FOUND, "no item is set aside from %s%s",
                                            giving->x >= 0 ? "that square of " : "", path)) &&
              fbi_offline_save(&load) &&
              (fbi_checkpoint_add_objects(&giving->out, giving->record, giving->record.objects) ||
               fb_fail_memory(error)) &&
              fbi_store_apply(load.store, &giving->out, error);
    fbi_offline_free(&load);
    return ok;
}

bool fb_store_give(const struct fb_update_options *options, const char *player, const char *map,
                   int x, int y, struct fb_error *error)
{
    struct giving giving = {.options = options,
                            .offline = {.folder = options->folder, .error = error},
                            .name = player,
                            .x = x,
                            .y = y};
    char path[FB_MAX_PATH];
    bool ok = resolve(map, path, error) && begin(&giving.offline, options) &&
              fbi_store_read_players(giving.offline.store, find_player, &giving, &options->findings,
                                     error) &&
              (giving.has_player ||
               fb_fail(error, FB_NOT_FOUND, "the store has no character `%s`", player)) &&
              fbi_store_begin(giving.offline.store, error) && give(&giving, path);
    fbi_checkpoint_clear(&giving.out);
    return end(&giving.offline, ok);
}
