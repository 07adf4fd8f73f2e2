/* The packets that tell a graphical client what has changed: its faces, its lists and gauges, its
 * map, and the tiles nearby. server/net/screen.c works out the changes, and this file encodes
 * them. */
#include <firebreak/animation.h>
#include <firebreak/lifetime.h>

#include "server/base/json.h"
#include "server/commands/status.h"
#include "server/net/crossfire/session.h"
#include "server/view/things.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Faces and their pictures. */

enum {
    LONGEST_FACE_NAME = 64,
    /* Asking for a picture counts as one more request for every this many bytes of it. */
    BYTES_PER_REQUEST = 1024,
};

static bool face_set_has(const struct face_set *set, uint16_t face)
{
    return set->bits[face / 8] >> face % 8 & 1;
}

static void face_set_add(struct face_set *set, uint16_t face)
{
    set->bits[face / 8] |= (uint8_t)(1U << face % 8);
}

/* Clients compute this for the files in their caches too, so it must be the sum that Crossfire
 * uses. */
static uint32_t checksum(struct picture picture)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < picture.size; i++)
        sum = (sum >> 1 | sum << 31) + ((const uint8_t *)picture.png)[i];
    return sum;
}

static void put_face_name(struct fb_buffer *out, uint16_t face, const char *name,
                          struct picture picture)
{
    size_t start = wire_begin(out, "face2 ");
    wire_put(out, face, 2);
    wire_put(out, 0, 1); /* The face set. */
    wire_put(out, checksum(picture), 4);

    /* The client makes a file name of the face's name, so unsafe characters are replaced. The
     * checksum tells apart any two names that become alike. */
    for (size_t i = 0; name[i] && i < LONGEST_FACE_NAME; i++) {
        bool is_safe =
            isalnum((unsigned char)name[i]) || name[i] == '-' || (name[i] == '.' && i > 0);
        fb_buffer_append(out, is_safe ? &name[i] : "_", 1);
    }
    wire_end(out, start);
}

static void put_picture(struct fb_buffer *out, uint16_t face, struct picture picture)
{
    size_t start = wire_begin(out, "image2 ");
    wire_put(out, face, 4);
    wire_put(out, 0, 1); /* The face set. */
    wire_put(out, (uint32_t)picture.size, 4);
    fb_buffer_append(out, picture.png, picture.size);
    wire_end(out, start);
}

/* Tells the client of a face that it does not know: by its picture, or by its name if the client
 * caches pictures. */
static void introduce_face(struct session *session, uint16_t number)
{
    if (!number || face_set_has(&session->known, number))
        return;
    face_set_add(&session->known, number);
    const struct face *face = faces_at(session->faces, number);
    struct picture picture = pictures_find(session->pictures, face);
    if (picture.png && session->caches_pictures)
        put_face_name(connection_output(session->connection), number, face->name, picture);
    else if (picture.png)
        put_picture(connection_output(session->connection), number, picture);
}

void session_send_picture(struct session *session, uint16_t number)
{
    if (!face_set_has(&session->known, number))
        return;
    const struct face *face = faces_at(session->faces, number);
    struct picture picture = pictures_find(session->pictures, face);
    if (!picture.png)
        return;
    put_picture(connection_output(session->connection), number, picture);
    session->requests += (unsigned)(picture.size / BYTES_PER_REQUEST);

    /* The GTK client places a picture by its size, and took this picture to be one square until it
     * arrived. So the map is sent again. */
    if (face->width > 1 || face->height > 1)
        screen_reset_map(&session->screen, session->screen.width, session->screen.height);
}

/* -------------------------------------------------------------------------------------------------
 * Animations. The client runs them by itself, so they cost the server nothing after the first
 * sight. A client can turn them off with `setup animations 0`. */

struct motion {
    uint16_t animation; /* 0 if the face is to be shown still. */
    uint8_t ticks;      /* How long each frame is shown. */
};

/* The GTK client has room for no more animations. A face with a later number is shown still. */
enum { LAST_ANIMATION = 1999 };

/* An animation's pictures all go out in one tick. Crossfire's longest animation has fewer frames
 * than this. */
enum { MOST_FRAMES = 64 };

