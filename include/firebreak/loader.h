/* loader.h - loads maps one by one on the calling thread, for tools that need no running world. It
 * runs the same code as a world's workers do. One thread at a time. */
#ifndef FIREBREAK_LOADER_H
#define FIREBREAK_LOADER_H

#include <firebreak/buffer.h>
#include <firebreak/folder.h>
#include <firebreak/heap.h>
#include <firebreak/map.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_loader;

/* Reports the line of the file on which each header key and each object stood. Objects do not keep
 * that themselves. */
struct fb_line_observer {
    void (*header)(void *context, const char *text, unsigned line); /* "key value\n" */
    void (*object)(void *context, const struct fb_object *object, unsigned line);
    void *context;
};

struct fb_loader_options {
    const struct fb_folder *folder; /* Must outlive the loader, as must the heap. */
    struct fb_heap *heap;           /* Or NULL, for a pool of the loader's own. */

    /* The rest may be zero. With a state folder, maps are loaded as they now stand. The store is
     * only read, so a server may be running on it. */
    const char *state;
    int64_t reset_before; /* A map whose reset fell due before this wall time counts as reset. */
    struct fb_warning_sink warnings;
    const struct fb_line_observer *observer; /* Makes loading slower. */
};

/* Returns NULL on failure. */
struct fb_loader *fb_loader_open(const struct fb_loader_options *options, struct fb_error *error);

/* The short way for a host that only reads maps. The loader has a folder and a heap of its own.
 * `path` and `archetypes` are as for fb_folder_open_with_archetypes(). Unless `cache` is NULL, the
 * loader uses and fills the cache in that folder. `warnings`, which may be NULL and is copied,
 * hears of flaws in the maps and of a cache that cannot be written. Returns NULL on failure. */
struct fb_loader *fb_loader_open_folder(const char *path, const char *archetypes, const char *cache,
                                        const struct fb_warning_sink *warnings,
                                        struct fb_error *error);

/* The loader's maps must have been freed. Accepts NULL. */
void fb_loader_close(struct fb_loader *loader);

/* From now on, a load that has to parse a map's file also writes its compiled copy before it
 * returns, if the folder has a cache; see cache.h. If a copy cannot be written, the load still
 * succeeds. The loader then warns, and writes no more until this is called again. */
void fb_loader_fill_cache(struct fb_loader *loader);

/* Returns a map that the caller frees with fb_map_free(), or NULL with nothing left allocated. */
struct fb_map *fb_loader_load(struct fb_loader *loader, const char *path, struct fb_error *error);

/* Only for maps from a loader. Accepts NULL. */
void fb_map_free(struct fb_map *map);

/* Appends the map as a map file. */
void fb_map_write(const struct fb_map *map, struct fb_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
