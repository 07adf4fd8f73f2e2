#include "server/net/crossfire/items.h"

#include "server/net/crossfire/animations.h"
#include "server/view/things.h"

#include <string.h>

enum {
    /* The singular and the plural, with a NUL between them, must fit in 255 bytes. */
    LONGEST_NAME = 127,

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

_Static_assert((2 * LONGEST_NAME + 32) * LONGEST_ITEM_LIST < WIRE_LONGEST, "a list is one packet");

static uint32_t grams(double kilograms)
{
    return (uint32_t)MAX(0, MIN(kilograms * 1000 + 0.5, INT32_MAX));
}

/* The client puts the count in front by itself, and picks the form that suits it. So one form, the
 * right one for the present count, serves as both. */
static void put_names(struct fb_buffer *out, const struct fb_object *object)
{
    struct fb_buffer counted = {0}, name = {0};
    thing_append_name(&counted, object);
    const char *text = fb_buffer_text(&counted);
    if (thing_count(object) > 1 && strchr(text, ' '))
        text = strchr(text, ' ') + 1;
    wire_put_text(&name, text, " ", LONGEST_NAME);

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
    put_names(out, object);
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

static void introduce(struct session *session, struct fb_buffer *out, const struct fb_object *body)
{
    struct fb_buffer name = {0};
    wire_put_text(&name, fb_object_name(body), " ", LONGEST_NAME);
    session_introduce_face(session, faces_number(session->faces, body));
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
        introduce(session, out, body);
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
