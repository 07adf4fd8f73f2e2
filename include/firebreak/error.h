/* error.h - how the library reports failures and warnings.
 * The library never prints and never exits. Any thread may call these. */
#ifndef FIREBREAK_ERROR_H
#define FIREBREAK_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FB_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

enum fb_status {
    FB_OK,
    FB_NO_MEMORY,
    FB_NOT_FOUND,
    FB_MALFORMED, /* A file breaks the format or passes a limit. */
    FB_INVALID,   /* An argument or option makes no sense. */
    FB_IO,
    FB_BUSY,
    FB_DAMAGED, /* Stored data does not read back as it was written. */
};

/* Owned by the caller, and written only when a call fails. Where a file is at fault, the message
 * reads `file:line: cause`. */
struct fb_error {
    enum fb_status status;
    char message[764];
};

/* Fills in `error` and returns false, so that a failing function can end with `return fb_fail()`.
 * The arguments may not point into `error` itself. */
bool fb_fail(struct fb_error *error, enum fb_status status, const char *format, ...)
    FB_PRINTF(3, 4);

bool fb_fail_memory(struct fb_error *error);

/* Reports errno as `subject: cause`. */
bool fb_fail_errno(struct fb_error *error, const char *subject);

/* Something wrong that did not stop the work. The strings last only for the call it is passed
 * to. */
struct fb_warning {
    const char *code; /* A stable name for the kind of fault, such as "unknown-archetype". */
    const char *file;
    unsigned line; /* 0 if no line is to blame. */
    const char *message;
};

/* Receives warnings on the thread that found them. A zeroed sink discards them. */
struct fb_warning_sink {
    void (*warn)(void *context, const struct fb_warning *warning);
    void *context;
};

void fb_warn(const struct fb_warning_sink *sink, const char *code, const char *file, unsigned line,
             const char *format, ...) FB_PRINTF(5, 6);

#ifdef __cplusplus
}
#endif

#endif
