/* behaviour.h - what one type of object does. Each type defines a constant row of functions, and
 * server/rules/types.c has the table of rows. Any member of a row may be zero. What a function is
 * given is borrowed for the call. Loop thread only. */
#ifndef SERVER_RULES_BASE_BEHAVIOUR_H
#define SERVER_RULES_BASE_BEHAVIOUR_H

#include <firebreak/edit.h>

#include "common/base/text.h"
#include "server/rules/base/actors.h"

#include <inttypes.h>
#include <string.h>

/* What came of a step into something that is in the way. */
enum bump {
    BUMP_LOOK_AGAIN, /* The obstacle may have gone, so the step is tried again. */
    BUMP_WALK_ON,    /* The step was spent on the obstacle, and the walk goes on. */
    BUMP_WALK_ENDS,  /* The step was spent on the obstacle, and the walk is over. */
};

/* A mechanism, and what has touched it. */
struct contact {
    struct game *game;
    const struct wiring *wiring; /* The wiring of the mechanism's map. */
    struct fb_object *head, *part;

    /* What arrived or left, which may have moved again since. It is NULL if that object no longer
     * exists, and when a player has put things down. */
    struct fb_object *thing;
};

/* A signal, and one member of the group that it was sent to. */
struct signal {
    struct game *game;
    struct fb_object *head;
    bool is_push;
    bool by_weight;       /* A button or a pedestal sent it. */
    bool release_follows; /* Only for `heeds`: the sender will spring back, and send a release. */
};

/* Whether players count toward what holds a button down. */
enum counted { WITHOUT_PLAYERS, WITH_PLAYERS };

struct behaviour {
    /* For a type that Crossfire has given two meanings: whether this row applies to the object. */
    bool (*covers)(const struct fb_object *head);

    /* A player applies the object. Returns false if that does nothing. */
    bool (*apply)(struct player *player, struct fb_object *head);

    /* A player has stepped onto this part of the object. It must not move or destroy anything. */
    void (*step_on)(struct player *player, struct fb_object *part);

    /* A player has stepped onto a part whose `move_on` includes walking, and every `step_on` has
     * run. Only the topmost such object is asked. Returns whether that ends the walk. */
    bool (*carry_off)(struct player *player, struct fb_object *head);

    /* A player walks into the object while it is shut. Returns whether it has opened. */
    bool (*open)(struct player *player, struct fb_object *head);

    /* A player walks into the object, after everything on its square that can open has opened. */
    enum bump (*bump)(struct player *player, struct fb_object *head);
    bool explains_itself; /* Its `msg` is shown to a player whose way it blocks. */

    /* Whether its `move_block` does not apply to this player. */
    bool (*admits)(const struct player *player, const struct fb_object *head);

    /* These are for choosing a route. With `opens_freely`, `open` always works and costs nothing.
     * `diverts` is whether a player who stepped on this part might be taken elsewhere. */
    bool opens_freely;
    bool (*diverts)(const struct player *player, const struct fb_object *part);

    /* For what diverts, but is the ordinary way to somewhere on its map: gives in turn each square
     * where the player may land. Start with `*cursor` at 0. The site is NULL after the last. */
    struct fb_place (*next_landing)(const struct player *player, const struct fb_object *head,
                                    int *cursor);

    /* An actor has the energy for a turn. */
    void (*take_turn)(const struct turn *turn);

    /* The rest is for the types that fb_kind_is_mechanism() accepts. None of these calls another
     * mechanism: each notes its effects, and returns. See effects.h. */

    /* `arrive` is called when something that the mechanism's `move_on` covers has come onto it, and
     * `leave` when something that its `move_off` covers has gone. */
    void (*arrive)(const struct contact *contact);
    void (*leave)(const struct contact *contact);

    /* The mechanism's map has come into a player's view. This should change only what is out of
     * date. */
    void (*wake)(const struct contact *contact);

    /* The mechanism's group has been sent a signal. */
    void (*signal)(const struct signal *signal);

    /* Whether hearing this signal would make it do something that is worth a player's sacrifice at
     * an altar. With `only_speaks`, all that it ever does is show a message. */
    bool (*heeds)(const struct signal *signal);
    bool only_speaks;

    /* For a button or a pedestal: whether what lies on this part holds it down. */
    bool (*is_down)(const struct fb_object *part, enum counted counted);

    /* `pace` returns the mechanism's speed, or 0 if it is at rest, and `run` is its turn. `pace` is
     * asked when the map comes into view, after a signal and after effect_start(), and then in
     * every tick until it returns 0. */
    double (*pace)(const struct game *game, const struct fb_object *head);
    void (*run)(struct game *game, struct fb_object *head);
};

/* The rows of items/containers.c */
extern const struct behaviour container_behaviour, door_behaviour, locked_door_behaviour;

/* The row of creatures/creatures.c, and the blows that gates and breakable walls share with it */
extern const struct behaviour creature_behaviour;

/* The monster strikes one blow. A blow always lands, and there is no armour. A defeated player is
 * sent to the start, and loses nothing. */
void combat_strike_player(struct player *player, const struct fb_object *monster);

/* The damage of one blow, with the best weapon that the player carries. */
int64_t combat_blow(const struct player *player);

/* The rows of mechanisms/altars.c, buttons.c, creators.c and detectors.c */
extern const struct behaviour altar_behaviour, trigger_altar_behaviour;
extern const struct behaviour button_behaviour, lever_behaviour, trigger_behaviour,
    trigger_button_behaviour;
extern const struct behaviour creator_behaviour;
extern const struct behaviour checker_behaviour, detector_behaviour, marker_behaviour,
    trigger_marker_behaviour;

/* The rows of mechanisms/gates.c, movers.c, speech.c, teleporters.c and mechanism.c */
extern const struct behaviour gate_behaviour, timed_gate_behaviour, pit_behaviour,
    trapdoor_behaviour;
extern const struct behaviour mover_behaviour, rollable_behaviour, breakable_behaviour;
extern const struct behaviour sign_behaviour, book_behaviour;
extern const struct behaviour exit_behaviour, teleporter_behaviour, shop_mat_behaviour;
extern const struct behaviour unsupported_receiver_behaviour;

/* The `diverts` of the types that act on whoever steps on them. It is in mechanisms/mechanism.c. */
bool diverts_walkers(const struct player *player, const struct fb_object *part);

/* Whether the key has exactly this text. `text` may be NULL, which matches nothing. */
static inline bool object_has_text(const struct fb_object *object, enum fb_key key,
                                   const char *text)
{
    const char *own = text ? fb_object_text(object, key) : NULL;
    return own && strcmp(own, text) == 0;
}

/* Returns false, with nothing changed, if memory ran out. */
static inline bool object_set_number(struct fb_world *world, struct fb_object *object,
                                     enum fb_key key, int64_t value)
{
    return fb_object_set(world, object, key, fbi_short_text("%" PRId64, value).text);
}

#endif
