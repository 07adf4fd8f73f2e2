/* The commands that move, list and use things.
 *
 * `get`, `drop` and `put` each fill in a struct transfer. transfer_named() finds the things that
 * the player's words mean, and transfer_one() moves each. The library marks the squares that
 * change, and character_changed() marks the character, so that the same checkpoint saves both. */
#include "server/rules/items/items.h"
#include "server/base/text.h"
#include "server/commands/handlers.h"
#include "server/rules/base/effects.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/rules/rules.h"
#include "server/view/things.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Moving things from one place to another. */

/* `get all` and `drop all` name this many things, and count the rest. */
enum { MOST_NAMED = 100, MOST_REFUSALS_NAMED = 10 };

/* One command searches far for a stack to join for only this many things. Doing so for every
 * item of a huge pile would take a second. */
enum { MOST_SORTED = 1000 };

struct transfer {
    const char *verb;
    bool (*allows)(const struct fb_object *object);
    struct fb_object *from; /* The top of a list. */
    struct fb_object *into; /* The body, a container, or NULL for the ground. */
    double room;            /* The kilograms that a container `into` can still take. */
    size_t moved, refused;
    bool told_sort; /* The player has heard what sort of thing the container holds. */
};

static bool can_be_dropped(const struct fb_object *object)
{
    return !fb_object_int(object, FB_KEY_NO_DROP);
}

static bool is_unlocked(const struct fb_object *object)
{
    return !thing_is_locked(object);
}

static bool is_carried(const struct player *player, struct fb_object *object)
{
    return object && fb_object_root(object) == player_body(player);
}

/* The locked thing that keeps `object` from going into `into`, or NULL. The only move allowed to a
 * carried thing that is locked is from a container into the pack. A container with a locked thing
 * in it cannot leave the player. */
static const struct fb_object *find_lock(const struct player *player, struct fb_object *object,
                                         struct fb_object *into)
{
    if (!is_carried(player, object) || into == player_body(player))
        return NULL;
    const struct fb_object *each = object;
    while (each && !(thing_is_locked(each) && thing_is_shown(each)))
        each = is_carried(player, into) ? NULL : fb_object_walk(object, each);
    return each;
}

static void refuse_locked(struct player *player, struct transfer *transfer,
                          const struct fb_object *object, const struct fb_object *locked)
{
    if (transfer->refused++ >= MOST_REFUSALS_NAMED)
        return;
    if (locked == object)
        player_say(player, TONE_REFUSAL, "You cannot %s the %s until you `unlock` it.",
                   transfer->verb, fb_object_name(object));
    else
        player_say(player, TONE_REFUSAL, "You cannot %s the %s: the %s in it is locked.",
                   transfer->verb, fb_object_name(object), fb_object_name(locked));
}

/* A lock binds only the player who set it, so it is removed when the thing is picked up. */
static void remove_locks(struct fb_world *world, struct fb_object *object)
{
    for (struct fb_object *each = object; each; each = fb_object_walk(object, each))
        if (thing_is_locked(each))
            fb_object_set(world, each, FB_KEY_INV_LOCKED, "0");
}

static void refuse_fixed(struct player *player, struct transfer *transfer,
                         const struct fb_object *object)
{
    if (transfer->refused++ < MOST_REFUSALS_NAMED)
        player_say(player, TONE_REFUSAL, "You cannot %s the %s.", transfer->verb,
                   fb_object_name(object));
}

static bool fits_container(struct player *player, struct transfer *transfer,
                           const struct fb_object *object, int64_t count)
{
    const struct fb_object *container = transfer->into;
    enum admission admission = container_admits(container, object, count, &transfer->room);
    if (admission == WRONG_SORT && !transfer->told_sort)
        player_say(player, TONE_REFUSAL, "The %s holds only %s.", fb_object_name(container),
                   fb_object_text(container, FB_KEY_RACE));
    else if (admission == TOO_BIG && transfer->refused++ < MOST_REFUSALS_NAMED)
        player_say(player, TONE_REFUSAL, "The %s will not fit in the %s.", fb_object_name(object),
                   fb_object_name(container));
    transfer->told_sort |= admission == WRONG_SORT;
    return admission == ADMITTED;
}

