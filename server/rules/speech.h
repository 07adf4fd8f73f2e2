/* speech.h - letting the things near a player hear what is said. Loop thread only. */
#ifndef SERVER_RULES_SPEECH_H
#define SERVER_RULES_SPEECH_H

#include "server/player/player.h"

void speech_spread(struct player *player, const char *words);

#endif
