/* session.h - the state of one client that speaks Crossfire's protocol. */
#ifndef SERVER_NET_CROSSFIRE_SESSION_H
#define SERVER_NET_CROSSFIRE_SESSION_H

#include "common/base/array.h"
#include "server/net/art/pictures.h"
#include "server/net/connection.h"
#include "server/net/crossfire/wire.h"
#include "server/net/screen.h"

enum {
    /* Room for a command that is too long, so that the player can be told so. */
    LONGEST_REQUEST = 2 * MAX_COMMAND,
    SMALLEST_MAP = 9,
    DEFAULT_MAP = 11, /* The protocol's, so a client that wants it does not ask. */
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

/* A command that is owed a `comc`. It has run once the game has taken `typed` bytes of lines. */
struct unanswered {
    uint16_t sequence;
    uint64_t typed;
};

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    struct faces *faces;
    struct pictures *pictures;
    unsigned requests;  /* Since the last tick. */
    bool queue_is_full; /* The game will take no more of this player's lines for now. */

    bool started, admitted;  /* The login has begun; and is over. */
    bool was_asked;          /* It has been sent the login's first question. */
    int64_t start_by;        /* From `addme` on, when the login begins at the latest. */
    struct fb_buffer reason; /* What the login has said since its last question. */
    struct fb_buffer unread; /* Bytes that wait until the login has dealt with an answer. */

    uint32_t ticks;        /* How many `tick` packets it has been sent. */
    unsigned ticks_ahead;  /* How many more that is than the server has had. */
    bool ticked_early;     /* One has gone out since the server's last tick. */
    bool is_unpainted;     /* Changes have gone out since the last one. */
    bool has_steady_ticks; /* It repaints by itself, and wants one at each of the server's. */

    bool run_refused;
    const char *running; /* The command for each step of a run, or NULL. */
    uint64_t typed;      /* The bytes of all the lines that the game has been given. */
    ARRAY(struct unanswered) unanswered;

    struct screen screen;
    bool is_asking; /* JXClient has yet to send its last `requestinfo`. */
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

/* -------------------------------------------------------------------------------------------------
 * Faces that move, unless the client has sent `setup animations 0`. The client
 * runs them by itself, so they cost the server nothing after the first sight. */

struct motion {
    uint16_t animation; /* 0 if the face is to be shown still. */
    uint8_t ticks;      /* For each frame. */
};

/* -------------------------------------------------------------------------------------------------
 * The changes to a client's gauges, and to its lists of what is underfoot, in the pack
 * and in an open container, as packets. */

/* The player has a body. */
void send_item_changes(struct session *session);

/* -------------------------------------------------------------------------------------------------
 * The changes to a client's map, as `newmap` and `map2` packets. */

/* The player has a body. */
void send_map_changes(struct session *session);

/* -------------------------------------------------------------------------------------------------
 * The answer to `requestinfo nearby`: the tiles around a player, each with its state,
 * and the server's last load. docs/browser.md gives its JSON. */

/* The player must have a body. It loads nothing, and keeps nothing in memory. */
void send_nearby(struct session *session);

/* -------------------------------------------------------------------------------------------------
 * The packets that a client sends. Whatever the player does becomes a line for the
 * game, just as if it had been typed on telnet. */

/* `packet` is followed by a NUL, and may be written to. Returns false if it is malformed. The
 * player may have left on return. */
bool request_handle(struct session *session, char *packet, size_t size);

/* Begins the login, if the client has asked for it and is ready. The player may have left on
 * return. */
void requests_start_login(struct session *session);

/* How many of the unanswered commands have run. */
size_t requests_finished(const struct session *session);

/* Tells the client that so many of them have run, counting from the oldest. */
void requests_acknowledge(struct session *session, size_t count);

/* Queues the next step of a run, if the last one is over. */
void requests_run_on(struct session *session);

#endif
