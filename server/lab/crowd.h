/* crowd.h - scripted players, on a thread of their own. Each types a step every tick, at its
 * own moment within the tick, drops something now and then, and reads all that it is sent. */
#ifndef SERVER_LAB_CROWD_H
#define SERVER_LAB_CROWD_H

#include "server/lab/outdoors.h"
#include "server/lab/rig.h"

struct crowd;

struct crowd_plan {
    size_t players;
    bool graphical; /* They speak Crossfire's protocol, with views of 25 by 25, and not telnet. */
    long monsters; /* That chase each. They do no damage and cannot be killed, so the chase goes on.
                    */
};

/* Connects the players and sends them to their places, running the rig until they are all there,
 * and then sets them walking. Returns NULL on failure. */
struct crowd *crowd_gather(struct rig *rig, const struct outdoors *outdoors,
                           const struct crowd_plan *plan, struct fb_error *error);

/* The bytes that the players have received so far. */
size_t crowd_received(const struct crowd *crowd);

/* Accepts NULL. */
void crowd_disperse(struct crowd *crowd);

#endif