/* An animation has a run of frames for each direction. Returns the length of the run that contains
 * the face, and sets `*frames` to its start. Returns 0 if no run does. */
static size_t find_run(const struct fb_animation *animation, const struct face *face,
                       const char *const **frames)
{
    size_t length = animation->count / animation->facings;
    for (size_t i = 0; i < length * animation->facings; i++) {
        if (strcmp(animation->frames[i], face->name) == 0) {
            *frames = animation->frames + i / length * length;
            return MIN(length, MOST_FRAMES);
        }
    }
    return 0;
}

static bool send_animation(struct session *session, const struct face *face)
{
    const struct fb_animations *all = session->player->game->animations;
    const struct fb_animation *animation = all ? fb_animation_find(all, face->animation) : NULL;
    const char *const *names = NULL;
    size_t count = animation ? find_run(animation, face, &names) : 0;
    if (count < 2)
        return false;

    uint16_t frames[MOST_FRAMES];
    for (size_t i = 0; i < count; i++) {
        frames[i] = faces_frame(session->faces, face, names[i]);
        introduce_face(session, frames[i]);
    }
    struct fb_buffer *out = connection_output(session->connection);
    size_t start = wire_begin(out, "anim ");
    wire_put(out, face->motion, 2);
    wire_put(out, 0, 2); /* Flags, of which there are none. */
    for (size_t i = 0; i < count; i++)
        wire_put(out, frames[i], 2);
    wire_end(out, start);
    return true;
}

/* Tells the client of a face that it does not know, and of its animation and frames if it has any.
 * It may not be called while another packet is being written. */
static struct motion introduce_moving_face(struct session *session, uint16_t number)
{
    bool is_new = !face_set_has(&session->known, number);
    introduce_face(session, number);
    if (!session->animates || !number)
        return (struct motion){0};
    const struct face *face = faces_at(session->faces, number);
    if (is_new && face->animation && face->motion <= LAST_ANIMATION &&
        send_animation(session, face))
        face_set_add(&session->moving, number);
    return face_set_has(&session->moving, number) ? (struct motion){face->motion, face->frame_ticks}
                                                  : (struct motion){0};
}

/* -------------------------------------------------------------------------------------------------
 * The gauges, and the lists of what is underfoot, in the pack and in an open container. */

enum {
    /* The singular and the plural, with a NUL between them, must fit in 255 bytes. */
    LONGEST_ITEM_NAME = 127,

    ITEM_UNPAID = 0x200,
    ITEM_OPEN = 0x2000,
    ITEM_FIXED = 0x4000,
    ITEM_LOCKED = 0x8000,
    UPDATE_FLAGS = 0x02,
    UPDATE_WEIGHT = 0x04,
    STAT_HEALTH = 1,
    STAT_MOST_HEALTH = 2,
    STAT_FOOD = 18,
    WELL_FED = 999, /* Nobody goes hungry here, and an empty gauge would be an alarm. */
};

_Static_assert((2 * LONGEST_ITEM_NAME + 32) * LONGEST_ITEM_LIST < WIRE_LONGEST,
               "a list is one packet");

static uint32_t grams(double kilograms)
{
    return (uint32_t)MAX(0, MIN(kilograms * 1000 + 0.5, INT32_MAX));
}

/* An item has a singular and a plural name. The client picks one, and puts the count in front by
 * itself. So the name that is right for the present count is sent as both. */
static void put_item_names(struct fb_buffer *out, const struct fb_object *object)
{
    struct fb_buffer counted = {0}, name = {0};
    thing_append_name(&counted, object);
    const char *text = fb_buffer_text(&counted);
    if (thing_count(object) > 1 && strchr(text, ' '))
        text = strchr(text, ' ') + 1;
    wire_put_text(&name, text, " ", LONGEST_ITEM_NAME);

    wire_put(out, (uint32_t)(2 * name.length + 1), 1);
    fb_buffer_append(out, fb_buffer_text(&name), name.length + 1);
    fb_buffer_puts(out, fb_buffer_text(&name));
    fb_buffer_free(&counted);
    fb_buffer_free(&name);
}

