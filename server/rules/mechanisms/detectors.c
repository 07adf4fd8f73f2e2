/* Inventory checkers and detectors, which look for something, and markers, which give a player
 * something for them to find. */
#include "server/rules/base/effects.h"
#include "server/rules/items/items.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Markers, which give the player on their square a mark: an invisible force with the marker's
 * `slaying`. A plain marker acts on its turn, and a trigger marker on a signal. */

/* A mark lasts for its marker's `food`, in units of 100 of Crossfire's ticks. The mark records when
 * that ends by the wall clock, so that marks cost a tick nothing. */
#define MILLISECONDS_PER_FOOD INT64_C(12000)

/* A marker's `hp` is how many uses it has left, or 0 for no limit. */
enum { USED_UP = -1 };

/* A mark whose time is up stays in the pack until a marker renews it, and counts for nothing. */
static bool mark_has_expired(const struct game *game, const struct fb_object *object)
{
    int64_t end = fb_object_int(object, FB_KEY_EXPIRES_AT);
    return end != 0 && end <= game->now.wall;
}

static struct fb_object *find_mark(const struct fb_object *body, const char *slaying)
{
    struct fb_object *mark = body->inventory;
    while (mark && (fb_object_traits(mark)->type != FB_TYPE_FORCE ||
                    !object_has_text(mark, FB_KEY_SLAYING, slaying)))
        mark = mark->below;
    return mark;
}

/* The player who is on the marker and is due a mark, or NULL. */
static struct player *unmarked_player(struct game *game, const struct fb_object *marker)
{
    const char *slaying = fb_object_text(marker, FB_KEY_SLAYING);
    struct player *player =
        slaying && fb_object_int(marker, FB_KEY_HP) != USED_UP ? player_on(game, marker) : NULL;
    const struct fb_object *mark = player ? find_mark(player_body(player), slaying) : NULL;
    return !mark || mark_has_expired(game, mark) ? player : NULL;
}

/* Returns NULL if memory ran out. */
static struct fb_object *make_mark(struct game *game, const struct fb_object *marker)
{
    /* In a world without forces, the marker's own archetype stands in. */
    const struct fb_archetype *force = fb_archetype_find(fb_world_archetypes(game->world), "force");
    struct fb_object *mark =
        fb_object_create(game->world, force ? force : marker->kind->archetype, 0);
    if (!mark)
        return NULL;
    int64_t food = fb_object_int(marker, FB_KEY_FOOD);
    mechanism_set(game, mark, FB_KEY_EXPIRES_AT,
                  food > 0 ? game->now.wall + food * MILLISECONDS_PER_FOOD : 0);
    mechanism_set(game, mark, FB_KEY_TYPE, FB_TYPE_FORCE);
    mechanism_set(game, mark, FB_KEY_INVISIBLE, true);
    mechanism_set(game, mark, FB_KEY_NO_DROP, true);
    if (fb_object_set(game->world, mark, FB_KEY_SLAYING, fb_object_text(marker, FB_KEY_SLAYING)))
        return mark;
    fb_object_destroy(game->world, mark);
    return NULL;
}

static void give_mark(struct game *game, struct fb_object *marker)
{
    struct player *player = unmarked_player(game, marker);
    struct fb_object *mark = player ? make_mark(game, marker) : NULL;
    if (!mark)
        return;
    struct fb_object *body = player_body(player);
    struct fb_object *expired = find_mark(body, fb_object_text(marker, FB_KEY_SLAYING));
    if (expired)
        fb_object_destroy(game->world, expired);
    fb_object_give(game->world, mark, body);
    character_changed(&game->characters, player->character);
    player_show_message(player, marker);

    int64_t uses = fb_object_int(marker, FB_KEY_HP);
    if (uses > 0)
        mechanism_set(game, marker, FB_KEY_HP, uses > 1 ? uses - 1 : USED_UP);
}

static void mark_on_signal(const struct signal *signal)
{
    give_mark(signal->game, signal->head);
}

static bool marker_heeds(const struct signal *signal)
{
    return unmarked_player(signal->game, signal->head) != NULL;
}

const struct behaviour marker_behaviour = {
    .pace = mechanism_speed,
    .run = give_mark,
};

const struct behaviour trigger_marker_behaviour = {
    .signal = mark_on_signal,
    .heeds = marker_heeds,
};

/* -------------------------------------------------------------------------------------------------
 * Inventory checkers, which search a player for something. A checker sends a signal when a player
 * who satisfies it sets it off. If it blocks the way, it lets such players through. */

/* What the checker is looking for: the body itself, or something that it holds at any depth.
 * Returns NULL if nothing matches. */
