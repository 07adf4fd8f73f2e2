#include "common/update/offline.h"

#include <firebreak/backend.h>

#include "common/load/bases.h"
#include "common/load/load.h"
#include "common/map/map.h"
#include "common/source/source.h"
#include "common/store/commit.h"
#include "common/store/imports.h"
#include "common/store/read.h"

#include <string.h>

bool fbi_offline_open(struct offline *offline)
{
    struct fb_heap_options options = fb_heap_defaults();
    return (offline->heaps.heaps[0] = fb_heap_create(fb_backend_at(0), &options, offline->error)) &&
           ((offline->reader = fbi_reader_create()) || fb_fail_memory(offline->error));
}

void fbi_offline_close(struct offline *offline)
{
    fbi_reader_destroy(offline->reader);
    fb_heap_destroy(offline->heaps.heaps[0]);
}

struct read_context fbi_offline_context(const struct offline *offline, const char *name)
{
    return (struct read_context){
        .reader = offline->reader,
        .name = name,
        .error = offline->error,
        .archetypes = fb_folder_archetypes(offline->folder),
        .origin = {.table = &offline->heaps},
    };
}

struct load fbi_offline_load(const struct offline *offline, const char *path)
{
    return (struct load){.folder = offline->folder,
                         .path = path,
                         .store = offline->store,
                         .may_have_overlay = true,
                         .context = fbi_offline_context(offline, path)};
}

void fbi_offline_free(struct load *load)
{
    fbi_map_free(load->map);
    fbi_checkpoint_clear(&load->changes);
    free((char *)load->parameters);
}

bool fbi_offline_merge(struct load *load)
{
    load->must_merge = true;
    if (!fbi_load_recall(load))
        return false;
    load->is_gone = !load->parameters && !fb_folder_has(load->folder, load->path);
    if (!load->is_gone)
        return fbi_load(load);

    /* The merge needs a map to count objects on, though it uses none of its squares. */
    struct fb_map like = {.path = load->path, .width = 1, .height = 1};
    load->map = fbi_map_create(&load->context.origin, &like, "");
    return (load->map || fb_fail_memory(load->context.error)) && fbi_restore(load, load->path);
}

static enum lasting lasting_of(const struct map *map, int x, int y)
{
    bool has_unique = false;
    for (const struct fb_object *each = fb_map_top(&map->public, x, y); each; each = each->below)
        has_unique |= fbi_object_has_unique(each);
    return square_lasting(map, x, y, fb_map_has_unique_floor(&map->public, x, y), has_unique);
}

/* Adds the map's own row, with its stored deadline and epoch. Sets `*name` for further rows. */
static bool add_map(const struct load *load, uint64_t source_hash, struct checkpoint *out,
                    size_t *name)
{
    struct stored_map record;
    if (!fbi_store_read_map(load->store, load->path, &record, load->context.error))
        return false;
    *name = fbi_checkpoint_string(out, load->path);
    struct change change = {.type = CHANGE_MAP,
                            .name = *name,
                            .source_hash = source_hash,
                            .reset_at = record.reset_at,
                            .epoch = record.epoch};
    return fbi_checkpoint_add(out, &change) || fb_fail_memory(load->context.error);
}

static bool add_squares(struct map *map, struct checkpoint *out, size_t name)
{
    fbi_map_forget_undone(map);
    bool ok = fbi_map_save_bases(map, out, name);
    for (struct mark_cursor at = {0}; ok && fbi_map_next_marked(map, MARK_CHANGED, &at);) {
        size_t start = out->text.length;
        fbi_write_objects(&out->text, fb_map_top(&map->public, at.x, at.y));
        struct change change = {.type = CHANGE_SQUARE,
                                .lasting = lasting_of(map, at.x, at.y),
                                .x = at.x,
                                .y = at.y,
                                .name = name};
        ok = fbi_checkpoint_add_objects(out, change, start);
    }
    return ok;
}

/* The same changes, in the same order, as a world makes after such a load. */
bool fbi_offline_save(struct load *load)
{
    if (!load->was_merged &&
        !fbi_map_next_marked(load->map, MARK_CHANGED, &(struct mark_cursor){0}))
        return true;
    struct fb_error *error = load->context.error;
    struct checkpoint out = {0};
    size_t name = fbi_checkpoint_string(&out, load->path);
    bool ok = ((fbi_checkpoint_add(&out, &(struct change){.type = CHANGE_DAMAGE, .name = name}) &&
                fbi_checkpoint_take_all(&out, &load->changes)) ||
               fb_fail_memory(error)) &&
              add_map(load, load->map->source_hash, &out, &name) &&
              (add_squares(load->map, &out, name) || fb_fail_memory(error)) &&
              fbi_store_apply(load->store, &out, error);
    fbi_checkpoint_clear(&out);
    return ok;
}

