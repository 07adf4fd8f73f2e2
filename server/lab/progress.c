#include "server/lab/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

void progress_show(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("\r\x1b[K", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void progress_note(const char *format, ...)
{
    /* So that the note follows the table when both go to one log. */
    fflush(stdout);
    progress_show("%s", "");
    va_list arguments;
    va_start(arguments, format);
    fputs("firebreak: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
