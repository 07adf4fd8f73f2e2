/* The client's gauges, and its lists of what is underfoot, in the pack and in an open container.
 * A list is sent afresh whenever its digest changes. */
#include "server/net/crossfire/session.h"

#include "common/base/hash.h"
#include "common/base/util.h"
#include "server/game/things.h"

#include <string.h>

enum {
    /* Each list is gone through every tick, so a hoard must not cost without limit. Typed commands
     * reach whatever is left out. */
    LONGEST_LIST = 200,
    /* The singular and the plural, with a NUL between them, must fit in 255 bytes. */
    LONGEST_NAME = 127,

    FLOOR_LOCATION = 0,
    ITEM_OPEN = 0x2000,
    ITEM_FIXED = 0x4000,
    UPDATE_FLAGS = 0x02,
    UPDATE_WEIGHT = 0x04,
    STAT_HEALTH = 1,
    STAT_MOST_HEALTH = 2,
    STAT_FOOD = 18,
    WELL_FED = 999, /* Nobody goes hungry here, and an empty gauge would be an alarm. */
};

_Static_assert(LONGEST_LIST *(2 * LONGEST_NAME + 32) < WIRE_LONGEST, "a list is one packet");

struct list {
    uint32_t location;
    size_t count;
    struct fb_object *objects[LONGEST_LIST];
    uint32_t tags[LONGEST_LIST];
    bool has_changed;
};

static void gather(struct session *session, enum pane pane, uint32_t location,
                   struct fb_object *top, struct list *list)
{
    uint64_t digest = 0;
    list->location = location;
    list->count = 0;
    for (struct fb_object *object = thing_first(top); object && list->count < LONGEST_LIST;
         object = thing_next(object)) {
        struct fb_object *head = fb_object_head(object);
        uint32_t tag = player_tag(session->player, object);
        if (!tag)
            continue;
        list->objects[list->count] = head;
        list->tags[list->count++] = tag;

        /* A new kind may have the address of an old one, so the count is taken in as well. */
        const uint64_t facts[] = {digest, tag, (uintptr_t)head->kind, (uint64_t)thing_count(head)};
        digest = XXH3_64bits(facts, sizeof facts);
    }
    list->has_changed = digest != session->panes.digests[pane];
    session->panes.digests[pane] = digest;
}

static uint32_t grams(double kilograms)
{
    return (uint32_t)MAX(0, MIN(kilograms * 1000 + 0.5, INT32_MAX));
}

static uint16_t face_of(const struct session *session, const struct fb_object *object)
{
    return faces_number(summaries_faces(session->summaries), object);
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
                     uint32_t tag)
{
    bool is_loose = thing_can_be_taken(object);
    int64_t count = thing_count(object);
    wire_put(out, tag, 4);
    wire_put(out,
             (is_loose ? 0 : ITEM_FIXED) | (tag == session->panes.container_tag ? ITEM_OPEN : 0),
             4);
    wire_put(out, is_loose ? grams(thing_kilograms(object) / (double)count) : UINT32_MAX, 4);
    wire_put(out, face_of(session, object), 4);
    put_names(out, object);
    wire_put(out, 0, 3); /* No animation, and so no speed for it. */
    wire_put(out, (uint32_t)count, 4);
    wire_put(out, (uint32_t)fb_object_int(object, FB_KEY_CLIENT_TYPE), 2);
}

static void send_list(struct session *session, struct fb_buffer *out, const struct list *list)
{
    for (size_t i = 0; i < list->count; i++)
        session_send_picture(session, face_of(session, list->objects[i]));
    size_t start = wire_begin(out, "item2 ");
    wire_put(out, list->location, 4);
    for (size_t i = 0; i < list->count; i++)
        put_item(session, out, list->objects[i], list->tags[i]);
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

static void update_lists(struct session *session, struct fb_buffer *out, struct fb_object *body)
{
    struct panes *panes = &session->panes;
    struct fb_object *container = player_open_container(session->player);
    uint32_t container_tag = container ? player_tag(session->player, container) : 0;
    struct list lists[PANES];
    gather(session, PANE_FLOOR, FLOOR_LOCATION, fb_map_top(body->map, body->x, body->y),
           &lists[PANE_FLOOR]);
    gather(session, PANE_PACK, panes->player_tag, body->inventory, &lists[PANE_PACK]);
    gather(session, PANE_CONTAINER, container_tag, container ? container->inventory : NULL,
           &lists[PANE_CONTAINER]);

    /* A container's flags and weight are in the list that holds it, and emptying that list makes
     * the client forget what is in the container. So they all go together. */
    bool any = container_tag != panes->container_tag;
    for (size_t i = 0; i < PANES; i++)
        any |= lists[i].has_changed;
    if (any && (container_tag || panes->container_tag))
        for (size_t i = 0; i < PANES; i++)
            lists[i].has_changed = i != PANE_CONTAINER || container_tag;
    if (panes->container_tag && panes->container_tag != container_tag)
        send_update(out, panes->container_tag, UPDATE_FLAGS, 0);
    panes->container_tag = container_tag;

    for (size_t i = 0; i < PANES; i++) {
        if (lists[i].has_changed) {
            wire_printf(out, "delinv %u", lists[i].location);
            send_list(session, out, &lists[i]);
        }
    }
    if (lists[PANE_PACK].has_changed)
        send_update(out, panes->player_tag, UPDATE_WEIGHT, grams(thing_kilograms(body)));
}

static void put_stat(struct fb_buffer *out, uint32_t stat, int value)
{
    wire_put(out, stat, 1);
    wire_put(out, (uint32_t)MAX(0, MIN(value, INT16_MAX)), 2);
}

static void update_gauges(struct session *session, struct fb_buffer *out)
{
    struct health health = player_health(session->player), *shown = &session->panes.health;
    if (health.now == shown->now && health.most == shown->most)
        return;
    *shown = health;
    size_t start = wire_begin(out, "stats ");
    put_stat(out, STAT_HEALTH, health.now);
    put_stat(out, STAT_MOST_HEALTH, health.most);
    put_stat(out, STAT_FOOD, WELL_FED);
    wire_end(out, start);
}

static void introduce(struct session *session, struct fb_buffer *out, const struct fb_object *body)
{
    const char *name = fb_object_name(body);
    session_send_picture(session, face_of(session, body));
    size_t start = wire_begin(out, "player ");
    wire_put(out, session->panes.player_tag, 4);
    wire_put(out, grams(thing_kilograms(body)), 4);
    wire_put(out, face_of(session, body), 4);
    wire_put(out, (uint32_t)strlen(name), 1);
    fb_buffer_puts(out, name);
    wire_end(out, start);
}

void panes_update(struct session *session, struct fb_object *body)
{
    struct fb_buffer *out = connection_output(session->connection);
    uint32_t tag = player_tag(session->player, body);
    if (!tag)
        return;

    /* The body is made anew when the server changes its allocator. */
    if (tag != session->panes.player_tag) {
        session->panes.player_tag = tag;
        session->panes.digests[PANE_PACK] = 0;
        introduce(session, out, body);
    }
    update_gauges(session, out);
    update_lists(session, out, body);
}
