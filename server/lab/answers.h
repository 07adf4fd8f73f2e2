/* answers.h - how long a scripted player waits for the answer to each command. One thread at a
 * time.
 *
 * An answer has come when its last byte reaches the player's socket. The kernel records that time,
 * so the player need not be reading just then, and no thread's wake-up is added to the server's
 * work. If more text arrives before the player reads, the wait runs to the end of that too. */
#ifndef SERVER_LAB_ANSWERS_H
#define SERVER_LAB_ANSWERS_H

#include <firebreak/buffer.h>

#include "common/base/array.h"

#include <stdint.h>

/* Of all the players together. Start from all zeroes, with `graphical` set. */
struct answers {
    bool graphical;         /* The players speak Crossfire's protocol, and not telnet. */
    ARRAY(double) waits_ms; /* One for each command. */
    size_t late;            /* Commands that had no answer when their player typed the next. */
    struct fb_buffer text;  /* What was read last. */
};

/* Of one player: when its commands that have no answer yet were sent. */
typedef ARRAY(int64_t) unanswered_array;

/* Has the kernel record when data reaches the socket. */
void answers_watch(int socket);

/* Call it just before a command is sent. */
void answers_expect(struct answers *answers, unanswered_array *unanswered);

/* Reads all that has come, without waiting. Returns how many bytes that was. */
size_t answers_read(struct answers *answers, int socket, unanswered_array *unanswered);

/* Ends the wait of up to `most` of the oldest commands, if they were sent before `time`, which is
 * on CLOCK_REALTIME. */
void answers_settle(struct answers *answers, unanswered_array *unanswered, size_t most,
                    int64_t time);

void answers_free(struct answers *answers);

#endif
