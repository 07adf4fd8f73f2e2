/* speech.h - what a player says, and the people and magic ears that answer. Loop thread only.
 *
 * Whatever lies within two squares answers if its `msg` has a line `@match A|B` that fits the
 * words. The lines from there to the next `@match` are the answer. Among them, each line
 * `@reply WORD TEXT` or `@question WORD TEXT` offers the player something to say next. A magic ear
 * answers without a name, and sends a push and a release by turns. */
#ifndef SERVER_RULES_SPEECH_H
#define SERVER_RULES_SPEECH_H

#include "server/player/player.h"

/* Shows the words, and then the answers, to everyone who can see the speaker's map. */
void speech_say(struct player *player, const char *words);

/* Whether its `msg` begins with an at sign. Such a text holds answers, and is not shown as it is.
 */
bool speech_is_scripted(const struct fb_object *object);

#endif
