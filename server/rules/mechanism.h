/* mechanism.h - what the types of mechanism share: their state, their frames, and what they heed.
 * A change for which there is no memory is left out. Loop thread only. */
#ifndef SERVER_RULES_MECHANISM_H
#define SERVER_RULES_MECHANISM_H

#include "server/rules/behaviour.h"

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

#endif
