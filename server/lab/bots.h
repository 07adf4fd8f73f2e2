/* bots.h - scripted players, on a thread of their own. Each types a step every tick, at its own
 * moment within the tick, drops something now and then, and reads all that it is sent. */
#ifndef SERVER_LAB_BOTS_H
#define SERVER_LAB_BOTS_H

#include "server/lab/answers.h"
#include "server/lab/metered_server.h"
#include "server/lab/outdoors.h"

struct bots;

struct bots_plan {
    size_t players;
    bool graphical; /* They speak Crossfire's protocol, with views of 25 by 25, and not telnet. */
    long monsters;  /* How many chase each player; see chasers.h. */
};

/* Connects the players and sends them to their places, running the server until they are all there,
 * and then sets them walking. Returns NULL on failure. */
struct bots *bots_start(struct metered_server *metered, const struct outdoors *outdoors,
                        const struct bots_plan *plan, struct fb_error *error);

/* The bytes that the players have received so far. */
size_t bots_bytes_received(const struct bots *bots);

/* Ends the walk, and returns its answers, which last until bots_stop(). A command that has none yet
 * counts with the time that it has waited so far. */
struct answers *bots_halt(struct bots *bots);

/* Disconnects the players, and frees them. Accepts NULL. */
void bots_stop(struct bots *bots);

#endif
