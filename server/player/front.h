/* front.h - what the game asks of a front end, such as a telnet session. Loop thread only. */
#ifndef SERVER_PLAYER_FRONT_H
#define SERVER_PLAYER_FRONT_H

#include <stdbool.h>

struct view;

/* Longest line that a player may type, in bytes. */
enum { MAX_COMMAND = 1024 };

enum tone { TONE_PLAIN, TONE_TITLE, TONE_SPEECH, TONE_READING, TONE_REFUSAL, TONE_NOTICE };

/* None of these may call back into the game. Text is raw: making it safe is the front end's job. */
struct front {
    void (*text)(void *context, enum tone tone, const char *text); /* Without a final newline. */
    void (*view)(void *context, const struct view *view);

    /* The game awaits a line: an answer to `question`, or a command if that is NULL. */
    void (*prompt)(void *context, const char *question, bool secret);

    /* Whether so much output is waiting that the player's commands should wait too. */
    bool (*is_congested)(void *context);

    /* The game has room for more lines again; see player_input(). */
    void (*resume)(void *context);

    /* The player is gone, and the pointer to it is no longer good. */
    void (*close)(void *context);

    /* A turn is over in which the player ran a command or moved, so it is time to send what came of
     * that. More commands may be queued, or a walk under way. May be NULL. */
    void (*settled)(void *context);
};

#endif
