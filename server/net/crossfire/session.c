#include "server/net/crossfire/session.h"

#include <ctype.h>

enum {
    LONGEST_FACE_NAME = 64,
    /* A picture that is asked for counts as one more request for each of these. */
    BYTES_PER_REQUEST = 1024,
};

/* Clients work this out again for the files in their caches, so it has to be Crossfire's sum. */
static uint32_t checksum(struct picture picture)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < picture.size; i++)
        sum = (sum >> 1 | sum << 31) + ((const uint8_t *)picture.png)[i];
    return sum;
}

static void put_name(struct fb_buffer *out, uint16_t face, const char *name, struct picture picture)
{
    size_t start = wire_begin(out, "face2 ");
    wire_put(out, face, 2);
    wire_put(out, 0, 1); /* The face set. */
    wire_put(out, checksum(picture), 4);

    /* The client makes a file name of it. The checksum tells apart any that become alike here. */
    for (size_t i = 0; name[i] && i < LONGEST_FACE_NAME; i++) {
        bool is_safe =
            isalnum((unsigned char)name[i]) || name[i] == '-' || (name[i] == '.' && i > 0);
        fb_buffer_append(out, is_safe ? &name[i] : "_", 1);
    }
    wire_end(out, start);
}

static void put_picture(struct fb_buffer *out, uint16_t face, struct picture picture)
{
    size_t start = wire_begin(out, "image2 ");
    wire_put(out, face, 4);
    wire_put(out, 0, 1); /* The face set. */
    wire_put(out, (uint32_t)picture.size, 4);
    fb_buffer_append(out, picture.png, picture.size);
    wire_end(out, start);
}

void session_introduce_face(struct session *session, uint16_t number)
{
    if (!number || face_set_has(&session->known, number))
        return;
    face_set_add(&session->known, number);
    const struct face *face = faces_at(session->faces, number);
    struct picture picture = pictures_find(session->pictures, face);
    if (picture.png && session->caches_pictures)
        put_name(connection_output(session->connection), number, face->name, picture);
    else if (picture.png)
        put_picture(connection_output(session->connection), number, picture);
}

void session_send_picture(struct session *session, uint16_t number)
{
    if (!face_set_has(&session->known, number))
        return;
    const struct face *face = faces_at(session->faces, number);
    struct picture picture = pictures_find(session->pictures, face);
    if (!picture.png)
        return;
    put_picture(connection_output(session->connection), number, picture);
    session->requests += (unsigned)(picture.size / BYTES_PER_REQUEST);

    /* The GTK client places a picture by its size, which it took to be one square until now. */
    if (face->width > 1 || face->height > 1)
        screen_reset_map(&session->screen, session->screen.width, session->screen.height);
}
