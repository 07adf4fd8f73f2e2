/* source.h - maps that the host makes itself, such as generated ones.
 *
 * A map's source gives its first state, and the stored squares are laid over that. A map comes from
 * its file unless the host has added a source for its path. Either way it loads off the loop,
 * swaps, resets and is saved alike. A source's functions may be called on any thread. */
#ifndef FIREBREAK_SOURCE_H
#define FIREBREAK_SOURCE_H

#include <firebreak/folder.h>
#include <firebreak/map.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes one map. It and the objects that it returns are borrowed until `build` returns.
 *
 * The first call that fails decides the error with which the load fails, and later calls do
 * nothing. So a source need not check them, and may pass on a NULL object. */
struct fb_builder;

/* Both functions are called on the library's threads, several at once, with a resolved map path.
 * fb_world_open() may call them on its own thread. */
struct fb_source {
    void *context;

    /* Whether there is such a map. NULL means that every path under the prefix has one. The stored
     * squares of a map that is gone are kept, and it is never reset. */
    bool (*has)(void *context, const char *path);

    /* Makes the map and sets `*version`, or fills in `error` and returns false. One path and one
     * version must always give the same map. When the version changes, the stored squares are
     * merged with the new map, as after an edit of a file. */
    bool (*build)(void *context, const char *path, struct fb_builder *builder, uint64_t *version,
                  struct fb_error *error);
};

/* Has `source` provide the map path `prefix` and every path under it, in place of any files there:
 * "/caves" covers "/caves/1" but not "/caves2". The longest prefix wins. `source` is copied, and
 * its context must outlive the folder. Call this before a world or a loader is opened on the
 * folder.
 *
 * A failure changes nothing. It is FB_INVALID if `build` is NULL, or if the prefix is not absolute,
 * is too long or is taken. */
bool fb_folder_add_source(struct fb_folder *folder, const char *prefix,
                          const struct fb_source *source, struct fb_error *error);

/* The first call, which makes the empty map. `header` is as in a map file, such as
 * "arch map\nwidth 8\nheight 8\nend\n". */
bool fb_builder_start(struct fb_builder *builder, const char *header);

/* A level's parameters, which are borrowed as the builder is. NULL if the map is no level. */
const char *fb_builder_parameters(const struct fb_builder *builder);

/* The map's seed; see fb_site_seed(). A map may depend on it and on the parameters, as well as on
 * its path and its version. */
uint64_t fb_builder_seed(struct fb_builder *builder);

/* These add an object of the named archetype, on top of a square or inside an earlier object. As
 * in a map file, it holds nothing, and its tails are made later. They return NULL on failure. */
const struct fb_object *fb_builder_put(struct fb_builder *builder, const char *archetype, int x,
                                       int y);
const struct fb_object *fb_builder_give(struct fb_builder *builder, const char *archetype,
                                        const struct fb_object *holder);

/* Sets a built-in key other than a position or a text block, to a value of one line as a map file
 * would give it. */
bool fb_builder_set(struct fb_builder *builder, const struct fb_object *object, enum fb_key key,
                    const char *value);

#ifdef __cplusplus
}
#endif

#endif
