/* playground.h - a game in the bundled world, for the fuzzers that play. Its token is "token". */
#ifndef TEST_FUZZ_PLAYGROUND_H
#define TEST_FUZZ_PLAYGROUND_H

#include "server/game.h"

enum { TICKS_PER_INPUT = 12 };

/* It is opened on first use, and lasts as long as the process. */
struct game *playground_game(void);
void playground_tick(void);

/* Requires that the players have gone, and that nothing is left once the maps have too. */
void playground_clear(void);

#endif
