/* progress.h - telling the user, on standard error, how far a benchmark has come. */
#ifndef SERVER_LAB_PROGRESS_H
#define SERVER_LAB_PROGRESS_H

#include <firebreak/error.h>

/* Replaces the line of progress. Does nothing unless standard error is a terminal. */
void progress_show(const char *format, ...) FB_PRINTF(1, 2);

/* Erases the line of progress, and prints a line that stays. */
void progress_note(const char *format, ...) FB_PRINTF(1, 2);

#endif
