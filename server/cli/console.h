/* console.h - this terminal as a client, with line editing and history, on a thread of its own. */
#ifndef SERVER_CLI_CONSOLE_H
#define SERVER_CLI_CONSOLE_H

#include <stdbool.h>

struct console;

/* Sets `*socket` to the server's end of the connection, which the caller takes. Returns NULL on
 * failure. If standard input is no terminal, it is passed on as it is. */
struct console *console_start(int *socket);

/* Waits for the last output, once the server's end is closed, and frees the console. Accepts
 * NULL. */
void console_finish(struct console *console);

#endif