static struct fb_object *checker_find_match(const struct game *game,
                                            const struct fb_object *checker, struct fb_object *body)
{
    int64_t type = fb_object_int(checker, FB_KEY_HP);
    const char *slaying = fb_object_text(checker, FB_KEY_SLAYING),
               *archetype = fb_object_text(checker, FB_KEY_RACE),
               *title = fb_object_text(checker, FB_KEY_TITLE);
    for (struct fb_object *each = body; each; each = fb_object_walk(body, each))
        if ((!type || type == (each == body ? FB_TYPE_PLAYER : fb_object_traits(each)->type)) &&
            (!slaying || object_has_text(each, FB_KEY_SLAYING, slaying)) &&
            (!archetype || strcmp(fb_object_archetype_name(each), archetype) == 0) &&
            (!title || object_has_text(each, FB_KEY_TITLE, title)) && !thing_is_unpaid(each) &&
            !mark_has_expired(game, each))
            return each;
    return NULL;
}

static bool is_satisfied_by(const struct fb_object *checker, const struct fb_object *match)
{
    return (match != NULL) == (fb_object_int(checker, FB_KEY_LAST_SP) != 0);
}

static bool checker_admits(const struct player *player, const struct fb_object *checker)
{
    return is_satisfied_by(checker, checker_find_match(player->game, checker, player_body(player)));
}

static void use_up(struct player *player, struct fb_object *match)
{
    struct game *game = player->game;
    struct fb_object *piece = stack_take(game->world, match, 1);
    if (!piece)
        return;
    if (thing_is_shown(piece))
        player_say(player, TONE_PLAIN, "You give up the %s.", fb_object_name(piece));
    for (struct fb_object *item; (item = fb_object_bottom(piece->inventory));)
        fb_object_give(game->world, item, player_body(player));
    fb_object_destroy(game->world, piece);
    character_changed(&game->characters, player->character);
}

static void checker_search(const struct contact *contact)
{
    struct fb_object *checker = contact->head;
    struct player *player = contact->thing ? player_of(contact->game, contact->thing) : NULL;
    struct fb_object *match =
        player ? checker_find_match(contact->game, checker, contact->thing) : NULL;
    if (!player || !is_satisfied_by(checker, match))
        return;

    bool is_push = !mechanism_is_on(checker);
    bool is_on_it = contact->thing->map == checker->map && contact->thing->x == contact->part->x &&
                    contact->thing->y == contact->part->y;

    /* With `last_heal` the checker takes the match. As at an altar, a player gives up a visible
     * thing only in return for something: the way in, or what the signal does. */
    if (match && match != contact->thing && fb_object_int(checker, FB_KEY_LAST_HEAL) &&
        (!thing_is_shown(match) || (is_on_it && fb_object_traits(checker)->move_block) ||
         mechanism_is_heeded(contact, is_push, false)))
        use_up(player, match);
    mechanism_send_by_turns(contact->game, checker);
}

const struct behaviour checker_behaviour = {
    .admits = checker_admits,
    .explains_itself = true,
    .arrive = checker_search,
    .leave = checker_search,
};

/* -------------------------------------------------------------------------------------------------
 * Detectors, which look on their square for what their `slaying` names, and send a signal when that
 * comes or goes. */

static bool is_detected(const struct game *game, const struct fb_object *object, const char *wanted)
{
    uint8_t type = fb_object_traits(object)->type;
    if (object->flags & FB_OBJECT_TRANSIENT)
        return strcmp(wanted, "player") == 0;
    return strcmp(wanted, fb_object_name(object)) == 0 ||
           ((type == FB_TYPE_SPECIAL_KEY || type == FB_TYPE_FORCE) &&
            object_has_text(object, FB_KEY_SLAYING, wanted) && !mark_has_expired(game, object));
}

static bool detector_finds(const struct game *game, const struct fb_object *detector)
{
    const char *wanted = fb_object_text(detector, FB_KEY_SLAYING);
    bool looks_inside = fb_object_int(detector, FB_KEY_HP);
    int left = PILE_DEPTH;
    for (const struct fb_object *thing = fb_map_top(detector->map, detector->x, detector->y);
         thing && wanted; thing = thing_below(thing, &left))
        for (const struct fb_object *each = thing; each && thing != detector;
             each = looks_inside ? fb_object_walk(thing, each) : NULL)
            if (is_detected(game, each, wanted))
                return true;
    return false;
}

/* A detector's `value` is whether it found the thing when it last looked. */
static void detector_run(struct game *game, struct fb_object *detector)
{
    bool found = detector_finds(game, detector);
    if (found == mechanism_is_on(detector))
        return;
    mechanism_switch(game, detector, found);
    effect_signal(game, detector, found == (fb_object_int(detector, FB_KEY_SP) == 1));
}

const struct behaviour detector_behaviour = {
    .pace = mechanism_speed,
    .run = detector_run,
};
