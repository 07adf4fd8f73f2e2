/* What an update would do: each stored map is merged with the new world, and nothing is stored. */
#include "common/base/text.h"
#include "common/load/merge.h"
#include "common/map/map.h"
#include "common/store/players.h"
#include "common/store/read.h"
#include "common/update/offline.h"

#include <string.h>

struct base_hash {
    int x, y;
    uint64_t hash;
};

/* The evidence that a new map is one that is gone, strongest first. */
struct resemblance {
    bool has_same_bytes, has_same_name;
    size_t same_bases;
};

/* A map that is gone, by itself or in a private copy, and the new map that is most like it. */
struct gone_map {
    const char *path;
    uint64_t source_hash;
    ARRAY(struct base_hash) bases;
    struct resemblance best;
    struct suggestion nearest; /* By its path, among those that are as like it as `best`. */
    size_t ties;
};

struct planning {
    const struct fb_update_options *options;
    struct offline offline;
    ARRAY(struct gone_map) gone;
};

static bool pass_on(void *context, const struct fb_displaced *displaced)
{
    const struct fb_update_options *options = context;
    if (options->visit)
        options->visit(options->context, displaced);
    return false;
}

/* Warnings about the map files are left to `firebreak check`. */
static void pass_on_if_stored(void *context, const struct fb_warning *warning)
{
    const struct planning *planning = context;
    const struct fb_warning_sink *findings = &planning->options->findings;
    if (findings->warn && strcmp(warning->file, fbi_store_file(planning->offline.store)) == 0)
        findings->warn(findings->context, warning);
}

static bool hash_base(void *context, const struct stored_square *base)
{
    struct planning *planning = context;
    struct read_context reading = fbi_offline_context(&planning->offline, "a base");
    struct fb_object *list;
    if (base->damaged || !fbi_read_objects(&reading, base->objects, &list))
        return base->damaged;
    struct base_hash entry = {base->x, base->y, fbi_list_hash(list)};
    fbi_objects_free(&planning->offline.heaps, list);
    return array_push(&planning->gone.items[planning->gone.count - 1].bases, entry) ||
           fb_fail_memory(reading.error);
}

static bool note_gone(struct planning *planning, const char *path, uint64_t source_hash)
{
    fb_warn(&planning->options->findings, "map-gone", path, 0, "the map is gone");
    const char *original = path_without_owner(path);
    for (size_t i = 0; i < planning->gone.count; i++)
        if (strcmp(planning->gone.items[i].path, original) == 0)
            return true;
    struct fb_error *error = planning->offline.error;
    return (array_push(&planning->gone,
                       (struct gone_map){.path = original, .source_hash = source_hash}) ||
            fb_fail_memory(error)) &&
           fbi_store_read_bases(planning->offline.store, path, hash_base, planning, error);
}

static bool plan_map(struct planning *planning, const char *path)
{
    const struct fb_warning_sink *findings = &planning->options->findings;
    struct fb_error *error = planning->offline.error;
    struct stored_map record;
    if (!fbi_store_read_map(planning->offline.store, path, &record, error))
        return false;
    struct load load = fbi_offline_load(&planning->offline, path);
    load.watcher = (struct merge_watcher){pass_on, (void *)planning->options};
    load.context.warnings = &(struct fb_warning_sink){pass_on_if_stored, planning};
    bool ok = fbi_offline_merge(&load);
    if (!ok && error->status != FB_NO_MEMORY) {
        fb_warn(findings, "map-broken", path, 0, "it does not load: %s", error->message);
        ok = true;
    } else if (ok && load.is_gone) {
        ok = note_gone(planning, path, record.source_hash);
    } else if (ok && load.was_merged && load.map->source_hash != record.source_hash) {
        fb_warn(findings, "map-edited", path, 0, "its file has changed");
        if (load.has_guessed)
            fb_warn(findings, "no-bases", path, 0,
                    "the store does not say what the map held before, so the merge must guess");
    }
    fbi_offline_free(&load);
    return ok;
}

