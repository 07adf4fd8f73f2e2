/* Working out what has changed on a graphical client's map, and in its lists of items. */
#include "server/net/screen.h"

#include "common/base/hash.h"
#include "server/view/things.h"

#include <stdlib.h>
#include <string.h>

/* A step onto a mover, and the push that it gives, can both fall between two updates. */
enum { LONGEST_SCROLL = 2 };

void screen_reset_map(struct screen *screen, int width, int height)
{
    screen->width = width;
    screen->height = height;
    screen->centre.site = NULL;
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

/* Scrolls the screen's squares just as the client scrolls its map. */
static void scroll(struct screen *screen, int dx, int dy)
{
    size_t kept = (size_t)(screen->height - abs(dy)), size = sizeof(struct layers);
    for (int i = 0; i < screen->width; i++) {
        /* Go in the direction that reads each column before it is overwritten. */
        int x = dx < 0 ? screen->width - 1 - i : i;
        struct layers *column = screen->squares[x];
        if (x + dx < 0 || x + dx >= screen->width) {
            memset(column, 0, sizeof screen->squares[x]);
        } else {
            memmove(column + MAX(-dy, 0), screen->squares[x + dx] + MAX(dy, 0), kept * size);
            memset(dy > 0 ? column + kept : column, 0, (size_t)abs(dy) * size);
        }
    }
}

static void follow(struct screen *screen, struct fb_place centre, struct map_changes *changes)
{
    int dx = 0, dy = 0;
    changes->cleared = !screen->centre.site || !find_move(screen->centre, centre, &dx, &dy);
    changes->scroll_x = changes->cleared ? 0 : dx;
    changes->scroll_y = changes->cleared ? 0 : dy;
    if (changes->cleared)
        memset(screen->squares, 0, sizeof screen->squares);
    else if (dx || dy)
        scroll(screen, dx, dy);
    screen->centre = centre;
    screen->scrolled_x = changes->cleared ? 0 : screen->scrolled_x + dx;
    screen->scrolled_y = changes->cleared ? 0 : screen->scrolled_y + dy;
}

static void update_square(struct screen *screen, int x, int y, const struct layers *now,
                          struct map_changes *changes)
{
    struct layers *shown = &screen->squares[x][y];
    if (now->light ? memcmp(shown, now, sizeof *now) == 0 : !shown->light)
        return;
    struct square_change *change = &changes->squares[changes->count++];
    *change = (struct square_change){.x = (uint8_t)x, .y = (uint8_t)y};
    if (!now->light) {
        *shown = (struct layers){0};
        return;
    }
    change->light = now->light != shown->light;
    for (int layer = 0; layer < LAYERS; layer++)
        if (now->faces[layer] != shown->faces[layer])
            change->layers |= (uint8_t)(1U << layer);
    *shown = *now;
    change->now = shown;
}

/* Whether the view may have a temporary summary number, which could stand for another summary by
 * now. */
static bool has_temporary_summary(const struct view *view)
{
    uint16_t bits = 0;
    for (int x = 0; x < VIEW_SIDE; x++)
        for (int y = 0; y < VIEW_SIDE; y++)
            bits |= view->squares[x][y];
    return bits > UINT16_MAX - TEMPORARY_SUMMARIES;
}

/* Records what the view was made from, and returns whether it may look different from the last
 * view. */
static bool note_view(struct screen *screen, const struct view *view)
{
    int darkness = view->viewer->map->darkness, glow = darkness ? glow_of(view->viewer) : 0;
    if (darkness == screen->darkness && glow == screen->glow &&
        memcmp(screen->summaries, view->squares, sizeof view->squares) == 0)
        return has_temporary_summary(view);
    screen->darkness = darkness;
    screen->glow = glow;
    memcpy(screen->summaries, view->squares, sizeof view->squares);
    return true;
}

void screen_update_map(struct screen *screen, const struct player *player,
                       struct map_changes *changes)
{
    const struct fb_object *body = player_body(player);
    struct view view;
    view_make(&view, player->game->summaries, body, screen->width / 2, screen->height / 2);
    follow(screen, (struct fb_place){fb_map_site(body->map), body->x, body->y}, changes);
    changes->count = 0;
    if (!note_view(screen, &view) && !changes->cleared && !changes->scroll_x && !changes->scroll_y)
        return;

    struct layers squares[VIEW_SIDE][VIEW_SIDE];
    view_light(&view, squares);
    for (int x = 0; x < screen->width; x++)
        for (int y = 0; y < screen->height; y++)
            update_square(screen, x, y, &squares[x][y], changes);
}

/* Fills in `list`, and marks it as changed if its digest differs from `*shown`. */
static void update_list(uint64_t *shown, const struct player *player, uint32_t holder,
                        struct fb_object *top, size_t longest, struct listed_items *list)
{
    uint64_t digest = 0;
    list->holder = holder;
    list->count = 0;
    for (struct fb_object *object = thing_first(top); object && list->count < longest;
         object = thing_next(object)) {
        struct fb_object *head = fb_object_head(object);
        uint32_t tag = player_tag(player, object);
        if (!tag)
            continue;
        list->heads[list->count] = head;
        list->tags[list->count++] = tag;

        /* A new kind may have the address of a kind that was freed, so the digest also covers the
         * count, the lock and the face. */
        const uint64_t facts[] = {digest,
                                  tag,
                                  (uintptr_t)head->kind,
                                  (uint64_t)thing_count(head),
                                  thing_is_locked(head),
                                  faces_number(summaries_faces(player->game->summaries), head)};
        digest = XXH3_64bits(facts, sizeof facts);
    }
    list->changed = digest != *shown;
    *shown = digest;
}

/* The outermost of the containers that `object` lies in, or NULL. */
static struct fb_object *outermost_container(struct fb_object *object)
{
    struct fb_object *outer = NULL;
    while (object->flags & FB_OBJECT_HELD && !(object->holder->flags & FB_OBJECT_TRANSIENT))
        object = outer = object->holder;
    return outer;
}

static void update_lists(struct screen *screen, const struct player *player,
                         struct item_changes *changes)
{
    struct fb_object *container = player_open_container(player);
    uint32_t container_tag = container ? player_tag(player, container) : 0;
    struct fb_object *outer = container ? outermost_container(container) : NULL;
    const uint32_t holders[ITEM_LISTS] = {0, screen->body_tag,
                                          outer ? player_tag(player, outer) : 0, container_tag};
    struct fb_object *const tops[ITEM_LISTS] = {
        player_underfoot(player), player_body(player)->inventory, outer ? container : NULL,
        container ? container->inventory : NULL};
    const size_t longest[ITEM_LISTS] = {screen->longest_floor_list ? screen->longest_floor_list
                                                                   : LONGEST_ITEM_LIST,
                                        LONGEST_ITEM_LIST, 1, LONGEST_ITEM_LIST};
    bool any = container_tag != screen->container_tag;
    for (size_t i = 0; i < ITEM_LISTS; i++) {
        update_list(&screen->digests[i], player, holders[i], tops[i], longest[i],
                    &changes->lists[i]);
        any |= changes->lists[i].changed;
    }

    /* A container's weight is shown in the list that holds it, and a client that replaces that list
     * forgets what is in the container. So while one is open, all the lists change together. */
    if (any && (container_tag || screen->container_tag))
        for (size_t i = 0; i < ITEM_LISTS; i++)
            changes->lists[i].changed = i == LIST_FLOOR || holders[i];
    changes->closed_tag = screen->container_tag == container_tag ? 0 : screen->container_tag;
    screen->container_tag = container_tag;
}

bool screen_update_items(struct screen *screen, const struct player *player,
                         struct item_changes *changes)
{
    uint32_t body_tag = player_tag(player, player_body(player));
    if (!body_tag)
        return false;
    changes->new_body = body_tag != screen->body_tag;
    screen->body_tag = body_tag;
    if (changes->new_body)
        screen->digests[LIST_PACK] = 0;

    struct health health = player_health(player);
    changes->health = health.now != screen->health.now || health.most != screen->health.most;
    screen->health = health;
    update_lists(screen, player, changes);
    return true;
}
