/* mimalloc_backend.h - mimalloc behind the heap interface, for comparison only. It is loaded at run
 * time, so the program does not depend on it and it never replaces malloc(). */
#ifndef SERVER_LAB_MIMALLOC_BACKEND_H
#define SERVER_LAB_MIMALLOC_BACKEND_H

#include <firebreak/backend.h>

/* A call through one of these costs what a call into any shared library does. */
struct mimalloc {
    void *(*malloc)(size_t size);
    void *(*zalloc)(size_t size);
    void *(*zalloc_aligned)(size_t size, size_t alignment);
    void (*free)(void *memory);
};

/* Fails with FB_NOT_FOUND, and changes nothing, if the library is not installed. */
bool mimalloc_load(struct mimalloc *mimalloc, struct fb_error *error);

/* Creating a heap on it fails in the same way. */
extern const struct fb_backend mimalloc_backend;

#endif
