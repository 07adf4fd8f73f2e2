/* session.h - the state of one client that speaks Crossfire's protocol. */
#ifndef SERVER_NET_CROSSFIRE_SESSION_H
#define SERVER_NET_CROSSFIRE_SESSION_H

#include "server/net/art/pictures.h"
#include "server/net/connection.h"
#include "server/net/crossfire/wire.h"
#include "server/net/screen.h"

enum {
    /* Room for a command that is too long, so that the player can be told so. */
    LONGEST_REQUEST = 2 * MAX_COMMAND,
    /* The client stops repeating a key once 10 commands are unanswered. */
    MOST_UNANSWERED = 16,
    SMALLEST_MAP = 9,
};

struct face_set {
    uint8_t bits[LAST_FACE / 8 + 1];
};

static inline bool face_set_has(const struct face_set *set, uint16_t face)
{
    return set->bits[face / 8] >> face % 8 & 1;
}

static inline void face_set_add(struct face_set *set, uint16_t face)
{
    set->bits[face / 8] |= (uint8_t)(1U << face % 8);
}

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    struct faces *faces;
    struct pictures *pictures;
    bool started, admitted; /* The login has begun; and is over. */
    bool queue_is_full;     /* The game will take no more of this player's lines for now. */
    unsigned requests;      /* Since the last tick. */
    uint32_t ticks;

    const char *running; /* The command for each step of a run, or NULL. */
    bool run_refused;
    uint16_t unanswered[MOST_UNANSWERED];
    size_t unanswered_count;

    struct screen screen;
    bool shows_darkness;
    bool caches_pictures; /* It asks for those that it lacks. */
    bool animates;
    struct face_set known, moving; /* Those that it was told of; and with an animation. */
    bool wants_nearby;             /* See nearby.h. However often it asks, a tick answers once. */

    size_t received;
    char packet[WIRE_HEADER + LONGEST_REQUEST + 1];
};

/* Neither may be called inside another packet. */

/* Tells the client of a face, unless it knows it: by its picture, or if it caches those by name. */
void session_introduce_face(struct session *session, uint16_t number);

/* For a client that asks. A face that it was never told of is ignored. */
void session_send_picture(struct session *session, uint16_t number);

#endif