static void put_item(struct session *session, struct fb_buffer *out, const struct fb_object *object,
                     uint32_t tag, bool is_carried, struct motion motion)
{
    bool is_loose = thing_can_be_taken(object);
    bool is_locked = is_carried && thing_is_locked(object);
    int64_t count = thing_count(object);
    wire_put(out, tag, 4);
    wire_put(out,
             (is_loose ? 0 : ITEM_FIXED) | (thing_is_unpaid(object) ? ITEM_UNPAID : 0) |
                 (tag == session->screen.container_tag ? ITEM_OPEN : 0) |
                 (is_locked ? ITEM_LOCKED : 0),
             4);
    wire_put(out, is_loose ? grams(thing_kilograms(object) / (double)count) : UINT32_MAX, 4);
    wire_put(out, faces_number(session->faces, object), 4);
    put_item_names(out, object);
    wire_put(out, motion.animation, 2);
    wire_put(out, motion.ticks, 1);
    wire_put(out, (uint32_t)count, 4);
    wire_put(out, (uint32_t)fb_object_int(object, FB_KEY_CLIENT_TYPE), 2);
}

static void send_list(struct session *session, struct fb_buffer *out,
                      const struct listed_items *list)
{
    wire_printf(out, "delinv %u", list->holder);
    struct motion motions[LONGEST_ITEM_LIST];
    for (size_t i = 0; i < list->count; i++)
        motions[i] = introduce_moving_face(session, faces_number(session->faces, list->heads[i]));
    size_t start = wire_begin(out, "item2 ");
    wire_put(out, list->holder, 4);
    for (size_t i = 0; i < list->count; i++)
        put_item(session, out, list->heads[i], list->tags[i],
                 fb_object_root(list->heads[i]) == player_body(session->player), motions[i]);
    wire_end(out, start);
}

static void send_update(struct fb_buffer *out, uint32_t tag, uint32_t field, uint32_t value)
{
    size_t start = wire_begin(out, "upditem ");
    wire_put(out, field, 1);
    wire_put(out, tag, 4);
    wire_put(out, value, 4);
    wire_end(out, start);
}

static void put_stat(struct fb_buffer *out, uint32_t stat, int value)
{
    wire_put(out, stat, 1);
    wire_put(out, (uint32_t)MAX(0, MIN(value, INT16_MAX)), 2);
}

static void send_gauges(struct fb_buffer *out, struct health health)
{
    size_t start = wire_begin(out, "stats ");
    put_stat(out, STAT_HEALTH, health.now);
    put_stat(out, STAT_MOST_HEALTH, health.most);
    put_stat(out, STAT_FOOD, WELL_FED);
    wire_end(out, start);
}

static void introduce_body(struct session *session, struct fb_buffer *out,
                           const struct fb_object *body)
{
    struct fb_buffer name = {0};
    wire_put_text(&name, fb_object_name(body), " ", LONGEST_ITEM_NAME);
    introduce_face(session, faces_number(session->faces, body));
    size_t start = wire_begin(out, "player ");
    wire_put(out, session->screen.body_tag, 4);
    wire_put(out, grams(thing_kilograms(body)), 4);
    wire_put(out, faces_number(session->faces, body), 4);
    wire_put(out, (uint32_t)name.length, 1);
    fb_buffer_puts(out, fb_buffer_text(&name));
    wire_end(out, start);
    fb_buffer_free(&name);
}

void send_item_changes(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    const struct fb_object *body = player_body(session->player);
    struct item_changes changes;
    if (!screen_update_items(&session->screen, session->player, &changes))
        return;

    if (changes.new_body)
        introduce_body(session, out, body);
    if (changes.health)
        send_gauges(out, session->screen.health);
    if (changes.closed_tag)
        send_update(out, changes.closed_tag, UPDATE_FLAGS, 0);
    for (size_t i = 0; i < ITEM_LISTS; i++)
        if (changes.lists[i].changed)
            send_list(session, out, &changes.lists[i]);
    if (changes.lists[LIST_PACK].changed)
        send_update(out, session->screen.body_tag, UPDATE_WEIGHT, grams(thing_kilograms(body)));
}

/* -------------------------------------------------------------------------------------------------
 * The map, as `newmap` and `map2` packets. */

enum {
    /* An entry begins with two coordinates of six bits, each with this added, and then its type. */
    COORDINATE_BIAS = 15,
    ENTRY_SQUARE = 0,
    ENTRY_SCROLL = 1,

