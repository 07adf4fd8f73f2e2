/* marker.h - markers, which give the player on their square a mark for checkers and detectors to
 * find: an invisible force with the marker's `slaying`. One type acts on its turn, and the other on
 * a signal. */
#ifndef SERVER_RULES_MARKER_H
#define SERVER_RULES_MARKER_H

#include "server/rules/behaviour.h"

extern const struct behaviour marker_behaviour, trigger_marker_behaviour;

/* A mark whose time is up stays in the pack until a marker renews it, and counts for nothing. */
bool mark_has_expired(const struct game *game, const struct fb_object *object);

#endif
