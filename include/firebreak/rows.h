/* rows.h - a map's file as a table, for a host that has an object struct of its own.
 *
 * Most objects of a map are the same as many others but for their place. So the table has the
 * map's *kinds*, and a small *row* for each object. The host builds one struct for each kind, and
 * copies it for each row. docs/adopting.md is the guide.
 *
 * The table has no tails, treasure or stored squares. A flaw in the file is mended as for any load,
 * with a warning to the loader: an object outside the map moves to its edge, say. The table is the
 * same from the file's text and from its compiled copy. One thread at a time. */
#ifndef FIREBREAK_ROWS_H
#define FIREBREAK_ROWS_H

#include <firebreak/loader.h>

#ifdef __cplusplus
extern "C" {
#endif

/* An archetype, and the lines by which some objects differ from it. Two kinds of one map may be
 * alike, as when the file mixes its line ends. */
struct fb_row_kind {
    const struct fb_archetype *archetype; /* NULL if the folder has none of that name. */

    /* The `arch` line and the attributes, in the file's order and with each value as the file spelt
     * it. Every line ends in a newline. It has no `end`, no known key that lacks a value, and
     * nothing that a row holds. */
    const char *text;

    /* Of `text` alone, so it is the same in every map, process and release. It is not proof against
     * a text that was made to collide: if players can write the file, compare the texts too. */
    uint64_t hash;

    size_t rows; /* How many rows have this kind. At least 1. */

    /* An object of this kind that is nowhere and holds nothing. It is for reading attributes, with
     * fb_object_int(), fb_object_each_difference() and the like. */
    struct fb_object sample;
};

struct fb_row {
    uint32_t kind;     /* An index into `kinds`. */
    uint32_t contents; /* The next this many rows are what it holds, at any depth. */
    int16_t x, y;      /* At depth 0 a square of the map, and else the file's, cut to 16 bits. */
    int16_t elevation; /* Or FB_NO_ELEVATION. One that is no plain 16-bit number is in `text`. */
    uint16_t depth;    /* How many objects it is inside. */
};

/* Only the library makes this struct. All that it points to lasts until fb_rows_close(). */
struct fb_rows {
    const char *header; /* As fb_map_header() gives it. */
    int width, height;
    const struct fb_row_kind *kinds; /* In the order of their first rows. */
    size_t kind_count, row_count;

    /* For the host's own use: one pointer for each kind, all NULL at first. */
    void **models;
};

/* These read a map, or return NULL with nothing left allocated. The loader must outlive the result,
 * and may be used for other maps meanwhile.
 *
 * fb_rows_open() takes a map path in the loader's folder, and uses the folder's cache.
 * fb_rows_open_file() takes the name of any regular file. fb_rows_open_text() takes a file's
 * content, which it does not keep, and a name for messages. */
struct fb_rows *fb_rows_open(struct fb_loader *loader, const char *path, struct fb_error *error);
struct fb_rows *fb_rows_open_file(struct fb_loader *loader, const char *name,
                                  struct fb_error *error);
struct fb_rows *fb_rows_open_text(struct fb_loader *loader, const char *name, const char *text,
                                  size_t length, struct fb_error *error);

/* Points `*batch` at the next rows, and returns how many there are, or 0 after the last. It cannot
 * fail. The batch lasts until the next call, and never parts an object from its contents.
 *
 * Rows come in the file's order, so each square and each inventory fills from the bottom up. */
size_t fb_rows_next(struct fb_rows *rows, const struct fb_row **batch);

/* Accepts NULL. */
void fb_rows_close(struct fb_rows *rows);

#ifdef __cplusplus
}
#endif

#endif
