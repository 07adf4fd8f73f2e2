/* behaviour.h - what one type of object does. Each type defines one of these rows, and
 * rules/types.c has the table of them. Any member may be zero. Loop thread only. */
#ifndef SERVER_RULES_BASE_BEHAVIOUR_H
#define SERVER_RULES_BASE_BEHAVIOUR_H

#include <firebreak/edit.h>

#include "common/base/text.h"
#include "server/rules/base/actors.h"

#include <inttypes.h>
#include <string.h>

/* What came of a step into something that is in the way. */
enum bump {
    BUMP_LOOK_AGAIN, /* It may have left the square, so the step is taken if it now can be. */
    BUMP_WALK_ON,    /* The step was spent on it, and the walk goes on. */
    BUMP_WALK_ENDS,  /* The step was spent on it, and the walk is over. */
};

/* A mechanism, and what has touched it. */
struct contact {
    struct game *game;
    const struct wiring *wiring; /* Of its map. */
    struct fb_object *head, *part;

    /* What arrived or left. It is NULL if that no longer exists, and if a player has put things
     * down. It may have moved again since. */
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

enum counted { WITHOUT_PLAYERS, WITH_PLAYERS };

struct behaviour {
    /* For a type that Crossfire has given two meanings: whether this row is the object's. */
    bool (*covers)(const struct fb_object *head);

    /* A player applies it. Returns false if that is of no use. */
    bool (*apply)(struct player *player, struct fb_object *head);

    /* A player has stepped onto this part of it. It must not move or destroy anything. */
    void (*step_on)(struct player *player, struct fb_object *part);

    /* A player has stepped onto a part that `move_on` arms, and every `step_on` has run. Only the
     * topmost such object is asked. Returns whether that ends the walk. */
    bool (*carry_off)(struct player *player, struct fb_object *head);

    /* A player walks into it while it is shut. Returns whether it has opened. */
    bool (*open)(struct player *player, struct fb_object *head);

    /* A player walks into it, after everything on its square that can open has opened. */
    enum bump (*bump)(struct player *player, struct fb_object *head);
    bool explains_itself; /* Its `msg` is shown to a player whose way it blocks. */

    /* Whether its `move_block` does not apply to this player. */
    bool (*admits)(const struct player *player, const struct fb_object *head);

    /* An actor has the energy for a turn. */
    void (*take_turn)(const struct turn *turn);

    /* The rest is for the types of fb_kind_is_mechanism(). None of these calls another mechanism:
     * each notes its effects, and returns. See effects.h. */

    /* Something that its `move_on` covers has arrived; one that its `move_off` covers has left. */
    void (*arrive)(const struct contact *contact);
    void (*leave)(const struct contact *contact);

    /* Its map has come into somebody's view. It should change only what is out of date. */
    void (*wake)(const struct contact *contact);

    /* It hears a signal. */
    void (*signal)(const struct signal *signal);

    /* Whether hearing this signal would make it do something that is worth paying an altar for. */
    bool (*heeds)(const struct signal *signal);
    bool only_speaks;

    /* It is a button of some sort, and what is on it holds it down. */
    bool (*is_down)(const struct fb_object *part, enum counted counted);

    /* Its speed, or 0 if it is at rest; and its turn. It is asked when its map comes into view,
     * after a signal and after effect_start(), and then in every tick until it says 0. */
    double (*pace)(const struct game *game, const struct fb_object *head);
    void (*run)(struct game *game, struct fb_object *head);
};

/* The rows, by the file that defines them. */

/* items/containers.c */
extern const struct behaviour container_behaviour, door_behaviour, locked_door_behaviour;

/* creatures/creatures.c */
extern const struct behaviour creature_behaviour;

/* mechanisms/altars.c, buttons.c, creators.c and detectors.c */
extern const struct behaviour altar_behaviour, trigger_altar_behaviour;
extern const struct behaviour button_behaviour, pedestal_behaviour, lever_behaviour,
    trigger_behaviour, trigger_button_behaviour;
extern const struct behaviour creator_behaviour;
extern const struct behaviour checker_behaviour, detector_behaviour, marker_behaviour,
    trigger_marker_behaviour;

/* mechanisms/gates.c, movers.c, speech.c, teleporters.c and mechanism.c */
extern const struct behaviour gate_behaviour, timed_gate_behaviour, pit_behaviour,
    trapdoor_behaviour;
extern const struct behaviour mover_behaviour, rollable_behaviour, breakable_behaviour;
extern const struct behaviour sign_behaviour, book_behaviour;
extern const struct behaviour exit_behaviour, teleporter_behaviour, shop_mat_behaviour;
extern const struct behaviour unsupported_receiver_behaviour;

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
