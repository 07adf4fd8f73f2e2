/* Exits and teleporters, which take a player to another place. */
#include "server/rules/base/move.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"

/* -------------------------------------------------------------------------------------------------
 * Exits, which lead to a square of another map or of the same map. */

/* Some buildings are scenery that leads nowhere, with the real exit laid beneath them. */
struct fb_object *exit_find(struct fb_object *top)
{
    struct fb_object *found = NULL;
    int left = PILE_DEPTH;
    for (struct fb_object *object = top; object; object = thing_below(object, &left)) {
        const struct fb_object *head = thing_head(object);
        if (fb_object_traits(head)->type != FB_TYPE_EXIT)
            continue;
        if (fb_object_text(head, FB_KEY_SLAYING))
            return object;
        found = found ? found : object;
    }
    return found;
}

static bool go_through(struct player *player, struct fb_object *exit)
{
    if (exit->flags & FB_OBJECT_HELD)
        return false;
    if (!travel_is_under_way(player))
        travel_by_exit(player, exit);
    return true;
}

const struct behaviour exit_behaviour = {
    .apply = go_through,
    .carry_off = go_through,
    .diverts = diverts_walkers,
};

/* -------------------------------------------------------------------------------------------------
 * Teleporters, which act on their turn, on a signal, or when they are applied. Shop mats are
 * teleporters that act when they are stepped on. */

/* How far a mat, or a teleporter with no destination, looks for its partner. */
enum { PARTNER_RADIUS = 5, PARTNER_SIDE = 2 * PARTNER_RADIUS + 1 };

/* The bits of a teleporter's `subtype`, which limit what it takes. */
enum {
    ONLY_PLAYERS = 1 << 0,
    NO_PLAYERS = 1 << 1,
    ONLY_MONSTERS = 1 << 2,
    NO_MONSTERS = 1 << 3,
    ONLY_ITEMS = 1 << 4,
};

static bool teleporter_accepts(const struct fb_object *self, const struct fb_object *thing)
{
    int64_t excluding = (thing->flags & FB_OBJECT_TRANSIENT ? NO_PLAYERS : ONLY_PLAYERS) |
                        (fb_object_is(thing, FB_TRAIT_MONSTER) ? NO_MONSTERS : ONLY_MONSTERS) |
                        (thing_can_be_taken(thing) ? 0 : ONLY_ITEMS);
    return !(fb_object_int(self, FB_KEY_SUBTYPE) & excluding) &&
           (!fb_object_text(self, FB_KEY_OTHER_ARCH) ||
            object_has_text(self, FB_KEY_OTHER_ARCH, fb_object_archetype_name(thing)));
}

/* Gives in turn the other objects of the same type nearby, one for a square, and then NULL. Start
 * with `*square` at 0. */
static const struct fb_object *next_partner(const struct fb_object *self, int *square)
{
    while (*square < PARTNER_SIDE * PARTNER_SIDE) {
        int x = self->x + *square / PARTNER_SIDE - PARTNER_RADIUS;
        int y = self->y + *square % PARTNER_SIDE - PARTNER_RADIUS;
        ++*square;
        bool is_elsewhere = fb_map_contains(self->map, x, y) && (x != self->x || y != self->y);
        for (const struct fb_object *other = is_elsewhere ? fb_map_top(self->map, x, y) : NULL;
             other; other = fb_map_skip_items(other))
            if (fb_object_traits(other)->type == fb_object_traits(self)->type &&
                !(other->flags & FB_OBJECT_TAIL))
                return other;
    }
    return NULL;
}

/* Picks a partner at random. Returns NULL if there is none. */
static const struct fb_object *find_partner(struct game *game, const struct fb_object *self)
{
    const struct fb_object *partner = NULL, *other;
    for (int square = 0, found = 0; (other = next_partner(self, &square));)
        if (game_random(game, ++found) == 0)
            partner = other;
    return partner;
}

static bool has_type(struct fb_place place, uint8_t type)
{
    const struct fb_object *object = fb_map_top(fb_site_map(place.site), place.x, place.y);
    while (object && fb_object_traits(object)->type != type)
        object = fb_map_skip_items(object);
    return object != NULL;
}

/* A traveller lands beside the partner, because the partner would send anybody who landed on it
 * straight back. The far side is preferred, as that is the other side of a shop's wall. If no
 * square there is free, the traveller lands on the partner after all. */
