/* The JSON that the dashboard reads: /live.json and /atlas.json.
 *
 * json_pack() fails if it is given NULL for an `o`, and releases its other arguments. So running
 * out of memory anywhere makes the whole result NULL. */
#include "server/web/snapshot.h"

#include "server/base/json.h"
#include "server/base/system.h"

#include <sodium.h>

/* Takes over both references. Returns the array, or NULL if either was NULL or memory ran out. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_int_t nanoseconds(double milliseconds)
{
    return (json_int_t)(milliseconds * 1e6);
}

static json_t *duration(int64_t milliseconds)
{
    return milliseconds == FB_NEVER ? json_null() : json_integer(milliseconds);
}

static json_t *text_or_null(const char *text)
{
    return text ? json_text(text, KEEP_CONTROLS) : json_null();
}

static json_t *text_at(const struct snapshot *snapshot, size_t offset)
{
    return json_text(snapshot->text.data + offset, KEEP_CONTROLS);
}

static json_t *describe_square(const char *path, int x, int y)
{
    return json_pack("{s:o, s:i, s:i}", "map", json_text(path, KEEP_CONTROLS), "x", x, "y", y);
}

static json_t *square_at(const struct snapshot *snapshot, struct snapshot_square square)
{
    return square.path ? describe_square(snapshot->text.data + square.path, square.x, square.y)
                       : json_null();
}

static json_t *describe_map(const struct snapshot *snapshot, const struct snapshot_map *map)
{
    return json_pack(
        "{s:o, s:s, s:I, s:I, s:I, s:o, s:o, s:I, s:o, s:o, s:b, s:o}", "path",
        text_at(snapshot, map->path), "state", site_state_name(map->state, map->is_held, true),
        "objects", (json_int_t)map->objects, "bytes", (json_int_t)map->bytes, "idle_ms",
        (json_int_t)map->idle_for, "leaves_in_ms", duration(map->leaves_in), "resets_in_ms",
        duration(map->resets_in), "load_ns", (json_int_t)map->load_ns, "name",
        text_at(snapshot, map->name), "failure", text_at(snapshot, map->failure), "changed",
        map->is_changed, "entrance", square_at(snapshot, map->entrance));
}

static json_t *list_maps(const struct snapshot *snapshot)
{
    json_t *list = json_array();
    for (size_t i = 0; i < snapshot->maps.count; i++)
        list = append(list, describe_map(snapshot, &snapshot->maps.items[i]));
    return list;
}

static json_t *list_heaps(const struct snapshot *snapshot)
{
    json_t *list = json_array();
    for (size_t i = 0; i < snapshot->each_heap.count; i++) {
        const struct snapshot_heap *heap = &snapshot->each_heap.items[i];
        list = append(list, json_pack("{s:s, s:I}", "backend", heap->backend, "live_bytes",
                                      (json_int_t)heap->live_bytes));
    }
    return list;
}

static json_t *describe_reload(const struct snapshot_reload *reload, struct fb_time now)
{
    if (!*reload->report)
        return json_null();
    return json_pack("{s:I, s:b, s:o}", "age_ms", (json_int_t)(now.monotonic - reload->at),
                     "applied", reload->was_applied, "report",
                     json_text(reload->report, KEEP_CONTROLS));
}

static json_t *list_players(const struct snapshot *snapshot)
{
    json_t *list = json_array();
    for (size_t i = 0; i < snapshot->players.count; i++) {
        const struct snapshot_player *player = &snapshot->players.items[i];
        json_t *entrances = json_array();
        for (size_t j = 0; j < player->entrance_count; j++)
            entrances = append(entrances, square_at(snapshot, player->entrances[j]));
        list = append(list, json_pack("{s:o, s:o, s:i, s:i, s:o}", "name",
                                      text_at(snapshot, player->name), "map",
                                      text_at(snapshot, player->square.path), "x", player->square.x,
                                      "y", player->square.y, "entrances", entrances));
    }
    return list;
}

static json_t *list_slow_ticks(const struct lag *lag, struct fb_time now)
{
    json_t *list = json_array();
    const struct slow_tick *tick;
    for (size_t i = 0; (tick = lag_slow_tick(lag, i)); i++)
        list =
            append(list, json_pack("{s:I, s:I, s:I, s:s, s:o}", "number", (json_int_t)tick->number,
                                   "age_ms", (json_int_t)(now.wall - tick->ended_at), "ns",
                                   (json_int_t)tick->cost_ns, "phase", lag_phase_name(tick->phase),
                                   "map", json_text(tick->map, KEEP_CONTROLS)));
    return list;
}

static json_t *list_history(const struct history *history)
{
    json_t *list = json_array();
    const struct history_sample *sample;
    for (size_t i = 0; (sample = history_sample(history, i)); i++)
        list =
            append(list, json_pack("{s:I, s:I, s:I, s:I, s:o, s:I, s:I, s:I, s:I}", "time_ms",
                                   (json_int_t)sample->time, "tick_mean_ns",
                                   nanoseconds(sample->tick_mean_ms), "tick_max_ns",
                                   nanoseconds(sample->tick_max_ms), "rss_bytes",
                                   (json_int_t)sample->resident_bytes, "held_bytes",
                                   json_bytes(sample->heaps.held_bytes), "live_bytes",
                                   (json_int_t)sample->heaps.live_bytes, "draining_bytes",
                                   (json_int_t)sample->heaps.draining_bytes, "loads",
                                   (json_int_t)sample->loads, "swaps", (json_int_t)sample->swaps));
    return list;
}

json_t *dashboard_json_live(const struct snapshot *snapshot, const struct history *history,
                            struct dashboard_facts facts, struct fb_time now)
{
    struct lag_summary ticks = lag_summary(&snapshot->lag);
    /* clang-format off */
    return json_pack("{s:s?, s:s, s:o, s:I, s:I, s:b, s:I, s:b, s:o, s:{s:I, s:I}, s:o,"
                     " s:b, s:o, s:o, s:o, s:o, s:o}",
                     "trouble", snapshot_trouble(snapshot, now),
                     "version", PACKAGE_VERSION,
                     "world", json_text(facts.world, KEEP_CONTROLS),
                     "run", (json_int_t)facts.run,
                     "age_ms", (json_int_t)(now.monotonic - snapshot->taken.monotonic),
                     "surveyed", facts.atlas_revision > 0,
                     "atlas_revision", (json_int_t)facts.atlas_revision,
                     "can_play", facts.can_play,
                     "status", game_status_json(&snapshot->status, system_resident_bytes()),
                     "ticks", "p50_ns", nanoseconds(ticks.median_ms),
                              "p99_ns", nanoseconds(ticks.p99_ms),
                     "reload", describe_reload(&snapshot->reload, now),
                     "listed", snapshot->has_lists,
                     "maps", list_maps(snapshot),
                     "players", list_players(snapshot),
                     "heaps", list_heaps(snapshot),
                     "slow_ticks", list_slow_ticks(&snapshot->lag, now),
                     "history", list_history(history));
    /* clang-format on */
}