/* This stores a hash of 0, which no source has. */
bool fbi_offline_force_merge(const struct offline *offline, const char *path)
{
    struct load load = fbi_offline_load(offline, path);
    struct stored_map record;
    if (!fbi_store_read_map(load.store, path, &record, offline->error))
        return false;
    bool ok =
        record.source_hash == 0 || (add_map(&load, 0, &load.changes, &(size_t){0}) &&
                                    fbi_store_apply(load.store, &load.changes, offline->error));
    fbi_offline_free(&load);
    return ok;
}

/* The buffer keeps a failure, for the caller to find at the end. */
static bool list_path(void *paths, const struct stored_map *map)
{
    if (map->has_squares)
        fb_buffer_append(paths, map->path, strlen(map->path) + 1);
    return true;
}

struct overlay_listing {
    const struct offline *offline;
    struct fb_buffer *paths;
};

/* A map with a hash has been listed already. */
static bool list_overlaid(void *context, const char *path)
{
    const struct overlay_listing *listing = context;
    struct stored_map record;
    return fbi_store_read_map(listing->offline->store, path, &record, listing->offline->error) &&
           list_path(listing->paths,
                     &(struct stored_map){.path = path, .has_squares = record.source_hash == 0});
}

bool fbi_offline_list_stored(const struct offline *offline, struct fb_buffer *paths)
{
    return fbi_store_read_maps(offline->store, list_path, paths, offline->error) &&
           fbi_store_read_overlaid(offline->store, list_overlaid,
                                   &(struct overlay_listing){offline, paths}, offline->error) &&
           (!paths->failed || fb_fail_memory(offline->error));
}

static bool want_base(void *context, const struct stored_square *square)
{
    const struct load *load = context;
    return !fb_map_contains(&load->map->public, square->x, square->y) ||
           map_will_change(load->map, square->x, square->y) || fb_fail_memory(load->context.error);
}

static bool store_bases(struct load *load)
{
    struct fb_error *error = load->context.error;
    return fbi_store_read_baseless_squares(load->store, load->path, want_base, load, error) &&
           ((fbi_map_build_tails(load->map) &&
             fbi_map_save_bases(load->map, &load->changes,
                                fbi_checkpoint_string(&load->changes, load->path))) ||
            fb_fail_memory(error)) &&
           fbi_store_apply(load->store, &load->changes, error);
}

/* A source that cannot be read now is tried again at the next start. */
static bool take_bases_of(const struct offline *offline, const char *path, bool *is_edited)
{
    struct load load = fbi_offline_load(offline, path);
    struct stored_map record;
    bool ok =
        fbi_store_read_map(load.store, path, &record, offline->error) && fbi_load_recall(&load);
    if (ok && fbi_load_source(&load))
        ok = (*is_edited = load.map->source_hash != record.source_hash) || store_bases(&load);
    else if (ok)
        ok = offline->error->status != FB_NO_MEMORY;
    fbi_offline_free(&load);
    return ok;
}

bool fbi_take_missing_bases(struct store *store, const struct fb_folder *folder,
                            const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct offline offline = {.folder = folder, .store = store, .error = error};
    struct fb_buffer paths = {0};
    bool ok = fbi_store_read_baseless_maps(store, list_path, &paths, error) &&
              (!paths.failed || fb_fail_memory(error)) &&
              (paths.length == 0 || fbi_offline_open(&offline));
    const char *example = NULL;
    size_t edited = 0;
    EACH_PATH (path, &paths) {
        bool is_edited = false;
        ok = ok && take_bases_of(&offline, path, &is_edited);
        if (is_edited && edited++ == 0)
            example = path;
    }
    if (ok && example)
        fb_warn(warnings, "no-bases", example, 0,
                "it was edited before the store recorded what it held, so its next load must guess "
                "what players took (played maps like this: %zu); for an exact merge, stop now, and "
                "start once with the old files",
                edited);
    fb_buffer_free(&paths);
    fbi_offline_close(&offline);
    return ok;
}

struct store *fbi_open_writer_with_bases(const char *state, const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error)
{
    struct store *store = fbi_store_open_writer(
        state, &(struct store_completion){fbi_take_missing_bases, folder, warnings}, warnings,
        error);
    if (store)
        fbi_store_exclude_from(store, folder);
    return store;
}
