/* line_editor.h - making lines of the keys that a terminal sends one by one. Any thread.
 *
 * The cursor is always at the end of the line, so arrow and function keys are ignored. Text is
 * UTF-8, and a byte that is not counts as one character. Each function appends to `echo` what
 * brings the terminal up to date, ready for telnet's wire. `echo` may be NULL. */
#ifndef SERVER_NET_LINE_EDITOR_H
#define SERVER_NET_LINE_EDITOR_H

#include <firebreak/buffer.h>

#include "server/player/player.h"

enum editing_key {
    KEY_BACKSPACE = '\b',
    KEY_CANCEL = 'C' - '@',
    KEY_ERASE_LINE = 'U' - '@',
    KEY_ERASE_WORD = 'W' - '@',
    KEY_ESCAPE = 0x1B,
    KEY_DELETE = 0x7F,
};

/* Start from all zeroes. */
struct line_editor {
    char sequence[8]; /* What may be the start of a key's escape sequence. */
    size_t sequence_length;
    bool after_cr;
    size_t excess; /* Characters for which there was no room. */
    size_t length;
    char text[MAX_COMMAND + 1];
};

/* Returns true if the byte ends the line. The caller then reads the line and clears it. */
bool line_editor_take(struct line_editor *editor, char byte, struct fb_buffer *echo);

/* The line so far, until the next call. NULL if it is longer than MAX_COMMAND. */
const char *line_editor_text(const struct line_editor *editor);

/* Echoes the line so far once more. */
void line_editor_redraw(const struct line_editor *editor, struct fb_buffer *echo);

/* Wipes the line, which may be a password. */
void line_editor_clear(struct line_editor *editor);

#endif