static struct fb_place landing_by(const struct fb_object *partner, const struct fb_object *from,
                                  const struct fb_object *traveller)
{
    struct fb_place best = {fb_map_site(partner->map), partner->x, partner->y};
    int furthest = -1;
    for (int i = 0; i < 9; i++) {
        struct fb_place place = {best.site, partner->x + i % 3 - 1, partner->y + i / 3 - 1};
        int away = (place.x - partner->x) * (partner->x - from->x) +
                   (place.y - partner->y) * (partner->y - from->y);
        away = 2 * away + (place.x == partner->x || place.y == partner->y);
        if (away > furthest && fb_map_contains(partner->map, place.x, place.y) &&
            has_room_at(traveller, &place) && !has_type(place, fb_object_traits(partner)->type)) {
            best = place;
            furthest = away;
        }
    }
    return best;
}

/* Where a teleporter or a mat sends `traveller` within its own map. The site is NULL if there is
 * nowhere. */
static struct fb_place destination_on_map(struct game *game, const struct fb_object *self,
                                          const struct fb_object *traveller)
{
    int x = (int)fb_object_int(self, FB_KEY_HP), y = (int)fb_object_int(self, FB_KEY_SP);
    if (fb_object_traits(self)->type == FB_TYPE_TELEPORTER && (x != 0 || y != 0))
        return (struct fb_place){fb_map_contains(self->map, x, y) ? fb_map_site(self->map) : NULL,
                                 x, y};
    const struct fb_object *partner = find_partner(game, self);
    return partner ? landing_by(partner, self, traveller) : (struct fb_place){0};
}

/* Returns whether the device leads anywhere. */
static bool teleport_player(struct player *player, struct fb_object *device)
{
    if (device->flags & FB_OBJECT_HELD)
        return false;
    if (fb_object_traits(device)->type == FB_TYPE_TELEPORTER &&
        fb_object_text(device, FB_KEY_SLAYING)) {
        travel_by_exit(player, device);
        return true;
    }
    struct fb_place place = destination_on_map(player->game, device, player_body(player));

    /* shove_to() sets off what lies where the player lands, and travel_begin() does not. So a mat
     * uses travel_begin(), because the player may land on its partner. */
    if (place.site && fb_object_traits(device)->type == FB_TYPE_TELEPORTER &&
        shove_fits(player_body(player), place.x, place.y))
        shove_to(player->game, player_body(player), place.x, place.y);
    else if (place.site)
        travel_begin(player, (struct arrival){.target = place});
    return place.site != NULL;
}

/* The box that holds all the parts of an object. */
static struct visitor_search footprint(const struct fb_object *head)
{
    struct visitor_search box = visitors_around(head->x, head->y, 0);
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        box.left = MIN(box.left, head->x + part->x);
        box.right = MAX(box.right, head->x + part->x);
        box.top = MIN(box.top, head->y + part->y);
        box.bottom = MAX(box.bottom, head->y + part->y);
    }
    return box;
}

static bool teleporter_apply(struct player *player, struct fb_object *self)
{
    return teleporter_accepts(self, player_body(player)) && teleport_player(player, self);
}

static bool can_take(const struct fb_object *self, const struct player *player)
{
    return player && !player->leaving && !travel_is_under_way(player) &&
           teleporter_accepts(self, player_body(player));
}

/* A teleporter tries once for each time that a player steps on it. Otherwise a teleporter that
 * leads nowhere would say so on every turn. */
static void try_on(struct player *player, struct fb_object *self)
{
    if (player->teleporter_tried || !can_take(self, player) || !player_stands_on(player, self))
        return;
    player->teleporter_tried = true;
    player_interrupt(player);
    teleport_player(player, self);
}

/* The lowest thing on `part`, other than a player, that the teleporter would send, or NULL. It need
 * not be something that can be picked up: this is how Crossfire's guilds get the portals and desks
 * that they buy. A teleporter to another map takes only players. */
static struct fb_object *find_cargo(const struct game *game, const struct fb_object *part)
{
    const struct fb_object *self = thing_head(part);
    struct fb_object *thing = fb_object_text(self, FB_KEY_SLAYING) ? NULL : part->above;
    for (int height = 0; thing && height < PILE_DEPTH; height++, thing = thing->above)
        if (!(thing->flags & (FB_OBJECT_TRANSIENT | FB_OBJECT_TAIL)) &&
            !fb_object_is(thing, FB_TRAIT_FLOOR) &&
            (game->monsters || !fb_object_is(thing, FB_TRAIT_MONSTER)) &&
            teleporter_accepts(self, thing))
            return thing;
    return NULL;
}

