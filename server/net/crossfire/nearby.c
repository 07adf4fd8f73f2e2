#include "server/net/crossfire/nearby.h"

#include "server/base/json.h"

#include <stdlib.h>

/* Two tiles each way take in what has been loaded ahead, and what is leaving behind. */
enum { REACH = 2, SIDE = 2 * REACH + 1 };

/* So that the longest paths and names, all in need of escapes, still fit in one packet. */
enum { LONGEST_TEXT = 160 };

struct tile {
    struct fb_site *site;
    int column, row; /* From the player's. */
};

struct tiles {
    struct tile items[SIDE * SIDE];
    size_t count;
    bool is_found[SIDE][SIDE];
};

static void add_neighbour(struct tiles *tiles, struct tile from, int dx, int dy)
{
    const struct fb_map *map = fb_site_map(from.site);
    struct tile tile = {NULL, from.column + dx, from.row + dy};
    if (!map || abs(tile.column) > REACH || abs(tile.row) > REACH)
        return;
    bool *is_found = &tiles->is_found[tile.column + REACH][tile.row + REACH];
    struct fb_place beyond = {from.site, dx > 0 ? map->width : dx, dy > 0 ? map->height : dy};
    if (*is_found || fb_place_resolve(&beyond) == FB_NOWHERE)
        return;
    *is_found = true;
    tile.site = beyond.site;
    tiles->items[tiles->count++] = tile;
}

/* Only a map that is in memory knows its neighbours, so the search ends at each that is not. */
static void find_tiles(struct tiles *tiles, struct fb_site *centre)
{
    *tiles = (struct tiles){.items[0].site = centre, .count = 1, .is_found[REACH][REACH] = true};
    for (size_t i = 0; i < tiles->count; i++) {
        add_neighbour(tiles, tiles->items[i], 0, -1);
        add_neighbour(tiles, tiles->items[i], 1, 0);
        add_neighbour(tiles, tiles->items[i], 0, 1);
        add_neighbour(tiles, tiles->items[i], -1, 0);
    }
}

static const char *state_name(const struct fb_site *site, const struct fb_site_info *info)
{
    switch (fb_site_state(site)) {
    case FB_SITE_LOADING:
        return "loading";
    case FB_SITE_RESIDENT:
        return info->holds > 0 ? "in use" : "idle";
    case FB_SITE_LEAVING:
        return "leaving";
    case FB_SITE_RESETTING:
        return "resetting";
    case FB_SITE_FAILED:
        return "failed";
    default:
        return info->changed ? "stored" : "absent";
    }
}

static json_t *short_text(const char *text)
{
    struct fb_buffer safe = {0};
    wire_put_text(&safe, text, " ", LONGEST_TEXT);
    json_t *json = json_text(fb_buffer_text(&safe), KEEP_CONTROLS);
    fb_buffer_free(&safe);
    return json;
}

static json_t *describe_tile(struct tile tile)
{
    const struct fb_map *map = fb_site_map(tile.site);
    struct fb_site_info info = fb_site_describe(tile.site);
    return json_pack("{s:o, s:i, s:i, s:s, s:I, s:I, s:I, s:I, s:o}", "path",
                     short_text(fb_site_path(tile.site)), "column", tile.column, "row", tile.row,
                     "state", state_name(tile.site, &info), "objects",
                     (json_int_t)(map ? map->objects : 0), "bytes",
                     (json_int_t)(map ? fb_map_bytes(map) : 0), "load_ns", (json_int_t)info.load_ns,
                     "idle_ms", (json_int_t)info.idle_for, "leaves_in_ms",
                     info.leaves_in == FB_NEVER ? json_null() : json_integer(info.leaves_in));
}

static json_t *describe(const struct game *game, const struct fb_object *body)
{
    struct tiles tiles;
    find_tiles(&tiles, fb_map_site(body->map));
    json_t *list = json_array();
    for (size_t i = 0; i < tiles.count; i++)
        json_array_append_new(list, describe_tile(tiles.items[i]));
    return json_pack("{s:o, s:i, s:i, s:i, s:i, s:o, s:{s:o, s:I}}", "name",
                     short_text(body->map->name), "width", body->map->width, "height",
                     body->map->height, "x", body->x, "y", body->y, "tiles", list, "last_load",
                     "path", short_text(game->last_load.path), "ns",
                     (json_int_t)game->last_load.nanoseconds);
}

void send_nearby(struct session *session)
{
    json_t *json = describe(session->player->game, player_body(session->player));
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    wire_printf(connection_output(session->connection), "replyinfo nearby\n%s", text ? text : "");
    free(text);
    json_decref(json);
}
