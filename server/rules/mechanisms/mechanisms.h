/* mechanisms.h - what the types of mechanism ask of each other. Loop thread only. */
#ifndef SERVER_RULES_MECHANISMS_MECHANISMS_H
#define SERVER_RULES_MECHANISMS_MECHANISMS_H

#include "server/player/game_state.h"
#include "server/player/player.h"
#include "server/rules/base/behaviour.h"

/* -------------------------------------------------------------------------------------------------
 * What the types of mechanism share: their state, their frames, and what they heed.
 * A change for which there is no memory is left out. */

/* What a map does by itself after every load is not stored, or a mere visit would fill the store.
 */
enum keeping { STORED, UNSTORED };

/* Both change nothing, and so store nothing, if the object has that value already. */
void mechanism_set(struct game *game, struct fb_object *object, enum fb_key key, int64_t value);
void mechanism_set_as(struct game *game, struct fb_object *object, enum fb_key key, int64_t value,
                      enum keeping keeping);

/* How many frames its animation has, or 0 if it has none. */
int mechanism_frames(const struct game *game, const struct fb_object *head);

/* The face of a frame, or of the last if there are not so many. NULL if it has no animation. */
const char *mechanism_face(const struct game *game, const struct fb_object *head, int frame);
void mechanism_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping);

/* Whether `value` is set. The second sets it, and shows the frame of that number. */
bool mechanism_is_on(const struct fb_object *head);
void mechanism_switch(struct game *game, struct fb_object *head, bool on);

/* Flips `value`, and sends a push if it is then set and else a release. It shows no frame, and does
 * nothing to a mechanism with no `connected`. */
void mechanism_send_by_turns(struct game *game, struct fb_object *head);

/* Its `speed`, for a type that has turns whenever it has one. */
double mechanism_speed(const struct game *game, const struct fb_object *head);

/* Whether its `activate_on_push` or `activate_on_release` lets it hear the signal. */
bool mechanism_listens(const struct signal *signal);

/* Whether the sender's group would do anything for a player on this signal. With `then_releases`,
 * those that hear only the release that will follow count too. */
bool mechanism_is_heeded(const struct contact *sender, bool is_push, bool then_releases);

/* A thing with no `move_type` walks. */
unsigned mechanism_move_type(const struct fb_object *thing);

/* Whether the part's `move_on` covers the thing. */
bool mechanism_feels(const struct fb_object *part, const struct fb_object *thing);

/* -------------------------------------------------------------------------------------------------
 * Things that have a use in Crossfire and none here. */

/* Whether the object holds one of Crossfire's scripts. */
bool holds_script(const struct fb_object *head);

/* -------------------------------------------------------------------------------------------------
 * Whether what lies on a button or a pedestal holds it down. */

/* The weight of those things in grams. Counting stops once it passes `enough`. */
double burden_grams(const struct fb_object *part, enum counted counted, double enough);

/* -------------------------------------------------------------------------------------------------
 * Triggers, which send a push when they are applied, and a release `exp` ticks later.
 * In between they are sprung, and cannot be used. The other sprung types share that timer. */

bool trigger_is_sprung(const struct fb_object *head);

/* Starts the timer, takes the value, and sends it. */
void trigger_spring(struct game *game, struct fb_object *head, bool is_push);

/* For the rows of sprung types. trigger_count_down() is trigger_run() without the release, and
 * returns whether the time is up. */
double trigger_pace(const struct game *game, const struct fb_object *head);
void trigger_run(struct game *game, struct fb_object *head);
bool trigger_count_down(struct game *game, struct fb_object *head);

/* -------------------------------------------------------------------------------------------------
 * Mechanisms moving things about their map.
 *
 * A thing lands only on a free square. Whether it outlasts a reset then depends on where it has
 * landed, as in Crossfire. */

/* Whether it is a player, a monster, or something that can be picked up or rolled. */
bool shove_can_move(const struct fb_object *thing);

/* Whether the thing may be moved to x,y, which need not be on its map. */
bool shove_fits(const struct fb_object *thing, int x, int y);

/* Moves it to a square of its map, free or not, and notes the effects of that. */
void shove_to(struct game *game, struct fb_object *thing, int x, int y);

/* To any neighbouring square. Returns whether there was room. */
bool shove_aside(struct game *game, struct fb_object *thing);

/* A free square within three steps of x,y that no wall parts from it. The site is NULL if there is
 * none. */
enum landing { LAND_ANYWHERE, LAND_NEAREST };

struct fb_place shove_find_room(struct game *game, const struct fb_object *thing, int x, int y,
                                enum landing landing);

/* -------------------------------------------------------------------------------------------------
 * Exits, which lead to a square of another map or of the same one. */

/* The exit that `apply` takes on the square whose top is `top`, or NULL. Unlike anything else, an
 * exit works when it is invisible or under the floor. */
struct fb_object *exit_find(struct fb_object *top);

/* -------------------------------------------------------------------------------------------------
 * What a player says, and the people and magic ears that answer.
 *
 * Whatever lies within two squares answers if its `msg` has a line `@match A|B` that fits the
 * words. The lines from there to the next `@match` are the answer. Among them, each line
 * `@reply WORD TEXT` or `@question WORD TEXT` offers the player something to say next. A magic ear
 * answers without a name, and sends a push and a release by turns. */

/* Shows the words, and then the answers, to everyone who can see the speaker's map. */
void speech_say(struct player *player, const char *words);

#endif
