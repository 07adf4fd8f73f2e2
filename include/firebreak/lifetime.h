/* lifetime.h - how long maps last: unique maps, players' own copies, levels and reset groups.
 *
 * Whatever its lifetime, a map loads off the loop, swaps, counts toward the limits and is stored as
 * its changed squares. Any thread may call the two functions on paths. The rest are for the world's
 * loop thread only. */
#ifndef FIREBREAK_LIFETIME_H
#define FIREBREAK_LIFETIME_H

#include <firebreak/site.h>

#ifdef __cplusplus
extern "C" {
#endif

enum fb_lifetime {
    FB_LIFETIME_RESETS,  /* An ordinary map, which returns to its first state when it resets. */
    FB_LIFETIME_UNIQUE,  /* Its header has `unique 1`. It never resets. */
    FB_LIFETIME_PRIVATE, /* A player's own copy of a map. It never resets. */
    FB_LIFETIME_LEVEL,   /* It was opened with fb_world_open_level(), and ends when it resets. */
    FB_LIFETIME_GONE,    /* A level that has ended. Loading it fails. */
};

/* Until its first load, a site that is not a level is judged by its path alone. Only the load shows
 * whether the header has `unique 1`, or whether a private-looking path is really a file's. */
enum fb_lifetime fb_site_lifetime(const struct fb_site *site);

/* A random number for the map, which is the same across swaps and restarts until the map resets. It
 * then changes, if the map's load used it. A level's never changes. */
uint64_t fb_site_seed(const struct fb_site *site);

/* Has later loads take their seeds from this one, and not from the store's, so that a benchmark
 * meets the same treasure on every run. The store keeps its own, so use a store that is new and
 * will be thrown away. */
void fb_world_use_seed(struct fb_world *world, uint64_t seed);

/* A private path is "/~OWNER" followed by the path of the original. Loading one gives a copy of the
 * original, unless the world really has a map there. A relative path in the copy leads to another
 * of the owner's copies. The library lets anyone load one; whom to let in is the host's business.
 *
 * This sets `path` to that of the owner's copy of `original`, a map path. If that is private
 * already, its owner is replaced. Returns false if the result is too long, if `original` is the
 * root, or if `owner` is empty or has a `/`. */
bool fb_path_make_private(const char *owner, const char *original, char path[FB_MAX_PATH]);

/* If the resolved `path` is private, returns the original's path, which points into `path`, and
 * sets `owner` unless that is NULL. Otherwise returns NULL. */
const char *fb_path_split_private(const char *path, char owner[FB_MAX_PATH]);

/* The maps whose headers name one `reset_group` reset together, when the last of their deadlines
 * has passed and none is held. So do the levels of one dungeon. A map joins its group when it is
 * first loaded, and the store remembers that.
 *
 * fb_site_reset_group() returns the group's name, which is borrowed until the next poll or tick, or
 * NULL. fb_site_held_in_group() returns a held member other than `site`, or NULL if there is
 * none. */
const char *fb_site_reset_group(const struct fb_site *site);
struct fb_site *fb_site_held_in_group(const struct fb_site *site);

/* A level is a map that is built from parameters and a seed. A source that the host has added for
 * "/random" builds it; see fb_builder_parameters(). Without one, the library's dungeon generator
 * does. The strings are copied. */
struct fb_level {
    const char *key;        /* Not empty. The host finds the level again by this. */
    const char *name;       /* Its path is "/random/", this, and a number that is never reused. */
    const char *parameters; /* For its source. */
    struct fb_site *beside; /* A level whose reset group it joins. With NULL it starts a group. */
};

/* Returns the level with that key, making it if there is none. A new one joins the next checkpoint,
 * and is not yet loaded. Returns NULL if memory ran out or the key is empty. */
struct fb_site *fb_world_open_level(struct fb_world *world, const struct fb_level *level);

/* Returns NULL if no level has that key, or if the level that had it has reset. */
struct fb_site *fb_world_find_level(const struct fb_world *world, const char *key);

/* Like fb_world_site(), but returns NULL rather than make a site. Use it for a path that may be a
 * level's, because a site that is made for a level that has ended would last as long as the
 * world. */
struct fb_site *fb_world_find_site(const struct fb_world *world, const struct fb_site *from,
                                   const char *path);

/* A level that has reset leaves nothing in the store, and a tick then frees its site. To keep a
 * pointer to a site that may be a level's past a tick, either hold it or take a reference. A
 * reference keeps only the site: the level still swaps and resets, and is then FB_LIFETIME_GONE.
 * References are counted, and need not be given back before the world closes. Both calls accept
 * NULL.
 *
 * When the deadline of an untouched map passes while it is not in memory, FB_EVENT_RESET is sent
 * only if its site has a reference. */
void fb_site_ref(struct fb_site *site);
void fb_site_unref(struct fb_site *site);

/* Whether `path` belongs to a level, even to one that has ended. It may read the disk. */
bool fb_world_is_level_path(const struct fb_world *world, const char *path);

/* The number of the map's latest reset, or 0. A reset gets a number, higher than any before it in
 * the world, if the map is a level or its site has a reference. So a player who keeps the highest
 * that they have seen can tell whether their map has reset while they were away.
 *
 * The number is stored with the reset, and outlasts a restart if a stored player is on the map. For
 * the resets that fell due while the world was closed, take the reference while
 * fb_world_read_players() visits that player. */
int64_t fb_site_last_reset(const struct fb_site *site);

#ifdef __cplusplus
}
#endif

#endif
