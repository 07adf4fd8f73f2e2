#include "server/rules/slide.h"

#include <stdio.h>

int slide_last_frame(const struct game *game, const struct fb_object *head)
{
    int frames = mechanism_frames(game, head);
    return MAX(frames - 1, 1);
}

int slide_frame(const struct game *game, const struct fb_object *head)
{
    int frame = (int)fb_object_int(head, FB_KEY_WC), last = slide_last_frame(game, head);
    return MAX(0, MIN(frame, last));
}

bool slide_opens_on(const struct signal *signal)
{
    return signal->is_push != (fb_object_int(signal->head, FB_KEY_MAXSP) != 0);
}

enum keeping slide_keeping(const struct fb_object *head)
{
    return fb_object_int(head, FB_KEY_SIGNALLED) ? STORED : UNSTORED;
}

/* Half of the published gates have a speed although they are at their goal. Those are left alone.
 */
double slide_pace(const struct game *game, const struct fb_object *head)
{
    double speed = mechanism_speed(game, head);
    if (speed == 0 || slide_keeping(head) == STORED)
        return speed;
    int goal = mechanism_is_on(head) ? 0 : slide_last_frame(game, head);
    return slide_frame(game, head) == goal ? 0 : speed;
}

void slide_begin(struct game *game, struct fb_object *head, bool opens, double speed)
{
    mechanism_set(game, head, FB_KEY_SIGNALLED, true);
    mechanism_set(game, head, FB_KEY_VALUE, opens);
    char number[32];
    snprintf(number, sizeof number, "%g", speed);
    if (mechanism_speed(game, head) != speed)
        fb_object_set(game->world, head, FB_KEY_SPEED, number);
}

void slide_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping)
{
    mechanism_set_as(game, head, FB_KEY_WC, frame, keeping);
    mechanism_show(game, head, frame, keeping);
}

void slide_stop(struct game *game, struct fb_object *head, enum keeping keeping)
{
    if (mechanism_speed(game, head) > 0)
        (keeping == STORED ? fb_object_set : fb_object_set_unsaved)(game->world, head, FB_KEY_SPEED,
                                                                    "0");
}
