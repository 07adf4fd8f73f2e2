#include "server/net/crossfire/map.h"

#include "server/net/crossfire/animations.h"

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

    /* All copies keep in step, as the parts of one creature must. */
    ANIMATION_IN_STEP = 0x8000 | 0x4000,
    LONGEST_ENTRY = 2 + 2 + 4 * LAYERS + 1,
};

/* The packet is gathered apart, because the pictures that it names must go out ahead of it. */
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
