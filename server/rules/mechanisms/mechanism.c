/* What the types of mechanism share: their state, their frames, and what they heed. */
#include <firebreak/animation.h>

#include "server/rules/base/effects.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

#include <math.h>

static void set_text(struct game *game, struct fb_object *object, enum fb_key key, const char *text,
                     enum keeping keeping)
{
    if (keeping == STORED)
        fb_object_set(game->world, object, key, text);
    else
        fb_object_set_unsaved(game->world, object, key, text);
}

void mechanism_set_as(struct game *game, struct fb_object *object, enum fb_key key, int64_t value,
                      enum keeping keeping)
{
    if (fb_object_int(object, key) != value)
        set_text(game, object, key, fbi_short_text("%" PRId64, value).text, keeping);
}

void mechanism_set(struct game *game, struct fb_object *object, enum fb_key key, int64_t value)
{
    mechanism_set_as(game, object, key, value, STORED);
}

static const struct fb_animation *animation_of(const struct game *game,
                                               const struct fb_object *head)
{
    const char *name = fb_object_text(head, FB_KEY_ANIMATION);
    return name && game->animations ? fb_animation_find(game->animations, name) : NULL;
}

int mechanism_frames(const struct game *game, const struct fb_object *head)
{
    const struct fb_animation *animation = animation_of(game, head);
    return animation ? (int)MIN(animation->count, INT8_MAX) : 0;
}

const char *mechanism_face(const struct game *game, const struct fb_object *head, int frame)
{
    const struct fb_animation *animation = animation_of(game, head);
    return animation ? animation->frames[MIN((size_t)frame, animation->count - 1)] : NULL;
}

void mechanism_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping)
{
    const char *face = mechanism_face(game, head, frame);
    if (face && !object_has_text(head, FB_KEY_FACE, face))
        set_text(game, head, FB_KEY_FACE, face, keeping);
}

bool mechanism_is_on(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_VALUE) != 0;
}

void mechanism_switch(struct game *game, struct fb_object *head, bool on)
{
    if (on == mechanism_is_on(head))
        return;
    mechanism_set(game, head, FB_KEY_VALUE, on);
    mechanism_show(game, head, on, STORED);
}

void mechanism_send_by_turns(struct game *game, struct fb_object *head)
{
    if (!fb_object_int(head, FB_KEY_CONNECTED))
        return;
    bool is_push = !mechanism_is_on(head);
    mechanism_set(game, head, FB_KEY_VALUE, is_push);
    effect_signal(game, head, is_push);
}

double mechanism_speed(const struct game *game UNUSED, const struct fb_object *head)
{
    return fabs(fb_object_float(head, FB_KEY_SPEED));
}

bool mechanism_listens(const struct signal *signal)
{
    return fb_object_int(signal->head,
                         signal->is_push ? FB_KEY_ACTIVATE_ON_PUSH : FB_KEY_ACTIVATE_ON_RELEASE);
}

bool mechanism_is_heeded(const struct contact *sender, bool is_push, bool then_releases)
{
    struct game *game = sender->game;
    int32_t number = (int32_t)fb_object_int(sender->head, FB_KEY_CONNECTED);
    struct group group = wiring_group(sender->wiring, number);
    if (!number || !group_can_hear(group, game->effects.chain))
        return false;

    /* A sign's message justifies a sacrifice only if the group holds nothing but signs. */
    bool speaks = false, offers_more = false;
    for (const struct wired *member = group.first; member != group.end; member++) {
        const struct behaviour *row = member->row;
        struct signal signal = {.game = game,
                                .head = fb_object_resolve(game->world, member->self),
                                .is_push = is_push,
                                .release_follows = then_releases};
        if (!signal.head || signal.head->flags & FB_OBJECT_HELD || !row->heeds)
            continue;
        if (then_releases && !mechanism_listens(&signal))
            signal.is_push = false;
        bool heeds = mechanism_listens(&signal) && row->heeds(&signal);
        if (heeds && !row->only_speaks)
            return true;
        speaks |= heeds;
        offers_more |= !row->only_speaks;
    }
    return speaks && !offers_more;
}

unsigned mechanism_move_type(const struct fb_object *thing)
{
    unsigned move_type = fb_object_traits(thing)->move_type;
    return move_type ? move_type : FB_MOVE_WALK;
}

bool diverts_walkers(const struct player *player UNUSED, const struct fb_object *part)
{
    return thing_fires_underfoot(part);
}

bool mechanism_feels(const struct fb_object *part, const struct fb_object *thing)
{
    return fb_object_traits(part)->move_on & mechanism_move_type(thing);
}

enum { TYPE_SCRIPT = 116 };

static bool never(const struct signal *signal UNUSED)
{
    return false;
}

/* The row for mechanisms that hear signals in Crossfire but do nothing here. It tells an altar in
 * their group that a sacrifice would buy nothing. */
const struct behaviour unsupported_receiver_behaviour = {
    .heeds = never,
};

bool holds_script(const struct fb_object *head)
{
    const struct fb_object *item = head->inventory;
    while (item && fb_object_traits(item)->type != TYPE_SCRIPT)
        item = item->below;
    return item != NULL;
}
