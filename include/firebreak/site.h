/* site.h - asking a world for its maps, and finding squares across their edges.
 * The world's loop thread only. */
#ifndef FIREBREAK_SITE_H
#define FIREBREAK_SITE_H

#include <firebreak/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The site that `path` means when the map at `from` names it; NULL for `from` is the root. This
 * does not look at the disk. Returns NULL if the path is too long or memory ran out. */
struct fb_site *fb_world_site(struct fb_world *world, const struct fb_site *from, const char *path);

/* Steps through the sites known so far, starting from NULL. */
struct fb_site *fb_world_next_site(const struct fb_world *world, const struct fb_site *site);

/* A held map is loaded ahead of any prefetch, and neither leaves nor resets by itself. Holds are
 * counted. Holding a map that failed tries it again, unless it failed only just now. */
void fb_site_hold(struct fb_site *site);
void fb_site_release(struct fb_site *site);

/* Loads a map that may soon be held, if there is room for it. It arrives idle. */
void fb_site_prefetch(struct fb_site *site);

/* Makes an idle map start to leave memory now. Returns false if it is held, or not in memory. */
bool fb_site_swap(struct fb_site *site);

/* Returns the map to its first state, except for unique objects and squares with a unique floor. A
 * held map is then loaded again. No transient object may be on it.
 *
 * Other lifetimes differ; see lifetime.h. A unique or private map only leaves memory, with nothing
 * lost. The rest of a reset group resets too, unless one of its other members is held. Levels end,
 * unless any member of their group is held. */
void fb_site_reset(struct fb_site *site);

const char *fb_site_path(const struct fb_site *site);
enum fb_site_state fb_site_state(const struct fb_site *site);

/* The map if it is usable, or NULL. The pointer is borrowed until the end of the tick. */
struct fb_map *fb_site_map(const struct fb_site *site);
struct fb_site *fb_map_site(const struct fb_map *map);

struct fb_site_info {
    unsigned holds;
    bool changed;                  /* It may differ from what its source gives. */
    int64_t idle_for;              /* Milliseconds, if it is resident and not held. */
    int64_t leaves_in;             /* Milliseconds, or FB_NEVER. */
    int64_t resets_in;             /* Milliseconds, or FB_NEVER. */
    int64_t load_ns;               /* The last load's work on both threads, without the waits. */
    const char *failure;           /* Why the last load failed, or NULL. */
    enum fb_swap_cause swap_cause; /* Why it is leaving, or last left. */
};

struct fb_site_info fb_site_describe(const struct fb_site *site);

/* A square, given from the corner of a site's map. It may lie beyond that map's edges. */
struct fb_place {
    struct fb_site *site;
    int x, y;
};

enum fb_reach {
    FB_REACHED,   /* The place is now within its site's map, which is usable. */
    FB_NOT_READY, /* The place's site is now the first one on the way that has no usable map. */
    FB_NOWHERE,   /* A tile link is missing. The place's site is now the map that lacks it. */
};

/* Follows tile links, along x first and then along y. It loads nothing. */
enum fb_reach fb_place_resolve(struct fb_place *place);

/* The part of a rectangle that falls on one site. */
struct fb_patch {
    struct fb_site *site;
    struct fb_map *map; /* NULL if not usable. The patch then also covers the maps beyond it. */
    int x, y;           /* Of its corner, on that map. */
    int left, top;      /* Of its corner, within the rectangle. */
    int width, height;
};

/* Cuts the rectangle whose north-west square is `corner` into patches. Squares beyond an edge that
 * has no tile link are in no patch. `visit` may hold and prefetch sites. */
void fb_place_cover(struct fb_place corner, int width, int height,
                    void (*visit)(void *context, const struct fb_patch *patch), void *context);

#ifdef __cplusplus
}
#endif

#endif
