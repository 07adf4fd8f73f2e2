#include "server/rules/trigger_altar.h"

#include "server/rules/mechanism.h"
#include "server/rules/sacrifice.h"
#include "server/rules/trigger.h"

static bool alternates(const struct fb_object *altar)
{
    return fb_object_int(altar, FB_KEY_LAST_SP);
}

static void arrive(const struct contact *altar)
{
    struct fb_object *head = altar->head;
    bool is_push = !alternates(head) || !mechanism_is_on(head);
    bool is_heeded = mechanism_is_heeded(altar, is_push, !alternates(head));

    /* Something else may have sent the signal that is due. A player would pay for it in vain, and
     * to refuse would leave the altar waiting for ever. So that signal is skipped. */
    if (!is_heeded && !altar->thing && alternates(head) &&
        mechanism_is_heeded(altar, !is_push, false)) {
        is_push = !is_push;
        is_heeded = true;
    }
    if (sacrifice_take(altar, trigger_is_sprung(head) ? ALTAR_SPRUNG
                              : is_heeded             ? ALTAR_READY
                                                      : ALTAR_USELESS))
        trigger_spring(altar->game, head, is_push);
}

static void run(struct game *game, struct fb_object *altar)
{
    if (alternates(altar))
        trigger_count_down(game, altar);
    else
        trigger_run(game, altar);
}

const struct behaviour trigger_altar_behaviour = {
    .arrive = arrive,
    .pace = trigger_pace,
    .run = run,
};
