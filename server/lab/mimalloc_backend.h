/* mimalloc_backend.h - mimalloc behind the heap interface, for comparison only. It is loaded at run
 * time, so the program does not depend on it and it never replaces malloc(). */
#ifndef SERVER_LAB_MIMALLOC_BACKEND_H
#define SERVER_LAB_MIMALLOC_BACKEND_H

#include <firebreak/backend.h>

/* Creating a heap on it fails with FB_NOT_FOUND if the library is not installed. */
extern const struct fb_backend mimalloc_backend;

#endif
