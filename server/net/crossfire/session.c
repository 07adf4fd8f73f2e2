#include "server/net/crossfire/session.h"

void session_send_picture(struct session *session, uint16_t face)
{
    uint8_t *byte = &session->has_picture[face / 8], bit = (uint8_t)(1U << face % 8);
    if (!face || *byte & bit)
        return;
    *byte |= bit;
    struct picture picture = pictures_find(session->pictures, faces_at(session->faces, face));
    if (!picture.png)
        return;

    struct fb_buffer *out = connection_output(session->connection);
    size_t start = wire_begin(out, "image2 ");
    wire_put(out, face, 4);
    wire_put(out, 0, 1); /* The face set. */
    wire_put(out, (uint32_t)picture.size, 4);
    fb_buffer_append(out, picture.png, picture.size);
    wire_end(out, start);
}