static bool has_refused(const struct transfer *transfer)
{
    return transfer->refused > 0 || transfer->told_sort;
}

static void transfer_one(struct player *player, struct transfer *transfer, struct fb_object *object,
                         int64_t count)
{
    struct fb_world *world = player->game->world;
    struct fb_object *body = player_body(player), *into = transfer->into;
    const struct fb_object *locked = find_lock(player, object, into);
    if (locked) {
        refuse_locked(player, transfer, object, locked);
        return;
    }
    bool was_carried = is_carried(player, object);
    container_roll_treasure(player, object);
    if (into && into != body && !fits_container(player, transfer, object, count))
        return;
    object = stack_take(world, object, count);
    if (!object)
        return;

    if (!into)
        fb_object_drop(world, object, body->map, body->x, body->y);
    else if (into == body)
        fb_object_give(world, object, body);
    else
        fb_object_stow(world, object, into);
    if (!was_carried)
        remove_locks(world, object);
    character_changed(&player->game->characters, player->character);
    if (transfer->moved++ < MOST_NAMED) {
        struct fb_buffer name = {0};
        thing_append_name(&name, object);
        player_say(player, TONE_PLAIN, "You %s: %s.", transfer->verb, fb_buffer_text(&name));
        fb_buffer_free(&name);
    }
    stack_merge(world, object, transfer->moved <= MOST_SORTED ? MERGE_THOROUGHLY : MERGE_HASTILY);
}

/* Moves every thing that fits `name`, from the lowest up, so that a pile that is picked up and
 * dropped again keeps its order. Returns whether anything moved. */
static bool transfer_all(struct player *player, struct transfer *transfer, const char *name)
{
    struct fb_object *lowest = NULL;
    for (struct fb_object *object = thing_first(transfer->from); object;
         object = thing_next(object))
        lowest = object;

    struct search search = search_begin(name);
    for (struct fb_object *object = lowest, *next; object; object = next) {
        next = object->above;
        if (object == transfer->into || !thing_is_shown(object) ||
            search_fit(&search, object) == FIT_NONE)
            continue;
        if (transfer->allows(object))
            transfer_one(player, transfer, object, thing_count(object));
        else if (object->flags & FB_OBJECT_HELD) /* `get all` does not complain of scenery. */
            refuse_fixed(player, transfer, object);
    }
    search_end(&search);

    if (transfer->moved > MOST_NAMED)
        player_say(player, TONE_PLAIN, "You %s %zu more things.", transfer->verb,
                   transfer->moved - MOST_NAMED);
    if (transfer->refused > MOST_REFUSALS_NAMED)
        player_say(player, TONE_REFUSAL, "You cannot %s %zu more.", transfer->verb,
                   transfer->refused - MOST_REFUSALS_NAMED);
    return transfer->moved > 0;
}

static bool is_free_to_drop(const struct fb_object *object)
{
    return can_be_dropped(object) && !thing_is_locked(object);
}

/* If two things have the same name and only one is locked, this finds the unlocked one. */
static struct fb_object *find_to_transfer(const struct player *player,
                                          const struct transfer *transfer, const char *name)
{
    struct fb_object *object = player_find(player, transfer->from, name, transfer->allows);
    if (!object || !thing_is_locked(object) || transfer->allows != can_be_dropped)
        return object;
    struct fb_object *other = player_find(player, transfer->from, name, is_free_to_drop);
    return other && strcmp(fb_object_name(other), fb_object_name(object)) == 0 ? other : object;
}

/* Moves what `words` names: NAME, COUNT [NAME], `all`, or `all NAME`. Returns false if nothing had
 * the name. */
