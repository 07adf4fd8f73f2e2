/* control.h - the Unix socket in the state folder, through which `firebreak ctl` gives a command.
 * Loop thread only, but for control_connect().
 *
 * The client sends the command as a line. The server answers with lines that each begin with one of
 * the marks below, and the last is CONTROL_OVER. Only the server's user and root may connect. These
 * connections are no players', so they work on a full server, and an answer may have any length. */
#ifndef SERVER_NET_CONTROL_H
#define SERVER_NET_CONTROL_H

#include "server/player/game_state.h"

#include <uv.h>

#define CONTROL_SOCKET_NAME "control.socket"

enum control_mark {
    CONTROL_OUTPUT = ' ',
    CONTROL_FAILURE = '!',  /* The command has not worked, and this says why. */
    CONTROL_PASSWORD = '?', /* The client is to send a new password, as a line. */
    CONTROL_OVER = '.',
};

/* How many connections are served at once. Any more wait in the kernel. */
enum { MOST_SHELLS = 4 };

/* Returns a socket that is connected to the server of `state`, or -1 with errno set. */
int control_connect(const char *state);

struct control;

/* Calls control_listen(). The game's world must hold the state folder, so that any socket which is
 * there is a dead server's. The arguments must outlive the control. Returns NULL if memory ran
 * out. */
struct control *control_open(uv_loop_t *loop, struct game *game, const char *state);

/* Makes the socket, unless it is still in its place. A failure is only logged, because the game can
 * be played on a file system that has no sockets. */
void control_listen(struct control *control);

/* Lets in a client that is waiting, in place of one that has fallen silent if need be. */
void control_tick(struct control *control);

/* Closing takes two steps, and both accept NULL. The first removes the socket, and comes while the
 * world still holds the folder. The second comes when the players are dismissed and the world is
 * closed. It answers `shutdown`, with `failure` unless that is NULL, and frees the control. Its
 * handles close when the loop has run on. */
void control_stop_listening(struct control *control);
void control_close(struct control *control, const struct fb_error *failure);

#endif
