/* Filling in errors, and passing on warnings. */
#include <firebreak/error.h>

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool fb_fail(struct fb_error *error, enum fb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fb_fail_memory(struct fb_error *error)
{
    return fb_fail(error, FB_NO_MEMORY, "out of memory");
}

bool fb_fail_errno(struct fb_error *error, const char *subject)
{
    int code = errno;
    enum fb_status status = FB_IO;
    if (code == ENOENT || code == ENOTDIR)
        status = FB_NOT_FOUND;
    else if (code == ENOMEM)
        status = FB_NO_MEMORY;

    char text[128];
    return fb_fail(error, status, "%s: %s", subject, strerror_r(code, text, sizeof text));
}

void fb_warn(const struct fb_warning_sink *sink, const char *code, const char *file, unsigned line,
             const char *format, ...)
{
    if (!sink || !sink->warn)
        return;

    char message[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sink->warn(sink->context, &(struct fb_warning){code, file, line, message});
}