static bool plan_player(void *context, const struct fb_player_record *player)
{
    const struct planning *planning = context;
    const struct fb_warning_sink *findings = &planning->options->findings;
    const struct offline *offline = &planning->offline;
    if (*player->map && !fb_folder_has(offline->folder, player->map) &&
        !fbi_path_is_under(player->map, LEVELS_FOLDER))
        fb_warn(findings, "stranded", player->map, 0, "%s is on it, and would begin at the start",
                player->name);

    struct read_context reading = fbi_offline_context(offline, player->name);
    struct fb_object *list = NULL;
    if (!fbi_read_objects(&reading, (struct span){player->inventory, strlen(player->inventory)},
                          &list))
        return offline->error->status != FB_NO_MEMORY;
    for (const struct fb_object *root = list; root; root = root->below)
        for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
            if (fb_object_is(each, FB_TRAIT_PLACEHOLDER))
                fb_warn(findings, "unknown-archetype", "", 0,
                        "%s carries an object of the unknown archetype `%s`; it is kept, but does "
                        "nothing",
                        player->name, fb_object_archetype_name(each));
    fbi_objects_free(&offline->heaps, list);
    return true;
}

static int compare(struct resemblance a, struct resemblance b)
{
    if (a.has_same_bytes != b.has_same_bytes)
        return a.has_same_bytes - b.has_same_bytes;
    return a.has_same_name != b.has_same_name
               ? a.has_same_name - b.has_same_name
               : (a.same_bases > b.same_bases) - (a.same_bases < b.same_bases);
}

static void consider(struct gone_map *gone, const struct map *map, const char *path)
{
    struct resemblance found = {map->source_hash == gone->source_hash,
                                strcmp(strrchr(path, '/'), strrchr(gone->path, '/')) == 0, 0};
    for (size_t i = 0; i < gone->bases.count; i++) {
        const struct base_hash *base = &gone->bases.items[i];
        found.same_bases += fb_map_contains(&map->public, base->x, base->y) &&
                            fbi_list_hash(fb_map_top(&map->public, base->x, base->y)) == base->hash;
    }
    bool is_alike = found.has_same_bytes || (2 * found.same_bases >= gone->bases.count &&
                                             (found.has_same_name || found.same_bases > 0));
    if (!is_alike || compare(found, gone->best) < 0)
        return;
    if (compare(found, gone->best) > 0) {
        gone->best = found;
        gone->nearest = (struct suggestion){.wanted = gone->path};
        gone->ties = 0;
    }
    gone->ties++;
    fbi_suggestion_consider(&gone->nearest, path);
}

static bool consider_map(struct planning *planning, const char *path)
{
    if (planning->options->before && fb_folder_has(planning->options->before, path))
        return true;
    struct load load = fbi_offline_load(&planning->offline, path);
    load.store = NULL;
    bool ok = fbi_load_source(&load) || planning->offline.error->status != FB_NO_MEMORY;
    for (size_t i = 0; load.map && i < planning->gone.count; i++)
        consider(&planning->gone.items[i], load.map, path);
    fbi_offline_free(&load);
    return ok;
}

static bool suggest_renames(struct planning *planning)
{
    struct fb_map_list maps = {0};
    bool ok = planning->gone.count == 0 ||
              fb_folder_list(planning->offline.folder, &maps, planning->offline.error);
    for (size_t i = 0; ok && i < maps.count; i++)
        ok = consider_map(planning, maps.paths[i]);

    /* Many maps share a few squares of floor, so like squares count only if one map has the
     * most. */
    for (size_t i = 0; ok && i < planning->gone.count; i++) {
        const struct gone_map *gone = &planning->gone.items[i];
        if (gone->best.has_same_bytes || gone->best.has_same_name || gone->ties == 1 ||
            (gone->ties > 1 && fbi_suggestion_is_close(&gone->nearest)))
            fb_warn(&planning->options->findings, "map-renamed", gone->path, 0, "%s",
                    gone->nearest.best);
    }
    fb_map_list_free(&maps);
    return ok;
}

bool fb_store_plan(const struct fb_update_options *options, struct fb_error *error)
{
    struct store *store = fbi_store_open_reader(options->state, error);
    if (!store)
        return false;
    fbi_store_exclude_from(store, options->folder);
    struct planning planning = {
        .options = options, .offline = {.folder = options->folder, .store = store, .error = error}};
    struct fb_buffer paths = {0};
    bool ok = fbi_offline_open(&planning.offline) && fbi_store_begin_reading(store, error) &&
              fbi_offline_list_stored(&planning.offline, &paths);
    EACH_PATH (path, &paths)
        ok = ok && plan_map(&planning, path);
    ok = ok && fbi_store_read_players(store, plan_player, &planning, &options->findings, error);
    fbi_store_end_reading(store);
    ok = ok && suggest_renames(&planning);

    for (size_t i = 0; i < planning.gone.count; i++)
        array_free(&planning.gone.items[i].bases);
    array_free(&planning.gone);
    fb_buffer_free(&paths);
    fbi_offline_close(&planning.offline);
    fbi_store_close(store);
    return ok;
}
