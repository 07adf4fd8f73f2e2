/* animations.h - faces that move, unless the client has sent `setup animations 0`. The client
 * runs them by itself, so they cost the server nothing after the first sight. Loop thread only. */
#ifndef SERVER_NET_CROSSFIRE_ANIMATIONS_H
#define SERVER_NET_CROSSFIRE_ANIMATIONS_H

#include "server/net/crossfire/session.h"

struct motion {
    uint16_t animation; /* 0 if the face is to be shown still. */
    uint8_t ticks;      /* For each frame. */
};

/* Tells the client of the face, and of its animation and frames if it has any, unless it knows
 * them. It may not be called inside another packet. */
struct motion introduce_moving_face(struct session *session, uint16_t number);

#endif
