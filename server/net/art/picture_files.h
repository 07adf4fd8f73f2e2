/* picture_files.h - reading a world's pictures: crossfire.0, a tar archive, or a tree's PNGs. */
#ifndef SERVER_NET_ART_PICTURE_FILES_H
#define SERVER_NET_ART_PICTURE_FILES_H

#include <firebreak/folder.h>

/* A picture must fit in one packet. The largest of Crossfire's is 8 KiB. */
enum { LARGEST_PICTURE = 60000 };

struct picture {
    const void *png;
    size_t size;
};

struct picture_sink {
    /* Borrows its arguments for the call. Returns false if memory ran out. */
    bool (*add)(void *context, const char *face, struct picture picture);
    void *context;
    const struct fb_warning_sink *warnings; /* Told of each PNG file that cannot be used. */
};

/* A face may come more than once, and then the last counts. */
bool picture_files_read(const struct fb_folder *folder, const struct picture_sink *sink,
                        struct fb_error *error);

#endif
