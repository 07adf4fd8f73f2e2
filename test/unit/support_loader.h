/* support_loader.h - a fixture for reading one map at a time, from the file `world/map`. */
#ifndef TEST_UNIT_SUPPORT_LOADER_H
#define TEST_UNIT_SUPPORT_LOADER_H

#include <firebreak/loader.h>

#include "test/unit/support.h"

/* Four lines, so the first object is on line 5. */
#define HEADER "arch map\nwidth 4\nheight 3\nend\n"

extern struct reading {
    struct fb_folder *folder;
    struct fb_heap *heap; /* Of faulty_backend(). */
    struct fb_loader *loader;
    struct fb_map *map; /* The last that was loaded. The next load frees it. */

    /* Of the last load. Each warning is a line: "file:line: [code] message". */
    struct fb_error error;
    struct fb_buffer warnings;
} reading;

/* The teardown checks that nothing is left on the heap. */
void reading_setup(void);
void reading_teardown(void);

/* Starts again with other archetypes. Returns NULL if they are refused. */
const struct fb_archetypes *use_archetypes(const char *text);

/* Accepts NULL. An observer also turns off the reader's fast path. */
void use_observer(const struct fb_line_observer *observer);

void unload(void);

/* These return NULL if the map is refused. */
struct fb_map *try_load_path(const char *path);
struct fb_map *try_load(const char *bytes, size_t count);

/* These fail the test if it is. The second loads one object with these lines, at 0,0. */
struct fb_map *load(const char *text);
struct fb_object *load_object(const char *archetype, const char *lines);

/* The message with which a malformed map is refused. */
const char *refusal(const char *text);

const char *warnings(void);

/* All that came of a load, be it good or bad, as one text to compare with another. */
const char *outcome(const char *text);

#endif
