/* cache.h - compiled copies of a folder's maps, which load several times as fast as their text.
 *
 * A map's text always decides what the map is. A copy is used only if it was made from the same
 * text and archetypes by the same release, and is undamaged. It then gives the same map and the
 * same warnings. The cache may be deleted at any time, and any number of processes and worlds may
 * share it.
 *
 * fb_folder_use_cache() needs the folder to itself. A compiler is for one thread at a time. Any
 * thread may call the rest. */
#ifndef FIREBREAK_CACHE_H
#define FIREBREAK_CACHE_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Has loads look for copies in the folder `path`, which is made when the first copy is written.
 * Call this at most once, before a world or a loader is opened on the folder. A failure changes
 * nothing.
 *
 * A world writes a copy of each map that it had to parse, afterwards and on a thread of its own. If
 * it cannot, it sends one FB_EVENT_WARNING. A loader reads copies, and writes them only after
 * fb_loader_fill_cache(). */
bool fb_folder_use_cache(struct fb_folder *folder, const char *path, struct fb_error *error);

struct fb_cache_stats {
    uint64_t hits, misses; /* Loads that used a copy, and loads that had to parse the text. */
    uint64_t written;
};

/* Since the folder was opened. All zeroes if it has no cache. */
struct fb_cache_stats fb_folder_cache_stats(const struct fb_folder *folder);

/* Fills the cache ahead of time. */
struct fb_compiler;

/* The folder must have a cache, and outlive the compiler. Returns NULL on failure. */
struct fb_compiler *fb_compiler_open(const struct fb_folder *folder, struct fb_error *error);

/* Accepts NULL. */
void fb_compiler_close(struct fb_compiler *compiler);

enum fb_compiled {
    FB_COMPILED_NOW,
    FB_COMPILED_ALREADY,
    FB_COMPILED_BAD_MAP,    /* It does not load, and the error says why. */
    FB_COMPILED_UNWRITABLE, /* The error says why. Other maps are likely to fare the same. */
};

/* Makes sure that the map file at this map path has a good copy. So that a store on the same disk
 * can still grow, it leaves the last 64 MiB free, or the last twentieth of a small disk. */
enum fb_compiled fb_compiler_compile(struct fb_compiler *compiler, const char *map_path,
                                     struct fb_error *error);

struct fb_cache_size {
    size_t copies;
    uint64_t bytes; /* On the disk. */
    size_t removed;
};

/* Removes the copies whose maps or archetypes no longer exist, whichever world they belong to, and
 * measures the rest. It touches no other file. A world does this by itself as it writes copies. */
bool fb_folder_prune_cache(const struct fb_folder *folder, struct fb_cache_size *size,
                           struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
