/* session.h - one graphical client, and what it has been told. For the files of this folder.
 *
 * Each tick the client is sent the difference between the world and this record of what it holds.
 * So a tick that is skipped, because the client is slow to read, loses nothing. */
#ifndef SERVER_NET_CROSSFIRE_SESSION_H
#define SERVER_NET_CROSSFIRE_SESSION_H

#include "server/game/view.h"
#include "server/net/crossfire/crossfire.h"
#include "server/net/crossfire/wire.h"

enum {
    /* Room for a command that is too long, so that the player can be told so. */
    LONGEST_REQUEST = 2 * MAX_COMMAND,
    /* The client stops repeating a key once 10 commands are unanswered. */
    MOST_UNANSWERED = 16,
    SMALLEST_WINDOW = 9,
};

/* The client's map pane. */
struct window {
    int width, height;
    bool shows_darkness;
    struct fb_place centre; /* The site is NULL if the client must start afresh. */
    struct collage collages[VIEW_SIDE]
                           [VIEW_SIDE]; /* All zeroes for a square that is out of sight. */
};

enum pane { PANE_FLOOR, PANE_PACK, PANE_CONTAINER, PANES };

/* The client's lists and gauges. */
struct panes {
    uint32_t player_tag, container_tag; /* 0 for none. */
    uint64_t digests[PANES];
    struct health health;
};

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    struct summaries *summaries;
    struct pictures *pictures;
    bool started, admitted; /* The login has begun; and is over. */
    bool game_is_full;      /* Of this player's lines. */
    unsigned requests;      /* Since the last tick. */
    uint32_t ticks;

    const char *running; /* The command for each step of a run, or NULL. */
    bool run_refused;
    uint16_t unanswered[MOST_UNANSWERED];
    size_t unanswered_count;

    struct panes panes;
    struct window window;
    uint8_t has_picture[LAST_FACE / 8 + 1]; /* A bit for each face. */

    size_t received;
    char packet[WIRE_HEADER + LONGEST_REQUEST + 1];
};

/* session.c. Sends the picture unless the client has it. Not to be called inside another packet. */
void session_send_picture(struct session *session, uint16_t face);

/* requests.c. `packet` is followed by a NUL, and may be written to. Returns false if it is
 * malformed. The player may have left on return. */
bool request_handle(struct session *session, char *packet, size_t size);
void requests_acknowledge(struct session *session); /* Those that are unanswered. */
void requests_run_on(struct session *session);      /* Queues a run's next step, if it is due. */

/* window.c */
void window_update(struct session *session, const struct fb_object *body);

/* panes.c */
void panes_update(struct session *session, struct fb_object *body);

#endif
