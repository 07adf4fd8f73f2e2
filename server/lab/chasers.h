/* chasers.h - monsters to chase a benchmark's players. */
#ifndef SERVER_LAB_CHASERS_H
#define SERVER_LAB_CHASERS_H

#include "server/server.h"

/* Puts `count` monsters around each player, as far as there is open ground. They take a turn every
 * third tick, which is faster than most of Crossfire's, do no damage, and have too much health to
 * be killed. */
bool chasers_add(struct server *server, long count, struct fb_error *error);

#endif