static bool transfer_named(struct player *player, struct transfer *transfer, const char *words)
{
    size_t length = strcspn(words, " ");
    const char *rest = words + length + strspn(words + length, " ");
    if (length == 3 && strncasecmp(words, "all", 3) == 0 &&
        !(*rest && search_list(transfer->from, words, FIT_WHOLE, NULL)))
        return transfer_all(player, transfer, rest);

    /* A name may itself begin with a number, so it is tried whole first. */
    long count = INT32_MAX;
    struct fb_object *object = find_to_transfer(player, transfer, words);
    char first[16] = "";
    if (!object && length < sizeof first &&
        text_to_long(memcpy(first, words, length), 1, INT32_MAX, &count))
        object = find_to_transfer(player, transfer, words = rest);
    if (object) {
        transfer_one(player, transfer, object, MIN(count, thing_count(object)));
        return true;
    }
    object = *words ? player_find(player, transfer->from, words, NULL) : NULL;
    if (object)
        refuse_fixed(player, transfer, object);
    return object != NULL;
}

/* -------------------------------------------------------------------------------------------------
 * `get`, `drop` and `put`. */

/* If `words` ends in `word` and the name of a container at hand, cuts that ending off and returns
 * the container. Otherwise returns NULL. */
static struct fb_object *take_container(struct player *player, char *words, const char *word)
{
    for (char *at = words; (at = strcasestr(at, word)); at++) {
        struct fb_object *container = container_find(player, at + strlen(word));
        if (container) {
            *at = '\0';
            return container;
        }
    }
    return NULL;
}

/* If `words` ends in `ending`, cuts that off and returns true. */
static bool take_ending(char *words, const char *ending)
{
    size_t length = strlen(words), cut = strlen(ending);
    if (length < cut || strcasecmp(words + length - cut, ending) != 0)
        return false;
    words[length - cut] = '\0';
    return true;
}

void do_get(struct player *player, char *arguments)
{
    struct transfer getting = {.verb = "pick up",
                               .allows = thing_can_be_taken,
                               .from = player_underfoot(player),
                               .into = player_body(player)};
    bool is_one_name = strcasestr(arguments, " from ") &&
                       search_list(getting.from, arguments, FIT_WHOLE, NULL) != NULL;
    bool from_ground = !is_one_name && take_ending(arguments, " from ground");
    struct fb_object *container =
        is_one_name || from_ground ? NULL : take_container(player, arguments, " from ");
    if (container && !container_reach_into(player, container))
        return;

    /* Without `from`, an open container comes first, as it is what the player is looking at. */
    struct transfer unpacking = getting;
    struct fb_object *source = container || from_ground ? container : player_open_container(player);
    unpacking.from = source ? source->inventory : NULL;
    if (!transfer_named(player, &unpacking, arguments) &&
        (container || !transfer_named(player, &getting, arguments)) && !has_refused(&unpacking))
        player_say(player, TONE_REFUSAL, "There is nothing like that here to pick up.");
}

static void put_down(struct player *player, struct transfer *transfer, const char *words)
{
    /* A graphical client drags things straight between the open container and the ground. */
    struct fb_object *open = player_open_container(player);
    struct transfer from_elsewhere = *transfer;
    from_elsewhere.allows = thing_can_be_taken;
    from_elsewhere.from = transfer->into ? player_underfoot(player) : open ? open->inventory : NULL;
    if (!transfer_named(player, transfer, words) && !has_refused(transfer) &&
        !(strchr(words, '#') && transfer_named(player, &from_elsewhere, words)))
        player_say(player, TONE_REFUSAL, "You carry nothing like that.");
    if (!transfer->into && transfer->moved + from_elsewhere.moved > 0)
        effect_drop(player->game, player_body(player));
}

void do_drop(struct player *player, char *arguments)
{
    if (*arguments)
        put_down(player,
                 &(struct transfer){.verb = "drop",
                                    .allows = can_be_dropped,
                                    .from = player_body(player)->inventory},
                 arguments);
    else
        player_say(player, TONE_REFUSAL, "Drop what? Give a name, or `all`.");
}