    FIELD_FORGET = 0x00,
    FIELD_LIGHT = 0x21,
    FIELD_FACE = 0x50,      /* Plus the layer. */
    FIELD_ANIMATION = 0x70, /* Plus the layer. */
    FIELD_END = 0xFF,

    /* Flags that keep all copies of an animation in step, as the parts of one creature must be. */
    ANIMATION_IN_STEP = 0x8000 | 0x4000,
    LONGEST_ENTRY = 2 + 2 + 4 * LAYERS + 1,
};

/* A `map2` packet is gathered here and not in the output, because the pictures that it names must
 * go out ahead of it. */
struct entries {
    size_t length;
    uint8_t bytes[(VIEW_SIDE * VIEW_SIDE + 1) * LONGEST_ENTRY];
};

static void put_byte(struct entries *entries, int byte)
{
    entries->bytes[entries->length++] = (uint8_t)byte;
}

static void put_pair(struct entries *entries, int number)
{
    put_byte(entries, number >> 8);
    put_byte(entries, number);
}

static void begin_entry(struct entries *entries, int x, int y, int type)
{
    put_pair(entries, (x + COORDINATE_BIAS) << 10 | (y + COORDINATE_BIAS) << 4 | type);
}

static void put_layer(struct session *session, int layer, uint16_t face, struct entries *entries)
{
    struct motion motion = introduce_moving_face(session, face);
    if (motion.animation) {
        put_byte(entries, FIELD_ANIMATION + layer);
        put_pair(entries, ANIMATION_IN_STEP | motion.animation);
        put_byte(entries, motion.ticks);
    } else {
        put_byte(entries, FIELD_FACE + layer);
        put_pair(entries, face);
    }
}

static void put_square(struct session *session, const struct square_change *change,
                       struct entries *entries)
{
    begin_entry(entries, change->x, change->y, ENTRY_SQUARE);
    if (!change->now) {
        put_byte(entries, FIELD_FORGET);
        put_byte(entries, FIELD_END);
        return;
    }
    if (change->light && session->shows_darkness) {
        put_byte(entries, FIELD_LIGHT);
        put_byte(entries, change->now->light);
    }
    for (int layer = 0; layer < LAYERS; layer++)
        if (change->layers >> layer & 1)
            put_layer(session, layer, change->now->faces[layer], entries);
    put_byte(entries, FIELD_END);
}

void send_map_changes(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    struct map_changes changes;
    screen_update_map(&session->screen, session->player, &changes);
    if (changes.cleared)
        wire_printf(out, "newmap");

    struct entries entries;
    entries.length = 0;
    if (changes.scroll_x || changes.scroll_y)
        begin_entry(&entries, changes.scroll_x, changes.scroll_y, ENTRY_SCROLL);
    for (size_t i = 0; i < changes.count; i++)
        put_square(session, &changes.squares[i], &entries);
    if (entries.length == 0)
        return;

    size_t start = wire_begin(out, "map2 ");
    fb_buffer_append(out, entries.bytes, entries.length);
    wire_end(out, start);
}

/* -------------------------------------------------------------------------------------------------
 * The answer to `requestinfo nearby`. */

/* Two tiles each way cover those that have been prefetched, and those that are being left
 * behind. */
enum { NEARBY_RADIUS = 2, NEARBY_SIDE = 2 * NEARBY_RADIUS + 1 };

/* Paths and names are cut to this, so that the answer fits in one packet even if every character
 * needs an escape. */
enum { LONGEST_TEXT = 160 };

/* A walker passes about 40 maps in the default `swap.timeout`. Only so many departures go in one
 * answer, which must fit in a packet, and the rest wait for the next. */
enum { MOST_WATCHED = 128, MOST_DEPARTURES = 16 };

struct tile {
    struct fb_site *site;
    int column, row; /* Counted from the player's tile. */
};

struct tiles {
    struct tile items[NEARBY_SIDE * NEARBY_SIDE];
    size_t count;
    bool is_found[NEARBY_SIDE][NEARBY_SIDE];
};

