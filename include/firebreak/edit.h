/* edit.h - every way to change an object. The world's loop thread only.
 *
 * Going through here is what gets a change into the next checkpoint. An object that was created
 * but not yet put anywhere is the caller's, who must put, give or destroy it within the tick. */
#ifndef FIREBREAK_EDIT_H
#define FIREBREAK_EDIT_H

#include <firebreak/buffer.h>
#include <firebreak/handle.h>
#include <firebreak/world.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A new object, holding what its archetype gives it. `flags` is 0 or FB_OBJECT_TRANSIENT. Returns
 * NULL if memory ran out. */
struct fb_object *fb_object_create(struct fb_world *world, const struct fb_archetype *archetype,
                                   unsigned flags);

/* A new object like `original`, but holding nothing. Returns NULL if memory ran out. */
struct fb_object *fb_object_copy(struct fb_world *world, const struct fb_object *original);

/* Moves an object to the top of a square, though under anything that hovers there. Its tails
 * follow. A monster that leaves its map is removed when that map resets, because the reset brings
 * the original back.
 *
 * Fails only if memory ran out. A monster that was leaving its map has then not moved, and a
 * multi-part object lacks some tails. */
bool fb_object_put(struct fb_world *world, struct fb_object *object, struct fb_map *map, int x,
                   int y);

/* Like fb_object_put(), for an object that a player puts down. When the map's file is edited, the
 * merge never mistakes such an object for one of the file's own. */
void fb_object_drop(struct fb_world *world, struct fb_object *object, struct fb_map *map, int x,
                    int y);

/* Moves an object into `holder`, which must not be inside it. */
void fb_object_give(struct fb_world *world, struct fb_object *object, struct fb_object *holder);

/* Like fb_object_give(), for an object that a player puts in a container. A merge keeps it, as it
 * keeps a dropped object. */
void fb_object_stow(struct fb_world *world, struct fb_object *object, struct fb_object *container);

/* Takes an object out of the world, with its contents and its other parts. They are flagged
 * FB_OBJECT_FREED and lose their handles at once, and are reclaimed when the tick ends. Destroying
 * one again before then does nothing. */
void fb_object_destroy(struct fb_world *world, struct fb_object *object);

/* Sets a built-in key other than a position or a text block, to a value of one line as a map file
 * would give it. Returns false, with nothing changed, if memory ran out. */
bool fb_object_set(struct fb_world *world, struct fb_object *object, enum fb_key key,
                   const char *value);

/* Like fb_object_set(), but the change does not cause the square to be stored. So it is lost when
 * the map leaves memory, unless the square is stored for another reason. Use it for what would
 * happen again after the next load, such as the frames of an endless motion. The object must be on
 * a square, and may be a tail. */
bool fb_object_set_unsaved(struct fb_world *world, struct fb_object *object, enum fb_key key,
                           const char *value);

/* A reference that resolves to NULL once the object is destroyed or its map has left memory. If
 * memory ran out, it resolves to NULL from the start. */
struct fb_handle fb_object_handle(struct fb_world *world, struct fb_object *object);
struct fb_object *fb_object_resolve(const struct fb_world *world, struct fb_handle handle);

/* An inventory as text, and back. Unpacking adds all of it to `holder`, or on failure none. */
void fb_object_pack(const struct fb_object *holder, struct fb_buffer *out);
bool fb_object_unpack(struct fb_world *world, struct fb_object *holder, const char *text,
                      struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
