#include "server/net/crossfire/animations.h"

#include <firebreak/animation.h>

#include <string.h>

/* The GTK client has room for no more. A face with a later number is shown still. */
enum { LAST_ANIMATION = 1999 };

/* Their pictures all go out in one tick. Crossfire's longest animation has fewer. */
enum { MOST_FRAMES = 64 };

/* An animation has a run of frames for each direction. Returns the length of the run that shows the
 * face, and sets `*frames` to its start. A face that is in no run stays as it is. */
static size_t find_run(const struct fb_animation *animation, const struct face *face,
                       const char *const **frames)
{
    size_t length = animation->count / animation->facings;
    for (size_t i = 0; i < length * animation->facings; i++) {
        if (strcmp(animation->frames[i], face->name) == 0) {
            *frames = animation->frames + i / length * length;
            return MIN(length, MOST_FRAMES);
        }
    }
    return 0;
}

static bool send_animation(struct session *session, const struct face *face)
{
    const struct fb_animations *all = session->player->game->animations;
    const struct fb_animation *animation = all ? fb_animation_find(all, face->animation) : NULL;
    const char *const *names = NULL;
    size_t count = animation ? find_run(animation, face, &names) : 0;
    if (count < 2)
        return false;

    uint16_t frames[MOST_FRAMES];
    for (size_t i = 0; i < count; i++) {
        frames[i] = faces_frame(session->faces, face, names[i]);
        session_introduce_face(session, frames[i]);
    }
    struct fb_buffer *out = connection_output(session->connection);
    size_t start = wire_begin(out, "anim ");
    wire_put(out, face->motion, 2);
    wire_put(out, 0, 2); /* Flags, of which there are none. */
    for (size_t i = 0; i < count; i++)
        wire_put(out, frames[i], 2);
    wire_end(out, start);
    return true;
}

struct motion introduce_moving_face(struct session *session, uint16_t number)
{
    bool is_new = !face_set_has(&session->known, number);
    session_introduce_face(session, number);
    if (!session->animates || !number)
        return (struct motion){0};
    const struct face *face = faces_at(session->faces, number);
    if (is_new && face->animation && face->motion <= LAST_ANIMATION &&
        send_animation(session, face))
        face_set_add(&session->moving, number);
    return face_set_has(&session->moving, number) ? (struct motion){face->motion, face->frame_ticks}
                                                  : (struct motion){0};
}
