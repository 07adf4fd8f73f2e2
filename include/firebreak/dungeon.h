/* dungeon.h - the parameters of random dungeons. Any thread.
 *
 * An exit whose path is `/!` leads to a generated level, and its `msg` says what kind of level,
 * with one `key value` on each line. docs/dungeons.md lists the keys. */
#ifndef FIREBREAK_DUNGEON_H
#define FIREBREAK_DUNGEON_H

#include <firebreak/buffer.h>
#include <firebreak/folder.h>
#include <firebreak/map.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FB_DUNGEON_PATH "/!"

/* Custom keys of the exits that the generator makes. FB_DUNGEON_ENTRANCE is on each way back, and
 * gives the square of the exit into the dungeon as "X Y PATH", for when the level that the way back
 * leads to is gone. FB_DUNGEON_WAY_BACK is on an exit to a `final_map`, if the host should put a
 * way back on that map. */
#define FB_DUNGEON_ENTRANCE "dungeon_entrance"
#define FB_DUNGEON_WAY_BACK "dungeon_way_back"

/* What a world needs in order to open a level. */
struct fb_dungeon_level {
    char name[33];               /* For its path. It holds no `/`, and does not end in a digit. */
    struct fb_buffer parameters; /* With a seed, these give the same level in any later release. */
};

/* Describes the level behind the exit at x,y of the map `path`. `message` is the exit's `msg`, or
 * NULL. On success the caller frees `level->parameters`. A bad parameter is FB_INVALID, and the
 * error names it. */
bool fb_dungeon_describe(const char *message, const char *path, int x, int y,
                         struct fb_dungeon_level *level, struct fb_error *error);

/* Warns of each fault in the `message` of an exit on the map `path`. The codes are "bad-dungeon",
 * "unknown-parameter", "no-value", "missing-style" and "missing-final-map". Each warning blames a
 * line of `file`, in which the message begins after line `line`. */
void fb_dungeon_check(const struct fb_folder *folder, const char *message, const char *path,
                      const struct fb_warning_sink *warnings, const char *file, unsigned line);

/* The number, from 1, of the first line of `message` that is a parameter with a good value. It is 0
 * if there is none, as in words that are meant for a player, or if `message` is NULL. */
unsigned fb_dungeon_find_parameter(const char *message);

#ifdef __cplusplus
}
#endif

#endif
