/* store_copy.h - copying a store for a benchmark to work on. */
#ifndef SERVER_LAB_STORE_COPY_H
#define SERVER_LAB_STORE_COPY_H

#include <firebreak/error.h>

/* Makes the state folder `to`, with a copy of the store in `from`. It writes nothing in `from`, so
 * that may be read-only, and a server may be running on it. */
bool store_copy(const char *from, const char *to, struct fb_error *error);

#endif
