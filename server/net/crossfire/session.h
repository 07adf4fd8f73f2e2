/* session.h - the state of one client that speaks Crossfire's protocol, which the files of this
 * folder share. Its connection owns it. Loop thread only.
 *
 * If memory runs out while a packet is written, the connection's output has `failed`, and the
 * connection is dropped. */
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
    DEFAULT_MAP = 11, /* The protocol's default, which a client that wants it does not ask for. */
};

struct face_set {
    uint8_t bits[LAST_FACE / 8 + 1];
};

/* A command that is owed a `comc` acknowledgement. It has left the queue once the game has taken
 * `typed` bytes of lines. */
struct unanswered {
    uint16_t sequence;
    uint64_t typed;
};

struct session {
    struct connection *connection;
    struct player *player; /* NULL once the player has left. */
    struct faces *faces;
    struct pictures *pictures;
    unsigned requests;  /* How many packets have come since the last tick. */
    bool queue_is_full; /* The game will take no more of this player's lines for now. */

    bool started;            /* The login has begun. */
    bool admitted;           /* The client has been told that the login is over. */
    bool wants_ticket;       /* The client has asked to be sent the player's `ticket`. */
    bool was_asked;          /* The client has been sent the login's first question. */
    int64_t start_by;        /* From `addme` on, when the login begins at the latest. */
    struct fb_buffer reason; /* What the login has said since its last question. */
    struct fb_buffer unread; /* Bytes that wait until the login has dealt with an answer. */

    uint32_t ticks;        /* How many `tick` packets the client has been sent. */
    unsigned ticks_ahead;  /* How many of those were borrowed from later ticks. */
    bool ticked_early;     /* A `tick` has been borrowed since the server's last tick. */
    bool is_unpainted;     /* Changes have gone out since the last `tick` packet. */
    bool has_steady_ticks; /* The client repaints by itself, so no `tick` is borrowed. */

    bool run_refused;     /* The player has been told once that this run or `walkto` is blocked. */
    const char *running;  /* The command for each step of a run, or NULL. */
    struct fb_place goal; /* Of a `walkto`. The site is NULL, or has a reference from here. */
    int steps_left;       /* Before the `walkto` gives up. */
    uint64_t typed;       /* The bytes of all the lines that the game has been given. */
    ARRAY(struct unanswered) unanswered;

    /* The paths of the maps in memory that `nearby` has told of, each followed by a NUL. */
    struct fb_buffer watched;

    struct screen screen;
    bool is_asking; /* JXClient has yet to send its last `requestinfo`. */
    bool shows_darkness;
    bool caches_pictures; /* The client keeps pictures, and asks for those that it lacks. */
    bool animates;
    struct face_set known;  /* The faces that the client has been told of. */
    struct face_set moving; /* The faces whose animation it has been sent. */
    bool wants_nearby;      /* However often the client asks, it gets one answer in a tick. */

    size_t
        received; /* How much of the packet has arrived, including what `packet` has no room for. */
    char packet[WIRE_HEADER + LONGEST_REQUEST + 1];
};

/* crossfire.c: for a buffer that may hold a password. */
void wipe_and_free(struct fb_buffer *bytes);

/* -------------------------------------------------------------------------------------------------
 * updates.c: telling the client what has changed. None of these may be called while another packet
 * is being written. */

/* Sends the picture that a client has asked for. A face that it was never told of is ignored. */
void session_send_picture(struct session *session, uint16_t number);

/* The player must have a body for these. send_item_changes() covers the gauges, and the lists of
 * what is underfoot, in the pack and in an open container. */
void send_item_changes(struct session *session);
void send_map_changes(struct session *session);

/* Answers `requestinfo nearby` with the state of each tile around the player, who must have a body,
 * and with the server's last load. It loads nothing. ../README.md gives the JSON. */
void send_nearby(struct session *session);

/* -------------------------------------------------------------------------------------------------
 * requests.c: the packets that a client sends. */

/* `packet` is followed by a NUL, and may be written to. Returns false if it is malformed. The
 * player may have left on return. */
bool request_handle(struct session *session, char *packet, size_t size);

/* Whether a packet that begins with these bytes holds a line that the player typed. If such a
 * packet is over LONGEST_REQUEST it is cut to that, and the game says that the line is too long. */
bool request_is_typed(const char *packet);

/* Begins the login, if the client has asked for it and is ready. The player may have left on
 * return. */
void requests_start_login(struct session *session);

/* How many of the unanswered commands have run. */
size_t requests_finished(const struct session *session);

/* Tells the client that the oldest `count` unanswered commands have run. */
void requests_acknowledge(struct session *session, size_t count);

/* Queues the next step of a run or a `walkto`, if the last one is over. */
void requests_run_on(struct session *session);

/* Ends a `walkto`, if one is under way. */
void requests_drop_goal(struct session *session);

#endif
