#include "server/rules/pit.h"

#include "server/player/bodies.h"
#include "server/rules/slide.h"
#include "server/view/things.h"

/* Each thing searches for a square of its own, so a hoard falls a share at a time. */
enum { MOST_AT_ONCE = 100 };

static void drop(struct game *game, const struct fb_object *part, struct fb_object *thing,
                 enum landing landing)
{
    if (!shove_can_move(thing) || !mechanism_feels(part, thing) || object_is_ghost(game, thing))
        return;
    const struct fb_object *head = thing_head(part);
    struct player *player = player_of(game, thing);
    struct fb_place room = shove_find_room(game, thing, (int)fb_object_int(head, FB_KEY_HP),
                                           (int)fb_object_int(head, FB_KEY_SP), landing);
    if (room.site)
        shove_to(game, thing, room.x, room.y);
    if (room.site && player)
        player_say(player, TONE_PLAIN, "You fall through the %s.", fb_object_name(head));
}

void pit_swallow(struct game *game, const struct fb_object *part, struct fb_object *thing,
                 enum landing landing)
{
    if (thing) {
        if (thing->map == part->map && thing->x == part->x && thing->y == part->y)
            drop(game, part, thing, landing);
        return;
    }

    /* A thing takes its tails along, so the things are chosen before any falls. */
    struct fb_object *things[MOST_AT_ONCE];
    size_t count = 0;
    for (thing = fb_map_top(part->map, part->x, part->y); thing && count < MOST_AT_ONCE;
         thing = thing->below)
        if (thing != part && shove_can_move(thing))
            things[count++] = thing;
    while (count > 0)
        drop(game, part, things[--count], landing);
}

static void arrive(const struct contact *contact)
{
    if (slide_frame(contact->game, contact->head) == 0)
        pit_swallow(contact->game, contact->part, contact->thing, LAND_ANYWHERE);
}

static void run(struct game *game, struct fb_object *pit)
{
    enum keeping keeping = slide_keeping(pit);
    bool opens = mechanism_is_on(pit);
    int last = slide_last_frame(game, pit), frame = slide_frame(game, pit) + (opens ? -1 : 1);
    frame = MAX(0, MIN(frame, last));
    slide_show(game, pit, frame, keeping);
    mechanism_set_as(game, pit, FB_KEY_MOVE_ON, frame == 0 ? FB_MOVE_WALK : 0, keeping);
    if (frame == (opens ? 0 : last))
        slide_stop(game, pit, keeping);
    if (frame == 0)
        pit_swallow(game, pit, NULL, LAND_ANYWHERE);
}

static bool heeds(const struct signal *signal)
{
    const struct game *game = signal->game;
    const struct fb_object *pit = signal->head;
    bool opens = slide_opens_on(signal);
    if (slide_pace(game, pit) > 0)
        return opens != mechanism_is_on(pit);
    return opens ? slide_frame(game, pit) > 0 || !fb_object_traits(pit)->move_on
                 : slide_frame(game, pit) < slide_last_frame(game, pit);
}

static void follow(const struct signal *signal)
{
    if (heeds(signal))
        slide_begin(signal->game, signal->head, slide_opens_on(signal), SLIDE_SPEED);
}

const struct behaviour pit_behaviour = {
    .arrive = arrive,
    .signal = follow,
    .heeds = heeds,
    .pace = slide_pace,
    .run = run,
};