static void add_neighbour(struct tiles *tiles, struct tile from, int dx, int dy)
{
    const struct fb_map *map = fb_site_map(from.site);
    struct tile tile = {NULL, from.column + dx, from.row + dy};
    if (!map || abs(tile.column) > NEARBY_RADIUS || abs(tile.row) > NEARBY_RADIUS)
        return;
    bool *is_found = &tiles->is_found[tile.column + NEARBY_RADIUS][tile.row + NEARBY_RADIUS];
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
    *tiles = (struct tiles){
        .items[0].site = centre, .count = 1, .is_found[NEARBY_RADIUS][NEARBY_RADIUS] = true};
    for (size_t i = 0; i < tiles->count; i++) {
        add_neighbour(tiles, tiles->items[i], 0, -1);
        add_neighbour(tiles, tiles->items[i], 1, 0);
        add_neighbour(tiles, tiles->items[i], 0, 1);
        add_neighbour(tiles, tiles->items[i], -1, 0);
    }
}

static json_t *json_short_text(const char *text)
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
    const char *state = site_state_name(fb_site_state(tile.site), info.holds > 0, info.changed);
    return json_pack("{s:o, s:i, s:i, s:s, s:I, s:I, s:I, s:I, s:o}", "path",
                     json_short_text(fb_site_path(tile.site)), "column", tile.column, "row",
                     tile.row, "state", state, "objects", (json_int_t)(map ? map->objects : 0),
                     "bytes", (json_int_t)(map ? fb_map_bytes(map) : 0), "load_ns",
                     (json_int_t)info.load_ns, "idle_ms", (json_int_t)info.idle_for, "leaves_in_ms",
                     info.leaves_in == FB_NEVER ? json_null() : json_integer(info.leaves_in));
}

static bool tiles_include(const struct tiles *tiles, const struct fb_site *site)
{
    for (size_t i = 0; i < tiles->count; i++)
        if (tiles->items[i].site == site)
            return true;
    return false;
}

/* A walker is far from a map by the time it leaves memory, so a map that was once among the tiles
 * is watched until then. Returns the paths of those that have left, and watches them no more. */
static json_t *take_departures(struct session *session, const struct tiles *tiles)
{
    struct fb_buffer before = session->watched, now = {0};
    size_t count = 0;
    for (const struct tile *tile = tiles->items; tile < tiles->items + tiles->count; tile++) {
        const char *path = fb_site_path(tile->site);
        if (fb_site_map(tile->site)) {
            fb_buffer_append(&now, path, strlen(path) + 1);
            count++;
        }
    }

    json_t *departures = json_array();
    for (size_t at = 0; at < before.length; at += strlen(before.data + at) + 1) {
        const char *path = before.data + at;
        const struct fb_site *site = fb_world_find_site(session->player->game->world, NULL, path);
        if (tiles_include(tiles, site))
            continue;
        if (!(site && fb_site_map(site)) && json_array_size(departures) < MOST_DEPARTURES)
            json_array_append_new(departures, json_short_text(path));
        else if (count++ < MOST_WATCHED)
            fb_buffer_append(&now, path, strlen(path) + 1);
    }
    fb_buffer_free(&before);
    session->watched = now;
    return departures;
}

static json_t *describe_nearby(struct session *session)
{
    const struct game *game = session->player->game;
    const struct fb_object *body = player_body(session->player);
    struct tiles tiles;
    find_tiles(&tiles, fb_map_site(body->map));
    json_t *list = json_array();
    for (size_t i = 0; i < tiles.count; i++)
        json_array_append_new(list, describe_tile(tiles.items[i]));
    return json_pack("{s:o, s:i, s:i, s:i, s:i, s:o, s:o, s:{s:o, s:I}}", "name",
                     json_short_text(body->map->name), "width", body->map->width, "height",
                     body->map->height, "x", body->x, "y", body->y, "tiles", list, "left",
                     take_departures(session, &tiles), "last_load", "path",
                     json_short_text(game->last_load.path), "ns",
                     (json_int_t)game->last_load.nanoseconds);
}

void send_nearby(struct session *session)
{
    json_t *json = describe_nearby(session);
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    wire_printf(connection_output(session->connection), "replyinfo nearby\n%s", text ? text : "");
    free(text);
    json_decref(json);
}
