/* support_world.h - a fixture for a running world, with a clock that only the test moves. */
#ifndef TEST_UNIT_SUPPORT_WORLD_H
#define TEST_UNIT_SUPPORT_WORLD_H

#include <firebreak/edit.h>
#include <firebreak/player.h>
#include <firebreak/site.h>

#include "test/unit/support.h"

#define SECOND INT64_C(1000)
#define TIMEOUT (60 * SECOND)
#define STORE_FILE "state/firebreak.db"

enum { EVENT_TYPES = FB_EVENT_HEAP_DESTROYED + 1 };

extern struct rig {
    struct fb_folder *folder;
    struct fb_world_options options; /* A test may change these before it opens the world. */
    struct fb_world *world;
    struct fb_time now;

    /* By type: how many there have been, and the last one's message. */
    unsigned events[EVENT_TYPES];
    char messages[EVENT_TYPES][1024];
} rig;

/* The first writes the shared archetypes, and the second opens a world on them too. The teardown
 * closes the world if it is open. */
void rig_setup(void);
void rig_setup_and_open(void);
void rig_teardown(void);

/* As rig_setup(), for a suite that has written `world/archetypes` itself. */
void rig_setup_on_own_archetypes(void);

/* Writes a map with grass on every square, and then `objects`. `header` is its further lines. */
void write_map(const char *path, int width, int height, const char *header, const char *objects);

void open_world(void);
void close_world(void);

/* Closes the world, lets time pass, and opens it again. */
void restart_after(int64_t milliseconds);

/* Passes on a change to `rig.options.policy`. */
void apply_policy(void);
void switch_heap(const struct fb_backend *backend);

/* Ends one tick, that much later than the last. The other threads may still be at work. */
void tick(int64_t milliseconds);

/* Does the same, and then ticks with the clock stopped until all that this began has ended. */
void run(int64_t milliseconds);

struct fb_site *site(const char *path);
enum fb_site_state state_of(const char *path);
const struct fb_world_stats *stats(void);

/* Holds a map and waits for it, which may end a tick. */
struct fb_map *hold(const char *path);
void release(const char *path);

/* Holds a map, releases it, and ends a tick a millisecond later. */
void visit(const char *path);

/* Both release the map first if it is held, and see the whole of it through. */
void swap_out(const char *path);
void reset(const char *path);

struct fb_object *create(const char *archetype);
struct fb_object *put_new(const char *archetype, struct fb_map *map, int x, int y);
struct fb_object *drop_new(const char *archetype, struct fb_map *map, int x, int y);

/* A transient holder, as a player's body is. */
struct fb_object *put_hero(struct fb_map *map, int x, int y);

/* A map as a restart after a crash would find it. It lasts until the next call. */
const struct fb_map *stored_map(const char *path);

/* The same for a restart at that wall time, by which some resets may have fallen due. */
const struct fb_map *stored_map_at(const char *path, int64_t wall);

/* Runs SQL on the store's file, and returns the first value that it yields, or 0. */
int64_t query(const char *sql);

#endif
