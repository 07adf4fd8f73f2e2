/* pack.h - monsters to chase a benchmark's players. */
#ifndef SERVER_LAB_PACK_H
#define SERVER_LAB_PACK_H

#include "server/server.h"

/* Puts `count` around each player, as far as there is open ground. They take a turn every third
 * tick, which is faster than most of Crossfire's, do no damage, and outlast any run. */
bool pack_unleash(struct server *server, long count, struct fb_error *error);

#endif