/* Where the cargo would land. The site is NULL if there is no cargo, or no room for it. */
static struct fb_place find_landing(struct game *game, const struct fb_object *part,
                                    const struct fb_object *cargo)
{
    struct fb_place place =
        cargo ? destination_on_map(game, thing_head(part), cargo) : (struct fb_place){0};
    return place.site ? shove_find_room(game, cargo, place.x, place.y, LAND_NEAREST) : place;
}

static void send_cargo(struct game *game, const struct fb_object *part)
{
    struct fb_object *cargo = find_cargo(game, part);
    struct fb_place place = find_landing(game, part, cargo);
    if (place.site)
        shove_to(game, cargo, place.x, place.y);
}

static void teleporter_take_turn(const struct turn *turn)
{
    struct fb_object *self = turn->self;
    for (struct visitor_search search = footprint(self);
         visitors_next_square(&turn->list->visitors, &search);)
        for (const struct visitor *visitor = search.first; visitor < search.end; visitor++)
            try_on(visitor->player, self);
    send_cargo(turn->game, self);
}

/* Calls `visit` for each part that is on the teleporter's own map. Returns whether any call
 * returned true. */
static bool each_part(struct game *game, struct fb_object *self,
                      bool (*visit)(struct game *game, struct fb_object *part))
{
    bool any = visit(game, self);
    for (const struct fb_archetype *tail = self->kind->archetype->next_part; tail;
         tail = tail->next_part) {
        int x = self->x + tail->x, y = self->y + tail->y;
        struct fb_object *part =
            fb_map_contains(self->map, x, y) ? fb_map_top(self->map, x, y) : NULL;
        while (part && fb_object_head(part) != self)
            part = fb_map_skip_items(part);
        any |= part && part != self && visit(game, part);
    }
    return any;
}

static bool send_from(struct game *game, struct fb_object *part)
{
    send_cargo(game, part);
    struct player *player = player_on(game, part);
    if (!can_take(thing_head(part), player))
        return false;
    player_interrupt(player);
    return teleport_player(player, fb_object_head(part));
}

static void teleporter_follow(const struct signal *signal)
{
    each_part(signal->game, signal->head, send_from);
}

static bool has_load(struct game *game, struct fb_object *part)
{
    return find_landing(game, part, find_cargo(game, part)).site ||
           can_take(thing_head(part), player_on(game, part));
}

/* A player who pays for a push and a release may mean to step onto the teleporter before the
 * release. */
static bool teleporter_heeds(const struct signal *signal)
{
    return (signal->release_follows && fb_object_int(signal->head, FB_KEY_ACTIVATE_ON_RELEASE)) ||
           each_part(signal->game, signal->head, has_load);
}

/* One with no speed waits for a signal, or to be applied. */
static bool teleporter_diverts(const struct player *player, const struct fb_object *part)
{
    const struct fb_object *self = thing_head(part);
    return mechanism_speed(player->game, self) != 0 &&
           teleporter_accepts(self, player_body(player));
}

const struct behaviour teleporter_behaviour = {
    .apply = teleporter_apply,
    .diverts = teleporter_diverts,
    .take_turn = teleporter_take_turn,
    .signal = teleporter_follow,
    .heeds = teleporter_heeds,
};

static bool cross_mat(struct player *player, struct fb_object *mat)
{
    shop_settle(player);
    return travel_is_under_way(player) || teleport_player(player, mat);
}

/* A mat with no partner leaves the player standing on it. */
static struct fb_place mat_next_landing(const struct player *player, const struct fb_object *mat,
                                        int *cursor)
{
    bool is_first = *cursor == 0;
    const struct fb_object *partner = next_partner(mat, cursor);
    if (partner)
        return landing_by(partner, mat, player_body(player));
    return is_first ? place_of(mat) : (struct fb_place){0};
}

const struct behaviour shop_mat_behaviour = {
    .carry_off = cross_mat,
    .diverts = diverts_walkers,
    .next_landing = mat_next_landing,
};
