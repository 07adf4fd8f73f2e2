/* mechanisms.h - what the types of mechanism ask of each other. Loop thread only.
 *
 * A mechanism keeps all its state in its object's attributes. If memory runs out while one of those
 * is being set, that change is left out. */
#ifndef SERVER_RULES_MECHANISMS_MECHANISMS_H
#define SERVER_RULES_MECHANISMS_MECHANISMS_H

#include "server/rules/base/behaviour.h"

/* -------------------------------------------------------------------------------------------------
 * mechanism.c: a mechanism's state, its frames, and what it heeds. */

/* Whether a change is stored. Changes that a map makes by itself after each load are not stored, or
 * every visit would write to the store. */
enum keeping { STORED, UNSTORED };

/* Both set a key to a number, and mechanism_set() always stores it. They change nothing, and so
 * store nothing, if the object has that value already. */
void mechanism_set(struct game *game, struct fb_object *object, enum fb_key key, int64_t value);
void mechanism_set_as(struct game *game, struct fb_object *object, enum fb_key key, int64_t value,
                      enum keeping keeping);

/* How many frames the mechanism's animation has, or 0 if it has none. */
int mechanism_frames(const struct game *game, const struct fb_object *head);

/* mechanism_face() returns the face of a frame, or of the last frame if there are not so many, or
 * NULL if there is no animation. mechanism_show() gives the mechanism that face. */
const char *mechanism_face(const struct game *game, const struct fb_object *head, int frame);
void mechanism_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping);

/* A mechanism is on if its `value` is set. mechanism_switch() sets `value`, and shows frame 0 or
 * 1. */
bool mechanism_is_on(const struct fb_object *head);
void mechanism_switch(struct game *game, struct fb_object *head, bool on);

/* Flips `value`, and sends a push if it is then set and else a release. It shows no frame, and does
 * nothing to a mechanism with no `connected`. */
void mechanism_send_by_turns(struct game *game, struct fb_object *head);

/* The size of its `speed`. This serves as `pace` for a type that has turns whenever it has a
 * speed. */
double mechanism_speed(const struct game *game, const struct fb_object *head);

/* Whether its `activate_on_push` or `activate_on_release` lets it hear the signal. */
bool mechanism_listens(const struct signal *signal);

/* Whether the sender's group would do anything for a player on this signal. With `then_releases`,
 * members that hear only the release that will follow count too. */
bool mechanism_is_heeded(const struct contact *sender, bool is_push, bool then_releases);

/* The thing's `move_type`. A thing with none walks. */
unsigned mechanism_move_type(const struct fb_object *thing);

/* Whether the part's `move_on` covers the thing. */
bool mechanism_feels(const struct fb_object *part, const struct fb_object *thing);

/* Whether the object holds one of Crossfire's scripts. */
bool holds_script(const struct fb_object *head);

/* -------------------------------------------------------------------------------------------------
 * buttons.c: weights, and the timer of triggers. */

/* The weight in grams of the things above `part` that its `move_on` covers. Counting stops once it
 * passes `enough`. */
double burden_grams(const struct fb_object *part, enum counted counted, double enough);

/* A trigger sends a push when it is applied, and a release `exp` ticks later. In between it is
 * sprung, and cannot be used. Trigger altars, buttons and pedestals share that timer. */
bool trigger_is_sprung(const struct fb_object *head);

/* Starts the timer, sets `value` to `is_push`, and sends that signal. */
void trigger_spring(struct game *game, struct fb_object *head, bool is_push);

/* The `pace` and `run` of the types that spring. trigger_count_down() is trigger_run() without the
 * release, and returns whether the time is up. */
double trigger_pace(const struct game *game, const struct fb_object *head);
void trigger_run(struct game *game, struct fb_object *head);
bool trigger_count_down(struct game *game, struct fb_object *head);

/* -------------------------------------------------------------------------------------------------
 * movers.c: mechanisms moving things about their map.
 *
 * A thing lands only on a free square. Whether it outlasts a reset then depends on where it has
 * landed, as in Crossfire. */

/* Whether the thing is a player, a monster, or something that can be picked up or rolled. */
bool shove_can_move(const struct fb_object *thing);

/* Whether the thing may be moved to x,y, which need not be on its map. */
bool shove_fits(const struct fb_object *thing, int x, int y);

/* Moves the thing to a square of its map, free or not, and notes the effects of that. */
void shove_to(struct game *game, struct fb_object *thing, int x, int y);

/* Moves the thing to any free square beside it. Returns whether there was room. */
bool shove_aside(struct game *game, struct fb_object *thing);

enum landing { LAND_ANYWHERE, LAND_NEAREST };

/* A free square within three steps of x,y, with no wall in between. The site is NULL if there is
 * none. */
struct fb_place shove_find_room(struct game *game, const struct fb_object *thing, int x, int y,
                                enum landing landing);

/* teleporters.c: the exit that `apply` takes on the square whose top is `top`, or NULL. Unlike
 * anything else, an exit works when it is invisible or under the floor. */
struct fb_object *exit_find(struct fb_object *top);

/* speech.c: shows the player's words, and then any answers, to everyone who can see the speaker's
 * map. */
void speech_say(struct player *player, const char *words);

#endif
