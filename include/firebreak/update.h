/* update.h - for whoever updates a world's maps: what an update does to the things in the store,
 * and what to do about a map that was renamed or things that lost their place.
 * Any thread; the calls wait for the disk. */
#ifndef FIREBREAK_UPDATE_H
#define FIREBREAK_UPDATE_H

#include <firebreak/folder.h>
#include <firebreak/object.h>

#ifdef __cplusplus
extern "C" {
#endif

enum fb_fate {
    FB_FATE_MOVES,       /* To another square. */
    FB_FATE_SPILLS,      /* Out of its container, onto the floor. */
    FB_FATE_GOES_ASIDE,  /* The map has no place for it that lasts, or the map is gone. */
    FB_FATE_STAYS_ASIDE, /* It was set aside before, and still has no place. */
    FB_FATE_RETURNS,     /* It was set aside, and has a place again. */
};

/* A thing that play left on a square, or in a container there, and that cannot stay. */
struct fb_displaced {
    enum fb_fate fate;
    const char *map;
    int x, y;
    int to_x, to_y;                /* Unless it goes or stays aside. */
    const struct fb_object *thing; /* With its contents. */
};

/* `displaced` and all that it points to are borrowed for the call. */
typedef void fb_displaced_visitor(void *context, const struct fb_displaced *displaced);

struct fb_update_options {
    const char *state;
    const struct fb_folder *folder; /* The world as it is after the update. */

    /* The rest may be zero. */
    const struct fb_folder *before; /* The old world. None of its maps counts as a new name. */
    fb_displaced_visitor *visit;
    void *context;
    struct fb_warning_sink findings;
};

/* Visits the things that would be displaced if each stored map were loaded from the folder. It only
 * reads the store, so a server may be running on it. The findings have these codes:
 *
 *   map-edited          the map's source differs from the one that was played on
 *   map-gone            the folder has no such map
 *   map-renamed         `file` is gone, and seems to be the map whose path `message` is
 *   map-broken          it does not load
 *   no-bases            the store lacks what an exact merge needs
 *   stranded            a player stands on a map that is gone
 *   unknown-archetype   a player carries, or has put down, an object of one
 *   damaged-row         as for fb_store_verify() */
bool fb_store_plan(const struct fb_update_options *options, struct fb_error *error);

/* fb_store_move() and fb_store_give() each take one transaction, and fail with FB_BUSY if a world
 * has the state folder. After a failure nothing has changed, whatever was visited. */

struct fb_move_census {
    size_t maps, private_maps, players;
};

/* Gives everything stored for the map path `from`, or for the maps in that folder, to `to`, which
 * the world must have. Private copies and players' places follow. If both paths have been played
 * on, the things of both are kept. Fails with FB_NOT_FOUND if nothing is stored for `from`. */
bool fb_store_move(const struct fb_update_options *options, const char *from, const char *to,
                   struct fb_move_census *census, struct fb_error *error);

/* Gives a stored player the items that are aside for want of a place on `map`, and visits them. If
 * `x` is not negative, it takes only those from the square `x`,`y`. Fails with FB_NOT_FOUND if
 * there is no such player, in any letter case, or no such item. */
bool fb_store_give(const struct fb_update_options *options, const char *player, const char *map,
                   int x, int y, struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