static json_t *describe_entrance(struct atlas_entrance entrance)
{
    return entrance.tile ? describe_square(entrance.tile->path, entrance.x, entrance.y)
                         : json_null();
}

static json_t *describe_tile(const struct atlas_place *place)
{
    static const uint8_t blank[SKETCH_SIZE];
    const struct indexed_map *map = place->map;
    char sketch[sodium_base64_ENCODED_LEN(SKETCH_SIZE, sodium_base64_VARIANT_ORIGINAL)];
    sodium_bin2base64(sketch, sizeof sketch, map->sketch ? map->sketch : blank, SKETCH_SIZE,
                      sodium_base64_VARIANT_ORIGINAL);
    return json_pack("{s:o, s:I, s:i, s:i, s:i, s:i, s:s, s:o, s:o}", "path",
                     json_text(map->path, KEEP_CONTROLS), "sheet", (json_int_t)place->sheet,
                     "column", place->column, "row", place->row, "width", map->width, "height",
                     map->height, "sketch", sketch, "entrance", describe_entrance(place->entrance),
                     "failure", text_or_null(map->failure));
}

static json_t *describe_untiled(const struct atlas_place *place)
{
    return json_pack("{s:o, s:o, s:o}", "path", json_text(place->map->path, KEEP_CONTROLS),
                     "entrance", describe_entrance(place->entrance), "failure",
                     text_or_null(place->map->failure));
}

/* Writes one place at a time, because a JSON tree of them all would leave megabytes in the C
 * library's heap. */
static void write_places(const struct atlas_place *places, size_t count,
                         json_t *(*describe)(const struct atlas_place *), struct fb_buffer *out)
{
    fb_buffer_puts(out, "[");
    for (size_t i = 0; i < count; i++) {
        fb_buffer_puts(out, i > 0 ? "," : "");
        json_write(describe(&places[i]), out);
    }
    fb_buffer_puts(out, "]");
}

void dashboard_json_atlas(const struct atlas *atlas, const char *failure, struct fb_buffer *out)
{
    fb_buffer_puts(out, "{\"failure\":");
    json_write(text_or_null(failure), out);
    fb_buffer_printf(out, ",\"sketch_side\":%d,\"tiles\":", SKETCH_SIDE);
    write_places(atlas->places, atlas->tile_count, describe_tile, out);
    fb_buffer_puts(out, ",\"untiled\":");
    write_places(atlas->places + atlas->tile_count, atlas->count - atlas->tile_count,
                 describe_untiled, out);
    fb_buffer_puts(out, "}\n");
}