void do_put(struct player *player, char *arguments)
{
    struct fb_object *container = take_container(player, arguments, " in ");
    if (!container)
        container = take_container(player, arguments, " into ");
    if (!container)
        container = player_open_container(player);
    if (!container || !*arguments)
        player_say(player, TONE_REFUSAL,
                   "Usage: put NAME in CONTAINER, which you carry or stand on");
    else if (container_reach_into(player, container))
        put_down(player,
                 &(struct transfer){.verb = "put away",
                                    .allows = can_be_dropped,
                                    .from = player_body(player)->inventory,
                                    .into = container,
                                    .room = container_room(container)},
                 arguments);
}

/* -------------------------------------------------------------------------------------------------
 * Locking, listing and using things. */

static struct fb_object *find_carried(const struct player *player, const char *name,
                                      bool (*test)(const struct fb_object *))
{
    struct fb_object *open = player_open_container(player);
    struct fb_object *object = player_find(player, player_body(player)->inventory, name, test);
    return object || !is_carried(player, open) ? object
                                               : player_find(player, open->inventory, name, test);
}

static void set_lock(struct player *player, const char *name, bool locks)
{
    const char *verb = locks ? "lock" : "unlock";
    if (!*name) {
        player_say(player, TONE_REFUSAL, "Usage: %s NAME", verb);
        return;
    }
    struct fb_object *object = find_carried(player, name, locks ? is_unlocked : thing_is_locked);
    if (!object)
        object = find_carried(player, name, NULL);
    struct fb_world *world = player->game->world;
    if (!object) {
        player_say(player, TONE_REFUSAL, "You carry nothing like that.");
    } else if (thing_is_locked(object) == locks) {
        player_say(player, TONE_PLAIN, "The %s is already %sed.", fb_object_name(object), verb);
    } else if (!fb_object_set(world, object, FB_KEY_INV_LOCKED, locks ? "1" : "0")) {
        player_say_out_of_memory(player);
    } else {
        character_changed(&player->game->characters, player->character);
        player_say(player, TONE_PLAIN, "You %s the %s.", verb, fb_object_name(object));
    }
}

void do_lock(struct player *player, char *arguments)
{
    set_lock(player, arguments, true);
}

void do_unlock(struct player *player, char *arguments)
{
    set_lock(player, arguments, false);
}

void do_inventory(struct player *player, char *arguments UNUSED)
{
    const struct fb_object *body = player_body(player);
    struct fb_buffer list = {0};
    thing_append_list(&list, body->inventory);
    if (list.length > 0)
        player_say(player, TONE_PLAIN, "You carry %.1f kg:%s", thing_kilograms(body), list.data);
    else
        player_say(player, TONE_PLAIN, "You carry nothing.");
    fb_buffer_free(&list);
}

void do_apply(struct player *player, char *arguments)
{
    struct fb_object *object = *arguments ? NULL : exit_find(player_underfoot(player));
    if (!object)
        object = player_find_at_hand(player, arguments, *arguments ? NULL : type_can_be_applied);
    if (!object && !*arguments)
        object = player_find_at_hand(player, arguments, type_is_unsupported);
    if (!object)
        player_say(player, TONE_REFUSAL, "There is nothing %shere to apply.",
                   *arguments ? "like that " : "");
    else if (type_apply(player, fb_object_head(object)))
        return;
    else if (type_is_unsupported(object))
        player_say(player, TONE_REFUSAL, "This server does not support applying the %s.",
                   fb_object_name(object));
    else
        player_say(player, TONE_REFUSAL, "You find no use for the %s.", fb_object_name(object));
}

void do_open(struct player *player, char *arguments)
{
    struct fb_object *container = container_find(player, arguments);
    if (container)
        container_open(player, container);
    else
        player_say(player, TONE_REFUSAL, "There is no such container here.");
}

void do_close(struct player *player, char *arguments)
{
    struct fb_object *open = player_open_container(player);
    if (open && *arguments && player_find(player, open, arguments, thing_is_container) != open)
        player_say(player, TONE_REFUSAL, "What you have open is the %s.", fb_object_name(open));
    else
        container_close(player);
}
