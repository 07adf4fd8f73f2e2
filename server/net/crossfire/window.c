/* The client's map pane, kept up to date by `map2` packets that hold only differences. */
#include "server/net/crossfire/session.h"

#include "common/base/util.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A step that was taken on arrival and the next tick's can both fall between two updates. */
    LONGEST_SCROLL = 2,

    /* An entry begins with two coordinates of six bits, each with this added, and then its type. */
    COORDINATE_BIAS = 15,
    ENTRY_SQUARE = 0,
    ENTRY_SCROLL = 1,

    FIELD_FORGET = 0x00,
    FIELD_LIGHT = 0x21,
    FIELD_FACE = 0x50, /* Plus the layer. */
    FIELD_END = 0xFF,
    LONGEST_ENTRY = 2 + 2 + 3 * LAYERS + 1,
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

/* Finds the short move, across tile edges too, that leads from one place to the other. */
static bool find_move(struct fb_place from, struct fb_place to, int *dx, int *dy)
{
    *dx = to.x - from.x;
    *dy = to.y - from.y;
    if (from.site == to.site && abs(*dx) <= LONGEST_SCROLL && abs(*dy) <= LONGEST_SCROLL)
        return true;
    for (*dx = -LONGEST_SCROLL; *dx <= LONGEST_SCROLL; ++*dx) {
        for (*dy = -LONGEST_SCROLL; *dy <= LONGEST_SCROLL; ++*dy) {
            struct fb_place back = {to.site, to.x - *dx, to.y - *dy};
            if (fb_place_resolve(&back) == FB_REACHED && back.site == from.site &&
                back.x == from.x && back.y == from.y)
                return true;
        }
    }
    return false;
}

/* Does to our record what the client does on a scroll. */
static void shift(struct window *window, int dx, int dy)
{
    size_t kept = (size_t)(window->height - abs(dy)), size = sizeof(struct collage);
    for (int i = 0; i < window->width; i++) {
        int x = dx < 0 ? window->width - 1 - i : i; /* So that each is read before it is written. */
        struct collage *column = window->collages[x];
        if (x + dx < 0 || x + dx >= window->width) {
            memset(column, 0, sizeof window->collages[x]);
        } else {
            memmove(column + MAX(-dy, 0), window->collages[x + dx] + MAX(dy, 0), kept * size);
            memset(dy > 0 ? column + kept : column, 0, (size_t)abs(dy) * size);
        }
    }
}

static void follow(struct session *session, struct fb_place centre, struct entries *entries)
{
    struct window *window = &session->window;
    int dx, dy;
    if (!window->centre.site || !find_move(window->centre, centre, &dx, &dy)) {
        wire_printf(connection_output(session->connection), "newmap");
        memset(window->collages, 0, sizeof window->collages);
    } else if (dx || dy) {
        begin_entry(entries, dx, dy, ENTRY_SCROLL);
        shift(window, dx, dy);
    }
    window->centre = centre;
}

static void put_changes(struct session *session, const struct collage *held,
                        const struct collage *collage, struct entries *entries)
{
    if (collage->light != held->light && session->window.shows_darkness) {
        put_byte(entries, FIELD_LIGHT);
        put_byte(entries, collage->light);
    }
    for (int layer = 0; layer < LAYERS; layer++) {
        if (collage->faces[layer] != held->faces[layer]) {
            session_send_picture(session, collage->faces[layer]);
            put_byte(entries, FIELD_FACE + layer);
            put_pair(entries, collage->faces[layer]);
        }
    }
}

static void update_square(struct session *session, int x, int y, const struct collage *collage,
                          struct entries *entries)
{
    struct collage *held = &session->window.collages[x][y];
    if (collage->light ? memcmp(held, collage, sizeof *collage) == 0 : !held->light)
        return;
    begin_entry(entries, x, y, ENTRY_SQUARE);
    if (collage->light) {
        put_changes(session, held, collage, entries);
        *held = *collage;
    } else {
        put_byte(entries, FIELD_FORGET);
        *held = (struct collage){0};
    }
    put_byte(entries, FIELD_END);
}

void window_update(struct session *session, const struct fb_object *body)
{
    const struct window *window = &session->window;
    struct collage collages[VIEW_SIDE][VIEW_SIDE];
    struct view view;
    view_survey(&view, session->summaries, body, window->width / 2, window->height / 2);
    view_light(&view, collages);

    struct entries entries;
    entries.length = 0;
    follow(session, (struct fb_place){fb_map_site(body->map), body->x, body->y}, &entries);
    for (int x = 0; x < window->width; x++)
        for (int y = 0; y < window->height; y++)
            update_square(session, x, y, &collages[x][y], &entries);
    if (entries.length == 0)
        return;

    struct fb_buffer *out = connection_output(session->connection);
    size_t start = wire_begin(out, "map2 ");
    fb_buffer_append(out, entries.bytes, entries.length);
    wire_end(out, start);
}
