#include "server/rules/checker.h"

#include "server/player/bodies.h"
#include "server/rules/keys.h"
#include "server/rules/marker.h"
#include "server/rules/mechanism.h"
#include "server/rules/stacks.h"
#include "server/view/things.h"

#include <string.h>

/* The body, or something that it holds at any depth. Returns NULL if nothing matches. */
static struct fb_object *find_match(const struct game *game, const struct fb_object *checker,
                                    struct fb_object *body)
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

static bool admits(const struct player *player, const struct fb_object *checker)
{
    return is_satisfied_by(checker, find_match(player->game, checker, player_body(player)));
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

static void check(const struct contact *contact)
{
    struct fb_object *checker = contact->head;
    struct player *player = contact->thing ? player_of(contact->game, contact->thing) : NULL;
    struct fb_object *match = player ? find_match(contact->game, checker, contact->thing) : NULL;
    if (!player || !is_satisfied_by(checker, match))
        return;

    bool is_push = !mechanism_is_on(checker);
    bool is_on_it = contact->thing->map == checker->map && contact->thing->x == contact->part->x &&
                    contact->thing->y == contact->part->y;

    /* As with an altar, a player pays only for something: the way in, or what the signal does. */
    if (match && match != contact->thing && fb_object_int(checker, FB_KEY_LAST_HEAL) &&
        (!thing_is_shown(match) || (is_on_it && fb_object_traits(checker)->move_block) ||
         mechanism_is_heeded(contact, is_push, false)))
        use_up(player, match);
    mechanism_send_by_turns(contact->game, checker);
}

const struct behaviour checker_behaviour = {
    .admits = admits,
    .explains_itself = true,
    .arrive = check,
    .leave = check,
};
